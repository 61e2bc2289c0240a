// The "baseline": the launch that the user has today.
#include "spec/native.h"
#include "spec/params.h"

static const char *const KEYS[] = {"block", "grid", "cluster", "params", NULL};
static const char *const PIPELINE_KEYS[] = {"steps", "params", NULL};
static const char *const STEP_KEYS[] = {"block", "grid", "cluster", NULL};

static bool read_axes(Reader *reader, Field field, Visible visible, const Expr *axes[3]) {
    if (!field.json) return true;
    if (!expect_list(reader, field, 3, "[16, 16]")) return false;
    if (!field.json->child) return FAIL_AT(reader, field, "needs one entry for each axis");
    FOR_EACH_ITEM(axis, reader, field) {
        const Expr **expr = &axes[axis.position];
        if (!read_expression(reader, axis.field, visible, expr) ||
            !check_whole(reader, axis.field, *expr, 1, ONE_NUMBER))
            return false;
    }
    return true;
}

static bool read_shape(Reader *reader, Field field, BaselineShape *shape) {
    const Visible early = {SEE_SIZES | SEE_PARAMS, "it is chosen before the rest of the launch"};
    const Visible late = {SEE_ALL & ~SEE_GRID, "the grid cannot depend on itself"};
    return read_axes(reader, field_member(reader, field, "block"), early, shape->block) &&
           read_axes(reader, field_member(reader, field, "cluster"), early, shape->cluster) &&
           read_axes(reader, field_member(reader, field, "grid"), late, shape->grid);
}

static bool read_steps(Reader *reader, Field field) {
    Spec *spec = reader->spec;
    if (!field.json) return true;
    if (!expect_list(reader, field, MAX_STEPS, "[{\"block\": [256]}, {\"block\": [32]}]"))
        return false;
    if (cJSON_GetArraySize(field.json) != spec->layout.step_count)
        return FAIL_AT(reader, field, "needs one entry for each of the %d steps",
                       spec->layout.step_count);
    FOR_EACH_ITEM(step, reader, field) {
        if (!expect_object(reader, step.field, "{\"block\": [256]}") ||
            !expect_keys(reader, step.field, STEP_KEYS) ||
            !read_shape(reader, step.field, &spec->baseline->shapes[step.position]))
            return false;
    }
    return true;
}

static bool read_params(Reader *reader, Field field) {
    if (field.json && !expect_object(reader, field, "{\"TILE\": 16}")) return false;
    FOR_EACH_ITEM(param, reader, field) {
        Value value;
        if (!value_from_json(reader->arena, param.field.json, &value))
            return FAIL_AT(reader, param.field, "must be a number, a string, true or false");
        if (!spec_set_baseline_param(reader->arena, reader->spec, param.field.json->string, value,
                                     reader->error))
            return FAIL_IN(reader, param.field);
    }
    return true;
}

bool native_read_baseline(Reader *reader, Field field) {
    Spec *spec = reader->spec;
    if (!field.json) return true;
    if (spec->capture_path)
        return FAIL_AT(reader, field, "a capture's baseline is the program's own launch");
    bool is_pipeline = spec->layout.is_pipeline;
    spec->baseline = arena_allocate(reader->arena, 1, sizeof *spec->baseline);
    spec->layout.param_names = reader->names + SLOT_PARAMS; // until params_finish() copies them
    return expect_object(reader, field, "{\"block\": [16, 16]}") &&
           expect_keys(reader, field, is_pipeline ? PIPELINE_KEYS : KEYS) &&
           (is_pipeline ? read_steps(reader, field_member(reader, field, "steps"))
                        : read_shape(reader, field, spec->baseline->shapes)) &&
           read_params(reader, field_member(reader, field, "params"));
}
