// When the final round has enough samples, and who won it. It sees only numbers, so it is tested
// without a GPU.
#pragma once

#include <stdbool.h>

#include "base/statistics.h"

enum { LEAST_ROUNDS = 3, MOST_ROUNDS = 25 };

typedef struct {
    double lag, error; // relative
} Gap;

typedef struct {
    double samples[MOST_ROUNDS];
    Estimate cost;
    double unusualness; // lower is plainer
    int sample_count;
    bool is_incumbent, is_baseline;
    bool has_failed;
    bool is_beaten; // clearly, so it is sampled no more
    bool ties;      // with the leader; set by ranking_winner()
    Gap beaten_by;  // to the leader of the round in which it was beaten
} Timings;

// Relative differences that are too small to act on, however precisely they are known.
typedef struct {
    double tie;
    double incumbent; // wider: a config should not change with the day
} Margins;

void timings_add_sample(Timings *timings, double cost);

// Forgets every sample, and who was beaten.
void ranking_restart(Timings *all, int count);

// Marks the clearly beaten, and restarts if one that was timed has failed. True if another round
// would change nothing, or if time is up and there have been the least rounds.
bool ranking_is_settled(Timings *all, int count, Margins margins, bool is_time_up);

// Sets each median from its gap to the leader, since those that were beaten missed later rounds.
void ranking_correct_for_drift(Timings *all, int count);

// The baseline, or else the incumbent, unless it is beaten; else the plainest of those that tie. -1
// if all failed.
int ranking_winner(Timings *all, int count, Margins margins);
