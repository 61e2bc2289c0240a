// Decides what the sweep searches: which step, by which strategy, and starting from where.
#pragma once

#include "tuning/commit.h"
#include "tuning/sweep.h"

// `space` is the first step's. The committed entries give it places to start, and the one for this
// problem is tried even if the search never comes to it.
bool search_steps(Arena *arena, const SearchSetup *setup, const Space *space,
                  const StoredConfig *stored, SearchReport *report, Error *error);

// Verifies, times and logs one configuration, unless the log has it.
bool search_try(const SearchSetup *setup, Config config, Error *error);

// The same, for one that may lie outside the space. If it is past the device's limits, it fails.
bool search_try_any(const SearchSetup *setup, Config config, Error *error);
