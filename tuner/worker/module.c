#include "worker/module.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "worker/sanitizer_api.h"

static bool load_host_function(Module *module, const Binary *binary, Error *error) {
    // The file stays open: dlopen() would take a later one with the same number for this one.
    int fd = memfd_create("reference", MFD_CLOEXEC);
    if (fd < 0 || !write_all(fd, binary->image, binary->size))
        return FAIL(error, "cannot load the reference: %s", strerror(errno));
    void *library = dlopen(label_format("/proc/self/fd/%d", fd).text, RTLD_NOW);
    module->host_function = library ? dlsym(library, "tune_reference") : NULL;
    return module->host_function || FAIL(error, "cannot load the reference: %s", dlerror());
}

static bool load(Modules *modules, Module *module, const Binary *binary, bool is_traced,
                 Result *result) {
    if (!binary->image && !binary->is_socket) {
        result->kind = RESULT_NEEDS_CODE;
        return false;
    }
    modules_unload(modules, module);
    if (binary->is_host_code) {
        if (!binary->is_socket && !load_host_function(module, binary, &result->error)) return false;
    } else if (!CUDA(modules->card, cuModuleLoadData, &module->handle, binary->image)) {
        result->kind = RESULT_CANNOT_LOAD;
        return false;
    }
    if (is_traced && !sanitizer_patch(module->handle, &result->error)) {
        modules_unload(modules, module);
        return false;
    }
    module->hash = binary->hash;
    module->is_traced = is_traced;
    module->loaded_at = ++modules->clock;
    return true;
}

bool modules_get(Modules *modules, const Launch *launch, bool is_traced, Module **module,
                 Result *result) {
    *module = NULL;
    if (!launch->call_count) return true;
    Module *oldest = modules->slots;
    for (Module *slot = modules->slots; slot < modules->slots + MAX_MODULES; slot++) {
        if (slot->loaded_at && slot->is_traced == is_traced &&
            hash_equal(slot->hash, launch->binary.hash))
            *module = slot;
        if (slot->used_at < oldest->used_at) oldest = slot;
    }
    if (!*module && !load(modules, *module = oldest, &launch->binary, is_traced, result))
        return false;
    (*module)->used_at = ++modules->clock;
    return true;
}

void modules_unload(Modules *modules, Module *module) {
    if (!module) return;
    if (module->handle) CUDA_DO(modules->card, cuModuleUnload, module->handle);
    *module = (Module){0};
}
