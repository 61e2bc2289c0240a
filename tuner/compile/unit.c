#include "compile/unit.h"

#include <ctype.h>
#include <inttypes.h>

#include "compile/serialize.h"

static size_t word_length(const char *at) {
    size_t length = 0;
    while (isalnum((unsigned char)at[length]) || at[length] == '_') length++;
    return length;
}

// A config or a journal gives 2.0 back as 2, which means something else in C.
static Value as_listed(const Param *param, Value value) {
    for (uint32_t i = 0; value.kind == VALUE_INT && i < param->listed.count; i++)
        if (value_equal(param->listed.items[i], value)) return param->listed.items[i];
    return value;
}

static const char *substitute(Arena *arena, const Spec *spec, const char *kernel,
                              const Value *params) {
    Text text = {0};
    while (*kernel) {
        size_t length = word_length(kernel);
        char *word = arena_format(arena, "%.*s", length ? (int)length : 1, kernel);
        int param = name_index(word, spec->layout.param_names, spec->layout.param_count);
        if (param >= 0)
            value_append(&text, as_listed(&spec->params[param], params[param]));
        else
            text_append(&text, word);
        kernel += strlen(word);
    }
    return text_finish(&text, arena);
}

static void define_macro(Text *text, const char *prefix, const char *name, Value value) {
    text_printf(text, "#define %s%s ", prefix, name);
    value_append(text, value);
    text_append(text, "\n");
}

static void define_params(Text *text, const Spec *spec, const Value *params) {
    for (int i = 0; i < spec->layout.param_count; i++) {
        if (!spec->params[i].is_macro) continue;
        const char *name = spec->layout.param_names[i];
        Value value = as_listed(&spec->params[i], params[i]);
        // nvcc expands no macros in `#pragma unroll`. Both compilers ignore a count of 0.
        if (value.kind == VALUE_INT && spec->params[i].is_unroll_count)
            text_printf(text, "enum { %s = %" PRId64 " };\n", name, value.integer);
        define_macro(text, "", name, value);
        define_macro(text, SPARE_PREFIX, name, value);
    }
}

// A name that the source does not use is left out, or every shape would cost a compile.
static void define_axes(Text *text, const Spec *spec, const char *prefix, const bool is_named[3],
                        const int64_t axes[3]) {
    for (int axis = 0; axis < 3; axis++) {
        Label name = label_format("%s_%c", prefix, "xyz"[axis]);
        if (is_named[axis] &&
            name_index(name.text, spec->layout.param_names, spec->layout.param_count) < 0)
            text_printf(text, "#define %s %" PRId64 "\n", name.text, axes[axis]);
    }
}

static void define_options(Text *text, const Spec *spec) {
    for (int i = 0; i < spec->option_count; i++) {
        if (!option_goes_in_text(spec, spec->options[i])) continue;
        const char *name = spec->options[i] + strlen("-D"), *equals = strchr(name, '=');
        text_printf(text, "#define %.*s %s\n", (int)strcspn(name, "="), name,
                    equals ? equals + 1 : "1");
    }
}

static const char *macros_for(Arena *arena, const Spec *spec, const Value *params,
                              const Shape *shape) {
    Text text = {0};
    define_params(&text, spec, params);
    define_options(&text, spec);
    if (spec->follows_kernel_tuner) text_append(&text, "#define kernel_tuner 1\n");
    if (spec->follows_kernel_tuner && shape) {
        define_axes(&text, spec, "block_size", spec->names_block_size, shape->block);
        define_axes(&text, spec, "grid_size", spec->names_grid_size, shape->grid);
    }
    return text_finish(&text, arena);
}

// An option that comes out blank is left out, so that a param can turn one on and off.
static Unit unit_start(Arena *arena, const Spec *spec, int arch, const Value *params,
                       const Shape *shape) {
    Unit unit = {.arch = arch,
                 .macros = macros_for(arena, spec, params, shape),
                 .options = arena_allocate(arena, spec->option_count, sizeof *unit.options)};
    const char *names[MAX_PARAMS];
    Value values[MAX_PARAMS];
    int count = 0;
    for (int i = 0; i < spec->layout.param_count; i++) {
        if (!spec->params[i].in_options) continue;
        names[count] = spec->layout.param_names[i];
        values[count++] = as_listed(&spec->params[i], params[i]);
    }
    for (int i = 0; i < spec->option_count; i++) {
        const char *option = fill_in_names(arena, spec->options[i], names, values, count);
        option += strspn(option, " ");
        if (*option) unit.options[unit.option_count++] = option;
    }
    return unit;
}

