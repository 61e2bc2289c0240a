// A first spec for a kernel, guessed from its source.
#pragma once

#include "model/capture.h"

typedef struct {
    const char *kernel;
    cJSON *spec; // its paths start at the current folder
    // One to a line: the guesses that have a reason to be doubted, and all the others.
    const char *doubts, *other_guesses;
} Draft;

// `kernel` may be NULL if the source has only one, or if there is a `capture` of it.
bool draft_spec(Arena *arena, const char *source, const char *kernel, const Capture *capture,
                Draft *draft, Error *error);
