// Measures the rounding error that a problem really has, for the default tolerance (tolerance.h).
//
// A sum that cancels is small, yet carries the rounding of its large terms, and a right kernel that
// adds in another order shows that. To find each output's share, the oracle runs again on inputs
// that are nudged by a few ulps. An output may then be as far off as it would move if the inputs
// were wrong by half of `rel`. That costs runs of the oracle, so it is done only after a near miss,
// and only as often as it takes.
#pragma once

#include "worker/bound_launch.h"

// Serves a REQUEST_NOISE: a few more runs.
bool noise_measure(const BoundLaunch *oracle, Error *error);

// Whether a REQUEST_NOISE could still turn this mismatch into a pass.
bool noise_may_excuse(const DeviceMemory *memory, const Mismatch *mismatch);
