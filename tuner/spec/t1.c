#include "spec/t1.h"

#include <inttypes.h>
#include <string.h>

#include "base/file.h"
#include "spec/options.h"
#include "spec/params.h"

static const Visible PARAMS = {SEE_PARAMS, ""};
static const char *const AXES[] = {"X", "Y", "Z"};

bool t1_recognise(const cJSON *json) {
    return json_member(json, "ConfigurationSpace") || json_member(json, "KernelSpecification");
}

// The first meaning of a name stands.
static bool declare_constant(Reader *reader, const char *name, Value value) {
    int slot = SLOT_COUNT;
    while (slot < NAME_COUNT && reader->names[slot]) slot++;
    if (slot == NAME_COUNT || name_index(name, reader->names, NAME_COUNT) >= 0) return false;
    reader->names[slot] = name;
    reader->constants[slot] = arena_copy(reader->arena, &value, sizeof value);
    return true;
}

static bool check_language(Reader *reader, Field field) {
    const char *language = "CUDA";
    if (field.json && !read_string(reader, field, "\"CUDA\"", &language)) return false;
    return strcasecmp(language, "CUDA") == 0 ||
           FAIL_AT(reader, field, "is '%.100s', and tune runs CUDA kernels only", language);
}

static bool read_params(Reader *reader, Field list) {
    const char *example = "[{\"Name\": \"TILE\", \"Type\": \"int\", \"Values\": \"[1, 2]\"}]";
    if (!expect_list(reader, list, MAX_PARAMS, example)) return false;
    FOR_EACH_ITEM(item, reader, list) {
        const char *name;
        Field name_field = field_member(reader, item.field, "Name");
        if (!read_string(reader, name_field, "\"TILE\"", &name) ||
            !read_param(reader, name_field, name, field_member(reader, item.field, "Values")))
            return false;
    }
    return true;
}

// BAT's settings are names in expressions, and macros in the source.
static bool read_settings(Reader *reader, Field settings) {
    if (!cJSON_IsObject(settings.json)) return true;
    if (cJSON_GetArraySize(settings.json) > MAX_SETTINGS)
        return FAIL_AT(reader, settings, "has more than the limit of %d entries", MAX_SETTINGS);
    FOR_EACH_ITEM(item, reader, settings) {
        const char *name = item.field.json->string;
        Value value;
        if (!value_from_json(reader->arena, item.field.json, &value)) continue;
        if (value.kind == VALUE_STRING) value = value_parse(reader->arena, value.string);
        bool is_number = value.kind == VALUE_INT || value.kind == VALUE_FLOAT;
        if (is_number && is_identifier(name) && declare_constant(reader, name, value))
            options_define(reader, name, value);
    }
    return true;
}

static bool read_conditions(Reader *reader, Field list) {
    Spec *spec = reader->spec;
    if (list.json && !expect_list(reader, list, MAX_RESTRICTIONS, "[{\"Expression\": \"a < b\"}]"))
        return false;
    FOR_EACH_ITEM(item, reader, list) {
        Field expression = field_member(reader, item.field, "Expression");
        if (!read_expression(reader, expression, PARAMS,
                             &spec->restrictions[spec->restriction_count++]))
            return false;
    }
    return true;
}

// Kernel Tuner also looks in the folder above the file's.
static bool read_source(Reader *reader, Field field) {
    Spec *spec = reader->spec;
    if (!read_path(reader, field, "\"kernel.cu\"", &spec->source)) return false;
    const char *above = path_join(reader->arena, path_join(reader->arena, reader->folder, ".."),
                                  field.json->valuestring);
    if (!file_exists(spec->source) && file_exists(above)) spec->source = above;
    return true;
}

// Axes past the last that it gives stay NULL.
static bool read_problem_size(Reader *reader, Field field, const Expr *sizes[3]) {
    if (!field.json) return true;
    const Expr *whole;
    if (!read_expressions(reader, field, PARAMS, &whole)) return false;
    if (!cJSON_IsArray(field.json))
        sizes[0] = whole;
    else if (!expect_list(reader, field, 3, "[4096, 4096]"))
        return false;
    FOR_EACH_ITEM(axis, reader, field) {
        if (!read_expression(reader, axis.field, PARAMS, &sizes[axis.position])) return false;
    }
    for (int axis = 0; axis < 3 && sizes[axis]; axis++)
        if (!check_whole(reader, field, sizes[axis], 1, ONE_NUMBER)) return false;

    if (!sizes[0]) return FAIL_AT(reader, field, "is an empty list; remove it, or give a size");

    Value value;
    if (first_slot_used(whole, SEE_PARAMS) >= 0) return true;
    if (!expr_evaluate(whole, NULL, reader->arena, &value, reader->error))
        return FAIL_IN(reader, field);
    declare_constant(reader, "ProblemSize", value);
    return true;
}

static bool read_extents(Reader *reader, Field object, const Expr *extents[3]) {
    if (!expect_object(reader, object, "{\"X\": \"256\"}")) return false;
    for (int axis = 0; axis < 3; axis++) {
        Field field = field_member(reader, object, AXES[axis]);
        extents[axis] = expr_constant(reader->arena, value_int(1));
        if (field.json && !(read_expression(reader, field, PARAMS, &extents[axis]) &&
                            check_whole(reader, field, extents[axis], 1, ONE_NUMBER)))
            return false;
    }
    return true;
}

