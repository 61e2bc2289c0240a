#include "tuning/range_run.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "tuning/check_reference.h"
#include "tuning/revote.h"
#include "tuning/search_steps.h"
#include "tuning/survey.h"

enum { VOTER_SPACING = 2 }; // among the anchors

void progress_show_nothing(const char *activity, size_t done, size_t planned, double best_us) {
    (void)activity, (void)done, (void)planned, (void)best_us;
}

static void release(void *run) {
    hash_index_free(&((RangeRun *)run)->opened);
}

RangeRun *range_run_new(Arena *arena, const Tunable *tunable, GpuPool *gpus, RaceChecker *races,
                        const TuneOptions *options, const SizeRange *range) {
    Problem problem = {tunable, range->high, .device = &gpu_pool_description(gpus)->device};
    RangeRun run = {arena, problem, *range, gpus, races, .options = options};
    return arena_adopt(arena, arena_copy(arena, &run, sizeof run), release);
}

static TrialLog *open_log(Arena *arena, SizeRun *run, const RunInfo *info, Error *error) {
    if (!run->options.results) return trial_log_new(arena, info, clock_seconds());
    // Hundreds of journals would bury those of the sizes that the user named.
    run->options.results = path_join(arena, run->options.results, RANGE_JOURNALS);
    return trial_log_open(arena, info, run->range->some_space, &run->options, clock_seconds(),
                          error);
}

SizeRun *size_run_open(Arena *arena, RangeRun *range, Size size, Error *error) {
    SizeRun *run = arena_allocate(arena, 1, sizeof *run);
    *run = (SizeRun){range, problem_at(&range->problem, size), .options = *range->options};
    Hash key = hash_contents(size.values, sizeof size.values);
    run->options.fresh &= !hash_index_find(&range->opened, key, &(size_t){0});
    hash_index_put(&range->opened, key, 0);
    run->options.progress = progress_show_nothing;
    run->options.drops_old_journals = true;
    gpu_pool_forget_times(range->gpus);

    RunInfo info;
    SearchSetup *setup = &run->setup;
    *setup = (SearchSetup){
        verifier_new(arena, &run->problem, range->gpus, range->options->check.warnings),
        .options = &run->options};
    bool ok = check_not_interrupted(error) &&
              survey_info(arena, &run->problem, gpu_pool_description(range->gpus), &run->options,
                          &info, error) &&
              (setup->log = open_log(arena, run, &info, error)) &&
              revote_resumed(setup->verifier, setup->log, error);
    return ok ? run : NULL;
}

static bool fail_for_no_winner(Arena *arena, const SizeRun *run, Error *error) {
    const TrialLog *log = run->setup.log;
    if (!trial_log_count(log)) return FAIL_AS(error, ERROR_REJECTED, "no configuration is legal");
    const Trial *first = trial_log_at(log, 0);
    return FAIL_AS(
        error, ERROR_REJECTED, "no configuration passes, so nothing was committed%s. With %s: %s",
        first->status == STATUS_COMPILE_ERROR
            ? ""
            : "; if the kernel is not meant for such sizes, say so in \"restrict\"",
        config_describe(arena, &run->problem.tunable->layout, first->config, false), first->reason);
}

static bool search(Arena *arena, SizeRun *run, const ConfigFile *hints, Error *error) {
    const SearchSetup *setup = &run->setup;
    const Space *space = survey_step(arena, &run->problem, &run->options, 0, NULL, error);
    return space &&
           search_steps(arena, setup, space, &(StoredConfig){.file = *hints}, &(SearchReport){0},
                        error) &&
           revote_finally(setup->verifier, setup->log, error);
}

void size_run_note_baseline(const SizeRun *run, const Trial *trial) {
    RangeRun *range = run->range;
    if (trial->status != STATUS_OK && !range->baseline_failure)
        range->baseline_failure =
            arena_format(range->arena, "at %s: %s", size_describe(range->arena, &run->problem.size),
                         trial->reason);
}

bool size_run_search(Arena *arena, SizeRun *run, const ConfigFile *hints, Error *error) {
    SearchSetup *setup = &run->setup;
    size_t passed = 0;
    bool ok = problem_baseline(arena, &run->problem, &setup->baseline, error) &&
              search(arena, run, hints, error) &&
              check_reference(setup->verifier, setup->log, run->options.check.warnings, error) &&
              trial_log_ranking(arena, setup->log, &passed) &&
              (passed || fail_for_no_winner(arena, run, error));
    if (ok && setup->baseline.shapes)
        size_run_note_baseline(run, trial_log_find(setup->log, setup->baseline));
    return ok || FAIL_WITHIN(error, "at %s", size_describe(arena, &run->problem.size));
}

static bool try_voters(Arena *arena, SizeRun *run, Error *error) {
    const RangeRun *range = run->range;
    int spacing = range->anchor_count == MAX_ANCHORS ? VOTER_SPACING : 1;
    for (int i = 0; i < range->anchor_count; i += spacing) {
        Config voter;
        if (serving_resize(arena, &run->problem, &range->anchors[i], &voter, &(Error){0}) &&
            !search_try(&run->setup, voter, error))
            return false;
    }
    bool any_differs = false;
    for (size_t i = 0; i < trial_log_count(run->setup.log); i++)
        any_differs |= trial_log_at(run->setup.log, i)->dissents;
    return any_differs ? search(arena, run, &(ConfigFile){0}, error)
                       : revote_finally(run->setup.verifier, run->setup.log, error);
}

bool size_run_try(Arena *arena, SizeRun *run, const Config *configs, int count, Error *error) {
    for (int i = 0; i < count; i++)
        if (configs[i].shapes && !search_try_any(&run->setup, configs[i], error)) return false;
    return run->problem.tunable->has_reference || try_voters(arena, run, error);
}

double size_run_seconds(const SizeRun *run) {
    double seconds = 0;
    for (size_t i = 0; i < trial_log_count(run->setup.log); i++)
        seconds = fmax(seconds, trial_log_at(run->setup.log, i)->at_s);
    return seconds;
}
