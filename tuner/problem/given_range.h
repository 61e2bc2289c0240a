// The values that the audit may draw in place of a caller's own data.
#pragma once

#include "model/workload.h"

// A range that is centred and spread as a sample of the raw file is, and lies within it. False if
// its numbers may have a meaning that others would lack: if they are whole or all alike, or some
// are not finite.
bool given_range(const char *path, Scalar scalar, RandomRange *range);
