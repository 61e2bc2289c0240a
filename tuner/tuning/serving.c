#include "tuning/serving.h"

#include "verify/nearest_size.h"

// An index of type int goes wrong past 2^31 elements, and an unsigned one past 2^32.
static int index_limits_passed(int64_t elements) {
    return (elements > (int64_t)1 << 31) + (elements > (int64_t)1 << 32);
}

bool serving_resize(Arena *arena, const Problem *problem, const Found *found, Config *resized,
                    Error *error) {
    Problem own = problem_at(problem, found->size);
    Resizing resizing = {&own, found->config};
    if (!problem_resize(arena, &own, found->config, problem->size, resized, error)) return false;
    int passed = index_limits_passed(longest_buffer_at(&resizing, problem->size));
    return !passed || passed <= index_limits_passed(longest_buffer_at(&resizing, found->size)) ||
           FAIL_AS(error, ERROR_REJECTED, "an index may overflow in so long a buffer");
}

bool serving_allows(const Problem *problem, const Found *found) {
    Arena arena = {0};
    bool allows = serving_resize(&arena, problem, found, &(Config){0}, &(Error){0});
    arena_free(&arena);
    return allows;
}

int serving_choice(Arena *arena, const Problem *problem, const ConfigEntry *range,
                   Config *resized) {
    RangeParts parts = range->range->parts;
    for (const RangePart *part = parts.items; part < parts.items + parts.count; part++)
        for (int i = 0; size_range_contains(&part->sizes, &problem->size) && i < part->choice_count;
             i++) {
            const ConfigEntry *choice = config_entry_choice(range, part->choices[i]);
            if (serving_resize(arena, problem, &(Found){choice->size, choice->config}, resized,
                               &(Error){0}))
                return part->choices[i];
        }
    return -1;
}

int range_entry_launches(const ConfigEntry *entry, Found *launches) {
    for (int i = 0; i <= entry->alternative_count; i++)
        launches[i] =
            (Found){config_entry_choice(entry, i)->size, config_entry_choice(entry, i)->config};
    return entry->alternative_count + 1;
}
