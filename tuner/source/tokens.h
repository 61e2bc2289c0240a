// Finds things in runs of tokens.
#pragma once

#include <string.h>

#include "source/lexer.h"

static inline bool c_token_is(const CToken *token, const char *text) {
    return strcmp(token->text, text) == 0;
}

static inline bool c_token_is_any(const CToken *token, const char *const *texts, size_t count) {
    return name_index(token->text, texts, count) >= 0;
}

// 1 for an opening bracket, -1 for a closing one, and 0 for any other token, < and > included.
static inline int c_token_nesting(const CToken *token) {
    char c = *token->text;
    return (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}');
}

// The bracket that closes the one at `open`, or `end`.
const CToken *c_token_closing(const CToken *open, const CToken *end);

// The token after the one at `at`, or after its closing bracket if it opens one; at most `end`.
const CToken *c_token_after(const CToken *at, const CToken *end);

// Removes and returns the tokens before the first `separator` outside brackets, and removes that.
// Only where it is a comma are < and > taken for brackets.
CTokens c_tokens_take(CTokens *list, const char *separator);

// The first place where `pattern`, whose tokens are separated by spaces, occurs; or NULL.
const CToken *c_tokens_find(CTokens tokens, const char *pattern);

char *c_tokens_join(Arena *arena, CTokens tokens); // spaced as a type would be
