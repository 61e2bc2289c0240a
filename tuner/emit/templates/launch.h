#ifndef TUNE_LAUNCH_1
#define TUNE_LAUNCH_1

/* cuda.h names parameters N, which many programs define. */
#pragma push_macro("N")
#undef N
#include <cuda.h>
#pragma pop_macro("N")
#include <cuda_runtime_api.h>
#include <pthread.h>

/* However many files and libraries include this, the program has one of each such variable. */
#define TUNE_ONE_COPY __attribute__((weak, visibility("default")))

enum { TUNE_MAX_DEVICES = 64, TUNE_SHARED_WITHOUT_OPT_IN = 48 * 1024 };
enum { TUNE_LOADED = 1, TUNE_OPTED_IN = 2 };

/* The driver's functions come through the runtime, so that the program needs no -lcuda. */
typedef struct {
    __typeof__(cuCtxGetCurrent) *current_context;
    __typeof__(cuDeviceGet) *device;
    __typeof__(cuLibraryLoadData) *load;
    __typeof__(cuLibraryGetKernel) *kernel;
    __typeof__(cuLibraryGetGlobal) *global;
    __typeof__(cuKernelGetFunction) *function;
    __typeof__(cuKernelGetAttribute) *get_attribute;
    __typeof__(cuKernelSetAttribute) *set_attribute;
    __typeof__(cuLaunchKernel) *launch;
} tune_driver;

/* Each `ready` is stored last, under the mutex, so a thread that sees it needs no lock. */
typedef struct {
    int ready, arch, sm_count, shared_limit;
    char name[256];
    tune_driver driver;
} tune_gpu;

typedef struct {
    int ready[TUNE_MAX_DEVICES];
    CUlibrary library;
    CUkernel kernels[TUNE_MAX_STEPS];
} tune_loaded;

typedef struct {
    int arch, step_count;
    const void *image;
    const char *const *kernels;
    tune_loaded *loaded;
} tune_code;

typedef union {
    unsigned char u8[4];
    unsigned short u16[4];
    unsigned u32[4];
    unsigned long long u64[4];
    float f32[4];
    double f64[4];
} tune_scalar;

TUNE_ONE_COPY pthread_mutex_t tune_mutex_1 = PTHREAD_MUTEX_INITIALIZER;
TUNE_ONE_COPY tune_gpu tune_gpus_1[TUNE_MAX_DEVICES];

/* First-time work is no part of a stream capture, and must not spoil one that is under way. */
static inline enum cudaStreamCaptureMode tune_begin_setup(void) {
    enum cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    pthread_mutex_lock(&tune_mutex_1);
    cudaThreadExchangeStreamCaptureMode(&mode);
    return mode;
}

static inline void tune_end_setup(enum cudaStreamCaptureMode mode) {
    cudaThreadExchangeStreamCaptureMode(&mode);
    pthread_mutex_unlock(&tune_mutex_1);
}

static inline void tune_import(const char *name, void *function, cudaError_t *status) {
    void *address = NULL;
    if (*status != cudaSuccess) return;
#if CUDART_VERSION >= 12050
    *status = cudaGetDriverEntryPointByVersion(name, &address, 12000, cudaEnableLegacyStream, NULL);
#else
    *status = cudaGetDriverEntryPoint(name, &address, cudaEnableLegacyStream, NULL);
#endif
    if (*status == cudaSuccess && !address) *status = cudaErrorInsufficientDriver;
    memcpy(function, &address, sizeof address);
}

static inline cudaError_t tune_describe_gpu(int ordinal, tune_gpu *gpu) {
    struct cudaDeviceProp properties;
    cudaError_t status = cudaGetDeviceProperties(&properties, ordinal);
    tune_import("cuCtxGetCurrent", &gpu->driver.current_context, &status);
    tune_import("cuDeviceGet", &gpu->driver.device, &status);
    tune_import("cuLibraryLoadData", &gpu->driver.load, &status);
    tune_import("cuLibraryGetKernel", &gpu->driver.kernel, &status);
    tune_import("cuLibraryGetGlobal", &gpu->driver.global, &status);
    tune_import("cuKernelGetFunction", &gpu->driver.function, &status);
    tune_import("cuKernelGetAttribute", &gpu->driver.get_attribute, &status);
    tune_import("cuKernelSetAttribute", &gpu->driver.set_attribute, &status);
    tune_import("cuLaunchKernel", &gpu->driver.launch, &status);
    if (status != cudaSuccess) return status;
    memcpy(gpu->name, properties.name, sizeof gpu->name);
    gpu->arch = 10 * properties.major + properties.minor;
    gpu->sm_count = properties.multiProcessorCount;
    gpu->shared_limit = (int)properties.sharedMemPerBlockOptin;
    __atomic_store_n(&gpu->ready, 1, __ATOMIC_RELEASE);
    return cudaSuccess;
}

