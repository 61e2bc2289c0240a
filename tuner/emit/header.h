// The production header: committed configs as C that needs no tuner, compiler or JSON to run.
#pragma once

#include "emit/header_kernel.h"

bool header_has_variants(const Spec *spec); // whether it has compile-time params

bool header_write(Text *text, const HeaderKernel *kernels, int count, Error *error);
