#include "model/capture.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/file.h"

enum {
    LARGEST_FILE = 32 << 20,
    MAX_PARAMETERS = MAX_PARAMETER_BYTES,
    MOST_BLOCK_THREADS = 1 << 16
};
static const uint64_t ADDRESS_LIMIT = 1ULL << 57; // of five-level page tables

Size shape_size(const Shape *shape) {
    Size size = {3, {"x", "y", "z"}, {0}};
    for (int axis = 0; axis < 3; axis++) size.values[axis] = shape->grid[axis] * shape->block[axis];
    return size;
}

bool saved_shape_from_json(const cJSON *json, Shape *shape, Error *error) {
    if (!shape_from_json(json, shape, error)) return false;
    if (volume(shape->block) > MOST_BLOCK_THREADS || shape->shared > INT32_MAX ||
        shape->grid[0] > INT32_MAX || MAX(shape->grid[1], shape->grid[2]) > UINT16_MAX)
        return FAIL(error, "no GPU could have launched that shape");
    return true;
}

const SavedRegion *saved_region_at(const SavedLaunch *launch, uint64_t address) {
    const SavedRegion *found = NULL;
    for (const SavedRegion *at = launch->regions; at < launch->regions + launch->region_count;
         at++) {
        if (address - at->address < at->bytes) return at;
        if (address - at->address == at->bytes) found = at;
    }
    return found;
}

static cJSON *add_object(cJSON *array) {
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    return object;
}

static void add_region(cJSON *json, const SavedRegion *region) {
    json_add_text(json, "variable", region->variable);
    if (region->is_set_by_host) cJSON_AddTrueToObject(json, "set_by_host");
    cJSON_AddStringToObject(json, "address", label_format("0x%" PRIx64, region->address).text);
    cJSON_AddNumberToObject(json, "bytes", (double)region->bytes);
    cJSON_AddStringToObject(json, "before", hash_label(region->before).text);
    cJSON_AddStringToObject(json, "after", hash_label(region->after).text);
}

static void add_launch(Arena *arena, cJSON *json, const SavedLaunch *launch, size_t bytes) {
    shape_add_to_json(json, &launch->shape);
    if (launch->is_cooperative) cJSON_AddTrueToObject(json, "cooperative");
    cJSON_AddStringToObject(json, "parameters", hex_from_bytes(arena, launch->parameters, bytes));
    cJSON *variations = cJSON_AddArrayToObject(json, "variations");
    for (int i = 0; i < launch->variation_count; i++)
        cJSON_AddItemToArray(
            variations, cJSON_CreateString(hex_from_bytes(arena, launch->variations[i], bytes)));
    cJSON *regions = cJSON_AddArrayToObject(json, "regions");
    for (int i = 0; i < launch->region_count; i++)
        add_region(add_object(regions), &launch->regions[i]);
}

cJSON *capture_to_json(Arena *arena, const Capture *capture) {
    cJSON *json = json_adopt(arena, cJSON_CreateObject());
    cJSON_AddNumberToObject(json, CAPTURE_FORMAT_KEY, CAPTURE_FORMAT);
    cJSON_AddStringToObject(json, "program", capture->program);
    cJSON_AddStringToObject(json, "kernel", capture->kernel);
    cJSON_AddStringToObject(json, "device", capture->device);
    cJSON_AddNumberToObject(json, "arch", capture->arch);
    cJSON_AddStringToObject(json, "code", hash_label(capture->code).text);
    cJSON_AddNumberToObject(json, "parameter_bytes", (double)capture->parameter_bytes);
    cJSON *parameters = cJSON_AddArrayToObject(json, "parameters");
    for (int i = 0; i < capture->parameter_count; i++) {
        cJSON *parameter = add_object(parameters);
        cJSON_AddNumberToObject(parameter, "offset", (double)capture->parameters[i].offset);
        cJSON_AddNumberToObject(parameter, "bytes", (double)capture->parameters[i].bytes);
    }
    cJSON *launches = cJSON_AddArrayToObject(json, "launches");
    for (int i = 0; i < capture->launch_count; i++)
        add_launch(arena, add_object(launches), &capture->launches[i], capture->parameter_bytes);
    return json;
}

