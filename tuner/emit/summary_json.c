#include "emit/summary.h"

#include "emit/client.h"
#include "emit/json_output.h"
#include "emit/progress.h"

static cJSON *packed_trial(const Layout *layout, const Trial *trial) {
    return json_pack(trial_to_json(layout, trial));
}

static void add_verdicts(cJSON *json, const Outcome *outcome) {
    const Record *record = outcome->record;
    const Layout *layout = &record->info.layout;
    cJSON_AddItemToObject(
        json, "best", outcome->best ? trial_to_json(layout, outcome->best) : cJSON_CreateNull());
    json_add_text(json, "skipped", outcome->skipped);
    if (outcome->baseline) {
        Layout shapes_only = *layout;
        if (!outcome->baseline->config.params) shapes_only.param_count = 0;
        cJSON_AddItemToObject(json, "baseline", trial_to_json(&shapes_only, outcome->baseline));
    }
    if (outcome->baseline && outcome->baseline->status == STATUS_OK && outcome->best)
        json_add_rounded(json, "speedup", outcome->baseline->time_us / outcome->best->time_us, 4);
    if (outcome->with_rounding)
        cJSON_AddItemToObject(json, "with_rounding", trial_to_json(layout, outcome->with_rounding));
    cJSON *ties = cJSON_AddArrayToObject(json, "ties");
    for (size_t i = 0; i < record->trials.count; i++) {
        const Trial *trial = &record->trials.items[i];
        if (trial->marks & MARK_TIE && trial != outcome->best)
            cJSON_AddItemToArray(ties, packed_trial(layout, trial));
        if (trial->marks & MARK_TEXTBOOK && !json_member(json, "textbook"))
            cJSON_AddItemToObject(json, "textbook", packed_trial(layout, trial));
        if (trial->marks & MARK_SUGGESTED && !json_member(json, "suggested"))
            cJSON_AddItemToObject(json, "suggested", packed_trial(layout, trial));
    }
}

static void add_search(cJSON *json, const Outcome *outcome) {
    const RunInfo *info = &outcome->record->info;
    json_add_text(json, "strategy", outcome->strategy);
    json_add_text(json, "stop_reason", outcome->stop_reason);
    if (info->legal_count > 0) cJSON_AddNumberToObject(json, "legal", info->legal_count);
    if (outcome->resumed) cJSON_AddNumberToObject(json, "resumed", (double)outcome->resumed);
    if (outcome->is_reused) cJSON_AddTrueToObject(json, "reused");
    if (info->shard_count) {
        cJSON_AddNumberToObject(json, "shard", info->shard_index);
        cJSON_AddNumberToObject(json, "shards", info->shard_count);
    }
    cJSON_AddStringToObject(json, "objective", OBJECTIVE_NAMES[outcome->record->objective]);
    if (outcome->replayed && !info->device.sm_count) return; // another tool's recording
    cJSON_AddStringToObject(json, "cache", CACHE_NAMES[info->cache]);
    cJSON_AddStringToObject(json, "check", BASIS_NAMES[info->by_agreement]);
}

static void add_audit(cJSON *json, const Audit *audit) {
    cJSON_AddBoolToObject(json, "any_size", audit->any_size);
    json_add_text(json, "any_size_note", audit->size_failure);
    cJSON_AddStringToObject(json, "races", RACES_NAMES[audit->races]);
    json_add_text(json, "races_note", audit->races_note);
    cJSON_AddStringToObject(json, "accesses", TRACED_NAMES[audit->was_traced]);
    json_add_text(json, "accesses_note", audit->trace_note);
    json_add_text(json, "refill", audit->refill);
}

static void add_time(cJSON *json, const TimeAccount *time) {
    cJSON *seconds = cJSON_AddObjectToObject(json, "seconds");
    json_add_rounded(seconds, "total", time->total, 4);
    json_add_rounded(seconds, "starting", time->starting, 4);
    json_add_rounded(seconds, "compiling", time->compiling, 4);
    json_add_rounded(seconds, "searching", time->searching, 4);
    json_add_rounded(seconds, "measuring", time->measuring, 4);
    json_add_rounded(seconds, "final_round", time->final_round, 4);
    json_add_rounded(seconds, "audit", time->audit, 4);
}

cJSON *summary_to_json(const Outcome *outcome) {
    const Record *record = outcome->record;
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "kernel", record->info.kernel ? record->info.kernel : "");
    cJSON_AddStringToObject(json, "device", record->info.device.name);
    cJSON_AddItemToObject(json, "size", size_to_json(&record->info.size));
    cJSON_AddBoolToObject(json, "replayed", outcome->replayed);
    add_verdicts(json, outcome);
    add_search(json, outcome);
    if (outcome->best && outcome->audit) add_audit(json, outcome->audit);
    if (outcome->runnable)
        cJSON_AddItemToObject(json, "code", client_code_to_json(outcome->runnable));
    json_add_text(json, "compile_log", outcome->compile_log);
    cJSON *fallbacks = outcome->fallback_count ? cJSON_AddArrayToObject(json, "fallbacks") : NULL;
    for (int i = 0; i < outcome->fallback_count; i++)
        cJSON_AddItemToArray(fallbacks,
                             packed_trial(&record->info.layout, &outcome->fallbacks[i].trial));
    gaps_add_to_json(json, &outcome->gaps);
    if (outcome->warnings)
        cJSON_AddItemToObject(json, "warnings", warnings_to_json(outcome->warnings));
    // A replay's own time is left out, so that its output repeats exactly.
    if (!outcome->replayed && outcome->time.total > 0) add_time(json, &outcome->time);
    json_add_text(json, "journal", outcome->journal_path);
    json_add_text(json, "config", outcome->config_path);
    if (outcome->config_path)
        cJSON_AddBoolToObject(json, "config_changed", outcome->config_changed);

    cJSON *trials = cJSON_AddArrayToObject(json, "trials");
    for (size_t i = 0; i < record->trials.count; i++)
        cJSON_AddItemToArray(trials, packed_trial(&record->info.layout, &record->trials.items[i]));
    return json;
}

void summary_print_json(const Outcome *outcome) {
    cJSON *json = summary_to_json(outcome);
    progress_clear();
    json_print_line(json);
    cJSON_Delete(json);
}
