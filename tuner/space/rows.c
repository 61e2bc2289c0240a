#include "space/rows.h"

#include <stdlib.h>
#include <string.h>

// A row takes the combination that comes `number`th in the walk of a group.
typedef struct {
    uint32_t number, row;
} Draw;

// Fills in the columns of one group.
typedef struct {
    Rows *rows;
    Group group;
    size_t combinations;
    size_t repeat;    // in a full list, each combination stays for this many rows
    const Draw *next; // in a sample
    const Draw *end;
} Filler;

static SlotSet slots_compiled(const Plan *plan) {
    const Spec *spec = plan->sized->spec;
    SlotSet slots = spec->follows_kernel_tuner ? slot_set(SLOT_BLOCK, 3) : 0;
    for (int i = 0; i < spec->layout.param_count; i++)
        if (param_is_compiled(&spec->params[i])) slots |= slot_set(SLOT_PARAMS + i, 1);
    for (int i = plan->level_count - 1; i >= 0; i--)
        if (plan->levels[i].gives & slots) slots |= plan->levels[i].needs;
    return slots;
}

// In the spec's order: params, block, cluster, grid.
static void add_columns(Rows *rows, const Plan *plan, const SpaceCounts *counts, SlotSet slots) {
    for (int k = 0; k < SLOT_COUNT; k++) {
        SlotSet slot = slots & slot_set((SLOT_PARAMS + k) % SLOT_COUNT, 1);
        for (int i = 0; i < plan->level_count; i++) {
            if (!(plan->levels[i].gives & slot) || !counts->varies[i]) continue;
            rows->levels[rows->width++] = i;
            slots &= ~plan->levels[i].gives;
        }
    }
}

// `positions` begins at the group's first level.
static void put(const Filler *filler, size_t row, const uint16_t *positions) {
    uint16_t *cells = row_at(filler->rows, row);
    for (int column = 0; column < filler->rows->width; column++) {
        int level = filler->rows->levels[column];
        if (level >= filler->group.first && level < filler->group.end)
            cells[column] = positions[level - filler->group.first];
    }
}

static bool put_in_list(Walk *walk) {
    const Filler *filler = walk->context;
    size_t first = ((size_t)walk->legal - 1) * filler->repeat;
    for (; first < filler->rows->count; first += filler->combinations * filler->repeat)
        for (size_t row = first; row < first + filler->repeat; row++)
            put(filler, row, walk->positions + filler->group.first);
    return true;
}

static bool put_in_sample(Walk *walk) {
    Filler *filler = walk->context;
    for (; filler->next < filler->end && filler->next->number < walk->legal; filler->next++)
        put(filler, filler->next->row, walk->positions + filler->group.first);
    return filler->next < filler->end;
}

static void walk_again(const Plan *plan, Filler *filler, bool (*visit)(Walk *)) {
    Error pruned_fault; // counting went this way without an error,
    Walk walk = walk_start(plan, NULL, &pruned_fault);
    walk.visit = visit;
    walk.context = filler;
    walk.work_limit = INT64_MAX; // and found that it is not too long
    walk_group(&walk, filler->group);
}

static int compare_draws(const void *a, const void *b) {
    uint32_t left = ((const Draw *)a)->number, right = ((const Draw *)b)->number;
    return (left > right) - (left < right);
}

static void sample_group(const Plan *plan, Filler *filler, const GroupCount *counted,
                         Random *random) {
    size_t count = filler->rows->count, width = filler->group.end - filler->group.first;
    if (counted->sample_count) {
        for (size_t row = 0; row < count; row++)
            put(filler, row, counted->samples + row % counted->sample_count * width);
        return;
    }
    size_t combinations = (size_t)counted->legal;
    Draw *draws = allocate(count, sizeof *draws);
    for (size_t row = 0; row < count; row++)
        draws[row] = (Draw){random_below(random, combinations), row};
    qsort(draws, count, sizeof *draws, compare_draws);
    filler->next = draws;
    filler->end = draws + count;
    walk_again(plan, filler, put_in_sample);
    free(draws);
}

int row_compare(const uint16_t *a, const uint16_t *b, int width) {
    for (int column = 0; column < width; column++)
        if (a[column] != b[column]) return a[column] - b[column];
    return 0;
}

static int compare_rows(const void *a, const void *b, void *rows) {
    return row_compare(a, b, ((const Rows *)rows)->width);
}

static void sort_and_drop_repeats(Rows *rows) {
    size_t kept = 1, bytes = rows->width * sizeof *rows->cells;
    while (kept < rows->count && compare_rows(row_at(rows, kept - 1), row_at(rows, kept), rows) < 0)
        kept++;
    if (kept >= rows->count) return;

    qsort_r(rows->cells, rows->count, bytes, compare_rows, rows);
    kept = 1;
    for (size_t row = 1; row < rows->count; row++)
        if (compare_rows(row_at(rows, kept - 1), row_at(rows, row), rows))
            memmove(row_at(rows, kept++), row_at(rows, row), bytes);
    rows->count = kept;
}

Rows rows_fill(Arena *arena, const Plan *plan, const SpaceCounts *counts, uint64_t seed) {
    bool is_sampled = counts->totals.is_sampled;
    Rows rows = {.count = is_sampled ? SAMPLE_SIZE : (size_t)counts->totals.legal};
    SlotSet compiled = slots_compiled(plan);
    add_columns(&rows, plan, counts, compiled);
    rows.compile_width = rows.width;
    add_columns(&rows, plan, counts, ~compiled);
    rows.cells = arena_allocate(arena, rows.count * rows.width, sizeof *rows.cells);

    Random random = {~seed};
    Filler filler = {.rows = &rows, .repeat = rows.count};
    for (int i = 0; rows.count && i < plan->group_count; i++) {
        filler.group = plan->groups[i];
        if (is_sampled) {
            sample_group(plan, &filler, &counts->groups[i], &random);
            continue;
        }
        filler.combinations = (size_t)counts->groups[i].legal;
        filler.repeat /= filler.combinations;
        walk_again(plan, &filler, put_in_list);
    }
    sort_and_drop_repeats(&rows);
    return rows;
}

size_t rows_compile_end(const Rows *rows, size_t first) {
    size_t end = first + 1;
    while (end < rows->count &&
           !row_compare(row_at(rows, first), row_at(rows, end), rows->compile_width))
        end++;
    return end;
}
