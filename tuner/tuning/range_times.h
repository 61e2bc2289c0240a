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
    Audit audits[MAX_RANGE_CONTENDERS];
    Size audited_at[MAX_RANGE_CONTENDERS]; // with no dimensions until then
    const char *failure;                   // the first, in words

    int size_count;
    Size sizes[MAX_RANGE_SIZES];
    double times[MAX_RANGE_SIZES * MAX_RANGE_CONTENDERS];
    double seconds; // that they took to measure
} RangeTimes;

// Holds their code for as long as the run's arena, so that each variant is compiled once.
RangeTimes *range_times_new(RangeRun *run, const Found *contenders, int count);

// Adds a size, if some contender may be launched there. One that fails is put out.
bool range_times_add(RangeRun *run, RangeTimes *times, Size size, Error *error);

// Verifies one at a size that is not added. `time_us` may be NULL.
bool range_times_verify(RangeRun *run, RangeTimes *times, Size size, int contender, double *time_us,
                        Error *error);

void range_times_put_out(RangeTimes *times, int contender);
void range_times_fail(const RangeRun *run, RangeTimes *times, int contender, const Size *size,
                      const char *reason);

TimeTable range_times_table(const RangeTimes *times);
