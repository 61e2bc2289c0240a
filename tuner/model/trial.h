// What became of one configuration. A failure is a result like any other, not an Error.
#pragma once

#include "model/config.h"

typedef enum {
    STATUS_OK,
    STATUS_ILLEGAL,
    STATUS_COMPILE_ERROR,
    STATUS_WRONG,
    STATUS_OUT_OF_BOUNDS,
    STATUS_INPUT_CHANGED,
    STATUS_RACE,
    STATUS_CRASH,
    STATUS_TIMEOUT,
    STATUS_COUNT,
} Status;
extern const char *const STATUS_NAMES[STATUS_COUNT];

typedef enum { STAGE_SWEEP, STAGE_FINAL, STAGE_AUDIT, STAGE_COUNT } Stage;
extern const char *const STAGE_NAMES[STAGE_COUNT];

// The part that a configuration plays in a run's conclusion.
enum {
    MARK_WINNER = 1,
    MARK_TIE = 2,
    MARK_TEXTBOOK = 4,
    MARK_SUGGESTED = 8,
    MARK_INCUMBENT = 16,
    MARK_BASELINE = 32, // the launch in use today
};
extern const char *const MARK_NAMES[6]; // in the order of the bits

// Numbers that were not measured are 0.
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the fields are grouped by meaning
typedef struct {
    Config config;
    Status status;
    const char *reason; // a failure's diagnosis
    const char *cause;  // the same without its numbers: failures are grouped by it
    bool dissents;      // wrong only in that its output differs from the agreed one
    bool is_unlisted;   // a baseline from outside the space, which only runs that name it take up

    Stage stage;
    int revision; // counts the times that it was recorded again
    unsigned marks;

    double time_us;
    double spread; // the samples' median absolute deviation, over their median
    int samples;
    double energy_j; // a launch

    int registers;    // in a pipeline, the most of any step
    double occupancy; // 0 to 1; in a pipeline, the least of any step
    double at_s;      // tuning time when it was first recorded
    double compile_s;
} Trial;

void trial_fail(Trial *trial, Status status, const char *cause, const char *reason);

// Of two records of one configuration, whether `a` stands over `b`. The order of reading never
// matters, and nothing stands over an audit's rejection.
bool trial_supersedes(const Trial *a, const Trial *b);

cJSON *trial_to_json(const Layout *layout, const Trial *trial); // without its marks
bool trial_from_json(Arena *arena, const cJSON *json, const Layout *layout, Trial *trial,
                     Error *error);
