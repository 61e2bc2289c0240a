#include "emit/client.h"

#include "base/clock.h"
#include "emit/json_output.h"

static const double LEAST_INTERVAL = 0.05;

void client_print_progress(const char *activity, size_t done, size_t planned, double best_us) {
    static double printed_at;
    if (clock_seconds() - printed_at < LEAST_INTERVAL) return;
    printed_at = clock_seconds();
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "progress", activity);
    cJSON_AddNumberToObject(json, "done", (double)done);
    cJSON_AddNumberToObject(json, "planned", (double)planned);
    json_add_rounded(json, "best_us", best_us, 4);
    json_print_line(json);
    cJSON_Delete(json);
}

cJSON *client_code_to_json(const Runnable *runnable) {
    const Launch *launch = &runnable->launch;
    const Workload *workload = &runnable->workload;
    cJSON *json = cJSON_CreateObject();
    Arena arena = {0};
    json_add_text(json, "cubin", hex_from_bytes(&arena, launch->binary.image, launch->binary.size));
    arena_free(&arena);
    cJSON *kernels = cJSON_AddArrayToObject(json, "kernels");
    for (int i = 0; i < launch->call_count; i++)
        cJSON_AddItemToArray(kernels, cJSON_CreateString(launch->calls[i].kernel));
    cJSON *symbols = cJSON_AddObjectToObject(json, "symbols");
    for (const Region *at = workload->regions; at < workload->regions + workload->count; at++)
        json_add_text(symbols, at->name, at->symbol);
    return json;
}
