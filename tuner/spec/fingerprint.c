// Fingerprints are committed, so what is hashed here, and in which order, is a stored format.
// It is the model that is hashed, not the file: spelling out a default changes nothing. Files
// count by their contents, never by their paths.
#include "spec/fingerprint.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "spec/reached.h"
#include "spec/sources.h"

static void add_expr(Text *text, const char *key, const Expr *expr) {
    if (!expr) return;
    text_printf(text, " %s=", key);
    expr_append_canonical(text, expr);
}

static void add_texture(Text *text, const TextureSpec *texture) {
    static const char *const MODES[] = {"clamp", "wrap", "border", "mirror"};
    const TextureFormat *format = &texture->format;
    for (int axis = 0; axis < 3; axis++) add_expr(text, "extent", texture->extent[axis]);
    text_printf(text, " %s %s", format->interpolates ? "linear" : "point", MODES[format->address]);
    if (format->has_normalized_coordinates) text_append(text, " normalized");
    if (texture->memory_is_given && !texture->extent[1])
        text_append(text, format->is_linear_memory ? " in linear memory" : " in an array");
}

static void add_arg(Text *text, const Arg *arg);

static void add_members(Text *text, const Arg *arg) {
    text_printf(text, "\n%s %s of %d bytes", arg->kind == ARG_TABLE ? "table" : "struct", arg->name,
                arg->members_bytes);
    for (const Arg *member = arg->members; member < arg->members + arg->member_count; member++) {
        text_printf(text, "\nat %d %s[%d]", member->offset, member->name, member->length);
        if (!member->is_repeat) add_arg(text, member);
    }
}

static void add_arg(Text *text, const Arg *arg) {
    static const char *const ROLES[] = {"in", "out", "inout", "scratch"};
    if (arg->members) return add_members(text, arg);
    text_printf(text, "\n%s %s %s x%d", arg->is_symbol ? "symbol" : "arg", arg->name,
                arg->type.c_name, arg->type.lanes);
    add_expr(text, "value", arg->value);
    if (arg->is_bits) text_append(text, " as bits");
    add_expr(text, "count", arg->count);
    if (!arg->count) return;
    text_printf(text, " %s", ROLES[arg->role]);
    if (arg->texture) add_texture(text, arg->texture);
    add_expr(text, "fill", arg->fill.expression);
    add_expr(text, "low", arg->fill.low);
    add_expr(text, "high", arg->fill.high);
    add_expr(text, "expected", arg->expected.expression);
    if (arg->fill.file)
        text_append(text, arg->fill.is_given ? " given" : arg->fill.file_is_raw ? " raw" : " npy");
    if (arg_is_compared(arg))
        text_printf(text, " %s rel=%.17g abs=%.17g", COMPARE_NAMES[arg->compare],
                    arg->tolerance.rel, arg->tolerance.abs);
}

static void add_step(Text *text, const char *key, const Step *step) {
    static const char *const GRIDS[] = {"cover", "stride", "listed"};
    text_printf(text, "\n%s %s\n", key, step->kernel);
    for (int i = 0; i < step->arg_count; i++) text_printf(text, "%d,", step->args[i]);
    for (int axis = 0; axis < step->axis_count; axis++) {
        text_printf(text, "\naxis %s", GRIDS[step->grid_mode]);
        add_expr(text, "threads", step->threads[axis]);
        add_expr(text, "block", step->block[axis]);
        add_expr(text, "cluster", step->cluster[axis]);
        add_expr(text, "grid", step->grid[axis]);
    }
    if (step->is_cooperative) text_append(text, " cooperative");
    if (step->shared && strcmp(expr_text(step->shared), "0") != 0)
        add_expr(text, "shared", step->shared);
}

