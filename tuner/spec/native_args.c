// "args", "symbols" and "tolerance".
#include <string.h>
#include <sys/param.h>

#include "spec/native.h"
#include "spec/texture.h"
#include "spec/types.h"

#define ARG_EXAMPLE "{\"name\": \"x\", \"type\": \"float\", \"count\": \"n\"}"

static const char *const KEYS[] = {
    "name", "type",    "count",     "value",  "texture", "table",       "struct",  "role",
    "fill", "compare", "tolerance", "length", "align",   "description", "as_bits", NULL};
static const char *const KIND_KEYS[] = {[ARG_SCALAR] = "value",
                                        [ARG_BUFFER] = "count",
                                        [ARG_TEXTURE] = "texture",
                                        [ARG_TABLE] = "table",
                                        [ARG_STRUCT] = "struct"};
static const char *const BUFFER_KEYS[] = {"role", "fill", "compare", "tolerance"};

// Changes only the bounds that the field gives.
static bool read_tolerance(Reader *reader, Field field, Tolerance *tolerance) {
    static const char *const BOUNDS[] = {"rel", "abs", NULL};
    return !field.json ||
           (expect_object(reader, field, "{\"rel\": 1e-3, \"abs\": 1e-6}") &&
            expect_keys(reader, field, BOUNDS) &&
            read_bound(reader, field_member(reader, field, "rel"), &tolerance->rel) &&
            read_bound(reader, field_member(reader, field, "abs"), &tolerance->abs));
}

static bool read_buffer(Reader *reader, Field field, ArgPlace place, Arg *arg) {
    static const char *const ROLES[] = {"in", "out", "inout", "scratch", NULL};
    Field count = field_member(reader, field, "count"), fill = field_member(reader, field, "fill");
    Field compare = field_member(reader, field, "compare");
    Field tolerance = field_member(reader, field, "tolerance");

    int role = ROLE_IN, comparison = 0;
    if (!read_choice(reader, field_member(reader, field, "role"), ROLES, &role) ||
        !read_choice(reader, compare, COMPARE_NAMES, &comparison))
        return false;
    arg->role = role;
    arg->compare = comparison;
    if (comparison == COMPARE_FIRST && arg->type.lanes > 1)
        return FAIL_AT(reader, compare, "\"first\" compares one number, and a %s has %d",
                       arg->type.name, arg->type.lanes);

    bool is_output = role == ROLE_OUT || role == ROLE_INOUT;
    if (!is_output && (comparison || tolerance.json))
        return FAIL_AT(reader, tolerance.json ? tolerance : compare,
                       "only outputs are compared; set \"role\" to \"out\" or \"inout\"");
    if (role == ROLE_OUT && fill.json)
        return FAIL_AT(reader, fill,
                       "an \"out\" buffer is poisoned before each launch; for one that starts with "
                       "values, set \"role\" to \"inout\"");

    arg->tolerance.is_default &= cJSON_GetArraySize(tolerance.json) == 0;
    Visible visible = {
        is_output && !compares_total(arg->compare) ? SEE_SIZES : SEE_ALL,
        "an output is compared element by element, so all configurations need the same "
        "count; for partial results, add \"compare\": \"sum\" or make it \"scratch\""};
    if (place.is_in_array) visible.names |= SEE_INDEX;
    bool has_count = count.json ? read_expression(reader, count, visible, &arg->count) &&
                                      check_whole(reader, count, arg->count, 1, ONE_NUMBER)
                                : texture_read(reader, field, arg);
    return has_count && read_tolerance(reader, tolerance, &arg->tolerance) &&
           (!fill.json || native_read_fill(reader, fill, &arg->fill));
}

static bool refuse_buffer_keys(Reader *reader, Field field, const char *remedy) {
    for (size_t i = 0; i < LENGTH(BUFFER_KEYS); i++) {
        Field misplaced = field_member(reader, field, BUFFER_KEYS[i]);
        if (misplaced.json) return FAIL_AT(reader, misplaced, "is for buffers; %s", remedy);
    }
    return true;
}

