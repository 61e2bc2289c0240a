// The launch that the user has today, at one size. It need not be one of the spec's.
#pragma once

#include "space/sized_spec.h"

// Needs a spec with a baseline. What that leaves out follows from the spec, if it gives one choice;
// a param takes its first value. It checks no limit.
bool baseline_config(Arena *arena, const SizedSpec *sized, Config *config, Error *error);
