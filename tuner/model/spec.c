#include "model/spec.h"

#include <string.h>

const char *const SHAPE_SLOT_NAMES[] = {"block_x",   "block_y", "block_z", "cluster_x", "cluster_y",
                                        "cluster_z", "grid_x",  "grid_y",  "grid_z"};

Bindings spec_bind(const Spec *spec, const Size *size, int64_t sm_count, const Value *params,
                   const Shape *shape) {
    Bindings bindings = {0};
    for (int axis = 0; shape && axis < 3; axis++) {
        bindings.slots[SLOT_BLOCK + axis] = value_int(shape->block[axis]);
        bindings.slots[SLOT_CLUSTER + axis] = value_int(cluster_extent(shape, axis));
        bindings.slots[SLOT_GRID + axis] = value_int(shape->grid[axis]);
    }
    bindings.slots[SLOT_SM_COUNT] = value_int(sm_count);
    for (int i = 0; i < size->count; i++)
        bindings.slots[SLOT_SIZES + i] = value_int(size->values[i]);
    for (int i = 0; params && i < spec->layout.param_count; i++)
        bindings.slots[SLOT_PARAMS + i] = params[i];
    return bindings;
}

int arg_bytes(const Arg *arg) {
    if (arg->kind == ARG_STRUCT) return arg->members_bytes;
    if (arg->count) return sizeof(uint64_t);
    return arg->type.scalar.bytes * arg->type.lanes * arg_elements(arg);
}

int arg_list_position(const Arg *scalar, Value value, int element, int lane) {
    int lanes = scalar->type.lanes;
    if (value.kind != VALUE_LIST) return -1;
    if ((int)value.count == lanes) return lane;
    return (int)value.count == lanes * scalar->length ? element * lanes + lane : -1;
}

static void mark_regions(const Arg *arg, bool is_reached[MAX_REGIONS]) {
    if (arg->count) is_reached[arg->region] = true;
    for (int i = 0; i < arg->member_count; i++) mark_regions(&arg->members[i], is_reached);
}

void step_mark_regions(const Spec *spec, const Step *step, bool is_reached[MAX_REGIONS]) {
    for (int i = 0; i < step->arg_count; i++) mark_regions(&spec->args[step->args[i]], is_reached);
}

bool spec_allows_params(const Spec *spec, const Value *params) {
    for (int p = 0; p < spec->layout.param_count; p++)
        if (!value_in_list(params[p], spec->params[p].values)) return false;
    return true;
}

bool spec_uses_data_files(const Spec *spec) {
    for (int i = 0; i < spec->buffer_count; i++)
        if (spec->buffers[i]->fill.kind == FILL_FILE) return true;
    return spec->reference.kind >= REFERENCE_FILES;
}

bool spec_has_given_data(const Spec *spec) {
    for (int i = 0; i < spec->buffer_count; i++)
        if (spec->buffers[i]->fill.is_given || spec->buffers[i]->expected.is_given) return true;
    return spec->reference.kind == REFERENCE_SOCKET;
}

char *fill_in_names(Arena *arena, const char *pattern, const char *const *names,
                    const Value *values, int count) {
    Text text = {0};
    while (*pattern) {
        int i = *pattern == '{' ? 0 : count;
        while (i < count && !starts_with(pattern, label_format("{%s}", names[i]).text)) i++;
        if (i < count) {
            value_append(&text, values[i]);
            pattern += strlen(names[i]) + 2;
        } else {
            text_append_bytes(&text, pattern++, 1);
        }
    }
    return text_finish(&text, arena);
}

char *spec_data_path(Arena *arena, const char *pattern, const Size *size) {
    Value values[MAX_DIMENSIONS];
    for (int i = 0; i < size->count; i++) values[i] = value_int(size->values[i]);
    return fill_in_names(arena, pattern, size->names, values, size->count);
}