static bool read_scalar(Reader *reader, Field field, ArgPlace place, Arg *arg) {
    if (!refuse_buffer_keys(reader, field, "remove it, or give a \"count\" in place of \"value\""))
        return false;
    Field value = field_member(reader, field, "value");
    Value list = {.kind = VALUE_LIST, .count = cJSON_GetArraySize(value.json)};
    if (cJSON_IsArray(value.json) && (!list.count || arg_list_position(arg, list, 0, 0) < 0))
        return FAIL_AT(reader, value, "has %d numbers, but the type %s%s has %d", (int)list.count,
                       arg->type.name, arg->length ? label_format("[%d]", arg->length).text : "",
                       arg->type.lanes * arg_elements(arg));
    if (!read_flag(reader, field_member(reader, field, "as_bits"), &arg->is_bits)) return false;
    int64_t whole;
    if (type_is_integer(arg->type) && cJSON_IsNumber(value.json) &&
        !json_integer(value.json, &whole))
        return FAIL_AT(reader, value, "must be a whole number; past 2**53, put it in quotes");
    Visible visible = {place.is_in_table ? SEE_SIZES : SEE_ALL,
                       "a table is an input, which is the same for every configuration"};
    if (place.is_in_array) visible.names |= SEE_INDEX;
    if (arg->is_bits) visible = (Visible){0, "bits are written out in full"};
    return read_expressions(reader, value, visible, &arg->value);
}

// A symbol's name may have a namespace.
static bool is_arg_name(Arena *arena, const char *name, bool is_symbol) {
    char *plain = arena_string(arena, name);
    for (char *at = plain; is_symbol && (at = strstr(at, "::"));) at[0] = at[1] = '_';
    return is_identifier(plain);
}

static bool read_name(Reader *reader, Field name, ArgPlace place, Arg *arg) {
    arg->name = "";
    if (!name.json && place.table.json) return true;
    if (!read_string(reader, name, "\"x\"", &arg->name)) return false;
    return is_arg_name(reader->arena, arg->name, arg->is_symbol) ||
           FAIL_AT(reader, name, "'%.100s' is not a name in C; use letters, digits and _",
                   arg->name);
}

static bool read_kind(Reader *reader, Field field, Arg *arg) {
    int given = 0;
    for (size_t kind = 0; kind < LENGTH(KIND_KEYS); kind++) {
        if (!json_member(field.json, KIND_KEYS[kind])) continue;
        if (given++)
            return FAIL_AT(reader, field, "'%s' needs either \"%s\" or \"%s\", not both", arg->name,
                           KIND_KEYS[kind], KIND_KEYS[arg->kind]);
        arg->kind = kind;
    }
    if (arg->is_symbol && arg->kind != ARG_BUFFER)
        return FAIL_AT(reader, field,
                       "a symbol is written as a buffer; for one number, give \"count\": 1 and "
                       "a \"fill\"");
    return given || FAIL_AT(reader, field,
                            "'%s' needs either \"count\" (a buffer) or \"value\" (a scalar), or "
                            "else \"struct\", \"table\" or \"texture\"",
                            arg->name);
}

static bool read_type(Reader *reader, Field field, ArgPlace place, Arg *arg) {
    Field type = field_member(reader, field, "type");
    if (!type.json && json_member(place.table.json, "type"))
        type = field_member(reader, place.table, "type");
    const char *type_name;
    if (cJSON_IsObject(type.json) || cJSON_IsArray(type.json))
        return FAIL_AT(reader, type, "for a struct, list its fields under \"struct\" instead");
    if (!read_string(reader, type, "\"float\"", &type_name)) return false;
    const Type *found = type_from_name(type_name, reader->error);
    if (!found) return FAIL_IN(reader, type);
    arg->type = *found;
    arg->tolerance = place.tolerance;
    arg->tolerance.is_default = place.tolerance.rel < 0 && place.tolerance.abs < 0;
    if (place.tolerance.rel < 0) arg->tolerance.rel = type_default_tolerance(arg->type);
    return true;
}

