// The parts of problem.h that compile a spec's configurations and its reference.
#include <string.h>

#include "compile/cubin.h"
#include "compile/signature.h"
#include "problem/from_capture.h"
#include "problem/spec_arguments.h"

static CompilePool *compilers_of(const Problem *problem) {
    return problem->tunable->state->compilers;
}

const Variant *problem_request_variant(const Problem *problem, Config config) {
    static const Variant PROGRAMS_OWN = {.state = VARIANT_READY};
    if (!compilers_of(problem)) return &PROGRAMS_OWN;
    return compile_pool_request(compilers_of(problem), problem->device->arch, config);
}

bool problem_variant_is_pending(const Variant *variant) {
    return variant->state == VARIANT_PENDING;
}

const char *problem_variant_unfinished(const Variant *variant) {
    return variant->state == VARIANT_UNFINISHED ? variant->log : NULL;
}

void problem_release_variant(const Problem *problem, const Variant *variant) {
    if (compilers_of(problem)) compile_pool_release(compilers_of(problem), variant);
}

void problem_expect_no_more_variants(const Problem *problem) {
    if (compilers_of(problem)) compile_pool_expect_no_more(compilers_of(problem));
}

typedef struct {
    CompilePool *pool;
    const Variant *variant;
} HeldVariant;

static void release(void *object) {
    const HeldVariant *held = object;
    compile_pool_release(held->pool, held->variant);
}

static const Variant *hold(Arena *arena, const Problem *problem, const Variant *variant) {
    HeldVariant held = {compilers_of(problem), variant};
    arena_adopt(arena, arena_copy(arena, &held, sizeof held), release);
    return variant;
}

const Variant *problem_hold_variant(Arena *arena, const Problem *problem, Config config) {
    return hold(arena, problem, problem_request_variant(problem, config));
}

static const Variant *request_reference(Arena *arena, const Problem *problem) {
    int kind = problem->tunable->state->spec->reference.kind;
    if (kind != REFERENCE_KERNEL && kind != REFERENCE_HOST) return NULL;
    return hold(arena, problem,
                compile_pool_request_reference(compilers_of(problem), problem->device->arch));
}

void problem_request_reference(Arena *arena, const Problem *problem) {
    request_reference(arena, problem);
}

bool problem_workload(Arena *arena, const Problem *problem, Config config, Workload *workload,
                      Error *error) {
    SizedSpec sized = sized_spec(problem);
    Bindings bindings = sized_bind(&sized, config.params, config.shapes);
    return arguments_to_regions(arena, &sized, &bindings, (Region **)&workload->regions,
                                &workload->count, error);
}

static bool options_mention(const Spec *spec, const char *word) {
    for (int i = 0; i < spec->option_count; i++)
        if (strstr(spec->options[i], word)) return true;
    return false;
}

static void warn_of_ignored_register_limit(const Problem *problem, const Variant *variant) {
    const Spec *spec = problem->tunable->state->spec;
    if (!options_mention(spec, "maxrregcount") ||
        options_mention(spec, "override-directive-values"))
        return;
    for (int i = 0; i < spec->layout.step_count; i++) {
        CubinKernel kernel;
        if (cubin_describe(variant->image, variant->image_size, variant->kernels[i], &kernel,
                           &(Error){0}) &&
            kernel.info.max_threads)
            warnings_add(problem->tunable->state->warnings,
                         "-maxrregcount does nothing to %s, which has __launch_bounds__; add the "
                         "option \"-Xptxas=-override-directive-values\"",
                         spec->steps[i].kernel);
    }
}

// `config` has a shape for each of the `count` steps. The runnable has its workload already.
static bool add_launch(Arena *arena, const Problem *problem, const Variant *variant,
                       const Step *steps, int count, Config config, Runnable *runnable,
                       Error *error) {
    SizedSpec sized = sized_spec(problem);
    const Spec *spec = sized.spec;
    bool is_host_code = steps == &spec->reference.step && spec->reference.kind == REFERENCE_HOST;
    Bindings bindings = sized_bind(&sized, config.params, config.shapes);
    KernelCall *calls = arena_allocate(arena, count, sizeof *calls);
    Hash hash = variant->image_hash;
    for (int i = 0; i < count; i++) {
        calls[i].kernel = is_host_code ? steps[i].kernel : variant->kernels[i];
        hash = hash_string(hash, calls[i].kernel);
        calls[i].shape = config.shapes[i];
        if (problem->device->arch < FIRST_ARCH_WITH_CLUSTERS) // where only one block is legal
            memset(calls[i].shape.cluster, 0, sizeof calls[i].shape.cluster);
        calls[i].is_cooperative = steps[i].is_cooperative;
        if ((!is_host_code && !signature_check(variant, i, spec, &steps[i], error)) ||
            !arguments_to_parameters(arena, spec, &steps[i], &bindings, &calls[i], error))
            return false;
    }
    runnable->launch = (Launch){
        {variant->image, variant->image_size, hash, .is_host_code = is_host_code}, count, calls};

    Region *regions = (Region *)runnable->workload.regions;
    for (int i = 0; i < spec->arg_count; i++)
        if (variant->symbols[i]) regions[spec->args[i].region].symbol = variant->symbols[i];
    if (variant->unfilled_constant)
        warnings_add(problem->tunable->state->warnings,
                     "the __constant__ variable '%s' is never filled, so the kernel reads zeros; "
                     "list it under \"symbols\"",
                     variant->unfilled_constant);
    return true;
}

