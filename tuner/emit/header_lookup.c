// NAME_config(): its struct, its tables and the function.
#include <inttypes.h>
#include <string.h>

#include "emit/header_parts.h"

// A param's field holds any of the spec's values, so that tuning again never changes its type.
typedef enum { FIELD_INT, FIELD_LONG, FIELD_DOUBLE, FIELD_STRING } FieldType;
static const char *const FIELD_TYPES[] = {"int ", "long long ", "double ", "const char *"};

static FieldType widened(FieldType widest, Value value) {
    FieldType type = value.kind == VALUE_STRING            ? FIELD_STRING
                     : value.kind == VALUE_FLOAT           ? FIELD_DOUBLE
                     : value.integer == (int)value.integer ? FIELD_INT
                                                           : FIELD_LONG;
    return type > widest ? type : widest;
}

static FieldType field_type(const Section *section, int param) {
    Value values = section->spec->params[param].values;
    FieldType widest = FIELD_INT;
    for (uint32_t i = 0; i < values.count; i++) widest = widened(widest, values.items[i]);
    for (size_t i = 0; i < section->file->count; i++) // a baseline's value need not be listed
        if (section->file->entries[i].is_baseline)
            widest = widened(widest, section->file->entries[i].config.params[param]);
    return widest;
}

static const char *field_value(Arena *arena, FieldType type, Value value) {
    Text text = {0};
    if (value.kind == VALUE_BOOL && type != FIELD_STRING) value.kind = VALUE_INT;
    value_append(&text, type == FIELD_DOUBLE ? value_float(value_number(value)) : value);
    const char *spelling = text_finish(&text, arena);
    return type == FIELD_STRING ? c_string(arena, spelling) : spelling;
}

static void add_struct(Section *section) {
    const Layout *layout = &section->spec->layout;
    Text *text = &section->text;
    CNames fields = layout->is_pipeline
                        ? (CNames){3, {"match", "time_us", "steps"}}
                        : (CNames){5, {"match", "time_us", "grid", "block", "shared"}};
    text_append(text, "typedef struct {\n");
    if (!layout->is_pipeline) {
        text_append(text, "    unsigned grid[3], block[3];\n    size_t shared;\n");
        if (layout->has_clusters)
            text_printf(text, "    unsigned %s[3];\n",
                        c_names_claim(section->arena, &fields, "cluster"));
    } else if (layout->has_clusters) {
        text_printf(text,
                    "    struct {\n        unsigned grid[3], block[3];\n        size_t shared;\n"
                    "        unsigned cluster[3];\n    } steps[%d];\n",
                    layout->step_count);
    } else {
        text_printf(text, "    tune_shape steps[%d];\n", layout->step_count);
    }
    text_append(text, "    tune_match match;\n");
    for (int i = 0; i < layout->param_count; i++)
        text_printf(text, "    %s%s;\n", FIELD_TYPES[field_type(section, i)],
                    section_name(section, &fields, layout->param_names[i]));
    text_append(text, "    double time_us; /* as tuned; 0 unless the match is exact */\n");
    text_printf(text, "} %s_config_t;\n\n", section->name);
}

bool entries_share_a_device(const ConfigEntry *a, const ConfigEntry *b) {
    return a->arch == b->arch && strcmp(a->device, b->device) == 0;
}

static int add_devices(Section *section) {
    const ConfigEntry *entries = section->file->entries;
    size_t total = section->file->count;
    int count = 0;
    text_printf(&section->text,
                "/* name, arch, first entry, entries */\n"
                "static const tune_tuned_device %s_tune_devices[] = {\n",
                section->name);
    for (size_t first = 0, end = 0; first < total; first = end, count++) {
        while (end < total && entries_share_a_device(&entries[end], &entries[first])) end++;
        text_printf(&section->text, "    {%s, %d, %zu, %zu},\n",
                    c_string(section->arena, entries[first].device), entries[first].arch, first,
                    end - first);
    }
    text_append(&section->text, "};\n\n");
    return count;
}

