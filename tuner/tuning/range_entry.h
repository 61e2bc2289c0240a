// From the contenders' times to an entry whose every configuration is verified across its parts.
#pragma once

#include "tuning/range_times.h"

// Verifies the choices of `parts`, which are contenders, at the parts' corners, and audits each at
// the greatest size that it serves. One that fails is put out, and *holds is cleared. Otherwise
// `entry` is made of them, and `contenders` gets the contender of each of its choices.
bool range_entry_check(RangeRun *run, RangeTimes *times, RangeParts parts, ConfigEntry *entry,
                       int contenders[MAX_RANGE_CONFIGS], bool *holds, Error *error);

// Chooses parts and checks them so, until they hold.
bool range_entry_make(RangeRun *run, RangeTimes *times, ConfigEntry *entry,
                      int contenders[MAX_RANGE_CONFIGS], Error *error);
