// What is known of a run before anything is launched.
#pragma once

#include "problem/problem.h"
#include "tuning/options.h"
#include "worker/protocol.h"

typedef struct {
    RunInfo info;       // its journal's heading
    const Space *space; // of the first step
    bool grid_is_tuned;
} Survey;

bool survey_problem(Arena *arena, const Problem *problem, const CardDescription *card,
                    const TuneOptions *options, Survey *survey, Error *error);

// The run's share of one step's space; the other steps keep their shapes in `base`, if it is given.
const Space *survey_step(Arena *arena, const Problem *problem, const TuneOptions *options, int step,
                         const Config *base, Error *error);

// Those of a survey's facts that need no space.
bool survey_info(Arena *arena, const Problem *problem, const CardDescription *card,
                 const TuneOptions *options, RunInfo *info, Error *error);

bool survey_grid_is_tuned(const Problem *problem, Config any);
