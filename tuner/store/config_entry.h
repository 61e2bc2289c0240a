// One entry of a committed config, to and from JSON.
#pragma once

#include "model/record.h"
#include "model/rewrite.h"
#include "model/size_range.h"
#include "model/spec.h"

typedef struct {
    SizeRange sizes;
    RangeParts parts;
    Regret regret;
    int most_configs; // 0 for the default
} TunedRange;

typedef struct ConfigEntry {
    const char *device;
    int64_t sm_count; // 0 if the entry does not say
    Size size;        // in the spec's order
    Config config;
    // Set when the entry's size, params or steps are not the spec's any more; `config` is then
    // unusable.
    const char *misfit;
    bool size_misfits; // then no tuning replaces the entry
    bool by_agreement;
    bool is_baseline; // the user's own launch, to which only the device's limits apply
    bool was_edited;  // so that its device, shape or origin is not what was verified
    int alternative_count;
    double time_us, energy_j;
    const char *fingerprint;
    int arch;
    CacheMode cache;
    Objective objective;
    Compiler compiler;
    Audit audit;
    const Origin *origin; // if it was tuned from a capture

    // Further launches, which have none of their own: a range's others, or else fallbacks in the
    // order in which to try them.
    struct ConfigEntry *alternatives;
    TunedRange *range; // or NULL; `size` is then only where its own launch was found
} ConfigEntry;

// 0 is the entry itself, and 1 its first alternative.
static inline const ConfigEntry *config_entry_choice(const ConfigEntry *entry, int choice) {
    return choice ? &entry->alternatives[choice - 1] : entry;
}

char *config_entry_sizes(Arena *arena, const ConfigEntry *entry); // "n=64", or "n=64..1024"

#define ENTRY_EDITED_REASON "it was edited after it was verified"

Rewrite config_entry_rewrite(const ConfigEntry *entry); // of one that has an origin

// Of one that has an origin. A program holds other code for each architecture, so a capture from
// one says nothing about the code for another.
bool config_entry_code_differs(const ConfigEntry *entry, const Capture *capture);

// Reads the origin, and what goes with it, of an entry that has one.
bool config_entry_read_rewrite(Arena *arena, const cJSON *json, Rewrite *rewrite, bool *was_edited,
                               Error *error);

cJSON *config_entry_to_json(Arena *arena, const Layout *layout, const ConfigEntry *entry);

// An entry that is well formed but not of this spec is no error: it gets a `misfit`.
bool config_entry_from_json(Arena *arena, const cJSON *json, const Spec *spec, ConfigEntry *entry,
                            Error *error);

bool config_entry_knows_key(const char *key);

// The same whatever the order of the dimensions. A NULL size gives a key for the device alone.
Hash config_entry_key(const char *device, const Size *size);

// By device, then by size.
int config_entry_order(const ConfigEntry *a, const ConfigEntry *b);

// Whether `fresh` says anything that is worth a diff.
bool config_entry_is_news(const Layout *layout, const ConfigEntry *stored,
                          const ConfigEntry *fresh);
