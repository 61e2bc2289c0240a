#include "source/declared.h"

#include <stdlib.h>

// Each takes a block of host code that runs when the program starts.
static const char *const REGISTRATION_MACROS[] = {"PYBIND11_MODULE",
                                                  "TORCH_LIBRARY",
                                                  "TORCH_LIBRARY_IMPL",
                                                  "TORCH_LIBRARY_FRAGMENT",
                                                  "NB_MODULE",
                                                  "TEST",
                                                  "TEST_F"};

typedef struct {
    const Vocabulary *vocabulary;
    const CToken *end;
    Declared result;
    LIST(DeclaredName) names;
    bool has_type, is_alias, is_const, is_specialisation;
    bool awaits_tag, awaits_members, is_enum;
    bool may_be_device_code; // by a library's macro, or by a declaration in a class
    const CToken *name_end;  // of the last variable or function
    CTokens parameters;
    bool is_lost, is_deduced;
} DeclarationReader;

static void add_name(DeclarationReader *reader, const CToken *token, bool is_certain) {
    if (traits_of(reader->vocabulary, token) & TRAIT_MACRO) {
        reader->result.is_unclear = true;
        is_certain = false;
    }
    LIST_PUSH(reader->names, (DeclaredName){token, is_certain});
}

static const CToken *give_up(DeclarationReader *reader, const CToken *at) {
    reader->is_lost = true;
    return c_token_after(at, reader->end);
}

// From a < to the token after its >.
static const CToken *skip_angles(DeclarationReader *reader, const CToken *open) {
    int depth = 0;
    for (const CToken *at = open; at < reader->end && !c_token_is(at, "{");
         at = c_token_after(at, reader->end)) {
        if (c_token_is(at, "<") && c_token_is(at + 1, "<"))
            at++; // a shift
        else
            depth += c_token_is(at, "<") - c_token_is(at, ">");
        if (!depth) return at + 1;
    }
    return give_up(reader, open);
}

// Past one part of a name such as a::b<int>::~c.
static const CToken *skip_name_part(DeclarationReader *reader, const CToken *word) {
    return word + 1 < reader->end && c_token_is(word + 1, "<") ? skip_angles(reader, word + 1)
                                                               : word + 1;
}

static const CToken *next_name_part(const DeclarationReader *reader, const CToken *at) {
    if (at >= reader->end || !c_token_is(at, "::")) return NULL;
    at += 1 + (c_token_is(at + 1, "~") || c_token_is(at + 1, "template"));
    return at < reader->end && at->kind == C_WORD && !c_token_is(at, "operator") ? at : NULL;
}

// The first name in a declaration that has no type yet is its type; any other is declared.
static const CToken *read_name(DeclarationReader *reader, const CToken *first) {
    const CToken *last = first, *after = skip_name_part(reader, first);
    for (const CToken *part; (part = next_name_part(reader, after));)
        after = skip_name_part(reader, last = part);
    bool may_be_type = after->kind == C_WORD || (*after->text && strchr("*&", *after->text));
    if (!reader->has_type && may_be_type) {
        reader->has_type = reader->result.has_named_type = true;
        reader->may_be_device_code |= (traits_of(reader->vocabulary, first) & TRAIT_MACRO) != 0;
        return after;
    }
    bool is_certain =
        !may_be_type && !c_token_is(after, "::") && (reader->has_type || last > first);
    for (const CToken *part = first; part;
         part = next_name_part(reader, skip_name_part(reader, part)))
        add_name(reader, part, is_certain && part == last);
    reader->is_specialisation |= after > last + 1 && !c_token_is(after, "(");
    reader->may_be_device_code |= last > first || (may_be_type && !reader->awaits_tag);
    reader->is_lost |= !reader->has_type && last == first;
    if (!reader->awaits_tag) {
        reader->name_end = after;
        if (!reader->is_alias) reader->result.kind = DECLARES_VARIABLE;
    }
    reader->awaits_tag = false;
    return after;
}

static const CToken *read_parameters(DeclarationReader *reader, const CToken *open) {
    if (open != reader->name_end || strchr("*&(", *open[1].text)) return give_up(reader, open);
    const CToken *after = c_token_after(open, reader->end);
    reader->parameters = (CTokens){open + 1, after - 1};
    reader->awaits_members = false;
    if (!reader->is_alias) reader->result.kind = DECLARES_FUNCTION;
    return after;
}

static void add_enumerators(DeclarationReader *reader, CTokens list, bool is_certain) {
    bool is_value = false;
    for (const CToken *at = list.start; at < list.end; at = c_token_after(at, list.end)) {
        is_value = !c_token_is(at, ",") && (is_value || c_token_is(at, "="));
        if (is_value || at->kind != C_WORD) continue;
        add_name(reader, at, is_certain);
        reader->result.is_unclear |= c_token_is(at + 1, "("); // a library's macro
    }
}

