#include "tuning/start_gpu.h"

static void stop_gpu(void *gpu) {
    gpu_stop(gpu);
}

Gpu *start_gpu_for(Arena *arena, const Tunable *tunable, int card, const CheckOptions *options,
                   Error *error) {
    Gpu *gpu = gpu_start(&(GpuOptions){.card = card,
                                       .timeout = options->timeout,
                                       .cache = options->cache,
                                       .has_client = options->has_client,
                                       .addresses = tunable->addresses,
                                       .sleep = tunable_sleep,
                                       .context = (void *)tunable},
                         error);
    return gpu ? arena_adopt(arena, gpu, stop_gpu) : NULL;
}
