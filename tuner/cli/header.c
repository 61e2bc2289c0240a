#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/committed.h"
#include "cli/options.h"
#include "compile/cubin.h"
#include "compile/pool.h"
#include "compile/signature.h"
#include "emit/depfile.h"
#include "emit/header.h"
#include "emit/progress.h"
#include "model/kernel_limits.h"

static const Option EMBED_OPTION = {
    .name = "--embed",
    .help = "add the compiled code and NAME_launch() (default with compile-time params)",
};

static const Option NO_EMBED_OPTION = {
    .name = "--no-embed",
    .help = "give only shapes and params, for a build that compiles its own variants",
};

static const Option ALLOW_STALE_OPTION = {
    .name = "--allow-stale",
    .help = "warn of a stale config and go on; an illegal or missing one is still refused",
};

static const Option DEPFILE_OPTION = {
    .name = "--depfile",
    .kind = OPTION_TEXT,
    .value_name = "FILE",
    .help = "with -o, also list the files that the header depends on, for Make or CMake",
};

static bool check_entry(const Arguments *arguments, const Committed *committed,
                        const ConfigEntry *entry, bool *is_stale, Error *error) {
    Arena *arena = arguments->arena;
    EntryFinding verdict = entry_check(arena, committed->spec, entry);
    if (verdict.state == ENTRY_OK) return true;
    *is_stale = verdict.state == ENTRY_STALE;
    const char *finding =
        arena_format(arena, "%s: the entry for %s is %s: %s\n  To fix it: %s", committed->path,
                     entry_describe(arena, entry), *is_stale ? "stale" : "illegal", verdict.reason,
                     command_to_fix(arguments, committed, entry));
    bool is_usable = *is_stale && entry_is_legal(committed->spec, entry);
    if (is_usable && option_given(arguments, &ALLOW_STALE_OPTION)) {
        progress_warn(finding);
        return true;
    }
    return FAIL_AS(error, ERROR_REJECTED, "%s\n  `tune check` lists every such entry.%s", finding,
                   is_usable ? " --allow-stale uses it unverified." : "");
}

// `is_stale` is by entry of the kernel's `file`.
static bool check_entries(const Arguments *arguments, const Committed *committed,
                          const HeaderKernel *kernel, bool *is_stale, Error *error) {
    if (committed->spec->is_captured && option_given(arguments, &EMBED_OPTION))
        return FAIL(error,
                    "--embed is not for %s: it is a capture, so its program already has the code",
                    committed->spec->name);
    if (committed->spec->capture_path && option_given(arguments, &EMBED_OPTION))
        return FAIL(error,
                    "--embed needs the kernel's \"args\", and %s has a capture in their place",
                    committed->spec->path);
    if (!committed->file.count)
        return FAIL_AS(error, ERROR_REJECTED, "%s is missing or has no entries; on a GPU, run: %s",
                       committed->path, command_to_tune(arguments, committed, NULL));
    const int *position = kernel->positions;
    for (size_t i = 0; i < committed->file.count; i++) {
        const ConfigEntry *entry = &committed->file.entries[i];
        bool stale = false;
        if (!check_entry(arguments, committed, entry, &stale, error)) return false;
        for (int k = 0; k <= entry->alternative_count; k++) is_stale[*position++] = stale;
    }
    for (size_t i = 0; i < kernel->file.count; i++) {
        const ConfigEntry *entry = &kernel->file.entries[i];
        if (entry->audit.refill)
            progress_warn(arena_format(
                arguments->arena, "%s for %s is right only if %s is refilled before each launch",
                committed->spec->name, entry_describe(arguments->arena, entry),
                entry->audit.refill));
    }
    return true;
}

static void stop_pool(void *pool) {
    compile_pool_stop(pool);
}

static bool await_code(CompilePool *pool, const Spec *spec, EntryCode *code, Error *error) {
    const Variant *variant = code->variant;
    if (!compile_pool_wait(pool, variant, error)) {
        if (error->kind == ERROR_NO_GPU) error->kind = ERROR_REJECTED; // no GPU is needed here
        return false;
    }
    if (variant->state == VARIANT_FAILED)
        return FAIL_AS(error, ERROR_REJECTED, "does not compile:\n%s", variant->log);
    for (int step = 0; step < spec->layout.step_count; step++) {
        CubinKernel kernel;
        if (!cubin_describe(variant->image, variant->image_size, variant->kernels[step], &kernel,
                            error))
            return false;
        code->steps[step] = kernel.info;
        code->target = kernel.target;
    }
    return true;
}

