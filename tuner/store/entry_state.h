// Whether a committed entry still holds, as far as can be told with no GPU.
#pragma once

#include "space/launch.h"
#include "store/configs.h"

typedef enum { ENTRY_OK, ENTRY_STALE, ENTRY_ILLEGAL } EntryState;

typedef struct {
    EntryState state;
    const char *reason; // of one that is ok: what could not be checked, or NULL
    bool can_refresh;   // stale, but still one of the spec's legal configurations
    Label fingerprint;  // today's
} EntryFinding;

// Needs spec_read_sources().
EntryFinding entry_check(Arena *arena, const Spec *spec, const ConfigEntry *entry);

// Whether it is one of the spec's configurations, whatever --param says. No other entry may defend
// its place in a run, or tuning would not fix it.
bool entry_is_legal(const Spec *spec, const ConfigEntry *entry);

bool entry_fingerprint(const Spec *spec, const ConfigEntry *entry, Label *fingerprint,
                       Error *error); // today's

// Whether it was tuned for that size, or is a range with a launch there.
bool entry_serves(const Spec *spec, const ConfigEntry *entry, const Size *size);

// The problem that the entry was tuned for, on a device that has its architecture's limits.
SizedSpec entry_sized_spec(Arena *arena, const Spec *spec, const ConfigEntry *entry);
