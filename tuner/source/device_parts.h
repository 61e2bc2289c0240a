// Device code cannot call a host function, so of one that it names, only the signature can matter.
#pragma once

#include "source/pieces.h"

typedef struct {
    int count;
    const CTokens *items;
} TokenRuns;

typedef struct {
    const Pieces *pieces;
    bool has_unknown_library; // whose macros may hide a __device__
    HashIndex device_names;   // a definition need not repeat its declaration's __device__
} DeviceParts;

DeviceParts device_parts_open(const Pieces *pieces, bool has_unknown_library);
void device_parts_close(DeviceParts *parts);

// The piece's tokens, less the bodies of host functions and host methods.
TokenRuns device_parts_of(Arena *arena, const DeviceParts *parts, const Piece *piece);