// The source has changed since a stale entry was verified, so the kernel may now take other
// parameters, or need more registers or shared memory than the entry's block leaves it.
static bool check_changed_code(Arena *arena, const Spec *spec, const ConfigEntry *entry,
                               const EntryCode *code, Error *error) {
    const Device *device = entry_sized_spec(arena, spec, entry).device;
    for (int i = 0; i < spec->layout.step_count; i++) {
        const Step *step = &spec->steps[i];
        if (!signature_check(code->variant, i, spec, step, error) ||
            !kernel_allows(device, &code->steps[i], &entry->config.shapes[i], step->is_cooperative,
                           error))
            return FAIL_AS(error, ERROR_REJECTED, "the stale entry is now illegal: %s",
                           error->message);
    }
    return true;
}

// Where the spec leaves the choice, the compiler that the entries were tuned with makes it.
static const Spec *with_tuned_compiler(Arena *arena, const HeaderKernel *kernel) {
    Spec *spec = arena_copy(arena, kernel->spec, sizeof *spec);
    const ConfigEntry *entries = kernel->file.entries;
    bool all_agree = true;
    for (size_t i = 0; i < kernel->file.count; i++)
        all_agree &= entries[i].compiler == entries[0].compiler;
    if (spec->compiler == COMPILER_AUTO && all_agree) spec->compiler = entries[0].compiler;
    return spec;
}

// The pool, which holds the images, lasts as long as the arena.
static bool compile_entries(Arena *arena, HeaderKernel *kernel, const bool *is_stale,
                            Error *error) {
    const ConfigFile *file = &kernel->file;
    long jobs = sysconf(_SC_NPROCESSORS_ONLN);
    if (jobs > (long)file->count) jobs = (long)file->count;
    CompilePool *pool = compile_pool_start(with_tuned_compiler(arena, kernel),
                                           jobs < MAX_COMPILERS ? (int)jobs : MAX_COMPILERS, error);
    if (!pool) return false;
    arena_adopt(arena, pool, stop_pool);

    EntryCode *code = arena_allocate(arena, file->count, sizeof *code);
    for (size_t i = 0; i < file->count; i++)
        code[i].variant =
            compile_pool_request(pool, file->entries[i].arch, file->entries[i].config);
    for (size_t i = 0; i < file->count; i++)
        if (!await_code(pool, kernel->spec, &code[i], error) ||
            (is_stale[i] &&
             !check_changed_code(arena, kernel->spec, &file->entries[i], &code[i], error)))
            return FAIL_WITHIN(error, "%s for %s (sm_%d)", kernel->spec->path,
                               entry_describe(arena, &file->entries[i]), file->entries[i].arch);
    kernel->code = code;
    return true;
}

typedef LIST(const char *) Paths;

static void add_input(Arena *arena, Paths *inputs, const char *path) {
    const char *real = path_real(arena, path);
    if (real && name_index(real, inputs->items, inputs->count) < 0) LIST_PUSH(*inputs, real);
}

static void add_inputs(Arena *arena, Paths *inputs, const Committed *committed) {
    const Spec *spec = committed->spec;
    add_input(arena, inputs, committed->path);
    add_input(arena, inputs, spec->path);
    for (int i = 0; i < spec->file_count; i++) add_input(arena, inputs, spec->files[i].path);
    for (int i = 0; i < spec->buffer_count; i++) {
        const char *patterns[] = {spec->buffers[i]->fill.file, spec->buffers[i]->expected.file};
        for (size_t k = 0; k < LENGTH(patterns); k++)
            for (size_t e = 0; patterns[k] && e < committed->file.count; e++)
                add_input(arena, inputs,
                          spec_data_path(arena, patterns[k], &committed->file.entries[e].size));
    }
}