static bool read_number(const cJSON *json, const char *key, uint64_t least, uint64_t most,
                        uint64_t *number, Error *error) {
    int64_t read = 0;
    bool is_whole = json_integer(json_member(json, key), &read);
    *number = read;
    return (is_whole && *number >= least && *number <= most) ||
           FAIL(error, "'%s' must be from %" PRIu64 " to %" PRIu64, key, least, most);
}

static bool read_name(const cJSON *json, const char *key, const char **name, Error *error) {
    *name = json_string(json, key, "");
    return **name || FAIL(error, "'%s' must be a name", key);
}

static bool read_hash(const cJSON *json, const char *key, Hash *hash, Error *error) {
    return hash_from_label(json_string(json, key, ""), hash) ||
           FAIL(error, "'%s' must be 32 hex digits", key);
}

// Sets *item to its first.
static bool read_list(const cJSON *json, const char *key, int least, int most, const cJSON **item,
                      int *count, Error *error) {
    const cJSON *list = json_member(json, key);
    *count = cJSON_GetArraySize(list);
    if (!cJSON_IsArray(list) || *count < least || *count > most)
        return FAIL(error, "'%s' must be a list of %d to %d items", key, least, most);
    *item = list->child;
    return true;
}

static bool read_region(const cJSON *json, SavedRegion *region, Error *error) {
    char *end;
    region->address = strtoull(json_string(json, "address", ""), &end, 16);
    region->is_set_by_host = cJSON_IsTrue(json_member(json, "set_by_host"));
    if (*end || !region->address || region->address >= ADDRESS_LIMIT)
        return FAIL(error, "'address' must be an address, in hex");
    return (!json_member(json, "variable") ||
            read_name(json, "variable", &region->variable, error)) &&
           read_number(json, "bytes", 1, 1ULL << 48, &region->bytes, error) &&
           read_hash(json, "before", &region->before, error) &&
           read_hash(json, "after", &region->after, error);
}

static bool read_regions(Arena *arena, const cJSON *json, SavedLaunch *launch, Error *error) {
    const cJSON *item;
    if (!read_list(json, "regions", 0, MAX_REGIONS, &item, &launch->region_count, error))
        return false;
    SavedRegion *regions = arena_allocate(arena, launch->region_count, sizeof *regions);
    launch->regions = regions;
    for (int i = 0; item; item = item->next, i++) {
        if (!read_region(item, &regions[i], error)) return FAIL_WITHIN(error, "regions[%d]", i);
        for (int k = 0; k < i; k++)
            if (regions[i].address - regions[k].address < regions[k].bytes ||
                regions[k].address - regions[i].address < regions[i].bytes)
                return FAIL(error, "regions[%d] and regions[%d] overlap", k, i);
    }
    return true;
}

static bool read_blob(Arena *arena, const cJSON *json, size_t bytes, const unsigned char **blob,
                      Error *error) {
    *blob = cJSON_IsString(json) ? hex_to_bytes(arena, json->valuestring, bytes) : NULL;
    return *blob || FAIL(error, "parameters must be %zu bytes, in hex", bytes);
}

static bool read_launch(Arena *arena, const cJSON *json, size_t parameter_bytes,
                        SavedLaunch *launch, Error *error) {
    const cJSON *item;
    launch->is_cooperative = cJSON_IsTrue(json_member(json, "cooperative"));
    if (!saved_shape_from_json(json, &launch->shape, error) ||
        !read_blob(arena, json_member(json, "parameters"), parameter_bytes, &launch->parameters,
                   error) ||
        !read_list(json, "variations", 0, MAX_VARIATIONS, &item, &launch->variation_count, error))
        return false;
    for (int i = 0; item; item = item->next, i++)
        if (!read_blob(arena, item, parameter_bytes, &launch->variations[i], error)) return false;
    return read_regions(arena, json, launch, error);
}

