// Finds out what --allow-rounding would gain for a captured kernel. It commits nothing.
#pragma once

#include "tuning/commit.h"
#include "tuning/search_steps.h"

// Sets *faster to a trial that beats the winner by adding in another order, or to NULL.
bool rounding_gain(Arena *arena, const SearchSetup *setup, const Space *space, const Winner *winner,
                   const Trial **faster, Error *error);

// For a kernel that was skipped as not deterministic. If only its rounding changes, as with
// floating-point atomics, its own launch becomes the winner, and `outcome` gets the gain.
bool rounding_keep_launch(Arena *arena, const SearchSetup *setup, const Space *space,
                          Winner *winner, Outcome *outcome, Error *error);
