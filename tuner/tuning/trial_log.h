// A run's trials, one for each configuration, in the order in which they were asked for.
//
// Its journal may hold more: those of params that --param now leaves out. trial_log_find() knows
// those too; the other functions do not.
#pragma once

#include "space/space.h"
#include "tuning/options.h"

typedef struct TrialLog TrialLog;

// Both live in the arena. The first has no journal; the second resumes the one that the options
// name, and takes from it the trials whose params are in `space`.
TrialLog *trial_log_new(Arena *arena, const RunInfo *info, double started_at);
TrialLog *trial_log_open(Arena *arena, const RunInfo *info, const Space *space,
                         const TuneOptions *options, double started_at, Error *error);

const RunInfo *trial_log_info(const TrialLog *log);
const char *trial_log_path(const TrialLog *log);
double trial_log_seconds(const TrialLog *log); // since the run started
double trial_log_best_us(const TrialLog *log); // 0 while nothing has passed
size_t trial_log_count(const TrialLog *log);

// These pointers hold only until the next trial is added.
const Trial *trial_log_at(const TrialLog *log, size_t index);
const Trial *trial_log_find(const TrialLog *log, Config config); // or NULL

// Copies of the listed ones that passed, fastest first.
Trial *trial_log_ranking(Arena *arena, const TrialLog *log, size_t *count);

// Writes the trial over any earlier one of its configuration.
bool trial_log_add(TrialLog *log, Trial trial, Stage stage, Error *error);
void trial_log_add_for_this_run(TrialLog *log, Trial trial, Stage stage); // not to the journal

// Makes a trial that the journal has one of this run's. False if it has none.
bool trial_log_take_up(TrialLog *log, Config config);

// Puts the trials from `first` on into the order of `configs`, which must list them all.
void trial_log_reorder(TrialLog *log, size_t first, const Config *configs, size_t count);

void trial_log_mark(TrialLog *log, Config config, unsigned mark); // if it has that trial
void trial_log_clear_marks(TrialLog *log);
bool trial_log_conclude(TrialLog *log, Objective objective, Error *error); // journals the marks

Record trial_log_to_record(const TrialLog *log); // for the caller to free
