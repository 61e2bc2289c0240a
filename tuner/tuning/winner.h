// Finds the fastest configuration that passes the audit.
#pragma once

#include "tuning/commit.h"
#include "tuning/sweep.h"

// Holds final rounds and audits their winners until one passes, or none is left. The winner and its
// ties are marked in the log. `incumbent` may be NULL.
bool winner_choose(Arena *arena, const SearchSetup *setup, const ConfigEntry *incumbent,
                   Winner *winner, Error *error);

// Audits one trial that has passed, and logs what becomes of it.
bool winner_audit(Arena *arena, const SearchSetup *setup, Trial *trial, Audit *audit, Error *error);

// One of the audit's checks alone; see audit.h.
bool winner_needs_no_refill(const SearchSetup *setup, Config config, bool *needs_no_refill,
                            Error *error);

// Sets *baseline to the program's launch, timed beside the winner, where a spec's code replaces the
// program's; else to NULL.
bool winner_compare_with_program(Arena *arena, const SearchSetup *setup, const Winner *winner,
                                 const Trial **baseline, Error *error);

// An incumbent that --param left out of the run cannot win it, yet keeps its entry until beaten.
// With no reference it also keeps it if their outputs differ: a narrowed vote cannot overrule it.
bool winner_compare_with_excluded(const SearchSetup *setup, const StoredConfig *stored,
                                  const Winner *winner, bool *is_kept, Error *error);
