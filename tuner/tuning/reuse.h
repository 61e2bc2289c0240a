// With given data, a journal cannot tell whether the inputs or the right answers have changed. So
// a run either verifies the last winner on its own data and takes it, or starts again.
#pragma once

#include "tuning/commit.h"
#include "tuning/search_steps.h"
#include "tuning/survey.h"

// Opens the journal. If winner->is_found, that has the trials among which it won; else it is new.
TrialLog *reuse_open_log(Arena *arena, const Problem *problem, GpuPool *gpus, const Survey *survey,
                         const StoredConfig *stored, const TuneOptions *options, double started_at,
                         Winner *winner, Error *error);
