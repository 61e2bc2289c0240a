// The __constant__ and __device__ variables of embedded code.
#pragma once

#include "emit/header_parts.h"

// The entries whose code is embedded: the first of those that share a cubin.
typedef struct {
    int count;
    size_t *entries;
    Hash hash; // of all their code
} Cubins;

// Writes each symbol's setters. Returns statements for after NAME_launch()'s look-up, which return
// an error if an input has not been set.
const char *header_add_symbols(Section *section, Cubins cubins);
