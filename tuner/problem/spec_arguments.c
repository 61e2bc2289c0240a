#include "problem/spec_arguments.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "expr/closure.h"
#include "model/arch.h"
#include "model/element.h"
#include "model/encode.h"
#include "problem/given_range.h"

static bool evaluate_integer_range(const Fill *fill, Type type, const Value *slots,
                                   RandomRange *range, Error *error) {
    int64_t low = 0, high = 100;
    if (fill->kind == FILL_RANDOM && (!expr_integer(fill->low, slots, &low, error) ||
                                      !expr_integer(fill->high, slots, &high, error)))
        return false;
    if (high <= low)
        return FAIL(error, "no whole number is in [%" PRId64 ", %" PRId64 ")", low, high);
    *range = (RandomRange){.first = low, .span = (uint64_t)high - (uint64_t)low};
    return encode_value(type, value_int(low), &(uint64_t){0}, error) &&
           encode_value(type, value_int(high - 1), &(uint64_t){0}, error);
}

static bool evaluate_real_range(const Fill *fill, Type type, const Value *slots, RandomRange *range,
                                Error *error) {
    *range = (RandomRange){.low = -1, .high = 1};
    if (fill->kind == FILL_RANDOM && (!expr_number(fill->low, slots, &range->low, error) ||
                                      !expr_number(fill->high, slots, &range->high, error)))
        return false;
    if (!(range->low < range->high))
        return FAIL(error, "no number is in [%g, %g)", range->low, range->high);
    return encode_value(type, value_float(range->low), &(uint64_t){0}, error) &&
           encode_value(type, value_float(range->high), &(uint64_t){0}, error);
}

static bool evaluate_fill(Arena *arena, const SizedSpec *sized, const Fill *fill, Type type,
                          const Value *slots, Contents *contents, Error *error) {
    Value value;
    if (fill->kind == FILL_FILE) {
        contents->kind = fill->file_is_raw ? CONTENTS_RAW_FILE : CONTENTS_NPY_FILE;
        contents->text = spec_data_path(arena, fill->file, &sized->size);
        // Answers from files hold for that one set of inputs.
        if (fill->is_given && !fill->is_fixed && sized->spec->reference.kind != REFERENCE_FILES &&
            given_range(contents->text, type.scalar, &contents->range))
            contents->kind = CONTENTS_RANDOM;
    } else if (fill->kind != FILL_EXPRESSION) {
        contents->kind = CONTENTS_RANDOM;
        return (scalar_is_integer(type.scalar) ? evaluate_integer_range : evaluate_real_range)(
            fill, type, slots, &contents->range, error);
    } else if (expr_uses(fill->expression, SLOT_INDEX)) {
        contents->kind = CONTENTS_EXPRESSION;
        contents->text = expr_close_over(arena, fill->expression, slots, SLOT_INDEX);
    } else {
        contents->kind = CONTENTS_CONSTANT;
        return expr_evaluate(fill->expression, slots, arena, &value, error) &&
               encode_value(type, value, &contents->bits, error);
    }
    return true;
}

static bool blame(const Spec *spec, const Arg *arg, const char *key, Error *error) {
    return FAIL_WITHIN(error, "%s: the %s of '%s'", spec->path, key, arg->name);
}

static bool evaluate_region(Arena *arena, const SizedSpec *sized, const Arg *arg,
                            const Value *slots, Region *region, Error *error) {
    const Spec *spec = sized->spec;
    *region = (Region){
        .name = arg->name,
        .type = arg->type,
        .role = arg->role,
        .compare = arg->compare,
        .role_is_guess = spec->follows_kernel_tuner,
        .tolerance = arg->tolerance,
        // T1 sizes it for the largest variant, and may pass it as an argument too.
        .only_fills_symbol = spec->follows_kernel_tuner,
    };
    if (!expr_integer(arg->count, slots, &region->count, error) ||
        !(region->count >= 0 || FAIL(error, "%" PRId64 " is negative", region->count)))
        return blame(spec, arg, "count", error);
    bool is_filled =
        arg->role == ROLE_SCRATCH ? arg->fill.kind != FILL_DEFAULT : arg->role != ROLE_OUT;
    if (is_filled &&
        !evaluate_fill(arena, sized, &arg->fill, arg->type, slots, &region->initial, error))
        return blame(spec, arg, "fill", error);
    return arg->expected.kind == FILL_DEFAULT ||
           evaluate_fill(arena, sized, &arg->expected, arg->type, slots, &region->expected,
                         error) ||
           blame(spec, arg, "reference", error);
}

