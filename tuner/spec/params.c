#include "spec/params.h"

#include <math.h>
#include <string.h>

#include "spec/spelling.h"

// A call is told from a name by its bracket, so `len` and `max` are free.
bool name_is_reserved(const char *name) {
    static const char *const RESERVED[] = {"i",  "and",  "or",    "not", "if",  "else", "for",
                                           "in", "True", "False", "int", "abs", "ceil", "floor"};
    return name_index(name, RESERVED, LENGTH(RESERVED)) >= 0;
}

bool declare_name(Reader *reader, Field field, const char *name, int slot) {
    if (!is_identifier(name) || strlen(name) > MAX_NAME_LENGTH)
        return FAIL_AT(reader, field,
                       "a name is at most %d letters, digits and _, and starts with no digit",
                       MAX_NAME_LENGTH);
    int taken = name_index(name, reader->names, SLOT_COUNT);
    if (taken >= SLOT_SIZES)
        return FAIL_AT(reader, field, "'%s' is already the name of a %s; rename one of them", name,
                       taken >= SLOT_PARAMS ? "param" : "size");
    if (taken >= 0 || name_is_reserved(name))
        return FAIL_AT(reader, field, "'%s' already has a meaning in expressions; rename it", name);
    reader->names[slot] = name;
    return true;
}

// Many programs write 1.0 as 1, so beside a float whole numbers are floats too.
static void match_floats(Value *items, uint32_t count) {
    bool has_float = false;
    for (uint32_t i = 0; i < count; i++) has_float |= items[i].kind == VALUE_FLOAT;
    for (uint32_t i = 0; has_float && i < count; i++)
        if (items[i].kind == VALUE_INT) items[i] = value_float(value_number(items[i]));
}

static bool read_listed_values(Reader *reader, Field field, Value *list) {
    uint32_t count = cJSON_GetArraySize(field.json);
    Value *items = arena_allocate(reader->arena, count, sizeof *items);
    FOR_EACH_ITEM(item, reader, field) {
        if (!value_from_json(reader->arena, item.field.json, &items[item.position]))
            return FAIL_AT(reader, item.field, "must be a number, a string, true or false");
        if (spelling_is_float(item.field.json))
            items[item.position] = value_float(item.field.json->valuedouble);
    }
    match_floats(items, count);
    *list = (Value){.kind = VALUE_LIST, .count = count, .items = items};
    return true;
}

static bool read_values(Reader *reader, Field field, Value *list) {
    if (cJSON_IsArray(field.json)) return read_listed_values(reader, field, list);
    *list = value_int(0);
    if (cJSON_IsString(field.json)) {
        const Expr *expr;
        Visible visible = {0,
                           "a param has the same values everywhere; list them all, and rule some "
                           "out with a restriction"};
        if (!read_expression(reader, field, visible, &expr)) return false;
        if (!expr_evaluate(expr, NULL, reader->arena, list, reader->error))
            return FAIL_IN(reader, field);
    }
    return list->kind == VALUE_LIST ||
           FAIL_AT(reader, field,
                   "must be a list, like [1, 2, 4], or an expression that gives one, like "
                   "\"range(1, 9)\"");
}

// A value must survive a compiler's command line and a trip through JSON.
static bool check_value(Value value, Error *error) {
    if (value.kind == VALUE_LIST) return FAIL(error, "a value cannot be a list itself");
    if (value.kind == VALUE_STRING) {
        for (const char *c = value.string; *c; c++)
            if ((unsigned char)*c < ' ') return FAIL(error, "a value must fit on one line");
    } else if (fabs(value_number(value)) >= 0x1p53) {
        return FAIL(error, "a number past the limit of 2**53 must be written as a string");
    }
    return true;
}

static Hash key_of(Value value) {
    if (value.kind == VALUE_STRING) return hash_string(HASH_START, value.string);
    double number = value_number(value) + 0.0; // makes -0.0 into 0.0
    return hash_bytes(hash_string(HASH_START, "\n"), &number, sizeof number);
}

static Value without_repeats(Arena *arena, Value list) {
    Value *items = arena_allocate(arena, list.count, sizeof *items);
    uint32_t count = 0;
    HashIndex seen = {0};
    for (uint32_t i = 0; i < list.count; i++) {
        size_t position;
        if (hash_index_find(&seen, key_of(list.items[i]), &position)) continue;
        hash_index_put(&seen, key_of(list.items[i]), count);
        items[count++] = list.items[i];
    }
    hash_index_free(&seen);
    return (Value){.kind = VALUE_LIST, .count = count, .items = items};
}

bool read_param(Reader *reader, Field field, const char *name, Field values) {
    Layout *layout = &reader->spec->layout;
    if (layout->param_count == MAX_PARAMS)
        return FAIL_AT(reader, field, "more than the limit of %d params", MAX_PARAMS);
    Value list;
    if (!declare_name(reader, field, name, SLOT_PARAMS + layout->param_count) ||
        !read_values(reader, values, &list))
        return false;
    if (!list.count) return FAIL_AT(reader, values, "is an empty list; give it at least one value");
    uint32_t total = list.count;
    for (int i = 0; i < layout->param_count; i++) total += reader->spec->params[i].values.count;
    if (total > MAX_PARAM_VALUES)
        return FAIL_AT(reader, values, "the params together have more than the limit of %s values",
                       label_count(MAX_PARAM_VALUES).text);
    for (uint32_t i = 0; i < list.count; i++)
        if (!check_value(list.items[i], reader->error)) return FAIL_IN(reader, values);
    reader->spec->params[layout->param_count++].values = without_repeats(reader->arena, list);
    return true;
}

