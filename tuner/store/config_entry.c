#include "store/config_entry.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "spec/captured.h"

static const char *const KEYS[] = {
    "device",     "arch",       "sm_count",    "size",        "block",         "grid",
    "shared",     "steps",      "params",      "time_us",     "cache",         "energy_j",
    "objective",  "compiler",   "races",       "any_size",    "any_size_note", "check",
    "check_note", "races_note", "fingerprint", "audit",       "accesses",      "accesses_note",
    "refill",     "cluster",    "captured",    "checksum",    "baseline",      "alternatives",
    "range",      "regret",     "parts",       "max_configs",
};
// What an alternative takes from its entry.
static const char *const SHARED_KEYS[] = {"device", "arch",  "sm_count",   "objective",
                                          "cache",  "check", "check_note", "fingerprint"};
static const char *const COMPILERS[] = {"auto", "nvrtc", "nvcc"};
static const char AGREEMENT_NOTE[] =
    "the weaker check: with no reference, the output is the one that most configurations agree on";

enum { MEASUREMENT_DIGITS = 4, LARGEST_ARCH = 9999, MOST_SMS = 1 << 20 };

bool config_entry_knows_key(const char *key) {
    return name_index(key, KEYS, LENGTH(KEYS)) >= 0;
}

static void add_note(cJSON *json, const char *key, bool applies, const char *note) {
    if (applies && note && *note) cJSON_AddStringToObject(json, key, note);
}

Rewrite config_entry_rewrite(const ConfigEntry *entry) {
    return (Rewrite){*entry->origin, entry->device, entry->config.shapes[0]};
}

bool config_entry_read_rewrite(Arena *arena, const cJSON *json, Rewrite *rewrite, bool *was_edited,
                               Error *error) {
    if (!rewrite_from_json(arena, json, rewrite, error)) return false;
    Label checksum = hash_label(rewrite_checksum(rewrite));
    *was_edited = strcmp(json_string(json, "checksum", ""), checksum.text) != 0;
    return true;
}

char *config_entry_sizes(Arena *arena, const ConfigEntry *entry) {
    return entry->range ? size_range_describe(arena, &entry->range->sizes)
                        : size_describe(arena, &entry->size);
}

static void add_alternatives(Arena *arena, cJSON *json, const Layout *layout,
                             const ConfigEntry *entry) {
    cJSON *list = entry->alternative_count ? cJSON_AddArrayToObject(json, "alternatives") : NULL;
    for (int i = 0; i < entry->alternative_count; i++) {
        cJSON *item =
            cJSON_Duplicate(config_entry_to_json(arena, layout, &entry->alternatives[i]), true);
        for (size_t k = 0; k < LENGTH(SHARED_KEYS); k++)
            cJSON_DeleteItemFromObjectCaseSensitive(item, SHARED_KEYS[k]);
        cJSON_AddItemToArray(list, item);
    }
    if (!entry->range) return;
    if (entry->range->most_configs)
        cJSON_AddNumberToObject(json, "max_configs", entry->range->most_configs);
    cJSON_AddItemToObject(json, "regret", regret_to_json(entry->range->regret));
    cJSON_AddItemToObject(json, "parts", range_parts_to_json(entry->range->parts));
}

cJSON *config_entry_to_json(Arena *arena, const Layout *layout, const ConfigEntry *entry) {
    const Audit *audit = &entry->audit;
    cJSON *json = json_adopt(arena, cJSON_CreateObject());
    cJSON_AddStringToObject(json, "device", entry->device);
    cJSON_AddStringToObject(json, "arch", label_format("sm_%d", entry->arch).text);
    if (entry->sm_count) cJSON_AddNumberToObject(json, "sm_count", (double)entry->sm_count);
    if (entry->range)
        cJSON_AddItemToObject(json, "range", size_range_to_json(&entry->range->sizes));
    cJSON_AddItemToObject(json, "size", size_to_json(&entry->size));
    config_add_to_json(json, layout, entry->config);
    if (entry->is_baseline) cJSON_AddTrueToObject(json, "baseline");

    json_add_rounded(json, "time_us", entry->time_us, MEASUREMENT_DIGITS);
    if (entry->energy_j > 0)
        json_add_rounded(json, "energy_j", entry->energy_j, MEASUREMENT_DIGITS);
    cJSON_AddStringToObject(json, "objective", OBJECTIVE_NAMES[entry->objective]);
    cJSON_AddStringToObject(json, "cache", CACHE_NAMES[entry->cache]);
    cJSON_AddStringToObject(json, "compiler", COMPILERS[entry->compiler]);

    cJSON_AddStringToObject(json, "check", BASIS_NAMES[entry->by_agreement]);
    add_note(json, "check_note", entry->by_agreement, AGREEMENT_NOTE);
    cJSON_AddStringToObject(json, "races", RACES_NAMES[audit->races]);
    add_note(json, "races_note", audit->races == RACES_NOT_CHECKED, audit->races_note);
    if (audit->version > 1) {
        cJSON_AddNumberToObject(json, "audit", audit->version);
        cJSON_AddStringToObject(json, "accesses", TRACED_NAMES[audit->was_traced]);
    }
    add_note(json, "accesses_note", true, audit->trace_note);
    add_note(json, "refill", true, audit->refill);
    cJSON_AddBoolToObject(json, "any_size", audit->any_size);
    add_note(json, "any_size_note", !audit->any_size, audit->size_failure);
    json_add_text(json, "fingerprint", entry->fingerprint);
    add_alternatives(arena, json, layout, entry);
    if (entry->origin) {
        Rewrite rewrite = config_entry_rewrite(entry);
        cJSON_AddItemToObject(json, "captured", origin_to_json(entry->origin));
        cJSON_AddStringToObject(json, "checksum", hash_label(rewrite_checksum(&rewrite)).text);
    }
    return json;
}

