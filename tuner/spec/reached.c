#include "spec/reached.h"

#include "source/reach_hash.h"
#include "spec/macros.h"
#include "spec/options.h"

// Whether an option may have this in it, as written or through a param's value. Paths do not
// count, since they differ between machines.
static bool options_contain(const Spec *spec, const char *part) {
    for (int i = 0; i < spec->option_count; i++) {
        const char *option = spec->options[i];
        if (starts_with(option, OPTION_INCLUDE_FILE)) option = OPTION_INCLUDE_FILE;
        if (!starts_with(option, OPTION_INCLUDE_FOLDER) && strstr(option, part)) return true;
    }
    for (const Param *param = spec->params; param < spec->params + spec->layout.param_count;
         param++)
        for (uint32_t i = 0; param->in_options && i < param->listed.count; i++)
            if (param->listed.items[i].kind == VALUE_STRING &&
                strstr(param->listed.items[i].string, part))
                return true;
    return false;
}

static ReachOptions device_options(Arena *arena, const Spec *spec, const char *roots) {
    return (ReachOptions){
        spec->files,
        spec->file_count,
        .roots = roots,
        .macros = macros_of_any_compile(arena, spec),
        // Then NVRTC takes what looks like host code for device code.
        .runs_host_code = options_contain(spec, "default-device") ||
                          options_contain(spec, "device-as-default-execution-space"),
        .has_pre_includes = options_contain(spec, "-include") || options_contain(spec, "-optf") ||
                            options_contain(spec, "--options-file"),
    };
}

static Hash hash_device_code(Arena *arena, const Spec *spec) {
    Text roots = {0};
    for (int i = 0; i < spec->layout.step_count; i++)
        text_printf(&roots, "%s\n", spec->steps[i].kernel);
    if (spec->reference.kind == REFERENCE_KERNEL)
        text_printf(&roots, "%s\n", spec->reference.step.kernel);
    ReachOptions options = device_options(arena, spec, text_finish(&roots, arena));
    return reach_hash(&options);
}

static Hash hash_host_code(Arena *arena, const Spec *spec) {
    const char *source = spec->reference.source;
    ReachOptions options = {
        spec->files,
        spec->file_count,
        .main_file = source_files_find(arena, spec->files, spec->file_count, source),
        .roots = spec->reference.step.kernel,
        .macros = macros_of_any_compile(arena, spec),
        .runs_host_code = true,
    };
    return hash_string(reach_hash(&options), ends_with(source, ".c") ? "C" : "C++");
}

Hash reached_hash(const Spec *spec) {
    if (!spec->files) return (Hash){0};
    if (hash_equal(*spec->reached_hash, (Hash){0})) {
        Arena arena = {0};
        Hash hash =
            hash_string(hash_device_code(&arena, spec), hash_label(spec->hash_of_uncopied).text);
        if (spec->reference.kind == REFERENCE_HOST)
            hash = hash_string(hash, hash_label(hash_host_code(&arena, spec)).text);
        *spec->reached_hash = hash;
        arena_free(&arena);
    }
    return *spec->reached_hash;
}

bool kernels_may_use(const Spec *spec, const char *const *kernels, int kernel_count,
                     const char *variable) {
    Arena arena = {0};
    Text roots = {0};
    for (int i = 0; i < kernel_count; i++) text_printf(&roots, "%s\n", kernels[i]);
    ReachOptions options = device_options(&arena, spec, text_finish(&roots, &arena));
    options.ignores_libraries = true;
    bool may_use = reach_may_use(&options, variable);
    arena_free(&arena);
    return may_use;
}
