#include "tuning/winner.h"

#include "base/clock.h"
#include "tuning/contenders.h"
#include "tuning/peers.h"
#include "verify/audit.h"
#include "verify/baseline.h"

enum { MOST_ASKED = 32 };

static void show_progress(const SearchSetup *setup, const char *activity) {
    size_t count = trial_log_count(setup->log);
    setup->options->progress(activity, count, count, trial_log_best_us(setup->log));
}

// Sets winner->trial and winner->is_found. Some that passed the sweep may fail here, even all.
static bool hold_final_round(const SearchSetup *setup, const ConfigEntry *incumbent, Winner *winner,
                             Error *error) {
    show_progress(setup, "final round");
    winner->is_found = false;
    if (!race_checker_wait_idle(setup->races, error)) return false;
    for (int count = 1; count && !winner->is_found;) {
        Trial trials[MAX_FINALISTS];
        trial_log_clear_marks(setup->log);
        if (!contenders_choose(setup, incumbent, trials, &count, error) ||
            (count &&
             !final_round(setup->verifier, setup->options->objective, trials, count, error)))
            return false;
        for (int i = 0; i < count; i++) {
            if (!trial_log_add(setup->log, trials[i], STAGE_FINAL, error)) return false;
            if (!(trials[i].marks & MARK_WINNER)) continue;
            winner->trial = trials[i];
            winner->is_found = true;
        }
    }
    return !winner->is_found || gpu_pool_check_health(verifier_gpus(setup->verifier), error);
}

// What the audits of one run have in common.
typedef struct {
    Arena *arena;
    const SearchSetup *setup;
    bool refuses_refill; // some configuration that needs no refill has passed the audit
    Baseline *baseline;  // of saved launches; NULL until it is needed
} Auditor;

static AuditSetup audit_setup(const Auditor *auditor, Config config) {
    const SearchSetup *setup = auditor->setup;
    const CheckOptions *check = &setup->options->check;
    AuditSetup audit = {setup->verifier,
                        setup->races,
                        check->warnings,
                        check->check_races,
                        .refuses_refill = auditor->refuses_refill,
                        .baseline = auditor->baseline};
    audit.peer_count = peers_choose(setup->log, config, audit.peers);
    return audit;
}

static bool audit_and_log(const Auditor *auditor, Trial *trial, Audit *audit, Error *error) {
    show_progress(auditor->setup, "auditing");
    AuditSetup setup = audit_setup(auditor, trial->config);
    if (!audit_run(auditor->arena, &setup, trial, audit, error)) return false;
    // That holds only beside one that needs no refill, which a later run may leave out.
    if (trial->cause && strcmp(trial->cause, CAUSE_NEEDS_REFILL) == 0) {
        trial_log_add_for_this_run(auditor->setup->log, *trial, STAGE_AUDIT);
        return true;
    }
    return trial_log_add(auditor->setup->log, *trial, STAGE_AUDIT, error);
}

// A fault is rarely one configuration's alone. So before the final round is held again, the fastest
// are audited in turn until one passes.
static bool audit_until_one_passes(const Auditor *auditor, Error *error) {
    Arena scratch = {0};
    size_t count;
    Trial *ranking = trial_log_ranking(&scratch, auditor->setup->log, &count);
    bool ok = true, has_passed = false;
    for (size_t i = 0; ok && !has_passed && i < count; i++) {
        ok = audit_and_log(auditor, &ranking[i], &(Audit){0}, error);
        has_passed = ranking[i].status == STATUS_OK;
    }
    arena_free(&scratch);
    return ok;
}

