#include "compile/with_nvrtc.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <nvrtc.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "compile/scratch.h"
#include "compile/signature.h"
#include "compile/standard_headers.h"

#define NVRTC_FUNCTIONS(X)                                                                         \
    X(Version)                                                                                     \
    X(GetErrorString)                                                                              \
    X(CreateProgram)                                                                               \
    X(DestroyProgram)                                                                              \
    X(AddNameExpression)                                                                           \
    X(CompileProgram)                                                                              \
    X(GetProgramLogSize) X(GetProgramLog) X(GetCUBINSize) X(GetCUBIN) X(GetLoweredName)

struct Nvrtc {
#define DECLARE(name) __typeof__(nvrtc##name) *(name);
    NVRTC_FUNCTIONS(DECLARE)
    // Its cache starts the driver, which takes longer than most compiles.
    bool has_own_cache;

    bool may_precompile;      // cleared after the first attempt
    Hash last_options;        // of the latest compile that succeeded
    Hash precompiled_options; // with other options, NVRTC would refuse the file
    int precompiled;          // open and unlinked, so that no kill leaves it behind
};

enum { OLDEST_VERSION = 1204, FIRST_VERSION_WITH_PCH = 1208, FIRST_VERSION_WITH_CACHE = 1209 };

// NVRTC opens this library by name alone, which fails outside the loader's search path.
static void load_builtins(Arena *arena, const char *nvrtc_path, int major, int minor) {
    const char *folder = path_folder(arena, nvrtc_path);
    dlopen(arena_format(arena, "%s/libnvrtc-builtins.so.%d.%d", folder, major, minor), RTLD_LAZY);
}

Nvrtc *nvrtc_load(Arena *arena, const Toolchain *toolchain, Error *error) {
    if (!toolchain->nvrtc) {
        error_set(error, ERROR_INPUT,
                  "NVRTC is not in %s; set CUDA_HOME to a CUDA Toolkit, version 12.4 or later",
                  toolchain->home);
        return NULL;
    }
    void *library = dlopen(toolchain->nvrtc, RTLD_LAZY);
    Nvrtc *nvrtc = arena_allocate(arena, 1, sizeof *nvrtc);
#define LOAD(name) &&(nvrtc->name = dlsym(library, "nvrtc" #name))
    if (!(library NVRTC_FUNCTIONS(LOAD))) {
        error_set(error, ERROR_INPUT, "cannot load NVRTC: %s", dlerror());
        return NULL;
    }
    int major = 0, minor = 0;
    nvrtc->Version(&major, &minor);
    if (100 * major + minor < OLDEST_VERSION) {
        error_set(error, ERROR_INPUT, "%s is version %d.%d; set CUDA_HOME to 12.4 or later",
                  toolchain->nvrtc, major, minor);
        return NULL;
    }
    nvrtc->has_own_cache = 100 * major + minor >= FIRST_VERSION_WITH_CACHE;
    nvrtc->may_precompile = 100 * major + minor >= FIRST_VERSION_WITH_PCH;
    load_builtins(arena, toolchain->nvrtc, major, minor);
    return nvrtc;
}

void nvrtc_warm_up(const Nvrtc *nvrtc) {
    const char *options[] = {"--minimal", "--no-cache"};
    nvrtcProgram program;
    if (nvrtc->CreateProgram(&program, "__global__ void k() {}", NULL, 0, NULL, NULL)) return;
    nvrtc->CompileProgram(program, nvrtc->has_own_cache ? 2 : 1, options);
    nvrtc->DestroyProgram(&program);
}

// --minimal saves parsing the declarations of textures, surfaces and the device runtime.
static bool needs_all_builtins(const Bundle *bundle, const char *text) {
    return bundle->header_count || !bundle->is_complete || strstr(text, "cuda") ||
           strstr(text, "tex") || strstr(text, "surf") || strstr(text, "<<<");
}

static nvrtcResult create_program(const Nvrtc *nvrtc, const CompileSetup *setup, const char *text,
                                  nvrtcProgram *program) {
    Words names = {0}, texts = {0};
    for (int i = 0; i < setup->device.header_count; i++) {
        LIST_PUSH(names, setup->device.names[i]);
        LIST_PUSH(texts, setup->device.texts[i]);
    }
    add_standard_headers(&names, &texts);
    nvrtcResult status = nvrtc->CreateProgram(program, text, path_name(setup->spec->source),
                                              names.count, texts.items, names.items);
    free(names.items);
    free(texts.items);
    return status;
}

static Words options_for(Arena *arena, const Nvrtc *nvrtc, const CompileSetup *setup,
                         const Unit *unit, const char *text) {
    Words options = {0};
    add_device_options(arena, &options, setup->spec, unit->arch);
    LIST_PUSH(options, arena_format(arena, "-I%s", setup->toolchain.include));
    LIST_PUSH(options, arena_format(arena, "-I%s/cccl", setup->toolchain.include));
    if (nvrtc->has_own_cache) LIST_PUSH(options, "--no-cache");
    if (!needs_all_builtins(&setup->device, text)) LIST_PUSH(options, "--minimal");
    return options;
}