/* The calling thread's device, with a context current. */
static inline cudaError_t tune_current_gpu(int *ordinal, tune_device *device) {
    cudaError_t status = cudaGetDevice(ordinal);
    if (status != cudaSuccess) return status;
    if (*ordinal >= TUNE_MAX_DEVICES) return cudaErrorInvalidDevice;
    tune_gpu *gpu = &tune_gpus_1[*ordinal];
    if (!__atomic_load_n(&gpu->ready, __ATOMIC_ACQUIRE)) {
        enum cudaStreamCaptureMode mode = tune_begin_setup();
        if (!gpu->ready) status = tune_describe_gpu(*ordinal, gpu);
        tune_end_setup(mode);
        if (status != cudaSuccess) return status;
    }
    device->name = gpu->name;
    device->arch = gpu->arch;
    device->sm_count = gpu->sm_count;
    CUcontext context = NULL;
    gpu->driver.current_context(&context);
    return context ? cudaSuccess : cudaSetDevice(*ordinal);
}

/* Describes the calling thread's device, for NAME_config(). */
static inline cudaError_t tune_current_device(tune_device *device) {
    int ordinal;
    return tune_current_gpu(&ordinal, device);
}

/* Opts in to all there is, so that launches at different sizes need not take turns. */
static inline CUresult tune_opt_in(const tune_gpu *gpu, int ordinal, CUkernel kernel) {
    CUdevice device = 0;
    int in_use = 0;
    CUresult result = gpu->driver.device(&device, ordinal);
    if (result != CUDA_SUCCESS) return result;
    result =
        gpu->driver.get_attribute(&in_use, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel, device);
    if (result != CUDA_SUCCESS) return result;
    return gpu->driver.set_attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                     gpu->shared_limit - in_use, kernel, device);
}

static inline CUresult tune_load(const tune_code *code, int ordinal, int level) {
    const tune_gpu *gpu = &tune_gpus_1[ordinal];
    tune_loaded *loaded = code->loaded;
    CUresult result = CUDA_SUCCESS;
    if (!loaded->library) {
        CUlibrary library = NULL;
        result = gpu->driver.load(&library, code->image, NULL, NULL, 0, NULL, NULL, 0);
        if (result == CUDA_SUCCESS) loaded->library = library;
    }
    for (int i = 0; i < code->step_count && result == CUDA_SUCCESS; i++) {
        CUfunction function; /* asking for it makes a lazy driver load it now */
        if (!loaded->kernels[i])
            result = gpu->driver.kernel(&loaded->kernels[i], loaded->library, code->kernels[i]);
        if (result == CUDA_SUCCESS) result = gpu->driver.function(&function, loaded->kernels[i]);
        if (result == CUDA_SUCCESS && level == TUNE_OPTED_IN)
            result = tune_opt_in(gpu, ordinal, loaded->kernels[i]);
    }
    if (result == CUDA_SUCCESS) __atomic_store_n(&loaded->ready[ordinal], level, __ATOMIC_RELEASE);
    return result;
}

/* Here and below: the runtime numbers its errors as the driver does. */
static inline cudaError_t tune_prepare(const tune_code *code, int ordinal, int level) {
    int *ready = &code->loaded->ready[ordinal];
    if (__atomic_load_n(ready, __ATOMIC_ACQUIRE) >= level) return cudaSuccess;
    enum cudaStreamCaptureMode mode = tune_begin_setup();
    CUresult result = *ready >= level ? CUDA_SUCCESS : tune_load(code, ordinal, level);
    tune_end_setup(mode);
    return (cudaError_t)result;
}

/* `arguments` holds each step's, one list after another, each ended by NULL. */
static inline cudaError_t tune_run(const tune_code *code, int ordinal, const tune_plan *steps,
                                   void **arguments, cudaStream_t stream) {
    int level = TUNE_LOADED;
    for (int i = 0; i < code->step_count; i++)
        if (steps[i].shared + steps[i].static_shared > TUNE_SHARED_WITHOUT_OPT_IN)
            level = TUNE_OPTED_IN;
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
    if (!stream) stream = cudaStreamPerThread;
#endif
    cudaError_t status = tune_prepare(code, ordinal, level);
    for (int i = 0; i < code->step_count && status == cudaSuccess; i++) {
        tune_shape shape;
        tune_publish(&steps[i], shape.grid, shape.block, &shape.shared);
        status = (cudaError_t)tune_gpus_1[ordinal].driver.launch(
            (CUfunction)code->loaded->kernels[i], shape.grid[0], shape.grid[1], shape.grid[2],
            shape.block[0], shape.block[1], shape.block[2], (unsigned)shape.shared, stream,
            arguments, NULL);
        while (*arguments++) {
        }
    }
    return status;
}

