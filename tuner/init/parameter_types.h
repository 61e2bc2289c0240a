// Asks the compiler for the types of a kernel's parameters, which reading the source cannot give
// where they go through templates, macros or an #if.
#pragma once

#include "base/json.h"
#include "source/tokens.h"

// Gives a list such as `float4 *, int`. `kernel` and `params` are as in a spec, and each param has
// its first value. It fails where the source does not compile, or there is no toolkit.
bool parameter_types(Arena *arena, const char *source, const char *kernel, const cJSON *params,
                     CTokens *types, Error *error);
