#include "tuning/range_entry.h"

#include <sys/param.h>

#include "tuning/commit.h"
#include "tuning/winner.h"
#include "verify/audit.h"
#include "verify/nearest_size.h"

// The nearest to `corner` at which the contender may be launched, going inwards from it.
static Size launchable_near(const RangeRun *run, const Found *found, Size corner,
                            Direction inwards) {
    Problem own = problem_at(&run->problem, found->size);
    Problem near = problem_at(&own, nearest_allowed_size(&(Resizing){&own, found->config},
                                                         found->size, &corner, inwards));
    return serving_allows(&near, found) ? near.size : found->size;
}

// The measured sizes seldom lie on a part's edge.
static bool verify_corners(RangeRun *run, RangeTimes *times, RangeParts parts, Error *error) {
    for (const RangePart *part = parts.items; part < parts.items + parts.count; part++) {
        run->options->progress("verifying parts", part - parts.items, parts.count, 0);
        for (const int *choice = part->choices; choice < part->choices + part->choice_count;
             choice++) {
            const Found *found = &times->contenders[*choice];
            Size high = launchable_near(run, found, part->sizes.high, DOWNWARDS);
            Size low = launchable_near(run, found, part->sizes.low, UPWARDS);
            if (!range_times_verify(run, times, high, *choice, NULL, error) ||
                !range_times_verify(run, times, low, *choice, NULL, error))
                return false;
        }
    }
    return true;
}

// A loop that runs once at a small size shows no race. The audit adds tiny sizes by itself.
static Size size_to_audit(const RangeRun *run, const RangeTimes *times, RangeParts parts,
                          int contender) {
    Size greatest = run->range.low;
    for (const RangePart *part = parts.items; part < parts.items + parts.count; part++)
        for (int i = 0; i < part->choice_count; i++)
            for (int d = 0; part->choices[i] == contender && d < greatest.count; d++)
                greatest.values[d] = MAX(greatest.values[d], part->sizes.high.values[d]);
    return launchable_near(run, &times->contenders[contender], greatest, DOWNWARDS);
}

static bool audit_at(Arena *scratch, RangeRun *run, RangeTimes *times, int contender, Size size,
                     Error *error) {
    const Found *found = &times->contenders[contender];
    SizeRun *at = size_run_open(scratch, run, size, error);
    Config config;
    if (!at || !serving_resize(scratch, &at->problem, found, &config, error) ||
        !size_run_try(scratch, at, &config, 1, error))
        return false;
    Trial trial = *trial_log_find(at->setup.log, config);
    Audit audit = {0};
    at->setup.races = run->races;
    if (trial.status == STATUS_OK && !winner_audit(run->arena, &at->setup, &trial, &audit, error))
        return false;
    const char *failure = trial.status != STATUS_OK             ? trial.reason
                          : !audit.any_size                     ? audit.size_failure
                          : audit.refill && run->refuses_refill ? CAUSE_NEEDS_REFILL
                                                                : NULL;
    if (failure) range_times_fail(run, times, contender, &size, failure);
    times->audits[contender] = audit;
    times->audited_at[contender] = size;
    return true;
}

static bool audit(RangeRun *run, RangeTimes *times, RangeParts parts, int contender, Error *error) {
    Size size = size_to_audit(run, times, parts, contender);
    SizeRange covered = {run->range.low, times->audited_at[contender]};
    if (covered.high.count && size_range_contains(&covered, &size)) return true;
    Arena scratch = {0};
    bool ok = audit_at(&scratch, run, times, contender, size, error);
    arena_free(&scratch);
    return ok;
}

// Copies the parts with their choices numbered from 0, and lists their contenders in that order.
static int renumber(Arena *arena, RangeParts *parts, int *contenders) {
    int count = 0;
    parts->items = arena_copy(arena, parts->items, parts->count * sizeof *parts->items);
    for (RangePart *part = parts->items; part < parts->items + parts->count; part++)
        for (int *choice = part->choices; choice < part->choices + part->choice_count; choice++) {
            int number = 0;
            while (number < count && contenders[number] != *choice) number++;
            if (number == count) contenders[count++] = *choice;
            *choice = number;
        }
    return count;
}

static bool none_is_out(const RangeTimes *times, const int *contenders, int count) {
    for (int i = 0; i < count; i++)
        if (times->is_out[contenders[i]]) return false;
    return true;
}

static bool make_choice(RangeRun *run, RangeTimes *times, int contender, ConfigEntry *choice,
                        Error *error) {
    const Found *found = &times->contenders[contender];
    Problem problem = problem_at(&run->problem, found->size);
    Trial trial = {found->config, .is_unlisted = !problem_lists(&problem, found->config)};
    RunInfo info = {.cache = run->options->check.cache,
                    .by_agreement = !problem.tunable->has_reference};
    return range_times_verify(run, times, found->size, contender, &trial.time_us, error) &&
           commit_entry(&problem, &info, &trial, &times->audits[contender], OBJECTIVE_TIME, choice,
                        error);
}

bool range_entry_check(RangeRun *run, RangeTimes *times, RangeParts parts, ConfigEntry *entry,
                       int contenders[MAX_RANGE_CONFIGS], bool *holds, Error *error) {
    TunedRange *range = arena_allocate(run->arena, 1, sizeof *range);
    *range = (TunedRange){run->range, .parts = parts};
    int count = renumber(run->arena, &range->parts, contenders);
    ConfigEntry *choices = arena_allocate(run->arena, count, sizeof *choices);
    if (!verify_corners(run, times, parts, error)) return false;
    for (int i = 0; i < count && none_is_out(times, contenders, count); i++) {
        run->options->progress("auditing", i, count, 0);
        if (!audit(run, times, parts, contenders[i], error) ||
            !make_choice(run, times, contenders[i], &choices[i], error))
            return false;
    }
    *holds = none_is_out(times, contenders, count);
    *entry = choices[0];
    entry->range = range;
    entry->alternative_count = count - 1;
    entry->alternatives = choices + 1;
    return true;
}

bool range_entry_make(RangeRun *run, RangeTimes *times, ConfigEntry *entry,
                      int contenders[MAX_RANGE_CONFIGS], Error *error) {
    for (bool holds = false; !holds;) {
        TimeTable table = range_times_table(times);
        int chosen[MAX_RANGE_CONFIGS];
        int count =
            range_choose_configs(&table, run->options->most_configs, USUAL_LEAST_GAINS, chosen);
        if (!count)
            return FAIL_AS(error, ERROR_REJECTED,
                           "none of the fastest configurations is right at every size, so nothing "
                           "was committed; if the kernel is not meant for some, say so in "
                           "\"restrict\". The first to fail was %s",
                           times->failure);
        RangeParts parts = range_divide(run->arena, &table, &run->range, chosen, count);
        if (!range_entry_check(run, times, parts, entry, contenders, &holds, error)) return false;
    }
    return true;
}
