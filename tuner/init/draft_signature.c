#include "init/draft_state.h"
#include "init/parameter_types.h"
#include "spec/types.h"

enum { DEEPEST_STRUCT = 8, MOST_ARGS = 1024, GUESSED_TABLE_LENGTH = 4 };

static const char UNKNOWN_TYPE[] = "FILL_IN"; // no spec loads with it

static bool needs_brackets(Arena *arena, const char *factor) {
    CTokens tokens = lex_code(arena, factor);
    return strpbrk(factor, "+-/%") && c_token_closing(tokens.start, tokens.end) != tokens.end - 1;
}

const char *draft_array_length(DraftState *state, CTokens brackets, const cJSON *params) {
    const char *product = NULL;
    for (const CToken *open = brackets.start; open < brackets.end && c_token_is(open, "[");) {
        CTokens inside = {open + 1, c_token_closing(open, brackets.end)};
        const char *length =
            definitions_constant(state->arena, &state->definitions, inside, params);
        if (!length || inside.end == brackets.end) return NULL;
        open = inside.end + 1;
        if (needs_brackets(state->arena, length) && (product || open < brackets.end))
            length = arena_format(state->arena, "(%s)", length);
        product = product ? arena_format(state->arena, "%s * %s", product, length) : length;
    }
    return product ? product : "1";
}

static bool refuse(DraftState *state, CTokens tokens, const char *why, Error *error) {
    return FAIL(error, "'%.200s' is not supported: %s; write its spec by hand",
                c_tokens_join(state->arena, tokens), why);
}

static cJSON *add_object(cJSON *list, const char *name) {
    cJSON *object = cJSON_CreateObject();
    json_add_text(object, "name", name);
    cJSON_AddItemToArray(list, object);
    return object;
}

static void add_alignment(DraftState *state, cJSON *json, CTokens declaration) {
    CTokens tokens = declared_alignment(declaration);
    double bytes;
    if (tokens.start && definitions_number(&state->definitions, tokens, &bytes) &&
        !json_member(json, "align"))
        cJSON_AddNumberToObject(json, "align", bytes);
}

static void add_plain(DraftState *state, Declaration plain, const char *path, cJSON *json,
                      int depth) {
    ArgKind kind = plain.pointer_depth ? ARG_BUFFER : plain.type ? ARG_SCALAR : ARG_TEXTURE;
    cJSON *type = plain.type ? cJSON_AddStringToObject(json, "type", plain.type->name) : NULL;
    if (plain.is_certain) guesses_know(&state->guesses, type);
    LIST_PUSH(state->args, (DraftArg){path, kind, plain.is_const, depth > 0, json});
    KernelBody *body = &state->body;
    if (kind == ARG_SCALAR && type_is_integer(*plain.type) && plain.type->lanes == 1 &&
        plain.type->scalar.bytes >= 4 && !strchr(path, '[') && body->size_count < MAX_ARGS)
        body->sizes[body->size_count++] = path;
}

static void add_unknown(DraftState *state, Declaration unknown, const char *path, cJSON *json,
                        int depth) {
    ArgKind kind = unknown.pointer_depth ? ARG_BUFFER : ARG_SCALAR;
    LIST_PUSH(state->args, (DraftArg){path, kind, unknown.is_const, depth > 0, json});
    guesses_doubt(&state->guesses, cJSON_AddStringToObject(json, "type", UNKNOWN_TYPE),
                  "%s: fill in its type; '%.200s' is no number, vector or plain struct that is "
                  "known here.",
                  path, unknown.type_name);
}

static bool add_variable(DraftState *state, CTokens tokens, Declaration variable, const char *owner,
                         cJSON *list, int depth, Error *error);

