#include "inject/cupti_api.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/nvidia_packages.h"
#include "inject/log.h"

Cupti cupti;

// By its bare name first, which also finds a copy that the program has loaded, as PyTorch does.
static void *open_library(Arena *arena, const char *name) {
    Dl_info self = {0};
    const char *beside = dladdr(&cupti, &self) ? path_folder(arena, self.dli_fname) : "/";
    const char *home = getenv("CUDA_HOME");
    const char *const roots[] = {home ? home : TUNE_CUDA_HOME, TUNE_CUDA_HOME, "/usr/local/cuda",
                                 arena_format(arena, "%s/../../share/tune/cuda", beside)};
    const char *const folders[] = {"lib64", "lib", "extras/CUPTI/lib64"};

    void *library = dlopen(name, RTLD_NOW);
    for (size_t i = 0; i < LENGTH(roots); i++)
        for (size_t k = 0; k < LENGTH(folders) && !library; k++)
            library = dlopen(arena_format(arena, "%s/%s/%s", roots[i], folders[k], name), RTLD_NOW);
    if (!library) library = dlopen(path_join(arena, beside, name), RTLD_NOW);
    return library ? library : nvidia_packages_open(arena, name);
}

bool cupti_load(Error *error) {
    Arena arena = {0};
    Label name = label_format("libcupti.so.%d", CUDA_VERSION / 1000);
    void *library = open_library(&arena, name.text);
    arena_free(&arena);
    if (!library)
        return FAIL(error,
                    "%s was not found; it comes with the CUDA Toolkit, and its folder can be "
                    "put in LD_LIBRARY_PATH",
                    name.text);
    const char *missing = NULL;
#define LOAD(function, ...)                                                                        \
    cupti.function = (__typeof__(cupti.function))dlsym(library, #function);                        \
    if (!cupti.function) missing = #function;
    INJECT_CUPTI_FUNCTIONS(LOAD)
    if (missing) return FAIL(error, "%s lacks %s", name.text, missing);
    Dl_info found;
    if (dladdr((void *)cupti.cuptiSubscribe, &found)) LOG("CUPTI is %s", found.dli_fname);
    return true;
}

bool cupti_succeeded(int result, const char *function, Error *error) {
    if (result == 0) return true;
    LOG("%s gave %d", function, result);
    if (error && result == RESULT_HAS_SUBSCRIBER)
        return FAIL(error, "a profiler or a debugger holds CUPTI, which serves one at a time");
    return error && FAIL(error, "%s gave CUPTI's error %d", function, result);
}