// In C, the types and enumerators inside a struct are seen outside it.
static void add_inner_names(DeclarationReader *reader, CTokens members) {
    bool is_enum = false;
    for (const CToken *at = members.start; at < members.end; at++) {
        bool is_tag = traits_of(reader->vocabulary, at) & TRAIT_TAG && !c_token_is(at, "class");
        if (is_tag && at[1].kind == C_WORD && !skip_specifier(reader->vocabulary, at + 1, at + 2))
            add_name(reader, at + 1, false);
        if (is_enum && c_token_is(at, "{"))
            add_enumerators(reader, (CTokens){at + 1, c_token_closing(at, members.end)}, false);
        is_enum = c_token_is(at, "enum") || (is_enum && at->kind == C_WORD);
    }
}

static const CToken *read_braces(DeclarationReader *reader, const CToken *open) {
    const CToken *after = c_token_after(open, reader->end);
    CTokens inside = {open + 1, after > open + 1 ? after - 1 : after};
    if (reader->result.kind == DECLARES_FUNCTION) {
        reader->is_lost |= reader->result.body.start != NULL;
        reader->result.body = inside;
        reader->is_lost |= after < reader->end && !c_token_is(after, ";");
    } else if (reader->awaits_members && reader->is_enum) {
        add_enumerators(reader, inside, true);
    } else if (reader->awaits_members) {
        reader->result.kind = DECLARES_TYPE;
        reader->result.members = inside;
        add_inner_names(reader, inside);
    }
    reader->awaits_tag = reader->awaits_members = false;
    return after;
}

// A comma may part two variables or two template arguments.
static const CToken *read_initialiser(DeclarationReader *reader, const CToken *at) {
    for (bool may_declare = false; at < reader->end; at = c_token_after(at, reader->end)) {
        if (may_declare && at->kind == C_WORD && !reader->is_alias &&
            !(traits_of(reader->vocabulary, at) & KEYWORD_TRAITS))
            add_name(reader, at, c_token_is(at + 1, "="));
        reader->result.is_unclear |= may_declare && c_token_is(at, "(") && at[-1].kind != C_WORD;
        may_declare = c_token_is(at, ",") || (may_declare && !strchr("=<>", *at->text));
    }
    return at;
}

// Base classes, a trailing return type, or what a constructor initialises.
static const CToken *skip_to_braces(DeclarationReader *reader, const CToken *at) {
    bool initialises = c_token_is(at, ":") && reader->result.kind == DECLARES_FUNCTION;
    while (at < reader->end && (!c_token_is(at, "{") || (initialises && at[-1].kind == C_WORD)))
        at = c_token_after(at, reader->end);
    return at;
}

static const CToken *read_type_keyword(DeclarationReader *reader, const CToken *at, Traits traits) {
    reader->may_be_device_code |= reader->result.has_named_type;
    reader->has_type = true;
    reader->is_deduced |= c_token_is(at, "auto") || c_token_is(at, "decltype");
    if (traits & TRAIT_TAG) {
        reader->awaits_tag = reader->awaits_members = true;
        reader->is_enum |= c_token_is(at, "enum");
    }
    bool has_operand = strstr(at->text, "type") && c_token_is(at + 1, "("); // decltype, typeof
    return has_operand ? c_token_after(at + 1, reader->end) : at + 1;
}

static const CToken *read_operator(DeclarationReader *reader, const CToken *at) {
    for (at += 2; at < reader->end && !c_token_is(at, "(");) at++;
    reader->result.is_unclear = true;
    reader->name_end = at;
    return at;
}

static const CToken *read_word(DeclarationReader *reader, const CToken *at) {
    static const char *const UNCLEAR[] = {"namespace", "requires", "static_assert", "virtual",
                                          "asm",       "__asm",    "__asm__",       "try"};
    if (c_token_is_any(at, UNCLEAR, LENGTH(UNCLEAR))) return give_up(reader, at);
    if (c_token_is(at, "operator")) return read_operator(reader, at);
    if (c_token_is(at, "template")) {
        if (!c_token_is(at + 1, "<")) return at + 1;
        reader->is_specialisation |= c_token_is(at + 2, ">");
        return skip_angles(reader, at + 1);
    }
    if (c_token_is(at, "typedef")) {
        reader->is_alias = true;
    } else if (c_token_is(at, "using") || c_token_is(at, "concept")) {
        reader->is_alias = reader->has_type = true;
        reader->result.is_unclear |= at + 2 >= reader->end || !c_token_is(at + 2, "=");
    } else {
        return read_name(reader, at);
    }
    return at + 1;
}

static const CToken *read_part(DeclarationReader *reader, const CToken *at) {
    Traits traits = traits_of(reader->vocabulary, at);
    if (at->kind == C_WORD) reader->result.specifiers |= traits & INHERITED_TRAITS;
    reader->is_const |= c_token_is(at, "const") && !reader->name_end;
    const CToken *after = skip_specifier(reader->vocabulary, at, reader->end);
    if (after) return after;
    if (traits & (TRAIT_TYPE | TRAIT_TAG)) return read_type_keyword(reader, at, traits);
    if (at->kind == C_WORD) return read_word(reader, at);
    if (c_token_is(at, "(")) return read_parameters(reader, at);
    if (c_token_is(at, "{")) return read_braces(reader, at);
    if (c_token_is(at, "=")) return read_initialiser(reader, at);
    if (c_token_is(at, ":") || c_token_is(at, "->")) return skip_to_braces(reader, at);
    bool is_plain = *at->text == '"' || strchr("*&;", *at->text) ||
                    (c_token_is(at, "[") && reader->name_end) ||
                    (c_token_is(at, ",") && !reader->parameters.start);
    return is_plain ? c_token_after(at, reader->end) : give_up(reader, at);
}

