#include "verify/baseline.h"

#include "verify/diagnose.h"

enum { REPEATS = 2, REPEATS_OF_A_SUSPECT = 6 };

// Compares the launch with itself in place of the program's result.
static bool find_changing_result(Arena *arena, const Verifier *verifier, bool *changes,
                                 Error *error) {
    TestCase test = *verifier_test_case(verifier);
    Workload *workload = &test.oracle.workload;
    Region *regions = arena_copy(arena, workload->regions, workload->count * sizeof *regions);
    for (int i = 0; i < workload->count; i++) regions[i].expected = (Contents){0};
    workload->regions = regions;
    test.key = runnable_key(&test.oracle);
    Result result;
    Job job = {{REQUEST_VERIFY, .repeats = REPEATS_OF_A_SUSPECT}, &test, &test.oracle, 0};
    if (!gpu_pool_run(verifier_gpus(verifier), &job, &result, error)) return false;
    *changes |= result.kind == RESULT_DONE && !result.is_oracles && result.mismatch.region >= 0;
    return true;
}

static bool explain_failure(Arena *arena, const Verifier *verifier, const Job *job,
                            const Result *result, const char **failure, Error *error) {
    const char *reason = diagnose(arena, verifier_problem(verifier), job, result).reason;
    bool differs = result->kind == RESULT_DONE, changes = differs && result->mismatch.passed_before;
    if (differs && !changes && !find_changing_result(arena, verifier, &changes, error))
        return false;
    if (changes)
        *failure = NOT_DETERMINISTIC
            ": on the same memory, the result changes from one launch to the next";
    else
        *failure = arena_format(arena, "its replay %s: %s",
                                differs ? "does not give the program's result" : "fails", reason);
    return true;
}

static bool replay(Arena *arena, Verifier *verifier, const char **failure, double *time_us,
                   Error *error) {
    const Tunable *tunable = verifier_problem(verifier)->tunable;
    if (!verifier_choose_oracle(verifier, config_new(arena, &tunable->layout), error)) return false;
    const TestCase *test = verifier_test_case(verifier);
    *failure = test->oracle.workload.count ? NULL : "it reaches no device memory to compare";
    if (*failure) return true;

    Result result;
    Job job = {{REQUEST_VERIFY, .repeats = REPEATS}, test, &test->oracle, 0};
    if (!gpu_pool_run(verifier_gpus(verifier), &job, &result, error)) return false;
    if (result.kind == RESULT_REFUSED) return FAIL(error, "%s", result.error.message);
    *time_us = result.time_us;
    if (!result_passes(&result))
        return explain_failure(arena, verifier, &job, &result, failure, error);
    if (result.output[0]) *failure = "it prints, and another shape might print something else";
    return true;
}

bool baseline_replay(Arena *arena, Verifier *verifier, const char **failure, Error *error) {
    return replay(arena, verifier, failure, &(double){0}, error);
}

// Some instructions, such as bulk copies, are not traced.
static const char *find_untraced(Arena *arena, const Workload *workload, const TraceReport *trace) {
    if (trace_first_difference(trace, &(TraceReport){0}, 0) < 0) return "its trace shows no access";
    for (int i = 0; i < workload->count; i++)
        if (workload->regions[i].expected.text && !trace->footprints[i].bytes_written)
            return arena_format(arena, "its trace does not show how it changes %s",
                                workload->regions[i].name);
    return NULL;
}

static bool trace_one(Arena *arena, Verifier *verifier, bool judges_races, BaselineLaunch *launch,
                      const char **doubt, Error *error) {
    double time_us = 0;
    if (!replay(arena, verifier, doubt, &time_us, error)) return false;
    if (*doubt) return true;
    AuditCase test = {verifier, verifier_test_case(verifier)->oracle, 0, NULL};
    Result result;
    if (!audit_case_trace(&test, time_us, &result, error)) return false;
    if (result.kind != RESULT_DONE) {
        *doubt = arena_format(arena, "it cannot be traced: %s", result.error.message);
        return true;
    }
    Trial trial = audit_case_judge_trace(arena, &test, &result, judges_races).trial;
    *doubt = trial.status != STATUS_OK
                 ? arena_format(arena, "it has a fault as it is: %s", trial.reason)
                 : find_untraced(arena, &test.runnable.workload, &result.trace);
    launch->trace = result.trace;
    launch->which.accesses = hash_bytes(HASH_START, result.trace.footprints,
                                        result.trace.region_count * sizeof(Footprint));
    return true;
}

bool baseline_trace(Arena *arena, const Verifier *verifier, Warnings *warnings, bool judges_races,
                    Baseline *baseline, Error *error) {
    VerifiedLaunch all[MAX_VERIFIED_LAUNCHES];
    Problem problem = *verifier_problem(verifier), varied = problem;
    GpuPool *gpus = verifier_gpus(verifier);
    int count = problem_saved_launches(&problem, all);
    const char *doubt;
    *baseline = (Baseline){.launches = arena_allocate(arena, count, sizeof(BaselineLaunch))};
    for (; problem.saved_launch < count && !baseline->doubt; problem.saved_launch++) {
        BaselineLaunch *launch = &baseline->launches[baseline->count];
        *launch = (BaselineLaunch){problem, .which = all[problem.saved_launch]};
        if (!trace_one(arena, verifier_new(arena, &problem, gpus, warnings), judges_races, launch,
                       &doubt, error))
            return false;
        baseline->count += !doubt;
        if (!launch->which.variation) baseline->doubt = doubt;
    }
    if (baseline->doubt) return true;
    varied.varies_inputs = true;
    if (!baseline_replay(arena, verifier_new(arena, &varied, gpus, warnings), &doubt, error))
        return false;
    baseline->takes_varied_inputs = !doubt;
    return true;
}
