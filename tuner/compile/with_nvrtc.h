// Compiles with NVRTC, which only the compiler processes load.
#pragma once

#include "compile/setup.h"

// On a full disk NVRTC dies of SIGBUS when it precompiles, and every job writes its own file.
#define FREE_BYTES_TO_PRECOMPILE (INT64_C(4) << 30)

typedef struct Nvrtc Nvrtc;

Nvrtc *nvrtc_load(Arena *arena, const Toolchain *toolchain, Error *error);

// Pays for what NVRTC sets up on its first compile.
void nvrtc_warm_up(const Nvrtc *nvrtc);

// From its second variant on, a process reads the leading includes precompiled. It may leave the
// folder `scratch` for the caller to remove.
CompileResult nvrtc_compile(Arena *arena, Nvrtc *nvrtc, const CompileSetup *setup, const Unit *unit,
                            const char *scratch);
