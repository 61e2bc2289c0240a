// The committed config, CONFIGS/NAME.json: one entry for each device and size.
#pragma once

#include "store/spec_link.h"

typedef struct {
    size_t count;
    ConfigEntry *entries;
    Owner owner;
} ConfigFile;

char *configs_path(Arena *arena, const char *folder, const char *kernel);

// A missing file has no entries. One that cannot be understood is an error, and so is one
// whose owner is another spec. Needs spec_read_sources().
bool configs_read(Arena *arena, const char *path, const Spec *spec, ConfigFile *file, Error *error);

// The KERNEL that the config was tuned from: a path usable from the current folder, or the name
// of a shipped kernel.
const char *configs_kernel(Arena *arena, const char *path, Error *error);

// Whether that KERNEL is a capture, be it there or gone.
bool configs_is_captured(const char *path);

// Where that spec is now, if it is gone from there; see spec_link_search().
const char *configs_find_moved_spec(Arena *arena, const char *path);

// The entry for a range, or if that is NULL, for a size.
const ConfigEntry *configs_find(const ConfigFile *file, const char *device, const Size *size,
                                const SizeRange *range);

// What the configs in a folder ask `tune apply` to do: their captured entries whose shape is not
// the program's own. Other files are passed over; a captured entry that is damaged or was edited is
// an error.
bool configs_read_rewrites(Arena *arena, const char *folder, Rewrite **rewrites, size_t *count,
                           Error *error);

// Adds or replaces one entry, under a lock and by rename; all else keeps its bytes. An entry
// that differs from the stored one only in its measurements changes nothing.
bool configs_commit(const char *path, const Spec *spec, const ConfigEntry *entry, bool *changed,
                    Error *error);

// These change the file in the same way. The first removes the entries whose size misfits, and the
// second makes `spec` the owner.
bool configs_prune(const char *path, const Spec *spec, Error *error);
bool configs_relink(const char *path, const Spec *spec, Error *error);
