// The contenders' times at many sizes of a range. Each time is also a verification.
#pragma once

#include "search/range_choice.h"
#include "tuning/range_contenders.h"

enum { MAX_RANGE_SIZES = 512 };

typedef struct {
    int count;
    Found contenders[MAX_RANGE_CONTENDERS];
    int variants[MAX_RANGE_CONTENDERS];
    bool is_out[MAX_RANGE_CONTENDERS];
    const char *failure; // the first, in words

    int size_count;
    Size sizes[MAX_RANGE_SIZES];
    double times[MAX_RANGE_SIZES * MAX_RANGE_CONTENDERS];
    double seconds; // that they took to measure
} RangeTimes;

// Holds their code for as long as the run's arena, so that each variant is compiled once.
RangeTimes *range_times_new(RangeRun *run, const Found *contenders, int count);

// Adds a size, if some contender may be launched there. One that fails is put out.
bool range_times_add(RangeRun *run, RangeTimes *times, Size size, Error *error);

// Verifies some of them at a size, and keeps no time.
bool range_times_verify(RangeRun *run, RangeTimes *times, Size size, const int *which, int count,
                        Error *error);

void range_times_put_out(RangeTimes *times, int contender);
void range_times_fail(const RangeRun *run, RangeTimes *times, int contender, const Size *size,
                      const char *reason);

TimeTable range_times_table(const RangeTimes *times);
