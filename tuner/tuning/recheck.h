// Runs one given configuration on a GPU, with every check.
#pragma once

#include "device/gpu_pool.h"
#include "problem/problem.h"
#include "tuning/options.h"

// Verifies, times and audits it. A configuration that fails is no Error: trial->status says so.
// `audit` is filled only for one that passes, and *output is what one launch prints, or NULL.
// A baseline need not meet the restrictions.
bool recheck(Arena *arena, const Tunable *tunable, Size size, Config config, bool is_baseline,
             int card, const CheckOptions *options, Trial *trial, Audit *audit, const char **output,
             Error *error);

// The same for trial->config, which is legal, on cards that are running already.
bool recheck_on(Arena *arena, const Problem *problem, GpuPool *gpus, const CheckOptions *options,
                Trial *trial, Audit *audit, const char **output, Error *error);
