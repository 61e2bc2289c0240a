// Verifies a committed range again, across its parts, with no search and no journal.
#pragma once

#include "problem/problem.h"
#include "tuning/options.h"

// Sets *failure to what fails, or else to NULL, and gives `entry` the new audits. Its alternatives
// must be the caller's own copy.
bool range_recheck(Arena *arena, const Tunable *tunable, int card, const CheckOptions *options,
                   ConfigEntry *entry, const char **failure, Error *error);
