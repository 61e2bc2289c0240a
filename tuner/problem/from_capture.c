#include "problem/from_capture.h"

#include <string.h>
#include <sys/param.h>

#include "compile/cubin.h"
#include "compile/mangled.h"
#include "problem/saved_launch.h"
#include "spec/captured.h"

static const Capture *capture_of(const Problem *problem) {
    return problem->tunable->state->spec->capture;
}

bool captured_open(Tunable *tunable, Error *error) {
    struct TunableState *state = tunable->state;
    const Capture *capture = state->spec->capture;
    if (!capture)
        return FAIL(error, "there is no %s; `tune capture -- PROGRAM` saves it",
                    state->spec->capture_path);
    tunable->has_saved_launches = true;
    tunable->addresses = saved_addresses(&state->arena, capture);
    state->code.hash = hash_string(capture->code, capture->kernel);
    state->code.image = capture_map_contents(
        &state->arena, capture_contents_path(&state->arena, capture->folder, capture->code),
        &state->code.size, error);
    if (!state->spec->is_captured) return state->code.image;

    StepTraits *step = tunable->steps;
    *step = (StepTraits){.axis_count = 1, .grid_mode = GRID_STRIDE};
    for (int i = 0; i < capture->launch_count; i++)
        for (int axis = step->axis_count; axis < 3; axis++)
            if (shape_size(&capture->launches[i].shape).values[axis] > 1)
                step->axis_count = axis + 1;
    return state->code.image;
}

int problem_saved_launches(const Problem *problem, VerifiedLaunch all[MAX_VERIFIED_LAUNCHES]) {
    const Capture *capture = capture_of(problem);
    int count = 0;
    for (int i = 0; capture && i < capture->launch_count; i++) {
        Size size = shape_size(&capture->launches[i].shape);
        for (int k = 0;
             size_equal(&size, &problem->size) && k <= capture->launches[i].variation_count; k++)
            all[count++] = (VerifiedLaunch){.launch = i, .variation = k};
    }
    return count;
}

const SavedLaunch *captured_current(const Problem *problem, int *variation, Error *error) {
    VerifiedLaunch all[MAX_VERIFIED_LAUNCHES];
    if (!problem_saved_launches(problem, all))
        return captured_launch(problem->tunable->state->spec, &problem->size, error);
    *variation = all[problem->saved_launch].variation;
    return &capture_of(problem)->launches[all[problem->saved_launch].launch];
}

Config problem_programs_launch(const Problem *problem) {
    const SavedLaunch *launch = captured_current(problem, &(int){0}, &(Error){0});
    return (Config){.shapes = launch ? (Shape *)&launch->shape : NULL};
}

bool problem_is_programs_launch(const Problem *problem, Config config) {
    const Shape *own =
        problem->tunable->is_captured ? problem_programs_launch(problem).shapes : NULL;
    return own && shape_equal(own, config.shapes);
}

bool captured_runnable(Arena *arena, const Problem *problem, Shape *shape, Runnable *runnable,
                       Error *error) {
    const Capture *capture = capture_of(problem);
    int variation = 0;
    const SavedLaunch *launch = captured_current(problem, &variation, error);
    if (!launch) return false;
    KernelCall call = saved_call(arena, capture, launch, variation);
    if (shape) call.shape = *shape;
    *runnable = (Runnable){
        .config.shapes = shape,
        .workload = saved_workload(arena, capture, launch, problem->tunable->allows_rounding),
        .launch = {problem->tunable->state->code, 1, arena_copy(arena, &call, sizeof call)},
    };
    if (variation || problem->varies_inputs)
        saved_expect_anything(&runnable->workload, problem->varies_inputs);
    else if (!shape)
        saved_expect_results(arena, capture, launch, &runnable->workload);
    return true;
}

static bool check_parameters(const Spec *spec, const Variant *variant, Error *error) {
    const Capture *capture = spec->capture;
    CubinKernel kernel;
    if (!cubin_describe(variant->image, variant->image_size, variant->kernels[0], &kernel, error))
        return false;
    if (kernel.parameter_count != capture->parameter_count)
        return FAIL(error, "%s: %s has %d parameters, and the captured kernel had %d", spec->path,
                    spec->steps->kernel, kernel.parameter_count, capture->parameter_count);
    for (int i = 0; i < MIN(kernel.parameter_count, MAX_ARGS); i++)
        if ((size_t)kernel.parameter_bytes[i] != capture->parameters[i].bytes)
            return FAIL(error,
                        "%s: parameter %d of %s is %d bytes, and the captured kernel's was %zu",
                        spec->path, i + 1, spec->steps->kernel, kernel.parameter_bytes[i],
                        capture->parameters[i].bytes);
    return true;
}

// A static variable has another symbol in each compile. NULL if the code lacks it.
static const char *find_variable(Arena *arena, const ElfFile *cubin, const char *declared_name) {
    for (size_t i = 0; i < cubin->symbol_count; i++) {
        ElfSymbol symbol = elf_symbol(cubin, i);
        if (symbol.is_variable &&
            strcmp(mangled_variable_name(arena, symbol.name), declared_name) == 0)
            return symbol.name;
    }
    return NULL;
}

bool captured_take_variant(Arena *arena, const Problem *problem, const Variant *variant,
                           Runnable *runnable, Error *error) {
    const Spec *spec = problem->tunable->state->spec;
    ElfFile cubin;
    if (!check_parameters(spec, variant, error) ||
        !elf_open(variant->image, variant->image_size, &cubin, error))
        return false;
    KernelCall *call = (KernelCall *)runnable->launch.calls;
    call->kernel = variant->kernels[0];
    call->is_cooperative = spec->steps->is_cooperative;
    runnable->launch.binary = (Binary){variant->image, variant->image_size,
                                       .hash = hash_string(variant->image_hash, call->kernel)};
    Region *regions = (Region *)runnable->workload.regions;
    for (int i = 0; i < runnable->workload.count; i++)
        if (regions[i].symbol) regions[i].symbol = find_variable(arena, &cubin, regions[i].name);
    return true;
}