static bool have_same_input(const Unit *a, const Unit *b) {
    bool is_same = strcmp(a->macros, b->macros) == 0 && a->option_count == b->option_count;
    for (int i = 0; is_same && i < a->option_count; i++)
        is_same = strcmp(a->options[i], b->options[i]) == 0;
    return is_same;
}

// A param in a kernel's name might make the step fail to compile, and the reference with it.
static bool reference_can_share(const Spec *spec) {
    for (int i = 0; i < spec->layout.param_count; i++)
        if (spec->params[i].in_kernel_name) return false;
    return spec->reference.kind == REFERENCE_KERNEL;
}

static void add_kernel(Arena *arena, Unit *unit, const Spec *spec, const Step *step,
                       const Value *params) {
    unit->parameter_counts[unit->kernel_count] = step->arg_count;
    unit->kernels[unit->kernel_count++] = substitute(arena, spec, step->kernel, params);
}

Unit unit_of_reference(Arena *arena, const Spec *spec, int arch) {
    const Reference *reference = &spec->reference;
    Unit unit = unit_start(arena, spec, reference->kind == REFERENCE_HOST ? 0 : arch,
                           reference->params, NULL);
    for (int i = 0; reference_can_share(spec) && i < spec->layout.step_count; i++)
        add_kernel(arena, &unit, spec, &spec->steps[i], reference->params);
    add_kernel(arena, &unit, spec, &reference->step, reference->params);
    return unit;
}

Unit unit_of_config(Arena *arena, const Spec *spec, int arch, Config config) {
    Unit unit = unit_start(arena, spec, arch, config.params, config.shapes);
    if (reference_can_share(spec)) {
        Unit shared = unit_of_reference(arena, spec, arch);
        if (have_same_input(&shared, &unit)) return shared;
    }
    for (int i = 0; i < spec->layout.step_count; i++)
        add_kernel(arena, &unit, spec, &spec->steps[i], config.params);
    return unit;
}

Unit unit_picking_overloads(Arena *arena, const Unit *unit) {
    Unit picking = *unit;
    Text helpers = {0};
    for (int i = 0; i < unit->kernel_count; i++) {
        Text declared = {0}, used = {0};
        for (int k = 0; k < unit->parameter_counts[i]; k++) {
            text_printf(&declared, "class tune_%d, ", k);
            text_printf(&used, "%stune_%d", k ? ", " : "", k);
        }
        const char *types = text_finish(&used, arena), *name = unit->kernels[i];
        text_printf(&helpers,
                    "template <%sclass = void> __host__ __device__ auto tune_pick_%d(void (*)(%s))"
                    " -> void (*)(%s);\n",
                    text_finish(&declared, arena), i, types, types);
        picking.kernels[i] =
            arena_format(arena, "static_cast<decltype(tune_pick_%d(%s))>(%s)", i, name, name);
    }
    text_append(&helpers, unit->macros);
    picking.macros = text_finish(&helpers, arena);
    return picking;
}

char *unit_text(Arena *arena, const Unit *unit, const Bundle *bundle) {
    return arena_format(arena, "%s%s", unit->macros, bundle->main);
}

const Spec *unit_spec(Arena *arena, const Unit *unit, const Spec *spec) {
    Spec *copy = arena_copy(arena, spec, sizeof *spec);
    copy->option_count = unit->option_count;
    copy->options = unit->options;
    return copy;
}

void unit_serialize(Text *buffer, const Unit *unit) {
    serialize(buffer, &unit->arch, sizeof unit->arch);
    serialize(buffer, unit->parameter_counts, sizeof unit->parameter_counts);
    serialize_string(buffer, unit->macros);
    serialize(buffer, &unit->option_count, sizeof unit->option_count);
    for (int i = 0; i < unit->option_count; i++) serialize_string(buffer, unit->options[i]);
    for (int i = 0; i < unit->kernel_count; i++) serialize_string(buffer, unit->kernels[i]);
}

Unit unit_deserialize(Arena *arena, const Text *buffer) {
    Deserializer reader = {buffer->data, buffer->length};
    Unit unit = {0};
    deserialize_into(&reader, &unit.arch, sizeof unit.arch);
    deserialize_into(&reader, unit.parameter_counts, sizeof unit.parameter_counts);
    unit.macros = deserialize_string(&reader, arena);
    deserialize_into(&reader, &unit.option_count, sizeof unit.option_count);
    unit.options = arena_allocate(arena, unit.option_count, sizeof *unit.options);
    for (int i = 0; i < unit.option_count; i++)
        unit.options[i] = deserialize_string(&reader, arena);
    while (reader.left && unit.kernel_count < MAX_KERNELS)
        unit.kernels[unit.kernel_count++] = deserialize_string(&reader, arena);
    return unit;
}
