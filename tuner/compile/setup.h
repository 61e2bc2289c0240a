// What every compile of one spec starts from. The compiler processes inherit it.
#pragma once

#include "compile/result.h"
#include "compile/toolchain.h"

typedef struct {
    const Spec *spec;
    Toolchain toolchain;
    Bundle device;                // the spec's source
    Bundle host;                  // its host reference, if it has one
    const char *leading_includes; // of `device`
} CompileSetup;
