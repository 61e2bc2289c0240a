// One tuning run over a range of sizes, on the cards of one model.
#pragma once

#include "problem/problem.h"
#include "tuning/options.h"
#include "verify/race_checker.h"

// Reports its outcome through options->conclude_range.
bool tune_range(const Tunable *tunable, GpuPool *gpus, RaceChecker *races,
                const TuneOptions *options, double started_at, Error *error);