// Sets auditor->refuses_refill if it finds one. Whether a kernel cleans up hardly depends on its
// shape, so it asks the fastest with each set of params.
static bool look_for_one_that_cleans_up(Auditor *auditor, Config winner, Error *error) {
    Arena scratch = {0};
    size_t count;
    Trial *ranking = trial_log_ranking(&scratch, auditor->setup->log, &count);
    const Layout *layout = &trial_log_info(auditor->setup->log)->layout;
    HashIndex asked = {0};
    hash_index_put(&asked, config_params_key(layout, winner), 0);
    bool ok = true;
    for (Trial *trial = ranking;
         ok && trial < ranking + count && !auditor->refuses_refill && asked.count <= MOST_ASKED;
         trial++) {
        if (hash_index_find(&asked, config_params_key(layout, trial->config), &(size_t){0}))
            continue;
        hash_index_put(&asked, config_params_key(layout, trial->config), 0);
        AuditSetup setup = audit_setup(auditor, trial->config);
        Audit audit = {0};
        bool needs_no_refill = false;
        ok = audit_needs_no_refill(&setup, trial->config, &needs_no_refill, error) &&
             (!needs_no_refill || audit_and_log(auditor, trial, &audit, error));
        auditor->refuses_refill =
            ok && needs_no_refill && trial->status == STATUS_OK && !audit.refill;
    }
    hash_index_free(&asked);
    arena_free(&scratch);
    return ok;
}

// Tracing is slow, so it waits until some shape has beaten the program's own. That one stays if its
// trace gives nothing to hold the others to.
static bool trace_saved_launches(Auditor *auditor, Winner *winner, Error *error) {
    const SearchSetup *setup = auditor->setup;
    const Problem *problem = verifier_problem(setup->verifier);
    const CheckOptions *check = &setup->options->check;
    if (!problem->tunable->has_saved_launches || auditor->baseline ||
        problem_is_programs_launch(problem, winner->trial.config))
        return true;
    show_progress(setup, "tracing");
    auditor->baseline = arena_allocate(auditor->arena, 1, sizeof(Baseline));
    if (!baseline_trace(auditor->arena, setup->verifier, check->warnings, check->check_races,
                        auditor->baseline, error))
        return false;
    winner->doubt = auditor->baseline->doubt;
    if (!winner->doubt) return true;
    const Trial *kept = setup->baseline.shapes ? trial_log_find(setup->log, setup->baseline) : NULL;
    winner->is_found = kept && kept->status == STATUS_OK;
    trial_log_clear_marks(setup->log);
    if (!winner->is_found) return true;
    winner->trial = *kept;
    winner->trial.marks = MARK_WINNER | MARK_BASELINE;
    return true;
}

static bool audit_winner(Auditor *auditor, Winner *winner, Error *error) {
    if (!trace_saved_launches(auditor, winner, error)) return false;
    if (!winner->is_found) return true;
    if (!audit_and_log(auditor, &winner->trial, &winner->audit, error)) return false;
    if (winner->trial.status == STATUS_OK && winner->audit.refill &&
        (!look_for_one_that_cleans_up(auditor, winner->trial.config, error) ||
         (auditor->refuses_refill &&
          !audit_and_log(auditor, &winner->trial, &winner->audit, error))))
        return false;
    return winner->trial.status == STATUS_OK || audit_until_one_passes(auditor, error);
}

bool winner_audit(Arena *arena, const SearchSetup *setup, Trial *trial, Audit *audit,
                  Error *error) {
    return audit_and_log(&(Auditor){arena, .setup = setup}, trial, audit, error);
}

bool winner_needs_no_refill(const SearchSetup *setup, Config config, bool *needs_no_refill,
                            Error *error) {
    AuditSetup audit = audit_setup(&(Auditor){.setup = setup}, config);
    return audit_needs_no_refill(&audit, config, needs_no_refill, error);
}

// The user should learn of a fault in the launch that they ship, even though it has lost.
static bool audit_beaten_baseline(const Auditor *auditor, Winner *winner, Error *error) {
    const SearchSetup *setup = auditor->setup;
    const Trial *own = setup->baseline.shapes ? trial_log_find(setup->log, setup->baseline) : NULL;
    if (!own || own->status != STATUS_OK || own->marks & MARK_WINNER ||
        verifier_problem(setup->verifier)->tunable->has_saved_launches)
        return true;
    double started = clock_seconds();
    Trial trial = *own;
    bool ok = winner_audit(auditor->arena, setup, &trial, &(Audit){0}, error);
    winner->audit_seconds += clock_seconds() - started;
    return ok;
}

