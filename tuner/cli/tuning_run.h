// Tuning one kernel, as `tune KERNEL` and `tune -- PROGRAM` both do it.
#pragma once

#include "cli/command.h"
#include "tuning/options.h"

extern const Option TIME_LIMIT_OPTION, MAX_CONFIGS_OPTION, FRESH_OPTION, OBJECTIVE_OPTION,
    GPUS_OPTION, SHARD_OPTION, JOURNAL_OPTION, RESULTS_OPTION;

// Those that do not depend on the kernel. The caller adds `conclude` and its context.
bool tuning_read_options(const Arguments *arguments, TuneOptions *options, Error *error);

// Loads KERNEL and tunes it at each size. It fails as session_tune() does.
bool tuning_run(const Arguments *arguments, const char *kernel, TuneOptions options, Error *error);
