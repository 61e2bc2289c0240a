// launch_resize(), written out as C for each entry. The two must agree, except that the header also
// refuses buffers so long that an index may overflow.
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "emit/header_parts.h"
#include "model/arch.h"
#include "model/kernel_limits.h"
#include "store/entry_state.h"

// The block is written as a number: dividing by a variable would take most of a look-up's time.
static bool add_cover(Text *code, const Step *step, int64_t block, int axis, const CScope *scope,
                      Error *error) {
    text_append(code, "tune_cover(");
    if (!expr_print_integer(code, step->threads[axis], scope, error)) return false;
    text_printf(code, ", %lld)", (long long)block);
    return true;
}

bool header_resize_grid(Section *section, const ConfigEntry *entry, int number, int axis,
                        Text *code, Error *error) {
    const Step *step = &section->spec->steps[number];
    const CScope *scope = section_scope(section, entry, number);
    const Shape *shape = &entry->config.shapes[number];
    Label grid = label_format("step[%d].grid[%d]", number, axis);
    bool ok;
    text_printf(code, CASE_INDENT "%s = ", grid.text);
    if (step->grid_mode == GRID_LISTED) {
        SizedSpec tuned = entry_sized_spec(section->arena, section->spec, entry);
        int positions[3];
        ok = launch_grid_positions(&tuned, step, entry->config.params, shape, positions, error) &&
             expr_print_item(code, step->grid[axis], positions[axis], scope, error);
    } else if (step->grid_mode == GRID_STRIDE) {
        int cluster = (int)cluster_extent(shape, axis);
        if (cluster > 1)
            text_printf(code, "%d * tune_least(%s / %d, ", cluster, grid.text, cluster);
        else
            text_printf(code, "tune_least(%s, ", grid.text);
        ok = add_cover(code, step, shape->block[axis] * cluster, axis, scope, error);
        text_append(code, ")");
    } else {
        ok = add_cover(code, step, shape->block[axis], axis, scope, error);
    }
    text_append(code, ";\n");
    return ok;
}

// What depends on none of these was checked with the entry, and stays as it is.
static bool varies(const Expr *expr) {
    return uses_any(expr, SLOT_GRID, SLOT_PARAMS - SLOT_GRID);
}

static bool add_rule(Text *code, const char *indent, const Expr *rule, const CScope *scope,
                     Error *error) {
    text_printf(code, "%sif (!", indent);
    if (!expr_print_truth(code, rule, scope, error)) return false;
    text_append(code, ") return 0;\n");
    return true;
}

static void add_launch_rules(Section *section, const ConfigEntry *entry, int number, Text *code) {
    const Shape *shape = &entry->config.shapes[number];
    const int64_t *cluster = shape->cluster;
    if (section->code)
        cluster =
            kernel_cluster(&section->code[entry - section->file->entries].steps[number], shape);
    Label step = label_format("step[%d]", number);
    for (int axis = 0; axis < 3; axis++)
        if (cluster[axis] > 1)
            text_printf(code, CASE_INDENT "if (%s.grid[%d] %% %d) return 0;\n", step.text, axis,
                        (int)cluster[axis]);
    if (!section->spec->steps[number].is_cooperative) return;
    text_printf(code,
                CASE_INDENT "if (1.0 * %s.grid[0] * %s.grid[1] * %s.grid[2] >\n" CASE_INDENT
                            "    sm_count * (%s.shared > %lld ? 1 : %lld))\n" CASE_INDENT
                            "    return 0;\n",
                step.text, step.text, step.text, step.text, (long long)shape->shared,
                (long long)launch_known_blocks_per_sm(shape, entry->sm_count));
}

static bool add_step(Section *section, const ConfigEntry *entry, int number, Text *code,
                     Error *error) {
    const Spec *spec = section->spec;
    const Step *step = &spec->steps[number];
    const CScope *scope = section_scope(section, entry, number);
    for (int axis = 0; axis < step->axis_count; axis++)
        if (!header_resize_grid(section, entry, number, axis, code, error)) return false;
    if (step->shared && varies(step->shared)) {
        text_printf(code, CASE_INDENT "step[%d].shared = ", number);
        if (!expr_print_integer(code, step->shared, scope, error)) return false;
        text_append(code, ";\n");
    }
    add_launch_rules(section, entry, number, code);
    for (int i = 0; i < spec->restriction_count; i++) {
        const Expr *rule = spec->restrictions[i];
        if (varies(rule) && uses_configuration(rule) &&
            !add_rule(code, CASE_INDENT, rule, scope, error))
            return false;
    }
    return true;
}

