#include "model/trial.h"

#include <math.h>

const char *const STATUS_NAMES[STATUS_COUNT] = {
    "ok",   "illegal", "compile_error", "wrong", "out_of_bounds", "input_changed",
    "race", "crash",   "timeout",
};
const char *const STAGE_NAMES[STAGE_COUNT] = {"sweep", "final", "audit"};
const char *const MARK_NAMES[6] = {"winner",    "tie",       "textbook",
                                   "suggested", "incumbent", "baseline"};

void trial_fail(Trial *trial, Status status, const char *cause, const char *reason) {
    trial->status = status;
    trial->cause = cause;
    trial->reason = reason;
    trial->time_us = trial->spread = trial->energy_j = 0;
    trial->samples = 0;
}

bool trial_supersedes(const Trial *a, const Trial *b) {
    bool a_rejected = a->stage == STAGE_AUDIT && a->status != STATUS_OK;
    bool b_rejected = b->stage == STAGE_AUDIT && b->status != STATUS_OK;
    if (a_rejected != b_rejected) return a_rejected;
    if (a->stage != b->stage) return a->stage > b->stage;
    if (a->revision != b->revision) return a->revision > b->revision;
    if (a->status != b->status) return a->status > b->status;
    if (a->samples != b->samples) return a->samples > b->samples;
    return a->time_us > b->time_us;
}

static void add_if_measured(cJSON *json, const char *key, double value, int digits) {
    if (value > 0) json_add_rounded(json, key, value, digits);
}

cJSON *trial_to_json(const Layout *layout, const Trial *trial) {
    cJSON *json = cJSON_CreateObject();
    config_add_to_json(json, layout, trial->config);
    cJSON_AddStringToObject(json, "status", STATUS_NAMES[trial->status]);
    json_add_text(json, "reason", trial->reason);
    json_add_text(json, "cause", trial->cause);
    if (trial->dissents) cJSON_AddTrueToObject(json, "dissents");
    if (trial->is_unlisted) cJSON_AddTrueToObject(json, "unlisted");
    add_if_measured(json, "time_us", trial->time_us, 6);
    add_if_measured(json, "spread", trial->spread, 2);
    add_if_measured(json, "samples", trial->samples, 9);
    add_if_measured(json, "energy_j", trial->energy_j, 4);
    add_if_measured(json, "registers", trial->registers, 9);
    add_if_measured(json, "occupancy", trial->occupancy, 3);
    add_if_measured(json, "compile_s", trial->compile_s, 3);
    add_if_measured(json, "at_s", trial->at_s, 5);
    cJSON_AddStringToObject(json, "stage", STAGE_NAMES[trial->stage]);
    add_if_measured(json, "revision", trial->revision, 9);
    return json;
}

static const char *read_text(Arena *arena, const cJSON *json, const char *key) {
    const char *text = json_string(json, key, NULL);
    return text ? arena_string(arena, text) : NULL;
}

static int read_count(const cJSON *json, const char *key) {
    return (int)fmin(json_amount(json, key), 1e9);
}

bool trial_from_json(Arena *arena, const cJSON *json, const Layout *layout, Trial *trial,
                     Error *error) {
    int status = name_index(json_string(json, "status", ""), STATUS_NAMES, STATUS_COUNT);
    int stage = name_index(json_string(json, "stage", ""), STAGE_NAMES, STAGE_COUNT);
    if (status < 0) return FAIL(error, "'status' is missing or unknown");
    if (stage < 0) return FAIL(error, "'stage' is missing or unknown");
    *trial = (Trial){
        .status = status,
        .reason = read_text(arena, json, "reason"),
        .cause = read_text(arena, json, "cause"),
        .dissents = cJSON_IsTrue(json_member(json, "dissents")),
        .is_unlisted = cJSON_IsTrue(json_member(json, "unlisted")),
        .stage = stage,
        .revision = read_count(json, "revision"),
        .time_us = json_amount(json, "time_us"),
        .spread = json_amount(json, "spread"),
        .samples = read_count(json, "samples"),
        .energy_j = json_amount(json, "energy_j"),
        .registers = read_count(json, "registers"),
        .occupancy = json_amount(json, "occupancy"),
        .at_s = json_amount(json, "at_s"),
        .compile_s = json_amount(json, "compile_s"),
    };
    if (status == STATUS_OK && trial->time_us == 0)
        return FAIL(error, "a trial that passed needs a positive 'time_us'");
    return config_from_json(arena, json, layout, &trial->config, error);
}