bool winner_choose(Arena *arena, const SearchSetup *setup, const ConfigEntry *incumbent,
                   Winner *winner, Error *error) {
    Auditor auditor = {arena, setup, false, NULL};
    *winner = (Winner){0};
    bool ok;
    do {
        double started = clock_seconds();
        ok = hold_final_round(setup, incumbent, winner, error);
        double timed = clock_seconds();
        ok = ok && (!winner->is_found || audit_winner(&auditor, winner, error));
        winner->final_round_seconds += timed - started;
        winner->audit_seconds += clock_seconds() - timed;
    } while (ok && winner->is_found && winner->trial.status != STATUS_OK);
    ok = ok && audit_beaten_baseline(&auditor, winner, error);
    if (ok && setup->baseline.shapes) trial_log_mark(setup->log, setup->baseline, MARK_BASELINE);
    if (ok && winner->is_found) audit_give_warnings(&winner->audit, setup->options->check.warnings);

    const Trial *committed = incumbent ? trial_log_find(setup->log, incumbent->config) : NULL;
    if (ok && committed && committed->status != STATUS_OK)
        warnings_add(setup->options->check.warnings, "%s",
                     arena_format(arena, "the committed configuration, %s, now fails: %s",
                                  config_describe(arena, &trial_log_info(setup->log)->layout,
                                                  committed->config, false),
                                  committed->reason));
    return ok;
}

bool winner_compare_with_program(Arena *arena, const SearchSetup *setup, const Winner *winner,
                                 const Trial **baseline, Error *error) {
    const Problem *problem = verifier_problem(setup->verifier);
    *baseline = NULL;
    if (!problem->tunable->has_saved_launches || problem->tunable->is_captured) return true;
    Trial trials[2] = {{winner->trial.config, .time_us = winner->trial.time_us},
                       {problem_programs_launch(problem), .time_us = winner->trial.time_us,
                        .stage = STAGE_FINAL, .marks = MARK_BASELINE}};
    if (!final_round(setup->verifier, OBJECTIVE_TIME, trials, 2, error)) return false;
    if (trials[1].status == STATUS_OK) *baseline = arena_copy(arena, &trials[1], sizeof *trials);
    return true;
}

bool winner_compare_with_excluded(const SearchSetup *setup, const StoredConfig *stored,
                                  const Winner *winner, bool *is_kept, Error *error) {
    const Tunable *tunable = verifier_problem(setup->verifier)->tunable;
    *is_kept = false;
    if (!stored->is_fresh || tunable_allows(tunable, stored->incumbent->config)) return true;
    const Trial *known = trial_log_find(setup->log, stored->incumbent->config);
    if (known && known->status != STATUS_OK) return true;

    Trial trials[2] = {
        {winner->trial.config, .time_us = winner->trial.time_us},
        {stored->incumbent->config, .time_us = winner->trial.time_us, .marks = MARK_INCUMBENT},
    };
    if (!final_round(setup->verifier, setup->options->objective, trials, 2, error)) return false;
    if (trials[0].status != STATUS_OK)
        return trial_log_add(setup->log, trials[0], STAGE_AUDIT, error) &&
               FAIL_AS(error, ERROR_REJECTED,
                       "the winner failed its last check, so nothing was committed; run again for "
                       "the next best: %s",
                       trials[0].reason);
    *is_kept = trials[1].marks & MARK_WINNER || trials[1].dissents;
    Warnings *warnings = setup->options->check.warnings;
    if (*is_kept)
        warnings_add(warnings, "%s keeps %s, which %s and nothing here beats with the same output",
                     stored->path,
                     config_describe(&warnings->arena, &tunable->layout, trials[1].config, false),
                     stored->incumbent->is_baseline ? "was your launch" : "--param left out");
    return true;
}
