// A texture's type and axes come from the call that reads it, and its sampling from the host code.
#include "init/draft_state.h"
#include "spec/types.h"

typedef struct {
    int axis_count;
    bool is_fetch;
    const Type *type;
    CTokens coordinates; // {0} unless the body holds the call
} TextureRead;

// With `name` NULL, any texture's.
static TextureRead find_read(DraftState *state, CTokens code, const char *name) {
    static const char *const FUNCTIONS[] = {"tex1Dfetch", "tex1D", "tex2D", "tex3D"};
    for (const CToken *at = code.start; at + 1 < code.end; at++) {
        int function = name_index(at->text, FUNCTIONS, LENGTH(FUNCTIONS));
        if (function < 0 || !c_token_is(at + 1, "<")) continue;
        CTokens type = {at + 2, c_token_closing(at + 1, code.end)};
        if (type.end + 4 >= code.end || (name && !c_token_is(type.end + 2, name))) continue;
        return (TextureRead){function ? function : 1, function == 0,
                             declaration_read(state->arena, &state->definitions, type).type,
                             name ? expression_from(type.end + 4, code.end) : (CTokens){0}};
    }
    return (TextureRead){0};
}

static void add_extents(DraftState *state, TextureRead read, cJSON *texture) {
    static const char *const KEYS[] = {"width", "height", "depth"};
    for (int axis = 0; axis < 3 && axis < read.axis_count; axis++) {
        Extent extent = state->body.axes[axis];
        if (read.axis_count == 1) {
            extent = read.is_fetch ? extent_of(&state->body, read.coordinates) : (Extent){0};
            if (!extent_degree(extent)) extent = draft_all_threads(state);
        }
        // The threads may run over a million items, which no axis of a CUDA array has room for.
        bool follows_threads =
            read.is_fetch || (read.axis_count > 1 && read.axis_count <= state->threads.axis_count);
        cJSON_AddItemToObject(texture, KEYS[axis],
                              number_or_expression(state->arena, follows_threads
                                                                     ? draft_extent(state, extent)
                                                                     : "256"));
    }
}

static bool host_sets(const DraftState *state, const char *pattern) {
    return c_tokens_find(state->source, pattern);
}

static void add_sampling(DraftState *state, const Type *type, cJSON *texture) {
    bool is_normalized =
        host_sets(state, "normalizedCoords = true") || host_sets(state, "normalizedCoords = 1");
    if (host_sets(state, "cudaFilterModeLinear") && !type_is_integer(*type))
        cJSON_AddStringToObject(texture, "filter", "linear");
    json_add_text(texture, "address",
                  host_sets(state, "cudaAddressModeBorder")                    ? "border"
                  : is_normalized && host_sets(state, "cudaAddressModeWrap")   ? "wrap"
                  : is_normalized && host_sets(state, "cudaAddressModeMirror") ? "mirror"
                                                                               : NULL);
    if (is_normalized) cJSON_AddTrueToObject(texture, "normalized");
}

void draft_texture(DraftState *state, const DraftArg *arg) {
    TextureRead read = find_read(state, state->body.tokens, arg->path);
    if (!read.axis_count) read = find_read(state, state->source, NULL);
    if (!read.axis_count) read.axis_count = 2;
    const Type *type = read.type ? read.type : type_from_c_name("float");
    cJSON_AddStringToObject(arg->json, "type", type->name);
    cJSON *texture = cJSON_AddObjectToObject(arg->json, "texture");
    add_extents(state, read, texture);
    if (!read.is_fetch) add_sampling(state, type, texture);
    if (!read.is_fetch && read.axis_count == 1) cJSON_AddStringToObject(texture, "memory", "array");
    guesses_doubt(&state->guesses, texture,
                  "%s: compare its texture with the one that your program creates.", arg->path);
}
