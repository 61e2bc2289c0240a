#include "init/draft_state.h"

static const char *threads_on_axis(DraftState *state, int axis) {
    const char *items = draft_extent(state, state->body.axes[axis]);
    ThreadsPerItem per_item = state->threads.per_item[axis];
    if (per_item == ONE_THREAD_EACH) return items;
    guesses_doubt(&state->guesses, NULL,
                  "threads: the kernel seems to use a %s for each of the %s items.",
                  per_item == ONE_WARP_EACH ? "warp" : "block", items);
    return per_item == ONE_WARP_EACH
               ? arena_format(state->arena, "%s * 32", items)
               : arena_format(state->arena, "%s * block_%c", items, "xyz"[axis]);
}

static const char *constant_at(DraftState *state, const CToken *token) {
    return draft_constant(state, (CTokens){token, token + 1});
}

// The C of `blockIdx.x * C` or `C * blockIdx.x`.
static const char *block_multiplier(DraftState *state, int axis) {
    CTokens body = state->body.tokens;
    const CToken *before = c_tokens_find(body, label_format("* blockIdx . %c", "xyz"[axis]).text);
    const CToken *after = c_tokens_find(body, label_format("blockIdx . %c *", "xyz"[axis]).text);
    return after ? constant_at(state, after + 4) : before ? constant_at(state, before - 1) : NULL;
}

static Declaration shared_array(DraftState *state, const CToken *start) {
    const CToken *end = c_tokens_find((CTokens){start, state->body.tokens.end}, ";");
    return declaration_read(state->arena, &state->definitions, (CTokens){start, end ? end : start});
}

// The length of a static shared array that seems to hold one element for each thread.
static const char *shared_length(DraftState *state) {
    const CToken *keyword = c_tokens_find(state->body.tokens, "__shared__");
    CTokens brackets = keyword ? shared_array(state, keyword).brackets : (CTokens){0};
    if (!brackets.start) return NULL;
    return draft_constant(
        state, (CTokens){brackets.start + 1, c_token_closing(brackets.start, brackets.end)});
}

// The block of the source's first `kernel<<<grid, block>>>`, axis by axis; or {0}.
static CTokens launched_block(DraftState *state) {
    const char *whole = state->kernel->name, *colon = strrchr(whole, ':');
    CTokens source = state->source;
    const CToken *name =
        c_tokens_find(source, arena_format(state->arena, "%s < < <", colon ? colon + 1 : whole));
    const CToken *end = name ? c_tokens_find((CTokens){name, source.end}, "> > >") : NULL;
    if (!end) return (CTokens){0};
    CTokens list = {name + 4, end};
    c_tokens_take(&list, ",");
    CTokens block = c_tokens_take(&list, ",");
    const CToken *open = c_token_is(block.start, "dim3") ? block.start + 1 : NULL;
    for (const CToken *at = source.start; block.end == block.start + 1 && at < name; at++)
        if (c_token_is(at, "dim3") && c_token_is(at + 1, block.start->text)) open = at + 2;
    return open ? (CTokens){open + 1, c_token_closing(open, source.end)} : block;
}

static cJSON *constant_axes(DraftState *state, CTokens list) {
    cJSON *axes = json_adopt(state->arena, cJSON_CreateArray());
    for (int axis = 0; axis < state->threads.axis_count; axis++) {
        const char *extent = list.start < list.end
                                 ? draft_constant(state, c_tokens_take(&list, ","))
                             : axis ? "1"
                                    : NULL;
        if (!extent) return NULL;
        cJSON_AddItemToArray(axes, number_or_expression(state->arena, extent));
    }
    return axes;
}

// From the widths that its indices or its shared array are written with; or NULL.
static cJSON *built_in_block(DraftState *state) {
    cJSON *block = json_adopt(state->arena, cJSON_CreateArray());
    for (int axis = 0; axis < state->threads.axis_count; axis++) {
        const char *width = block_multiplier(state, axis);
        if (!width) width = shared_length(state);
        if (!width) return NULL;
        cJSON_AddItemToArray(block, number_or_expression(state->arena, width));
    }
    return block;
}

