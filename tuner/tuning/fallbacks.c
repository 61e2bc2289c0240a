#include "tuning/fallbacks.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/clock.h"
#include "tuning/search_steps.h"
#include "tuning/serving.h"
#include "tuning/winner.h"

enum {
    STEPS = 12,
    KINDS = 12 + STEPS, // of nearby_value()
    MOST_SIZES = KINDS * (MAX_DIMENSIONS + 1),
    MOST_RANKED = 512,
    MOST_UNTRIED = 512,
    MOST_FAILURES = 4,
};

// Values that users launch at, and that restrictions tell apart.
static int64_t nearby_value(int64_t tuned, int kind) {
    int64_t power = (int64_t)1 << ilogb((double)tuned);
    int64_t round = (int64_t)pow(10, floor(log10((double)tuned)));
    const int64_t values[KINDS - STEPS] = {
        2 * power, power,     power / 2, power / 8, 3 * power / 2, 3 * power / 4,
        tuned / 2, 2 * tuned, round,     5 * round, tuned - 1,     tuned + 1,
    };
    int64_t step = (int64_t)1 << (KINDS - kind);
    return kind < KINDS - STEPS ? MAX(values[kind], 1) : step < 4 * tuned ? tuned + step : tuned;
}

typedef struct {
    Arena *arena;
    const SearchSetup *setup;
    const Problem *problem;
    Winner *winner;
    int size_count;
    Size sizes[MOST_SIZES]; // that have no launch so far
    int failure_count;
    HashIndex refused; // the params that failed, since other shapes would share their fault
} Coverage;

// Each dimension moves alone, and then all do together. Returns how many sizes it asked about.
static int list_gaps(Coverage *coverage) {
    const Size *tuned = &coverage->problem->size;
    const Found winner = {*tuned, coverage->winner->trial.config};
    HashIndex seen = {0};
    hash_index_put(&seen, hash_contents(tuned->values, sizeof tuned->values), 0);
    for (int moved = tuned->count; moved >= 0; moved--)
        for (int kind = 0; kind < KINDS; kind++) {
            Problem problem = problem_at(coverage->problem, *tuned);
            for (int d = 0; d < tuned->count; d++)
                if (moved == d || moved == tuned->count)
                    problem.size.values[d] = nearby_value(tuned->values[d], kind);
            Hash key = hash_contents(problem.size.values, sizeof problem.size.values);
            if (hash_index_find(&seen, key, &(size_t){0})) continue;
            hash_index_put(&seen, key, 0);
            if (!coverage->winner->audit.any_size || !serving_allows(&problem, &winner))
                coverage->sizes[coverage->size_count++] = problem.size;
        }
    int asked = (int)seen.count - 1;
    hash_index_free(&seen);
    return asked;
}

static bool serves(const Coverage *coverage, Config config, int size) {
    Problem problem = problem_at(coverage->problem, coverage->sizes[size]);
    return problem_allows_size(&problem) &&
           serving_allows(&problem, &(Found){coverage->problem->size, config});
}

static bool some_size_is_allowed(const Coverage *coverage) {
    for (int i = 0; i < coverage->size_count; i++) {
        Problem problem = problem_at(coverage->problem, coverage->sizes[i]);
        if (problem_allows_size(&problem)) return true;
    }
    return false;
}

static Hash params_key(const Coverage *coverage, Config config) {
    return config_params_key(&coverage->problem->tunable->layout, config);
}

static int count_served(const Coverage *coverage, Config config) {
    if (hash_index_find(&coverage->refused, params_key(coverage, config), &(size_t){0})) return 0;
    int count = 0;
    for (int i = 0; i < coverage->size_count; i++) count += serves(coverage, config, i);
    return count;
}

static bool audit_and_add(Coverage *coverage, Config config, Error *error) {
    Fallback fallback = {0};
    const struct Variant *variant =
        problem_hold_variant(coverage->arena, coverage->problem, config);
    if (!search_try(coverage->setup, config, error)) {
        // A compile that did not finish costs this fallback, and not the winner.
        hash_index_put(&coverage->refused, params_key(coverage, config), 0);
        coverage->failure_count++;
        return error->kind != ERROR_INTERRUPTED && problem_variant_unfinished(variant);
    }
    fallback.trial = *trial_log_find(coverage->setup->log, config);
    if (fallback.trial.status == STATUS_OK &&
        !winner_audit(coverage->arena, coverage->setup, &fallback.trial, &fallback.audit, error))
        return false;
    // A caller who refills nothing for the winner would not for its fallback.
    if (fallback.trial.status != STATUS_OK || !fallback.audit.any_size ||
        (fallback.audit.refill && !coverage->winner->audit.refill)) {
        if (fallback.trial.status == STATUS_OK)
            hash_index_put(&coverage->refused, params_key(coverage, config), 0);
        coverage->failure_count++;
        return true;
    }
    int left = 0;
    for (int i = 0; i < coverage->size_count; i++)
        if (!serves(coverage, config, i))
            coverage->sizes[left++] = coverage->sizes[i];
        else if (!fallback.example.count)
            fallback.example = coverage->sizes[i];
    coverage->size_count = left;
    coverage->winner->fallbacks[coverage->winner->fallback_count++] = fallback;
    return true;
}

