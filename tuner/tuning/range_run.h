// One size of a range at a time: its journal, and a search or given configurations there.
#pragma once

#include "tuning/serving.h"
#include "tuning/sweep.h"

enum { MAX_ANCHORS = 16 };

typedef struct {
    Arena *arena;    // lasts for the whole range
    Problem problem; // at no size in particular
    SizeRange range;
    GpuPool *gpus;
    RaceChecker *races;
    const TuneOptions *options;
    const Space *some_space; // at any size; it tells which params the run has
    HashIndex opened;        // the sizes whose journal --fresh has already set aside
    int anchor_count;
    Found anchors[MAX_ANCHORS];   // from across that space
    bool refuses_refill;          // since some params need none
    const char *baseline_failure; // the first, in words
} RangeRun;

// It lives in the arena. With no folder of results in the options, it keeps no journal.
RangeRun *range_run_new(Arena *arena, const Tunable *tunable, GpuPool *gpus, RaceChecker *races,
                        const TuneOptions *options, const SizeRange *range);

void progress_show_nothing(const char *activity, size_t done, size_t planned, double best_us);

// Its journal is locked until the arena is freed.
typedef struct {
    RangeRun *range;
    Problem problem;
    SearchSetup setup;
    TuneOptions options;
} SizeRun;

SizeRun *size_run_open(Arena *arena, RangeRun *range, Size size, Error *error);

// Searches the whole space, starting from `hints`. Fails if nothing passes.
bool size_run_search(Arena *arena, SizeRun *run, const ConfigFile *hints, Error *error);

// Verifies and times each configuration that has shapes, and leaves them in the log. With no
// reference they would share their faults, so others from across the space vote too, and if any
// two differ, the whole space does.
bool size_run_try(Arena *arena, SizeRun *run, const Config *configs, int count, Error *error);

void size_run_note_baseline(const SizeRun *run, const Trial *trial);

// What its trials took when they were made, in this run or an earlier one.
double size_run_seconds(const SizeRun *run);