// A later version may add choices, so an unknown one reads as a missing one.
static int read_choice(const cJSON *json, const char *key, const char *const *names, size_t count,
                       int absent) {
    int choice = name_index(json_string(json, key, ""), names, count);
    return choice < 0 ? absent : choice;
}

static bool read_device(const cJSON *json, ConfigEntry *entry, Error *error) {
    entry->device = json_string(json, "device", "");
    if (!*entry->device) return FAIL(error, "'device' must be the name of a GPU");

    const char *arch = json_string(json, "arch", "");
    char *end = NULL;
    long number = starts_with(arch, "sm_") ? strtol(arch + 3, &end, 10) : 0;
    if (number < 10 || number > LARGEST_ARCH || *end)
        return FAIL(error, "'arch' must be an architecture, like \"sm_90\"");
    entry->arch = (int)number;

    const cJSON *sm_count = json_member(json, "sm_count");
    if (sm_count && (!json_integer(sm_count, &entry->sm_count) || entry->sm_count < 1 ||
                     entry->sm_count > MOST_SMS))
        return FAIL(error, "'sm_count' must be a number of multiprocessors");
    return true;
}

static bool read_findings(const cJSON *json, ConfigEntry *entry, Error *error) {
    const cJSON *any_size = json_member(json, "any_size"), *time = json_member(json, "time_us");
    if (any_size && !cJSON_IsBool(any_size)) return FAIL(error, "'any_size' must be true or false");
    if (time && !(cJSON_IsNumber(time) && isfinite(time->valuedouble) && time->valuedouble >= 0))
        return FAIL(error, "'time_us' must be a number of microseconds");

    entry->is_baseline = cJSON_IsTrue(json_member(json, "baseline"));
    entry->time_us = json_number(json, "time_us", 0);
    entry->energy_j = json_number(json, "energy_j", 0);
    entry->fingerprint = json_string(json, "fingerprint", "");
    entry->cache = read_choice(json, "cache", CACHE_NAMES, LENGTH(CACHE_NAMES), CACHE_WARM);
    entry->objective =
        read_choice(json, "objective", OBJECTIVE_NAMES, LENGTH(OBJECTIVE_NAMES), OBJECTIVE_TIME);
    entry->compiler = read_choice(json, "compiler", COMPILERS, LENGTH(COMPILERS), COMPILER_AUTO);
    entry->by_agreement = read_choice(json, "check", BASIS_NAMES, LENGTH(BASIS_NAMES), false);
    entry->audit = (Audit){
        .any_size = cJSON_IsTrue(any_size),
        .size_failure = json_string(json, "any_size_note", NULL),
        .races = read_choice(json, "races", RACES_NAMES, LENGTH(RACES_NAMES), RACES_NOT_CHECKED),
        .races_note = json_string(json, "races_note", NULL),
        .version = (int)fmin(fmax(json_amount(json, "audit"), 1), INT16_MAX),
        .was_traced = read_choice(json, "accesses", TRACED_NAMES, LENGTH(TRACED_NAMES), false),
        .trace_note = json_string(json, "accesses_note", NULL),
        .refill = json_string(json, "refill", NULL),
    };
    return true;
}

