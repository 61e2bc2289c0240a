#pragma once

#include "model/spec.h"
#include "model/warnings.h"

// Sets Param.unused_warning, once it is known which params the sources mention.
void unused_params_find(Arena *arena, Spec *spec);

// A param that nothing uses is most likely misspelt, and only multiplies the space.
void warn_of_unused_params(const Spec *spec, Warnings *warnings);