// A kernel that never reads blockDim has its block's shape built in.
static void add_block(DraftState *state, cJSON *spec) {
    cJSON *block = c_tokens_find(state->body.tokens, "blockDim") ? NULL : built_in_block(state);
    if (!block) {
        guesses_doubt(&state->guesses, NULL,
                      "block: every shape is tried; if the %s only some, list those.",
                      shared_length(state) ? "__shared__ arrays suit" : "kernel allows");
        return;
    }
    cJSON *launched = constant_axes(state, launched_block(state));
    cJSON_AddItemReferenceToObject(spec, "block", launched ? launched : block);
    guesses_doubt(
        &state->guesses, json_member(spec, "block"),
        "block: the kernel never reads blockDim, so its shape seems fixed; this is a guess "
        "from %s.",
        launched ? "the source's launch" : "its indices, so compare it with your launch");
}

static void add_cluster(DraftState *state, cJSON *spec) {
    CTokens head = state->kernel->head;
    const CToken *dims = c_tokens_find(head, "__cluster_dims__ (");
    CTokens body = state->body.tokens;
    if (!dims && !c_tokens_find(body, "this_cluster") && !c_tokens_find(body, "map_shared_rank"))
        return;
    CTokens list = dims ? (CTokens){dims + 2, c_token_closing(dims + 1, head.end)} : (CTokens){0};
    cJSON *cluster = json_adopt(state->arena, cJSON_CreateArray());
    if (list.start == list.end)
        cJSON_AddItemToArray(cluster, cJSON_CreateIntArray((int[]){1, 2, 4, 8}, 4));
    for (int axis = cJSON_GetArraySize(cluster); axis < 3; axis++) {
        const char *blocks =
            list.start < list.end ? draft_constant(state, c_tokens_take(&list, ",")) : "1";
        if (!blocks || (axis >= state->threads.axis_count && strcmp(blocks, "1") != 0)) return;
        if (axis < state->threads.axis_count)
            cJSON_AddItemToArray(cluster, number_or_expression(state->arena, blocks));
    }
    cJSON_AddItemReferenceToObject(spec, "cluster", cluster);
    guesses_doubt(&state->guesses, json_member(spec, "cluster"),
                  "cluster: %sonly grids that are a multiple of it are tried.",
                  dims ? "" : "keep the sizes that the kernel allows; ");
}

static bool has_dynamic_shared(DraftState *state) {
    for (int i = 0; i < state->file_count; i++)
        if (c_tokens_find(lex_code(state->arena, state->files[i].text), "extern __shared__"))
            return true;
    return false;
}

static void add_shared(DraftState *state, cJSON *spec) {
    const CToken *start = c_tokens_find(state->body.tokens, "extern");
    if (!start) {
        if (has_dynamic_shared(state))
            guesses_doubt(&state->guesses, NULL,
                          "shared: none is given; add it if the kernel reaches an "
                          "extern __shared__ array.");
        return;
    }
    const Type *type = shared_array(state, start).type;
    Text bytes = {0};
    text_printf(&bytes, "%d", type ? type->scalar.bytes * type->lanes : (int)sizeof(float));
    for (int axis = 0; axis < state->threads.axis_count; axis++)
        text_printf(&bytes, " * block_%c", "xyz"[axis]);
    guesses_doubt(&state->guesses,
                  cJSON_AddStringToObject(spec, "shared", text_finish(&bytes, state->arena)),
                  "shared: one element for each thread is a guess.");
}

static void add_grid(DraftState *state, cJSON *spec) {
    if (state->threads.strides)
        guesses_doubt(&state->guesses, cJSON_AddStringToObject(spec, "grid", "stride"),
                      "grid: a loop seems to step by gridDim, so smaller grids are tried too; "
                      "\"stride\" is a guess.");
    else if (c_tokens_find(state->body.tokens, "gridDim"))
        guesses_doubt(&state->guesses, NULL,
                      "grid: it just covers the threads, since the kernel reads gridDim but does "
                      "not seem to loop over the grid on every axis.");
}

void draft_launch(DraftState *state, cJSON *spec) {
    cJSON *threads = cJSON_AddArrayToObject(spec, "threads");
    for (int axis = 0; axis < state->threads.axis_count; axis++)
        cJSON_AddItemToArray(threads,
                             number_or_expression(state->arena, threads_on_axis(state, axis)));
    if (!state->threads.has_bounds_check)
        guesses_doubt(
            &state->guesses, threads,
            "threads: no plain bounds check shows how many are needed, so this is a guess.");
    add_block(state, spec);
    add_cluster(state, spec);
    add_grid(state, spec);
    if (state->syncs_grid) cJSON_AddTrueToObject(spec, "cooperative");
    if (state->syncs_grid && !state->threads.strides)
        guesses_doubt(&state->guesses, NULL,
                      "cooperative: the whole grid must fit on the card at once, so "
                      "choose a size that allows that.");
    add_shared(state, spec);
}
