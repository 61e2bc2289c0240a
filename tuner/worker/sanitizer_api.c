// Some toolkits lack sanitizer.h, so the few signatures are spelled out here. 0 is success.
#include "worker/sanitizer_api.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "base/embed.h"
#include "base/file.h"
#include "base/nvidia_packages.h"
#include "base/process.h"

EMBED_FILE(trace_callbacks_image, "build/trace_callbacks.fatbin");

#define LIBRARY "libsanitizer-public.so"

static const struct {
    int instruction; // a Sanitizer_InstructionId
    const char *callback;
} PATCHES[] = {
    {3, "tune_on_global"},
    {4, "tune_on_shared"},
    {8, "tune_on_shuffle"},
    {14, "tune_on_async_copy"},
};

static void *library;
static Error why_not_loaded = {ERROR_REJECTED, "the Sanitizer API is in other use"};

static bool succeeded(int result, const char *function, Error *error) {
    return result == 0 || FAIL(error, "the Sanitizer API gave error %d from %s", result, function);
}

#define CALL(error, function, parameters, ...)                                                     \
    ((dlsym(library, function) || FAIL(error, LIBRARY " lacks " function)) &&                      \
     succeeded(((int(*) parameters)dlsym(library, function))(__VA_ARGS__), function, error))

// The toolkit keeps it beside the real compute-sanitizer, which bin/ has a script or a link for.
static void *open_library(Arena *arena) {
    const char *named = getenv("TUNE_SANITIZER_LIBRARY"), *home = getenv("CUDA_HOME");
    if (named) return *named ? dlopen(named, RTLD_NOW) : NULL;
    const char *tool = program_find(arena, "compute-sanitizer");
    tool = tool ? path_folder(arena, path_real(arena, tool)) : "/";
    const char *paths[] = {
        arena_format(arena, "%s/compute-sanitizer/" LIBRARY, home ? home : TUNE_CUDA_HOME),
        arena_format(arena, "%s/../compute-sanitizer/" LIBRARY, tool),
        arena_format(arena, "%s/" LIBRARY, tool),
        LIBRARY,
    };
    void *opened = NULL;
    for (size_t i = 0; i < LENGTH(paths) && !opened; i++) opened = dlopen(paths[i], RTLD_NOW);
    return opened ? opened : nvidia_packages_open(arena, LIBRARY);
}

static void ignore_event(void) {}

void sanitizer_load(void) {
    Arena arena = {0};
    library = open_library(&arena);
    arena_free(&arena);
    void *subscriber;
    if (!library)
        error_set(&why_not_loaded, ERROR_REJECTED,
                  LIBRARY " was not found; TUNE_SANITIZER_LIBRARY can name it");
    else if (!CALL(&why_not_loaded, "sanitizerSubscribe", (void **, void (*)(void), void *),
                   &subscriber, ignore_event, NULL))
        library = NULL;
}

bool sanitizer_patch(CUmodule module, Error *error) {
    static bool has_callbacks;
    if (!library) return FAIL(error, "%s", why_not_loaded.message);
    has_callbacks = has_callbacks || CALL(error, "sanitizerAddPatches", (const void *, CUcontext),
                                          trace_callbacks_image, NULL);
    bool ok = has_callbacks;
    for (size_t i = 0; ok && i < LENGTH(PATCHES); i++)
        ok = CALL(error, "sanitizerPatchInstructions", (int, CUmodule, const char *),
                  PATCHES[i].instruction, module, PATCHES[i].callback);
    return ok && CALL(error, "sanitizerPatchModule", (CUmodule), module);
}

bool sanitizer_attach(CUmodule module, CUfunction function, const char *name, CUdeviceptr state,
                      uint64_t *code, Error *error) {
    return CALL(error, "sanitizerSetCallbackData", (CUfunction, CUdeviceptr), function, state) &&
           CALL(error, "sanitizerGetFunctionPcAndSize",
                (CUmodule, const char *, uint64_t *, uint64_t *), module, name, code,
                &(uint64_t){0});
}