static bool is_one(const Expr *expr) {
    return strcmp(expr_text(expr), "1") == 0;
}

// Replaces *work by the number of blocks that cover it.
static bool divide_up(Reader *reader, Field field, const Expr **work, const char *divisor) {
    if (is_one(*work) && strcmp(divisor, "1") == 0) return true;
    const char *text = arena_format(reader->arena, "ceil((%s) / (%s))", expr_text(*work), divisor);
    return parse_expression(reader, field, text, PARAMS, work);
}

static bool read_divisor(Reader *reader, Field list, const char **product) {
    if (list.json && !expect_list(reader, list, MAX_PARAMS, "[\"block_size_x\"]")) return false;
    FOR_EACH_ITEM(item, reader, list) {
        const Expr *factor;
        if (!read_expression(reader, item.field, PARAMS, &factor)) return false;
        *product = item.position
                       ? arena_format(reader->arena, "%s * (%s)", *product, expr_text(factor))
                       : arena_format(reader->arena, "(%s)", expr_text(factor));
    }
    return true;
}

static bool read_divided_grid(Reader *reader, Field kernel, const Expr *const sizes[3],
                              Step *step) {
    for (int axis = 0; axis < 3; axis++) {
        step->grid[axis] = sizes[axis] ? sizes[axis] : expr_constant(reader->arena, value_int(1));
        if (is_one(step->grid[axis])) continue;
        Field list = field_member(reader, kernel, label_format("GridDiv%s", AXES[axis]).text);
        const char *divisor = expr_text(step->block[axis]);
        if (!read_divisor(reader, list, &divisor) ||
            !divide_up(reader, list, &step->grid[axis], divisor))
            return false;
    }
    return true;
}

static bool read_global_grid(Reader *reader, Field kernel, Step *step) {
    enum { IN_BLOCKS, IN_THREADS };
    static const char *const UNITS[] = {"CUDA", "OpenCL", "Vulkan", NULL};
    Field global = field_member(reader, kernel, "GlobalSize");
    int unit = IN_BLOCKS;
    if (!read_choice(reader, field_member(reader, kernel, "GlobalSizeType"), UNITS, &unit) ||
        !read_extents(reader, global, step->grid))
        return false;
    for (int axis = 0; unit == IN_THREADS && axis < 3; axis++)
        if (!divide_up(reader, global, &step->grid[axis], expr_text(step->block[axis])))
            return false;
    return true;
}

static bool read_launch(Reader *reader, Field kernel, const Expr *const sizes[3], Step *step) {
    step->grid_mode = GRID_LISTED;
    if (!read_extents(reader, field_member(reader, kernel, "LocalSize"), step->block) ||
        !(sizes[0] ? read_divided_grid(reader, kernel, sizes, step)
                   : read_global_grid(reader, kernel, step)))
        return false;
    int last = 2;
    for (; last > 0 && is_one(step->block[last]) && is_one(step->grid[last]); last--)
        step->block[last] = step->grid[last] = NULL;
    step->axis_count = last + 1;
    return true;
}

static bool read_shared(Reader *reader, Field field, int64_t more_bytes, Step *step) {
    if (field.json && !(read_expression(reader, field, PARAMS, &step->shared) &&
                        check_whole(reader, field, step->shared, 0, ONE_NUMBER)))
        return false;
    if (!more_bytes) return true;
    const char *sum = arena_format(reader->arena, "(%s) + %" PRId64,
                                   step->shared ? expr_text(step->shared) : "0", more_bytes);
    return parse_expression(reader, field, sum, PARAMS, &step->shared);
}

bool t1_read(Reader *reader, Field root) {
    reader->spec->is_t1 = reader->spec->follows_kernel_tuner = true;
    reader->spec->layout.step_count = 1;
    declare_constant(reader, "true", (Value){.kind = VALUE_BOOL, .integer = 1});
    declare_constant(reader, "false", (Value){.kind = VALUE_BOOL, .integer = 0});

    Field space = field_member(reader, root, "ConfigurationSpace");
    Field kernel = field_member(reader, root, "KernelSpecification");
    Step *step = reader->spec->steps;
    const Expr *sizes[3] = {0};
    int64_t local_bytes = 0;
    return expect_object(reader, kernel, "{\"Language\": \"CUDA\", \"KernelName\": ...}") &&
           check_language(reader, field_member(reader, kernel, "Language")) &&
           read_string(reader, field_member(reader, kernel, "KernelName"), "\"gemm\"",
                       &step->kernel) &&
           read_source(reader, field_member(reader, kernel, "KernelFile")) &&
           read_params(reader, field_member(reader, space, "TuningParameters")) &&
           read_options(reader, field_member(reader, kernel, "CompilerOptions")) &&
           read_settings(reader, field_member(reader, root, "BenchmarkConfig")) &&
           read_problem_size(reader, field_member(reader, kernel, "ProblemSize"), sizes) &&
           read_conditions(reader, field_member(reader, space, "Conditions")) &&
           read_launch(reader, kernel, sizes, step) && t1_read_args(reader, kernel, &local_bytes) &&
           read_shared(reader, field_member(reader, kernel, "SharedMemory"), local_bytes, step);
}
