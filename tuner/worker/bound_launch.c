#include "worker/bound_launch.h"

#include <sys/param.h>

#include "model/kernel_limits.h"
#include "worker/socket_reference.h"

static int attribute(Card *card, CUfunction function, CUfunction_attribute which) {
    int value = 0;
    CUDA_DO(card, cuFuncGetAttribute, &value, which, function);
    return value;
}

static KernelInfo describe(Card *card, CUfunction function) {
    KernelInfo info = {
        .registers = attribute(card, function, CU_FUNC_ATTRIBUTE_NUM_REGS),
        .static_shared = attribute(card, function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
        .local_bytes = attribute(card, function, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES),
        .max_threads = attribute(card, function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
    };
    for (int axis = 0; axis < 3 && card->device.arch >= FIRST_ARCH_WITH_CLUSTERS; axis++)
        info.cluster[axis] =
            attribute(card, function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH + axis);
    // The opt-in only raises a limit, so it is asked for in full.
    CUDA_DO(card, cuFuncSetAttribute, function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
            (int)(card->device.shared_per_block_optin - info.static_shared));
    return info;
}

bool bound_find_kernels(BoundLaunch *bound, Result *result) {
    Card *card = bound->memory->card;
    const Launch *launch = bound->launch;
    for (int i = 0; i < launch->call_count && !launch->binary.is_host_code; i++) {
        const KernelCall *call = &launch->calls[i];
        if (!CUDA(card, cuModuleGetFunction, &bound->functions[i], bound->module->handle,
                  call->kernel)) {
            result->kind = RESULT_CANNOT_LOAD;
            return false;
        }
        result->kernels[i] = describe(card, bound->functions[i]);
        if (!kernel_allows(&card->device, &result->kernels[i], &call->shape, call->is_cooperative,
                           &result->error))
            result->kind = RESULT_ILLEGAL;
    }
    return result->kind == RESULT_DONE;
}

bool bound_suggest_blocks(const BoundLaunch *bound, Result *result) {
    Card *card = bound->memory->card;
    for (int i = 0; i < bound->launch->call_count; i++)
        CUDA_DO(card, cuOccupancyMaxPotentialBlockSize, &(int){0}, &result->suggested_threads[i],
                bound->functions[i], NULL, bound->launch->calls[i].shape.shared, 0);
    return !card->failure;
}

// Pointers to each parameter in a relocated copy of the blob; `addresses` is by region.
static void **call_parameters(Arena *arena, const KernelCall *call, const uint64_t *addresses) {
    char *bytes = blob_relocate(arena, &call->parameters, addresses);
    void **parameters = arena_allocate(arena, call->parameter_count + 1, sizeof *parameters);
    for (int i = 0; i < call->parameter_count; i++) parameters[i] = bytes + call->offsets[i];
    return parameters;
}

static bool find_symbol(const BoundLaunch *bound, const Buffer *buffer, Result *result) {
    const Region *region = buffer->region;
    struct BoundSymbol *symbol = &bound->symbols[buffer->index];
    size_t room = 0;
    if (!region->symbol || !CUDA(bound->memory->card, cuModuleGetGlobal, &symbol->address, &room,
                                 bound->module->handle, region->symbol))
        return true;
    symbol->bytes = MIN(room, buffer->bytes);
    if (buffer->bytes <= room || region->only_fills_symbol) return true;
    result->kind = RESULT_SYMBOL_TOO_SMALL;
    return FAIL(&result->error, "symbol '%s' is %zu bytes in the spec and %zu in the source",
                region->name, buffer->bytes, room);
}

bool bound_relocate(Arena *arena, BoundLaunch *bound, Result *result) {
    DeviceMemory *memory = bound->memory;
    bound->symbols = arena_allocate(arena, memory->count, sizeof *bound->symbols);
    FOR_EACH_BUFFER(buffer, memory) {
        if (!find_symbol(bound, buffer, result)) return false;
    }
    if (!bound->module) return true;
    bound->key = hash_bytes(runnable_key(&(Runnable){.launch = *bound->launch}),
                            &bound->module->loaded_at, sizeof bound->module->loaded_at);
    bound->key = hash_bytes(bound->key, memory->addresses, memory->count * sizeof(uint64_t));
    uint64_t addresses[MAX_REGIONS];
    FOR_EACH_BUFFER(buffer, memory) {
        const Region *region = buffer->region;
        addresses[buffer->index] = region->symbol && region_is_saved(region)
                                       ? bound->symbols[buffer->index].address
                                       : memory->addresses[buffer->index];
    }
    for (int i = 0; i < bound->launch->call_count; i++)
        bound->parameters[i] = call_parameters(arena, &bound->launch->calls[i], addresses);
    return !memory->card->failure;
}

// A symbol's buffer mirrors the variable, so that it is filled and checked as any other is.
void bound_write_symbols(const BoundLaunch *bound) {
    FOR_EACH_BUFFER(buffer, bound->memory) {
        const struct BoundSymbol *symbol = &bound->symbols[buffer->index];
        card_copy(bound->memory->card, symbol->address, buffer->data, symbol->bytes);
    }
}

void bound_read_symbols(const BoundLaunch *bound) {
    FOR_EACH_BUFFER(buffer, bound->memory) {
        const struct BoundSymbol *symbol = &bound->symbols[buffer->index];
        if (!buffer->region->only_fills_symbol)
            card_copy(bound->memory->card, buffer->data, symbol->address, symbol->bytes);
    }
}

void bound_restore(const BoundLaunch *bound) {
    FOR_EACH_BUFFER(buffer, bound->memory) {
        if (buffer_changes_in_place(buffer) && !buffer->is_kept)
            buffer_restore(bound->memory->card, buffer);
        if (bound->memory->poisons_stored) buffer_poison_stored(bound->memory->card, buffer);
    }
    bound_write_symbols(bound);
}

static void run_on_host(const BoundLaunch *bound) {
    DeviceMemory *memory = bound->memory;
    Arena arena = {0};
    char *copies[MAX_REGIONS];
    uint64_t addresses[MAX_REGIONS];
    FOR_EACH_BUFFER(buffer, memory) {
        copies[buffer->index] = arena_allocate(&arena, 1, buffer->bytes);
        addresses[buffer->index] = (uintptr_t)copies[buffer->index];
        card_download(memory->card, copies[buffer->index], buffer->data, buffer->bytes);
    }
    FOR_EACH_BUFFER(buffer, memory) {
        const Blob *table = &buffer->region->initial.blob;
        if (table->size)
            memcpy(copies[buffer->index], blob_relocate(&arena, table, addresses), table->size);
    }
    if (!memory->card->failure)
        bound->module->host_function(call_parameters(&arena, bound->launch->calls, addresses));
    FOR_EACH_BUFFER(buffer, memory) {
        if (region_is_compared(buffer->region))
            card_upload(memory->card, buffer->data, copies[buffer->index], buffer->bytes);
    }
    arena_free(&arena);
}

void bound_launch_step(const BoundLaunch *bound, int step) {
    Card *card = bound->memory->card;
    const KernelCall *call = &bound->launch->calls[step];
    const int64_t *grid = call->shape.grid, *block = call->shape.block,
                  *cluster = call->shape.cluster;
    CUlaunchAttribute attributes[2];
    unsigned count = 0;
    if (cluster[0])
        attributes[count++] =
            (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                .value.clusterDim = {cluster[0], cluster[1], cluster[2]}};
    if (call->is_cooperative)
        attributes[count++] =
            (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
    CUlaunchConfig config = {
        grid[0],      grid[1],    grid[2], block[0], block[1], block[2], call->shape.shared,
        card->stream, attributes, count};
    CUDA_DO(card, cuLaunchKernelEx, &config, bound->functions[step], bound->parameters[step], NULL);
}

void bound_launch(const BoundLaunch *bound) {
    for (int step = 0; step < bound->launch->call_count; step++) bound_launch_step(bound, step);
}

bool bound_run_oracle(const BoundLaunch *bound, Error *error) {
    const Binary *binary = &bound->launch->binary;
    bound->memory->card->on_launching();
    if (binary->is_socket)
        return socket_reference_run(bound->memory, bound->launch->calls->kernel, error);
    (binary->is_host_code ? run_on_host : bound_launch)(bound);
    bound_read_symbols(bound);
    return true;
}

Mismatch bound_inspect(const BoundLaunch *bound, Poison poison) {
    bound_read_symbols(bound);
    return memory_inspect(bound->memory, poison);
}
