// Chooses, from times at many sizes, a few configurations and the part of a range that each serves.
#pragma once

#include "model/size_range.h"

typedef struct {
    int size_count, config_count;
    const Size *sizes;
    const double *times; // by size, then by configuration; 0 where it may not be launched
    const int *variants; // by configuration; equal for those that share their code
} TimeTable;

// The least gains in mean regret that earn a configuration its place.
typedef struct {
    double for_shape, for_variant;
} LeastGains;

#define USUAL_LEAST_GAINS ((LeastGains){0.0003, 0.005})
enum { USUAL_RANGE_CONFIGS = 16 };

// Adds one at a time, each the one that lowers the mean regret most, where a size with no launch
// counts as worse than any. Returns how many it chose.
int range_choose_configs(const TimeTable *table, int most, LeastGains least, int *chosen);

// Cuts the range into parts, whose choices are among `chosen`.
RangeParts range_divide(Arena *arena, const TimeTable *table, const SizeRange *range,
                        const int *chosen, int count);
