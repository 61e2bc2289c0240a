// One size of a range at a time: its journal, and a search or given configurations there.
#pragma once

#include "tuning/serving.h"
#include "tuning/sweep.h"

typedef struct {
    Arena *arena;    // lasts for the whole range
    Problem problem; // at no size in particular
    SizeRange range;
    GpuPool *gpus;
    RaceChecker *races;
    const TuneOptions *options;
    const Space *some_space; // at any size; it tells which params the run has
    HashIndex opened;        // the sizes whose journal --fresh has already set aside
} RangeRun;

// Its journal is locked until the arena is freed.
typedef struct {
    Problem problem;
    SearchSetup setup;
    TuneOptions options;
} SizeRun;

SizeRun *size_run_open(Arena *arena, RangeRun *run, Size size, Error *error);

// Searches the whole space, starting from `hints`. Fails if nothing passes.
bool size_run_search(Arena *arena, SizeRun *run, const ConfigFile *hints, Error *error);

// Verifies and times each configuration that has shapes, and leaves them in the log.
bool size_run_try(SizeRun *run, const Config *configs, int count, Error *error);

// What its trials took when they were made, in this run or an earlier one.
double size_run_seconds(const SizeRun *run);
