#include "tuning/rounding_gain.h"

#include "base/clock.h"
#include "tuning/winner.h"

static void show_nothing(const char *warning) {
    (void)warning;
}

static bool has_real_output(const Verifier *verifier) {
    const Workload *workload = &verifier_test_case(verifier)->oracle.workload;
    for (const Region *at = workload->regions; at < workload->regions + workload->count; at++)
        if (region_is_compared(at) && !scalar_is_integer(at->type.scalar)) return true;
    return false;
}

// Copies the exact run's trials, except that those with wrong values get another try.
static bool try_wrong_ones(const TrialLog *exact, const SearchSetup *tolerant, bool *any_passes,
                           Error *error) {
    for (size_t i = 0; i < trial_log_count(exact); i++) {
        Trial trial = *trial_log_at(exact, i);
        trial.marks = 0;
        if (trial.status == STATUS_WRONG) {
            if (!verifier_try(tolerant->verifier, trial.config, trial_log_best_us(exact), &trial,
                              error))
                return false;
            *any_passes |= trial.status == STATUS_OK;
        }
        trial_log_add_for_this_run(tolerant->log, trial, STAGE_SWEEP);
    }
    return true;
}

bool rounding_gain(Arena *arena, const SearchSetup *setup, const Space *space, const Winner *winner,
                   const Trial **faster, Error *error) {
    Problem problem = *verifier_problem(setup->verifier);
    *faster = NULL;
    if (!problem.tunable->has_saved_launches || problem.tunable->allows_rounding ||
        !has_real_output(setup->verifier))
        return true;
    Tunable *tunable = arena_copy(arena, problem.tunable, sizeof *tunable);
    tunable->allows_rounding = true;
    problem.tunable = tunable;
    Warnings unshown = {.show = show_nothing};
    TuneOptions options = *setup->options;
    options.check.warnings = &unshown;
    SearchSetup tolerant = {verifier_new(arena, &problem, verifier_gpus(setup->verifier), &unshown),
                            trial_log_new(arena, trial_log_info(setup->log), clock_seconds()),
                            setup->races, &options, setup->baseline};

    bool any_passes = false;
    Winner best = {0};
    ConfigEntry exact = {.config = winner->trial.config};
    bool ok = try_wrong_ones(setup->log, &tolerant, &any_passes, error) &&
              (!any_passes || (search_steps(arena, &tolerant, space, &(StoredConfig){0},
                                            &(SearchReport){0}, error) &&
                               winner_choose(arena, &tolerant, &exact, &best, error)));
    const Trial *before = best.is_found ? trial_log_find(setup->log, best.trial.config) : NULL;
    if (best.is_found && !(before && before->status == STATUS_OK))
        *faster = arena_copy(arena, &best.trial, sizeof best.trial);
    warnings_free(&unshown);
    return ok;
}
