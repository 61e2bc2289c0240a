// A run over a range from start to finish. Each size has a journal, so it resumes as others do.
#include "tuning/range.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/file.h"
#include "tuning/commit.h"
#include "tuning/range_baseline.h"
#include "tuning/range_entry.h"
#include "tuning/range_regret.h"
#include "tuning/range_sizes.h"
#include "tuning/survey.h"
#include "verify/audit.h"

enum {
    MOST_SEARCHED = 17,
    MOST_CHECKED = 16,
    SIZES_FOR_ALL = 64, // after which only the contenders that could be chosen go on
    LEAST_SIZES = 24,
    SPARE_CONTENDERS = 8,
    GAP_QUESTIONS = 256,
    ROUND_GAP = 1024, // half of them are multiples of it, where the range has such
};
static const double TIMING_SECONDS = 10;
static const double INCUMBENT_MARGIN = 0.01; // in the mean regret

typedef struct {
    int searched_count, checked_count;
    Size searched[MOST_SEARCHED], checked[MOST_CHECKED];
} SizePlan;

// In a short range, a third of the sizes are kept for checking.
static SizePlan plan_sizes(SizePicker *picker, const SizeRange *range) {
    SizePlan plan = {0};
    int wanted = 3;
    for (int d = 0; d < range->low.count; d++)
        wanted += 4 * (range->high.values[d] > range->low.values[d]);
    plan.searched_count = size_picker_largest(picker, plan.searched);
    Size sizes[MOST_SEARCHED + MOST_CHECKED];
    int count = 0, to_search = MIN(wanted, MOST_SEARCHED) - 1;
    while (count < to_search + MOST_CHECKED && size_picker_next(picker, &sizes[count])) count++;
    if (count < to_search + MOST_CHECKED) to_search = MIN(to_search, count - (count + 1) / 3);
    for (int i = 0; i < count; i++)
        if (i < to_search)
            plan.searched[plan.searched_count++] = sizes[i];
        else
            plan.checked[plan.checked_count++] = sizes[i];
    return plan;
}

// The first `kept_first` stay in any case.
static void keep_the_promising(const RangeRun *run, RangeTimes *times, int kept_first) {
    TimeTable table = range_times_table(times);
    int chosen[MAX_RANGE_CONTENDERS];
    bool is_kept[MAX_RANGE_CONTENDERS] = {0};
    int most = MIN(run->options->most_configs + SPARE_CONTENDERS, times->count);
    for (int i = range_choose_configs(&table, most, (LeastGains){0}, chosen); i-- > 0;)
        is_kept[chosen[i]] = true;
    // The best single one gains nothing beside its near equals, but a few stay in case it fails.
    int kept = 0;
    for (int i = 0; i < times->count; i++) kept += is_kept[i];
    for (int i = kept_first; i < times->count; i++)
        if (!is_kept[i] && !times->is_out[i] && kept++ >= SPARE_CONTENDERS)
            range_times_put_out(times, i);
}

static bool time_contenders(RangeRun *run, SizePicker *picker, const SizePlan *plan,
                            RangeTimes *times, int kept_first, Error *error) {
    for (int i = 0; i < plan->searched_count; i++)
        if (!range_times_add(run, times, plan->searched[i], error)) return false;
    times->seconds = 0; // those were the searches'
    Size size;
    for (int tried = plan->searched_count;
         tried < MAX_RANGE_SIZES && (tried < LEAST_SIZES || times->seconds < TIMING_SECONDS) &&
         size_picker_next(picker, &size);
         tried++) {
        run->options->progress("timing sizes", tried, MAX_RANGE_SIZES, 0);
        if (tried == SIZES_FOR_ALL) keep_the_promising(run, times, kept_first);
        if (!range_times_add(run, times, size, error)) return false;
    }
    return true;
}

// The committed entry for this range, if this run could have made it.
static const ConfigEntry *find_incumbent(const RangeRun *run, const ConfigFile *file) {
    const ConfigEntry *entry = problem_find_range(&run->problem, file, &run->range);
    if (!entry || entry->alternative_count >= run->options->most_configs ||
        entry->cache != run->options->check.cache)
        return NULL;
    for (int i = 0; i <= entry->alternative_count; i++) {
        const ConfigEntry *choice = config_entry_choice(entry, i);
        if (!choice->is_baseline && !tunable_allows(run->problem.tunable, choice->config))
            return NULL;
    }
    return entry;
}

typedef struct {
    ConfigEntry entry;
    RangeCheck checks[MOST_CHECKED];
    bool holds; // it was right at each, and lacked a launch at none that the new entry serves
} Judged;

// Puts out the first of the new entry's configurations that fails.
static bool judge(RangeRun *run, const SizePlan *plan, const ConfigFile *hints, RangeTimes *times,
                  const int *contenders, Judged judged[2], int count, Error *error) {
    judged[0].holds = judged[count - 1].holds = true;
    for (int s = 0; s < plan->checked_count && judged[0].holds; s++) {
        run->options->progress("checking other sizes", s, plan->checked_count, 0);
        RangeCheck checks[2];
        if (!range_check_size(run, plan->checked[s], hints,
                              (const ConfigEntry *[]){&judged[0].entry, &judged[1].entry}, count,
                              checks, error))
            return false;
        for (int i = 0; i < count; i++) {
            judged[i].checks[s] = checks[i];
            judged[i].holds &=
                !checks[i].failure && (checks[i].choice >= 0 || checks[0].choice < 0);
        }
        if (checks[0].failure)
            range_times_fail(run, times, contenders[checks[0].choice], &plan->checked[s],
                             checks[0].failure);
    }
    return true;
}

