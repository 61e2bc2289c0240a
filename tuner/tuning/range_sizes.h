// Picks the sizes of a range to measure: evenly by ratio, round and not, and allowed by `restrict`.
#pragma once

#include "tuning/range_run.h"

enum { MAX_ANCHORS = 16 };

typedef struct {
    const RangeRun *run;
    int anchor_count;
    Found anchors[MAX_ANCHORS]; // from across the space; each size is one that some anchor allows
    int next;
    HashIndex given;
} SizePicker;

// Also sets run->some_space. The picker lives in the run's arena.
SizePicker *size_picker_new(RangeRun *run, Error *error);

// These give no size twice, and are false if they find no new one.
bool size_picker_largest(SizePicker *picker, Size *size);
bool size_picker_next(SizePicker *picker, Size *size);