// An index of type int goes wrong past 2^31 elements, and an unsigned one past 2^32. No audit at a
// smaller size shows that, so an entry stays on its own side of each limit.
static double index_limit(const Spec *spec, const ConfigEntry *entry, const Arg *buffer) {
    Bindings tuned =
        spec_bind(spec, &entry->size, entry->sm_count, entry->config.params, entry->config.shapes);
    tuned.slots[SLOT_INDEX] = value_int(buffer->index);
    double count;
    if (!varies(buffer->count) || !expr_number(buffer->count, tuned.slots, &count, &(Error){0}))
        return INFINITY;
    return count <= 0x1p31 ? 0x1p31 : count <= 0x1p32 ? 0x1p32 : INFINITY;
}

static void add_index_limit(Section *section, const ConfigEntry *entry, const Arg *buffer,
                            double limit, const char *indent, Text *code) {
    Value index = value_int(buffer->index);
    CScope scope = *section_scope(section, entry, 0);
    ((const Value **)scope.constants)[SLOT_INDEX] = &index;
    Text rule = {0};
    text_printf(&rule, "%sif (", indent);
    if (isfinite(limit) && expr_print_number(&rule, buffer->count, -1, &scope, &(Error){0})) {
        text_printf(&rule, " > %.1f) return 0;\n", limit);
        if (!strstr(text_string(code), rule.data)) text_append(code, rule.data);
    }
    text_free(&rule);
}

// Those past which no entry goes.
static void add_common_index_limits(Section *section) {
    const Spec *spec = section->spec;
    const ConfigFile *file = section->file;
    Text code = {0};
    for (int i = 0; i < spec->buffer_count; i++) {
        if (uses_configuration(spec->buffers[i]->count)) continue;
        double limit = 0;
        for (size_t k = 0; k < file->count; k++)
            limit = fmax(limit, index_limit(spec, &file->entries[k], spec->buffers[i]));
        add_index_limit(section, file->entries, spec->buffers[i], limit, "    ", &code);
    }
    text_append(&section->text, text_finish(&code, section->arena));
}

static bool resize_entry(Section *section, const ConfigEntry *entry, Text *code, Error *error) {
    if (entry->is_baseline && !entry->audit.any_size) return true; // launched just as it stands
    for (int i = 0; i < section->spec->layout.step_count; i++)
        if (!add_step(section, entry, i, code, error)) return false;
    for (int i = 0; i < section->spec->buffer_count; i++) {
        const Arg *buffer = section->spec->buffers[i];
        add_index_limit(section, entry, buffer, index_limit(section->spec, entry, buffer),
                        CASE_INDENT, code);
    }
    return true;
}

static Shape widest_block(const ConfigFile *file, int step) {
    Shape widest = {0};
    for (size_t i = 0; i < file->count; i++)
        for (int axis = 0; axis < 3; axis++)
            widest.block[axis] =
                MAX(widest.block[axis], file->entries[i].config.shapes[step].block[axis]);
    return widest;
}

static bool add_reach(Section *section, int number, const CScope *scope, Error *error) {
    const Step *step = &section->spec->steps[number];
    Shape widest = widest_block(section->file, number);
    for (int axis = 0; step->grid_mode == GRID_COVER && axis < step->axis_count; axis++) {
        if (uses_configuration(step->threads[axis])) continue;
        text_append(&section->text, "    if (");
        if (!add_cover(&section->text, step, widest.block[axis], axis, scope, error)) return false;
        text_printf(&section->text, " > %lld) return 0;\n",
                    (long long)arch_device("", 0, 0, 0).max_grid[axis]);
    }
    return true;
}

// Spares the look-up from trying every entry at a size that none of them can serve.
static bool add_may_serve(Section *section, Error *error) {
    const Spec *spec = section->spec;
    const CScope *scope = section_scope(section, section->file->entries, 0);
    Text *text = &section->text;
    text_printf(text,
                "static inline int %s_tune_may_serve(const long long *size, long long sm_count) {\n"
                "    int failed = 0;\n"
                "    (void)size, (void)sm_count;\n",
                section->name);
    for (int i = 0; i < spec->layout.step_count; i++)
        if (!add_reach(section, i, scope, error)) return false;
    for (int i = 0; i < spec->restriction_count; i++) {
        const Expr *rule = spec->restrictions[i];
        if (varies(rule) && !uses_configuration(rule) &&
            !add_rule(text, "    ", rule, scope, error))
            return false;
    }
    add_common_index_limits(section);
    text_append(text, "    return !failed;\n}\n\n");
    return true;
}

bool header_add_resize(Section *section, Error *error) {
    return add_may_serve(section, error) &&
           section_add_switch(section, "resize", "", resize_entry, error);
}
