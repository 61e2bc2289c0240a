#include "tuning/range_contenders.h"

#include <stdlib.h>
#include <sys/param.h>

#include "tuning/winner.h"

enum { MOST_KEPT = 256, NEIGHBOURS = 2, MOST_ASKED = 32 };
static const double UNKNOWN_REGRET = 0.5;

// A size's fastest trials, one for each block and set of params.
typedef struct {
    Size size;
    int count;
    Config configs[MOST_KEPT];
    double regrets[MOST_KEPT];
    HashIndex positions; // by key_without_grids()
} Fastest;

static Hash key_without_grids(const Layout *layout, Config config) {
    Shape shapes[MAX_STEPS];
    for (int i = 0; i < layout->step_count; i++) {
        shapes[i] = config.shapes[i];
        shapes[i].grid[0] = shapes[i].grid[1] = shapes[i].grid[2] = shapes[i].shared = 0;
    }
    return config_key(layout, (Config){config.params, shapes});
}

// Whether a kernel cleans up hardly depends on its shape, so the fastest with each set of params is
// asked. If some do, `refused` gets those that do not.
static bool refuse_refills(RangeRun *run, const SizeRun *at, const Trial *ranking, size_t count,
                           HashIndex *refused, Error *error) {
    HashIndex asked = {0};
    Hash needy[MOST_ASKED];
    size_t needy_count = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < count && asked.count < MOST_ASKED; i++) {
        Hash key = config_params_key(&run->problem.tunable->layout, ranking[i].config);
        if (hash_index_find(&asked, key, &(size_t){0})) continue;
        hash_index_put(&asked, key, 0);
        bool cleans_up = true;
        ok = winner_needs_no_refill(&at->setup, ranking[i].config, &cleans_up, error);
        if (!cleans_up) needy[needy_count++] = key;
    }
    for (size_t i = 0; i < needy_count && needy_count < asked.count; i++) {
        hash_index_put(refused, needy[i], 0);
        run->refuses_refill = true;
    }
    hash_index_free(&asked);
    return ok;
}

static bool search_at(RangeRun *run, const ConfigFile *hints, HashIndex *refused, Fastest *fastest,
                      Error *error) {
    const Layout *layout = &run->problem.tunable->layout;
    Arena scratch = {0};
    SizeRun *at = size_run_open(&scratch, run, fastest->size, error);
    bool ok = at && size_run_search(&scratch, at, hints, error);
    size_t passed = 0;
    double best_us = 0;
    const Trial *ranking = ok ? trial_log_ranking(&scratch, at->setup.log, &passed) : NULL;
    ok = ok && (!layout->param_count || refuse_refills(run, at, ranking, passed, refused, error));
    for (size_t i = 0; i < passed && fastest->count < MOST_KEPT; i++) {
        Hash key = key_without_grids(layout, ranking[i].config);
        if (hash_index_find(&fastest->positions, key, &(size_t){0}) ||
            hash_index_find(refused, config_params_key(layout, ranking[i].config), &(size_t){0}))
            continue;
        hash_index_put(&fastest->positions, key, fastest->count);
        if (!fastest->count) best_us = ranking[i].time_us;
        fastest->configs[fastest->count] = config_copy(run->arena, layout, ranking[i].config);
        fastest->regrets[fastest->count++] = ranking[i].time_us / best_us - 1;
    }
    arena_free(&scratch);
    return ok;
}

// A configuration's score at one size: its regret there, summed with that at the `reach` nearest.
typedef struct {
    const Fastest *at;
    int reach;
    double scores[MOST_KEPT]; // infinite once it has been offered
} Ranking;

static int nearer_first(const void *a, const void *b, void *size) {
    double left = size_distance(&(*(const Fastest *const *)a)->size, size);
    double right = size_distance(&(*(const Fastest *const *)b)->size, size);
    return (left > right) - (left < right);
}

static void score(const Layout *layout, const Fastest **all, int count, Ranking *ranking) {
    qsort_r(all, count, sizeof(Fastest *), nearer_first, (void *)&ranking->at->size);
    for (int i = 0; i < ranking->at->count; i++) {
        Hash key = key_without_grids(layout, ranking->at->configs[i]);
        size_t position;
        for (int k = 0; k <= ranking->reach && k < count; k++)
            ranking->scores[i] += hash_index_find(&all[k]->positions, key, &position)
                                      ? all[k]->regrets[position]
                                      : UNKNOWN_REGRET;
    }
}

