#include "tuning/range_run.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "tuning/check_reference.h"
#include "tuning/revote.h"
#include "tuning/search_steps.h"
#include "tuning/survey.h"

static void show_nothing(const char *activity, size_t done, size_t planned, double best_us) {
    (void)activity, (void)done, (void)planned, (void)best_us;
}

SizeRun *size_run_open(Arena *arena, RangeRun *range, Size size, Error *error) {
    SizeRun *run = arena_allocate(arena, 1, sizeof *run);
    *run = (SizeRun){problem_at(&range->problem, size), .options = *range->options};
    Hash key = hash_contents(size.values, sizeof size.values);
    run->options.fresh &= !hash_index_find(&range->opened, key, &(size_t){0});
    hash_index_put(&range->opened, key, 0);
    // Hundreds of journals would bury those of the sizes that the user named.
    run->options.results = path_join(arena, range->options->results, RANGE_JOURNALS);
    run->options.progress = show_nothing;
    gpu_pool_forget_times(range->gpus);

    RunInfo info;
    SearchSetup *setup = &run->setup;
    *setup = (SearchSetup){
        verifier_new(arena, &run->problem, range->gpus, range->options->check.warnings),
        .options = &run->options};
    bool ok = check_not_interrupted(error) &&
              survey_info(arena, &run->problem, gpu_pool_description(range->gpus), &run->options,
                          &info, error) &&
              (setup->log = trial_log_open(arena, &info, range->some_space, &run->options,
                                           clock_seconds(), error)) &&
              revote_resumed(setup->verifier, setup->log, error);
    return ok ? run : NULL;
}

static bool fail_for_no_winner(Arena *arena, const SizeRun *run, Error *error) {
    const TrialLog *log = run->setup.log;
    if (!trial_log_count(log)) return FAIL_AS(error, ERROR_REJECTED, "no configuration is legal");
    const Trial *first = trial_log_at(log, 0);
    return FAIL_AS(error, ERROR_REJECTED,
                   "no configuration passes, so nothing was committed; if the kernel is not meant "
                   "for such sizes, say so in \"restrict\". With %s: %s",
                   config_describe(arena, &run->problem.tunable->layout, first->config, false),
                   first->reason);
}

bool size_run_search(Arena *arena, SizeRun *run, const ConfigFile *hints, Error *error) {
    SearchSetup *setup = &run->setup;
    const Space *space = survey_step(arena, &run->problem, &run->options, 0, NULL, error);
    size_t passed = 0;
    bool ok = space && problem_baseline(arena, &run->problem, &setup->baseline, error) &&
              search_steps(arena, setup, space, &(StoredConfig){.file = *hints}, &(SearchReport){0},
                           error) &&
              revote_finally(setup->verifier, setup->log, error) &&
              check_reference(setup->verifier, setup->log, run->options.check.warnings, error) &&
              trial_log_ranking(arena, setup->log, &passed) &&
              (passed || fail_for_no_winner(arena, run, error));
    return ok || FAIL_WITHIN(error, "at %s", size_describe(arena, &run->problem.size));
}

bool size_run_try(SizeRun *run, const Config *configs, int count, Error *error) {
    size_t known = trial_log_count(run->setup.log);
    for (int i = 0; i < count; i++)
        if (configs[i].shapes && !search_try(&run->setup, configs[i], error)) return false;
    return trial_log_count(run->setup.log) == known ||
           revote_finally(run->setup.verifier, run->setup.log, error);
}

double size_run_seconds(const SizeRun *run) {
    double seconds = 0;
    for (size_t i = 0; i < trial_log_count(run->setup.log); i++)
        seconds = fmax(seconds, trial_log_at(run->setup.log, i)->at_s);
    return seconds;
}
