// Compiled code and the calls to make into it: all that a worker needs in order to launch.
#pragma once

#include "model/address_ranges.h"
#include "model/config.h"
#include "model/kernel_info.h"
#include "model/workload.h"

typedef struct {
    const void *image; // a cubin; NULL if there is nothing to run
    size_t size;
    Hash hash;         // of the image and of the kernels that are called in it
    bool is_host_code; // then it is a shared object that exports tune_reference(void **parameters)
    bool is_socket;    // unless there is none, and the call's `kernel` is the path of a socket
} Binary;

typedef struct {
    const char *kernel; // its name in the binary
    Shape shape;
    bool is_cooperative;
    Blob parameters;
    int parameter_count;
    const size_t *offsets; // of each parameter in the blob
} KernelCall;

// One kernel, or a pipeline of them.
typedef struct {
    Binary binary;
    int call_count;
    const KernelCall *calls;
} Launch;

// `kernels` describes each call's.
bool launch_uses_shared_memory(const Launch *launch, const KernelInfo *kernels);

typedef enum { COMPILER_AUTO, COMPILER_NVRTC, COMPILER_NVCC } Compiler;

typedef struct {
    Compiler compiler;
    double seconds;          // 0 if it came from the cache
    const char *error, *log; // the first error on one line, and all; NULL if it succeeded
} Compilation;

// A configuration, or the reference, at one size: compiled, and with its arguments evaluated.
typedef struct {
    Config config; // all NULL for the reference
    Workload workload;
    Launch launch;
    Compilation compilation; // unless it succeeded, there is no launch
} Runnable;

static inline bool runnable_is_reference(const Runnable *runnable) {
    return !runnable->config.shapes;
}

// Equal for two that launch the same code in the same way on the same amounts of memory, or
// on the same saved memory.
Hash runnable_key(const Runnable *runnable);
