#include "emit/header.h"

#include <inttypes.h>
#include <string.h>

#include "base/embed.h"
#include "emit/header_parts.h"
#include "model/arch.h"

EMBED_FILE(LOOKUP_TEMPLATE, "tuner/emit/templates/lookup.h");
EMBED_FILE(LAUNCH_TEMPLATE, "tuner/emit/templates/launch.h");

// Compiled on its own, the header would draw warnings for the functions that nothing calls yet.
static const char ALLOW_UNUSED[] = "#if defined(__NVCC__)\n"
                                   "#pragma nv_diagnostic push\n"
                                   "#pragma nv_diag_suppress 177\n"
                                   "#elif defined(__clang__)\n"
                                   "#pragma clang diagnostic push\n"
                                   "#pragma clang diagnostic ignored \"-Wunused-function\"\n"
                                   "#endif\n\n";
static const char END_ALLOW_UNUSED[] = "#if defined(__NVCC__)\n"
                                       "#pragma nv_diagnostic pop\n"
                                       "#elif defined(__clang__)\n"
                                       "#pragma clang diagnostic pop\n"
                                       "#endif\n";

bool header_has_variants(const Spec *spec) {
    for (int i = 0; i < spec->layout.param_count; i++)
        if (param_is_compiled(&spec->params[i])) return true;
    return false;
}

// A block keeps its tuned shape, whose limits are the same on every architecture.
static void add_limits(Text *text) {
    Device any = arch_device("", 0, 0, 0);
    text_append(text, "#ifndef TUNE_LIMITS_1\n#define TUNE_LIMITS_1\n\n"
                      "static inline int tune_shape_is_legal(const tune_plan *plan) {\n"
                      "    return plan->shared >= 0");
    for (int axis = 0; axis < 3; axis++)
        text_printf(text, " &&\n           plan->grid[%d] >= 1 && plan->grid[%d] <= %" PRId64, axis,
                    axis, any.max_grid[axis]);
    text_append(text, ";\n}\n\nstatic inline long long tune_shared_limit(int arch) {\n"
                      "    switch (arch) {\n");
    for (size_t i = 0; i < ARCH_SHARED_COUNT; i++)
        if (ARCH_SHARED[i].kib << 10 != any.shared_per_block)
            text_printf(text, "    case %d: return %d * 1024;\n", ARCH_SHARED[i].arch,
                        ARCH_SHARED[i].kib);
    text_printf(text, "    default: return %" PRId64 " * 1024;\n    }\n}\n\n#endif\n\n",
                any.shared_per_block >> 10);
}