static bool add_struct(DraftState *state, const StructDefinition *definition, const char *path,
                       cJSON *json, int depth, Error *error) {
    if (c_tokens_find(definition->head, ":") || c_tokens_find(definition->body, "virtual"))
        return refuse(state, definition->head, "it has a base class or virtual functions", error);
    if (depth > DEEPEST_STRUCT || state->args.count > MOST_ARGS)
        return refuse(state, definition->head, "it holds too many other structs", error);
    add_alignment(state, json, definition->head);
    cJSON *fields = cJSON_AddArrayToObject(json, "struct");
    guesses_doubt(&state->guesses, NULL, "%s: its fields were read from the text of %s.", path,
                  definition->name);
    CTokens body = definition->body;
    for (CTokens list; (list = take_field(&body)).start;) {
        for (CTokens type = {0}; list.start < list.end;) {
            CTokens tokens = take_declarator(state->arena, &list, &type);
            Declaration field = declaration_read(state->arena, &state->definitions, tokens);
            if (!add_variable(state, tokens, field, path, fields, depth + 1, error)) return false;
        }
    }
    return fields->child || refuse(state, definition->head, "it has no fields", error);
}

static bool is_texture(const Declaration *declaration) {
    return strcmp(declaration->type_name, "cudaTextureObject_t") == 0 ||
           strcmp(declaration->type_name, "CUtexObject") == 0;
}

static bool is_indexed(const DraftState *state, const char *path) {
    const char *name = strrchr(path, '.') ? strrchr(path, '.') + 1 : path;
    return c_tokens_find(state->kernel->body, label_format("%s [", name).text);
}

// A struct of a few numbers of one type is like a vector of them.
static const Type *only_type_of(DraftState *state, const StructDefinition *definition) {
    const Type *only = NULL;
    int lanes = 0;
    CTokens body = definition->body;
    for (CTokens list; (list = take_field(&body)).start;) {
        for (CTokens type = {0}; list.start < list.end; lanes++) {
            Declaration field = declaration_read(state->arena, &state->definitions,
                                                 take_declarator(state->arena, &list, &type));
            if (!field.type || field.pointer_depth || (only && field.type != only)) return NULL;
            only = field.type;
        }
    }
    return only && lanes <= 4 ? type_from_c_name(label_format("%s%d", only->name, lanes).text)
                              : NULL;
}

static bool add_value(DraftState *state, Declaration value, const char *path, cJSON *json,
                      int depth, Error *error) {
    const StructDefinition *definition =
        definitions_find_struct(&state->definitions, value.type_name);
    bool is_void = strcmp(value.type_name, "void") == 0;
    bool is_plain_array = !value.type && definition && value.pointer_depth &&
                          is_indexed(state, path) && !c_tokens_find(definition->body, "*");
    if (is_void || is_plain_array) value.is_certain = false;
    if (is_plain_array) value.type = only_type_of(state, definition);
    if (is_void || (is_plain_array && !value.type)) {
        value.type = type_from_name("uint8", error);
        if (value.pointer_depth == 1)
            guesses_doubt(&state->guesses, NULL, "%s: %s.", path,
                          is_void ? "a void pointer; give it its real type"
                                  : "an array of structs, given as bytes; multiply its count by "
                                    "their size, and fill it from a file");
    }
    bool is_plain = value.type || is_texture(&value);
    if (is_plain && value.pointer_depth <= (value.type != NULL)) {
        add_plain(state, value, path, json, depth);
        return true;
    }
    if (!is_plain && !definition && value.pointer_depth <= 1) {
        add_unknown(state, value, path, json, depth);
        return true;
    }
    if (!is_plain && !value.pointer_depth)
        return add_struct(state, definition, path, json, depth, error);

    cJSON *entry = add_object(cJSON_AddArrayToObject(json, "table"), NULL);
    if (--value.pointer_depth || !definition || is_indexed(state, path)) {
        guesses_doubt(&state->guesses,
                      cJSON_AddNumberToObject(entry, "length", GUESSED_TABLE_LENGTH),
                      "%s: its length, %d, is a placeholder.", path, GUESSED_TABLE_LENGTH);
        path = arena_format(state->arena, "%s[]", path);
    }
    return add_value(state, value, path, entry, depth + 1, error);
}

