// A run's two dealings with the committed config: reading it first, and writing the winner last.
#pragma once

#include "problem/problem.h"
#include "tuning/options.h"

typedef struct {
    const char *path;
    ConfigFile file;
    const ConfigEntry *incumbent; // for this device and size; NULL if there is none that fits
    bool is_fresh;                // there is one, and it was tuned from the sources as they are
} StoredConfig;

bool commit_read(Arena *arena, const Problem *problem, const TuneOptions *options,
                 StoredConfig *stored, Error *error);

typedef struct {
    bool is_found;
    Trial trial;
    Audit audit;
    int fallback_count;
    Fallback fallbacks[MAX_FALLBACKS];
    const char *doubt; // why only a captured program's own launch could be trusted, or NULL
    double final_round_seconds, audit_seconds; // that it took to find it
} Winner;

// The entry of a trial that has passed the audit, as yet with no fingerprint.
bool commit_entry(const Problem *problem, const RunInfo *info, const Trial *trial,
                  const Audit *audit, Objective objective, ConfigEntry *entry, Error *error);

// These fail if the sources have changed since the run took its journals' fingerprint.
bool commit_if_unchanged(const Problem *problem, const char *fingerprint, const ConfigEntry *entry,
                         const char *path, bool *changed, Error *error);
bool commit_winner(const Problem *problem, const RunInfo *info, const Winner *winner,
                   Objective objective, const char *path, bool *changed, Error *error);
