// What a kernel's body does with its threads and its buffers.
#pragma once

#include "init/extent.h"

typedef enum { ONE_THREAD_EACH, ONE_WARP_EACH, ONE_BLOCK_EACH } ThreadsPerItem;

typedef struct {
    int axis_count;
    ThreadsPerItem per_item[3];
    bool has_bounds_check; // on every axis, which shows how many threads are needed
    bool strides;          // over the grid, on every axis
} ThreadUsage;

// Sets body->axes. An axis with no bounds check takes an unused size, or a new one.
ThreadUsage usage_of_threads(KernelBody *body);

typedef struct {
    bool is_read, is_written, is_accumulated;
    bool is_passed_on;                  // to other code, such as a function
    bool is_per_block, has_other_index; // indexed by blockIdx.x, and by anything else
    Extent extent;                      // unknown if no index shows it
} BufferUsage;

BufferUsage usage_of_buffer(const KernelBody *body, const char *name);
