// The parts of the CUDA Toolkit that pip installs, as PyTorch and CuPy have it do. The Python
// package names their folder in TUNE_NVIDIA_PACKAGES.
#pragma once

#include "base/memory.h"

// Both give NULL if there is none.
char *nvidia_packages_find(Arena *arena, const char *pattern);
void *nvidia_packages_open(Arena *arena, const char *library);
