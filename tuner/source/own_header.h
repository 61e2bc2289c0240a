// A kernel's file may include the header that `tune header` writes from it. That header depends on
// the tuning, so the tuning must not depend on it: its #include, and the host code that needs it,
// are blanked out of the text that is compiled and fingerprinted. Lines keep their numbers.
#pragma once

#include "source/includes.h"

typedef struct {
    const char *spec_path;
    const char *host_function; // the reference, or NULL
    const char *macros;        // the #define lines that go before the source
} OwnHeaderOptions;

// Fails if device code or the reference depends on the header. If the source needs the header and
// none of its includes can be told to be that, sets `advice` for when the compiler misses one.
bool own_header_remove(Arena *arena, const OwnHeaderOptions *options, SourceFiles *sources,
                       const char **advice, Error *error);
