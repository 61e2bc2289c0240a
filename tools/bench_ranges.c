// Scores the choice for a range of sizes on tables of recorded times, by ten-fold cross-validation.
// A table is CSV: a row for each size, with its dimensions and then each block's microseconds.
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/file.h"
#include "search/range_choice.h"
#include "store/csv_reader.h"

enum { FOLDS = 10, LARGEST_TABLE = 1 << 26 };

static bool read_table(Arena *arena, const char *text, TimeTable *table, Error *error) {
    CsvReader reader = {.next = text, .separator = ','};
    CsvRow row = {0};
    LIST(Size) sizes = {0};
    LIST(double) times = {0};
    Size size = {0};
    bool ok = csv_read_row(&reader, &row, error);
    while (ok && size.count < MAX_DIMENSIONS && isalpha((unsigned char)*csv_cell(&row, size.count)))
        size.count++;
    int width = (int)row.count - size.count;
    while (ok && (ok = csv_read_row(&reader, &row, error)) && row.count) {
        for (int d = 0; d < size.count; d++) size.values[d] = strtoll(csv_cell(&row, d), NULL, 10);
        for (int c = 0; c < width; c++)
            LIST_PUSH(times, strtod(csv_cell(&row, size.count + c), NULL));
        LIST_PUSH(sizes, size);
    }
    text_free(&row.bytes);
    *table = (TimeTable){(int)sizes.count, width, arena_adopt(arena, sizes.items, free),
                         arena_adopt(arena, times.items, free),
                         arena_allocate(arena, MAX(width, 0), sizeof(int))};
    return ok && ((size.count && width > 0 && sizes.count >= FOLDS) ||
                  FAIL(error, "it needs named dimensions, blocks, and %d sizes", FOLDS));
}

static SizeRange range_of(const TimeTable *table) {
    SizeRange range = {table->sizes[0], table->sizes[0]};
    for (int s = 0; s < table->size_count; s++)
        for (int d = 0; d < range.low.count; d++) {
            range.low.values[d] = MIN(range.low.values[d], table->sizes[s].values[d]);
            range.high.values[d] = MAX(range.high.values[d], table->sizes[s].values[d]);
        }
    return range;
}

static TimeTable without_fold(Arena *arena, TimeTable table, int fold) {
    size_t width = table.config_count, count = 0;
    Size *sizes = arena_allocate(arena, table.size_count, sizeof *sizes);
    double *times = arena_allocate(arena, table.size_count * width, sizeof *times);
    for (int s = 0; s < table.size_count; s++) {
        if (s % FOLDS == fold) continue;
        for (size_t c = 0; c < width; c++) times[count * width + c] = table.times[s * width + c];
        sizes[count++] = table.sizes[s];
    }
    return (TimeTable){(int)count, table.config_count, sizes, times, table.variants};
}

static double regret_at(const TimeTable *table, RangeParts parts, int size) {
    const RangePart *part = parts.items;
    while (!size_range_contains(&part->sizes, &table->sizes[size])) part++;
    const double *times = table->times + (size_t)size * table->config_count;
    double best = INFINITY;
    for (int c = 0; c < table->config_count; c++)
        if (times[c] > 0) best = fmin(best, times[c]);
    return times[part->choices[0]] / best - 1;
}

static void score(const char *path, const TimeTable *table, int most) {
    SizeRange range = range_of(table);
    double sum = 0, worst = 0, configs = 0, parts = 0;
    for (int fold = 0; fold < FOLDS; fold++) {
        Arena arena = {0};
        TimeTable seen = without_fold(&arena, *table, fold);
        int chosen[MAX_RANGE_CONFIGS];
        int count = range_choose_configs(&seen, most, USUAL_LEAST_GAINS, chosen);
        RangeParts choice = range_divide(&arena, &seen, &range, chosen, count);
        for (int s = fold; s < table->size_count; s += FOLDS) {
            sum += regret_at(table, choice, s);
            worst = fmax(worst, regret_at(table, choice, s));
        }
        configs += count;
        parts += (double)choice.count;
        arena_free(&arena);
    }
    printf("%s, at most %d: regret %.1f%% on average and %.0f%% at worst, with %.1f "
           "configurations in %.1f parts\n",
           path_name(path), most, 100 * sum / table->size_count, 100 * worst, configs / FOLDS,
           parts / FOLDS);
}

int main(int count, char **paths) {
    static const int LIMITS[] = {1, 4, 8, USUAL_RANGE_CONFIGS};
    bool ok = true;
    for (int i = 1; ok && i < count; i++) {
        Arena arena = {0};
        Text text = {0};
        TimeTable table;
        Error error;
        ok = file_read(paths[i], LARGEST_TABLE, &text, &error) &&
             read_table(&arena, text_string(&text), &table, &error);
        for (size_t k = 0; ok && k < LENGTH(LIMITS); k++) score(paths[i], &table, LIMITS[k]);
        if (!ok) fprintf(stderr, "%s: %s\n", paths[i], error.message);
        text_free(&text);
        arena_free(&arena);
    }
    return !ok;
}
