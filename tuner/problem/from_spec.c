// The parts of problem.h that space/, store/ and the spec's reader already have.
#include "problem/from_spec.h"

#include <stdlib.h>
#include <string.h>

#include "compile/pool.h"
#include "problem/capture_entry.h"
#include "problem/from_capture.h"
#include "space/baseline.h"
#include "spec/fingerprint.h"
#include "spec/sources.h"
#include "spec/spec_file.h"
#include "spec/unused_params.h"
#include "store/entry_state.h"

static bool check_has_output(const Spec *spec, Error *error) {
    for (int i = 0; i < spec->buffer_count; i++)
        if (arg_is_compared(spec->buffers[i])) return true;
    return FAIL(error, "%s: no buffer is an output, so nothing could be verified; give one %s",
                spec->path, spec->is_t1 ? "\"Output\": 1" : "\"role\": \"out\" or \"inout\"");
}

Tunable *tunable_from_spec(const Spec *spec, int jobs, Warnings *warnings, Error *error) {
    bool has_capture = spec->reference.kind == REFERENCE_CAPTURE;
    if (!has_capture && !check_has_output(spec, error)) return NULL;
    CompilePool *pool = spec->is_captured ? NULL : compile_pool_start(spec, jobs, error);
    if (!pool && !spec->is_captured) return NULL;
    Tunable *tunable = allocate(1, sizeof *tunable);
    *tunable = (Tunable){
        .name = spec->name,
        .path = spec->path,
        .default_size = spec->default_size,
        .layout = spec->layout,
        .has_reference = spec->reference.kind != REFERENCE_AGREEMENT,
        .has_fixed_data = spec_uses_data_files(spec),
        .has_given_data = spec_has_given_data(spec),
        .is_captured = spec->is_captured,
        .state = allocate(1, sizeof *tunable->state),
    };
    *tunable->state = (struct TunableState){spec, pool, .warnings = warnings};
    for (int i = 0; i < spec->layout.step_count; i++) {
        const Step *step = &spec->steps[i];
        tunable->steps[i] =
            (StepTraits){.axis_count = step->axis_count,
                         .grid_mode = step->grid_mode,
                         .takes_any_block = !step->block[0],
                         .may_need_cooperative = spec->names_grid_group && !step->is_cooperative};
    }
    if (!has_capture || captured_open(tunable, error)) return tunable;
    tunable_close(tunable);
    return NULL;
}

void tunable_close(Tunable *tunable) {
    if (!tunable) return;
    if (tunable->state->compilers) compile_pool_stop(tunable->state->compilers);
    arena_free(&tunable->state->arena);
    free(tunable->state);
    free(tunable);
}

void tunable_sleep(void *tunable, const struct pollfd *sockets, int count) {
    CompilePool *compilers = ((Tunable *)tunable)->state->compilers;
    if (compilers)
        compile_pool_sleep(compilers, sockets, count);
    else
        poll((struct pollfd *)sockets, count, 100);
}

const char *tunable_toolchain(const Tunable *tunable) {
    return tunable->is_captured ? "the program's own code"
                                : compile_pool_toolchain(tunable->state->compilers);
}

bool tunable_allows(const Tunable *tunable, Config config) {
    return spec_allows_params(tunable->state->spec, config.params);
}

const Space *problem_space(Arena *arena, const Problem *problem, const SpaceOptions *options,
                           Error *error) {
    SizedSpec sized = sized_spec(problem);
    warn_of_unused_params(sized.spec, problem->tunable->state->warnings);
    return space_build(arena, arena_copy(arena, &sized, sizeof sized), options, error);
}

const Space *problem_whole_space(Arena *arena, const Problem *problem, Error *error) {
    SizedSpec sized = sized_spec(problem);
    Spec *spec = arena_copy(arena, sized.spec, sizeof *spec);
    if (spec->params) {
        spec->params = arena_copy(arena, spec->params, spec->layout.param_count * sizeof(Param));
        for (int p = 0; p < spec->layout.param_count; p++)
            spec->params[p].values = spec->params[p].listed;
    }
    sized.spec = spec;
    return space_build(arena, arena_copy(arena, &sized, sizeof sized), &(SpaceOptions){0}, error);
}

bool problem_check(const Problem *problem, Config config, Error *error) {
    SizedSpec sized = sized_spec(problem);
    warn_of_unused_params(sized.spec, problem->tunable->state->warnings); // `try` has no space
    return launch_check(&sized, config, error);
}

bool problem_check_limits(const Problem *problem, Config config, Error *error) {
    SizedSpec sized = sized_spec(problem);
    return launch_check_limits(&sized, config, error);
}

bool problem_baseline(Arena *arena, const Problem *problem, Config *config, Error *error) {
    SizedSpec sized = sized_spec(problem);
    *config = problem->tunable->is_captured ? problem_programs_launch(problem) : (Config){0};
    return !sized.spec->baseline || baseline_config(arena, &sized, config, error);
}