static Hash hash_options(Words options) {
    Hash hash = HASH_START;
    for (size_t i = 0; i < options.count; i++) hash = hash_string(hash, options.items[i]);
    return hash;
}

// If this fails, the compiles are only slower.
static void precompile(Arena *arena, Nvrtc *nvrtc, const CompileSetup *setup, const char *start,
                       Words *options, const char *scratch) {
    nvrtc->may_precompile = false;
    nvrtcProgram program;
    if (scratch_free_bytes(arena, scratch) < FREE_BYTES_TO_PRECOMPILE ||
        !scratch_create(arena, scratch, &(Bundle){0}, &(Error){0}) ||
        create_program(nvrtc, setup, start, &program) != NVRTC_SUCCESS)
        return;
    const char *path = path_join(arena, scratch, "includes.pch");
    LIST_PUSH(*options, arena_format(arena, "--create-pch=%s", path));
    nvrtcResult status = nvrtc->CompileProgram(program, options->count--, options->items);
    nvrtc->DestroyProgram(&program);
    if (status == NVRTC_SUCCESS && (nvrtc->precompiled = open(path, O_RDONLY | O_CLOEXEC)) >= 0)
        nvrtc->precompiled_options = hash_options(*options);
    scratch_remove(scratch);
}

// Returns what must go before the source. Precompiling takes longer than a compile, so it starts
// at the second compile with the same options.
static const char *use_precompiled(Arena *arena, Nvrtc *nvrtc, const CompileSetup *setup,
                                   Words *options, const char *scratch) {
    if (!*setup->leading_includes) return "";
    const char *start = arena_format(arena, "%s#pragma nv_hdrstop\n", setup->leading_includes);
    Hash key = hash_options(*options);
    if (nvrtc->may_precompile && hash_equal(key, nvrtc->last_options))
        precompile(arena, nvrtc, setup, start, options, scratch);
    if (!hash_equal(key, nvrtc->precompiled_options)) return "";
    LIST_PUSH(*options, arena_format(arena, "--use-pch=/proc/self/fd/%d", nvrtc->precompiled));
    LIST_PUSH(*options, "--pch-messages=false");
    return start;
}

static nvrtcResult compile_program(Arena *arena, const Nvrtc *nvrtc, const Unit *unit,
                                   Words options, nvrtcProgram program) {
    for (int i = 0; i < unit->kernel_count; i++) {
        nvrtc->AddNameExpression(program, unit->kernels[i]);
        nvrtc->AddNameExpression(program, signature_probe(arena, unit->kernels[i]));
    }
    return nvrtc->CompileProgram(program, options.count, options.items);
}

static CompileResult collect_image(Arena *arena, const Nvrtc *nvrtc, const Unit *unit,
                                   nvrtcProgram program) {
    CompileResult result = {.state = RESULT_BUILT};
    nvrtc->GetCUBINSize(program, &result.image_size);
    char *image = arena_allocate(arena, result.image_size + 1, 1);
    nvrtc->GetCUBIN(program, image);
    result.image = image;
    for (int i = 0; i < unit->kernel_count; i++) {
        const char *name = "";
        nvrtc->GetLoweredName(program, unit->kernels[i], &name);
        result.kernels[i] = arena_string(arena, name);
        nvrtc->GetLoweredName(program, signature_probe(arena, unit->kernels[i]), &name);
        result.signatures[i] = signature_from_probe(arena, name);
    }
    return result;
}

static CompileResult collect_log(Arena *arena, const Nvrtc *nvrtc, nvrtcResult status,
                                 nvrtcProgram program) {
    size_t size = 0;
    nvrtc->GetProgramLogSize(program, &size);
    char *log = arena_allocate(arena, size + 1, 1);
    nvrtc->GetProgramLog(program, log);
    return (CompileResult){.state = RESULT_REFUSED,
                           .log = *log ? log : nvrtc->GetErrorString(status)};
}

CompileResult nvrtc_compile(Arena *arena, Nvrtc *nvrtc, const CompileSetup *setup, const Unit *unit,
                            const char *scratch) {
    const char *text = unit_text(arena, unit, &setup->device);
    Words options = options_for(arena, nvrtc, setup, unit, text);
    const char *start = use_precompiled(arena, nvrtc, setup, &options, scratch);
    arena_adopt(arena, options.items, free);
    nvrtcProgram program;
    nvrtcResult status = create_program(
        nvrtc, setup, arena_format(arena, "%s%s\n%s", start, text, SIGNATURE_PROBE_SOURCE),
        &program);
    if (status != NVRTC_SUCCESS) return result_fault(nvrtc->GetErrorString(status));

    status = compile_program(arena, nvrtc, unit, options, program);
    if (status == NVRTC_SUCCESS) nvrtc->last_options = hash_options(options);
    CompileResult result = status == NVRTC_SUCCESS ? collect_image(arena, nvrtc, unit, program)
                                                   : collect_log(arena, nvrtc, status, program);
    nvrtc->DestroyProgram(&program);
    return result;
}
