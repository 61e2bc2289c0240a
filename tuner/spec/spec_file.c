#include "spec/spec_file.h"

#include <math.h>
#include <string.h>

#include "base/file.h"
#include "spec/captured.h"
#include "spec/fingerprint.h"
#include "spec/native.h"
#include "spec/params.h"
#include "spec/spelling.h"
#include "spec/t1.h"

static bool check_keys_differ(Reader *reader, Field object) {
    HashIndex seen = {0};
    const cJSON *member = object.json->child;
    for (size_t unused; member; member = member->next) {
        Hash key = hash_string(HASH_START, member->string);
        if (hash_index_find(&seen, key, &unused)) break;
        hash_index_put(&seen, key, 0);
    }
    hash_index_free(&seen);
    return !member ||
           FAIL_AT(reader, object, "the key '%.100s' is given twice; keep one", member->string);
}

// What JSON allows and no spec does.
static bool check_document(Reader *reader, Field field, int depth) {
    if (cJSON_IsNumber(field.json) && !isfinite(field.json->valuedouble))
        return FAIL_AT(reader, field, "the number is too large");
    if (depth > MAX_SPEC_NESTING)
        return FAIL_AT(reader, field, "nests deeper than the limit of %d levels", MAX_SPEC_NESTING);
    if (cJSON_GetArraySize(field.json) > MAX_LIST_ITEMS)
        return FAIL_AT(reader, field, "has more than the limit of %s entries",
                       label_count(MAX_LIST_ITEMS).text);
    if (cJSON_IsObject(field.json) && !check_keys_differ(reader, field)) return false;

    Arena keys = {0}; // a key's path may be long, and a list may have many
    Reader inner = *reader;
    inner.arena = &keys;
    bool ok = true;
    FOR_EACH_ITEM(item, &inner, field) {
        ok = check_document(reader, item.field, depth + 1);
        arena_free(&keys);
        if (!ok) break;
    }
    return ok;
}

static Spec *spec_new(Arena *arena, const char *path) {
    Spec *spec = arena_allocate(arena, 1, sizeof *spec);
    char *name = arena_string(arena, path_name(path));
    if (ends_with(name, ".json") && strcmp(name, ".json") != 0) *strrchr(name, '.') = '\0';
    spec->name = name;
    spec->path = arena_string(arena, path);
    spec->description = "";
    spec->params = arena_allocate(arena, MAX_PARAMS, sizeof *spec->params);
    spec->folders = arena_allocate(arena, MAX_FOLDERS, sizeof *spec->folders);
    spec->steps = arena_allocate(arena, MAX_STEPS, sizeof *spec->steps);
    spec->args = arena_allocate(arena, MAX_ARGS, sizeof *spec->args);
    spec->buffers = arena_allocate(arena, MAX_REGIONS, sizeof *spec->buffers);
    spec->restrictions = arena_allocate(arena, MAX_RESTRICTIONS, sizeof *spec->restrictions);
    return spec;
}

static bool read_document(Reader *reader, const cJSON *json) {
    Field root = {json, ""};
    if (!cJSON_IsObject(json))
        return FAIL(reader->error, "a spec is a JSON object; `tune init FILE.cu` writes one");
    if (json_member(json, "format") && json_member(json, "entries"))
        return FAIL(reader->error, "this is a tuned config; name the spec that it came from");
    return check_document(reader, root, 0) &&
           (t1_recognise(json) ? t1_read : native_read)(reader, root);
}

Spec *spec_parse(Arena *arena, const char *path, const char *text, size_t length, Error *error) {
    Reader reader = {
        .arena = arena,
        .error = error,
        .spec = spec_new(arena, path),
        .folder = path_folder(arena, path),
        .options =
            arena_allocate(arena, MAX_OPTIONS + MAX_FOLDERS + MAX_SETTINGS, sizeof *reader.options),
        .written_options = HASH_START,
    };
    reader.spec->options = reader.options;
    cJSON *json = json_parse(arena, text, length, error);
    if (json) spelling_note(json, text, length);
    if (!json || !read_document(&reader, json)) {
        error_prefix(error, "%s", path);
        return NULL;
    }
    params_finish(&reader);
    spec_set_meaning(reader.spec, reader.written_options);
    return reader.spec;
}

Spec *spec_load(Arena *arena, const char *path, Error *error) {
    if (captured_recognise(path)) return captured_load(arena, path, error);
    Text text = {0};
    Spec *spec = file_read(path, MAX_SPEC_BYTES, &text, error)
                     ? spec_parse(arena, path, text.data, text.length, error)
                     : NULL;
    text_free(&text);
    return spec;
}
