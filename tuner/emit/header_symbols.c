// NAME_set_SYMBOL(), and the check that keeps NAME_launch() from computing with a symbol that
// nobody has set: the program's own cudaMemcpyToSymbol() does not reach embedded code.
#include <inttypes.h>

#include "emit/header_arguments.h"
#include "emit/header_symbols.h"
#include "model/elf_file.h"
#include "source/outline.h"

// What the spec fills of a symbol, or 0 if that varies with the size or the entry.
static int64_t symbol_bytes(const Section *section, const Arg *arg) {
    int64_t common = 0, count;
    Error ignored;
    if (uses_any(arg->count, SLOT_GRID, SLOT_PARAMS - SLOT_GRID)) return 0;
    for (size_t i = 0; i < section->file->count; i++) {
        const ConfigEntry *entry = &section->file->entries[i];
        Bindings tuned =
            spec_bind(section->spec, &entry->size, 0, entry->config.params, entry->config.shapes);
        if (!expr_integer(arg->count, tuned.slots, &count, &ignored) || (i && count != common) ||
            count < 1 || count > INT32_MAX)
            return 0;
        common = count;
    }
    return common * arg->type.scalar.bytes * arg->type.lanes;
}

static void add_setters(Section *section, Cubins cubins, int position, const char *set_on,
                        CNames *setters) {
    const Arg *arg = &section->spec->args[position];
    const char *name = section->name, *type = header_pointee(&arg->type);
    const char *setter = c_names_claim(section->arena, setters,
                                       arena_format(section->arena, "%s_set_%s", name, arg->name));
    const char *partial = c_names_claim(
        section->arena, setters, arena_format(section->arena, "%s_fill_%s", name, arg->name));
    Text *text = &section->text;
    text_printf(
        text,
        "static inline cudaError_t %s(cudaStream_t stream, const %s *data, size_t bytes) {\n"
        "    static const tune_symbol symbols[] = {",
        partial, type);
    for (int i = 0; i < cubins.count; i++) {
        const char *symbol = section->code[cubins.entries[i]].variant->symbols[position];
        text_printf(text, "\n        {%s, &%s_tune_targets[%zu]},",
                    symbol ? c_string(section->arena, symbol) : "NULL", name, cubins.entries[i]);
    }
    text_printf(text,
                "};\n    cudaError_t status = tune_fill_loadable(%s_tune_codes, symbols, %d, data, "
                "bytes, stream);\n    return %s;\n}\n\n",
                name, cubins.count,
                set_on ? arena_format(section->arena, "tune_note_set(status, &%s)", set_on)
                       : "status");

    int64_t bytes = symbol_bytes(section, arg);
    Label amount = bytes ? label_format("%" PRId64, bytes) : label_format("(size_t)-1");
    if (!bytes) text_append(text, "/* `data` is as long as the variable. */\n");
    text_printf(text,
                "static inline cudaError_t %s(cudaStream_t stream, const %s *data) {\n"
                "    return %s(stream, data, %s);\n}\n\n",
                setter, type, partial, amount.text);
}

typedef struct {
    const char *name;
    int declared, initialised;
} Declarations;

static void count_declarations(void *context, TopLevel statement) {
    Declarations *found = context;
    if (c_tokens_find(statement.head, "extern") == statement.head.start) return;
    for (const CToken *at = statement.head.start, *end = statement.head.end; at < end; at++) {
        if (c_token_is(at, "(")) at = c_token_closing(at, end);
        if (at == end || !c_token_is(at, found->name)) continue;
        const CToken *after = at + 1;
        while (after < end && c_token_is(after, "[")) {
            after = c_token_closing(after, end);
            after += after < end;
        }
        found->declared++;
        found->initialised += c_token_is(after, "=") || c_token_is(after, "{");
    }
}

// A cubin does not tell `= 0` from no initialiser. Both sides of an #if are read, and must agree.
static bool has_initialiser(const Spec *spec, const char *name) {
    Arena arena = {0};
    Declarations found = {.name = strrchr(name, ':') ? strrchr(name, ':') + 1 : name};
    for (int i = 0; i < spec->file_count; i++)
        outline_visit(&arena, lex_code(&arena, spec->files[i].text), count_declarations, &found);
    arena_free(&arena);
    return found.declared && found.initialised == found.declared;
}

static bool starts_as_zeros(const Variant *variant, const char *name) {
    ElfFile file;
    if (!elf_open(variant->image, variant->image_size, &file, &(Error){0})) return true;
    for (size_t i = 0; i < file.symbol_count; i++) {
        ElfSymbol symbol = elf_symbol(&file, i);
        if (symbol.is_variable && strcmp(symbol.name, name) == 0)
            return !elf_symbol_is_nonzero(symbol);
    }
    return true;
}

static bool is_filled_with_zeros(const Fill *fill) {
    double value;
    return fill->kind == FILL_EXPRESSION && !uses_any(fill->expression, 0, SLOT_COUNT) &&
           expr_number(fill->expression, NULL, &value, &(Error){0}) && value == 0;
}

// Writes the word that has a bit for each device where the symbol is set, and returns its name; or
// NULL if no entry needs it set. The name covers the code, as that of the loaded code does.
static const char *add_set_check(Section *section, Cubins cubins, int position, Text *checks) {
    const Arg *arg = &section->spec->args[position];
    if ((arg->role != ROLE_IN && arg->role != ROLE_INOUT) || is_filled_with_zeros(&arg->fill) ||
        has_initialiser(section->spec, arg->name))
        return NULL;
    Text list = {0};
    for (size_t i = 0; i < section->file->count; i++) {
        const Variant *variant = section->code[i].variant;
        const char *symbol = variant->symbols[position];
        text_printf(&list, "%s%d", i ? ", " : "", symbol && starts_as_zeros(variant, symbol));
    }
    const char *needs = text_finish(&list, section->arena), *name = section->name;
    if (!strchr(needs, '1')) return NULL;
    const char *devices = arena_format(section->arena, "%s_tune_set_on_%.16s", name,
                                       hash_label(hash_string(cubins.hash, arg->name)).text);
    text_printf(&section->text,
                "/* %s_launch() gives cudaErrorInvalidSymbol until %s is set on its device. */\n"
                "TUNE_ONE_COPY unsigned long long %s;\n"
                "static const char %s_tune_needs_%d[] = {%s}; /* by entry */\n\n",
                name, c_comment(section->arena, arg->name), devices, name, position, needs);
    text_printf(checks,
                "    if (%s_tune_needs_%d[tune_entry] && !tune_is_set(&%s, tune_ordinal))\n"
                "        return cudaErrorInvalidSymbol;\n",
                name, position, devices);
    return devices;
}

const char *header_add_symbols(Section *section, Cubins cubins) {
    CNames setters = {0};
    Text checks = {0};
    for (int i = 0; i < section->spec->arg_count; i++)
        if (section->spec->args[i].is_symbol)
            add_setters(section, cubins, i, add_set_check(section, cubins, i, &checks), &setters);
    return text_finish(&checks, section->arena);
}