// Leaves *number alone if the field is missing.
static bool read_constant(Reader *reader, Field field, int *number) {
    const Expr *expr;
    int64_t value;
    if (!field.json) return true;
    if (!read_expression(reader, field, (Visible){0, "a struct has one layout"}, &expr) ||
        !check_whole(reader, field, expr, 1, ONE_NUMBER) ||
        !expr_integer(expr, NULL, &value, reader->error))
        return false;
    if (value > MAX_STRUCT_BYTES)
        return FAIL_AT(reader, field, "is past the limit of %s bytes in a struct or a table",
                       label_count(MAX_STRUCT_BYTES).text);
    *number = (int)value;
    return true;
}

static bool read_layout(Reader *reader, Field field, ArgPlace place, Arg *arg, int *alignment) {
    Field length = field_member(reader, field, "length"),
          align = field_member(reader, field, "align");
    if (length.json && !place.is_member)
        return FAIL_AT(reader, length,
                       "is for a member of a \"struct\" or a \"table\"; a kernel's array "
                       "parameter is a pointer, so give it a \"count\"");
    if (align.json && !place.is_member && arg->kind != ARG_STRUCT)
        return FAIL_AT(reader, align, "is for a struct or its members; remove it");
    *alignment = 1;
    return read_constant(reader, length, &arg->length) && read_constant(reader, align, alignment) &&
           (powerof2(*alignment) || FAIL_AT(reader, align, "must be a power of two"));
}

bool native_read_arg(Reader *reader, Field field, ArgPlace place, Arg *arg, int *alignment) {
    *arg = (Arg){.is_symbol = place.is_symbol, .is_member = place.is_member};
    if (!expect_object(reader, field, ARG_EXAMPLE) || !expect_keys(reader, field, KEYS) ||
        !read_name(reader, field_member(reader, field, "name"), place, arg) ||
        !read_kind(reader, field, arg) || !read_layout(reader, field, place, arg, alignment))
        return false;
    place.is_in_array |= arg->length > 0;
    if (arg->kind == ARG_STRUCT || arg->kind == ARG_TABLE)
        return refuse_buffer_keys(reader, field, "move it into those that it is meant for") &&
               native_read_members(reader, field, place, arg, alignment);
    if (!read_type(reader, field, place, arg)) return false;
    bool is_scalar = arg->kind == ARG_SCALAR;
    *alignment = MAX(*alignment, is_scalar ? type_alignment(arg->type) : (int)sizeof(void *));
    return (is_scalar ? read_scalar : read_buffer)(reader, field, place, arg);
}

static bool add_arg(Reader *reader, Field field, ArgPlace place) {
    Spec *spec = reader->spec;
    if (spec->arg_count == MAX_ARGS)
        return FAIL_AT(reader, field, "more than the limit of %d args and symbols", MAX_ARGS);
    Arg *arg = &spec->args[spec->arg_count++];
    if (!native_read_arg(reader, field, place, arg, &(int){0})) return false;
    for (const Arg *earlier = spec->args; earlier < arg; earlier++)
        if (strcmp(earlier->name, arg->name) == 0)
            return FAIL_AT(reader, field_member(reader, field, "name"),
                           "'%s' is used twice; rename one of them", arg->name);
    return add_buffers(reader, field, arg);
}

static bool read_arg_list(Reader *reader, Field list, Tolerance common, bool is_symbol) {
    if (!expect_list(reader, list, MAX_ARGS, "[" ARG_EXAMPLE "]")) return false;
    FOR_EACH_ITEM(item, reader, list) {
        if (!add_arg(reader, item.field, (ArgPlace){common, .is_symbol = is_symbol})) return false;
    }
    return true;
}

bool native_read_args(Reader *reader, Field root) {
    Tolerance common = {.rel = -1, .abs = -1};
    Field symbols = field_member(reader, root, "symbols");
    return read_tolerance(reader, field_member(reader, root, "tolerance"), &common) &&
           read_arg_list(reader, field_member(reader, root, "args"), common, false) &&
           (!symbols.json || read_arg_list(reader, symbols, common, true));
}
