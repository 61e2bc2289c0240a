// The toolkit's headers at the top of a source. They mean the same in every variant, so they can be
// precompiled; cooperative groups or CUB take far longer to parse than a kernel does.
#pragma once

#include "model/spec.h"

// Their #include lines, which may go before the params' macros. "" if there are none, or if a macro
// before them could change their meaning.
const char *leading_includes(Arena *arena, const Spec *spec);
