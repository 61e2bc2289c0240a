// Equal bytes do not show that a shape does a captured launch's work: the answer may have been in
// memory already, or lie in the part of the input that the shape gets to.
#include "verify/audit_check.h"
#include "verify/baseline.h"

static bool open_case(Arena *arena, const Audited *audited, const Problem *problem, AuditCase *test,
                      Error *error) {
    const AuditSetup *setup = audited->setup;
    *test = (AuditCase){
        .verifier = verifier_new(arena, problem, verifier_gpus(setup->verifier), setup->warnings)};
    return problem_runnable(arena, problem, audited->trial->config, &test->runnable, error);
}

static void compare_footprints(Arena *arena, const Workload *workload, const TraceReport *own,
                               const TraceReport *baseline, Trial *trial) {
    int i = trace_first_difference(own, baseline, 0);
    if (i < 0) return;
    const Footprint *has = &own->footprints[i], *needs = &baseline->footprints[i];
    bool in_writes =
        has->bytes_written != needs->bytes_written || has->written_hash != needs->written_hash;
    int64_t count = in_writes ? has->bytes_written : has->bytes_read;
    int64_t wanted = in_writes ? needs->bytes_written : needs->bytes_read;
    const char *cause = arena_format(arena, "%s: it %s " OTHER_BYTES, workload->regions[i].name,
                                     in_writes ? "writes" : "reads");
    trial_fail(trial, STATUS_WRONG, cause,
               arena_format(arena, "%s, %s against %s, although the result is the same here", cause,
                            label_count(count).text, label_count(wanted).text));
}

static bool has_conflict(const TraceReport *trace, const Conflict *conflict) {
    for (int i = 0; i < trace->conflict_count; i++)
        if (trace->conflicts[i].store.pc == conflict->store.pc &&
            trace->conflicts[i].other.pc == conflict->other.pc)
            return true;
    return false;
}

// Even a clash that may be harmless counts, unless the same instructions clash in the baseline.
static void compare_conflicts(Arena *arena, const Runnable *runnable, const TraceReport *own,
                              const TraceReport *baseline, Trial *trial) {
    const char *cause = "its blocks share memory in a way that the program's do not";
    if (own->has_unseen_conflicts && !baseline->has_unseen_conflicts)
        trial_fail(trial, STATUS_RACE, cause, cause);
    for (int i = 0; i < own->conflict_count; i++)
        if (!has_conflict(baseline, &own->conflicts[i]))
            trial_fail(trial, STATUS_RACE, cause,
                       arena_format(arena, "%s, at %s", cause,
                                    trace_element(runnable, &own->conflicts[i].store).text));
}

static bool compare_traces(Arena *arena, Audited *audited, const AuditCase *test,
                           const TraceReport *baseline, Trial *trial, Error *error) {
    Result result;
    if (!audit_case_trace(test, trial->time_us, &result, error)) return false;
    if (result.kind != RESULT_DONE) {
        const char *cause = "unlike the program's launch, it could not be traced";
        trial_fail(trial, result.kind == RESULT_TIMED_OUT ? STATUS_TIMEOUT : STATUS_CRASH, cause,
                   arena_format(arena, "%s: %s", cause, result.error.message));
        return true;
    }
    audited->trace = result.trace;
    bool checks_races = audited->setup->checks_races;
    TraceVerdict verdict = audit_case_judge_trace(arena, test, &result, checks_races);
    *trial = verdict.trial;
    if (verdict.undecided)
        audited->audit->trace_note = arena_string(audited->arena, verdict.undecided);
    if (trial->status == STATUS_OK)
        compare_footprints(arena, &test->runnable.workload, &result.trace, baseline, trial);
    // Other code has other instructions.
    if (trial->status == STATUS_OK && checks_races &&
        verifier_problem(test->verifier)->tunable->is_captured)
        compare_conflicts(arena, &test->runnable, &result.trace, baseline, trial);
    return true;
}

static bool check_launch(Arena *arena, Audited *audited, const BaselineLaunch *launch,
                         Error *error) {
    AuditCase test;
    Verdict verdict;
    const char *context = launch->which.variation        ? "with the scalars of another launch, "
                          : launch->problem.saved_launch ? "on another saved launch, "
                                                         : "";
    if (!open_case(arena, audited, &launch->problem, &test, error) ||
        !audit_case_verify(&test, (Request){0}, &verdict, error) ||
        (verdict.trial.status == STATUS_OK &&
         !compare_traces(arena, audited, &test, &launch->trace, &verdict.trial, error)))
        return false;
    if (verdict.trial.status == STATUS_OK) {
        context = arena_format(arena, "%swith the outputs poisoned first, ", context);
        if (!audit_case_verify(&test, (Request){.poisons_stored = true}, &verdict, error))
            return false;
    }
    audit_adopt_failure(audited, &verdict.trial, context);
    return true;
}

bool check_saved_launches(Audited *audited, Error *error) {
    const Baseline *baseline = audited->setup->baseline;
    VerifiedLaunch *verified = arena_allocate(audited->arena, baseline->count, sizeof *verified);
    audited->audit->verified = verified;
    audited->audit->verified_count = baseline->count;
    audited->audit->was_traced = true;
    bool ok = true;
    for (int i = 0; ok && i < baseline->count && audited->trial->status == STATUS_OK; i++) {
        Arena scratch = {0};
        verified[i] = baseline->launches[i].which;
        ok = check_launch(&scratch, audited, &baseline->launches[i], error);
        arena_free(&scratch);
    }
    return ok;
}

// Zeros and small whole numbers add up to the same in any order, and also with some left out.
bool check_varied_inputs(Audited *audited, Error *error) {
    Problem problem = *verifier_problem(audited->setup->verifier);
    problem.varies_inputs = true;
    Arena scratch = {0};
    AuditCase test;
    Verdict verdict;
    bool ok = open_case(&scratch, audited, &problem, &test, error) &&
              audit_case_verify(&test, (Request){0}, &verdict, error);
    if (ok) audit_adopt_failure(audited, &verdict.trial, "with the inputs changed a little, ");
    arena_free(&scratch);
    return ok;
}
