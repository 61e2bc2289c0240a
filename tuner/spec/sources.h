#pragma once

#include "model/spec.h"

// What version 0.1.0 had for Spec.source_hash. The first call reads the files again.
Hash sources_hash_as_0_1_0(const Spec *spec);

// Reads the source, the user's headers that it reaches and the host reference, and sets
// Param.is_macro. A source that redefines a param's macro is an error. Spec.files lacks the
// generated header and the host code that needs it; see source/own_header.h.
bool spec_read_sources(Arena *arena, Spec *spec, Error *error);