bool problem_runnable(Arena *arena, const Problem *problem, Config config, Runnable *runnable,
                      Error *error) {
    const Spec *spec = problem->tunable->state->spec;
    if (spec->is_captured || (spec->capture && !config.params))
        return captured_runnable(arena, problem, config.shapes, runnable, error);
    const Variant *variant = problem_hold_variant(arena, problem, config);
    if (!compile_pool_wait(compilers_of(problem), variant, error)) return false;
    *runnable = (Runnable){0};
    if (spec->capture ? !captured_runnable(arena, problem, config.shapes, runnable, error)
                      : !problem_workload(arena, problem, config, &runnable->workload, error))
        return false;
    runnable->config = config;
    runnable->compilation =
        (Compilation){variant->compiler, variant->seconds, variant->summary, variant->log};
    if (variant->state != VARIANT_READY) {
        runnable->launch = (Launch){0};
        return true;
    }
    warn_of_ignored_register_limit(problem, variant);
    return spec->capture ? captured_take_variant(arena, problem, variant, runnable, error)
                         : add_launch(arena, problem, variant, spec->steps, spec->layout.step_count,
                                      config, runnable, error);
}

static bool count_varies(const Arg *arg) {
    for (int slot = 0; slot < SLOT_COUNT; slot++) {
        bool is_tuned = slot < SHAPE_SLOTS || slot >= SLOT_PARAMS;
        if (is_tuned && expr_uses(arg->count, slot)) return true;
    }
    return false;
}

bool problem_memory_varies(const Problem *problem) {
    const Spec *spec = problem->tunable->state->spec;
    for (int i = 0; i < spec->buffer_count; i++)
        if (count_varies(spec->buffers[i])) return true;
    return false;
}

// A configuration that needs too much memory must not keep the right answers from being made.
static void drop_unused_scratch(const Spec *spec, const Runnable *reference) {
    bool is_passed[MAX_REGIONS] = {0};
    step_mark_regions(spec, &spec->reference.step, is_passed);
    Region *regions = (Region *)reference->workload.regions;
    for (int i = 0; i < spec->buffer_count; i++) {
        const Arg *arg = spec->buffers[i];
        if (arg->role == ROLE_SCRATCH && arg->fill.kind != FILL_FILE && count_varies(arg) &&
            !is_passed[i])
            regions[i].count = 0;
    }
}

static bool choose_reference_shape(const Problem *problem, const Variant *variant, Shape *shape,
                                   Error *error) {
    SizedSpec sized = sized_spec(problem);
    const Spec *spec = sized.spec;
    if (variant->state != VARIANT_READY)
        return FAIL(error, "%s: the reference, %s, does not compile:\n%s", spec->path,
                    spec->reference.step.kernel, variant->log);
    CubinKernel kernel;
    bool is_kernel = spec->reference.kind == REFERENCE_KERNEL;
    if (is_kernel &&
        !cubin_describe(variant->image, variant->image_size, variant->kernels[0], &kernel, error))
        return false;
    return launch_reference(&sized, is_kernel ? &kernel.info : NULL, shape, error) ||
           FAIL(error, "%s: the reference cannot be launched: %s", spec->path, error->message);
}

// It is sent every buffer, so its one call has no parameters.
static Launch socket_launch(Arena *arena, const char *path) {
    Binary binary = {
        .hash = hash_string(HASH_START, path), .is_host_code = true, .is_socket = true};
    return (Launch){binary, 1,
                    arena_copy(arena, &(KernelCall){.kernel = path}, sizeof(KernelCall))};
}

bool problem_reference(Arena *arena, const Problem *problem, Config like, Runnable *reference,
                       Error *error) {
    const Spec *spec = problem->tunable->state->spec;
    if (spec->capture) return captured_runnable(arena, problem, NULL, reference, error);
    const Variant *variant = request_reference(arena, problem);
    *reference = (Runnable){0};
    Shape shape;
    Config config = variant ? (Config){(Value *)spec->reference.params, &shape} : like;
    if (variant && !compile_pool_wait(compilers_of(problem), variant, error))
        return FAIL_WITHIN(error, "compiling the reference");
    if (variant && !choose_reference_shape(problem, variant, &shape, error)) return false;
    if (!problem_workload(arena, problem, config, &reference->workload, error) ||
        (variant &&
         !add_launch(arena, problem, variant, &spec->reference.step, 1, config, reference, error)))
        return false;
    if (spec->reference.kind == REFERENCE_SOCKET)
        reference->launch = socket_launch(arena, spec->reference.socket);
    else
        drop_unused_scratch(spec, reference);
    return true;
}
