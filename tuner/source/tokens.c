#include "source/tokens.h"

static const char *closer_of(const CToken *open) {
    static const char *const OPENERS[] = {"(", "[", "{", "<"};
    static const char *const CLOSERS[] = {")", "]", "}", ">"};
    int kind = name_index(open->text, OPENERS, LENGTH(OPENERS));
    return kind < 0 ? NULL : CLOSERS[kind];
}

const CToken *c_token_closing(const CToken *open, const CToken *end) {
    const char *closer = closer_of(open);
    int depth = 0;
    for (const CToken *at = open; closer && at < end; at++) {
        depth += c_token_is(at, open->text) - c_token_is(at, closer);
        if (!depth) return at;
    }
    return end;
}

const CToken *c_token_after(const CToken *at, const CToken *end) {
    for (int depth = 0; at < end;) {
        depth += c_token_nesting(at++);
        if (depth <= 0) break;
    }
    return at;
}

CTokens c_tokens_take(CTokens *list, const char *separator) {
    const CToken *at = list->start;
    for (; at < list->end && !c_token_is(at, separator); at++) {
        bool is_angle = c_token_is(at, "<");
        if (!closer_of(at) || (is_angle && *separator != ',')) continue;
        const CToken *closing = c_token_closing(at, list->end);
        if (closing < list->end || !is_angle) at = closing - (closing == list->end);
    }
    CTokens item = {list->start, at};
    list->start = at + (at < list->end);
    return item;
}

static bool matches(const CToken *at, const CToken *end, const char *pattern) {
    for (; *pattern; at++) {
        size_t length = strcspn(pattern, " ");
        if (at == end || strncmp(at->text, pattern, length) != 0 || at->text[length]) return false;
        pattern += length + (pattern[length] == ' ');
    }
    return true;
}

const CToken *c_tokens_find(CTokens tokens, const char *pattern) {
    for (const CToken *at = tokens.start; at < tokens.end; at++)
        if (matches(at, tokens.end, pattern)) return at;
    return NULL;
}

char *c_tokens_join(Arena *arena, CTokens tokens) {
    Text text = {0};
    for (const CToken *at = tokens.start; at < tokens.end; at++) {
        bool follows_word = at > tokens.start && at[-1].kind != C_PUNCTUATOR;
        if (follows_word && (at->kind != C_PUNCTUATOR || c_token_is(at, "*")))
            text_append(&text, " ");
        text_append(&text, c_token_is(at, ",") ? ", " : at->text);
    }
    return text_finish(&text, arena);
}