static bool read_parameters(Arena *arena, const cJSON *json, Capture *capture, Error *error) {
    const cJSON *item;
    uint64_t total, offset, bytes, end = 0;
    if (!read_number(json, "parameter_bytes", 0, MAX_PARAMETER_BYTES, &total, error) ||
        !read_list(json, "parameters", 0, MAX_PARAMETERS, &item, &capture->parameter_count, error))
        return false;
    capture->parameter_bytes = total;
    capture->parameters = arena_allocate(arena, capture->parameter_count, sizeof(Parameter));
    for (int i = 0; item; item = item->next, i++) {
        if (!read_number(item, "offset", end, total, &offset, error) ||
            !read_number(item, "bytes", 1, total - offset, &bytes, error))
            return FAIL_WITHIN(error, "parameters[%d]", i);
        capture->parameters[i] = (Parameter){offset, bytes};
        end = offset + bytes;
    }
    return true;
}

static bool read_capture(Arena *arena, const cJSON *json, Capture *capture, Error *error) {
    const cJSON *item;
    uint64_t arch;
    if (!read_name(json, "program", &capture->program, error) ||
        !read_name(json, "kernel", &capture->kernel, error) ||
        !read_name(json, "device", &capture->device, error) ||
        !read_number(json, "arch", 10, 9999, &arch, error) ||
        !read_hash(json, "code", &capture->code, error) ||
        !read_parameters(arena, json, capture, error) ||
        !read_list(json, "launches", 1, MAX_SAVED_LAUNCHES, &item, &capture->launch_count, error))
        return false;
    capture->arch = (int)arch;
    capture->launches = arena_allocate(arena, capture->launch_count, sizeof(SavedLaunch));
    for (int i = 0; item; item = item->next, i++)
        if (!read_launch(arena, item, capture->parameter_bytes, &capture->launches[i], error))
            return FAIL_WITHIN(error, "launches[%d]", i);
    return true;
}

static bool fail_as_damaged(Error *error) {
    return FAIL(error, "the capture is damaged (%s); capture the program again", error->message);
}

bool capture_from_json(Arena *arena, const cJSON *json, Capture *capture, Error *error) {
    *capture = (Capture){0};
    uint64_t format;
    if (!read_number(json, CAPTURE_FORMAT_KEY, 1, INT32_MAX, &format, error))
        return fail_as_damaged(error);
    if (format > CAPTURE_FORMAT)
        return FAIL(error, "capture format %d is newer than this version reads (%d); upgrade tune",
                    (int)format, CAPTURE_FORMAT);
    return read_capture(arena, json, capture, error) || fail_as_damaged(error);
}

bool capture_read(Arena *arena, const char *path, Capture *capture, Error *error) {
    Text text = {0};
    bool ok = file_read(path, LARGEST_FILE, &text, error);
    if (ok) {
        const cJSON *json = json_parse(arena, text.data, text.length, error);
        ok = (json ? capture_from_json(arena, json, capture, error) : fail_as_damaged(error)) ||
             FAIL_WITHIN(error, "%s", path);
    }
    text_free(&text);
    capture->folder = path_folder(arena, path);
    return ok;
}

char *capture_contents_path(Arena *arena, const char *folder, Hash contents) {
    return path_join(arena, folder, hash_label(contents).text);
}

const void *capture_map_contents(Arena *arena, const char *path, size_t *bytes, Error *error) {
    const void *contents = file_map(arena, path, bytes, error);
    if (contents && strcmp(hash_label(hash_contents(contents, *bytes)).text, path_name(path)) == 0)
        return contents;
    if (contents) error_set(error, ERROR_INPUT, "%s: its contents have changed", path);
    fail_as_damaged(error);
    return NULL;
}
