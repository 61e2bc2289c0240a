#include "emit/header_kernel.h"

#include <stdlib.h>

static int by_entry_order(const void *a, const void *b, void *launches) {
    int left = *(const int *)a, right = *(const int *)b;
    const ConfigEntry *const *all = launches;
    int order = config_entry_order(all[left], all[right]);
    return order ? order : left - right;
}

HeaderKernel header_kernel(Arena *arena, const Spec *spec, ConfigFile tuned) {
    LIST(const ConfigEntry *) all = {0};
    for (const ConfigEntry *entry = tuned.entries; entry < tuned.entries + tuned.count; entry++)
        for (int i = 0; i <= entry->alternative_count; i++)
            LIST_PUSH(all, config_entry_choice(entry, i));
    int *order = arena_allocate(arena, all.count, sizeof *order);
    int *positions = arena_allocate(arena, all.count, sizeof *positions);
    for (size_t i = 0; i < all.count; i++) order[i] = (int)i;
    qsort_r(order, all.count, sizeof *order, by_entry_order, all.items);
    ConfigFile file = {all.count, .entries = arena_allocate(arena, all.count, sizeof(ConfigEntry))};
    for (size_t i = 0; i < all.count; i++) {
        file.entries[i] = *all.items[order[i]];
        positions[order[i]] = (int)i;
    }
    free(all.items);
    return (HeaderKernel){spec, tuned, file, .positions = positions};
}
