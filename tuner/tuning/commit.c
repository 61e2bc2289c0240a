#include "tuning/commit.h"

bool commit_read(Arena *arena, const Problem *problem, const TuneOptions *options,
                 StoredConfig *stored, Error *error) {
    *stored = (StoredConfig){.path = configs_path(arena, options->configs, problem->tunable->name)};
    if (!tunable_read_configs(arena, problem->tunable, stored->path, &stored->file, error))
        return false;
    stored->incumbent = problem_find_entry(problem, &stored->file, &stored->is_fresh);
    return true;
}

bool commit_entry(const Problem *problem, const RunInfo *info, const Trial *trial,
                  const Audit *audit, Objective objective, ConfigEntry *entry, Error *error) {
    Arena arena = {0};
    Runnable runnable = {0};
    bool ok = problem_runnable(&arena, problem, trial->config, &runnable, error);
    *entry = (ConfigEntry){
        .device = problem->device->name,
        .arch = (int)problem->device->arch,
        .sm_count = problem->device->sm_count,
        .size = problem->size,
        .config = trial->config,
        .time_us = trial->time_us,
        .energy_j = trial->energy_j,
        .cache = info->cache,
        .objective = objective,
        .compiler = runnable.compilation.compiler,
        .by_agreement = info->by_agreement,
        .is_baseline =
            !problem->tunable->is_captured && (trial->marks & MARK_BASELINE || trial->is_unlisted),
        .audit = *audit,
    };
    arena_free(&arena);
    return ok;
}

bool commit_if_unchanged(const Problem *problem, const char *fingerprint, const ConfigEntry *entry,
                         const char *path, bool *changed, Error *error) {
    if (problem_is_unchanged(problem, fingerprint))
        return problem_commit(problem, path, *entry, changed, error);
    return FAIL(error,
                "%s or a file that it uses changed during the run, so nothing was committed; run "
                "again",
                problem->tunable->path);
}

bool commit_winner(const Problem *problem, const RunInfo *info, const Winner *winner,
                   Objective objective, const char *path, bool *changed, Error *error) {
    ConfigEntry entry, fallbacks[MAX_FALLBACKS];
    if (!commit_entry(problem, info, &winner->trial, &winner->audit, objective, &entry, error))
        return false;
    entry.alternatives = fallbacks;
    for (const Fallback *at = winner->fallbacks; at < winner->fallbacks + winner->fallback_count;
         at++)
        if (!commit_entry(problem, info, &at->trial, &at->audit, objective,
                          &fallbacks[entry.alternative_count++], error))
            return false;
    return commit_if_unchanged(problem, info->fingerprint, &entry, path, changed, error);
}
