#include "spec/macros.h"

#include <stdlib.h>

#include "source/conditionals.h"
#include "source/standard_names.h"

// The position of the param whose macro this is, or -1.
static int param_named(const Spec *spec, const CToken *name) {
    int param = name_index(name->text, spec->layout.param_names, spec->layout.param_count);
    return param >= 0 && !spec->params[param].in_kernel_name ? param : -1;
}

// The macros that every compile has.
static void define_macros(Arena *arena, const Spec *spec, Conditionals *conditionals) {
    for (int i = 0; i < spec->layout.param_count; i++)
        if (!spec->params[i].in_kernel_name)
            conditionals_define(conditionals, spec->layout.param_names[i], TRUTH_MAYBE);
    bool has_kernel_tuner = spec->follows_kernel_tuner;
    for (int i = 0; i < spec->option_count; i++) {
        if (!starts_with(spec->options[i], "-D")) continue;
        char *name = arena_string(arena, spec->options[i] + strlen("-D"));
        name[strcspn(name, "=(")] = '\0';
        conditionals_define(conditionals, name, TRUTH_MAYBE);
        has_kernel_tuner |= strcmp(name, "kernel_tuner") == 0;
    }
    if (has_kernel_tuner) conditionals_define(conditionals, "kernel_tuner", TRUTH_ALWAYS);
}

const char *macros_of_any_compile(Arena *arena, const Spec *spec) {
    Text text = {0};
    for (int i = 0; i < spec->layout.param_count; i++) {
        Value list = spec->params[i].listed;
        for (const Value *value = list.items; value < list.items + list.count; value++) {
            if (value > list.items && value->kind == VALUE_INT) continue; // one stands for all
            text_printf(&text, "#define %s ", spec->layout.param_names[i]);
            value_append(&text, *value);
            text_append(&text, "\n");
        }
    }
    for (int i = 0; i < spec->option_count; i++) {
        if (!starts_with(spec->options[i], "-D")) continue;
        const char *name = spec->options[i] + strlen("-D"), *equals = strchr(name, '=');
        text_printf(&text, "#define %.*s %s\n", (int)strcspn(name, "="), name,
                    equals ? equals + 1 : "1");
    }
    return text_finish(&text, arena);
}

int macros_unroll_param(const Spec *spec, CTokens line) {
    const CToken *pragma = line.start + 1;
    if (!line.start->in_directive || !c_token_is(pragma, "pragma") ||
        !c_token_is(pragma + 1, "unroll"))
        return -1;
    return param_named(spec, pragma + 2 + c_token_is(pragma + 2, "("));
}

static bool check_directive(const Spec *spec, const char *path, const CToken *keyword,
                            Error *error) {
    bool defines = c_token_is(keyword, "define");
    if ((!defines && !c_token_is(keyword, "undef")) || param_named(spec, keyword + 1) < 0)
        return true;
    return FAIL(error,
                "%s:%d: this #%s overrides the param %s, whose values would not apply; %s "
                "between `#ifndef %s` and `#endif`",
                path, keyword->line, keyword->text, keyword[1].text,
                defines ? "put it" : "remove it, and put any default", keyword[1].text);
}

// Marks the headers that it includes outside any branch that is never compiled.
static bool check_file(Spec *spec, const SourceFile *file, bool *is_compiled, Error *error) {
    Arena arena = {0};
    Conditionals conditionals = {0};
    define_macros(&arena, spec, &conditionals);
    Lexer *lexer = lexer_open(&arena, file->text, LEX_STANDARD);
    bool ok = true;
    int next = 0;
    for (CTokens line; ok && lexer_next_line(lexer, &line);) {
        bool applies = conditionals_track(&conditionals, line) && line.start->in_directive;
        for (; next < file->include_count && file->includes[next].operand <= line.end->source;
             next++)
            if (applies && file->includes[next].is_directive && file->includes[next].file >= 0)
                is_compiled[file->includes[next].file] = true;
        int unrolled = macros_unroll_param(spec, line);
        if (unrolled >= 0) spec->params[unrolled].is_unroll_count = true;
        ok = !applies || check_directive(spec, file->path, line.start + 1, error);
    }
    conditionals_free(&conditionals);
    arena_free(&arena);
    return ok;
}

// A header of defaults is guarded too if its #include is.
static bool check_overrides(Arena *arena, Spec *spec, const SourceFiles *sources, Error *error) {
    int count = sources->device_count;
    bool *is_compiled = memset(arena_allocate(arena, count, 1), true, count);
    bool *is_checked = arena_allocate(arena, count, sizeof(bool));
    for (const SourceFile *file = sources->files; file < sources->files + count; file++)
        for (int i = 0; i < file->include_count; i++)
            if (file->includes[i].file > 0) is_compiled[file->includes[i].file] = false;
    for (int file = 0; file < count; file++) {
        if (!is_compiled[file] || is_checked[file]) continue;
        if (!check_file(spec, &sources->files[file], is_compiled, error)) return false;
        is_checked[file] = true;
        file = 0; // it may include an earlier one
    }
    return true;
}

static void add_words(HashIndex *words, const char *text) {
    Arena arena = {0};
    Lexer *lexer = lexer_open(&arena, text, LEX_STANDARD);
    for (CTokens line; lexer_next_line(lexer, &line);)
        for (const CToken *at = line.start; at < line.end; at++)
            if (at->kind == C_WORD || c_token_is(at, "##"))
                hash_index_put(words, hash_bytes(HASH_START, at->text, strlen(at->text)), 0);
    arena_free(&arena);
}

static bool has_word(const HashIndex *words, const char *word, size_t length) {
    return hash_index_find(words, hash_bytes(HASH_START, word, length), &(size_t){0});
}

// Options and params' values are source text too: -DWIDTH=2*TILE.
static HashIndex list_words(const Spec *spec, const SourceFiles *sources) {
    HashIndex words = {0};
    for (int i = 0; i < sources->device_count; i++) add_words(&words, sources->files[i].text);
    for (int i = 0; i < spec->option_count; i++) add_words(&words, spec->options[i]);
    if (spec->reference.step.kernel) add_words(&words, spec->reference.step.kernel);
    for (int i = 0; i < spec->layout.param_count; i++) {
        Value list = spec->params[i].listed;
        for (const Value *value = list.items; value < list.items + list.count; value++)
            if (value->kind == VALUE_STRING) add_words(&words, value->string);
    }
    return words;
}

// Where there is a ##, a word that starts the name could be pasted into it.
static bool is_mentioned(const HashIndex *words, const char *name) {
    for (size_t length = has_word(words, "##", 2) ? 1 : strlen(name); length <= strlen(name);
         length++)
        if (has_word(words, name, length)) return true;
    return false;
}

bool macros_examine(Spec *spec, const SourceFiles *sources, Error *error) {
    if (!spec->layout.param_count) return true;
    HashIndex words = list_words(spec, sources);
    for (int i = 0; i < spec->layout.param_count; i++) {
        const char *name = spec->layout.param_names[i];
        spec->params[i].is_macro = !spec->params[i].in_kernel_name &&
                                   (is_mentioned(&words, name) || macro_configures_toolkit(name));
    }
    hash_index_free(&words);
    Arena arena = {0};
    bool ok = check_overrides(&arena, spec, sources, error);
    arena_free(&arena);
    return ok;
}
