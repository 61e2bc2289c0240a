#include "tuning/range_sizes.h"

#include <sys/param.h>

#include "verify/nearest_size.h"

enum { ROUND = 32, MOST_MISSES = 64, SIZES_TO_START_FROM = 8 };

static void release(void *picker) {
    hash_index_free(&((SizePicker *)picker)->given);
}

static Size start_size(const RangeRun *run, int attempt) {
    if (attempt < 2) return attempt ? run->range.low : run->range.high;
    if (attempt == 2) return run->problem.tunable->default_size;
    return size_range_round(&run->range, size_range_spread(&run->range, attempt), ROUND);
}

SizePicker *size_picker_new(RangeRun *run, Error *error) {
    SizePicker *picker =
        arena_adopt(run->arena, arena_allocate(run->arena, 1, sizeof *picker), release);
    picker->run = run;
    for (int attempt = 0; attempt < SIZES_TO_START_FROM; attempt++) {
        Problem problem = problem_at(&run->problem, start_size(run, attempt));
        const Space *space = problem_space(run->arena, &problem, &(SpaceOptions){0}, error);
        if (!space) return NULL;
        size_t rows = space_candidates(space)->count, count = MIN(rows, MAX_ANCHORS);
        if (!rows) continue;
        for (size_t i = 0; i < count; i++)
            run->anchors[run->anchor_count++] =
                (Found){problem.size, space_config(run->arena, space, i * rows / count)};
        for (int i = 0; i < run->anchor_count && !problem.tunable->has_reference; i++)
            problem_hold_variant(run->arena, &problem, run->anchors[i].config); // since they vote
        run->some_space = space;
        return picker;
    }
    error_set(error, ERROR_REJECTED,
              "no configuration is legal at the ends of the range or at the spec's own size; `tune "
              "space` says why");
    return NULL;
}

static bool is_legal(const RangeRun *run, Size size) {
    Arena arena = {0};
    Problem problem = problem_at(&run->problem, size);
    const Space *space =
        problem_allows_size(&problem)
            ? problem_space(&arena, &problem, &(SpaceOptions){.totals_only = true}, &(Error){0})
            : NULL;
    bool has_some = space && space_totals(space)->legal > 0;
    arena_free(&arena);
    return has_some;
}

static bool move_to_allowed(const RangeRun *run, const Found *anchor, Size *size) {
    Problem own = problem_at(&run->problem, anchor->size);
    Resizing resizing = {&own, anchor->config};
    for (Direction direction = DOWNWARDS; direction <= UPWARDS; direction += 2) {
        Size moved = nearest_allowed_size(&resizing, anchor->size, size, direction);
        if (!size_range_contains(&run->range, &moved)) continue;
        *size = moved;
        return true;
    }
    return false;
}

static bool is_new(SizePicker *picker, const Size *size) {
    Hash key = hash_contents(size->values, sizeof size->values);
    if (hash_index_find(&picker->given, key, &(size_t){0})) return false;
    hash_index_put(&picker->given, key, 0);
    return true;
}

bool size_picker_largest(SizePicker *picker, Size *size) {
    *size = picker->run->range.high;
    return (is_legal(picker->run, *size) ||
            move_to_allowed(picker->run, picker->run->anchors, size)) &&
           is_new(picker, size);
}

// Every other size stays as it falls if anything is legal there, for the sake of the few
// configurations that allow any size.
bool size_picker_next(SizePicker *picker, Size *size) {
    const RangeRun *run = picker->run;
    for (int misses = 0; misses < MOST_MISSES; misses++) {
        int index = picker->next++;
        const Found *anchor = &run->anchors[index / 2 % run->anchor_count];
        *size = size_range_spread(&run->range, index);
        if (index % 2) *size = size_range_round(&run->range, *size, ROUND);
        Problem problem = problem_at(&run->problem, *size);
        if ((serving_allows(&problem, anchor) || (index % 2 == 0 && is_legal(run, *size)) ||
             move_to_allowed(run, anchor, size)) &&
            is_new(picker, size))
            return true;
    }
    return false;
}
