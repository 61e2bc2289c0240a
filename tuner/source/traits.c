#include "source/traits.h"

#include <stdlib.h>

static const struct {
    Traits traits;
    const char *tokens;
} KEYWORDS[] = {
    {TRAIT_SPECIFIER,
     "static extern inline const volatile mutable register thread_local _Thread_local constinit "
     "explicit typename restrict __restrict __restrict__ __host__ __forceinline__ __noinline__ "
     "__inline __inline__ __inline_hint__ __extension__ _Noreturn final"},
    {TRAIT_SPECIFIER | TRAIT_KERNEL, "__global__"},
    {TRAIT_SPECIFIER | TRAIT_DEVICE, "__device__ __constant__ __shared__ __managed__"},
    {TRAIT_SPECIFIER | TRAIT_CONSTEXPR, "constexpr consteval"},
    {TRAIT_ATTRIBUTE, "__attribute__ __declspec alignas _Alignas __align__ __launch_bounds__ "
                      "__cluster_dims__ __maxnreg__ noexcept throw"},
    {TRAIT_TYPE, "void bool _Bool char short int long float double signed unsigned auto decltype "
                 "typeof __typeof__ __int128 wchar_t char16_t char32_t"},
    {TRAIT_TAG, "struct class union enum"},
    {TRAIT_STATEMENTS, "; { }"},
    {TRAIT_PASTES, "## __CONCAT"},
    {TRAIT_QUOTES, "# __STRING"},
    {TRAIT_LINE, "__LINE__"},
    {TRAIT_CALLER_LINE, "__builtin_LINE source_location"},
    {TRAIT_COUNTER, "__COUNTER__"},
    {TRAIT_NAMES_IN_STRINGS, "asm __asm __asm__ alias __alias__ dlsym"},
    {TRAIT_ACTS_OUTSIDE, "_Pragma __pragma friend constructor __constructor__"},
};

static Hash key_of(const CToken *token) {
    return hash_bytes(HASH_START, token->text, strlen(token->text));
}

static WordMeaning *meaning_of(const Vocabulary *vocabulary, Hash key) {
    size_t at;
    return hash_index_find(&vocabulary->positions, key, &at) ? &vocabulary->meanings.items[at]
                                                             : NULL;
}

Traits traits_of(const Vocabulary *vocabulary, const CToken *token) {
    const WordMeaning *meaning =
        token->kind == C_LITERAL ? NULL : meaning_of(vocabulary, key_of(token));
    if (!meaning) return 0;
    uintptr_t at = (uintptr_t)token->source;
    bool is_above_macro = !token->in_directive && at >= (uintptr_t)meaning->file_text &&
                          at < (uintptr_t)meaning->first_define;
    return meaning->as_keyword | (is_above_macro ? 0 : meaning->as_macro);
}

static bool is_unroll_pragma(const CToken *at, const CToken *end) {
    return end - at > 2 && c_token_is(at, "_Pragma") && starts_with(at[2].text, "\"unroll");
}

Traits traits_in(const Vocabulary *vocabulary, CTokens tokens) {
    Traits traits = 0;
    for (const CToken *at = tokens.start; at < tokens.end; at++)
        if (!is_unroll_pragma(at, tokens.end)) traits |= traits_of(vocabulary, at);
    return traits & INHERITED_TRAITS;
}

const CToken *skip_specifier(const Vocabulary *vocabulary, const CToken *at, const CToken *end) {
    if (c_token_is(at, "[") && c_token_is(at + 1, "[")) return c_token_after(at, end);
    Traits traits = traits_of(vocabulary, at);
    bool is_macro_for_one =
        (traits & (TRAIT_MACRO | TRAIT_MORE_THAN_SPECIFIERS | TRAIT_TYPE)) == TRAIT_MACRO;
    if (!is_macro_for_one && !(traits & (TRAIT_SPECIFIER | TRAIT_ATTRIBUTE))) return NULL;
    bool has_arguments =
        traits & (TRAIT_ATTRIBUTE | TRAIT_TAKES_ARGUMENTS) && c_token_is(at + 1, "(");
    return has_arguments && at + 1 < end ? c_token_after(at + 1, end) : at + 1;
}

