// What a token may stand for: a keyword for itself, and a macro for whatever is in any of its
// definitions, under any #if.
#pragma once

#include "base/hash.h"
#include "source/tokens.h"

typedef enum {
    // A macro takes these from the tokens that it expands to.
    TRAIT_KERNEL = 1 << 0,     // __global__
    TRAIT_DEVICE = 1 << 1,     // __device__, __constant__ and the like
    TRAIT_CONSTEXPR = 1 << 2,  // so device code may use it
    TRAIT_STATEMENTS = 1 << 3, // a semicolon or a brace
    TRAIT_PASTES = 1 << 4,     // ##
    TRAIT_QUOTES = 1 << 5,     // #, which keeps the spacing of its argument
    TRAIT_LINE = 1 << 6,       // __LINE__
    TRAIT_CALLER_LINE = 1 << 7,
    TRAIT_COUNTER = 1 << 8,
    TRAIT_NAMES_IN_STRINGS = 1 << 9, // as inline PTX has
    TRAIT_ACTS_OUTSIDE = 1 << 10,    // it matters even if what holds it is never used: _Pragma
    INHERITED_TRAITS = (1 << 11) - 1,

    TRAIT_SPECIFIER = 1 << 11, // static, const, __restrict__
    TRAIT_ATTRIBUTE = 1 << 12, // a specifier with arguments: __launch_bounds__
    TRAIT_TYPE = 1 << 13,      // int, auto
    TRAIT_TAG = 1 << 14,       // struct, class, union, enum
    KEYWORD_TRAITS = TRAIT_SPECIFIER | TRAIT_ATTRIBUTE | TRAIT_TYPE | TRAIT_TAG,

    TRAIT_MACRO = 1 << 15,
    TRAIT_TAKES_ARGUMENTS = 1 << 16,
    TRAIT_MORE_THAN_SPECIFIERS = 1 << 17,
} Traits;

typedef struct {
    CTokens line;
    const char *file_text;
} Define;

typedef struct {
    Traits as_keyword, as_macro;
    // If one file has all its definitions, the text above them, where it is not yet a macro.
    const char *file_text, *first_define;
} WordMeaning;

typedef struct {
    HashIndex positions; // in `meanings`
    LIST(WordMeaning) meanings;
    bool hides_brackets; // some macro opens one that it does not close, and not a namespace's
} Vocabulary;

const Vocabulary *vocabulary_read(Arena *arena, const Define *defines, size_t count);

Traits traits_of(const Vocabulary *vocabulary, const CToken *token);
Traits traits_in(const Vocabulary *vocabulary, CTokens tokens); // only the inherited ones

// If a specifier or an attribute starts at `at`, or a macro for those, the token after it; or NULL.
const CToken *skip_specifier(const Vocabulary *vocabulary, const CToken *at, const CToken *end);

CTokens macro_body(CTokens define);

// Whether the brace at `brace` opens a namespace or `extern "C"`, given the tokens from `start`.
bool opens_namespace(const CToken *start, const CToken *brace);