bool problem_lists(const Problem *problem, Config config) {
    const Device *device = problem->device;
    ConfigEntry entry = {device->name, device->sm_count, problem->size, config,
                         .arch = (int)device->arch};
    return problem->tunable->is_captured || (tunable_allows(problem->tunable, config) &&
                                             entry_is_legal(sized_spec(problem).spec, &entry));
}

bool problem_can_resize(const Problem *problem, Config config) {
    SizedSpec sized = sized_spec(problem);
    return launch_follows_spec(&sized, config);
}

bool problem_allows_size(const Problem *problem) {
    SizedSpec sized = sized_spec(problem);
    return launch_allows_size(&sized);
}

bool problem_lists_grids(const Problem *problem, Config config, int step) {
    SizedSpec sized = sized_spec(problem);
    return launch_lists_grids(&sized, &sized.spec->steps[step], config.params,
                              &config.shapes[step]);
}

bool problem_threads(const Problem *problem, Config config, int step, int64_t threads[3],
                     Error *error) {
    SizedSpec sized = sized_spec(problem);
    return launch_threads(&sized, &sized.spec->steps[step], config.params, &config.shapes[step],
                          threads, error);
}

bool problem_complete(const Problem *problem, Config config, int step, Shape *shape, Error *error) {
    SizedSpec sized = sized_spec(problem);
    memset(shape->grid, 0, sizeof shape->grid);
    return launch_complete(&sized, &sized.spec->steps[step], config.params, shape, error);
}

bool problem_resize(Arena *arena, const Problem *problem, Config config, Size size, Config *resized,
                    Error *error) {
    SizedSpec sized = sized_spec(problem);
    *resized = config;
    return size_equal(&size, &problem->size) ||
           launch_resize(arena, &sized, config, &size, resized, error);
}

bool problem_work(const Problem *problem, Config config, double *flops, double *bytes,
                  Error *error) {
    SizedSpec sized = sized_spec(problem);
    return launch_work(&sized, config, flops, bytes, error);
}

static bool fingerprint_of(const Problem *problem, const Spec *spec, Label *fingerprint,
                           Error *error) {
    if (!spec_journal_fingerprint(spec, &problem->size, fingerprint, error)) return false;
    if (problem->tunable->allows_rounding)
        *fingerprint = hash_label(hash_string(HASH_START, fingerprint->text));
    return true;
}

bool problem_fingerprint(const Problem *problem, Label *for_journal, Error *error) {
    return fingerprint_of(problem, problem->tunable->state->spec, for_journal, error);
}

bool problem_is_unchanged(const Problem *problem, const char *for_journal) {
    Arena arena = {0};
    Error error;
    Label now;
    Spec *spec = spec_load(&arena, problem->tunable->path, &error);
    bool is_same = spec && spec_read_sources(&arena, spec, &error) &&
                   fingerprint_of(problem, spec, &now, &error) &&
                   strcmp(now.text, for_journal) == 0;
    arena_free(&arena);
    return is_same;
}

bool tunable_read_configs(Arena *arena, const Tunable *tunable, const char *path, ConfigFile *file,
                          Error *error) {
    return configs_read(arena, path, tunable->state->spec, file, error);
}

const ConfigEntry *problem_find_entry(const Problem *problem, const ConfigFile *file,
                                      bool *is_fresh) {
    const Spec *spec = problem->tunable->state->spec;
    const ConfigEntry *entry = configs_find(file, problem->device->name, &problem->size, NULL);
    if (entry && !entry_is_legal(spec, entry)) entry = NULL;
    *is_fresh = entry && spec_fingerprint_matches(spec, &entry->size, entry->fingerprint);
    return entry;
}

const ConfigEntry *problem_find_range(const Problem *problem, const ConfigFile *file,
                                      const SizeRange *range) {
    const ConfigEntry *entry = configs_find(file, problem->device->name, NULL, range);
    Arena arena = {0};
    bool is_sound = entry && entry_check(&arena, sized_spec(problem).spec, entry).state == ENTRY_OK;
    arena_free(&arena);
    return is_sound ? entry : NULL;
}

bool problem_commit(const Problem *problem, const char *path, ConfigEntry entry, bool *changed,
                    Error *error) {
    const Spec *spec = problem->tunable->state->spec;
    Label fingerprint;
    entry.fingerprint = fingerprint.text;
    Arena arena = {0};
    bool ok = entry_fingerprint(spec, &entry, &fingerprint, error) &&
              (!spec->is_captured ||
               capture_entry_origin(&arena, spec->capture, &entry.audit, &entry.origin, error)) &&
              configs_commit(path, spec, &entry, changed, error);
    arena_free(&arena);
    return ok;
}
