#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "init/draft_state.h"
#include "source/reach.h"
#include "spec/native.h"
#include "spec/params.h"
#include "spec/types.h"

// An argument's or a field's name, unless expressions already have a meaning for it. Fields of one
// name are taken for one size.
static const char *size_name(DraftState *state, int size) {
    const char *name = state->body.sizes[size];
    if (strrchr(name, '.')) name = strrchr(name, '.') + 1;
    bool is_taken = name_is_reserved(name) || native_name_is_built_in(name);
    return is_taken ? arena_format(state->arena, "%s_size", name) : name;
}

const char *draft_extent(DraftState *state, Extent extent) {
    Text text = {0};
    if (extent.factor > 1 || !extent_degree(extent))
        text_printf(&text, "%.0f", ceil(extent.factor));
    for (int size = 0; size < state->body.size_count; size++) {
        state->size_is_used[size] |= extent.powers[size] > 0;
        for (int i = 0; i < extent.powers[size]; i++)
            text_printf(&text, "%s%s", text.length ? " * " : "", size_name(state, size));
    }
    state->highest_degree = MAX(state->highest_degree, extent_degree(extent));
    return text_finish(&text, state->arena);
}

Extent draft_all_threads(const DraftState *state) {
    Extent extent = state->body.axes[0];
    for (int axis = 1; axis < state->threads.axis_count; axis++)
        extent = extent_times(extent, state->body.axes[axis]);
    return extent;
}

static void add_count(DraftState *state, cJSON *arg, const char *name, Extent extent) {
    const char *count = draft_extent(state, extent.is_known ? extent : draft_all_threads(state));
    cJSON_AddItemToObject(arg, "count", number_or_expression(state->arena, count));
    if (!extent.is_known)
        guesses_doubt(&state->guesses, json_member(arg, "count"),
                      "%s: its indices do not show its count; %s is a guess.", name, count);
}

static void add_role(DraftState *state, cJSON *arg, const char *name, BufferUsage usage) {
    if (usage.is_accumulated) {
        cJSON_AddStringToObject(arg, "role", "inout");
        guesses_doubt(&state->guesses, cJSON_AddNumberToObject(arg, "fill", 0),
                      "%s: updated atomically, so it starts at 0.", name);
    } else if (usage.is_passed_on && !usage.is_written) {
        const char *role = usage.is_read ? "inout" : "out";
        guesses_doubt(&state->guesses, cJSON_AddStringToObject(arg, "role", role),
                      "%s: it is passed to other code, so its role, \"%s\", is a guess.", name,
                      role);
    } else if (usage.is_written) {
        cJSON_AddStringToObject(arg, "role", usage.is_read ? "inout" : "out");
        if (!usage.is_read)
            guesses_doubt(&state->guesses, json_member(arg, "role"),
                          "%s: \"out\" means that every element is written; if not, use \"inout\".",
                          name);
    } else {
        guesses_doubt(&state->guesses, NULL, "%s: not const, but it seems only to be read.", name);
    }
}

static void describe_buffer(DraftState *state, const DraftArg *buffer) {
    cJSON *arg = buffer->json;
    BufferUsage usage = usage_of_buffer(&state->body, buffer->path);
    if (buffer->is_member && !c_tokens_find(state->body.tokens, buffer->path))
        usage.is_read = usage.is_passed_on = true; // with its struct
    bool has_block_results =
        usage.is_per_block && usage.is_written && state->threads.per_item[0] == ONE_THREAD_EACH;
    if (has_block_results && !usage.has_other_index && !usage.is_read) {
        cJSON_AddStringToObject(arg, "count", "grid_x");
        cJSON_AddStringToObject(arg, "role", "out");
        guesses_doubt(&state->guesses, cJSON_AddStringToObject(arg, "compare", "sum"),
                      "%s: one result for each block, compared by their sum.", buffer->path);
        return;
    }
    if (has_block_results)
        guesses_doubt(
            &state->guesses, NULL,
            "%s: it seems to hold a result for each block, and those differ between grids; "
            "if so, make it \"scratch\", and add a step that copies out the total.",
            buffer->path);
    add_count(state, arg, buffer->path, usage.extent);
    if (!buffer->is_const) add_role(state, arg, buffer->path, usage);
    const Type *type = type_from_name(json_string(arg, "type", ""), &(Error){0});
    bool is_filled_at_random =
        !json_member(arg, "fill") && strcmp(json_string(arg, "role", "in"), "out") != 0;
    if (type && type_is_integer(*type) && is_filled_at_random)
        guesses_doubt(&state->guesses, NULL,
                      "%s: it holds random integers below 100; indices or lengths need a \"fill\".",
                      buffer->path);
}