static bool check_output(Arena *arena, const char *path, const Paths *inputs, Error *error) {
    const char *real = path ? path_real(arena, path) : NULL;
    if (!real || name_index(real, inputs->items, inputs->count) < 0) return true;
    return FAIL(error, "%s is one of the header's inputs; name another file", path);
}

static bool write_outputs(const Arguments *arguments, const Text *header, const Paths *inputs,
                          Error *error) {
    const char *output = option_text(arguments, &OUTPUT_OPTION);
    const char *depfile = option_text(arguments, &DEPFILE_OPTION);
    if (!output) {
        fwrite(header->data, 1, header->length, stdout); // main() reports a failure
        return true;
    }
    Text rules = {0};
    bool ok = check_output(arguments->arena, output, inputs, error) &&
              check_output(arguments->arena, depfile, inputs, error) &&
              (!depfile || (depfile_write(&rules, output, inputs->items, inputs->count, error) &&
                            file_replace(depfile, rules.data, rules.length, WRITE_QUICK, error))) &&
              file_replace(output, header->data, header->length, WRITE_QUICK, error);
    text_free(&rules);
    return ok;
}

// With other values of its compile-time params a tuned shape would compute the wrong thing, so it
// takes --no-embed to leave those to the user's build.
static bool should_embed(const Arguments *arguments, const Spec *spec) {
    return option_given(arguments, &EMBED_OPTION) ||
           (header_has_variants(spec) && !option_given(arguments, &NO_EMBED_OPTION));
}

static bool run_header(const Arguments *arguments, Error *error) {
    if (option_given(arguments, &EMBED_OPTION) && option_given(arguments, &NO_EMBED_OPTION))
        return FAIL(error, "--embed and --no-embed contradict each other; give one");
    if (option_given(arguments, &DEPFILE_OPTION) && !option_given(arguments, &OUTPUT_OPTION))
        return FAIL(error, "--depfile needs -o, which names the file that depends on the others");
    Arena *arena = arguments->arena;
    int count = 0;
    HeaderKernel *kernels = arena_allocate(arena, arguments->operand_count, sizeof *kernels);
    bool **is_stale = arena_allocate(arena, arguments->operand_count, sizeof *is_stale);
    Paths inputs = {0};
    Text header = {0};
    bool ok = true;
    for (int i = 0; ok && i < arguments->operand_count; i++) {
        if (name_index(arguments->operands[i], arguments->operands, i) >= 0) continue;
        Committed committed;
        ok = committed_open(arguments, arguments->operands[i], &committed, error);
        if (!ok) break;
        kernels[count] = header_kernel(arena, committed.spec, committed.file);
        is_stale[count] = arena_allocate(arena, kernels[count].file.count + 1, sizeof(bool));
        ok = check_entries(arguments, &committed, &kernels[count], is_stale[count], error);
        if (!ok) break;
        count++;
        add_inputs(arena, &inputs, &committed);
    }
    for (int i = 0; ok && i < count; i++)
        if (should_embed(arguments, kernels[i].spec))
            ok = compile_entries(arena, &kernels[i], is_stale[i], error);
    ok = ok && header_write(&header, kernels, count, error) &&
         write_outputs(arguments, &header, &inputs, error);
    text_free(&header);
    free(inputs.items);
    return ok;
}

const Command HEADER_COMMAND = {
    .name = "header",
    .operands = "KERNEL...",
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .summary = "Write a C header that looks up the committed configs; needs no GPU.",
    .details =
        "The header compiles as C99, C++11 and CUDA. NAME_config(&device, sizes...) gives\n"
        "the launch for a device and size, and says how good the match is. A config that is\n"
        "stale, illegal or missing is refused with exit 1.\n\n"
        "  tune header matmul -o tuned.h\n"
        "  tune header sgemm --no-embed -o tuned.h\n"
        "  tune header matmul sgemm --embed -o tuned.h --depfile tuned.d",
    .options = (const Option *const[]){&OUTPUT_OPTION, &EMBED_OPTION, &NO_EMBED_OPTION,
                                       &ALLOW_STALE_OPTION, &DEPFILE_OPTION, &CONFIGS_OPTION, NULL},
    .run = run_header,
};