CTokens macro_body(CTokens define) {
    const CToken *next = define.start + 3;
    if (next >= define.end) return (CTokens){define.end, define.end};
    bool has_parameters = c_token_is(next, "(") && !next->follows_space;
    return (CTokens){has_parameters ? c_token_after(next, define.end) : next, define.end};
}

bool opens_namespace(const CToken *start, const CToken *brace) {
    if (brace - start >= 2 && brace[-1].kind == C_LITERAL && c_token_is(brace - 2, "extern"))
        return true;
    for (const CToken *at = brace; at > start && !strchr(";{}", *at[-1].text); at--)
        if (c_token_is(at - 1, "namespace")) return true;
    return false;
}

static bool leaves_bracket_open(CTokens body) {
    int depth = 0;
    for (const CToken *at = body.start; at < body.end; at++) {
        int change = c_token_nesting(at);
        if (c_token_is(at, "{") && opens_namespace(body.start, at)) continue;
        if (change > 0 || depth) depth += change;
    }
    return depth > 0;
}

static Traits traits_of_body(const Vocabulary *vocabulary, CTokens body) {
    Traits traits = traits_in(vocabulary, body);
    for (const CToken *at = body.start; at < body.end;)
        if (!(at = skip_specifier(vocabulary, at, body.end)))
            return traits | TRAIT_MORE_THAN_SPECIFIERS;
    return traits;
}

static WordMeaning *add_meaning(Vocabulary *vocabulary, Hash key) {
    if (!meaning_of(vocabulary, key)) {
        hash_index_put(&vocabulary->positions, key, vocabulary->meanings.count);
        LIST_PUSH(vocabulary->meanings, (WordMeaning){0});
    }
    return meaning_of(vocabulary, key);
}

static void add_macro(Vocabulary *vocabulary, Define define) {
    const CToken *name = define.line.start + 2;
    WordMeaning *meaning = add_meaning(vocabulary, key_of(name));
    if (!meaning->as_macro) {
        meaning->file_text = define.file_text;
        meaning->first_define = name->source;
    }
    if (meaning->file_text != define.file_text) meaning->first_define = NULL;
    CTokens body = macro_body(define.line);
    meaning->as_macro |= TRAIT_MACRO | (body.start > name + 1 ? TRAIT_TAKES_ARGUMENTS : 0);
    vocabulary->hides_brackets |= leaves_bracket_open(body);
}

static void free_vocabulary(void *object) {
    Vocabulary *vocabulary = object;
    hash_index_free(&vocabulary->positions);
    free(vocabulary->meanings.items);
}

const Vocabulary *vocabulary_read(Arena *arena, const Define *defines, size_t count) {
    Vocabulary *vocabulary =
        arena_adopt(arena, arena_allocate(arena, 1, sizeof *vocabulary), free_vocabulary);
    for (size_t i = 0; i < LENGTH(KEYWORDS); i++)
        for (const char *at = KEYWORDS[i].tokens; *at; at += *at == ' ') {
            size_t length = strcspn(at, " ");
            add_meaning(vocabulary, hash_bytes(HASH_START, at, length))->as_keyword =
                KEYWORDS[i].traits;
            at += length;
        }
    for (size_t i = 0; i < count; i++) add_macro(vocabulary, defines[i]);
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (size_t i = 0; i < count; i++) {
            Traits traits = traits_of_body(vocabulary, macro_body(defines[i].line));
            WordMeaning *meaning = add_meaning(vocabulary, key_of(defines[i].line.start + 2));
            has_grown |= (traits & ~meaning->as_macro) != 0;
            meaning->as_macro |= traits;
        }
    }
    return vocabulary;
}
