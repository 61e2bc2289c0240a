// What the parts of a draft share while it is written.
#pragma once

#include "init/declaration.h"
#include "init/guesses.h"
#include "init/usage.h"
#include "model/capture.h"

// A number, a buffer or a texture, whether it is a parameter or lies inside one.
typedef struct {
    const char *path; // as the body reaches it, with [] for any index: p.rows[]
    ArgKind kind;
    bool is_const; // what it points to
    bool is_member;
    cJSON *json; // in the draft; it has its name and type so far
} DraftArg;

typedef struct {
    Arena *arena;
    const SourceFile *files; // the source, then its headers
    int file_count;
    CTokens source; // without its headers
    const Outline *outline;
    const OutlineKernel *kernel;
    Definitions definitions;
    LIST(DraftArg) args;
    KernelBody body;
    bool syncs_grid;
    ThreadUsage threads;
    cJSON *params;
    bool size_is_used[MAX_EXTENT_SIZES];
    int highest_degree; // of any buffer's count
    Guesses guesses;
} DraftState;

// draft_params.c. Fills `params`, and returns the kernel's name with its template arguments.
const char *draft_params(DraftState *state);

// A constant of the source as an expression of the spec, or NULL if it is not one.
const char *draft_constant(DraftState *state, CTokens tokens);

// draft_signature.c. Adds each parameter to `list` as far as its declaration tells, and fills
// `args`. `kernel` is the name that draft_params() gave.
bool draft_signature(DraftState *state, const char *kernel, cJSON *list, Error *error);

// `[3][2 * R + 1]` gives "3 * (2 * R + 1)", and no brackets 1. NULL if it is not constant.
const char *draft_array_length(DraftState *state, CTokens brackets, const cJSON *params);

// draft_body.c. Sets body.tokens to the kernel's body in the idioms that usage.h reads.
void draft_simplify_body(DraftState *state);

// draft_texture.c
void draft_texture(DraftState *state, const DraftArg *arg);

// draft_args.c. The sizes come last, since only those that something uses are kept.
void draft_args(DraftState *state);
Extent draft_all_threads(const DraftState *state);
cJSON *draft_symbols(DraftState *state);
cJSON *draft_sizes(DraftState *state);
const char *draft_extent(DraftState *state, Extent extent);

// draft_capture.c
void draft_captured_launch(DraftState *state, const SavedLaunch *launch, cJSON *spec);

// draft_launch.c
void draft_launch(DraftState *state, cJSON *spec);

static inline cJSON *number_or_expression(Arena *arena, const char *text) {
    return value_to_json(value_parse(arena, text));
}
