// The part of a spec's sources that its kernels and its reference can reach. It is empty before
// spec_read_sources().
#pragma once

#include "model/spec.h"

Hash reached_hash(const Spec *spec);

// `kernels` are C++ expressions, such as "blur<3>". `variable` may have namespaces.
bool kernels_may_use(const Spec *spec, const char *const *kernels, int kernel_count,
                     const char *variable);
