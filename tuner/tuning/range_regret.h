// Judges a range's entry at sizes that its choice did not use, against a whole search at each.
#pragma once

#include "tuning/range_run.h"

// Sets checks[i] for entries[i], of one or two. They are timed closely, beside the fastest and any
// baseline.
bool range_check_size(RangeRun *run, Size size, const ConfigFile *hints,
                      const ConfigEntry *const *entries, int count, RangeCheck *checks,
                      Error *error);

Regret range_regret(const RangeCheck *checks, int count); // of those with a launch
