#include "tuning/range_baseline.h"

#include "tuning/winner.h"

static bool audit(Arena *scratch, RangeRun *run, const Found *own, bool *has_passed, Error *error) {
    SizeRun *at = size_run_open(scratch, run, own->size, error);
    if (!at || !size_run_try(scratch, at, &own->config, 1, error)) return false;
    Trial trial = *trial_log_find(at->setup.log, own->config);
    at->setup.races = run->races;
    if (trial.status == STATUS_OK && !winner_audit(scratch, &at->setup, &trial, &(Audit){0}, error))
        return false;
    size_run_note_baseline(at, &trial);
    *has_passed = trial.status == STATUS_OK;
    return true;
}

bool range_audit_baseline(RangeRun *run, Size size, Found *found, Error *error) {
    Problem problem = problem_at(&run->problem, size);
    Found own = {.size = size};
    *found = own;
    if (!problem_baseline(run->arena, &problem, &own.config, error)) return false;
    Arena scratch = {0};
    bool has_passed = false;
    bool ok = !own.config.shapes || audit(&scratch, run, &own, &has_passed, error);
    arena_free(&scratch);
    if (has_passed && problem_can_resize(&problem, own.config)) *found = own;
    return ok;
}
