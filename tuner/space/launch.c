#include "space/launch.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "model/kernel_limits.h"
#include "space/site.h"
#include "space/stride.h"

#define REJECT(error, ...) FAIL_AS(error, ERROR_REJECTED, __VA_ARGS__)
#define COUNT(number) label_count(number).text

bool launch_threads(const SizedSpec *sized, const Step *step, const Value *params,
                    const Shape *shape, int64_t threads[3], Error *error) {
    Site site = site_at(sized, step, params, shape);
    for (int axis = 0; axis < 3; axis++) {
        threads[axis] = 0;
        if (step->threads[0] && !site_threads(&site, axis, &threads[axis], error)) return false;
    }
    return true;
}

static bool listed_blocks(Site *site, Key key, int axis, int position, int64_t *blocks,
                          Error *error) {
    Arena scratch = {0};
    AxisList list;
    bool ok = site_list(site, key, axis, &scratch, &list, error);
    if (ok && position >= list.count)
        ok = REJECT(error, "the spec lists only %d %s in %c here", list.count,
                    key == KEY_GRID ? "grids" : "clusters", "xyz"[axis]);
    if (ok) *blocks = axis_list_item(&list, position);
    arena_free(&scratch);
    return ok;
}

static bool set_first_cluster(Site *site, Shape *shape, Error *error) {
    for (int axis = 0; axis < 3; axis++) {
        int64_t *blocks = &shape->cluster[axis];
        if (!listed_blocks(site, KEY_CLUSTER, axis, 0, blocks, error)) return false;
        if (*blocks < 1 || *blocks > MAX_CLUSTER_BLOCKS)
            return REJECT(error, "the cluster has %s blocks in %c", COUNT(*blocks), "xyz"[axis]);
        site->bindings.slots[SLOT_CLUSTER + axis] = value_int(*blocks);
    }
    return true;
}

// `positions` picks from a listed grid, and `most` caps a stride grid.
static bool set_grid(Site *site, const int positions[3], const int64_t most[3], Shape *shape,
                     Error *error) {
    GridMode mode = site->step->grid_mode;
    for (int axis = 0; axis < 3; axis++) {
        int64_t blocks, cluster = cluster_extent(shape, axis);
        if (mode == GRID_LISTED
                ? !listed_blocks(site, KEY_GRID, axis, positions[axis], &blocks, error)
                : !site_cover(site, axis, &blocks, error))
            return false;
        if (blocks < 1) return REJECT(error, "the grid is empty in %c", "xyz"[axis]);
        if (mode == GRID_STRIDE)
            blocks = cluster * MIN((blocks - 1) / cluster + 1, most[axis] / cluster);
        shape->grid[axis] = blocks;
        site->bindings.slots[SLOT_GRID + axis] = value_int(blocks);
    }
    return true;
}

// The smallest grid that tuning would try, which is resident whatever the kernel.
static void shrink_to_resident(const Device *device, Shape *shape) {
    StrideGrid grids[MAX_STRIDE_GRIDS];
    int count = stride_grids(device, shape, true, grids);
    memcpy(shape->grid, grids[count - 1].grid, sizeof shape->grid);
}

bool launch_complete(const SizedSpec *sized, const Step *step, const Value *params, Shape *shape,
                     Error *error) {
    Site site = site_at(sized, step, params, shape);
    if (step->cluster[0] && !shape->cluster[0] && !set_first_cluster(&site, shape, error))
        return false;
    if (!shape->grid[0]) {
        if (!set_grid(&site, (int[3]){0}, sized->device->max_grid, shape, error)) return false;
        if (step->grid_mode == GRID_STRIDE && step->is_cooperative)
            shrink_to_resident(sized->device, shape);
        site = site_at(sized, step, params, shape);
    }
    return site_shared(&site, &shape->shared, error);
}

static bool check_axes(const char *what, const char *unit, const int64_t axes[3],
                       const int64_t limits[3], Error *error) {
    for (int axis = 0; axis < 3; axis++) {
        if (axes[axis] < 1) return REJECT(error, "the %s is empty in %c", what, "xyz"[axis]);
        if (axes[axis] > limits[axis])
            return REJECT(error, "the %s has %s %s in %c, over the limit of %s", what,
                          COUNT(axes[axis]), unit, "xyz"[axis], COUNT(limits[axis]));
    }
    return true;
}

static bool check_limits(const Device *device, const Shape *shape, Error *error) {
    const int64_t *block = shape->block;
    if (!check_axes("block", "threads", block, device->max_block, error)) return false;
    double threads = (double)block[0] * (double)block[1] * (double)block[2];
    if (threads > (double)device->max_threads_per_block)
        return REJECT(error,
                      "each axis is within its limit, but their product, %s threads, is over the "
                      "limit of %s a block",
                      COUNT((int64_t)fmin(threads, 0x1p62)), COUNT(device->max_threads_per_block));
    if (!check_axes("grid", "blocks", shape->grid, device->max_grid, error)) return false;
    if (shape->shared < 0) return REJECT(error, "shared memory is %s bytes", COUNT(shape->shared));
    if (shape->shared > device->shared_per_block_optin)
        return REJECT(error, "needs %s bytes of shared memory, over the limit of %s",
                      COUNT(shape->shared), COUNT(device->shared_per_block_optin));
    return true;
}

// One restriction may guard another in any order, so a failure to evaluate counts only if no
// restriction rules the configuration out.
static bool check_restrictions(Site *site, Error *error) {
    const Spec *spec = site->sized->spec;
    bool evaluated = true;
    for (int i = spec->restriction_count - 1; i >= 0; i--) {
        bool holds;
        if (site_restriction(site, i, &holds, error)) {
            if (holds) continue;
            return REJECT(error, "breaks the restriction '%s'", expr_text(spec->restrictions[i]));
        }
        evaluated = false;
    }
    return evaluated;
}

