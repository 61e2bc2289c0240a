// Picks the sizes of a range to measure: evenly by ratio, round and not, and allowed by `restrict`.
#pragma once

#include "tuning/range_run.h"

typedef struct {
    const RangeRun *run;
    int next;
    HashIndex given;
} SizePicker;

// Also gives the run its space and its anchors. The picker lives in the run's arena.
SizePicker *size_picker_new(RangeRun *run, Error *error);

// These give no size twice, and are false if they find no new one.
bool size_picker_largest(SizePicker *picker, Size *size);
bool size_picker_next(SizePicker *picker, Size *size);
