#include "tuning/range_entry.h"

#include "tuning/commit.h"
#include "tuning/winner.h"
#include "verify/audit.h"

static bool audit(RangeRun *run, RangeTimes *times, int contender, AuditedContender *audited,
                  Error *error) {
    const Found *found = &times->contenders[contender];
    Arena scratch = {0};
    SizeRun *at = size_run_open(&scratch, run, found->size, error);
    bool ok = at && size_run_try(at, &found->config, 1, error);
    Trial trial = ok ? *trial_log_find(at->setup.log, found->config) : (Trial){0};
    Audit findings = {0};
    if (ok) at->setup.races = run->races;
    trial.config = found->config;
    ok = ok && (trial.status != STATUS_OK ||
                winner_audit(run->arena, &at->setup, &trial, &findings, error));
    if (ok && (trial.status != STATUS_OK || !findings.any_size))
        range_times_fail(run, times, contender, &found->size,
                         trial.status != STATUS_OK ? trial.reason : findings.size_failure);
    else if (ok)
        ok = audited->is_audited = commit_entry(&at->problem, trial_log_info(at->setup.log), &trial,
                                                &findings, OBJECTIVE_TIME, &audited->entry, error);
    arena_free(&scratch);
    return ok;
}

static int count_out(const RangeTimes *times) {
    int count = 0;
    for (int i = 0; i < times->count; i++) count += times->is_out[i];
    return count;
}

// Numbers the parts' choices from 0, and lists their contenders in that order.
static int renumber(RangeParts parts, int *contenders) {
    int count = 0;
    for (RangePart *part = parts.items; part < parts.items + parts.count; part++)
        for (int *choice = part->choices; choice < part->choices + part->choice_count; choice++) {
            int number = 0;
            while (number < count && contenders[number] != *choice) number++;
            if (number == count) contenders[count++] = *choice;
            *choice = number;
        }
    return count;
}

// The measured sizes seldom lie on a part's edge.
static bool verify_corners(RangeRun *run, RangeTimes *times, RangeParts parts, Error *error) {
    for (const RangePart *part = parts.items; part < parts.items + parts.count; part++) {
        run->options->progress("verifying parts", part - parts.items, parts.count, 0);
        const Size corners[] = {part->sizes.high, part->sizes.low};
        for (size_t i = 0; i < LENGTH(corners); i++)
            if (!range_times_verify(run, times, corners[i], part->choices, part->choice_count,
                                    error))
                return false;
    }
    return true;
}

static bool check_choice(RangeRun *run, RangeTimes *times, AuditedContender *audited,
                         RangeParts parts, int *contenders, int *count, Error *error) {
    int out_before = count_out(times);
    if (!verify_corners(run, times, parts, error)) return false;
    *count = renumber(parts, contenders);
    for (int i = 0; i < *count && count_out(times) == out_before; i++) {
        run->options->progress("auditing", i, *count, 0);
        if (!audited[contenders[i]].is_audited &&
            !audit(run, times, contenders[i], &audited[contenders[i]], error))
            return false;
    }
    if (count_out(times) != out_before) *count = 0;
    return true;
}

bool range_entry_make(RangeRun *run, RangeTimes *times, AuditedContender *audited,
                      ConfigEntry *entry, int contenders[MAX_RANGE_CONFIGS], Error *error) {
    TunedRange *range = arena_allocate(run->arena, 1, sizeof *range);
    range->sizes = run->range;
    int count = 0;
    while (!count) {
        TimeTable table = range_times_table(times);
        int chosen[MAX_RANGE_CONFIGS];
        count = range_choose_configs(&table, run->options->most_configs, USUAL_LEAST_GAINS, chosen);
        if (!count)
            return FAIL_AS(error, ERROR_REJECTED,
                           "none of the fastest configurations is right at every size, so nothing "
                           "was committed; if the kernel is not meant for some, say so in "
                           "\"restrict\". The first to fail was %s",
                           times->failure);
        range->parts = range_divide(run->arena, &table, &run->range, chosen, count);
        if (!check_choice(run, times, audited, range->parts, contenders, &count, error))
            return false;
    }
    *entry = audited[contenders[0]].entry;
    entry->range = range;
    entry->alternative_count = count - 1;
    entry->alternatives = arena_allocate(run->arena, count - 1, sizeof *entry->alternatives);
    for (int i = 1; i < count; i++) entry->alternatives[i - 1] = audited[contenders[i]].entry;
    return true;
}