static bool check_steps(const SizedSpec *sized, Config config, bool is_restricted, Error *error) {
    const Spec *spec = sized->spec;
    for (int i = 0; i < spec->layout.step_count; i++) {
        Site site = site_at(sized, &spec->steps[i], config.params, &config.shapes[i]);
        if (check_limits(sized->device, &config.shapes[i], error) &&
            any_kernel_allows(sized->device, &config.shapes[i], spec->steps[i].is_cooperative,
                              error) &&
            (!is_restricted || check_restrictions(&site, error)))
            continue;
        if (spec->layout.is_pipeline && error->kind == ERROR_REJECTED)
            error_prefix(error, "step %d (%s)", i + 1, spec->steps[i].kernel);
        return false;
    }
    return true;
}

bool launch_check(const SizedSpec *sized, Config config, Error *error) {
    return check_steps(sized, config, true, error);
}

bool launch_check_limits(const SizedSpec *sized, Config config, Error *error) {
    return check_steps(sized, config, false, error);
}

bool launch_allows_size(const SizedSpec *sized) {
    const Spec *spec = sized->spec;
    Site site = site_at(sized, spec->steps, NULL, NULL);
    bool holds = true;
    for (int i = 0; holds && i < spec->restriction_count; i++)
        if (!uses_configuration(spec->restrictions[i]) &&
            !site_restriction(&site, i, &holds, &(Error){0}))
            holds = false;
    return holds;
}

bool launch_lists_grids(const SizedSpec *sized, const Step *step, const Value *params,
                        const Shape *shape) {
    Site site = site_at(sized, step, params, shape);
    Arena scratch = {0};
    bool has_several = false;
    AxisList list;
    for (int axis = 0; step->grid_mode == GRID_LISTED && axis < 3; axis++)
        has_several |=
            site_list(&site, KEY_GRID, axis, &scratch, &list, &(Error){0}) && list.count > 1;
    arena_free(&scratch);
    return has_several;
}

bool launch_grid_positions(const SizedSpec *sized, const Step *step, const Value *params,
                           const Shape *shape, int positions[3], Error *error) {
    Site site = site_at(sized, step, params, shape);
    Arena scratch = {0};
    bool ok = true;
    for (int axis = 0; ok && axis < 3; axis++) {
        AxisList list;
        int at = 0;
        ok = site_list(&site, KEY_GRID, axis, &scratch, &list, error);
        while (ok && at < list.count && axis_list_item(&list, at) != shape->grid[axis]) at++;
        if (ok && at == list.count)
            ok = REJECT(error, "the spec does not list the grid %s", axes_label(shape->grid).text);
        positions[axis] = at;
    }
    arena_free(&scratch);
    return ok;
}

int64_t launch_known_blocks_per_sm(const Shape *tuned, int64_t sm_count) {
    return (volume(tuned->grid) - 1) / MAX(sm_count, 1) + 1;
}

static bool check_still_resident(const Device *device, const Shape *tuned, const Shape *resized,
                                 Error *error) {
    int64_t per_sm =
        resized->shared > tuned->shared ? 1 : launch_known_blocks_per_sm(tuned, device->sm_count);
    return volume(resized->grid) <= per_sm * device->sm_count ||
           REJECT(error, "a cooperative launch of %s blocks is not known to be resident",
                  COUNT(volume(resized->grid)));
}

bool launch_resize(Arena *arena, const SizedSpec *tuned, Config config, const Size *size,
                   Config *resized, Error *error) {
    const Spec *spec = tuned->spec;
    SizedSpec sized = {spec, *size, tuned->device};
    *resized = config_copy(arena, &spec->layout, config);
    for (int i = 0; i < spec->layout.step_count; i++) {
        const Step *step = &spec->steps[i];
        const Shape *old = &config.shapes[i];
        int positions[3] = {0};
        if (step->grid_mode == GRID_LISTED &&
            !launch_grid_positions(tuned, step, config.params, old, positions, error))
            return false;
        Site site = site_at(&sized, step, config.params, old);
        if (!set_grid(&site, positions, old->grid, &resized->shapes[i], error) ||
            !site_shared(&site, &resized->shapes[i].shared, error))
            return false;
    }
    bool ok = launch_check(&sized, *resized, error);
    for (int i = 0; ok && i < spec->layout.step_count; i++)
        ok = !spec->steps[i].is_cooperative ||
             check_still_resident(sized.device, &config.shapes[i], &resized->shapes[i], error);
    return ok;
}

bool launch_follows_spec(const SizedSpec *sized, Config config) {
    Arena arena = {0};
    Config derived;
    size_t bytes = sized->spec->layout.step_count * sizeof(Shape);
    bool follows = launch_resize(&arena, sized, config, &sized->size, &derived, &(Error){0}) &&
                   memcmp(derived.shapes, config.shapes, bytes) == 0;
    arena_free(&arena);
    return follows;
}

bool launch_work(const SizedSpec *sized, Config config, double *flops, double *bytes,
                 Error *error) {
    const Spec *spec = sized->spec;
    Bindings bindings = sized_bind(sized, config.params, config.shapes);
    if (spec->flops && !expr_number(spec->flops, bindings.slots, flops, error))
        return FAIL_WITHIN(error, "%s: flops", spec->path);
    if (spec->bytes && !expr_number(spec->bytes, bindings.slots, bytes, error))
        return FAIL_WITHIN(error, "%s: bytes", spec->path);
    return true;
}
