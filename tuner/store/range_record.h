// The end of a run over a range of sizes: what the terminal, --json and the report tell of it.
#pragma once

#include "model/outcome.h"
#include "store/config_entry.h"

#define RANGE_JOURNALS "ranges" // the folder of each size's, within the folder of results
#define RANGE_FORMAT_KEY "range_format"

// At a size that the choice did not use. Times that are not known are 0.
typedef struct {
    Size size;
    int choice; // as for config_entry_choice(); -1 if there is no launch
    double time_us, best_us, baseline_us;
    const char *failure;
} RangeCheck;

typedef struct {
    const char *kernel;
    const Layout *layout;
    bool grid_is_tuned; // so a configuration's name needs its grid
    const ConfigEntry *entry;
    int searched_count, timed_count; // of sizes
    int check_count;
    const RangeCheck *checks;
    const char *baseline_failure; // "at n=3: REASON", or NULL
    Gaps gaps;
    const Warnings *warnings;
    double seconds;
    const char *record_path, *config_path;
    bool config_changed;
} RangeOutcome;

// The geometric mean over the checks; 0 if there is no baseline, or if it fails at any.
double range_speedup(const RangeOutcome *outcome);

const char *range_choice_name(Arena *arena, const RangeOutcome *outcome, int choice);

cJSON *range_outcome_to_json(Arena *arena, const RangeOutcome *outcome);

// RESULTS/NAME/DEVICE/64..1024.json holds that JSON.
char *range_record_path(Arena *arena, const char *results, const char *kernel, const Device *device,
                        const SizeRange *range);
bool range_record_write(const RangeOutcome *outcome, Error *error);

// Checks what the report draws.
cJSON *range_record_read(Arena *arena, const char *path, Error *error);
