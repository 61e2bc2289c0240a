// Finds launches for the sizes that the winner cannot serve.
#pragma once

#include "model/outcome.h"
#include "tuning/commit.h"
#include "tuning/sweep.h"

// Sets winner->fallbacks, each audited and right at awkward sizes, and says in `gaps` which sizes
// are left. Those of the incumbent, which may be NULL, are preferred, so that a config stays as it
// is.
bool fallbacks_choose(Arena *arena, const SearchSetup *setup, const Space *space,
                      const ConfigEntry *incumbent, Winner *winner, Gaps *gaps, Error *error);
