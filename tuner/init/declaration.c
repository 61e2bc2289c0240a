#include "init/declaration.h"

#include <string.h>

#include "spec/types.h"

static bool is_qualifier(const CToken *word) {
    static const char *const QUALIFIERS[] = {"const",        "volatile",   "static",
                                             "extern",       "struct",     "restrict",
                                             "__restrict__", "__restrict", "__device__",
                                             "__constant__", "__shared__", "__grid_constant__"};
    return name_index(word->text, QUALIFIERS, LENGTH(QUALIFIERS)) >= 0;
}

static bool is_alignment(const CToken *word) {
    return (c_token_is(word, "__align__") || c_token_is(word, "alignas")) &&
           c_token_is(word + 1, "(");
}

static bool ends_with_name(CTokens tokens) {
    const CToken *last = tokens.end - 1;
    if (last <= tokens.start || last->kind != C_WORD || is_qualifier(last)) return false;
    return !c_token_is(last - 1, "::") && !c_token_is(last, "int") && !c_token_is(last, "long");
}

static void read_type(Arena *arena, CTokens tokens, Declaration *declaration) {
    CToken *kept = arena_allocate(arena, tokens.end - tokens.start + 1, sizeof *kept), *end = kept;
    for (const CToken *at = tokens.start; at < tokens.end; at++) {
        declaration->is_const |=
            c_token_is(at, "const") && !c_tokens_find((CTokens){tokens.start, at}, "*");
        if (is_alignment(at))
            at = c_token_closing(at + 1, tokens.end) - (at + 1 == tokens.end);
        else if (c_token_is(at, "*"))
            declaration->pointer_depth++;
        else if (!is_qualifier(at))
            *end++ = *at;
    }
    declaration->type_name = c_tokens_join(arena, (CTokens){kept, end});
    declaration->type = type_from_c_name(declaration->type_name);
}

Declaration declaration_of_type(Arena *arena, const Definitions *definitions, CTokens tokens) {
    Declaration declaration = {0};
    const char *expanded = definitions_expand(arena, definitions, tokens, NULL);
    read_type(arena, lex_code(arena, expanded), &declaration);
    declaration.is_certain = declaration.type && !strcmp(expanded, c_tokens_join(arena, tokens)) &&
                             !definitions_find_struct(definitions, declaration.type_name);
    return declaration;
}

Declaration declaration_read(Arena *arena, const Definitions *definitions, CTokens tokens) {
    Declaration declaration = {0};
    const CToken *default_value = c_tokens_find(tokens, "=");
    if (!default_value && !c_tokens_find(tokens, "union") && !c_tokens_find(tokens, "struct"))
        default_value = c_tokens_find(tokens, "{");
    if (default_value) tokens.end = default_value;
    const CToken *bracket = c_tokens_find(tokens, "[");
    if (bracket) {
        declaration.brackets = (CTokens){bracket, tokens.end};
        declaration.pointer_depth = 1;
        tokens.end = bracket;
    }
    if (tokens.end > tokens.start && ends_with_name(tokens))
        declaration.name = (--tokens.end)->text;
    Declaration type = declaration_of_type(arena, definitions, tokens);
    type.name = declaration.name;
    type.brackets = declaration.brackets;
    type.pointer_depth += declaration.pointer_depth;
    return type;
}

CTokens declared_alignment(CTokens tokens) {
    for (const CToken *at = tokens.start; at + 1 < tokens.end; at++)
        if (is_alignment(at)) return (CTokens){at + 2, c_token_closing(at + 1, tokens.end)};
    return (CTokens){0};
}

static bool takes_no_room(const CToken *first) {
    static const char *const WORDS[] = {";", "static", "typedef", "using", "friend", "template"};
    return name_index(first->text, WORDS, LENGTH(WORDS)) >= 0;
}

CTokens take_field(CTokens *body) {
    while (body->start < body->end) {
        const CToken *start = body->start, *at = start;
        if (c_token_is(start + 1, ":")) { // public:
            body->start += 2;
            continue;
        }
        bool is_function = false, has_value = false;
        for (; at < body->end && !c_token_is(at, ";"); at++) {
            has_value |= c_token_is(at, "=");
            is_function |=
                c_token_is(at, "operator") || (c_token_is(at, "(") && !has_value &&
                                               !is_alignment(at - 1) && !c_token_is(at + 1, "*"));
            if (at->kind == C_PUNCTUATOR && strspn(at->text, "([{"))
                at = c_token_closing(at, body->end);
            if (at == body->end ||
                (is_function && c_token_is(at, "}") && !strspn(at[1].text, ",{")))
                break;
        }
        body->start = at + (at < body->end);
        bool is_enum = c_token_is(start, "enum") && c_token_is(at - 1, "}");
        if (!is_function && !is_enum && !takes_no_room(start)) return (CTokens){start, at};
    }
    return (CTokens){0};
}

CTokens take_declarator(Arena *arena, CTokens *list, CTokens *type) {
    CTokens item = c_tokens_take(list, ",");
    if (type->start)
        return lex_code(arena, arena_format(arena, "%s %s", c_tokens_join(arena, *type),
                                            c_tokens_join(arena, item)));
    *type = (CTokens){item.start, item.start};
    while (type->end + 1 < item.end && !c_token_is(type->end, "*") &&
           !strspn(type->end[1].text, "[={"))
        type->end++;
    return item;
}
