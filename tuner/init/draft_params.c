#include <string.h>

#include "init/draft_state.h"

const char *draft_constant(DraftState *state, CTokens tokens) {
    return definitions_constant(state->arena, &state->definitions, tokens, state->params);
}

// Adds a number or a bool that is written out, or is a constant's name.
static void add_value(DraftState *state, cJSON *values, CTokens tokens) {
    Arena *arena = state->arena;
    const char *text = draft_constant(state, tokens);
    Value value = value_parse(arena, text ? text : c_tokens_join(arena, tokens));
    const Expr *expr = text ? expr_parse(arena, text, &(Scope){0}, &(Error){0}) : NULL;
    if (expr) expr_evaluate(expr, NULL, arena, &value, &(Error){0});
    if (!value_is_number(value)) return;

    const cJSON *listed;
    cJSON_ArrayForEach(listed, values) {
        Value other;
        if (value_from_json(arena, listed, &other) && value_equal(other, value)) return;
    }
    cJSON_AddItemToArray(values, value_to_json(value));
}

static bool mentions(const Definitions *definitions, CTokens tokens, const char *name, int depth) {
    for (const CToken *at = tokens.start; at < tokens.end; at++) {
        if (c_token_is(at, name)) return true;
        const Definition *inner =
            at->kind == C_WORD && depth ? definitions_find(definitions, at->text) : NULL;
        if (inner && mentions(definitions, inner->value, name, depth - 1)) return true;
    }
    return false;
}

// As in `#pragma unroll NAME`.
static bool directives_mention(CTokens code, const char *name) {
    Arena arena = {0};
    const char *text = code.start->source;
    Lexer *lexer = lexer_open(
        &arena, arena_format(&arena, "%.*s", (int)(code.end->source - text), text), LEX_STANDARD);
    bool is_found = false;
    for (CTokens line; !is_found && lexer_next_line(lexer, &line);)
        is_found = line.start->in_directive && c_tokens_find(line, name);
    arena_free(&arena);
    return is_found;
}

// In a file with one kernel, any macro is for that kernel, if only through a function it calls.
static bool concerns_kernel(const DraftState *state, const Definition *macro) {
    CTokens whole = {state->kernel->head.start, state->kernel->body.end};
    return mentions(&state->definitions, whole, macro->name, 2) ||
           directives_mention(whole, macro->name) ||
           (state->outline->kernel_count == 1 && c_tokens_find(state->source, macro->name));
}

static void add_macros(DraftState *state) {
    for (size_t i = 0; i < state->definitions.names.count; i++) {
        const Definition *macro = &state->definitions.names.items[i];
        if (!macro->is_default || !concerns_kernel(state, macro)) continue;
        cJSON *values = cJSON_CreateArray();
        add_value(state, values, macro->value);
        if (values->child)
            cJSON_AddItemToObject(state->params, macro->name, values);
        else
            cJSON_Delete(values);
    }
}

// The template argument at `position` in the next use of the kernel's name after *from.
static bool next_instance(const DraftState *state, int position, const CToken **from,
                          CTokens *item) {
    const char *whole = state->kernel->name, *colon = strrchr(whole, ':');
    const char *pattern = arena_format(state->arena, "%s <", colon ? colon + 1 : whole);
    const CToken *end = state->source.end;
    const CToken *use = c_tokens_find((CTokens){*from, end}, pattern);
    if (!use) return false;
    *from = use + 1;
    CTokens list = {use + 2, c_token_closing(use + 1, end)};
    for (int i = 0; i <= position; i++) *item = c_tokens_take(&list, ",");
    return true;
}

// Buffers take their types from it, so it is fixed rather than a param.
static const char *choose_type(DraftState *state, const char *name, int position,
                               CTokens fallback) {
    CTokens type = fallback, item;
    const CToken *from = state->source.start;
    while (!type.start && next_instance(state, position, &from, &item)) {
        Declaration given = declaration_of_type(state->arena, &state->definitions, item);
        if (given.type || definitions_find_struct(&state->definitions, given.type_name))
            type = item;
    }
    if (!type.start) type = lex_code(state->arena, "float");

    LIST_PUSH(state->definitions.names, (Definition){.name = name, .value = type});
    const char *text = c_tokens_join(state->arena, type);
    guesses_doubt(&state->guesses, NULL, "kernel: the template's %s is taken to be %s.", name,
                  text);
    return text;
}

static const char *add_template_parameter(DraftState *state, CTokens parameter, int position) {
    const CToken *equals = c_tokens_find(parameter, "=");
    CTokens fallback = equals ? (CTokens){equals + 1, parameter.end} : (CTokens){0}, item;
    const char *name = (equals ? equals : parameter.end)[-1].text;
    if (c_token_is(parameter.start, "typename") || c_token_is(parameter.start, "class"))
        return choose_type(state, name, position, fallback);

    cJSON *values = cJSON_CreateArray();
    add_value(state, values, fallback);
    const CToken *from = state->source.start;
    while (next_instance(state, position, &from, &item)) add_value(state, values, item);
    if (!values->child) {
        const char *guess = c_tokens_find(parameter, "bool") ? "true" : "32";
        cJSON_AddItemToArray(values, number_or_expression(state->arena, guess));
        guesses_doubt(&state->guesses, NULL, "params: the source gives %s no value; %s is a guess.",
                      name, guess);
    }
    cJSON_AddItemToObject(state->params, name, values);
    return name;
}

const char *draft_params(DraftState *state) {
    add_macros(state);
    Text name = {0};
    text_append(&name, state->kernel->name);
    CTokens list = state->kernel->template_parameters;
    for (int i = 0; list.start < list.end; i++) {
        const char *argument = add_template_parameter(state, c_tokens_take(&list, ","), i);
        text_printf(&name, "%s%s%s", i ? ", " : "<", argument, list.start < list.end ? "" : ">");
    }
    return text_finish(&name, state->arena);
}
