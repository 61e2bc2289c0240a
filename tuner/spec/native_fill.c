// What a buffer holds: its "fill", or its right answer in a file.
#include <string.h>

#include "spec/native.h"

static bool read_data_path(Reader *reader, Field field, const char **path) {
    if (!read_path(reader, field, "\"x_{n}.npy\"", path)) return false;
    const Size *size = &reader->spec->default_size;
    const char *open = strchr(spec_data_path(reader->arena, field.json->valuestring, size), '{');
    if (!open || !strchr(open, '}')) return true;
    char *name = arena_format(reader->arena, "%.*s", (int)strcspn(open + 1, "}"), open + 1);
    return FAIL_AT(reader, field, "{%.100s} is not one of the names in \"size\"%s", name,
                   suggest(name, size->names, size->count).text);
}

bool native_read_data_file(Reader *reader, Field field, Fill *fill) {
    static const char *const KEYS[] = {"given", "fixed", NULL};
    fill->kind = FILL_FILE;
    if (!cJSON_IsObject(field.json)) return read_data_path(reader, field, &fill->file);
    fill->is_given = fill->file_is_raw = true;
    return expect_keys(reader, field, KEYS) &&
           read_data_path(reader, field_member(reader, field, "given"), &fill->file) &&
           read_flag(reader, field_member(reader, field, "fixed"), &fill->is_fixed);
}

#define SAME_INPUTS "every configuration gets the same inputs, so a fill sees only the sizes"

static bool read_random_fill(Reader *reader, Field field, Fill *fill) {
    if (!cJSON_IsArray(field.json) || cJSON_GetArraySize(field.json) != 2)
        return FAIL_AT(reader, field, "must be a low and a high bound, like [0, \"n\"]");
    fill->kind = FILL_RANDOM;
    FOR_EACH_ITEM(bound, reader, field) {
        const Expr **expr = bound.position ? &fill->high : &fill->low;
        if (!read_expression(reader, bound.field, (Visible){SEE_SIZES, SAME_INPUTS}, expr))
            return false;
    }
    if (first_slot_used(fill->low, SEE_ALL) >= 0 || first_slot_used(fill->high, SEE_ALL) >= 0)
        return true;
    double low, high;
    if (!expr_number(fill->low, NULL, &low, reader->error) ||
        !expr_number(fill->high, NULL, &high, reader->error))
        return FAIL_IN(reader, field);
    return low < high || FAIL_AT(reader, field,
                                 "the high bound is excluded, so it must be "
                                 "above the low one");
}

bool native_read_fill(Reader *reader, Field field, Fill *fill) {
    static const char *const SOURCES[] = {"random", "file", "given", "fixed", NULL};
    if (json_member(field.json, "given")) return native_read_data_file(reader, field, fill);
    if (cJSON_IsNumber(field.json) || cJSON_IsString(field.json)) {
        if (cJSON_IsString(field.json) && (strcmp(field.json->valuestring, "random") == 0 ||
                                           ends_with(field.json->valuestring, ".npy")))
            return FAIL_AT(reader, field,
                           "is not an expression; write {\"random\": [0, 1]} or {\"file\": "
                           "\"x.npy\"}");
        fill->kind = FILL_EXPRESSION;
        Visible visible = {SEE_SIZES | SEE_INDEX, SAME_INPUTS " and i"};
        return read_expression(reader, field, visible, &fill->expression);
    }
    if (cJSON_IsObject(field.json) && !expect_keys(reader, field, SOURCES)) return false;
    if (!cJSON_IsObject(field.json) || cJSON_GetArraySize(field.json) != 1 ||
        json_member(field.json, "fixed"))
        return FAIL_AT(reader, field,
                       "must be a number, an expression in i, {\"random\": [LO, HI]} or "
                       "{\"file\": \"x.npy\"}");
    Field random = field_member(reader, field, "random");
    if (random.json) return read_random_fill(reader, random, fill);
    fill->kind = FILL_FILE;
    return read_data_path(reader, field_member(reader, field, "file"), &fill->file);
}
