#include "tuning/hopeless.h"

#include "space/near_baseline.h"

typedef struct {
    int passed, failed, crashed; // a crash counts as a failure too
} Tally;

static void count(Tally *tally, const Trial *trial) {
    tally->passed += trial->status == STATUS_OK;
    tally->failed += trial->status > STATUS_ILLEGAL;
    tally->crashed += trial->status >= STATUS_CRASH || trial->status == STATUS_OUT_OF_BOUNDS;
}

bool is_hopeless(const Problem *problem, const TrialLog *log, Config config) {
    Config baseline =
        problem->tunable->is_captured ? problem_programs_launch(problem) : (Config){0};
    if (!baseline.shapes) return false;
    ShapeChange change = shape_change(baseline.shapes, config.shapes);
    Tally kind = {0}, family = {0};
    for (size_t i = 0; i < trial_log_count(log); i++) {
        const Trial *trial = trial_log_at(log, i);
        ShapeChange other = shape_change(baseline.shapes, trial->config.shapes);
        if (shape_equal(trial->config.shapes, baseline.shapes)) continue;
        if (other.kind == change.kind) count(&kind, trial);
        if (other.family == change.family) count(&family, trial);
    }
    if (family.passed) return family.crashed >= 2;
    return family.crashed >= 1 || family.failed >= 2 || kind.crashed >= (kind.passed ? 5 : 3);
}
