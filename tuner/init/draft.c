#include "init/draft.h"

#include <stdlib.h>
#include <string.h>

#include "base/demangle.h"
#include "base/file.h"
#include "init/draft_state.h"
#include "spec/sources.h"
#include "spec/spec_file.h"

enum { LONGEST_KERNEL = 20000 }; // in tokens; reading a body takes quadratic time

static const char REFERENCE_SUFFIX[] = "_reference";

// The source's own kernels, or failing any its headers'. References are not there to be tuned.
static int list_candidates(const Outline *outline, const char **names) {
    int count = 0;
    for (int i = 0; i < outline->kernel_count; i++) {
        const OutlineKernel *kernel = &outline->kernels[i];
        if ((kernel->file == 0 || outline->kernels[0].file != 0) &&
            (!ends_with(kernel->name, REFERENCE_SUFFIX) || outline->kernel_count == 1))
            names[count++] = kernel->name;
    }
    return count;
}

static bool choose_kernel(DraftState *state, const char *source, const char *name, Error *error) {
    const Outline *outline = state->outline;
    if (!outline->kernel_count) return FAIL(error, "%s: it defines no __global__ function", source);
    const char **names = outline_kernel_names(state->arena, outline);
    int count = list_candidates(outline, names);
    if (!count) count = outline->kernel_count;

    int found = name || count == 1 ? outline_find_kernel(outline, name ? name : names[0]) : -1;
    if (found >= 0) {
        state->kernel = &outline->kernels[found];
        return true;
    }
    Text list = {0};
    for (int i = 0; i < count; i++) text_printf(&list, "\n  %s", names[i]);
    const char *listed = text_finish(&list, state->arena);
    if (!name)
        return FAIL(error, "%s has %d kernels; choose one with --kernel:%s", source, count, listed);
    Suggestion suggestion = suggest(name, names, count);
    return FAIL(error, "%s has no kernel '%s'%s%s", source, name,
                *suggestion.text ? suggestion.text : "; it has:", *suggestion.text ? "" : listed);
}

static void add_unless_empty(cJSON *spec, const char *key, cJSON *value) {
    if (value->child)
        cJSON_AddItemToObject(spec, key, value);
    else
        cJSON_Delete(value);
}

static void add_reference(DraftState *state, cJSON *spec) {
    const char *name = arena_format(state->arena, "%s%s", state->kernel->name, REFERENCE_SUFFIX);
    if (outline_find_kernel(state->outline, name) >= 0)
        cJSON_AddStringToObject(cJSON_AddObjectToObject(spec, "reference"), "kernel", name);
    else
        guesses_doubt(
            &state->guesses, NULL,
            "reference: there is none, so configurations are checked only against each other.");
}

static void add_known(DraftState *state, cJSON *spec, const char *key, const char *value) {
    guesses_know(&state->guesses, cJSON_AddStringToObject(spec, key, value));
}

static void add_params(DraftState *state, cJSON *spec) {
    if (!state->params->child) return;
    cJSON_AddItemToObject(spec, "params", cJSON_Duplicate(state->params, true));
    guesses_doubt(&state->guesses, json_member(spec, "params"),
                  "params: add the values to try, but only ones that leave the result the same.");
}

static bool write_draft(DraftState *state, cJSON *spec, Error *error) {
    if (state->kernel->body.end - state->kernel->body.start > LONGEST_KERNEL)
        return FAIL(error, "it is longer than the limit of %d tokens; write its spec by hand",
                    LONGEST_KERNEL);
    const char *kernel = draft_params(state);
    add_known(state, spec, "kernel", kernel);
    add_known(state, spec, "source", state->files->path);
    cJSON *args = json_adopt(state->arena, cJSON_CreateArray());
    if (!draft_signature(state, kernel, args, error)) return false;

    draft_simplify_body(state);
    state->body.definitions = &state->definitions;
    state->threads = usage_of_threads(&state->body);
    for (int axis = 0; axis < state->threads.axis_count; axis++)
        draft_extent(state, state->body.axes[axis]); // marks its sizes as used
    draft_args(state);
    add_unless_empty(spec, "size", draft_sizes(state));
    cJSON_AddItemReferenceToObject(spec, "args", args);
    add_unless_empty(spec, "symbols", draft_symbols(state));
    add_params(state, spec);
    draft_launch(state, spec);
    add_reference(state, spec);
    return true;
}

static void write_captured_draft(DraftState *state, const Capture *capture, cJSON *spec) {
    Arena *arena = state->arena;
    // Its template arguments then come first among those that the source uses.
    state->source = lex_code(arena, arena_format(arena, "%s;\n%s", demangle(arena, capture->kernel),
                                                 state->source.start->source));
    add_known(state, spec, "kernel", draft_params(state));
    add_known(state, spec, "source", state->files->path);
    add_known(state, spec, "capture", capture->folder);
    add_params(state, spec);
    draft_captured_launch(state, capture->launches, spec);
}

// The source's name for the captured kernel, or else one for the error that it has no such kernel.
static const char *captured_kernel(Arena *arena, const Outline *outline, const Capture *capture) {
    const char *signature = arena_format(arena, " %s(", demangle(arena, capture->kernel));
    for (int i = 0; i < outline->kernel_count; i++) {
        const char *name = outline->kernels[i].name, *at = strstr(signature, name);
        if (at && !is_word_character(at[-1]) && strchr("<(", at[strlen(name)])) return name;
    }
    return demangle(arena, capture->kernel);
}

bool draft_spec(Arena *arena, const char *source, const char *kernel, const Capture *capture,
                Draft *draft, Error *error) {
    Spec sources = {.path = source, .source = source};
    if (ends_with(source, ".json"))
        return FAIL(error, "%s is a spec; `tune init` takes the .cu file that holds a kernel",
                    source);
    if (!file_exists(source)) return FAIL(error, "%s: there is no such file", source);
    if (!spec_read_sources(arena, &sources, error)) return false;
    Outline outline = outline_read(arena, sources.files, sources.file_count);
    DraftState state = {.arena = arena,
                        .files = sources.files,
                        .file_count = sources.file_count,
                        .outline = &outline,
                        .source = lex_code(arena, sources.files[0].text),
                        .params = json_adopt(arena, cJSON_CreateObject())};
    if (capture && !kernel) kernel = captured_kernel(arena, &outline, capture);
    if (!choose_kernel(&state, source, kernel, error)) return false;

    cJSON *spec = json_adopt(arena, cJSON_CreateObject());
    state.definitions = definitions_read(arena, sources.files, sources.file_count);
    if (capture) write_captured_draft(&state, capture, spec);
    bool ok = capture || write_draft(&state, spec, error) ||
              FAIL_WITHIN(error, "%s: %s", source, state.kernel->name);
    definitions_free(&state.definitions);
    free(state.args.items);
    *draft =
        (Draft){state.kernel->name, spec, arena_string(arena, text_string(&state.guesses.doubts)),
                guesses_list_others(arena, &state.guesses, spec)};
    guesses_free(&state.guesses);
    return ok;
}