// A program that compiles its own kernel may well have `#define TILE 16` or `#define N 1024`.
static bool may_be_macro(const Spec *spec, const char *name) {
    return strpbrk(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") ||
           name_index(name, spec->layout.param_names, spec->layout.param_count) >= 0;
}

static void add_refill_note(Text *text, const Section *section) {
    for (size_t i = 0; i < section->file->count; i++) {
        const char *refill = section->file->entries[i].audit.refill;
        if (refill)
            text_printf(text,
                        "/* Warning: entry %zu is right only if %s is refilled before each "
                        "launch. */\n",
                        i, c_string(section->arena, refill));
    }
}

// The variants that the user's build has to compile in place of embedded code.
static void add_variants_note(Text *text, const Section *section) {
    const Spec *spec = section->spec;
    const char **variants = arena_allocate(section->arena, section->file->count, sizeof *variants);
    text_printf(text,
                "/* A shape is right only for the kernel compiled with the params that come with "
                "it.\n   %s_config() may ask for these:\n",
                section->name);
    for (size_t i = 0; i < section->file->count; i++) {
        Text line = {0};
        for (int p = 0; p < spec->layout.param_count; p++) {
            if (!param_is_compiled(&spec->params[p])) continue;
            text_printf(&line, " %s=", spec->layout.param_names[p]);
            value_append(&line, section->file->entries[i].config.params[p]);
        }
        variants[i] = text_finish(&line, section->arena);
        if (name_index(variants[i], variants, i) < 0)
            text_printf(text, "    %s\n", c_comment(section->arena, variants[i]));
    }
    text_append(text, "*/\n");
}

// The guard covers the contents, so that two different kernels of one name clash out loud.
static void add_guarded(Text *text, const Section *section) {
    const CNames *names = &section->user_names;
    Label hash = hash_label(hash_string(HASH_START, section->text.data));
    text_printf(text, "/* ---- %s ---- */\n\n", section->name);
    add_refill_note(text, section);
    if (!section->code && header_has_variants(section->spec)) add_variants_note(text, section);
    text_printf(text, "#ifndef TUNE_%s_%.12s\n#define TUNE_%s_%.12s\n", section->name, hash.text,
                section->name, hash.text);
    for (int i = 0; i < names->count; i++)
        if (may_be_macro(section->spec, names->names[i]))
            text_printf(text, "#pragma push_macro(\"%s\")\n#undef %s\n", names->names[i],
                        names->names[i]);
    text_printf(text, "\n%s", section->text.data);
    for (int i = 0; i < names->count; i++)
        if (may_be_macro(section->spec, names->names[i]))
            text_printf(text, "#pragma pop_macro(\"%s\")\n", names->names[i]);
    text_append(text, "#endif\n\n");
}

static bool add_kernel(Arena *arena, Text *text, const HeaderKernel *kernel, Error *error) {
    Section section = {.arena = arena,
                       .kernel = kernel,
                       .spec = kernel->spec,
                       .file = &kernel->file,
                       .code = kernel->code,
                       .name = c_identifier(arena, kernel->spec->name)};
    bool ok = true;
    if (kernel->spec->is_captured)
        header_add_captured(&section);
    else
        ok = header_add_lookup(&section, error) &&
             (!kernel->code || header_add_launch(&section, error));
    if (ok) add_guarded(text, &section);
    text_free(&section.text);
    return ok || FAIL_WITHIN(error, "%s", kernel->spec->path);
}

static bool check_names(Arena *arena, const HeaderKernel *kernels, int count, Error *error) {
    const char **names = arena_allocate(arena, count, sizeof *names);
    for (int i = 0; i < count; i++) {
        names[i] = c_identifier(arena, kernels[i].spec->name);
        int twin = name_index(names[i], names, i);
        if (twin >= 0)
            return FAIL(error, "%s and %s would both define %s_config; rename one",
                        kernels[twin].spec->path, kernels[i].spec->path, names[i]);
    }
    return true;
}

static void add_banner(Arena *arena, Text *text, const HeaderKernel *kernels, int count) {
    text_append(text, "/* Generated by `tune header`. Do not edit: tune again, or change the "
                      "config.\n\n");
    for (int i = 0; i < count; i++) {
        const char *name = c_identifier(arena, kernels[i].spec->name);
        text_printf(text, "   %s_config()", name);
        if (kernels[i].code) text_printf(text, " and %s_launch()", name);
        text_printf(text, ", from %zu tuned %s\n", kernels[i].tuned.count,
                    kernels[i].tuned.count == 1 ? "entry" : "entries");
    }
    text_append(text, "*/\n\n");
}

bool header_write(Text *text, const HeaderKernel *kernels, int count, Error *error) {
    Arena arena = {0};
    Text sections = {0};
    bool ok = check_names(&arena, kernels, count, error), any_embedded = false;
    for (int i = 0; ok && i < count; i++) {
        ok = add_kernel(&arena, &sections, &kernels[i], error);
        any_embedded |= kernels[i].code != NULL;
    }
    if (ok) {
        add_banner(&arena, text, kernels, count);
        text_append(text, ALLOW_UNUSED);
        text_printf(text, "%s\n", LOOKUP_TEMPLATE);
        add_limits(text);
        if (any_embedded) text_printf(text, "%s\n", LAUNCH_TEMPLATE);
        expr_append_c_helpers(text, text_string(&sections));
        text_append(text, text_string(&sections));
        text_append(text, END_ALLOW_UNUSED);
    }
    text_free(&sections);
    arena_free(&arena);
    return ok;
}