static void describe_scalar(DraftState *state, const DraftArg *scalar) {
    int own = name_index(scalar->path, state->body.sizes, state->body.size_count);
    for (int size = 0; own >= 0 && size < state->body.size_count; size++) {
        if (!state->size_is_used[size] ||
            strcmp(size_name(state, size), size_name(state, own)) != 0)
            continue;
        cJSON *value = cJSON_AddStringToObject(scalar->json, "value", size_name(state, size));
        if (!scalar->is_member) guesses_know(&state->guesses, value); // the size is named after it
        return;
    }
    int value = strcasestr(scalar->path, "offset") ? 0 : 1;
    guesses_doubt(&state->guesses, cJSON_AddNumberToObject(scalar->json, "value", value),
                  "%s: its value, %d, is a placeholder.", scalar->path, value);
}

static cJSON *add_entry(cJSON *list, const Declaration *declaration) {
    cJSON *entry = cJSON_CreateObject();
    cJSON_AddStringToObject(entry, "name", declaration->name);
    cJSON_AddStringToObject(entry, "type", declaration->type->name);
    cJSON_AddItemToArray(list, entry);
    return entry;
}

void draft_args(DraftState *state) {
    const DraftArg *args = state->args.items;
    for (size_t i = 0; i < state->args.count; i++) {
        if (args[i].kind == ARG_BUFFER) describe_buffer(state, &args[i]);
        if (args[i].kind == ARG_TEXTURE) draft_texture(state, &args[i]);
    }
    for (size_t i = 0; i < state->args.count; i++) // now that the others have used their sizes
        if (args[i].kind == ARG_SCALAR) describe_scalar(state, &args[i]);
}

// A __device__ variable may be an input, an output or neither, so it is only pointed out.
cJSON *draft_symbols(DraftState *state) {
    cJSON *symbols = cJSON_CreateArray();
    const Definitions *definitions = &state->definitions;
    const ReachOptions reach = {state->files, state->file_count, .roots = state->kernel->name,
                                .macros = "", .ignores_libraries = true};
    for (size_t i = 0; i < definitions->variables.count; i++) {
        CTokens tokens = definitions->variables.items[i];
        Declaration symbol = declaration_read(state->arena, definitions, tokens);
        if (!symbol.name ||
            (state->outline->kernel_count > 1 && !reach_may_use(&reach, symbol.name)))
            continue;
        const char *count = draft_array_length(state, symbol.brackets, state->params);
        bool is_pointer = symbol.pointer_depth > (symbol.brackets.start != NULL);
        bool is_constant = c_tokens_find(tokens, "__constant__");
        bool is_plain = is_constant && symbol.type && count && !is_pointer;
        if (is_plain)
            cJSON_AddItemToObject(add_entry(symbols, &symbol), "count",
                                  number_or_expression(state->arena, count));
        guesses_doubt(&state->guesses, NULL, "%s: this %s.", symbol.name,
                      is_plain ? "__constant__ holds random numbers unless you give it a \"fill\""
                      : is_constant ? "__constant__ needs an entry in \"symbols\""
                                    : "variable needs an entry in \"symbols\" if the host sets or "
                                      "reads it");
    }
    return symbols;
}

cJSON *draft_sizes(DraftState *state) {
    static const int BY_DEGREE[] = {1 << 20, 1 << 20, 1024,
                                    128,     32,      16}; // a million or two elements
    int value = BY_DEGREE[MIN(state->highest_degree, (int)LENGTH(BY_DEGREE) - 1)];
    cJSON *sizes = cJSON_CreateObject();
    Text names = {0};
    for (int size = 0; size < state->body.size_count; size++) {
        const char *name = size_name(state, size);
        if (!state->size_is_used[size] || json_member(sizes, name)) continue;
        cJSON_AddNumberToObject(sizes, name, value);
        text_printf(&names, "%s%s", names.length ? ", " : "", name);
    }
    if (sizes->child)
        guesses_doubt(&state->guesses, sizes,
                      "size: the work seems to grow with %s; %d is a placeholder.",
                      text_finish(&names, state->arena), value);
    return sizes;
}
