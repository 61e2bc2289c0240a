#include "tuning/final_round.h"

#include "base/clock.h"
#include "model/textbook.h"
#include "tuning/ranking.h"
#include "worker/sampling.h"

static const Margins MARGINS[] = {
    [OBJECTIVE_TIME] = {.tie = 0.0025, .incumbent = 0.01},
    [OBJECTIVE_ENERGY] = {.tie = 0.01, .incumbent = 0.03},
};

static const double MOST_SECONDS = 0.3; // after which no round beyond the least is begun

// The distinct launches among the trials: several configurations may compile to the same.
typedef struct {
    Verifier *verifier;
    int count;
    Runnable runnables[MAX_FINALISTS];
    Trial trials[MAX_FINALISTS];
    Timings timings[MAX_FINALISTS];
} Finalists;

// Sets *position to that of its launch.
static bool add_finalist(Arena *arena, Finalists *finalists, const Trial *trial, int *position,
                         Error *error) {
    const Problem *problem = verifier_problem(finalists->verifier);
    Runnable *runnable = &finalists->runnables[finalists->count];
    if (!problem_runnable(arena, problem, trial->config, runnable, error)) return false;
    *position = 0;
    while (!hash_equal(runnable_key(&finalists->runnables[*position]), runnable_key(runnable)))
        ++*position;
    Timings *timings = &finalists->timings[*position];
    timings->is_incumbent |= (trial->marks & MARK_INCUMBENT) != 0;
    timings->is_baseline |= (trial->marks & MARK_BASELINE) != 0;
    if (*position < finalists->count) return true;

    finalists->trials[finalists->count++] = *trial;
    for (int step = 0; step < problem->tunable->layout.step_count; step++)
        timings->unusualness += textbook_distance(problem->tunable->steps[step].axis_count,
                                                  &trial->config.shapes[step]);
    return true;
}

// One batch size for all, since the cost of starting a sample is shared among its launches.
static int batch_size(const Finalists *finalists) {
    double fastest = INFINITY;
    for (int i = 0; i < finalists->count; i++)
        fastest = fmin(fastest, finalists->trials[i].time_us);
    return final_batch(fastest);
}

static bool run_round(Finalists *finalists, Request request, Error *error) {
    for (int i = 0; i < finalists->count; i++) {
        Timings *timings = &finalists->timings[i];
        Trial *trial = &finalists->trials[i];
        Verdict verdict;
        if (timings->has_failed || timings->is_beaten) continue;
        if (!verifier_run(finalists->verifier, (Job){request, .runnable = &finalists->runnables[i]},
                          &verdict, error))
            return false;
        timings->has_failed = verdict.trial.status != STATUS_OK;
        if (timings->has_failed) {
            *trial = verdict.trial;
        } else if (request.kind == REQUEST_ENERGY) {
            timings_add_sample(timings, verdict.result.energy_j);
            trial->energy_j = timings->cost.median;
        } else if (request.kind == REQUEST_TIME) {
            timings_add_sample(timings, verdict.result.time_us);
            trial->spread = timings->cost.spread;
            trial->samples = timings->sample_count;
        }
    }
    return true;
}

static bool run_rounds(Finalists *finalists, Objective objective, Error *error) {
    int batch = batch_size(finalists);
    if (!run_round(finalists, (Request){.kind = REQUEST_VERIFY}, error)) return false;

    double deadline = clock_seconds() + MOST_SECONDS;
    while (!ranking_is_settled(finalists->timings, finalists->count, MARGINS[OBJECTIVE_TIME],
                               clock_seconds() > deadline))
        if (!run_round(finalists, (Request){.kind = REQUEST_TIME, .batch = batch}, error))
            return false;
    ranking_correct_for_drift(finalists->timings, finalists->count);
    for (int i = 0; i < finalists->count; i++)
        if (!finalists->timings[i].has_failed)
            finalists->trials[i].time_us = finalists->timings[i].cost.median;
    if (objective != OBJECTIVE_ENERGY) return true;
    ranking_restart(finalists->timings, finalists->count);
    return run_round(finalists, (Request){.kind = REQUEST_ENERGY, .batch = batch}, error);
}

// Of configurations that share the winning launch, the baseline wins, or the incumbent, or else
// the first.
static void copy_results(Finalists *finalists, Objective objective, const int *positions,
                         Trial *trials, int count) {
    int best = ranking_winner(finalists->timings, finalists->count, MARGINS[objective]),
        winner = -1;
    for (int i = 0; i < count; i++)
        if (positions[i] == best && (winner < 0 || trials[i].marks & MARK_INCUMBENT)) winner = i;
    for (int i = 0; i < count; i++)
        if (positions[i] == best && trials[i].marks & MARK_BASELINE) winner = i;
    for (int i = 0; i < count; i++) {
        Trial result = finalists->trials[positions[i]];
        result.config = trials[i].config;
        result.marks = trials[i].marks;
        result.is_unlisted = trials[i].is_unlisted;
        if (positions[i] == best || finalists->timings[positions[i]].ties)
            result.marks |= i == winner ? MARK_WINNER : MARK_TIE;
        trials[i] = result;
    }
}

bool final_round(Verifier *verifier, Objective objective, Trial *trials, int count, Error *error) {
    Arena arena = {0};
    Finalists *finalists = arena_allocate(&arena, 1, sizeof *finalists);
    finalists->verifier = verifier;
    int positions[MAX_FINALISTS], cards = gpu_pool_size(verifier_gpus(verifier));
    bool ok = true;
    for (int i = 0; ok && i < count; i++)
        ok = add_finalist(&arena, finalists, &trials[i], &positions[i], error);
    ok = ok && run_rounds(finalists, objective, error);
    // If a card failed, another took over, and their samples cannot be compared.
    bool is_one_cards = gpu_pool_size(verifier_gpus(verifier)) == cards;
    if (ok && is_one_cards) copy_results(finalists, objective, positions, trials, count);
    arena_free(&arena);
    return ok && (is_one_cards || final_round(verifier, objective, trials, count, error));
}
