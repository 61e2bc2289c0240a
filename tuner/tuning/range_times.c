#include "tuning/range_times.h"

#include <string.h>

RangeTimes *range_times_new(RangeRun *run, const Found *contenders, int count) {
    RangeTimes *times = arena_allocate(run->arena, 1, sizeof *times);
    const struct Variant *variants[MAX_RANGE_CONTENDERS];
    times->count = count;
    for (int i = 0; i < count; i++) {
        times->contenders[i] = contenders[i];
        variants[i] = problem_hold_variant(run->arena, &run->problem, contenders[i].config);
        int first = 0;
        while (first < i && variants[first] != variants[i]) first++;
        times->variants[i] = first;
    }
    return times;
}

void range_times_put_out(RangeTimes *times, int contender) {
    times->is_out[contender] = true;
    for (int s = 0; s < times->size_count; s++) times->times[s * times->count + contender] = 0;
}

void range_times_fail(const RangeRun *run, RangeTimes *times, int contender, const Size *size,
                      const char *reason) {
    Arena *arena = run->arena;
    range_times_put_out(times, contender);
    if (!times->failure)
        times->failure = arena_format(arena, "%s at %s: %s",
                                      config_describe(arena, &run->problem.tunable->layout,
                                                      times->contenders[contender].config, false),
                                      size_describe(arena, size), reason);
}

// Sets the time of each that is wanted and may be launched, and adds to times->seconds.
static bool measure(RangeRun *run, RangeTimes *times, Size size, const bool *is_wanted,
                    double *found, Error *error) {
    Arena scratch = {0};
    Problem problem = problem_at(&run->problem, size);
    Config configs[MAX_RANGE_CONTENDERS] = {0};
    bool has_any = false;
    for (int i = 0; i < times->count; i++) {
        bool is_launched =
            is_wanted[i] && !times->is_out[i] &&
            serving_resize(&scratch, &problem, &times->contenders[i], &configs[i], &(Error){0});
        if (!is_launched) configs[i] = (Config){0};
        has_any |= is_launched;
    }
    SizeRun *at = has_any ? size_run_open(&scratch, run, size, error) : NULL;
    bool ok = !has_any || (at && size_run_try(&scratch, at, configs, times->count, error)) ||
              FAIL_WITHIN(error, "at %s", size_describe(&scratch, &size));
    for (int i = 0; ok && at && i < times->count; i++) {
        const Trial *trial = configs[i].shapes ? trial_log_find(at->setup.log, configs[i]) : NULL;
        if (trial) found[i] = trial->time_us;
        if (trial && trial->status != STATUS_OK)
            range_times_fail(run, times, i, &size, trial->reason);
    }
    if (ok && at) times->seconds += size_run_seconds(at);
    arena_free(&scratch);
    return ok;
}

bool range_times_add(RangeRun *run, RangeTimes *times, Size size, Error *error) {
    bool all[MAX_RANGE_CONTENDERS], has_time = false;
    memset(all, true, sizeof all);
    double *row = &times->times[(size_t)times->size_count * times->count];
    if (!measure(run, times, size, all, row, error)) return false;
    for (int i = 0; i < times->count; i++) has_time |= row[i] > 0;
    if (has_time) times->sizes[times->size_count++] = size;
    return true;
}

bool range_times_verify(RangeRun *run, RangeTimes *times, Size size, int contender, double *time_us,
                        Error *error) {
    bool is_wanted[MAX_RANGE_CONTENDERS] = {0};
    double found[MAX_RANGE_CONTENDERS] = {0};
    is_wanted[contender] = true;
    bool ok = measure(run, times, size, is_wanted, found, error);
    if (time_us) *time_us = found[contender];
    return ok;
}

TimeTable range_times_table(const RangeTimes *times) {
    return (TimeTable){times->size_count, times->count, times->sizes, times->times,
                       times->variants};
}
