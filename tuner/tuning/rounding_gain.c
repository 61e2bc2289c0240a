#include "tuning/rounding_gain.h"

#include "base/clock.h"
#include "tuning/winner.h"
#include "verify/baseline.h"

static void show_nothing(const char *warning) {
    (void)warning;
}

static void free_warnings(void *warnings) {
    warnings_free(warnings);
}

static bool has_real_output(const Verifier *verifier) {
    const Workload *workload = &verifier_test_case(verifier)->oracle.workload;
    for (const Region *at = workload->regions; at < workload->regions + workload->count; at++)
        if (region_is_compared(at) && !scalar_is_integer(at->type.scalar)) return true;
    return false;
}

// Copies the exact run's trials, except that those with wrong values get another try. No tolerance
// would save one that does other work, and tracing it again is slow.
static bool try_wrong_ones(const TrialLog *exact, const SearchSetup *tolerant, bool *any_passes,
                           Error *error) {
    for (size_t i = 0; i < trial_log_count(exact); i++) {
        Trial trial = *trial_log_at(exact, i);
        trial.marks = 0;
        bool does_other_work = trial.reason && strstr(trial.reason, OTHER_BYTES);
        if (trial.status == STATUS_WRONG && !does_other_work) {
            if (!verifier_try(tolerant->verifier, trial.config, trial_log_best_us(exact), &trial,
                              error))
                return false;
            *any_passes |= trial.status == STATUS_OK;
        }
        trial_log_add_for_this_run(tolerant->log, trial, STAGE_SWEEP);
    }
    return true;
}

static bool rounding_may_matter(const SearchSetup *setup) {
    const Tunable *tunable = verifier_problem(setup->verifier)->tunable;
    return tunable->has_saved_launches && !tunable->allows_rounding &&
           has_real_output(setup->verifier);
}

// The same run as with --allow-rounding, but with no journal and no warnings.
static SearchSetup tolerant_setup(Arena *arena, const SearchSetup *exact) {
    Problem problem = *verifier_problem(exact->verifier);
    Tunable *tunable = arena_copy(arena, problem.tunable, sizeof *tunable);
    tunable->allows_rounding = true;
    problem.tunable = tunable;
    Warnings *unshown = arena_copy(arena, &(Warnings){.show = show_nothing}, sizeof *unshown);
    TuneOptions *options = arena_copy(arena, exact->options, sizeof *options);
    options->check.warnings = arena_adopt(arena, unshown, free_warnings);
    return (SearchSetup){verifier_new(arena, &problem, verifier_gpus(exact->verifier), unshown),
                         trial_log_new(arena, trial_log_info(exact->log), clock_seconds()),
                         exact->races, options, exact->baseline};
}

static bool find_best(Arena *arena, const SearchSetup *tolerant, const Space *space,
                      Config incumbent, Winner *best, Error *error) {
    return search_steps(arena, tolerant, space, &(StoredConfig){0}, &(SearchReport){0}, error) &&
           winner_choose(arena, tolerant, &(ConfigEntry){.config = incumbent}, best, error);
}

bool rounding_gain(Arena *arena, const SearchSetup *setup, const Space *space, const Winner *winner,
                   const Trial **faster, Error *error) {
    *faster = NULL;
    if (!rounding_may_matter(setup)) return true;
    SearchSetup tolerant = tolerant_setup(arena, setup);
    bool any_passes = false;
    Winner best = {0};
    if (!try_wrong_ones(setup->log, &tolerant, &any_passes, error) ||
        (any_passes && !find_best(arena, &tolerant, space, winner->trial.config, &best, error)))
        return false;
    const Trial *before = best.is_found ? trial_log_find(setup->log, best.trial.config) : NULL;
    if (best.is_found && !(before && before->status == STATUS_OK))
        *faster = arena_copy(arena, &best.trial, sizeof best.trial);
    return true;
}

bool rounding_keep_launch(Arena *arena, const SearchSetup *setup, const Space *space,
                          Winner *winner, Outcome *outcome, Error *error) {
    if (!starts_with(outcome->skipped, NOT_DETERMINISTIC) || !rounding_may_matter(setup))
        return true;
    const Problem *problem = verifier_problem(setup->verifier);
    SearchSetup tolerant = tolerant_setup(arena, setup);
    const char *failure;
    if (!baseline_replay(arena, tolerant.verifier, &failure, error)) return false;
    if (failure) return true;
    if (!problem->tunable->is_captured) {
        outcome->skipped = NOT_DETERMINISTIC ", but only in its rounding; give --allow-rounding";
        return true;
    }

    Winner best;
    if (!find_best(arena, &tolerant, space, setup->baseline, &best, error)) return false;
    Trial own = *trial_log_find(tolerant.log, setup->baseline);
    if (own.status != STATUS_OK) return true;
    if (!winner_audit(arena, &tolerant, &own, &winner->audit, error)) return false;
    own.marks = MARK_WINNER | MARK_BASELINE;
    winner->trial = own;
    winner->is_found = true;
    winner->audit.allows_rounding = true; // so that `tune check --measure` can verify it
    trial_log_clear_marks(setup->log);
    trial_log_add_for_this_run(setup->log, own, STAGE_AUDIT);
    outcome->skipped = NULL;
    if (best.is_found && !problem_is_programs_launch(problem, best.trial.config))
        outcome->with_rounding = arena_copy(arena, &best.trial, sizeof best.trial);
    warnings_add(setup->options->check.warnings, "%s",
                 arena_format(arena,
                              "%s keeps its launch. It is not deterministic: its rounding changes "
                              "from one launch to the next, so no other shape can be held to the "
                              "same bits",
                              problem->tunable->name));
    return true;
}