// The incumbent's, then the fastest, then a spread of those that the search passed over.
static Config *list_candidates(const Coverage *coverage, const Space *space,
                               const ConfigEntry *incumbent, size_t *count) {
    const SearchSetup *setup = coverage->setup;
    size_t passed, rows = space_candidates(space)->count;
    size_t untried = setup->options->budget ? 0 : MIN(rows, MOST_UNTRIED);
    const Trial *ranking = trial_log_ranking(coverage->arena, setup->log, &passed);
    LIST(Config) all = {0};
    for (int i = 0; incumbent && i < incumbent->alternative_count; i++) {
        const Trial *trial = trial_log_find(setup->log, incumbent->alternatives[i].config);
        if (trial && trial->status == STATUS_OK && problem_lists(coverage->problem, trial->config))
            LIST_PUSH(all, trial->config);
    }
    for (size_t i = 0; i < MIN(passed, MOST_RANKED); i++) LIST_PUSH(all, ranking[i].config);
    for (size_t i = 0; i < untried; i++) {
        Config config = space_config(coverage->arena, space, i * rows / untried);
        if (!trial_log_find(setup->log, config)) LIST_PUSH(all, config);
    }
    *count = all.count;
    return arena_adopt(coverage->arena, all.items, free);
}

// Each is the first that serves another size, but the last is the first that serves the most.
static bool add_fallbacks(Coverage *coverage, const Config *candidates, size_t count,
                          Error *error) {
    bool *is_used = arena_allocate(coverage->arena, count, sizeof *is_used);
    while (coverage->winner->fallback_count < MAX_FALLBACKS &&
           coverage->failure_count < MOST_FAILURES) {
        bool is_last = coverage->winner->fallback_count == MAX_FALLBACKS - 1;
        int most = 0, enough = is_last ? coverage->size_count : 1;
        size_t best = 0;
        for (size_t i = 0; i < count && most < enough; i++) {
            int served = is_used[i] ? 0 : count_served(coverage, candidates[i]);
            is_used[i] |= !served;
            if (served > most) most = served, best = i;
        }
        if (!most) break;
        is_used[best] = true;
        if (!audit_and_add(coverage, candidates[best], error)) return false;
    }
    return true;
}

static Gaps describe_gaps(const Coverage *coverage, int asked) {
    Gaps gaps = {asked, coverage->size_count,
                 arena_copy(coverage->arena, coverage->sizes, coverage->size_count * sizeof(Size)),
                 "the winner is right at its own size only"};
    const Winner *winner = coverage->winner;
    const Trial *last = winner->fallback_count
                            ? &winner->fallbacks[winner->fallback_count - 1].trial
                            : &winner->trial;
    Problem problem = problem_at(coverage->problem, coverage->sizes[0]);
    Error error;
    if (gaps.count &&
        !serving_resize(coverage->arena, &problem, &(Found){coverage->problem->size, last->config},
                        &(Config){0}, &error))
        gaps.reason = arena_string(coverage->arena, error.message);
    return gaps;
}

bool fallbacks_choose(Arena *arena, const SearchSetup *setup, const Space *space,
                      const ConfigEntry *incumbent, Winner *winner, Gaps *gaps, Error *error) {
    const Problem *problem = verifier_problem(setup->verifier);
    if (problem->tunable->has_saved_launches || problem->tunable->has_fixed_data) return true;
    double started = clock_seconds();
    Coverage *coverage = arena_allocate(arena, 1, sizeof *coverage);
    *coverage = (Coverage){arena, setup, problem, .winner = winner};
    if (!winner->audit.any_size && problem_can_resize(problem, winner->trial.config))
        hash_index_put(&coverage->refused, params_key(coverage, winner->trial.config), 0);
    int asked = list_gaps(coverage);
    size_t count = 0;
    const Config *candidates =
        some_size_is_allowed(coverage) ? list_candidates(coverage, space, incumbent, &count) : NULL;
    bool ok = add_fallbacks(coverage, candidates, count, error);
    *gaps = describe_gaps(coverage, asked);
    hash_index_free(&coverage->refused);
    winner->audit_seconds += clock_seconds() - started;
    return ok;
}
