// Collects warnings, and passes each on once however often it arises.
#pragma once

#include "base/hash.h"
#include "base/json.h"

// Start with only `show` set.
typedef struct {
    void (*show)(const char *message);
    HashIndex shown;

    // Those that arose since warnings_start_list(), whether or not they were shown before.
    LIST(const char *) list;
    HashIndex listed;
    Arena arena;
} Warnings;

// Warnings with the same format count as one, whatever fills it; so "%s" counts by its text.
void warnings_add(Warnings *warnings, const char *format, ...) PRINTF_LIKE(2);

void warnings_start_list(Warnings *warnings);
void warnings_free(Warnings *warnings);

cJSON *warnings_to_json(const Warnings *warnings);
