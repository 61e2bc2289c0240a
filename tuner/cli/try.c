#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/process.h"
#include "cli/input_launch.h"
#include "cli/inputs.h"
#include "cli/live_device.h"
#include "cli/options.h"
#include "emit/launch_report.h"
#include "emit/progress.h"
#include "model/textbook.h"
#include "problem/from_spec.h"
#include "problem/state.h"
#include "space/space.h"
#include "spec/captured.h"
#include "tuning/recheck.h"
#include "verify/static_check.h"

static const Option BLOCK_OPTION = {
    .name = "--block",
    .kind = OPTION_TEXT,
    .value_name = "XxYxZ",
    .help = "the block, like 256 or 4x128; a pipeline takes one for all steps or one each",
    .repeats = true,
};

static const Option GRID_OPTION = {
    .name = "--grid",
    .kind = OPTION_TEXT,
    .value_name = "XxYxZ",
    .help = "the grid, likewise (default: as the spec says)",
    .repeats = true,
};

static const Option CLUSTER_OPTION = {
    .name = "--cluster",
    .kind = OPTION_TEXT,
    .value_name = "XxYxZ",
    .help = "the blocks of a cluster, likewise (default: as the spec says)",
    .repeats = true,
};

static const Option SHARED_OPTION = {
    .name = "--shared",
    .kind = OPTION_INTEGER,
    .value_name = "BYTES",
    .help = "a capture's dynamic shared memory (default: the program's, grown with the block)",
    .most = INT32_MAX,
};

static Shape with_typed_choices(Shape shape, const Shape *typed) {
    if (typed->block[0]) memcpy(shape.block, typed->block, sizeof shape.block);
    if (typed->cluster[0]) memcpy(shape.cluster, typed->cluster, sizeof shape.cluster);
    return shape;
}

static void take_typed_choices(const Layout *layout, Config config, Config typed) {
    for (int s = 0; s < layout->step_count; s++)
        config.shapes[s] = with_typed_choices(config.shapes[s], &typed.shapes[s]);
}

static bool has_typed_choices(const Layout *layout, Config config, Config typed) {
    for (int s = 0; s < layout->step_count; s++) {
        Shape wanted = with_typed_choices(config.shapes[s], &typed.shapes[s]);
        if (memcmp(&wanted, &config.shapes[s], sizeof wanted) != 0) return false;
    }
    return true;
}

// The first row with the typed block and cluster, or else the first of all.
static size_t first_row_like(const Space *space, const Layout *layout, Config typed) {
    for (size_t row = 0; row < space_candidates(space)->count; row++) {
        Arena scratch = {0};
        bool fits = has_typed_choices(layout, space_config(&scratch, space, row), typed);
        arena_free(&scratch);
        if (fits) return row;
    }
    return 0;
}

static void take_textbook_blocks(const Spec *spec, Config config, bool even_if_listed) {
    for (int s = 0; s < spec->layout.step_count; s++)
        if (even_if_listed || !spec->steps[s].block[0])
            textbook_block(spec->steps[s].axis_count, config.shapes[s].block);
}

// With whatever grid.
static bool is_in_space(Arena *arena, const Layout *layout, const Space *space, Config config) {
    size_t row;
    if (!space_find(space, config, &row)) return false;
    return !layout->has_clusters ||
           memcmp(space_config(arena, space, row).shapes->cluster, config.shapes->cluster,
                  sizeof config.shapes->cluster) == 0;
}

// A legal configuration if there is one, with the textbook block where that is legal too.
static Config plain_config(Arena *arena, const Spec *spec, const Space *space, Config typed) {
    const Layout *layout = &spec->layout;
    if (!space_candidates(space)->count) {
        Config config = config_new(arena, layout);
        for (int p = 0; p < layout->param_count; p++)
            config.params[p] = spec->params[p].values.items[0];
        take_textbook_blocks(spec, config, true);
        return config;
    }
    Config first = space_config(arena, space, first_row_like(space, layout, typed));
    Config textbook = config_copy(arena, layout, first);
    take_textbook_blocks(spec, textbook, false);
    return is_in_space(arena, layout, space, textbook) ? textbook : first;
}

