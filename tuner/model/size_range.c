#include "model/size_range.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#include "expr/value.h"

bool size_range_contains(const SizeRange *range, const Size *size) {
    for (int d = 0; d < size->count; d++)
        if (size->values[d] < range->low.values[d] || size->values[d] > range->high.values[d])
            return false;
    return true;
}

bool size_range_equal(const SizeRange *a, const SizeRange *b) {
    return size_equal(&a->low, &b->low) && size_equal(&a->high, &b->high);
}

// Each dimension advances by another power of the root of x^(n+1) = x + 1, which for one dimension
// is the golden ratio.
Size size_range_spread(const SizeRange *range, int index) {
    Size size = range->low;
    int varying = 0;
    for (int d = 0; d < size.count; d++) varying += range->high.values[d] > size.values[d];
    double root = 2, step = 1;
    for (int i = 0; i < 40; i++) root = pow(1 + root, 1.0 / (varying + 1));
    for (int d = 0; d < size.count; d++) {
        if (range->high.values[d] == size.values[d]) continue;
        step /= root;
        double low = (double)size.values[d], end = (double)range->high.values[d] + 1;
        double value = low * pow(end / low, fmod(0.5 + index * step, 1));
        size.values[d] = MIN((int64_t)value, range->high.values[d]);
    }
    return size;
}

Size size_range_round(const SizeRange *range, Size size, int64_t unit) {
    for (int d = 0; d < size.count; d++) {
        int64_t value = (size.values[d] + unit / 2) / unit * unit;
        if (value >= range->low.values[d] && value <= range->high.values[d]) size.values[d] = value;
    }
    return size;
}

static char *spell(Arena *arena, const SizeRange *range, bool with_names) {
    Text text = {0};
    for (int d = 0; d < range->low.count; d++) {
        if (d) text_append(&text, with_names ? " " : "x");
        if (with_names) text_printf(&text, "%s=", range->low.names[d]);
        text_printf(&text, "%" PRId64, range->low.values[d]);
        if (range->high.values[d] != range->low.values[d])
            text_printf(&text, "..%" PRId64, range->high.values[d]);
    }
    return text_finish(&text, arena);
}

char *size_range_describe(Arena *arena, const SizeRange *range) {
    return spell(arena, range, true);
}

char *size_range_slug(Arena *arena, const SizeRange *range) {
    return spell(arena, range, false);
}

cJSON *size_range_to_json(const SizeRange *range) {
    cJSON *json = cJSON_CreateObject();
    for (int d = 0; d < range->low.count; d++) {
        cJSON *ends = cJSON_AddArrayToObject(json, range->low.names[d]);
        cJSON_AddItemToArray(ends, value_to_json(value_int(range->low.values[d])));
        cJSON_AddItemToArray(ends, value_to_json(value_int(range->high.values[d])));
    }
    return json;
}

bool size_range_from_json(const cJSON *json, const Size *like, SizeRange *range, Error *error) {
    *range = (SizeRange){*like, *like};
    bool ok = cJSON_IsObject(json) && cJSON_GetArraySize(json) == like->count;
    for (int d = 0; ok && d < like->count; d++) {
        const cJSON *ends = json_member(json, like->names[d]);
        int64_t *low = &range->low.values[d], *high = &range->high.values[d];
        ok = cJSON_IsArray(ends) && cJSON_GetArraySize(ends) == 2 &&
             json_integer(ends->child, low) && json_integer(ends->child->next, high) && *low >= 1 &&
             *low <= *high;
    }
    return ok || FAIL(error, "must give each dimension's least and greatest, like [64, 1024]");
}

cJSON *regret_to_json(Regret regret) {
    cJSON *json = cJSON_CreateObject();
    json_add_rounded(json, "mean", regret.mean, 3);
    json_add_rounded(json, "worst", regret.worst, 3);
    return json;
}

cJSON *range_parts_to_json(RangeParts parts) {
    cJSON *list = cJSON_CreateArray();
    for (const RangePart *part = parts.items; part < parts.items + parts.count; part++) {
        cJSON *json = cJSON_CreateObject();
        cJSON_AddItemToObject(json, "sizes", size_range_to_json(&part->sizes));
        cJSON_AddItemToObject(json, "use", cJSON_CreateIntArray(part->choices, part->choice_count));
        cJSON_AddItemToArray(list, json);
    }
    return list;
}

static bool read_part(const cJSON *json, const Size *like, int choice_count, RangePart *part,
                      Error *error) {
    if (!size_range_from_json(json_member(json, "sizes"), like, &part->sizes, error))
        return FAIL_WITHIN(error, "sizes");
    const cJSON *use = json_member(json, "use");
    bool ok = cJSON_IsArray(use) && use->child && cJSON_GetArraySize(use) <= MAX_RANGE_CONFIGS;
    for (const cJSON *item = ok ? use->child : NULL; ok && item; item = item->next) {
        int64_t choice = 0;
        ok = json_integer(item, &choice) && choice >= 0 && choice < choice_count;
        part->choices[part->choice_count++] = (int)choice;
    }
    return ok || FAIL(error, "'use' must list numbers from 0 to %d", choice_count - 1);
}

bool range_parts_from_json(Arena *arena, const cJSON *json, const Size *like, int choice_count,
                           RangeParts *parts, Error *error) {
    if (!cJSON_IsArray(json) || !json->child) return FAIL(error, "'parts' must list some parts");
    *parts = (RangeParts){0, arena_allocate(arena, cJSON_GetArraySize(json), sizeof(RangePart))};
    for (const cJSON *item = json->child; item; item = item->next, parts->count++)
        if (!read_part(item, like, choice_count, &parts->items[parts->count], error))
            return FAIL_WITHIN(error, "parts[%zu]", parts->count);
    return true;
}

void gaps_add_to_json(cJSON *object, const Gaps *gaps) {
    if (!gaps->count) return;
    cJSON *json = cJSON_AddObjectToObject(object, "no_launch");
    cJSON_AddNumberToObject(json, "asked", gaps->asked);
    json_add_text(json, "reason", gaps->reason);
    cJSON *sizes = cJSON_AddArrayToObject(json, "sizes");
    for (int i = 0; i < gaps->count; i++)
        cJSON_AddItemToArray(sizes, size_to_json(&gaps->sizes[i]));
}