static bool is_among(const RangeRun *run, const Found *contenders, int count, const Found *found) {
    const Layout *layout = &run->problem.tunable->layout;
    Problem problem = problem_at(&run->problem, found->size);
    Arena arena = {0};
    bool is_same = false;
    Config resized;
    for (int i = 0; i < count && !is_same; i++)
        is_same = hash_equal(key_without_grids(layout, contenders[i].config),
                             key_without_grids(layout, found->config)) &&
                  serving_resize(&arena, &problem, &contenders[i], &resized, &(Error){0}) &&
                  hash_equal(config_key(layout, resized), config_key(layout, found->config));
    arena_free(&arena);
    return is_same;
}

static bool offer_best(const RangeRun *run, Ranking *ranking, Found *contenders, int *count) {
    int best = 0;
    for (int i = 1; i < ranking->at->count; i++)
        if (ranking->scores[i] < ranking->scores[best]) best = i;
    if (!ranking->at->count || isinf(ranking->scores[best])) return false;
    ranking->scores[best] = INFINITY;
    Found found = {ranking->at->size, ranking->at->configs[best]};
    if (!is_among(run, contenders, *count, &found)) contenders[(*count)++] = found;
    return true;
}

// The rankings take turns: of each size with its neighbours, alone, and with all.
static int take_in_turn(const RangeRun *run, const Fastest *fastest, int size_count,
                        Found *contenders, int count) {
    const int reaches[] = {NEIGHBOURS, 0, size_count};
    Arena arena = {0};
    int total = size_count * (int)LENGTH(reaches);
    Ranking *rankings = arena_allocate(&arena, total, sizeof *rankings);
    const Fastest **all = arena_allocate(&arena, size_count, sizeof(Fastest *));
    for (int i = 0; i < size_count; i++) all[i] = &fastest[i];
    for (int i = 0; i < total; i++) {
        rankings[i] = (Ranking){&fastest[i % size_count], .reach = reaches[i / size_count]};
        score(&run->problem.tunable->layout, all, size_count, &rankings[i]);
    }
    for (bool has_more = true; has_more;) {
        has_more = false;
        for (int i = 0; i < total && count < MAX_RANGE_CONTENDERS; i++)
            has_more |= offer_best(run, &rankings[i], contenders, &count);
    }
    arena_free(&arena);
    return count;
}

static int smaller_first(const void *a, const void *b, void *low) {
    double left = size_distance(&((const Fastest *)a)->size, low);
    double right = size_distance(&((const Fastest *)b)->size, low);
    return (left > right) - (left < right);
}

// Small sizes come first: they are quick, give the hints for the others, and make audits cheap.
bool range_find_contenders(RangeRun *run, const Size *sizes, int size_count,
                           Found contenders[MAX_RANGE_CONTENDERS], int *count, ConfigFile *winners,
                           Error *error) {
    Fastest *fastest = allocate(size_count, sizeof *fastest);
    for (int i = 0; i < size_count; i++) fastest[i].size = sizes[i];
    qsort_r(fastest, size_count, sizeof *fastest, smaller_first, &run->range.low);
    *winners = (ConfigFile){.entries = arena_allocate(run->arena, size_count, sizeof(ConfigEntry))};
    HashIndex refused = {0};
    bool ok = true;
    for (int i = 0; ok && i < size_count; i++) {
        run->options->progress("searching sizes", i, size_count, 0);
        ok = search_at(run, winners, &refused, &fastest[i], error);
        if (fastest[i].count)
            winners->entries[winners->count++] =
                (ConfigEntry){run->problem.device->name, .size = fastest[i].size,
                              .config = fastest[i].configs[0]};
    }
    if (ok) *count = take_in_turn(run, fastest, size_count, contenders, *count);
    hash_index_free(&refused);
    for (int i = 0; i < size_count; i++) hash_index_free(&fastest[i].positions);
    free(fastest);
    return ok;
}
