// The shape of a spec that names a capture. It starts as the program's launch, which is known to
// work.
#include "init/draft_state.h"

// A kernel that never reads blockDim has its block built in, most likely as a param of that value.
static cJSON *block_extent(DraftState *state, int64_t threads) {
    const cJSON *param;
    bool is_built_in = !c_tokens_find(state->kernel->body, "blockDim");
    cJSON_ArrayForEach(param, state->params) {
        if (is_built_in && threads > 1 && cJSON_GetNumberValue(param->child) == (double)threads)
            return cJSON_CreateString(param->string);
    }
    return cJSON_CreateNumber((double)threads);
}

void draft_captured_launch(DraftState *state, const SavedLaunch *launch, cJSON *spec) {
    const Shape *shape = &launch->shape;
    Size size = shape_size(shape);
    int axis_count = size.values[2] > 1 ? 3 : size.values[1] > 1 ? 2 : 1;
    cJSON_AddItemToObject(spec, "threads", cJSON_CreateStringArray(size.names, axis_count));
    cJSON *block = cJSON_AddArrayToObject(spec, "block");
    cJSON *cluster = shape->cluster[0] ? cJSON_AddArrayToObject(spec, "cluster") : NULL;
    for (int axis = 0; axis < axis_count; axis++) {
        cJSON_AddItemToArray(block, block_extent(state, shape->block[axis]));
        if (cluster)
            cJSON_AddItemToArray(cluster, cJSON_CreateNumber((double)shape->cluster[axis]));
    }
    if (shape->shared) cJSON_AddNumberToObject(spec, "shared", (double)shape->shared);
    if (launch->is_cooperative) cJSON_AddTrueToObject(spec, "cooperative");
    guesses_know(&state->guesses, json_member(spec, "threads"));
    guesses_doubt(
        &state->guesses, block,
        "threads, block: they are the program's launch, which had x, y and z threads. List "
        "other blocks to try, and say how a param changes them, as in \"ceil(x / PER_THREAD)\".");
}
