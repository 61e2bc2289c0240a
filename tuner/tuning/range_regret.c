#include "tuning/range_regret.h"

#include "tuning/final_round.h"

enum { FASTEST = 4 };

static int add_finalist(const SizeRun *at, Config config, Trial *trials, int *count) {
    const Trial *trial = trial_log_find(at->setup.log, config);
    trials[*count] = *trial;
    return trial->status == STATUS_OK ? (*count)++ : -1;
}

// Its close time; or 0, with its failure.
static double time_of(Arena *arena, const SizeRun *at, Config config, const Trial *trials,
                      int position, const char **failure) {
    const Trial *trial = position < 0 ? trial_log_find(at->setup.log, config) : &trials[position];
    if (trial->status != STATUS_OK) *failure = arena_string(arena, trial->reason);
    return trial->time_us;
}

static bool time_closely(Arena *scratch, RangeRun *run, SizeRun *at, const Config *chosen,
                         int entry_count, RangeCheck *checks, Error *error) {
    Trial trials[FASTEST + 4];
    int count = 0, positions[2], baseline = -1;
    size_t passed;
    const Trial *ranking = trial_log_ranking(scratch, at->setup.log, &passed);
    while (count < FASTEST && (size_t)count < passed)
        add_finalist(at, ranking[count].config, trials, &count);
    for (int i = 0; i < entry_count; i++)
        positions[i] = chosen[i].shapes ? add_finalist(at, chosen[i], trials, &count) : -1;
    if (at->setup.baseline.shapes) baseline = add_finalist(at, at->setup.baseline, trials, &count);
    if (!final_round(at->setup.verifier, OBJECTIVE_TIME, trials, count, error)) return false;

    if (baseline >= 0) size_run_note_baseline(at, &trials[baseline]);
    for (int i = 0; i < entry_count; i++) {
        RangeCheck *check = &checks[i];
        for (int k = 0; k < count; k++)
            if (trials[k].status == STATUS_OK &&
                (!check->best_us || trials[k].time_us < check->best_us))
                check->best_us = trials[k].time_us;
        if (chosen[i].shapes)
            check->time_us =
                time_of(run->arena, at, chosen[i], trials, positions[i], &check->failure);
        check->baseline_us = baseline < 0 ? 0 : trials[baseline].time_us;
    }
    return true;
}

bool range_check_size(RangeRun *run, Size size, const ConfigFile *hints,
                      const ConfigEntry *const *entries, int count, RangeCheck *checks,
                      Error *error) {
    Arena scratch = {0};
    SizeRun *at = size_run_open(&scratch, run, size, error);
    Config chosen[2] = {0};
    for (int i = 0; at && i < count; i++) {
        checks[i] = (RangeCheck){
            size, .choice = serving_choice(&scratch, &at->problem, entries[i], &chosen[i])};
        if (checks[i].choice < 0) chosen[i] = (Config){0};
    }
    bool ok = at && size_run_search(&scratch, at, hints, error) &&
              size_run_try(&scratch, at, chosen, count, error) &&
              time_closely(&scratch, run, at, chosen, count, checks, error);
    arena_free(&scratch);
    return ok;
}

Regret range_regret(const RangeCheck *checks, int count) {
    Regret regret = {0};
    int launched = 0;
    for (int i = 0; i < count; i++) {
        if (checks[i].time_us == 0) continue;
        double own = checks[i].time_us / checks[i].best_us - 1;
        regret.mean += (own - regret.mean) / ++launched;
        regret.worst = fmax(regret.worst, own);
    }
    return regret;
}
