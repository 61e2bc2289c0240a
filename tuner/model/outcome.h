// The end of one tuning run or replay, as the terminal and --json tell it.
#pragma once

#include "model/launch.h"
#include "model/record.h"
#include "model/size_range.h"
#include "model/warnings.h"

// Where the wall-clock time went, in seconds.
typedef struct {
    double total;
    double starting;  // the worker, its inputs and the reference
    double compiling; // with the GPU idle for want of a compiled kernel
    double searching, measuring, final_round, audit;
} TimeAccount;

enum { MAX_FALLBACKS = 3 };

// A launch for sizes that the winner cannot serve.
typedef struct {
    Trial trial;
    Audit audit;
    Size example;
} Fallback;

typedef struct {
    const Record *record;
    const Trial *best;          // NULL if nothing passed
    const char *skipped;        // why a capture was not tuned at this size, or NULL
    const Trial *baseline;      // the launch in use today, or NULL
    const Trial *with_rounding; // a faster one that only --allow-rounding would accept, or NULL
    bool replayed;
    bool has_saved_launches; // so the baseline is a captured program's
    bool grid_is_tuned;      // so a configuration's name needs its grid

    const char *strategy;    // the one that ran, never "auto"
    const char *stop_reason; // NULL if the space was exhausted
    size_t resumed;          // trials taken from the journal

    bool is_reused;           // `best` won an earlier run, and this one only verified it
    const Runnable *runnable; // of `best`, if the options ask for it; else NULL
    const Audit *audit;       // NULL for a replay or a shard
    const char *compile_log;  // set when nothing compiled
    const Warnings *warnings; // NULL for a replay
    int fallback_count;
    const Fallback *fallbacks;
    Gaps gaps;
    TimeAccount time;

    const char *journal_path;
    const char *config_path; // NULL unless the config holds `best`
    bool config_changed;
} Outcome;