// `owner` is the path of the struct that it is a field of, or NULL for a parameter.
static bool add_variable(DraftState *state, CTokens tokens, Declaration variable, const char *owner,
                         cJSON *list, int depth, Error *error) {
    Arena *arena = state->arena;
    if (strcmp(variable.type_name, "void") == 0 && !variable.pointer_depth) return true;
    if (owner && (!variable.name || c_tokens_find(tokens, ":")))
        return refuse(state, tokens, "it is no plain field", error);
    const char *name =
        variable.name ? variable.name : arena_format(arena, "arg%d", cJSON_GetArraySize(list) + 1);
    const char *path = owner ? arena_format(arena, "%s.%s", owner, name) : name;
    cJSON *json = add_object(list, name);
    if (owner && variable.brackets.start) {
        const char *length = draft_array_length(state, variable.brackets, NULL);
        if (!length) return refuse(state, tokens, "its length is no plain constant", error);
        cJSON_AddItemToObject(json, "length", number_or_expression(arena, length));
        variable.pointer_depth--;
        path = arena_format(arena, "%s[]", path);
    }
    if (owner) add_alignment(state, json, tokens);
    return add_value(state, variable, path, json, depth, error);
}

static int count_items(CTokens list) {
    int count = 0;
    for (; list.start < list.end; count++) c_tokens_take(&list, ",");
    return count;
}

static bool needs_compiler(DraftState *state) {
    CTokens rest = state->kernel->parameters;
    if (rest.start < rest.end &&
        memchr(rest.start->source, '#', rest.end->source - rest.start->source))
        return true;
    while (rest.start < rest.end) {
        Declaration given =
            declaration_read(state->arena, &state->definitions, c_tokens_take(&rest, ","));
        if (!given.is_certain && !is_texture(&given) && strcmp(given.type_name, "void") != 0)
            return true;
    }
    return false;
}

static bool ask_compiler(DraftState *state, const char *kernel, CTokens *types) {
    Error why;
    bool ok = parameter_types(state->arena, state->files->path, kernel, state->params, types, &why);
    if (ok)
        guesses_doubt(&state->guesses, NULL,
                      "args: their types are the compiler's, with no \"options\"%s.",
                      state->params->child ? " and the first value of each param" : "");
    else
        guesses_doubt(&state->guesses, NULL,
                      "args: their types were read as text, since asking the compiler failed: %.*s",
                      (int)strcspn(why.message, "\n"), why.message);
    return ok;
}

// To the compiler, a texture object is just an integer. It names an enum with its namespaces, and
// the definitions know it without them.
static Declaration with_compilers_type(DraftState *state, Declaration written, CTokens type) {
    if (is_texture(&written)) return written;
    for (const CToken *at = type.start; at + 1 < type.end && !c_token_is(at, "<"); at++)
        if (c_token_is(at, "::") && definitions_find(&state->definitions, at[1].text))
            type.start = at + 1;
    Declaration resolved = declaration_of_type(state->arena, &state->definitions, type);
    resolved.name = written.name;
    return resolved;
}

bool draft_signature(DraftState *state, const char *kernel, cJSON *list, Error *error) {
    CTokens written = state->kernel->parameters, types = {0};
    bool has_types = needs_compiler(state) && ask_compiler(state, kernel, &types);
    int count = count_items(has_types ? types : written);
    if (count > MAX_ARGS) return FAIL(error, "more than %d arguments", MAX_ARGS);
    bool has_names = count == count_items(written); // not where a macro or an #if changes the list
    for (int i = 0; i < count; i++) {
        CTokens tokens = c_tokens_take(&written, ",");
        Declaration parameter = {.type_name = ""};
        if (has_names) parameter = declaration_read(state->arena, &state->definitions, tokens);
        if (has_types)
            parameter = with_compilers_type(state, parameter, c_tokens_take(&types, ","));
        if (!add_variable(state, tokens, parameter, NULL, list, 0, error)) return false;
    }
    return true;
}