// Puts the size in the spec's order. False if its dimensions are not the spec's.
static bool fit_size(const Spec *spec, Size *size) {
    Size ordered = spec->default_size;
    if (size->count != ordered.count) return false;
    for (int i = 0; i < ordered.count; i++) {
        int at = name_index(ordered.names[i], size->names, size->count);
        if (at < 0) return false;
        ordered.values[i] = size->values[at];
    }
    *size = ordered;
    return true;
}

static const char *find_misfit(Arena *arena, const cJSON *json, const Layout *layout) {
    const cJSON *steps = json_member(json, "steps"), *params = json_member(json, "params");
    if (layout->is_pipeline ? cJSON_GetArraySize(steps) != layout->step_count : steps != NULL)
        return "its steps are not the spec's";
    for (int i = 0; i < layout->param_count; i++)
        if (!json_member(params, layout->param_names[i]))
            return arena_format(arena, "it lacks the spec's param %s", layout->param_names[i]);
    for (const cJSON *param = params ? params->child : NULL; param; param = param->next)
        if (name_index(param->string, layout->param_names, layout->param_count) < 0)
            return arena_format(arena, "the spec has no param %s", param->string);
    return NULL;
}

static bool read_origin(Arena *arena, const cJSON *json, ConfigEntry *entry, Error *error) {
    Rewrite rewrite;
    if (!json_member(json, "captured")) return true;
    if (!config_entry_read_rewrite(arena, json, &rewrite, &entry->was_edited, error)) return false;
    entry->origin = arena_copy(arena, &rewrite.origin, sizeof rewrite.origin);
    return true;
}

bool config_entry_code_differs(const ConfigEntry *entry, const Capture *capture) {
    return strcmp(entry->origin->kernel, capture->kernel) != 0 ||
           (entry->arch == capture->arch && !hash_equal(entry->origin->code, capture->code));
}

// An entry that must be tuned again, at a size that the capture does not have.
static bool is_left_over(const Spec *spec, const ConfigEntry *entry) {
    return spec->is_captured && spec->capture && entry->origin &&
           (entry->was_edited || config_entry_code_differs(entry, spec->capture)) &&
           !captured_launch(spec, &entry->size, &(Error){0});
}

static bool read_launch(Arena *arena, const cJSON *json, const Spec *spec, ConfigEntry *entry,
                        Error *error) {
    *entry = (ConfigEntry){0};
    if (!cJSON_IsObject(json)) return FAIL(error, "must be an object");
    const cJSON *params = json_member(json, "params");
    if (params && !cJSON_IsObject(params)) return FAIL(error, "'params' must be an object");
    if (!read_device(json, entry, error) || !read_findings(json, entry, error) ||
        !size_from_json(arena, json_member(json, "size"), &entry->size, error) ||
        !read_origin(arena, json, entry, error))
        return false;

    entry->size_misfits = !fit_size(spec, &entry->size);
    entry->misfit = entry->size_misfits ? "its dimensions are not the spec's"
                                        : find_misfit(arena, json, &spec->layout);
    if (!entry->misfit && is_left_over(spec, entry)) {
        entry->size_misfits = true;
        entry->misfit = "it must be tuned again, but the capture has no launch of its size";
    }
    return entry->misfit || config_from_json(arena, json, &spec->layout, &entry->config, error);
}

static bool read_alternatives(Arena *arena, const cJSON *json, const Spec *spec, ConfigEntry *entry,
                              Error *error) {
    const cJSON *list = json_member(json, "alternatives");
    if (!list) return true;
    if (!cJSON_IsArray(list) || cJSON_GetArraySize(list) >= MAX_RANGE_CONFIGS || entry->origin)
        return FAIL(error, "'alternatives' must be a list of fewer than %d, in a spec's entry",
                    MAX_RANGE_CONFIGS);
    entry->alternatives = arena_allocate(arena, cJSON_GetArraySize(list), sizeof *entry);
    for (const cJSON *item = list->child; item; item = item->next, entry->alternative_count++) {
        ConfigEntry *alternative = &entry->alternatives[entry->alternative_count];
        cJSON *whole = json_adopt(arena, cJSON_Duplicate(item, true));
        for (size_t k = 0; cJSON_IsObject(whole) && k < LENGTH(SHARED_KEYS); k++) {
            cJSON_DeleteItemFromObjectCaseSensitive(whole, SHARED_KEYS[k]);
            cJSON_AddItemReferenceToObject(whole, SHARED_KEYS[k],
                                           json_member(json, SHARED_KEYS[k]));
        }
        if (!read_launch(arena, whole, spec, alternative, error))
            return FAIL_WITHIN(error, "alternatives[%d]", entry->alternative_count);
        if (!entry->misfit) entry->misfit = alternative->misfit;
    }
    return true;
}

