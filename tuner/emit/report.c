#include "emit/report.h"

#include <math.h>
#include <string.h>

#include "base/embed.h"
#include "emit/fields.h"
#include "emit/findings.h"
#include "emit/json_output.h"

EMBED_FILE(REPORT_PAGE, "tuner/emit/report/page.html");
EMBED_FILE(REPORT_STYLE, "tuner/emit/report/style.css");
EMBED_FILE(REPORT_SCRIPT, "build/report.js");

// cJSON prints each number as a double and scans it back, which is most of a large report's cost.
static cJSON *cell_of(Value value) {
    double number = value.kind <= VALUE_FLOAT ? value_number(value) : NAN;
    if (!(fabs(number) < 1e9) || number != floor(number)) return value_to_json(value);
    return cJSON_CreateRaw(label_format("%d", (int)number).text);
}

// Trials go to the page as columns, which load several times faster than an object for each.
// A column that is the same for every trial is that one value.
static cJSON *column_of(const Value *values, size_t count) {
    size_t same = 1;
    while (same < count && value_equal(values[same], values[0])) same++;
    if (same == count) return value_to_json(values[0]);
    cJSON *column = cJSON_CreateArray();
    for (size_t i = 0; i < count; i++) cJSON_AddItemToArray(column, cell_of(values[i]));
    return json_pack(column);
}

static void add_fields(cJSON *json, Arena *arena, const Record *record) {
    const Layout *layout = &record->info.layout;
    Value *values = arena_allocate(arena, record->trials.count, sizeof *values);
    cJSON *fields = cJSON_AddArrayToObject(json, "fields");
    for (int field = 0; field < field_count(layout); field++) {
        for (size_t i = 0; i < record->trials.count; i++)
            values[i] = field_value(layout, record->trials.items[i].config, field);
        cJSON *entry = cJSON_CreateObject();
        cJSON_AddStringToObject(entry, "name", field_name(arena, layout, field));
        cJSON_AddItemToObject(entry, "column", column_of(values, record->trials.count));
        cJSON_AddItemToArray(fields, entry);
    }
}

// Many trials may share one long compiler log, so each text is written once.
static size_t intern(cJSON *texts, HashIndex *index, const char *text) {
    Hash key = hash_string(HASH_START, text);
    size_t position = index->count;
    if (hash_index_find(index, key, &position)) return position;
    hash_index_put(index, key, position);
    cJSON_AddItemToArray(texts, cJSON_CreateString(text));
    return position;
}

static void add_results(cJSON *json, Arena *arena, const Record *record) {
    static const char *const NAMES[] = {"status", "stage",     "marks",     "time", "spread",
                                        "energy", "registers", "occupancy", "at",   "reason"};
    size_t count = record->trials.count;
    Value *values = arena_allocate(arena, count * LENGTH(NAMES), sizeof *values);
    cJSON *reasons = cJSON_AddArrayToObject(json, "reasons");
    HashIndex index = {0};
    for (size_t i = 0; i < count; i++) {
        const Trial *trial = &record->trials.items[i];
        size_t reason = intern(reasons, &index, trial->reason ? trial->reason : "");
        const double row[LENGTH(NAMES)] = {
            trial->status,   trial->stage,     trial->marks,     trial->time_us, trial->spread,
            trial->energy_j, trial->registers, trial->occupancy, trial->at_s,    (double)reason,
        };
        for (size_t name = 0; name < LENGTH(NAMES); name++)
            values[name * count + i] = value_float(row[name]);
    }
    hash_index_free(&index);
    cJSON *results = cJSON_AddObjectToObject(json, "results");
    for (size_t name = 0; name < LENGTH(NAMES); name++)
        cJSON_AddItemToObject(results, NAMES[name], column_of(values + name * count, count));
}

static double position_of(const Record *record, const Trial *trial) {
    return trial ? (double)(trial - record->trials.items) : -1;
}

static void add_failures(cJSON *json, Arena *arena, const Record *record) {
    size_t count;
    const FailureGroup *groups = findings_failures(arena, record, &count);
    cJSON *list = cJSON_AddArrayToObject(json, "failures");
    for (const FailureGroup *group = groups; group < groups + count; group++) {
        const char *cause = group->first[0]->cause;
        cJSON *entry = cJSON_CreateObject(), *first = cJSON_AddArrayToObject(entry, "first");
        for (int i = 0; i < NAMED_FAILURES && group->first[i]; i++)
            cJSON_AddItemToArray(first, cJSON_CreateNumber(position_of(record, group->first[i])));
        cJSON_AddNumberToObject(entry, "count", (double)group->count);
        cJSON_AddStringToObject(entry, "cause", cause ? cause : "");
        cJSON_AddItemToArray(list, entry);
    }
}

