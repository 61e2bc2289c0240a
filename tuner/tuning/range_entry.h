// From the contenders' times to an entry whose every configuration has passed the audit.
#pragma once

#include "tuning/range_times.h"

typedef struct {
    bool is_audited;
    ConfigEntry entry;
} AuditedContender;

// One that fails is put out, and the choice is made again. `audited` keeps, from one call to the
// next, those that have passed. `contenders` gets the contender of each of the entry's choices.
bool range_entry_make(RangeRun *run, RangeTimes *times, AuditedContender *audited,
                      ConfigEntry *entry, int contenders[MAX_RANGE_CONFIGS], Error *error);
