#include "init/definitions.h"

#include <stdlib.h>
#include <string.h>

#include "expr/expr.h"
#include "source/conditionals.h"

enum { MOST_EXPANSIONS = 256 };

typedef struct {
    Arena *arena;
    Definitions found;
    Conditionals conditionals;
} DefinitionReader;

const Definition *definitions_find(const Definitions *definitions, const char *name) {
    for (size_t i = definitions->names.count; i-- > 0;)
        if (strcmp(definitions->names.items[i].name, name) == 0)
            return &definitions->names.items[i];
    return NULL;
}

const StructDefinition *definitions_find_struct(const Definitions *definitions, const char *name) {
    if (strrchr(name, ':')) name = strrchr(name, ':') + 1;
    for (size_t i = 0; i < definitions->structs.count; i++)
        if (strcmp(definitions->structs.items[i].name, name) == 0)
            return &definitions->structs.items[i];
    return NULL;
}

// `line` is a #define.
static void read_macro(DefinitionReader *reader, CTokens line) {
    Conditionals *conditionals = &reader->conditionals;
    const CToken *name = line.start + 2;
    conditionals_define(conditionals, name->text, TRUTH_MAYBE);
    if (c_token_is(name + 1, "(") && !name[1].follows_space) return; // it takes arguments
    size_t count = line.end - (name + 1), depth = conditionals->open.count;
    const CToken *value = arena_copy(reader->arena, name + 1, (count + 1) * sizeof *value);
    const char *guarded = depth ? conditionals->open.items[depth - 1].guarded_name : NULL;
    LIST_PUSH(reader->found.names,
              (Definition){name->text,
                           {value, value + count},
                           .is_default = guarded && c_token_is(name, guarded)});
}

static void read_initialiser(DefinitionReader *reader, CTokens item) {
    const CToken *equals = c_tokens_find(item, "=");
    if (equals && equals > item.start)
        LIST_PUSH(reader->found.names,
                  (Definition){.name = equals[-1].text,
                               .value = {equals + 1, item.end},
                               .is_variable = !c_token_is(item.start, "using")});
}

// `float a[4], b[8]` declares two variables, which share the type before the first name.
static void read_variables(DefinitionReader *reader, CTokens statement) {
    const CToken *name = statement.start;
    while (name + 1 < statement.end && !strspn(name[1].text, "[=,")) name++;
    CTokens type = {statement.start, name};
    for (CTokens list = {name, statement.end}; list.start < list.end;) {
        CTokens item = c_tokens_take(&list, ",");
        const char *text = arena_format(reader->arena, "%s %s", c_tokens_join(reader->arena, type),
                                        c_tokens_join(reader->arena, item));
        if (!c_tokens_find(item, "="))
            LIST_PUSH(reader->found.variables, lex_code(reader->arena, text));
    }
}

// An enum stands for its underlying type.
static void read_type_definition(DefinitionReader *reader, TopLevel type) {
    CTokens head = type.head;
    bool is_enum = c_tokens_find(head, "enum");
    bool is_struct = c_tokens_find(head, "struct") || c_tokens_find(head, "class");
    if (!is_enum && !is_struct) return;
    const CToken *colon = c_tokens_find(head, ":"),
                 *after = type.body.end + (*type.body.end->text != 0);
    const CToken *names[] = {(colon && colon > head.start ? colon : head.end) - 1,
                             c_token_is(head.start, "typedef") ? after : NULL};
    for (size_t i = 0; i < LENGTH(names); i++) {
        if (!names[i] || names[i]->kind != C_WORD || c_token_is(names[i], "enum")) continue;
        if (is_enum)
            LIST_PUSH(reader->found.names,
                      (Definition){names[i]->text, .value = colon
                                                                ? (CTokens){colon + 1, head.end}
                                                                : lex_code(reader->arena, "int")});
        else
            LIST_PUSH(reader->found.structs, (StructDefinition){names[i]->text, head, type.body});
    }
}

// A __device__ declaration that ends in a bracket is a function's.
static bool declares_device_memory(CTokens statement) {
    if (c_tokens_find(statement, "__constant__") || c_tokens_find(statement, "__managed__"))
        return true;
    return c_tokens_find(statement, "__device__") && !c_token_is(statement.end - 1, ")") &&
           !c_tokens_find(statement, "=");
}

