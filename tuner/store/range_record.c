#include "store/range_record.h"

#include <math.h>

#include "base/file.h"

enum { FORMAT = 1, DIGITS = 4, LARGEST_RECORD = 1 << 22 };

double range_speedup(const RangeOutcome *outcome) {
    double sum = 0;
    int count = 0;
    for (const RangeCheck *at = outcome->checks; at < outcome->checks + outcome->check_count;
         at++) {
        if (at->baseline_us == 0) return 0;
        if (at->time_us == 0) continue;
        sum += log(at->baseline_us / at->time_us);
        count++;
    }
    return count && !outcome->baseline_failure ? exp(sum / count) : 0;
}

static cJSON *check_to_json(const RangeCheck *check) {
    cJSON *json = cJSON_CreateObject();
    cJSON_AddItemToObject(json, "size", size_to_json(&check->size));
    json_add_rounded(json, "best_us", check->best_us, DIGITS);
    if (check->choice >= 0) {
        cJSON_AddNumberToObject(json, "choice", check->choice);
        json_add_rounded(json, "time_us", check->time_us, DIGITS);
        json_add_rounded(json, "regret", check->time_us / check->best_us - 1, DIGITS);
    }
    if (check->baseline_us > 0) json_add_rounded(json, "baseline_us", check->baseline_us, DIGITS);

    return json;
}

static void add_choices(Arena *arena, cJSON *json, const RangeOutcome *outcome) {
    cJSON *choices = cJSON_AddArrayToObject(json, "choices");
    for (int i = 0; i <= outcome->entry->alternative_count; i++) {
        const ConfigEntry *entry = config_entry_choice(outcome->entry, i);
        cJSON *choice = cJSON_CreateObject();
        cJSON_AddStringToObject(choice, "name", range_choice_name(arena, outcome, i));
        cJSON_AddItemToObject(choice, "size", size_to_json(&entry->size));
        config_add_to_json(choice, outcome->layout, entry->config);
        cJSON_AddItemToArray(choices, choice);
    }
    cJSON_AddItemToObject(json, "parts", range_parts_to_json(outcome->entry->range->parts));
}

const char *range_choice_name(Arena *arena, const RangeOutcome *outcome, int choice) {
    return config_describe(arena, outcome->layout,
                           config_entry_choice(outcome->entry, choice)->config,
                           outcome->grid_is_tuned);
}

cJSON *range_outcome_to_json(Arena *arena, const RangeOutcome *outcome) {
    const ConfigEntry *entry = outcome->entry;
    cJSON *json = json_adopt(arena, cJSON_CreateObject());
    cJSON_AddItemToObject(json, "range", size_range_to_json(&entry->range->sizes));
    cJSON_AddNumberToObject(json, "configs", entry->alternative_count + 1);
    cJSON_AddItemToObject(json, "regret",
                          outcome->check_count ? regret_to_json(entry->range->regret)
                                               : cJSON_CreateNull());
    cJSON_AddStringToObject(json, "kernel", outcome->kernel);
    cJSON_AddStringToObject(json, "device", entry->device);
    if (range_speedup(outcome) > 0)
        json_add_rounded(json, "speedup", range_speedup(outcome), DIGITS);
    json_add_text(json, "baseline_failure", outcome->baseline_failure);
    add_choices(arena, json, outcome);
    cJSON_AddNumberToObject(json, "sizes_searched", outcome->searched_count);
    cJSON_AddNumberToObject(json, "sizes_timed", outcome->timed_count);
    cJSON *checks = cJSON_AddArrayToObject(json, "checks");
    for (int i = 0; i < outcome->check_count; i++)
        cJSON_AddItemToArray(checks, check_to_json(&outcome->checks[i]));
    gaps_add_to_json(json, &outcome->gaps);
    cJSON_AddItemToObject(json, "warnings", warnings_to_json(outcome->warnings));
    json_add_rounded(cJSON_AddObjectToObject(json, "seconds"), "total", outcome->seconds, DIGITS);
    cJSON_AddStringToObject(json, "record", outcome->record_path);
    cJSON_AddStringToObject(json, "config", outcome->config_path);
    cJSON_AddBoolToObject(json, "config_changed", outcome->config_changed);
    return json;
}

char *range_record_path(Arena *arena, const char *results, const char *kernel, const Device *device,
                        const SizeRange *range) {
    return path_join(arena, results,
                     arena_format(arena, "%s/%s/%s.json", kernel, device_slug(device).text,
                                  size_range_slug(arena, range)));
}

bool range_record_write(const RangeOutcome *outcome, Error *error) {
    Arena arena = {0};
    Text text = {0};
    cJSON *json = range_outcome_to_json(&arena, outcome);
    cJSON_AddNumberToObject(json, RANGE_FORMAT_KEY, FORMAT);
    json_append(&text, json);
    text_append(&text, "\n");
    bool ok = folder_create(path_folder(&arena, outcome->record_path), error) &&
              file_replace(outcome->record_path, text.data, text.length, WRITE_QUICK, error);
    text_free(&text);
    arena_free(&arena);
    return ok;
}

static bool is_amount(const cJSON *object, const char *key) {
    double amount = json_number(object, key, -1);
    return amount >= 0 && amount < 1e15;
}

static bool check_is_sound(const cJSON *check, const SizeRange *range, int choice_count) {
    Size size = range->low;
    int64_t choice;
    for (int d = 0; d < size.count; d++)
        if (!json_integer(json_member(json_member(check, "size"), size.names[d]), &size.values[d]))
            return false;
    return size_range_contains(range, &size) &&
           (!json_member(check, "choice") ||
            (json_integer(json_member(check, "choice"), &choice) && choice >= 0 &&
             choice < choice_count && is_amount(check, "regret") && is_amount(check, "time_us") &&
             is_amount(check, "best_us")));
}

static bool check_record(Arena *arena, const cJSON *json, Error *error) {
    const cJSON *choices = json_member(json, "choices"), *checks = json_member(json, "checks");
    const cJSON *regret = json_member(json, "regret"), *item;
    int count = cJSON_IsArray(choices) ? cJSON_GetArraySize(choices) : 0;
    Size like;
    SizeRange range;
    if (!count || !size_from_json(arena, json_member(choices->child, "size"), &like, error) ||
        !size_range_from_json(json_member(json, "range"), &like, &range, error) ||
        !range_parts_from_json(arena, json_member(json, "parts"), &like, count, &(RangeParts){0},
                               error))
        return false;
    bool ok = like.count && cJSON_IsArray(checks) &&
              (!checks->child || (is_amount(regret, "mean") && is_amount(regret, "worst"))) &&
              json_string(json, "kernel", NULL) && json_string(json, "device", NULL) &&
              (!json_member(json, "speedup") || is_amount(json, "speedup"));
    cJSON_ArrayForEach(item, choices) ok = ok && json_string(item, "name", NULL);
    cJSON_ArrayForEach(item, checks) ok = ok && check_is_sound(item, &range, count);
    return ok;
}

cJSON *range_record_read(Arena *arena, const char *path, Error *error) {
    cJSON *json = json_read(arena, path, LARGEST_RECORD, error);
    double format = json_number(json, RANGE_FORMAT_KEY, 0);
    if (!json || (format == FORMAT && check_record(arena, json, error))) return json;
    error_set(error, ERROR_INPUT, "%s %s", path,
              format > FORMAT    ? "is from a newer version of tune"
              : format == FORMAT ? "is damaged; the command that tuned the range writes it again"
                                 : "is neither a journal nor the record of a range");
    return NULL;
}
