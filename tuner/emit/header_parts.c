#include "emit/header_parts.h"

#include <string.h>

bool has_launch_attributes(const Spec *spec) {
    for (int i = 0; i < spec->layout.step_count; i++)
        if (spec->steps[i].is_cooperative) return true;
    return spec->layout.has_clusters;
}

const char *section_name(Section *section, CNames *scope, const char *name) {
    const char *identifier = c_names_claim(section->arena, scope, name);
    CNames *user_names = &section->user_names;
    if (name_index(identifier, user_names->names, user_names->count) < 0)
        user_names->names[user_names->count++] = identifier;
    return identifier;
}

SizeText section_sizes(Section *section, CNames *scope) {
    const Size *size = &section->spec->default_size;
    Text parameters = {0}, gather = {0};
    text_append(&gather, "    const long long tune_size[] = {");
    for (int i = 0; i < size->count; i++) {
        const char *name = section_name(section, scope, size->names[i]);
        text_printf(&parameters, ", long long %s", name);
        text_printf(&gather, "%s%s", i ? ", " : "", name);
    }
    text_append(&gather, size->count ? "};\n" : "0};\n");
    return (SizeText){text_finish(&parameters, section->arena),
                      text_finish(&gather, section->arena)};
}

const CScope *section_scope(Section *section, const ConfigEntry *entry, int step) {
    Arena *arena = section->arena;
    const char **variables = arena_allocate(arena, SLOT_COUNT, sizeof *variables);
    const Value **constants = arena_allocate(arena, SLOT_COUNT, sizeof *constants);
    for (int axis = 0; axis < 3; axis++) {
        const Shape *shape = &entry->config.shapes[step];
        Value block = value_int(shape->block[axis]),
              cluster = value_int(cluster_extent(shape, axis));
        constants[SLOT_BLOCK + axis] = arena_copy(arena, &block, sizeof block);
        constants[SLOT_CLUSTER + axis] = arena_copy(arena, &cluster, sizeof cluster);
        variables[SLOT_GRID + axis] = arena_format(arena, "step[%d].grid[%d]", step, axis);
    }
    variables[SLOT_SM_COUNT] = "sm_count";
    for (int i = 0; i < entry->size.count; i++)
        variables[SLOT_SIZES + i] = arena_format(arena, "size[%d]", i);
    for (int i = 0; i < section->spec->layout.param_count; i++)
        constants[SLOT_PARAMS + i] = &entry->config.params[i];
    return arena_copy(arena, &(CScope){variables, constants, "&failed"}, sizeof(CScope));
}

static void add_cases(Text *text, const char **cases, size_t count) {
    text_append(text, "    switch (entry) {\n");
    for (size_t i = 0; i < count; i++) {
        const char *code = cases[i];
        if (!code) continue;
        for (size_t same = i; same < count; same++) {
            if (!cases[same] || strcmp(cases[same], code) != 0) continue;
            text_printf(text, "    case %zu:\n", same);
            cases[same] = NULL;
        }
        text_printf(text, "%s" CASE_INDENT "break;\n", code);
    }
    text_append(text, "    default:\n" CASE_INDENT "return 0;\n    }\n");
}

bool section_add_switch(Section *section, const char *suffix, const char *more_parameters,
                        WriteCase *write_case, Error *error) {
    const ConfigFile *file = section->file;
    const char **cases = arena_allocate(section->arena, file->count, sizeof *cases);
    for (size_t i = 0; i < file->count; i++) {
        Text code = {0};
        bool ok = write_case(section, &file->entries[i], &code, error);
        cases[i] = text_finish(&code, section->arena);
        if (!ok) return false;
    }
    text_printf(&section->text,
                "static inline int %s_tune_%s(\n"
                "    int entry, const long long *size, long long sm_count, tune_plan *step%s) {\n"
                "    int failed = 0;\n"
                "    (void)size, (void)sm_count, (void)step;\n",
                section->name, suffix, more_parameters);
    add_cases(&section->text, cases, file->count);
    text_append(&section->text, "    return !failed;\n}\n\n");
    return true;
}