static bool read_range(Arena *arena, const cJSON *json, ConfigEntry *entry, Error *error) {
    const cJSON *sizes = json_member(json, "range"), *regret = json_member(json, "regret");
    if (!sizes) return true;
    TunedRange *range = entry->range = arena_allocate(arena, 1, sizeof *range);
    range->most_configs = (int)fmin(json_amount(json, "max_configs"), MAX_RANGE_CONFIGS);
    range->regret = (Regret){json_amount(regret, "mean"), json_amount(regret, "worst")};
    if (!size_range_from_json(sizes, &entry->size, &range->sizes, error))
        return FAIL_WITHIN(error, "range");
    return range_parts_from_json(arena, json_member(json, "parts"), &entry->size,
                                 entry->alternative_count + 1, &range->parts, error);
}

bool config_entry_from_json(Arena *arena, const cJSON *json, const Spec *spec, ConfigEntry *entry,
                            Error *error) {
    return read_launch(arena, json, spec, entry, error) &&
           read_alternatives(arena, json, spec, entry, error) &&
           read_range(arena, json, entry, error);
}

Hash config_entry_key(const char *device, const Size *size) {
    Hash key = hash_string(HASH_START, device), by_name[MAX_DIMENSIONS];
    int count = size ? size->count : 0;
    for (int i = 0; i < count; i++) {
        int earlier = 0;
        for (int k = 0; k < count; k++) {
            int order = strcmp(size->names[k], size->names[i]);
            earlier += order < 0 || (order == 0 && k < i);
        }
        by_name[earlier] =
            hash_string(hash_bytes(key, &size->values[i], sizeof(int64_t)), size->names[i]);
    }
    return size ? hash_bytes(hash_bytes(key, &count, sizeof count), by_name, count * sizeof key)
                : key;
}

int config_entry_order(const ConfigEntry *a, const ConfigEntry *b) {
    int order = strcmp(a->device, b->device);
    for (int i = 0; !order && i < a->size.count && i < b->size.count; i++)
        order = (a->size.values[i] > b->size.values[i]) - (a->size.values[i] < b->size.values[i]);
    return order;
}

static bool launch_is_news(const Layout *layout, const ConfigEntry *stored,
                           const ConfigEntry *fresh) {
    // A run without the race checker does not undo what an earlier one found of the same code.
    bool races_are_news =
        fresh->audit.races != stored->audit.races && fresh->audit.races != RACES_NOT_CHECKED;
    return races_are_news || !size_equal(&stored->size, &fresh->size) ||
           fresh->audit.version > stored->audit.version ||
           fresh->audit.was_traced > stored->audit.was_traced ||
           !fresh->audit.refill != !stored->audit.refill ||
           !hash_equal(config_key(layout, stored->config), config_key(layout, fresh->config)) ||
           stored->arch != fresh->arch || stored->sm_count != fresh->sm_count ||
           stored->cache != fresh->cache || stored->objective != fresh->objective ||
           stored->compiler != fresh->compiler || stored->by_agreement != fresh->by_agreement ||
           fresh->is_baseline > stored->is_baseline ||
           stored->audit.any_size != fresh->audit.any_size;
}

static bool parts_differ(RangeParts stored, RangeParts fresh) {
    bool differ = stored.count != fresh.count;
    for (size_t i = 0; !differ && i < stored.count; i++) {
        const RangePart *a = &stored.items[i], *b = &fresh.items[i];
        differ = !size_range_equal(&a->sizes, &b->sizes) || a->choice_count != b->choice_count ||
                 memcmp(a->choices, b->choices, a->choice_count * sizeof *a->choices) != 0;
    }
    return differ;
}

bool config_entry_is_news(const Layout *layout, const ConfigEntry *stored,
                          const ConfigEntry *fresh) {
    bool is_news = stored->misfit || strcmp(stored->fingerprint, fresh->fingerprint) != 0 ||
                   stored->was_edited || !origin_equal(stored->origin, fresh->origin) ||
                   stored->alternative_count != fresh->alternative_count ||
                   (stored->range && (stored->range->most_configs != fresh->range->most_configs ||
                                      parts_differ(stored->range->parts, fresh->range->parts)));
    for (int i = 0; !is_news && i <= fresh->alternative_count; i++)
        is_news =
            launch_is_news(layout, config_entry_choice(stored, i), config_entry_choice(fresh, i));
    return is_news;
}
