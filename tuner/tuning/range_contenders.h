// Searches at a few sizes of a range, for the configurations that are worth timing at many.
#pragma once

#include "tuning/range_run.h"

enum { MAX_RANGE_CONTENDERS = 48 }; // fewer than a worker's modules, so none is loaded twice

// Adds to the *count contenders that there are. Sets `winners` to each size's fastest, as hints for
// later searches.
bool range_find_contenders(RangeRun *run, const Size *sizes, int size_count,
                           Found contenders[MAX_RANGE_CONTENDERS], int *count, ConfigFile *winners,
                           Error *error);