static void add_rows(Section *section) {
    Text *text = &section->text;
    const Size *names = &section->spec->default_size;
    text_append(text, "/* any_size");
    for (int i = 0; i < names->count; i++)
        text_printf(text, ", %s", c_identifier(section->arena, names->names[i]));
    text_printf(text, " */\nstatic const long long %s_tune_rows[] = {\n", section->name);
    for (size_t i = 0; i < section->file->count; i++) {
        const ConfigEntry *entry = &section->file->entries[i];
        text_printf(text, "    %d,", entry->audit.any_size);
        for (int d = 0; d < entry->size.count; d++)
            text_printf(text, " %" PRId64 ",", entry->size.values[d]);
        text_printf(text, " /* %zu: %s */\n", i, c_string(section->arena, entry->device));
    }
    text_append(text, "};\n\n");
}

static void add_axes(Text *text, const int64_t axes[3]) {
    text_printf(text, "{%" PRId64 ", %" PRId64 ", %" PRId64 "}, ", axes[0], axes[1], axes[2]);
}

static void add_plans(Section *section) {
    Text *text = &section->text;
    text_printf(text,
                "/* grid, block, dynamic and static shared memory */\n"
                "static const tune_plan %s_tune_plans[] = {\n",
                section->name);
    for (size_t i = 0; i < section->file->count; i++) {
        for (int step = 0; step < section->spec->layout.step_count; step++) {
            const Shape *shape = &section->file->entries[i].config.shapes[step];
            text_append(text, "    {");
            add_axes(text, shape->grid);
            add_axes(text, shape->block);
            text_printf(text, "%" PRId64 ", %" PRId64 "},\n", shape->shared,
                        section->code ? section->code[i].steps[step].static_shared : 0);
        }
    }
    text_append(text, "};\n\n");
}

static void add_blank_shapes(Text *text, const Layout *layout, Config config) {
    if (layout->is_pipeline) text_append(text, "{");
    for (int step = 0; step < layout->step_count; step++) {
        const Shape *shape = &config.shapes[step];
        text_append(text, layout->is_pipeline ? "{{0}, {0}, 0" : "{0}, {0}, 0");
        if (layout->has_clusters)
            text_printf(text, ", {%d, %d, %d}", (int)cluster_extent(shape, 0),
                        (int)cluster_extent(shape, 1), (int)cluster_extent(shape, 2));
        if (layout->is_pipeline) text_append(text, step + 1 < layout->step_count ? "}, " : "}}");
    }
}

// What each entry returns, but for its grids, blocks, shared memory and match.
static void add_results(Section *section) {
    const Spec *spec = section->spec;
    Text *text = &section->text;
    FieldType types[MAX_PARAMS];
    for (int p = 0; p < spec->layout.param_count; p++) types[p] = field_type(section, p);
    text_printf(text, "static const %s_config_t %s_tune_results[] = {\n", section->name,
                section->name);
    for (size_t i = 0; i < section->file->count; i++) {
        text_append(text, "    {");
        add_blank_shapes(text, &spec->layout, section->file->entries[i].config);
        text_append(text, ", TUNE_MATCH_NONE");
        for (int p = 0; p < spec->layout.param_count; p++)
            text_printf(
                text, ", %s",
                field_value(section->arena, types[p], section->file->entries[i].config.params[p]));
        text_printf(text, ", %g},\n", section->file->entries[i].time_us);
    }
    text_append(text, "};\n\n");
}

static void add_targets(Section *section) {
    Text *text = &section->text;
    text_printf(text, "static const tune_target %s_tune_targets[] = { /* by entry */\n",
                section->name);
    for (size_t i = 0; i < section->file->count; i++) {
        Target target = section->code[i].target;
        unsigned cards = 0;
        for (int gap = 0; gap < 10; gap++)
            cards |= (unsigned)target_loads_on(target, target.arch + gap) << gap;
        text_printf(text, "    {%d, %#x}, /* %s */\n", target.arch, cards,
                    target_name(target).text);
    }
    text_append(text, "};\n\n");
}

