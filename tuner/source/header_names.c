#include "source/header_names.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/file.h"

static const char *const SHARED_NAMES[] = {"tune_device", "tune_match", "tune_shape",
                                           "tune_current_device"};
static const char *const SHARED_PREFIXES[] = {"TUNE_MATCH_", "TUNE_TYPES_", "TUNE_LIMITS_",
                                              "TUNE_LAUNCH_"};
static const char *const FUNCTION_ENDINGS[] = {"_config", "_launch"}, TYPE_ENDING[] = "_config_t";
static const char *const INFIXES[] = {"_set_", "_fill_"};

bool follows_type(const Vocabulary *vocabulary, const CToken *start, const CToken *at) {
    static const char *const NOT_TYPES[] = {"return", "else",   "case",    "do",     "new",
                                            "delete", "sizeof", "typedef", "using",  "and",
                                            "or",     "not",    "public",  "defined"};
    const CToken *type = at - 1;
    while (type >= start &&
           (strchr("*&", *type->text) || traits_of(vocabulary, type) & TRAIT_SPECIFIER))
        type--;
    if (type < start || type->kind != C_WORD) return false;
    Traits traits = traits_of(vocabulary, type);
    if (traits & TRAIT_TYPE) return true;
    // In `a * b`, a need not be a type.
    return type == at - 1 && !traits && !c_token_is_any(type, NOT_TYPES, LENGTH(NOT_TYPES));
}

static Hash key_of(const char *name, size_t length) {
    return hash_bytes(HASH_START, name, length);
}

static bool contains(const HashIndex *index, const char *name, size_t length) {
    return hash_index_find(index, key_of(name, length), &(size_t){0});
}

// The length of the NAME of NAME_config(, NAME_launch( or NAME_config_t; else 0.
static size_t kernel_length(const CToken *word) {
    size_t length = strlen(word->text);
    for (size_t i = 0; i < LENGTH(FUNCTION_ENDINGS); i++)
        if (ends_with(word->text, FUNCTION_ENDINGS[i]) && c_token_is(word + 1, "("))
            return length - strlen(FUNCTION_ENDINGS[i]);
    return ends_with(word->text, TYPE_ENDING) ? length - strlen(TYPE_ENDING) : 0;
}

static bool is_shared_name(const CToken *word) {
    for (size_t i = 0; i < LENGTH(SHARED_PREFIXES); i++)
        if (starts_with(word->text, SHARED_PREFIXES[i])) return true;
    return c_token_is_any(word, SHARED_NAMES, LENGTH(SHARED_NAMES));
}

static bool has_form(const CToken *word) {
    for (size_t i = 0; i < LENGTH(FUNCTION_ENDINGS); i++)
        if (ends_with(word->text, FUNCTION_ENDINGS[i])) return true;
    for (size_t i = 0; i < LENGTH(INFIXES); i++)
        if (strstr(word->text, INFIXES[i])) return true;
    return ends_with(word->text, TYPE_ENDING) || is_shared_name(word);
}

// Of an object, a class or a namespace.
static bool is_member(const CToken *start, const CToken *at) {
    if (at - start < 2) return false;
    return c_token_is(at - 1, ".") || c_token_is(at - 1, "->") ||
           (c_token_is(at - 1, "::") && (at[-2].kind == C_WORD || c_token_is(at - 2, ">")) &&
            !at[-1].follows_space);
}

typedef LIST(const CToken *) Words;

// The words that have the form of the header's names, and that the source never declares.
static Words list_undeclared(const Pieces *pieces) {
    HashIndex declared = {0};
    Words words = {0};
    for (const Piece *piece = pieces->items; piece < pieces->items + pieces->count; piece++) {
        for (int i = 0; i < piece->declared.name_count; i++) {
            DeclaredName name = piece->declared.names[i];
            if (name.is_certain)
                hash_index_put(&declared, key_of(name.token->text, strlen(name.token->text)), 0);
        }
        CTokens tokens = piece->include ? (CTokens){0} : piece_operands(piece);
        for (const CToken *at = tokens.start; at < tokens.end; at++) {
            if (at->kind != C_WORD || !has_form(at)) continue;
            if (traits_of(pieces->vocabulary, at) ||
                follows_type(pieces->vocabulary, tokens.start, at))
                hash_index_put(&declared, key_of(at->text, strlen(at->text)), 0);
            else if (!is_member(tokens.start, at))
                LIST_PUSH(words, at);
        }
    }
    size_t count = 0;
    for (size_t i = 0; i < words.count; i++)
        if (!contains(&declared, words.items[i]->text, strlen(words.items[i]->text)))
            words.items[count++] = words.items[i];
    words.count = count;
    hash_index_free(&declared);
    return words;
}

// As the header spells it.
static Hash key_of_kernel(const char *kernel) {
    Hash key = key_of("_", isdigit((unsigned char)*kernel) != 0);
    for (const char *c = kernel; *c; c++) key = hash_bytes(key, is_word_character(*c) ? c : "_", 1);
    return key;
}

static bool is_ending(const char *text) {
    return name_index(text, FUNCTION_ENDINGS, LENGTH(FUNCTION_ENDINGS)) >= 0 ||
           strcmp(text, TYPE_ENDING) == 0;
}

// The uses of the kernel whose NAME starts the word, or 0.
static NameUses uses_by_kernel(const HashIndex *kernels, const char *word) {
    size_t uses = 0;
    for (const char *at = word + 1; !uses && (at = strchr(at, '_')); at++)
        if (is_ending(at) || starts_with(at, INFIXES[0]) || starts_with(at, INFIXES[1]))
            hash_index_find(kernels, key_of(word, at - word), &uses);
    return uses;
}

// A header may hold any other kernel too. A name that no spec confirms could be a library's, so
// device code that uses it is left to the compiler.
static HashIndex list_kernels(Words words, const char *spec_path) {
    Arena arena = {0};
    HashIndex kernels = {0};
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i]->text;
        size_t length = kernel_length(words.items[i]);
        if (!length) continue;
        bool has_spec = file_exists(arena_format(
            &arena, "%s/%.*s.json", path_folder(&arena, spec_path), (int)length, word));
        hash_index_put(&kernels, key_of(word, length), has_spec ? USED_BY_ANY_CODE : USED_BY_HOST);
    }
    hash_index_put(&kernels, key_of_kernel(path_stem(&arena, spec_path)), USED_BY_ANY_CODE);
    arena_free(&arena);
    return kernels;
}

bool header_names_find(const Pieces *pieces, const char *spec_path, HashIndex *names) {
    Words words = list_undeclared(pieces);
    HashIndex kernels = list_kernels(words, spec_path);
    bool is_sure = false;
    for (size_t i = 0; i < words.count; i++) {
        const CToken *word = words.items[i];
        bool is_pasted = word->in_directive && c_token_is(word - 1, "##"); // name##_launch
        NameUses uses = is_shared_name(word)                 ? USED_BY_ANY_CODE
                        : is_pasted && is_ending(word->text) ? USED_BY_HOST
                                                             : uses_by_kernel(&kernels, word->text);
        if (uses) hash_index_put(names, key_of(word->text, strlen(word->text)), uses);
        is_sure |= (uses & USED_BY_DEVICE) != 0;
    }
    hash_index_free(&kernels);
    free(words.items);
    return is_sure;
}
