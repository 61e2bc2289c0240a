// What the sources do with the params' macros.
#pragma once

#include "model/spec.h"

// Clears Param.is_macro where it cannot matter. Fails if a file overrides a param's value.
bool macros_examine(Spec *spec, const SourceFiles *sources, Error *error);

// A #define line for each macro that comes from the spec, with every value that it may have.
const char *macros_of_any_compile(Arena *arena, const Spec *spec);

// The position of the param that the line names in a `#pragma unroll`, or -1.
int macros_unroll_param(const Spec *spec, CTokens line);