// Whether a card has clusters, and how many blocks it holds, is known only of the one tuned on.
static void add_own_archs(Section *section) {
    text_printf(&section->text, "static const tune_target %s_tune_archs[] = {", section->name);
    for (size_t i = 0; i < section->file->count; i++)
        text_printf(&section->text, "%s{%d, 1}", i ? ", " : "", section->file->entries[i].arch);
    text_append(&section->text, "};\n\n");
}

static bool has_symbols(const Spec *spec) {
    for (int i = 0; i < spec->arg_count; i++)
        if (spec->args[i].is_symbol) return true;
    return false;
}

static void add_find(Section *section, int device_count) {
    const char *name = section->name;
    bool needs_own_arch = has_launch_attributes(section->spec);
    if (needs_own_arch) add_own_archs(section);
    if (section->code && (!needs_own_arch || has_symbols(section->spec))) add_targets(section);
    header_add_places(section, needs_own_arch ? arena_format(section->arena, "%s_tune_archs", name)
                               : section->code
                                   ? arena_format(section->arena, "%s_tune_targets", name)
                                   : "NULL");
    text_printf(&section->text,
                "TUNE_INLINE tune_match %s_tune_find(\n"
                "    const tune_device *device, const long long *size, int *entry, "
                "tune_plan *step) {\n"
                "    tune_tuned_device tune_loadable[%d];\n"
                "    return tune_choose(&%s_tune_table, &%s_tune_places, tune_loadable,\n"
                "                       device, size, entry, step);\n}\n\n",
                name, device_count, name, name);
}

static void add_function(Section *section) {
    const Layout *layout = &section->spec->layout;
    const char *name = section->name;
    Text *text = &section->text;
    SizeText sizes = section_sizes(section, &(CNames){1, {"device"}});
    text_printf(text,
                "static inline %s_config_t %s_config(const tune_device *device%s) {\n%s"
                "    tune_plan tune_steps[%d];\n"
                "    int tune_entry = 0;\n"
                "    tune_match tune_found =\n"
                "        %s_tune_find(device, tune_size, &tune_entry, tune_steps);\n"
                "    %s_config_t tune_out;\n"
                "    memset(&tune_out, 0, sizeof tune_out);\n"
                "    if (tune_found == TUNE_MATCH_NONE) return tune_out;\n",
                name, name, sizes.parameters, sizes.gather, layout->step_count, name, name);
    text_printf(text, "    tune_out = %s_tune_results[tune_entry];\n", name);
    for (int i = 0; i < layout->step_count; i++) {
        Label to =
            layout->is_pipeline ? label_format("tune_out.steps[%d]", i) : label_format("tune_out");
        text_printf(text, "    tune_publish(&tune_steps[%d], %s.grid, %s.block, &%s.shared);\n", i,
                    to.text, to.text, to.text);
    }
    text_append(text, "    if (tune_found != TUNE_MATCH_EXACT) tune_out.time_us = 0;\n"
                      "    tune_out.match = tune_found;\n    return tune_out;\n}\n\n");
}

bool header_add_lookup(Section *section, Error *error) {
    const Spec *spec = section->spec;
    const char *name = section->name;
    add_struct(section);
    int device_count = add_devices(section);
    add_rows(section);
    add_plans(section);
    add_results(section);
    if (!header_add_resize(section, error)) return false;
    text_printf(&section->text,
                "static const tune_table %s_tune_table = {\n"
                "    %d, %d, %d, 0, /* devices, dimensions, steps */\n"
                "    %s_tune_devices, %s_tune_rows, %s_tune_plans,\n"
                "    %s_tune_may_serve, %s_tune_resize};\n\n",
                name, device_count, spec->default_size.count, spec->layout.step_count, name, name,
                name, name, name);
    add_find(section, device_count);
    add_function(section);
    return true;
}
