#include "compile/bundle.h"

#include <stdlib.h>
#include <string.h>

#include "source/standard_names.h"
#include "spec/options.h"

typedef struct {
    Arena *arena;
    const Spec *spec;
    bool *is_gathered; // by position in Spec.files
    LIST(const char *) names, texts;
    bool is_complete;
} Gatherer;

// With -lineinfo, the compilers copy a quotation mark into PTX unescaped.
char path_character_in_log(char c) {
    return c == '"' ? '\'' : c == '\n' ? ' ' : c;
}

void append_line_directive(Text *text, int line, const char *path) {
    text_printf(text, "#line %d \"", line);
    for (; *path; path++)
        text_printf(text, *path == '\\' ? "\\%c" : "%c", path_character_in_log(*path));
    text_append(text, "\"\n");
}

static void add_header(Gatherer *gatherer, const char *name, const char *text) {
    LIST_PUSH(gatherer->names, name);
    LIST_PUSH(gatherer->texts, text);
}

static bool is_hidden(const Spec *spec, int param) {
    return spec->params[param].is_macro &&
           !macro_configures_toolkit(spec->layout.param_names[param]);
}

// NVRTC ignores `#pragma push_macro`, so each param comes back from its spare definition.
static const char *add_library_header(Gatherer *gatherer, const char *from, Include include) {
    const Spec *spec = gatherer->spec;
    const char *const *params = spec->layout.param_names;
    Text text = {0};
    for (int i = 0; i < spec->layout.param_count; i++)
        if (is_hidden(spec, i) && !(include.is_system && spec->params[i].is_used_by_library))
            text_printf(&text, "#undef %s\n", params[i]);
    append_line_directive(&text, include.line, from);
    if (include.file < 0)
        text_printf(&text, "#include %.*s\n", include.length, include.operand);
    else
        text_printf(&text, "#include \"%s\"\n", spec->files[include.file].real_path);
    for (int i = 0; i < spec->layout.param_count; i++)
        if (is_hidden(spec, i))
            text_printf(&text, "#undef %s\n#define %s " SPARE_PREFIX "%s\n", params[i], params[i],
                        params[i]);

    const char *name = arena_format(gatherer->arena, "tune-library-%zu.h", gatherer->names.count);
    add_header(gatherer, name, text_finish(&text, gatherer->arena));
    return name;
}

static const char *redirect_includes(Gatherer *gatherer, int file);

static const char *add_user_header(Gatherer *gatherer, int file) {
    const char *name = arena_format(gatherer->arena, "tune-header-%d.h", file);
    if (!gatherer->is_gathered[file]) {
        gatherer->is_gathered[file] = true;
        add_header(gatherer, name, redirect_includes(gatherer, file));
    }
    return name;
}

static const char *redirect_includes(Gatherer *gatherer, int file) {
    const SourceFile *files = gatherer->spec->files, *source = &files[file];
    const char *at = source->text;
    Text out = {0};
    append_line_directive(&out, 1, source->path);
    for (int i = 0; i < source->include_count; i++) {
        Include include = source->includes[i];
        if (!include.is_directive) continue;
        gatherer->is_complete &= include.length > 0;
        if (!include.length) continue;
        // To `#pragma once`, a copy would be another file than the one that the library includes.
        include.is_system |= include.file >= 0 && files[include.file].is_shared_with_library;
        const char *header = include.is_system || include.file < 0
                                 ? add_library_header(gatherer, source->path, include)
                                 : add_user_header(gatherer, include.file);
        text_append_bytes(&out, at, include.operand - at);
        text_printf(&out, "\"%s\"", header);
        at = include.operand + include.length;
    }
    text_printf(&out, "%s%s", at, ends_with(at, "\n") ? "" : "\n");
    return text_finish(&out, gatherer->arena);
}

static bool options_reach_files(const Spec *spec) {
    static const char *const FLAGS[] = {"--pre-include", "-optf", "--options-file",
                                        OPTION_INCLUDE_FOLDERS};
    for (int i = 0; i < spec->option_count; i++)
        for (size_t flag = 0; flag < LENGTH(FLAGS); flag++)
            if (starts_with(spec->options[i], FLAGS[flag])) return true;
    return false;
}

Bundle bundle_gather(Arena *arena, const Spec *spec, const char *path) {
    Gatherer gatherer = {
        .arena = arena,
        .spec = spec,
        .is_gathered = arena_allocate(arena, spec->file_count, sizeof(bool)),
        .is_complete = !options_reach_files(spec),
    };
    int file = source_files_find(arena, spec->files, spec->file_count, path);
    Bundle bundle = {.main = redirect_includes(&gatherer, file)};
    bundle.header_count = gatherer.names.count;
    bundle.names = arena_adopt(arena, gatherer.names.items, free);
    bundle.texts = arena_adopt(arena, gatherer.texts.items, free);
    bundle.is_complete = gatherer.is_complete;
    bundle.hash = hash_string(HASH_START, bundle.main);
    for (int i = 0; i < bundle.header_count; i++)
        bundle.hash = hash_string(bundle.hash, bundle.texts[i]);
    return bundle;
}