static int compare_strings(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

// The order of params, and of restrictions, has no meaning.
static void add_params_and_restrictions(Text *text, const Spec *spec) {
    Arena arena = {0};
    size_t count = 0;
    char **lines =
        arena_allocate(&arena, spec->layout.param_count + spec->restriction_count, sizeof *lines);
    Text line = {0};
    for (int i = 0; i < spec->layout.param_count; i++) {
        text_printf(&line, "param %s", spec->layout.param_names[i]);
        Value list = spec->params[i].values;
        for (uint32_t k = 0; k < list.count; k++) {
            text_append(&line, "\t");
            value_append(&line, list.items[k]);
        }
        lines[count++] = text_finish(&line, &arena);
    }
    for (int i = 0; i < spec->restriction_count; i++) {
        add_expr(&line, "restrict", spec->restrictions[i]);
        lines[count++] = text_finish(&line, &arena);
    }
    qsort(lines, count, sizeof *lines, compare_strings);
    for (size_t i = 0; i < count; i++) text_printf(text, "\n%s", lines[i]);
    arena_free(&arena);
}

static Hash hash_meaning(const Spec *spec, Hash written_options, bool is_whole) {
    static const char *const COMPILERS[] = {"auto", "nvrtc", "nvcc"};
    // Answers may be given as files in one run, and through a socket in the next.
    static const char *const REFERENCES[] = {"agreement", "kernel",  "host",
                                             "files",     "capture", "files"};
    Text text = {0};
    text_printf(&text, "%s %s %s", spec->is_t1 ? "t1" : "native", COMPILERS[spec->compiler],
                hash_label(written_options).text);
    if (spec->follows_kernel_tuner && !spec->is_t1) text_append(&text, " kernel_tuner");
    // A capture gives the default size only while it is there.
    for (int i = 0; i < spec->default_size.count && !spec->capture_path; i++)
        text_printf(&text, "\nsize %s=%lld", spec->default_size.names[i],
                    is_whole ? (long long)spec->default_size.values[i] : 0);
    add_params_and_restrictions(&text, spec);
    for (int i = 0; i < spec->arg_count; i++) add_arg(&text, &spec->args[i]);
    for (int i = 0; i < spec->layout.step_count; i++)
        add_step(&text, spec->layout.is_pipeline ? "step" : "kernel", &spec->steps[i]);
    text_printf(&text, "\nreference %s", REFERENCES[spec->reference.kind]);
    if (spec->reference.step.kernel) add_step(&text, "by", &spec->reference.step);
    if (is_whole) {
        add_expr(&text, "flops", spec->flops);
        add_expr(&text, "bytes", spec->bytes);
    }
    Hash meaning = hash_string(HASH_START, text.data);
    text_free(&text);
    return meaning;
}

void spec_set_meaning(Spec *spec, Hash written_options) {
    spec->whole_meaning = hash_meaning(spec, written_options, true);
    spec->meaning = hash_meaning(spec, written_options, false);
}

static bool hash_file(const char *path, Hash *hash, Error *error) {
    FILE *file = fopen(path, "rbe");
    if (!file) return FAIL(error, "%s: %s", path, strerror(errno));
    char chunk[1 << 16];
    *hash = HASH_START;
    for (size_t count; (count = fread(chunk, 1, sizeof chunk, file)) > 0;)
        *hash = hash_bytes(*hash, chunk, count);
    bool ok = !ferror(file) || FAIL(error, "%s: %s", path, strerror(errno));
    fclose(file);
    return ok;
}

// Appends each data file's hash as a string, with its NUL.
static bool list_data_files(const Spec *spec, const Size *size, Text *data, Error *error) {
    Arena arena = {0};
    bool ok = true;
    for (int buffer = 0; ok && buffer < spec->buffer_count; buffer++) {
        const Arg *arg = spec->buffers[buffer];
        const Fill fills[] = {arg->fill, arg->expected};
        for (size_t i = 0; ok && i < LENGTH(fills); i++) {
            Hash hash;
            if (!fills[i].file || fills[i].is_given) continue;
            ok = hash_file(spec_data_path(&arena, fills[i].file, size), &hash, error) ||
                 FAIL_WITHIN(error, "%s: the data of '%s'", spec->path, arg->name);
            if (ok) text_printf(data, "%s%c", hash_label(hash).text, '\0');
        }
    }
    arena_free(&arena);
    return ok;
}

static Label combine(Hash meaning, Hash sources, const Text *data) {
    Hash hash = hash_string(meaning, hash_label(sources).text);
    return hash_label(hash_bytes(hash, data->data, data->length));
}

static bool fingerprint_with(const Spec *spec, Hash meaning, Hash sources, const Size *size,
                             Label *fingerprint, Error *error) {
    Text data = {0};
    bool ok = list_data_files(spec, size, &data, error);
    *fingerprint = combine(meaning, sources, &data);
    text_free(&data);
    return ok;
}

Label capture_fingerprint(Hash code, const char *kernel) {
    return hash_label(hash_string(code, kernel));
}

// Where the program's memory lay and what it held count too, as one description.
static Label with_saved_launches(Label fingerprint, const Capture *capture) {
    Arena arena = {0};
    Text text = {0};
    json_append(&text, capture_to_json(&arena, capture));
    Hash hash = hash_string(hash_string(HASH_START, fingerprint.text), text_finish(&text, &arena));
    arena_free(&arena);
    return hash_label(hash);
}

bool spec_fingerprint(const Spec *spec, const Size *size, Label *fingerprint, Error *error) {
    if (spec->is_captured && !spec->capture) return FAIL(error, "%s is gone", spec->path);
    if (spec->is_captured) {
        *fingerprint = capture_fingerprint(spec->capture->code, spec->capture->kernel);
        return true;
    }
    return fingerprint_with(spec, spec->meaning, reached_hash(spec), size, fingerprint, error);
}

bool spec_journal_fingerprint(const Spec *spec, const Size *size, Label *fingerprint,
                              Error *error) {
    if (!fingerprint_with(spec, spec->whole_meaning, spec->hash_with_libraries, size, fingerprint,
                          error))
        return false;
    if (spec->capture) *fingerprint = with_saved_launches(*fingerprint, spec->capture);
    return true;
}

static bool is_combination(const char *stored, Hash meaning, Hash sources, const Text *data) {
    return strcmp(stored, combine(meaning, sources, data).text) == 0;
}

bool spec_whole_fingerprint(const Spec *spec, const Size *size, Label *fingerprint, Error *error) {
    return fingerprint_with(spec, spec->whole_meaning, spec->source_hash, size, fingerprint, error);
}

bool spec_fingerprint_matches(const Spec *spec, const Size *size, const char *stored) {
    Label own;
    if (spec->is_captured)
        return spec_fingerprint(spec, size, &own, &(Error){0}) && strcmp(stored, own.text) == 0;
    Text data = {0};
    bool matches =
        spec->files && list_data_files(spec, size, &data, &(Error){0}) &&
        (is_combination(stored, spec->meaning, reached_hash(spec), &data) ||
         is_combination(stored, spec->whole_meaning, spec->source_hash, &data) ||
         is_combination(stored, spec->whole_meaning, sources_hash_as_0_1_0(spec), &data));
    text_free(&data);
    return matches;
}
