// NAME_launch(), with the code that it loads.
#include <inttypes.h>
#include <string.h>

#include "emit/header_arguments.h"
#include "emit/header_symbols.h"
#include "store/entry_state.h"

enum { WORDS_PER_LINE = 5 };

// As 64-bit words, which the driver wants aligned and a compiler reads quickly.
static void add_image(Section *section, int number, const Variant *variant) {
    Text *text = &section->text;
    text_printf(text, "static const unsigned long long %s_tune_image_%d[] = {", section->name,
                number);
    for (size_t at = 0; at < variant->image_size; at += 8) {
        uint64_t word = 0;
        size_t left = variant->image_size - at;
        memcpy(&word, (const char *)variant->image + at, left < 8 ? left : 8);
        text_printf(text, "%s%#" PRIx64 ",", at / 8 % WORDS_PER_LINE ? "" : "\n    ", word);
    }
    text_printf(text, "\n};\nstatic const char *const %s_tune_kernels_%d[] = {", section->name,
                number);
    for (int step = 0; step < section->spec->layout.step_count; step++)
        text_printf(text, "%s%s", step ? ", " : "",
                    c_string(section->arena, variant->kernels[step]));
    text_append(text, "};\n");
}

static Hash code_hash(const Section *section, size_t entry) {
    const Variant *variant = section->code[entry].variant;
    Hash hash = hash_bytes(HASH_START, &variant->image_hash, sizeof variant->image_hash);
    for (int step = 0; step < section->spec->layout.step_count; step++)
        hash = hash_string(hash, variant->kernels[step]);
    return hash;
}

static Cubins add_code(Section *section) {
    const char *name = section->name;
    Cubins cubins = {0, arena_allocate(section->arena, section->file->count, sizeof(size_t)),
                     HASH_START};
    Text codes = {0}, numbers = {0};
    HashIndex seen = {0};
    for (size_t i = 0; i < section->file->count; i++) {
        Hash hash = code_hash(section, i);
        size_t number = cubins.count;
        if (!hash_index_find(&seen, hash, &number)) {
            const char *state =
                arena_format(section->arena, "%s_tune_loaded_%.16s", name, hash_label(hash).text);
            hash_index_put(&seen, hash, number);
            add_image(section, cubins.count, section->code[i].variant);
            text_printf(&section->text, "TUNE_ONE_COPY tune_loaded %s;\n\n", state);
            text_printf(&codes, "    {%d, %d, %s_tune_image_%zu, %s_tune_kernels_%zu, &%s},\n",
                        section->code[i].target.arch, section->spec->layout.step_count, name,
                        number, name, number, state);
            cubins.entries[cubins.count++] = i;
            cubins.hash = hash_bytes(cubins.hash, &hash, sizeof hash);
        }
        text_printf(&numbers, "%s%zu", i ? ", " : "", number);
    }
    text_printf(&section->text,
                "static const tune_code %s_tune_codes[] = {\n%s};\n"
                "static const int %s_tune_code_of_entry[] = {%s};\n\n",
                name, text_finish(&codes, section->arena), name,
                text_finish(&numbers, section->arena));
    hash_index_free(&seen);
    return cubins;
}

// Cards before sm_90 are tuned only with clusters of one block, which need no attribute.
static void add_attributes(Section *section) {
    const Spec *spec = section->spec;
    text_printf(&section->text, "static const tune_attributes %s_tune_attributes[][%d] = {\n",
                section->name, spec->layout.step_count);
    for (size_t i = 0; i < section->file->count; i++) {
        const ConfigEntry *entry = &section->file->entries[i];
        text_append(&section->text, "    {");
        for (int step = 0; step < spec->layout.step_count; step++) {
            const int64_t *cluster = entry->arch < FIRST_ARCH_WITH_CLUSTERS
                                         ? (int64_t[3]){0}
                                         : entry->config.shapes[step].cluster;
            text_printf(&section->text, "%s{{%d, %d, %d}, %d}", step ? ", " : "", (int)cluster[0],
                        (int)cluster[1], (int)cluster[2], spec->steps[step].is_cooperative);
        }
        text_append(&section->text, "},\n");
    }
    text_append(&section->text, "};\n\n");
}

static void add_launch_body(Section *section, const char *symbol_checks,
                            const HeaderArguments *arguments) {
    const Spec *spec = section->spec;
    const char *name = section->name;
    Text *text = &section->text;
    text_printf(text,
                "    tune_plan tune_steps[%d];\n"
                "    tune_device tune_here = {NULL, 0, 0};\n"
                "    int tune_ordinal = 0, tune_entry = 0;\n"
                "    cudaError_t tune_status = tune_current_gpu(&tune_ordinal, &tune_here);\n"
                "    if (tune_status != cudaSuccess) return tune_status;\n"
                "    if (!%s_tune_find(&tune_here, tune_size, &tune_entry, tune_steps))\n"
                "        return cudaErrorInvalidConfiguration;\n",
                spec->layout.step_count, name);
    text_append(text, symbol_checks);
    text_append(text, arguments->statements);
    text_append(text, "    void *tune_arguments[] = {");
    for (int i = 0; i < spec->layout.step_count; i++) {
        for (int k = 0; k < spec->steps[i].arg_count; k++)
            text_printf(text, "%s, ", arguments->addresses[spec->steps[i].args[k]]);
        text_append(text, i + 1 < spec->layout.step_count ? "NULL, " : "NULL};\n");
    }
    bool has_attributes = has_launch_attributes(spec);
    text_printf(text,
                "    return tune_run%s(&%s_tune_codes[%s_tune_code_of_entry[tune_entry]], "
                "tune_ordinal,\n                    tune_steps, tune_arguments, stream",
                has_attributes ? "_with" : "", name, name);
    if (has_attributes) text_printf(text, ", %s_tune_attributes[tune_entry]", name);
    text_append(text, ");\n}\n\n");
}

bool header_add_launch(Section *section, Error *error) {
    const Spec *spec = section->spec;
    const char *symbol_checks = header_add_symbols(section, add_code(section));
    const char *empty_check = header_add_empty_check(section, error);
    if (!empty_check) return false;
    CNames scope = {1, {"stream"}};
    for (int i = 0; i < spec->arg_count; i++) // a parameter would hide a type of its name
        scope.names[scope.count++] = spec->args[i].type.c_name;
    SizeText sizes = section_sizes(section, &scope);
    HeaderArguments arguments = {0};
    if (!header_add_arguments(section, &scope, &arguments, error)) return false;
    if (has_launch_attributes(spec)) add_attributes(section);
    text_printf(&section->text,
                "static inline cudaError_t %s_launch(\n    cudaStream_t stream%s%s) {\n%s%s",
                section->name, sizes.parameters, arguments.parameters, sizes.gather, empty_check);
    add_launch_body(section, symbol_checks, &arguments);
    return true;
}
