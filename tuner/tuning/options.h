// What the user asked of a tuning run.
#pragma once

#include "model/outcome.h"
#include "model/warnings.h"
#include "search/search.h"
#include "store/range_record.h"

// How one launch is run and checked.
typedef struct {
    double timeout; // in seconds; 0 adapts
    CacheMode cache;
    bool check_races;
    bool has_client; // a program that runs tune; it has a context on the card, and wants the code
    Warnings *warnings;
} CheckOptions;

typedef void ShowProgress(const char *activity, size_t done, size_t planned, double best_us);

typedef struct {
    const Size *sizes;
    size_t size_count;
    const SizeRange *range; // in place of those, or NULL
    int most_configs;       // for that
    const int *cards;       // NULL for all that are visible
    int card_count;
    CheckOptions check;

    Strategy strategy;
    size_t budget;     // 0 for none
    double time_limit; // of the search at each size; 0 for none
    uint64_t seed;
    int jobs;
    int shard_index, shard_count;
    Objective objective;
    bool allows_rounding; // in a capture's results

    const char *configs, *results; // folders
    const char *journal;           // tune from this one; may be NULL
    bool fresh;
    bool drops_old_journals; // where there would be many

    ShowProgress *progress;
    void *context;                                           // for the next two
    void (*conclude)(void *context, const Outcome *outcome); // once for each size and model of card
    void (*conclude_range)(void *context, const RangeOutcome *outcome); // once for each model
} TuneOptions;
