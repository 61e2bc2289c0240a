#include "model/config.h"

#include <inttypes.h>
#include <string.h>

const char *const SHAPE_FIELD_NAMES[] = {"block_x",   "block_y",  "block_z",      "grid_x",
                                         "grid_y",    "grid_z",   "shared_bytes", "cluster_x",
                                         "cluster_y", "cluster_z"};

int shape_field_count(const Layout *layout) {
    return layout->has_clusters ? MAX_SHAPE_FIELDS : FIELD_CLUSTER;
}

int64_t shape_field(const Shape *shape, int field) {
    if (field >= FIELD_CLUSTER) return cluster_extent(shape, field - FIELD_CLUSTER);
    if (field == FIELD_SHARED) return shape->shared;
    return field >= FIELD_GRID ? shape->grid[field - FIELD_GRID] : shape->block[field];
}

Label axes_label(const int64_t axes[3]) {
    if (axes[2] != 1)
        return label_format("%" PRId64 "x%" PRId64 "x%" PRId64, axes[0], axes[1], axes[2]);
    if (axes[1] != 1) return label_format("%" PRId64 "x%" PRId64, axes[0], axes[1]);
    return label_format("%" PRId64, axes[0]);
}

bool shape_equal(const Shape *a, const Shape *b) {
    return memcmp(a, b, sizeof *a) == 0;
}

Config config_new(Arena *arena, const Layout *layout) {
    return (Config){arena_allocate(arena, layout->param_count, sizeof(Value)),
                    arena_allocate(arena, layout->step_count, sizeof(Shape))};
}

Config config_copy(Arena *arena, const Layout *layout, Config config) {
    Config copy = config_new(arena, layout);
    for (int i = 0; i < layout->param_count; i++)
        copy.params[i] = value_copy(arena, config.params[i]);
    for (int i = 0; i < layout->step_count; i++) copy.shapes[i] = config.shapes[i];
    return copy;
}

Hash config_key(const Layout *layout, Config config) {
    Hash key = hash_bytes(HASH_START, config.shapes, layout->step_count * sizeof(Shape));
    for (int i = 0; i < layout->param_count; i++) key = value_hash(key, config.params[i]);
    return key;
}

Hash config_params_key(const Layout *layout, Config config) {
    return config_key(&(Layout){.param_count = layout->param_count}, config);
}

char *config_describe(Arena *arena, const Layout *layout, Config config, bool with_grid) {
    Text text = {0};
    for (int i = 0; i < layout->step_count; i++) {
        text_printf(&text, "%s%s", i ? " then " : "", axes_label(config.shapes[i].block).text);
        if (config.shapes[i].cluster[0])
            text_printf(&text, " cluster %s", axes_label(config.shapes[i].cluster).text);
        if (with_grid) text_printf(&text, " grid %s", axes_label(config.shapes[i].grid).text);
        if (with_grid && config.shapes[i].shared)
            text_printf(&text, " shared %" PRId64, config.shapes[i].shared);
    }
    for (int i = 0; i < layout->param_count; i++) {
        text_printf(&text, "%s%s=", text.length ? " " : "", layout->param_names[i]);
        value_append(&text, config.params[i]);
    }
    return text_finish(&text, arena);
}

static void add_axes(cJSON *object, const char *key, const int64_t axes[3]) {
    const double numbers[3] = {(double)axes[0], (double)axes[1], (double)axes[2]};
    cJSON_AddItemToObject(object, key, cJSON_CreateDoubleArray(numbers, 3));
}

void shape_add_to_json(cJSON *object, const Shape *shape) {
    add_axes(object, "block", shape->block);
    add_axes(object, "grid", shape->grid);
    if (shape->cluster[0]) add_axes(object, "cluster", shape->cluster);
    cJSON_AddNumberToObject(object, "shared", (double)shape->shared);
}

void config_add_to_json(cJSON *object, const Layout *layout, Config config) {
    cJSON *steps = layout->is_pipeline ? cJSON_AddArrayToObject(object, "steps") : NULL;
    for (int i = 0; i < layout->step_count; i++) {
        cJSON *holder = steps ? cJSON_CreateObject() : object;
        shape_add_to_json(holder, &config.shapes[i]);
        if (steps) cJSON_AddItemToArray(steps, holder);
    }
    cJSON *params = cJSON_AddObjectToObject(object, "params");
    for (int i = 0; i < layout->param_count; i++)
        cJSON_AddItemToObject(params, layout->param_names[i], value_to_json(config.params[i]));
}

static bool read_axes(const cJSON *object, const char *key, int64_t axes[3], Error *error) {
    const cJSON *array = json_member(object, key);
    bool ok = cJSON_IsArray(array) && cJSON_GetArraySize(array) == 3;
    for (int i = 0; ok && i < 3; i++)
        ok = json_integer(cJSON_GetArrayItem(array, i), &axes[i]) && axes[i] >= 1;
    if (!ok) return FAIL(error, "'%s' must be three whole numbers of at least 1", key);
    if ((double)axes[0] * (double)axes[1] * (double)axes[2] >= 0x1p63)
        return FAIL(error, "'%s' is larger than any GPU allows", key);
    return true;
}

bool shape_from_json(const cJSON *object, Shape *shape, Error *error) {
    *shape = (Shape){0};
    if (!read_axes(object, "block", shape->block, error) ||
        !read_axes(object, "grid", shape->grid, error) ||
        (json_member(object, "cluster") && !read_axes(object, "cluster", shape->cluster, error)))
        return false;
    return (json_integer(json_member(object, "shared"), &shape->shared) && shape->shared >= 0) ||
           FAIL(error, "'shared' must be a number of bytes");
}

bool config_from_json(Arena *arena, const cJSON *object, const Layout *layout, Config *config,
                      Error *error) {
    *config = config_new(arena, layout);
    const cJSON *steps = json_member(object, "steps");
    if (layout->is_pipeline && cJSON_GetArraySize(steps) != layout->step_count)
        return FAIL(error, "'steps' must list %d steps", layout->step_count);
    for (int i = 0; i < layout->step_count; i++) {
        const cJSON *holder = layout->is_pipeline ? cJSON_GetArrayItem(steps, i) : object;
        if (!shape_from_json(holder, &config->shapes[i], error)) return false;
    }
    const cJSON *params = json_member(object, "params");
    for (int i = 0; i < layout->param_count; i++) {
        const char *name = layout->param_names[i];
        if (!value_from_json(arena, json_member(params, name), &config->params[i]))
            return FAIL(error, "'params' has no value for %s", name);
    }
    return true;
}
