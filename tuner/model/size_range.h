// All the sizes from one to another, on each dimension.
#pragma once

#include "model/size.h"

typedef struct {
    Size low, high;
} SizeRange;

bool size_range_contains(const SizeRange *range, const Size *size);
bool size_range_equal(const SizeRange *a, const SizeRange *b);

// Size `index` of an endless sequence that spreads evenly over the range, by ratio. Its first sizes
// spread as evenly as any later stretch.
Size size_range_spread(const SizeRange *range, int index);

// Moves each dimension to the nearest multiple of `unit`, if that is in the range.
Size size_range_round(const SizeRange *range, Size size, int64_t unit);

char *size_range_describe(Arena *arena, const SizeRange *range); // "rows=1..4096 cols=768"
char *size_range_slug(Arena *arena, const SizeRange *range);     // "1..4096x768"

cJSON *size_range_to_json(const SizeRange *range); // {"rows": [1, 4096], "cols": [768, 768]}

// It must have just the dimensions of `like`, and gets them in that order.
bool size_range_from_json(const cJSON *json, const Size *like, SizeRange *range, Error *error);

enum { MAX_RANGE_CONFIGS = 32 };

// The sizes that some of a range's configurations serve: the first of those that may be launched.
typedef struct {
    SizeRange sizes;
    int choice_count;
    int choices[MAX_RANGE_CONFIGS];
} RangePart;

typedef struct {
    size_t count;
    RangePart *items;
} RangeParts;

// A time over the best at its size, less 1.
typedef struct {
    double mean, worst;
} Regret;

cJSON *regret_to_json(Regret regret);

cJSON *range_parts_to_json(RangeParts parts);
bool range_parts_from_json(Arena *arena, const cJSON *json, const Size *like, int choice_count,
                           RangeParts *parts, Error *error);

// The sizes, among some that were asked about, at which the header would have no launch.
typedef struct {
    int asked, count;
    const Size *sizes;
    const char *reason; // for the first
} Gaps;

void gaps_add_to_json(cJSON *object, const Gaps *gaps); // adds nothing if there are none
