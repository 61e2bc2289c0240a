#include "tuning/reuse.h"

#include "tuning/recheck.h"

static bool has_won(const TrialLog *log, Config config) {
    const Trial *trial = trial_log_find(log, config);
    return trial && trial->status == STATUS_OK && trial->stage == STAGE_AUDIT;
}

static bool verify_again(Arena *arena, const Problem *problem, GpuPool *gpus, const Survey *survey,
                         const TuneOptions *options, Winner *winner, Error *error) {
    Arena scratch = {0};
    TrialLog *log = trial_log_open(&scratch, &survey->info, survey->space, options, 0, error);
    bool is_known = log && has_won(log, winner->trial.config);
    arena_free(&scratch);
    if (!log || (is_known && !recheck_on(arena, problem, gpus, &options->check, &winner->trial,
                                         &winner->audit, &(const char *){NULL}, error)))
        return false;
    winner->is_found = is_known && winner->trial.status == STATUS_OK;
    return true;
}

TrialLog *reuse_open_log(Arena *arena, const Problem *problem, GpuPool *gpus, const Survey *survey,
                         const StoredConfig *stored, const TuneOptions *options, double started_at,
                         Winner *winner, Error *error) {
    TuneOptions own = *options;
    own.drops_old_journals = true;
    Winner last = {.trial.config = stored->is_fresh ? stored->incumbent->config : (Config){0}};
    if (stored->is_fresh && !options->fresh &&
        !verify_again(arena, problem, gpus, survey, &own, &last, error))
        return NULL;
    own.fresh = !last.is_found;
    TrialLog *log = trial_log_open(arena, &survey->info, survey->space, &own, started_at, error);
    if (!log || !last.is_found || !trial_log_take_up(log, last.trial.config)) return log;

    // Its old time is the one that compares with the others'.
    trial_log_mark(log, last.trial.config, MARK_WINNER);
    *winner = last;
    winner->trial = *trial_log_find(log, last.trial.config);
    return log;
}