static inline cudaError_t tune_fill(const tune_code *code, int ordinal, const char *symbol,
                                    const void *data, size_t bytes, cudaStream_t stream) {
    CUdeviceptr address = 0;
    size_t room = 0;
    cudaError_t status = tune_prepare(code, ordinal, TUNE_LOADED);
    if (status != cudaSuccess) return status;
    enum cudaStreamCaptureMode mode = tune_begin_setup();
    status = (cudaError_t)tune_gpus_1[ordinal].driver.global(&address, &room, code->loaded->library,
                                                             symbol);
    tune_end_setup(mode);
    if (status != cudaSuccess) return status;
    return cudaMemcpyAsync((void *)(size_t)address, data, bytes < room ? bytes : room,
                           cudaMemcpyDefault, stream);
}

/* Serves older headers in the same file; see tune_fill_loadable(). */
static inline cudaError_t tune_fill_all(const tune_code *codes, const char *const *symbols,
                                        int count, const void *data, size_t bytes,
                                        cudaStream_t stream) {
    int ordinal = 0, loadable = 0;
    tune_device device = {NULL, 0, 0};
    cudaError_t status = tune_current_gpu(&ordinal, &device);
    for (int i = 0; i < count && status == cudaSuccess; i++) {
        if (!tune_can_load(device.arch, codes[i].arch)) continue;
        loadable++;
        if (symbols[i]) status = tune_fill(&codes[i], ordinal, symbols[i], data, bytes, stream);
    }
    return status == cudaSuccess && !loadable ? cudaErrorNoKernelImageForDevice : status;
}

static inline long long tune_within(long long value, long long least, long long most, int *failed) {
    if (value < least || value > most) *failed = 1;
    return value;
}

/* The nearest 16-bit float: half has 10 bits of fraction, bfloat16 has 7. Ties go to even. */
static inline unsigned short tune_narrow(double value, int fraction_bits) {
    unsigned long long bits;
    memcpy(&bits, &value, sizeof bits);
    int top = (1 << (15 - fraction_bits)) - 1, biased = (int)(bits >> 52 & 0x7ff);
    int exponent = biased - 1023 + top / 2;
    int shift = 52 - fraction_bits + (exponent < 1 ? 1 - exponent : 0);
    unsigned long long fraction = bits & ((1ULL << 52) - 1), narrow = 0;
    if (exponent >= top) {
        narrow = (unsigned long long)top << fraction_bits;
        if (biased == 0x7ff && fraction) narrow |= 1ULL << (fraction_bits - 1);
    } else if (shift < 54) {
        fraction |= 1ULL << 52;
        narrow = (fraction + (1ULL << (shift - 1)) - 1 + (fraction >> shift & 1)) >> shift;
        if (exponent > 1) narrow += (unsigned long long)(exponent - 1) << fraction_bits;
    }
    return (unsigned short)(bits >> 63 << 15 | narrow);
}

#endif

#ifndef TUNE_SYMBOLS_1
#define TUNE_SYMBOLS_1

/* A variable in one cubin. `name` is NULL if it has none. */
typedef struct {
    const char *name;
    const tune_target *target;
} tune_symbol;

/* Fills a variable, as far as `bytes` reach, in all the code that this device can load. */
static inline cudaError_t tune_fill_loadable(const tune_code *codes, const tune_symbol *symbols,
                                             int count, const void *data, size_t bytes,
                                             cudaStream_t stream) {
    int ordinal = 0, loadable = 0;
    tune_device device = {NULL, 0, 0};
    cudaError_t status = tune_current_gpu(&ordinal, &device);
    for (int i = 0; i < count && status == cudaSuccess; i++) {
        if (!tune_target_loads(*symbols[i].target, device.arch)) continue;
        loadable++;
        if (symbols[i].name)
            status = tune_fill(&codes[i], ordinal, symbols[i].name, data, bytes, stream);
    }
    return status == cudaSuccess && !loadable ? cudaErrorNoKernelImageForDevice : status;
}

#endif

#ifndef TUNE_CHECKS_1
#define TUNE_CHECKS_1

/* `devices` has a bit for each device on which a symbol has been set. */
static inline int tune_is_set(const unsigned long long *devices, int ordinal) {
    return (int)(__atomic_load_n(devices, __ATOMIC_ACQUIRE) >> ordinal & 1);
}

static inline cudaError_t tune_note_set(cudaError_t status, unsigned long long *devices) {
    int ordinal = 0;
    if (status == cudaSuccess) status = cudaGetDevice(&ordinal);
    if (status == cudaSuccess) __atomic_fetch_or(devices, 1ULL << ordinal, __ATOMIC_RELEASE);
    return status;
}