static void read_declaration(void *context, TopLevel declaration) {
    DefinitionReader *reader = context;
    CTokens statement = declaration.head;
    const CToken *first = statement.start;
    if (declaration.body.start) read_type_definition(reader, declaration);
    if (declaration.body.start || statement.end - first < 3) return;
    bool is_constant = c_tokens_find(statement, "constexpr") || c_tokens_find(statement, "const");
    if (declares_device_memory(statement)) {
        read_variables(reader, statement);
    } else if (c_token_is(first, "typedef")) {
        LIST_PUSH(reader->found.names, (Definition){.name = statement.end[-1].text,
                                                    .value = {first + 1, statement.end - 1}});
    } else if (is_constant || c_token_is(first, "using")) {
        while (statement.start < statement.end)
            read_initialiser(reader, c_tokens_take(&statement, ","));
    }
}

static void read_file(DefinitionReader *reader, const char *text) {
    LIST(CToken) code = {0};
    Lexer *lexer = lexer_open(reader->arena, text, LEX_STANDARD);
    CTokens line;
    while (lexer_next_line(lexer, &line)) {
        if (!conditionals_track(&reader->conditionals, line)) continue;
        if (line.end - line.start > 2 && c_tokens_find(line, "# define") == line.start)
            read_macro(reader, line);
        for (const CToken *at = line.start; at < line.end && !at->in_directive; at++)
            LIST_PUSH(code, *at);
    }
    LIST_PUSH(code, *line.end);
    arena_adopt(reader->arena, code.items, free);
    outline_visit(reader->arena, (CTokens){code.items, code.items + code.count - 1},
                  read_declaration, reader);
}

Definitions definitions_read(Arena *arena, const SourceFile *files, int file_count) {
    static const char *const BUILT_IN[] = {"__cplusplus", "__CUDACC__", "__CUDA_ARCH__"};
    DefinitionReader reader = {.arena = arena, .conditionals.guesses = true};
    for (size_t i = 0; i < LENGTH(BUILT_IN); i++)
        conditionals_define(&reader.conditionals, BUILT_IN[i], TRUTH_ALWAYS);
    for (int i = 0; i < file_count; i++) read_file(&reader, files[i].text);
    conditionals_free(&reader.conditionals);
    return reader.found;
}

void definitions_free(Definitions *definitions) {
    free(definitions->names.items);
    free(definitions->structs.items);
    free(definitions->variables.items);
}

static void append_expanded(Text *text, const Definitions *definitions, CTokens tokens,
                            const cJSON *kept, int *budget) {
    for (const CToken *at = tokens.start; at < tokens.end; at++) {
        const Definition *definition = at->kind == C_WORD && !json_member(kept, at->text)
                                           ? definitions_find(definitions, at->text)
                                           : NULL;
        if (!definition || --*budget <= 0) {
            text_printf(text, "%s ", at->text);
            continue;
        }
        CTokens value = definition->value;
        bool needs_brackets = definition->is_variable && value.end - value.start > 1;
        if (needs_brackets) text_append(text, "(");
        append_expanded(text, definitions, value, kept, budget);
        if (needs_brackets) text_append(text, ")");
    }
}

char *definitions_expand(Arena *arena, const Definitions *definitions, CTokens tokens,
                         const cJSON *kept) {
    Text text = {0};
    append_expanded(&text, definitions, tokens, kept, &(int){MOST_EXPANSIONS});
    return c_tokens_join(arena, lex_code(arena, text_finish(&text, arena)));
}

const char *definitions_constant(Arena *arena, const Definitions *definitions, CTokens tokens,
                                 const cJSON *kept) {
    CTokens expanded = lex_code(arena, definitions_expand(arena, definitions, tokens, kept));
    Text result = {0};
    bool is_plain = expanded.start < expanded.end;
    for (const CToken *at = expanded.start; at < expanded.end; at++) {
        if (c_token_is(at, "<") && c_token_is(at + 1, "<")) {
            text_append(&result, " * 2**");
            at++;
            continue;
        }
        bool is_operator = at->kind == C_PUNCTUATOR && strspn(at->text, "+-*/%()") == 1;
        size_t digits = strspn(at->text, "0123456789");
        is_plain &= is_operator || json_member(kept, at->text) ||
                    (digits && !at->text[digits + strspn(at->text + digits, "uUlL")]);
        const char *space = is_operator && !strspn(at->text, "()") ? " " : "";
        text_printf(&result, "%s%.*s%s", space, digits ? (int)digits : -1,
                    c_token_is(at, "/") ? "//" : at->text, space);
    }
    const char *expression = text_finish(&result, arena);
    return is_plain ? expression : NULL;
}

bool definitions_number(const Definitions *definitions, CTokens tokens, double *number) {
    Arena arena = {0};
    Error ignored;
    const char *text = definitions_constant(&arena, definitions, tokens, NULL);
    const Expr *expr = text ? expr_parse(&arena, text, NULL, &ignored) : NULL;
    bool is_number = expr && expr_number(expr, NULL, number, &ignored);
    arena_free(&arena);
    return is_number;
}
