// The values that the audit may draw in place of a caller's own data.
#pragma once

#include "model/workload.h"

// A range with the mean and the variance of a sample of the raw file. False if its numbers may have
// a meaning that others would lack: if they are whole or all alike, or some are not finite.
bool given_range(const char *path, Scalar scalar, RandomRange *range);