static bool evaluate_texture(const SizedSpec *sized, const Arg *arg, const Value *slots,
                             TextureFormat *format, Error *error) {
    static const char *const KEYS[] = {"width", "height", "depth"};
    const Expr *const *extents = arg->texture->extent;
    *format = arg->texture->format;
    int axis_count = extents[2] ? 3 : extents[1] ? 2 : 1;
    for (int axis = 0; axis < axis_count; axis++) {
        int64_t *extent = &format->extent[axis];
        int64_t most = arch_texture_extent((int)sized->device->arch, format->is_linear_memory,
                                           axis_count, axis);
        if (!expr_integer(extents[axis], slots, extent, error) ||
            !((*extent >= 1 && *extent <= most) ||
              FAIL(error, "it is %s, and CUDA allows this kind of texture from 1 to %s",
                   label_count(*extent).text, label_count(most).text)))
            return blame(sized->spec, arg, KEYS[axis], error);
    }
    return true;
}

typedef struct {
    Arena *arena;
    const Spec *spec;
    Bindings bindings;
    char *bytes;
    LIST(Relocation) relocations;
} BlobWriter;

static bool write_scalar(BlobWriter *writer, const Arg *arg, size_t offset, Error *error) {
    static const Type BITS = {.name = "int64", .scalar = {SCALAR_SIGNED, 8}, .lanes = 1};
    Value value, *slots = writer->bindings.slots;
    for (int element = 0; element < arg_elements(arg); element++) {
        slots[SLOT_INDEX] = value_int(arg->length ? element : arg->index);
        if ((!element || expr_uses(arg->value, SLOT_INDEX)) &&
            !expr_evaluate(arg->value, slots, writer->arena, &value, error))
            return false;
        for (int lane = 0; lane < arg->type.lanes; lane++) {
            int position = arg_list_position(arg, value, element, lane);
            uint64_t bits;
            if (!encode_value(arg->is_bits ? BITS : arg->type,
                              position < 0 ? value : value.items[position], &bits, error))
                return false;
            element_store(arg->type.scalar, writer->bytes + offset,
                          element * arg->type.lanes + lane, bits);
        }
    }
    return true;
}

static bool write_arg(BlobWriter *writer, const Arg *arg, size_t offset, Error *error);

static bool write_members(BlobWriter *writer, const Arg *arg, size_t offset, Error *error) {
    for (const Arg *member = arg->members; member < arg->members + arg->member_count; member++)
        if (!write_arg(writer, member, offset + member->offset, error)) return false;
    return true;
}

static bool write_arg(BlobWriter *writer, const Arg *arg, size_t offset, Error *error) {
    if (arg->kind == ARG_STRUCT) return write_members(writer, arg, offset, error);
    if (arg->kind == ARG_SCALAR)
        return write_scalar(writer, arg, offset, error) || blame(writer->spec, arg, "value", error);
    LIST_PUSH(writer->relocations, (Relocation){offset, arg->region});
    return true;
}

static BlobWriter blob_start(Arena *arena, const Spec *spec, const Bindings *bindings,
                             size_t size) {
    return (BlobWriter){arena, spec, *bindings, .bytes = arena_allocate(arena, 1, size)};
}

static Blob blob_finish(const BlobWriter *writer, size_t size) {
    return (Blob){writer->bytes, size, (int)writer->relocations.count,
                  arena_adopt(writer->arena, writer->relocations.items, free)};
}

static bool evaluate_table(Arena *arena, const Spec *spec, const Arg *table,
                           const Bindings *bindings, Contents *contents, Error *error) {
    BlobWriter writer = blob_start(arena, spec, bindings, table->members_bytes);
    bool ok = write_members(&writer, table, 0, error);
    *contents = (Contents){CONTENTS_BLOB, .blob = blob_finish(&writer, table->members_bytes)};
    return ok;
}

bool arguments_to_regions(Arena *arena, const SizedSpec *sized, const Bindings *bindings,
                          Region **regions, int *count, Error *error) {
    const Spec *spec = sized->spec;
    Bindings own = *bindings;
    *count = spec->buffer_count;
    *regions = arena_allocate(arena, *count, sizeof **regions);
    for (int i = 0; i < *count; i++) {
        const Arg *arg = spec->buffers[i];
        Region *region = &(*regions)[i];
        own.slots[SLOT_INDEX] = value_int(arg->index);
        if (!evaluate_region(arena, sized, arg, own.slots, region, error) ||
            (arg->texture && !evaluate_texture(sized, arg, own.slots, &region->texture, error)) ||
            (arg->members && !evaluate_table(arena, spec, arg, &own, &region->initial, error)))
            return false;
    }
    return true;
}

bool arguments_to_parameters(Arena *arena, const Spec *spec, const Step *step,
                             const Bindings *bindings, KernelCall *call, Error *error) {
    size_t *offsets = arena_allocate(arena, step->arg_count, sizeof *offsets), size = 0;
    for (int i = 0; i < step->arg_count; i++) {
        offsets[i] = size;
        size += roundup(arg_bytes(&spec->args[step->args[i]]), 16);
    }
    BlobWriter writer = blob_start(arena, spec, bindings, size);
    bool ok = true;
    for (int i = 0; ok && i < step->arg_count; i++)
        ok = write_arg(&writer, &spec->args[step->args[i]], offsets[i], error);
    call->parameters = blob_finish(&writer, size);
    call->parameter_count = step->arg_count;
    call->offsets = offsets;
    return ok;
}
