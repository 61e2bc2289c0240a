// A launch bound to this worker's loaded code and memory. It lasts for one request.
//
//   bound_find_kernels(), memory_arrange(), bound_relocate();
//   then any number of bound_restore(), bound_launch(), bound_inspect()
#pragma once

#include "worker/memory.h"
#include "worker/module.h"

typedef struct {
    DeviceMemory *memory;
    const Launch *launch;
    Module *module;
    CUfunction functions[MAX_STEPS];
    void **parameters[MAX_STEPS];
    struct BoundSymbol {
        CUdeviceptr address;
        size_t bytes; // that are copied; 0 for a region that is no symbol
    } * symbols;
    Hash key; // equal for launches that one CUDA graph can serve
} BoundLaunch;

// Describes the kernels in `result`, and fails with RESULT_ILLEGAL if one cannot take its shape.
bool bound_find_kernels(BoundLaunch *bound, Result *result);
bool bound_suggest_blocks(const BoundLaunch *bound, Result *result);

// Puts the buffers' addresses into the parameters, and finds the module's variables.
bool bound_relocate(Arena *arena, BoundLaunch *bound, Result *result);

// These only queue work.
void bound_restore(const BoundLaunch *bound);       // what an earlier launch may have changed
void bound_write_symbols(const BoundLaunch *bound); // from their buffers; a part of the above
void bound_read_symbols(const BoundLaunch *bound);
void bound_launch(const BoundLaunch *bound);
void bound_launch_step(const BoundLaunch *bound, int step);

// Leaves its outputs in the buffers. Only an oracle may be host code.
bool bound_run_oracle(const BoundLaunch *bound, Error *error);

Mismatch bound_inspect(const BoundLaunch *bound, Poison poison); // as memory_inspect()