// `Timer timer(start);` is written as a function's declaration is.
static bool may_be_variable(const DeclarationReader *reader, CTokens tokens) {
    if (reader->result.kind != DECLARES_FUNCTION) return reader->name_end && !reader->is_alias;
    CTokens list = reader->parameters;
    if (reader->result.body.start || list.start >= list.end) return false;
    for (const CToken *at = tokens.start; at < list.start; at++)
        if (c_token_is(at, "void") && at[1].kind == C_WORD) return false;
    return !(traits_of(reader->vocabulary, list.start) & KEYWORD_TRAITS) ||
           c_token_is(list.start + 1, "(");
}

static bool may_run_at_start(const DeclarationReader *reader, CTokens tokens) {
    CTokens members = reader->result.members;
    if (members.start && c_tokens_find(members, "inline") && c_tokens_find(members, "static"))
        return true;
    if (!may_be_variable(reader, tokens) || reader->result.specifiers & TRAIT_CONSTEXPR)
        return false;
    size_t words = 0; // one that has only its own names, keywords and numbers runs nothing
    for (const CToken *at = tokens.start; at < tokens.end; at++)
        words += at->kind == C_WORD && !(traits_of(reader->vocabulary, at) & KEYWORD_TRAITS);
    for (size_t i = 0; i < reader->names.count; i++) words -= reader->names.items[i].is_certain;
    return words > 0;
}

// Constructors and destructors have no type. Returns where the reading starts.
static const CToken *start_member(DeclarationReader *reader, const CToken *start,
                                  const CToken *class_name) {
    const CToken *at = start + c_token_is(start, "explicit");
    at += at < reader->end && c_token_is(at, "~");
    reader->has_type =
        at + 1 < reader->end && c_token_is(at, class_name->text) && c_token_is(at + 1, "(");
    return reader->has_type ? at : start;
}

Declared declared_read(Arena *arena, const Vocabulary *vocabulary, CTokens tokens,
                       const CToken *class_name) {
    if (c_token_is_any(tokens.start, REGISTRATION_MACROS, LENGTH(REGISTRATION_MACROS)) &&
        c_token_is(tokens.start + 1, "(") && !traits_of(vocabulary, tokens.start) &&
        c_token_is(c_token_after(tokens.start + 1, tokens.end), "{"))
        return (Declared){DECLARES_FUNCTION, .is_host_only = true, .may_run_at_start = true};

    DeclarationReader reader = {.vocabulary = vocabulary, .end = tokens.end};
    const CToken *at = class_name ? start_member(&reader, tokens.start, class_name) : tokens.start;
    while (at < tokens.end) at = read_part(&reader, at);
    reader.is_lost |=
        !reader.names.count || reader.result.specifiers & (TRAIT_STATEMENTS | TRAIT_PASTES);
    Declared result = reader.result;
    result.name_count = (int)reader.names.count;
    result.names = arena_copy(arena, reader.names.items, reader.names.count * sizeof *result.names);
    result.is_unclear |=
        reader.is_lost || (reader.is_specialisation && !(result.specifiers & TRAIT_KERNEL));
    result.is_host_only = result.kind != DECLARES_TYPE && !reader.may_be_device_code &&
                          !(result.specifiers & (TRAIT_KERNEL | TRAIT_DEVICE | TRAIT_CONSTEXPR)) &&
                          (result.kind == DECLARES_FUNCTION ||
                           !(reader.is_const || reader.is_enum || result.members.start));
    result.is_plain_host_function = result.kind == DECLARES_FUNCTION && result.is_host_only &&
                                    !reader.is_lost && !reader.is_deduced &&
                                    !reader.is_specialisation;
    result.may_run_at_start = may_run_at_start(&reader, tokens);
    free(reader.names.items);
    return result;
}

bool declaration_ends_at_brace(const Vocabulary *vocabulary, const CToken *start,
                               const CToken *open, const CToken *close) {
    const CToken *next = close + 1;
    bool starts_another = next->kind == C_WORD
                              ? !c_token_is(next, "catch")
                              : strchr("}~", *next->text) || c_token_is(next, "::") ||
                                    (c_token_is(next, "[") && c_token_is(next + 1, "["));
    const CToken *tag = NULL, *parameters_end = NULL;
    for (const CToken *at = start, *after; starts_another && at < open; at = after) {
        after = skip_specifier(vocabulary, at, open);
        if (after) continue;
        after = c_token_after(at, open);
        if (traits_of(vocabulary, at) & TRAIT_TAG && (at == start || !strchr("<,", *at[-1].text)))
            tag = at;
        if (tag && at > tag + 2 && c_token_is(at, "(") && !traits_of(vocabulary, at - 1))
            parameters_end = after;
    }
    return starts_another && (!tag || parameters_end == open);
}
