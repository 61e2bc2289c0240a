// Keeps a draft honest: each of its values is listed as a guess unless it is marked as known.
#pragma once

#include "base/json.h"

// Start from {0}.
typedef struct {
    LIST(const cJSON *) covered; // values that are known, or have a line in `doubts`
    Text doubts;
} Guesses;

// The source declares this value, or the compiler gave it.
void guesses_know(Guesses *guesses, const cJSON *value);

// Adds a line, "SUBJECT: why it needs a look". `value` is NULL for what the draft leaves out.
void guesses_doubt(Guesses *guesses, const cJSON *value, const char *format, ...) PRINTF_LIKE(3);

// The values of `spec` that neither function was told of, a line for each key or argument.
const char *guesses_list_others(Arena *arena, const Guesses *guesses, const cJSON *spec);

void guesses_free(Guesses *guesses);
