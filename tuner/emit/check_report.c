#include "emit/check_report.h"

#include "emit/json_output.h"
#include "emit/terminal.h"

static const char *const STATUS_WORDS[CHECK_STATUS_COUNT] = {
    "ok", "refreshed", "pruned", "stale", "missing", "illegal", "failed",
};

#define DETAIL "           "

void check_print(const CheckResult *result) {
    Arena arena = {0};
    terminal_print(stdout, check_fails(result) ? STYLE_BAD : STYLE_GOOD, "%-11s",
                   STATUS_WORDS[result->status]);
    terminal_print(stdout, STYLE_PLAIN, "%s", result->kernel);
    if (result->size && result->size->count)
        terminal_print(stdout, STYLE_PLAIN, " %s",
                       result->range ? size_range_describe(&arena, result->range)
                                     : size_describe(&arena, result->size));
    if (result->device) terminal_print(stdout, STYLE_PLAIN, " on %s", result->device);
    if (result->measured_us > 0) printf(": %s", label_duration(result->measured_us).text);
    if (result->measured_us > 0 && result->time_us > 0)
        printf(" (%+.1f%% on the committed %s)", 100 * (result->measured_us / result->time_us - 1),
               label_duration(result->time_us).text);
    printf("\n");
    if (result->reason) terminal_print(stdout, STYLE_PLAIN, DETAIL "%s\n", result->reason);
    if (result->fix) terminal_print(stdout, STYLE_BOLD, DETAIL "to fix it: %s\n", result->fix);
    if (result->refresh)
        terminal_print(stdout, STYLE_PLAIN, DETAIL "or, after a harmless edit: %s\n",
                       result->refresh);
    fflush(stdout);
    arena_free(&arena);
}

void check_print_total(const CheckResult *results, size_t count) {
    size_t totals[CHECK_STATUS_COUNT] = {0};
    for (size_t i = 0; i < count; i++) totals[results[i].status]++;
    const char *separator = "\n";
    for (int status = 0; status < CHECK_STATUS_COUNT; status++) {
        if (!totals[status]) continue;
        printf("%s%zu %s", separator, totals[status], STATUS_WORDS[status]);
        separator = ", ";
    }
    printf("\n");
}

static cJSON *result_to_json(const CheckResult *result) {
    cJSON *json = cJSON_CreateObject();
    json_add_text(json, "kernel", result->kernel);
    json_add_text(json, "config", result->path);
    json_add_text(json, "device", result->device);
    if (result->size) cJSON_AddItemToObject(json, "size", size_to_json(result->size));
    if (result->range) cJSON_AddItemToObject(json, "range", size_range_to_json(result->range));
    json_add_text(json, "status", STATUS_WORDS[result->status]);
    json_add_text(json, "reason", result->reason);
    json_add_text(json, "fingerprint", result->fingerprint);
    json_add_text(json, "mend", result->fix); // the released name
    json_add_text(json, "refresh", result->refresh);
    if (result->time_us > 0) cJSON_AddNumberToObject(json, "time_us", result->time_us);
    if (result->measured_us > 0) json_add_rounded(json, "measured_us", result->measured_us, 4);
    return json;
}

void check_print_json(const CheckResult *results, size_t count) {
    bool ok = true;
    for (size_t i = 0; i < count; i++) ok &= !check_fails(&results[i]);
    cJSON *json = cJSON_CreateObject();
    cJSON_AddBoolToObject(json, "ok", ok);
    cJSON *entries = cJSON_AddArrayToObject(json, "entries");
    for (size_t i = 0; i < count; i++) cJSON_AddItemToArray(entries, result_to_json(&results[i]));
    json_print_line(json);
    cJSON_Delete(json);
}
