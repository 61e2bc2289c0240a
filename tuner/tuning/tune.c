// A tuning run from start to finish. Every trial goes to the log, and so to the journal, as it
// ends.
#include "tuning/tune.h"

#include "tuning/check_reference.h"
#include "tuning/commit.h"
#include "tuning/fallbacks.h"
#include "tuning/revote.h"
#include "tuning/rounding_gain.h"
#include "tuning/search_steps.h"
#include "tuning/survey.h"
#include "tuning/winner.h"
#include "verify/baseline.h"

// When nothing compiled, the first log stands for all.
static bool find_compile_log(Arena *arena, const Problem *problem, const TrialLog *log,
                             const char **compile_log, Error *error) {
    for (size_t i = 0; i < trial_log_count(log); i++)
        if (trial_log_at(log, i)->status != STATUS_COMPILE_ERROR) return true;
    Runnable runnable = {0};
    bool ok = !trial_log_count(log) ||
              problem_runnable(arena, problem, trial_log_at(log, 0)->config, &runnable, error);
    *compile_log = runnable.compilation.log;
    return ok;
}

static void report(const TrialLog *log, const Winner *winner, const TuneOptions *options,
                   Outcome outcome) {
    Record record = trial_log_to_record(log);
    outcome.record = &record;
    if (!outcome.skipped)
        outcome.best =
            winner->is_found ? record_find(&record, winner->trial.config) : record_best(&record);
    for (size_t i = 0; i < record.trials.count && !outcome.skipped; i++)
        if (record.trials.items[i].marks & MARK_BASELINE)
            outcome.baseline = &record.trials.items[i];
    outcome.audit = winner->is_found ? &winner->audit : NULL;
    outcome.fallback_count = winner->fallback_count;
    outcome.fallbacks = winner->fallbacks;
    outcome.time.final_round = winner->final_round_seconds;
    outcome.time.audit = winner->audit_seconds;
    outcome.time.total = trial_log_seconds(log);
    outcome.warnings = options->check.warnings;
    options->conclude(options->context, &outcome);
    record_free(&record);
}

// The program's own launch may pass its first replay and fail a later one.
static void check_baseline_held(Arena *arena, const Problem *problem, const TrialLog *log,
                                Winner *winner, Warnings *warnings, Outcome *outcome) {
    const Trial *own = problem->tunable->is_captured
                           ? trial_log_find(log, problem_programs_launch(problem))
                           : NULL;
    if (own && own->status != STATUS_OK) {
        winner->is_found = false;
        outcome->skipped = arena_format(arena, "it is not deterministic: %s", own->reason);
    } else if (winner->doubt && !winner->is_found) {
        outcome->skipped = winner->doubt;
    } else if (winner->doubt) {
        warnings_add(warnings, "%s",
                     arena_format(arena,
                                  "%s keeps its launch, although another shape is faster and "
                                  "gives the same result, since %s",
                                  problem->tunable->name, winner->doubt));
    }
}

static bool run_stages(Arena *arena, const Problem *problem, GpuPool *gpus, RaceChecker *races,
                       const TuneOptions *options, double started_at, Outcome *outcome, bool *found,
                       Error *error) {
    // A shard only searches: it has no incumbent, no winner and no config.
    bool is_shard = options->shard_count > 0;
    Verifier *verifier = verifier_new(arena, problem, gpus, options->check.warnings);
    problem_request_reference(arena, problem); // it compiles while the rest is set up

    // 1. Read what is committed, list the space, and resume the journal. A capture goes on only if
    // its replay gives the program's result.
    StoredConfig stored = {0};
    Survey survey;
    if ((!is_shard && !commit_read(arena, problem, options, &stored, error)) ||
        !survey_problem(arena, problem, gpu_pool_description(gpus), options, &survey, error))
        return false;
    TrialLog *log = trial_log_open(arena, &survey.info, survey.space, options, started_at, error);
    if (!log) return false;
    outcome->journal_path = trial_log_path(log);
    outcome->resumed = trial_log_count(log);
    outcome->grid_is_tuned = survey.grid_is_tuned;
    if (!revote_resumed(verifier, log, error) ||
        (problem->tunable->has_saved_launches &&
         !baseline_replay(arena, verifier, &outcome->skipped, error)))
        return false;
    if (outcome->skipped) {
        report(log, &(Winner){0}, options, *outcome);
        return true;
    }

    // 2. Verify and roughly time what the search asks for. With no reference, vote; with one, see
    // whether the failures point at it.
    SearchReport search;
    SearchSetup setup = {verifier, log, is_shard ? NULL : races, options, {0}};
    if ((!is_shard && !problem_baseline(arena, problem, &setup.baseline, error)) ||
        !search_steps(arena, &setup, survey.space, &stored, &search, error) ||
        !revote_finally(verifier, log, error) ||
        !check_reference(verifier, log, options->check.warnings, error) ||
        !find_compile_log(arena, problem, log, &outcome->compile_log, error))
        return false;
    outcome->strategy = STRATEGY_NAMES[search.strategy];
    outcome->stop_reason = search.stop_reason;
    outcome->time = search.time;

    // 3. Time the contenders closely and audit the fastest, until one passes. Find fallbacks for
    // the sizes that it cannot serve.
    Winner winner = {0};
    if (!is_shard && !winner_choose(arena, &setup, stored.incumbent, &winner, error)) return false;
    check_baseline_held(arena, problem, log, &winner, options->check.warnings, outcome);
    if ((winner.is_found && !fallbacks_choose(arena, &setup, survey.space, stored.incumbent,
                                              &winner, &outcome->gaps, error)) ||
        !trial_log_conclude(log, options->objective, error) ||
        (winner.is_found && !winner.doubt &&
         !(winner_compare_with_program(arena, &setup, &winner, &outcome->baseline, error) &&
           rounding_gain(arena, &setup, survey.space, &winner, &outcome->with_rounding, error))))
        return false;

    // 4. Commit it, unless --param left out a committed configuration that is better.
    bool is_kept = false;
    if (winner.is_found && !winner_compare_with_excluded(&setup, &stored, &winner, &is_kept, error))
        return false;
    if (winner.is_found && !is_kept) {
        outcome->config_path = stored.path;
        if (!commit_winner(problem, trial_log_info(log), &winner, options->objective, stored.path,
                           &outcome->config_changed, error))
            return false;
    }
    report(log, &winner, options, *outcome);
    *found = is_shard || winner.is_found; // a share of the space may well hold no winner
    return true;
}

bool tune_problem(const Problem *problem, GpuPool *gpus, RaceChecker *races,
                  const TuneOptions *options, double started_at, bool *found, Error *error) {
    Arena arena = {0};
    Outcome outcome = {.has_saved_launches = problem->tunable->has_saved_launches};
    bool ok = run_stages(&arena, problem, gpus, races, options, started_at, &outcome, found, error);
    if (!ok && error->kind == ERROR_INTERRUPTED && outcome.journal_path)
        error_set(error, ERROR_INTERRUPTED, "interrupted; %s holds the trials so far, and %s",
                  outcome.journal_path,
                  options->fresh ? "the command resumes from them without --fresh"
                                 : "the same command resumes from them");
    arena_free(&arena);
    return ok;
}