typedef int tune_entry_test(int entry, const long long *size, long long sm_count, tune_plan *step);

/* Whether a size is 0, none is negative, and the outputs are then empty under every entry. */
TUNE_INLINE int tune_has_no_work(const long long *size, int dimension_count,
                                 tune_entry_test *is_empty, int entry_count, int sm_count) {
    tune_plan step;
    long long least = 1;
    for (int i = 0; i < dimension_count; i++) least = tune_least(least, size[i]);
    if (least != 0) return 0;
    for (int entry = 0; entry < entry_count; entry++)
        if (!is_empty(entry, size, sm_count, &step)) return 0;
    return 1;
}

#endif

#ifndef TUNE_ATTRIBUTES_1
#define TUNE_ATTRIBUTES_1

typedef struct {
    unsigned cluster[3]; /* all 0 for none */
    int is_cooperative;
} tune_attributes;

typedef __typeof__(cuLaunchKernelEx) *tune_launcher;
TUNE_ONE_COPY tune_launcher tune_launcher_1;

static inline cudaError_t tune_get_launcher(tune_launcher *launcher) {
    cudaError_t status = cudaSuccess;
    *launcher = __atomic_load_n(&tune_launcher_1, __ATOMIC_ACQUIRE);
    if (*launcher) return status;
    enum cudaStreamCaptureMode mode = tune_begin_setup();
    tune_import("cuLaunchKernelEx", launcher, &status);
    if (status == cudaSuccess) __atomic_store_n(&tune_launcher_1, *launcher, __ATOMIC_RELEASE);
    tune_end_setup(mode);
    return status;
}

/* `list` has room for two. Returns how many it needs. */
static inline unsigned tune_list_attributes(const tune_attributes *wanted,
                                            CUlaunchAttribute *list) {
    unsigned count = 0;
    memset(list, 0, 2 * sizeof *list);
    if (wanted->cluster[0]) {
        list[count].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
        list[count].value.clusterDim.x = wanted->cluster[0];
        list[count].value.clusterDim.y = wanted->cluster[1];
        list[count++].value.clusterDim.z = wanted->cluster[2];
    }
    if (wanted->is_cooperative) {
        list[count].id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
        list[count++].value.cooperative = 1;
    }
    return count;
}

/* As tune_run(), with each step's attributes. */
static inline cudaError_t tune_run_with(const tune_code *code, int ordinal, const tune_plan *steps,
                                        void **arguments, cudaStream_t stream,
                                        const tune_attributes *attributes) {
    int level = TUNE_LOADED;
    for (int i = 0; i < code->step_count; i++)
        if (steps[i].shared + steps[i].static_shared > TUNE_SHARED_WITHOUT_OPT_IN)
            level = TUNE_OPTED_IN;
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
    if (!stream) stream = cudaStreamPerThread;
#endif
    tune_launcher launcher;
    cudaError_t status = tune_get_launcher(&launcher);
    if (status == cudaSuccess) status = tune_prepare(code, ordinal, level);
    for (int i = 0; i < code->step_count && status == cudaSuccess; i++) {
        tune_shape shape;
        CUlaunchAttribute list[2];
        tune_publish(&steps[i], shape.grid, shape.block, &shape.shared);
        unsigned count = tune_list_attributes(&attributes[i], list);
        CUlaunchConfig config = {
            shape.grid[0],  shape.grid[1],          shape.grid[2], shape.block[0], shape.block[1],
            shape.block[2], (unsigned)shape.shared, stream,        list,           count};
        status =
            (cudaError_t)launcher(&config, (CUfunction)code->loaded->kernels[i], arguments, NULL);
        while (*arguments++) {
        }
    }
    return status;
}

#endif

#ifndef TUNE_FP8_1
#define TUNE_FP8_1

/* The nearest finite fp8: e4m3 has 3 bits of fraction, e5m2 has 2. Ties go to even. */
static inline unsigned char tune_fp8(double value, int fraction_bits) {
    int largest = fraction_bits == 3 ? 0x7e : 0x7b, bits = 0;
    double rest = value < 0 ? -value : value, step = fraction_bits == 3 ? 1.0 / 512 : 1.0 / 65536;
    if (!(rest >= 0)) return fraction_bits == 3 ? 0x7f : 0x7e; /* NaN */
    while (bits < largest && (bits & 1 ? rest >= step / 2 : rest > step / 2)) {
        rest -= step;
        if (++bits % (1 << fraction_bits) == 0 && bits >> fraction_bits > 1) step *= 2;
    }
    return (unsigned char)(value < 0 ? 0x80 | bits : bits);
}

#endif
