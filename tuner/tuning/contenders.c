#include "tuning/contenders.h"

#include <sys/param.h>

#include "model/textbook.h"
#include "tuning/search_steps.h"
#include "worker/sampling.h"

enum { LEAST_CONTENDERS = 4, MOST_CONTENDERS = 24, ENERGY_CONTENDERS = 8 };
static const double ROUND_US = 0.06e6; // limits the contenders of a long kernel

static void add_contender(const Trial *trial, unsigned marks, Trial *trials, int *count) {
    if (!trial || trial->status != STATUS_OK) return;
    int i = 0;
    while (i < *count && trials[i].config.shapes != trial->config.shapes) i++;
    if (i == *count) trials[(*count)++] = *trial;
    trials[i].marks |= marks;
}

static size_t count_fastest(const Trial *ranking, size_t passed, Objective objective) {
    if (objective == OBJECTIVE_ENERGY)
        return passed < ENERGY_CONTENDERS ? passed : ENERGY_CONTENDERS;
    size_t count = 0, most = (size_t)(ROUND_US / ranking[0].time_us);
    // Configurations with the same code and launch have the same time, and are timed as one.
    for (size_t launches = 0; count < passed && count < MOST_CONTENDERS; count++) {
        double time_us = ranking[count].time_us;
        launches += !count || time_us != ranking[count - 1].time_us;
        if (count >= LEAST_CONTENDERS && (launches > MAX(most, LEAST_CONTENDERS) ||
                                          time_us > CONTENDING_RATIO * ranking[0].time_us))
            break;
    }
    return count;
}

// The leader's params with other blocks: the textbook's, or else of `threads` at each step.
static bool with_other_blocks(Arena *arena, const Problem *problem, Config leader,
                              const int *threads, Config *config) {
    const Tunable *tunable = problem->tunable;
    Error ignored;
    int64_t warp = problem->device->warp_size;
    *config = config_copy(arena, &tunable->layout, leader);
    for (int s = 0; s < tunable->layout.step_count; s++) {
        int64_t *block = config->shapes[s].block, axes = tunable->steps[s].axis_count;
        textbook_block((int)axes, block);
        if (threads) {
            if (threads[s] < warp) return false;
            block[0] = axes == 1 ? threads[s] : warp;
            block[1] = threads[s] / block[0];
            block[2] = 1;
        }
        // No textbook says which of several listed grids to take.
        if (problem_lists_grids(problem, *config, s) ||
            !problem_complete(problem, *config, s, &config->shapes[s], &ignored))
            return false;
    }
    return problem_check(problem, *config, &ignored);
}

// One that the search passed over is tried now, if any block is allowed and so is another trial.
static bool add_comparison(Arena *arena, const SearchSetup *setup, const int *threads,
                           Trial *trials, int *count, Error *error) {
    const Problem *problem = verifier_problem(setup->verifier);
    Config config;
    if (!with_other_blocks(arena, problem, trials[0].config, threads, &config)) return true;
    bool may_try = !setup->options->budget || trial_log_count(setup->log) < setup->options->budget;
    for (int step = 0; step < problem->tunable->layout.step_count; step++)
        may_try &= problem->tunable->steps[step].takes_any_block;
    if (may_try && !search_try(setup, config, error)) return false;
    add_contender(trial_log_find(setup->log, config), threads ? MARK_SUGGESTED : MARK_TEXTBOOK,
                  trials, count);
    return true;
}

static bool add_comparisons(Arena *arena, const SearchSetup *setup, Trial *trials, int *count,
                            Error *error) {
    Runnable leader;
    Verdict occupancy;
    return problem_runnable(arena, verifier_problem(setup->verifier), trials[0].config, &leader,
                            error) &&
           verifier_run(setup->verifier, (Job){{.kind = REQUEST_OCCUPANCY}, .runnable = &leader},
                        &occupancy, error) &&
           add_comparison(arena, setup, NULL, trials, count, error) &&
           add_comparison(arena, setup, occupancy.result.suggested_threads, trials, count, error);
}

bool contenders_choose(const SearchSetup *setup, const ConfigEntry *incumbent,
                       Trial trials[MAX_FINALISTS], int *count, Error *error) {
    Arena arena = {0};
    size_t passed;
    const Trial *ranking = trial_log_ranking(&arena, setup->log, &passed);
    size_t fastest = passed ? count_fastest(ranking, passed, setup->options->objective) : 0;
    *count = 0;
    for (size_t i = 0; i < fastest; i++) add_contender(&ranking[i], 0, trials, count);
    const Problem *problem = verifier_problem(setup->verifier);
    if (incumbent && tunable_allows(problem->tunable, incumbent->config))
        add_contender(trial_log_find(setup->log, incumbent->config), MARK_INCUMBENT, trials, count);
    if (setup->baseline.shapes)
        add_contender(trial_log_find(setup->log, setup->baseline), MARK_BASELINE, trials, count);
    bool ok = !fastest || problem->tunable->is_captured ||
              add_comparisons(&arena, setup, trials, count, error);
    arena_free(&arena);
    return ok;
}