static void add_baseline(cJSON *json, const char *key, const Record *record, unsigned mark) {
    const Trial *best = record_best(record), *baseline = findings_marked(record, mark);
    if (!best || !baseline) return;
    cJSON *entry = cJSON_AddObjectToObject(json, key);
    cJSON_AddNumberToObject(entry, "trial", position_of(record, baseline));
    if (baseline->status == STATUS_OK)
        cJSON_AddStringToObject(entry, "gain", findings_gain(record, best, baseline).text);
}

static cJSON *run_to_json(const Record *record) {
    const RunInfo *info = &record->info;
    Arena arena = {0};
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "kernel", info->kernel);
    cJSON_AddStringToObject(json, "device", info->device.name);
    cJSON_AddStringToObject(json, "size", size_describe(&arena, &info->size));
    cJSON_AddStringToObject(json, "cache", CACHE_NAMES[info->cache]);
    cJSON_AddStringToObject(json, "objective", OBJECTIVE_NAMES[record->objective]);
    cJSON_AddStringToObject(json, "toolchain", info->toolchain);
    if (info->shard_count)
        cJSON_AddStringToObject(json, "shard",
                                label_format("%d/%d", info->shard_index, info->shard_count).text);
    cJSON_AddBoolToObject(json, "byAgreement", info->by_agreement);
    cJSON_AddBoolToObject(json, "gridIsTuned", findings_grid_is_tuned(record));
    cJSON_AddNumberToObject(json, "stepCount", info->layout.step_count);
    cJSON_AddNumberToObject(json, "shapeFields", shape_field_count(&info->layout));
    cJSON_AddNumberToObject(json, "legal", info->legal_count);
    cJSON_AddNumberToObject(json, "flops", info->flops);
    cJSON_AddNumberToObject(json, "bytes", info->bytes);
    cJSON_AddNumberToObject(json, "peakFlops", device_peak_fp32_flops(&info->device));
    cJSON_AddNumberToObject(json, "peakBytes", device_peak_bytes_per_second(&info->device));
    cJSON_AddNumberToObject(json, "count", (double)record->trials.count);
    cJSON_AddNumberToObject(json, "best", position_of(record, record_best(record)));
    add_baseline(json, "baseline", record, MARK_BASELINE);
    add_baseline(json, "textbook", record, MARK_TEXTBOOK);
    add_baseline(json, "suggested", record, MARK_SUGGESTED);
    add_failures(json, &arena, record);
    add_fields(json, &arena, record);
    add_results(json, &arena, record);
    arena_free(&arena);
    return json;
}

static void append_data(Text *page, const Record *records, int count, const cJSON *ranges) {
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "version", TUNE_VERSION);
    cJSON_AddItemToObject(json, "statuses", cJSON_CreateStringArray(STATUS_NAMES, STATUS_COUNT));
    cJSON_AddItemToObject(json, "stages", cJSON_CreateStringArray(STAGE_NAMES, STAGE_COUNT));
    cJSON_AddItemToObject(json, "marks", cJSON_CreateStringArray(MARK_NAMES, LENGTH(MARK_NAMES)));
    cJSON *runs = cJSON_AddArrayToObject(json, "runs");
    for (int i = 0; i < count; i++) cJSON_AddItemToArray(runs, run_to_json(&records[i]));
    cJSON_AddItemToObject(json, "ranges", cJSON_Duplicate(ranges, true));
    Text data = {0};
    json_append_valid(&data, json);
    cJSON_Delete(json);

    // Only a '<' could end the script element, and in JSON it occurs only inside strings.
    for (char *rest = data.data; rest;) {
        text_append(page, strsep(&rest, "<"));
        if (rest) text_append(page, "\\u003c");
    }
    text_free(&data);
}

// Copies the template up to its next slot, and returns what follows the slot.
static const char *append_until(Text *page, const char *template, const char *slot) {
    const char *at = strstr(template, slot);
    text_append_bytes(page, template, at - template);
    return at + strlen(slot);
}

void report_append(Text *page, const Record *records, int count, const cJSON *ranges) {
    const char *rest = append_until(page, REPORT_PAGE, "/* STYLE */");
    text_append(page, REPORT_STYLE);
    rest = append_until(page, rest, "/* DATA */");
    append_data(page, records, count, ranges);
    rest = append_until(page, rest, "/* SCRIPT */");
    text_append(page, REPORT_SCRIPT);
    text_append(page, rest);
}
