// Tells when NAME_launch() has nothing to do: a size is 0, and no output then has any elements.
#include <string.h>

#include "emit/header_parts.h"

#define GIVE_UP CASE_INDENT "failed = 1;\n"

// The first step's grid, which is the one that counts see.
static bool add_grid(Section *section, const ConfigEntry *entry, Text *code, Error *error) {
    for (int axis = 0; axis < 3; axis++) {
        text_printf(code, CASE_INDENT "step[0].grid[%d] = %lld;\n", axis,
                    (long long)entry->config.shapes[0].grid[axis]);
        if (axis < section->spec->steps[0].axis_count &&
            !header_resize_grid(section, entry, 0, axis, code, error))
            return false;
    }
    return true;
}

static bool add_output(Section *section, const ConfigEntry *entry, const Arg *output, Text *code,
                       Error *error) {
    Value index = value_int(output->index);
    CScope scope = *section_scope(section, entry, 0);
    ((const Value **)scope.constants)[SLOT_INDEX] = &index;
    if (uses_any(output->count, SLOT_GRID, 3) && !add_grid(section, entry, code, error))
        return false;
    text_append(code, CASE_INDENT "if (");
    if (!expr_print_number(code, output->count, -1, &scope, error)) return false;
    text_append(code, " > 0) return 0;\n");
    return true;
}

// A count that C cannot express is taken to be above 0.
static bool add_outputs(Section *section, const ConfigEntry *entry, Text *code, Error *error) {
    const Spec *spec = section->spec;
    for (int i = 0; i < spec->buffer_count; i++) {
        if (!arg_is_compared(spec->buffers[i])) continue;
        Text rule = {0};
        bool is_known = add_output(section, entry, spec->buffers[i], &rule, error);
        const char *statements = is_known ? rule.data : GIVE_UP;
        if (!strstr(text_string(code), statements)) text_append(code, statements);
        text_free(&rule);
    }
    if (!code->length) text_append(code, GIVE_UP); // its effects are not in the spec
    return true;
}

// No entry is chosen at such a size, so the outputs must be empty under all of them.
const char *header_add_empty_check(Section *section, Error *error) {
    const ConfigFile *file = section->file;
    int dimensions = section->spec->default_size.count;
    if (!dimensions) return "";
    if (!section_add_switch(section, "is_empty", "", add_outputs, error)) return NULL;
    return arena_format(section->arena,
                        "    if (tune_has_no_work(tune_size, %d, %s_tune_is_empty, %zu, %d))\n"
                        "        return cudaSuccess;\n",
                        dimensions, section->name, file->count, (int)file->entries[0].sm_count);
}
