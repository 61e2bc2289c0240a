#include "tuning/recheck.h"

#include <sys/param.h>

#include "device/health.h"
#include "tuning/check_reference.h"
#include "tuning/final_round.h"
#include "tuning/peers.h"
#include "tuning/revote.h"
#include "tuning/search_steps.h"
#include "tuning/start_gpu.h"
#include "verify/audit.h"
#include "verify/baseline.h"

enum { MOST_OTHER_VOTERS = 7 };

// They come from across the whole space: ones with the same params would share the same faults.
static bool try_other_voters(Arena *arena, const SearchSetup *setup, Error *error) {
    const Problem *problem = verifier_problem(setup->verifier);
    const Space *space = problem_whole_space(arena, problem, error);
    if (!space) return false;
    size_t rows = space_candidates(space)->count, count = MIN(rows, MOST_OTHER_VOTERS);
    Config configs[MOST_OTHER_VOTERS];
    const struct Variant *variants[MOST_OTHER_VOTERS]; // so that they compile side by side
    for (size_t i = 0; i < count; i++) {
        configs[i] = space_config(arena, space, (2 * i + 1) * rows / (2 * count));
        variants[i] = problem_request_variant(problem, configs[i]);
    }
    bool ok = true;
    for (size_t i = 0; i < count; i++) {
        ok = ok && search_try(setup, configs[i], error);
        problem_release_variant(problem, variants[i]);
    }
    return ok && revote_finally(setup->verifier, setup->log, error);
}

// Verifying launches many times, so a kernel that prints is launched once more for its output.
static bool try_first(Arena *arena, const SearchSetup *setup, Config config, const char **output,
                      Error *error) {
    Runnable runnable;
    Verdict verdict = {0};
    Job job = {search_request(0), .runnable = &runnable};
    if (!problem_runnable(arena, verifier_problem(setup->verifier), config, &runnable, error) ||
        !verifier_run(setup->verifier, job, &verdict, error) ||
        !trial_log_add(setup->log, verdict.trial, STAGE_SWEEP, error))
        return false;
    if (!verdict.result.output[0]) return true;
    TestCase inputs = {0};
    job = (Job){.request.kind = REQUEST_RUN, .test = &inputs, .runnable = &runnable};
    if (!gpu_pool_run(verifier_gpus(setup->verifier), &job, &verdict.result, error)) return false;
    *output = arena_string(arena, verdict.result.output);
    return true;
}

static bool refuse_if(const char *doubt, const Problem *problem, Error *error) {
    return !doubt || FAIL_AS(error, ERROR_REJECTED, "%s: no shape can be verified, since %s",
                             problem->tunable->path, doubt);
}

bool recheck_on(Arena *arena, const Problem *problem, GpuPool *gpus, const CheckOptions *options,
                Trial *trial, Audit *audit, const char **output, Error *error) {
    Verifier *verifier = verifier_new(arena, problem, gpus, options->warnings);
    TrialLog *log = trial_log_new(arena, &(RunInfo){.layout = problem->tunable->layout}, 0);
    SearchSetup setup = {.verifier = verifier, .log = log};
    problem_request_reference(arena, problem);
    bool is_saved = problem->tunable->has_saved_launches;
    Baseline baseline = {0};
    if ((is_saved && !(baseline_replay(arena, verifier, &baseline.doubt, error) &&
                       refuse_if(baseline.doubt, problem, error))) ||
        !try_first(arena, &setup, trial->config, output, error))
        return false;
    bool needs_vote = !problem->tunable->has_reference && trial_log_best_us(log) > 0;
    if (needs_vote && !try_other_voters(arena, &setup, error)) return false;

    if (!check_reference(verifier, log, options->warnings, error)) return false;

    *trial = *trial_log_at(log, 0);
    if (trial->status == STATUS_OK && (!final_round(verifier, OBJECTIVE_TIME, trial, 1, error) ||
                                       !gpu_pool_check_health(gpus, error)))
        return false;
    trial->marks = 0;
    if (trial->status != STATUS_OK) return true;
    if (is_saved && !problem_is_programs_launch(problem, trial->config) &&
        !(baseline_trace(arena, verifier, options->warnings, options->check_races, &baseline,
                         error) &&
          refuse_if(baseline.doubt, problem, error)))
        return false;
    trial->stage = STAGE_AUDIT;
    AuditSetup audit_setup = {verifier, race_checker_new(arena, gpus, options->check_races),
                              options->warnings, .checks_races = options->check_races,
                              .baseline = &baseline};
    audit_setup.peer_count = peers_choose(log, trial->config, audit_setup.peers);
    if (!audit_run(arena, &audit_setup, trial, audit, error)) return false;
    if (trial->status == STATUS_OK) audit_give_warnings(audit, options->warnings);
    return true;
}

bool recheck(Arena *arena, const Tunable *tunable, Size size, Config config, bool is_baseline,
             int card, const CheckOptions *options, Trial *trial, Audit *audit, const char **output,
             Error *error) {
    Arena scratch = {0};
    *output = NULL;
    *trial = (Trial){.config = config};
    *audit = (Audit){0};
    Gpu *gpu = start_gpu_for(&scratch, tunable, card, options, error);
    bool ok = gpu && health_check_sharing(gpu, options->warnings, error);
    if (ok) {
        GpuPool *gpus = gpu_pool_new(&scratch, &gpu, 1, options->warnings);
        Problem problem = {tunable, size, .device = &gpu_pool_description(gpus)->device};
        if ((is_baseline ? problem_check_limits : problem_check)(&problem, config, error))
            ok = recheck_on(&scratch, &problem, gpus, options, trial, audit, output, error);
        else if ((ok = error->kind == ERROR_REJECTED))
            trial_fail(trial, STATUS_ILLEGAL, "over the device's limits", error->message);
    }
    trial->config = config;
    const char **texts[] = {&trial->reason, &trial->cause, output};
    for (size_t i = 0; i < LENGTH(texts); i++)
        *texts[i] = ok && *texts[i] ? arena_string(arena, *texts[i]) : NULL;
    if (!ok) *audit = (Audit){0};
    audit_keep(arena, audit);
    arena_free(&scratch);
    return ok;
}