static bool mentions_word(const char *text, const char *word) {
    for (const char *at = text; (at = strstr(at, word)); at++)
        if ((at == text || !is_word_character(at[-1])) && !is_word_character(at[strlen(word)]))
            return true;
    return false;
}

void params_finish(Reader *reader) {
    Spec *spec = reader->spec;
    int count = spec->layout.param_count;
    const char **names = arena_allocate(reader->arena, count, sizeof *names);
    Value *firsts = arena_allocate(reader->arena, count, sizeof *firsts);
    for (int i = 0; i < count; i++) {
        Param *param = &spec->params[i];
        names[i] = reader->names[SLOT_PARAMS + i];
        param->listed = param->values;
        firsts[i] = param->values.items[0];
        for (int step = 0; step < spec->layout.step_count; step++)
            param->in_kernel_name |= mentions_word(spec->steps[step].kernel, names[i]);
        param->is_macro = !param->in_kernel_name;
    }
    spec->layout.param_names = names;
    spec->reference.params = firsts;
}

static bool is_spelled(Arena *arena, Value value, const char *word) {
    if (value.kind == VALUE_STRING) return strcmp(value.string, word) == 0;
    return value_equal(value, value_parse(arena, word));
}

static bool fail_unlisted(const char *name, Value list, const char *word, Error *error) {
    enum { SHOWN = 40 };
    Text values = {0};
    for (uint32_t i = 0; i < list.count && i < SHOWN; i++) {
        if (i) text_append(&values, ", ");
        value_append(&values, list.items[i]);
    }
    error_set(error, ERROR_INPUT, "'%s' is not among the values of %s: %s%s", word, name,
              text_string(&values), list.count > SHOWN ? ", ..." : "");
    text_free(&values);
    return false;
}

// A string value may hold commas itself, so the longest match wins. Returns its length, or -1.
static int match_value(Arena *arena, Value list, const char *text, uint32_t *position) {
    char *word = arena_string(arena, text);
    for (;;) {
        int length = (int)strlen(word);
        for (int end = length; end > 0 && word[end - 1] == ' ';) word[--end] = '\0';
        for (*position = 0; *position < list.count; ++*position)
            if (is_spelled(arena, list.items[*position], word + strspn(word, " "))) return length;
        char *comma = strrchr(word, ',');
        if (!comma) return -1;
        *comma = '\0';
    }
}

static bool keep_values(Arena *arena, const char *name, Value *list, const char *wanted,
                        Error *error) {
    bool *is_kept = arena_allocate(arena, list->count, sizeof *is_kept);
    do {
        uint32_t position;
        Arena scratch = {0};
        int length = match_value(&scratch, *list, wanted, &position);
        arena_free(&scratch);
        if (length < 0)
            return fail_unlisted(
                name, *list, arena_format(arena, "%.*s", (int)strcspn(wanted, ","), wanted), error);
        is_kept[position] = true;
        wanted += length;
    } while (*wanted++);

    Value *items = arena_allocate(arena, list->count, sizeof *items);
    uint32_t count = 0;
    for (uint32_t i = 0; i < list->count; i++)
        if (is_kept[i]) items[count++] = list->items[i];
    *list = (Value){.kind = VALUE_LIST, .count = count, .items = items};
    return true;
}

static bool fail_unknown_param(const Spec *spec, const char *name, Error *error) {
    const Layout *layout = &spec->layout;
    Text remedy = {0};
    text_append(&remedy, suggest(name, layout->param_names, layout->param_count).text);
    if (name_index(name, spec->default_size.names, spec->default_size.count) >= 0) {
        text_clear(&remedy);
        text_append(&remedy, "; it is a size, so use --size");
    } else if (!remedy.length) {
        for (int i = 0; i < layout->param_count; i++)
            text_printf(&remedy, "%s%s", i ? ", " : "; it has ", layout->param_names[i]);
    }
    error_set(error, ERROR_INPUT, "%s has no param '%s'%s", spec->name, name, text_string(&remedy));
    text_free(&remedy);
    return false;
}

bool spec_set_baseline_param(Arena *arena, Spec *spec, const char *name, Value value,
                             Error *error) {
    int at = name_index(name, spec->layout.param_names, spec->layout.param_count);
    if (at < 0) return fail_unknown_param(spec, name, error);
    const Param *param = &spec->params[at];
    Value list = param->listed.count ? param->listed : param->values, like = list.items[0];
    if (value.kind == VALUE_STRING && like.kind != VALUE_STRING)
        value = value_parse(arena, value.string);
    if (value.kind == VALUE_INT && like.kind == VALUE_FLOAT)
        value = value_float(value_number(value));
    for (uint32_t i = 0; i < list.count; i++)
        if (value.kind == VALUE_STRING ? is_spelled(arena, list.items[i], value.string)
                                       : value_equal(list.items[i], value))
            value = like = list.items[i];
    if (value.kind != like.kind)
        return FAIL(error, "it is %s, and the spec's first value is %s", value_kind_name(value),
                    value_kind_name(like));
    spec->baseline->params[at] = arena_copy(arena, &value, sizeof value);
    return check_value(value, error);
}

bool spec_narrow(Arena *arena, Spec *spec, const char *assignment, Error *error) {
    const char *equals = strchr(assignment, '=');
    if (!equals) return FAIL(error, "--param %s: write NAME=VALUE or NAME=VALUE,VALUE", assignment);
    const char *name = arena_format(arena, "%.*s", (int)strcspn(assignment, " ="), assignment);
    int at = name_index(name, spec->layout.param_names, spec->layout.param_count);
    bool ok = at < 0 ? fail_unknown_param(spec, name, error)
                     : keep_values(arena, name, &spec->params[at].values, equals + 1, error);
    return ok || FAIL_WITHIN(error, "--param %s", assignment);
}
