// A tuning run from start to finish. Every trial goes to the log, and so to the journal, as it
// ends.
#include "tuning/tune.h"

#include "tuning/check_reference.h"
#include "tuning/commit.h"
#include "tuning/fallbacks.h"
#include "tuning/reuse.h"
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

static bool report(Arena *arena, const SearchSetup *setup, const Winner *winner, Outcome outcome,
                   Error *error) {
    const TrialLog *log = setup->log;
    const TuneOptions *options = setup->options;
    Runnable runnable;
    outcome.runnable = winner->is_found && options->check.has_client ? &runnable : NULL;
    if (outcome.runnable && !problem_runnable(arena, verifier_problem(setup->verifier),
                                              winner->trial.config, &runnable, error))
        return false;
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
    return true;
}

static bool report_reused(Arena *arena, const SearchSetup *setup, const StoredConfig *stored,
                          const Winner *winner, Outcome *outcome, bool *found, Error *error) {
    if (setup->baseline.shapes && trial_log_take_up(setup->log, setup->baseline))
        trial_log_mark(setup->log, setup->baseline, MARK_BASELINE);
    outcome->config_path = stored->path;
    outcome->is_reused = *found = true;
    return report(arena, setup, winner, *outcome, error);
}

// The program's own launch may pass its first replay and fail a later one.
static void check_baseline_held(Arena *arena, const Problem *problem, const TrialLog *log,
                                Winner *winner, Warnings *warnings, Outcome *outcome) {
    const Trial *own = problem->tunable->is_captured
                           ? trial_log_find(log, problem_programs_launch(problem))
                           : NULL;
    if (own && own->status != STATUS_OK) {
        winner->is_found = false;
        outcome->skipped = arena_format(arena, NOT_DETERMINISTIC ": %s", own->reason);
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

// Verifies and roughly times what the search asks for. With no reference it votes; with one, it
// sees whether the failures point at that.
static bool search(Arena *arena, const SearchSetup *setup, const Space *space,
                   const StoredConfig *stored, Outcome *outcome, Error *error) {
    SearchReport report;
    if (!search_steps(arena, setup, space, stored, &report, error) ||
        !revote_finally(setup->verifier, setup->log, error) ||
        !check_reference(setup->verifier, setup->log, setup->options->check.warnings, error))
        return false;
    outcome->strategy = STRATEGY_NAMES[report.strategy];
    outcome->stop_reason = report.stop_reason;
    outcome->time = report.time;
    return find_compile_log(arena, verifier_problem(setup->verifier), setup->log,
                            &outcome->compile_log, error);
}

// Times the contenders closely and audits the fastest, until one passes. Then finds fallbacks for
// the sizes that it cannot serve.
static bool choose(Arena *arena, const SearchSetup *setup, const Space *space,
                   const ConfigEntry *incumbent, Winner *winner, Outcome *outcome, Error *error) {
    const TuneOptions *options = setup->options;
    if (!options->shard_count && !winner_choose(arena, setup, incumbent, winner, error))
        return false;
    check_baseline_held(arena, verifier_problem(setup->verifier), setup->log, winner,
                        options->check.warnings, outcome);
    if ((winner->is_found &&
         !fallbacks_choose(arena, setup, space, incumbent, winner, &outcome->gaps, error)) ||
        !trial_log_conclude(setup->log, options->objective, error))
        return false;
    return !winner->is_found || winner->doubt ||
           (winner_compare_with_program(arena, setup, winner, &outcome->baseline, error) &&
            rounding_gain(arena, setup, space, winner, &outcome->with_rounding, error));
}

static bool run_stages(Arena *arena, const Problem *problem, GpuPool *gpus, RaceChecker *races,
                       const TuneOptions *options, double started_at, Outcome *outcome, bool *found,
                       Error *error) {
    // A shard only searches: it has no incumbent, no winner and no config.
    bool is_shard = options->shard_count > 0;
    Verifier *verifier = verifier_new(arena, problem, gpus, options->check.warnings);
    problem_request_reference(arena, problem); // it compiles while the rest is set up

    // 1. Read what is committed, list the space, and resume the journal.
    StoredConfig stored = {0};
    Survey survey;
    if ((!is_shard && !commit_read(arena, problem, options, &stored, error)) ||
        !survey_problem(arena, problem, gpu_pool_description(gpus), options, &survey, error))
        return false;
    Winner winner = {0};
    TrialLog *log =
        problem->tunable->has_given_data
            ? reuse_open_log(arena, problem, gpus, &survey, &stored, options, started_at, &winner,
                             error)
            : trial_log_open(arena, &survey.info, survey.space, options, started_at, error);
    if (!log) return false;
    outcome->journal_path = trial_log_path(log);
    outcome->resumed = trial_log_count(log);
    outcome->grid_is_tuned = survey.grid_is_tuned;
    SearchSetup setup = {verifier, log, is_shard ? NULL : races, options, {0}};
    if (!is_shard && !problem_baseline(arena, problem, &setup.baseline, error)) return false;
    if (winner.is_found)
        return report_reused(arena, &setup, &stored, &winner, outcome, found, error);
    if (!revote_resumed(verifier, log, error)) return false;

    // 2. A capture goes on only if its replay gives the program's result.
    if (problem->tunable->has_saved_launches &&
        !baseline_replay(arena, verifier, &outcome->skipped, error))
        return false;
    bool is_searched = !outcome->skipped;

    // 3. Search, and choose the winner.
    if (is_searched &&
        !(search(arena, &setup, survey.space, &stored, outcome, error) &&
          choose(arena, &setup, survey.space, stored.incumbent, &winner, outcome, error)))
        return false;
    if (outcome->skipped && !is_shard &&
        !rounding_keep_launch(arena, &setup, survey.space, &winner, outcome, error))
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
    *found = winner.is_found || (is_shard && is_searched); // a share may well hold no winner
    return report(arena, &setup, &winner, *outcome, error);
}

bool tune_problem(const Problem *problem, GpuPool *gpus, RaceChecker *races,
                  const TuneOptions *options, double started_at, bool *found, Error *error) {
    Arena arena = {0};
    Outcome outcome = {.has_saved_launches = problem->tunable->has_saved_launches};
    bool ok = run_stages(&arena, problem, gpus, races, options, started_at, &outcome, found, error);
    if (!ok && error->kind == ERROR_INTERRUPTED && outcome.journal_path &&
        !problem->tunable->has_given_data)
        error_set(error, ERROR_INTERRUPTED, "interrupted; %s holds the trials so far, and %s",
                  outcome.journal_path,
                  options->fresh ? "the command resumes from them without --fresh"
                                 : "the same command resumes from them");
    arena_free(&arena);
    return ok;
}
