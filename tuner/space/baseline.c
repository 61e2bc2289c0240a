#include "space/baseline.h"

#include "space/launch.h"
#include "space/site.h"

static bool evaluate_axes(const Site *site, const Expr *const given[3], int64_t axes[3],
                          Error *error) {
    for (int axis = 0; axis < 3; axis++) {
        axes[axis] = 1;
        if (given[axis] && !expr_integer(given[axis], site->bindings.slots, &axes[axis], error))
            return false;
        if (axes[axis] < 1 || axes[axis] > INT32_MAX)
            return FAIL(error, "'%s' gives %s, which no GPU can launch", expr_text(given[axis]),
                        label_count(axes[axis]).text);
    }
    return true;
}

static bool take_only_block(Site *site, int64_t block[3], Error *error) {
    Arena scratch = {0};
    bool ok = true, is_only = site->step->block[0];
    for (int axis = 0; ok && is_only && axis < 3; axis++) {
        AxisList list;
        ok = site_list(site, KEY_BLOCK, axis, &scratch, &list, error);
        is_only = ok && list.count == 1;
        if (is_only) block[axis] = axis_list_item(&list, 0);
    }
    arena_free(&scratch);
    return ok && (is_only || FAIL(error, "it needs a block, as in --baseline 256"));
}

static bool set_shape(const SizedSpec *sized, int number, Config config, Error *error) {
    const Step *step = &sized->spec->steps[number];
    const BaselineShape *given = &sized->spec->baseline->shapes[number];
    Shape *shape = &config.shapes[number];
    if (given->cluster[0] && !step->cluster[0])
        return FAIL(error, "it has a cluster, and the spec has none");
    Site site = site_at(sized, step, config.params, NULL);
    if (!(given->block[0] ? evaluate_axes(&site, given->block, shape->block, error)
                          : take_only_block(&site, shape->block, error)) ||
        (given->cluster[0] && !evaluate_axes(&site, given->cluster, shape->cluster, error)))
        return false;
    site = site_at(sized, step, config.params, shape);
    if (given->grid[0] && !evaluate_axes(&site, given->grid, shape->grid, error)) return false;
    if (!given->grid[0] && launch_lists_grids(sized, step, config.params, shape))
        return FAIL(error, "the spec lists several grids, so it needs --baseline-grid");
    return launch_complete(sized, step, config.params, shape, error);
}

bool baseline_config(Arena *arena, const SizedSpec *sized, Config *config, Error *error) {
    const Spec *spec = sized->spec;
    *config = config_new(arena, &spec->layout);
    for (int p = 0; p < spec->layout.param_count; p++) {
        const Value *given = spec->baseline->params[p];
        config->params[p] = given ? *given : spec->params[p].listed.items[0];
    }
    for (int step = 0; step < spec->layout.step_count; step++)
        if (!set_shape(sized, step, *config, error))
            return FAIL(error, "the baseline of %s: %s", spec->path,
                        arena_string(arena, error->message));
    return true;
}
