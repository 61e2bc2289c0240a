#include "spec/native.h"

#include <string.h>

#include "base/file.h"
#include "spec/options.h"
#include "spec/params.h"

static const char *const KEYS[] = {
    "kernel",      "source",  "options",  "compiler",     "size",        "args",    "symbols",
    "threads",     "block",   "grid",     "params",       "restrict",    "shared",  "reference",
    "tolerance",   "flops",   "bytes",    "steps",        "description", "$schema", "cluster",
    "cooperative", "capture", "baseline", "kernel_tuner", NULL,
};

bool native_name_is_built_in(const char *name) {
    return name_index(name, SHAPE_SLOT_NAMES, SHAPE_SLOTS) >= 0 || strcmp(name, "sm_count") == 0;
}

// A spec without clusters may have a param called cluster_x.
static void declare_built_in_names(Reader *reader, const cJSON *root) {
    bool has_clusters = json_member(root, "cluster");
    const cJSON *step;
    cJSON_ArrayForEach(step, json_member(root, "steps")) has_clusters |=
        !!json_member(step, "cluster");
    reader->spec->layout.has_clusters = has_clusters;
    memcpy(reader->names, SHAPE_SLOT_NAMES, sizeof SHAPE_SLOT_NAMES);
    if (!has_clusters && !json_member(json_member(root, "reference"), "cluster"))
        memset(reader->names + SLOT_CLUSTER, 0, 3 * sizeof *reader->names);
    reader->names[SLOT_SM_COUNT] = "sm_count";
}

static bool read_description(Reader *reader, Field field) {
    if (!field.json) return true;
    if (!cJSON_IsString(field.json)) return FAIL_AT(reader, field, "must be some text in quotes");
    char *line = arena_string(reader->arena, field.json->valuestring);
    for (char *c = line; *c; c++)
        if ((unsigned char)*c < ' ') *c = ' ';
    reader->spec->description = line;
    return true;
}

static bool read_source(Reader *reader, Field root) {
    static const char *const COMPILERS[] = {"auto", "nvrtc", "nvcc", NULL};
    Spec *spec = reader->spec;
    int compiler = COMPILER_AUTO;
    if (!read_choice(reader, field_member(reader, root, "compiler"), COMPILERS, &compiler))
        return false;
    spec->compiler = compiler;

    Field source = field_member(reader, root, "source");
    if (source.json) return read_path(reader, source, "\"kernel.cu\"", &spec->source);
    spec->source =
        path_join(reader->arena, reader->folder, arena_format(reader->arena, "%s.cu", spec->name));
    return true;
}

static bool read_size(Reader *reader, Field field) {
    Size *size = &reader->spec->default_size;
    if (!field.json) return true;
    if (!size_from_json(reader->arena, field.json, size, reader->error)) return false;
    FOR_EACH_ITEM(dimension, reader, field) {
        int at = dimension.position;
        if (!declare_name(reader, dimension.field, size->names[at], SLOT_SIZES + at)) return false;
    }
    return true;
}

static bool read_params(Reader *reader, Field field) {
    if (field.json && !expect_object(reader, field, "{\"TILE\": [8, 16, 32]}")) return false;
    FOR_EACH_ITEM(param, reader, field) {
        if (!read_param(reader, param.field, param.field.json->string, param.field)) return false;
    }
    return true;
}

static bool read_restrictions(Reader *reader, Field field) {
    Spec *spec = reader->spec;
    if (field.json && !expect_list(reader, field, MAX_RESTRICTIONS, "[\"n % TILE == 0\"]"))
        return false;
    FOR_EACH_ITEM(item, reader, field) {
        if (!cJSON_IsString(item.field.json))
            return FAIL_AT(reader, item.field, "must be an expression in quotes, like \"n > 1\"");
        const Expr **restriction = &spec->restrictions[spec->restriction_count++];
        if (!read_expression(reader, item.field, (Visible){SEE_ALL, ""}, restriction)) return false;
    }
    return true;
}

static bool read_work(Reader *reader, Field field, const Expr **work) {
    if (!field.json) return true;
    if (!read_expression(reader, field, (Visible){SEE_ALL, ""}, work)) return false;
    return first_slot_used(*work, SEE_ALL) >= 0 ||
           expr_number(*work, NULL, &(double){0}, reader->error) || FAIL_IN(reader, field);
}

bool native_read(Reader *reader, Field root) {
    declare_built_in_names(reader, root.json);
    bool has_capture = json_member(root.json, "capture");
    return expect_keys(reader, root, KEYS) &&
           read_description(reader, field_member(reader, root, "description")) &&
           read_flag(reader, field_member(reader, root, "kernel_tuner"),
                     &reader->spec->follows_kernel_tuner) &&
           read_source(reader, root) && (!has_capture || native_read_capture(reader, root)) &&
           read_size(reader, field_member(reader, root, "size")) &&
           read_params(reader, field_member(reader, root, "params")) &&
           read_options(reader, field_member(reader, root, "options")) &&
           (has_capture || native_read_args(reader, root)) && native_read_steps(reader, root) &&
           read_restrictions(reader, field_member(reader, root, "restrict")) &&
           native_read_reference(reader, field_member(reader, root, "reference")) &&
           native_read_baseline(reader, field_member(reader, root, "baseline")) &&
           read_work(reader, field_member(reader, root, "flops"), &reader->spec->flops) &&
           read_work(reader, field_member(reader, root, "bytes"), &reader->spec->bytes);
}