// What the command line leaves open comes from the committed best, if that goes with what it says.
static bool choose_defaults(Arena *arena, const SizedSpec *sized, const ConfigEntry *committed,
                            Config typed, Config *config, Error *error) {
    const Spec *spec = sized->spec;
    const Layout *layout = &spec->layout;
    bool has_best = committed && spec_allows_params(spec, committed->config.params);
    if (has_best) {
        *config = config_copy(arena, layout, committed->config);
        if (has_typed_choices(layout, *config, typed)) return true;
        take_typed_choices(layout, *config, typed);
    }
    const Space *space = space_build(arena, sized, &(SpaceOptions){0}, error);
    if (!space) return false;
    if (has_best && is_in_space(arena, layout, space, *config)) return true;

    *config = plain_config(arena, spec, space, typed);
    for (int s = 0; s < layout->step_count; s++)
        memset(config->shapes[s].grid, 0, sizeof config->shapes[s].grid);
    return true;
}

// A block alone launches the program's threads. Shared memory grows with the block, to be safe.
static bool choose_captured_shape(const Arguments *arguments, const SizedSpec *sized,
                                  const ConfigEntry *committed, Config typed, Config *config,
                                  Error *error) {
    const SavedLaunch *launch = captured_launch(sized->spec, &sized->size, error);
    if (!launch) return false;
    const Shape *given = typed.shapes, *own = &launch->shape;
    bool has_best = committed && has_typed_choices(&sized->spec->layout, committed->config, typed);
    Shape shape = with_typed_choices(has_best ? *committed->config.shapes : *own, given);
    for (int axis = 0; axis < 3 && (given->grid[0] || !has_best); axis++)
        shape.grid[axis] = given->grid[0] ? given->grid[axis]
                                          : howmany(sized->size.values[axis], shape.block[axis]);
    double growth = fmin((double)volume(shape.block) / (double)volume(own->block), 1024);
    if (!has_best && growth > 1) shape.shared = (int64_t)ceil((double)own->shared * growth);
    if (option_given(arguments, &SHARED_OPTION))
        shape.shared = option_integer(arguments, &SHARED_OPTION);
    *config = config_copy(arguments->arena, &sized->spec->layout, (Config){.shapes = &shape});
    return true;
}

static bool choose_config(const Arguments *arguments, const SizedSpec *sized,
                          const ConfigEntry *committed, Config *config, Error *error) {
    const Spec *spec = sized->spec;
    Config typed = config_new(arguments->arena, &spec->layout);
    for (int s = 0; s < spec->layout.step_count; s++)
        if (!input_axes(arguments, &BLOCK_OPTION, spec, s, typed.shapes[s].block, error) ||
            !input_axes(arguments, &CLUSTER_OPTION, spec, s, typed.shapes[s].cluster, error) ||
            !input_axes(arguments, &GRID_OPTION, spec, s, typed.shapes[s].grid, error))
            return false;
    if (spec->is_captured)
        return choose_captured_shape(arguments, sized, committed, typed, config, error);
    if (option_given(arguments, &SHARED_OPTION))
        return FAIL(error, "--shared is for captures; %s sets its own \"shared\"", spec->path);
    if (!choose_defaults(arguments->arena, sized, committed, typed, config, error)) return false;

    for (int s = 0; s < spec->layout.step_count; s++) {
        Shape *shape = &config->shapes[s];
        const Shape *given = &typed.shapes[s];
        *shape = with_typed_choices(*shape, given);
        if (given->block[0] || given->cluster[0] || given->grid[0])
            memcpy(shape->grid, given->grid, sizeof shape->grid);
        if (!launch_complete(sized, &spec->steps[s], config->params, shape, error)) return false;
    }
    return true;
}

static const ConfigEntry *find_committed(const Arguments *arguments, const Problem *problem) {
    const char *path = configs_path(arguments->arena, option_text(arguments, &CONFIGS_OPTION),
                                    problem->tunable->name);
    ConfigFile file;
    Error unreadable;
    if (!tunable_read_configs(arguments->arena, problem->tunable, path, &file, &unreadable)) {
        progress_warn(unreadable.message);
        return NULL;
    }
    bool is_fresh;
    const ConfigEntry *entry = problem_find_entry(problem, &file, &is_fresh);
    return is_fresh ? entry : NULL;
}