static Gaps find_gaps(const RangeRun *run, const ConfigEntry *entry) {
    Size *sizes = arena_allocate(run->arena, GAP_QUESTIONS, sizeof *sizes);
    Gaps gaps = {.asked = GAP_QUESTIONS, .sizes = sizes};
    for (int i = 0; i < GAP_QUESTIONS; i++) {
        Problem problem = problem_at(&run->problem, size_range_spread(&run->range, i));
        if (i % 2) problem.size = size_range_round(&run->range, problem.size, ROUND_GAP);
        Config resized;
        Error error;
        if (serving_choice(run->arena, &problem, entry, &resized) >= 0) continue;
        sizes[gaps.count++] = problem.size;
        if (!gaps.reason && !serving_resize(run->arena, &problem,
                                            &(Found){entry->size, entry->config}, &resized, &error))
            gaps.reason = arena_string(run->arena, error.message);
    }
    return gaps;
}

static bool run_stages(RangeRun *run, double started_at, Error *error) {
    Arena *arena = run->arena;
    const TuneOptions *options = run->options;
    problem_request_reference(arena, &run->problem);

    // 1. Read what is committed, and pick the sizes to search and those to keep for checking.
    StoredConfig stored;
    Label fingerprint;
    if (!commit_read(arena, &run->problem, options, &stored, error) ||
        !problem_fingerprint(&run->problem, &fingerprint, error))
        return false;
    SizePicker *picker = size_picker_new(run, error);
    if (!picker) return false;
    SizePlan plan = plan_sizes(picker, &run->range);
    if (!plan.searched_count)
        return FAIL_AS(error, ERROR_REJECTED,
                       "the spec allows no size that was found in the range");

    // 2. Search the whole space at a few sizes, and time the best of those at many. The incumbent's
    // configurations and the baseline are contenders too.
    const ConfigEntry *incumbent = find_incumbent(run, &stored.file);
    Found found[MAX_RANGE_CONTENDERS];
    ConfigFile hints;
    int count = incumbent ? range_entry_launches(incumbent, found) : 0, kept_first = count;
    if (!range_audit_baseline(run, plan.searched[0], &found[count], error)) return false;
    count += found[count].config.shapes != NULL;
    if (!range_find_contenders(run, plan.searched, plan.searched_count, found, &count, &hints,
                               error))
        return false;
    RangeTimes *times = range_times_new(run, found, count);
    if (!time_contenders(run, picker, &plan, times, kept_first, error)) return false;

    // 3. Choose and audit, then judge at the sizes that were kept back, until the choice holds.
    Judged *judged = arena_allocate(arena, 2, sizeof *judged);
    int contenders[MAX_RANGE_CONFIGS];
    if (incumbent) judged[1].entry = *incumbent;
    while (!judged[0].holds)
        if (!range_entry_make(run, times, &judged[0].entry, contenders, error) ||
            !judge(run, &plan, &hints, times, contenders, judged, incumbent ? 2 : 1, error))
            return false;

    // 4. Commit it, unless the incumbent does as well and passes the same checks.
    bool is_kept = incumbent && judged[1].holds &&
                   range_regret(judged[1].checks, plan.checked_count).mean <=
                       range_regret(judged[0].checks, plan.checked_count).mean + INCUMBENT_MARGIN;
    if (is_kept && !range_entry_check(run, times, incumbent->range->parts, &judged[1].entry,
                                      contenders, &is_kept, error))
        return false;
    TunedRange *chosen = judged[is_kept].entry.range;
    chosen->regret = range_regret(judged[is_kept].checks, plan.checked_count);
    chosen->most_configs = options->most_configs == USUAL_RANGE_CONFIGS ? 0 : options->most_configs;
    if (times->failure)
        warnings_add(options->check.warnings, "%s",
                     arena_format(arena, "some fast configurations were left out, such as %s",
                                  times->failure));
    const Judged *best = &judged[is_kept];
    Problem home = problem_at(&run->problem, best->entry.size);
    RangeOutcome outcome = {
        .kernel = run->problem.tunable->name,
        .layout = &run->problem.tunable->layout,
        .grid_is_tuned = survey_grid_is_tuned(&home, best->entry.config),
        .entry = &best->entry,
        .searched_count = plan.searched_count,
        .timed_count = times->size_count,
        .check_count = plan.checked_count,
        .checks = best->checks,
        .baseline_failure = run->baseline_failure,
        .gaps = find_gaps(run, &best->entry),
        .warnings = options->check.warnings,
        .config_path = stored.path,
    };
    for (int i = 0; i <= best->entry.alternative_count; i++)
        audit_give_warnings(&config_entry_choice(&best->entry, i)->audit, options->check.warnings);
    if (!commit_if_unchanged(&run->problem, fingerprint.text, &best->entry, stored.path,
                             &outcome.config_changed, error))
        return false;
    outcome.seconds = clock_seconds() - started_at;
    outcome.record_path = range_record_path(arena, options->results, outcome.kernel,
                                            run->problem.device, &run->range);
    if (!range_record_write(&outcome, error)) return false;
    options->conclude_range(options->context, &outcome);
    return true;
}

bool tune_range(const Tunable *tunable, GpuPool *gpus, RaceChecker *races,
                const TuneOptions *options, double started_at, Error *error) {
    Arena arena = {0};
    bool ok = run_stages(range_run_new(&arena, tunable, gpus, races, options, options->range),
                         started_at, error);
    if (!ok && error->kind == ERROR_INTERRUPTED)
        error_set(error, ERROR_INTERRUPTED, "interrupted; %s holds the trials so far, and %s",
                  path_join(&arena, options->results, RANGE_JOURNALS),
                  options->fresh ? "the command resumes from them without --fresh"
                                 : "the same command resumes from them");
    arena_free(&arena);

    return ok;
}
