// The loop that keeps the compilers and the cards busy: it asks the search for configurations,
// has them compiled ahead of need, and gives each to a card as soon as both are ready.
#pragma once

#include "tuning/trial_log.h"
#include "verify/race_checker.h"
#include "verify/verifier.h"

// Where trials are run, and where they go.
typedef struct {
    Verifier *verifier;
    TrialLog *log;
    RaceChecker *races; // NULL if no audit will follow
    const TuneOptions *options;
    Config baseline; // with no shapes if there is none
} SearchSetup;

typedef struct {
    Strategy strategy;       // the one that ran, never STRATEGY_AUTO
    const char *stop_reason; // NULL if the space was exhausted
    bool left_out_hopeless;
    const char *skipped; // why some configuration's compile did not finish, or NULL
    TimeAccount time;    // up to the end of the search
} SearchReport;

// Runs until the search ends, the log holds `most_trials` (if that is not 0), or time is up.
// It sets report->skipped, and adds to the times.
bool sweep(const SearchSetup *setup, const Space *space, Search *search, size_t most_trials,
           SearchReport *report, Error *error);

// Tells the search of every trial that its space holds. Returns how many, also if `search` is NULL.
size_t sweep_tell_logged(const TrialLog *log, const Space *space, Search *search);

// Whether --time-limit has ended the search. At least one configuration is always tried.
bool sweep_is_out_of_time(const SearchSetup *setup);