static bool try_at(const Arguments *arguments, const Problem *problem, Warnings *warnings,
                   bool *passed, Error *error) {
    Arena *arena = arguments->arena;
    const Tunable *tunable = problem->tunable;
    SizedSpec sized = sized_spec(problem);
    CheckOptions options = input_check_options(arguments, warnings);
    LaunchReport report = {.committed = find_committed(arguments, problem)};
    Config config;
    Trial trial;
    Audit audit = {0};
    warnings_start_list(warnings);
    if (!choose_config(arguments, &sized, report.committed, &config, error) ||
        !static_check(arena, problem, config, &report.facts, &trial, error))
        return false;
    if (report.committed && report.committed->cache != options.cache) report.committed = NULL;

    Record record = {.info = {.kernel = tunable->name,
                              .device = *problem->device,
                              .size = problem->size,
                              .layout = tunable->layout,
                              .cache = options.cache,
                              .by_agreement = !tunable->has_reference}};
    report.has_run = !option_given(arguments, &DEVICE_OPTION) && report.facts.is_legal &&
                     !report.facts.compile_log;
    if (report.has_run &&
        (!problem_work(problem, config, &record.info.flops, &record.info.bytes, error) ||
         !recheck(arena, tunable, problem->size, config, false, 0, &options, &trial, &audit,
                  &report.output, error)))
        return false;

    record_put(&record, &trial);
    *passed = trial.status == STATUS_OK;
    report.outcome = (Outcome){.record = &record,
                               .best = *passed && report.has_run ? record.trials.items : NULL,
                               .audit = &audit,
                               .warnings = warnings};
    if (option_given(arguments, &JSON_OPTION))
        launch_report_print_json(&report);
    else
        launch_report_print(&report);
    record_free(&record);
    return true;
}

static bool check_one_value_each(const Arguments *arguments, const Spec *spec, Error *error) {
    for (const char **given = option_all(arguments, &PARAM_OPTION); *given; given++) {
        const char *name =
            arena_format(arguments->arena, "%.*s", (int)strcspn(*given, " ="), *given);
        int p = name_index(name, spec->layout.param_names, spec->layout.param_count);
        if (p >= 0 && spec->params[p].values.count > 1)
            return FAIL(error, "`tune try` runs one configuration, so give %s one value", name);
    }
    return true;
}

static bool run(const Arguments *arguments, Error *error) {
    interrupts_catch();
    const Spec *spec = input_spec(arguments, arguments->operands[0], true, error);
    size_t count;
    const Size *sizes = spec ? input_sizes(arguments, spec, &count, error) : NULL;
    if (!sizes) return false;
    if (!check_one_value_each(arguments, spec, error) ||
        !input_check_rounding(arguments, spec, error))
        return false;
    Device device;
    if (!input_device(arguments, &device, error)) return false;

    Warnings warnings = {.show = progress_warn};
    Tunable *tunable = tunable_from_spec(spec, usable_cores(), &warnings, error);
    bool ok = tunable != NULL, all_passed = true;
    if (ok) tunable->allows_rounding = option_given(arguments, &ALLOW_ROUNDING_OPTION);
    for (size_t i = 0; ok && i < count; i++) {
        bool passed = false;
        ok = try_at(arguments, &(Problem){tunable, sizes[i], .device = &device}, &warnings, &passed,
                    error);
        all_passed &= passed;
    }
    tunable_close(tunable);
    warnings_free(&warnings);
    return ok && (all_passed || FAIL_AS(error, ERROR_REJECTED, "%s", ""));
}

const Command TRY_COMMAND = {
    .name = "try",
    .operands = "KERNEL",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Run one launch as you wrote it, with every check, and explain it.",
    .details =
        "What is not given comes from the committed best, or else is the textbook block and the\n"
        "first params that are legal. With --device it says all that needs no GPU.\n\n"
        "  tune try matmul --size 64 --block 4x128 --grid 1x8",
    .options = (const Option *const[]){&BLOCK_OPTION, &GRID_OPTION, &CLUSTER_OPTION, &SHARED_OPTION,
                                       &PARAM_OPTION, &SIZE_OPTION, &DEVICE_OPTION, &TIMEOUT_OPTION,
                                       &CACHE_OPTION, &NO_RACE_CHECK_OPTION, &ALLOW_ROUNDING_OPTION,
                                       &CONFIGS_OPTION, &JSON_OPTION, NULL},
    .run = run,
};
