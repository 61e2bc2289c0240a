// A size's winner often owes its lead to that size's alignment or last wave of blocks. So the parts
// follow regrets that are averaged over the nearest measured sizes, not the winners.
#include "search/range_choice.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { POINTS = 2048, NEIGHBOURS = 3 };
static const double WORST_REGRET = 50, NO_LAUNCH_REGRET = 1000;
static const double LEAST_GAIN_OF_A_PART = 0.0001; // in the mean regret

static double *regrets_of(Arena *arena, const TimeTable *table) {
    int width = table->config_count;
    double *regrets = arena_allocate(arena, (size_t)table->size_count * width, sizeof *regrets);
    for (size_t row = 0; row < (size_t)table->size_count; row++) {
        const double *times = table->times + row * width;
        double best = INFINITY;
        for (int c = 0; c < width; c++)
            if (times[c] > 0) best = fmin(best, times[c]);
        for (int c = 0; c < width; c++)
            regrets[row * width + c] =
                times[c] > 0 ? fmin(times[c] / best - 1, WORST_REGRET) : NO_LAUNCH_REGRET;
    }
    return regrets;
}

static bool has_variant(const TimeTable *table, const int *chosen, int count, int config) {
    for (int i = 0; i < count; i++)
        if (table->variants[chosen[i]] == table->variants[config]) return true;
    return false;
}

int range_choose_configs(const TimeTable *table, int most, LeastGains least, int *chosen) {
    Arena arena = {0};
    const double *regrets = regrets_of(&arena, table);
    double *so_far = arena_allocate(&arena, table->size_count, sizeof *so_far);
    for (int s = 0; s < table->size_count; s++) so_far[s] = NO_LAUNCH_REGRET;
    int count = 0;
    for (; count < most; count++) {
        double best_gain = 0;
        for (int c = 0; c < table->config_count; c++) {
            double gain =
                has_variant(table, chosen, count, c) ? -least.for_shape : -least.for_variant;
            for (int s = 0; s < table->size_count; s++)
                gain +=
                    fmax(so_far[s] - regrets[s * table->config_count + c], 0) / table->size_count;
            if (gain > best_gain) best_gain = gain, chosen[count] = c;
        }
        if (best_gain == 0) break;
        for (int s = 0; s < table->size_count; s++)
            so_far[s] = fmin(so_far[s], regrets[s * table->config_count + chosen[count]]);
    }
    arena_free(&arena);
    return count;
}

// A size in the range, with the regret that each chosen configuration is expected to have there.
typedef struct {
    Size size;
    double regrets[MAX_RANGE_CONFIGS];
} Point;

typedef struct {
    const TimeTable *table;
    const double *regrets;
    const int *chosen;
    int count;
    double shares[MAX_RANGE_CONFIGS], widest_share; // of the sizes at which each may be launched
    LIST(RangePart) parts;
} Divider;

static bool may_launch(const Divider *divider, int size, int choice) {
    const TimeTable *table = divider->table;
    return table->times[size * table->config_count + divider->chosen[choice]] > 0;
}

static void expect_regrets(const Divider *divider, double *distances, Point *point) {
    const TimeTable *table = divider->table;
    double nearest[NEIGHBOURS] = {INFINITY, INFINITY, INFINITY};
    for (int s = 0; s < table->size_count; s++) {
        double distance = distances[s] = size_distance(&point->size, &table->sizes[s]);
        for (int k = 0; k < NEIGHBOURS; k++) {
            double further = fmax(nearest[k], distance);
            nearest[k] = fmin(nearest[k], distance);
            distance = further;
        }
    }
    double weights[MAX_RANGE_CONFIGS] = {0}, reach = fmax(nearest[NEIGHBOURS - 1], 1e-9);
    for (int s = 0; s < table->size_count; s++) {
        // Never 0, for a configuration that no near size allows.
        double weight = exp(-pow(distances[s] / reach, 2)) + 1e-9;
        for (int i = 0; i < divider->count; i++) {
            if (!may_launch(divider, s, i)) continue;
            weights[i] += weight;
            point->regrets[i] +=
                weight * divider->regrets[s * table->config_count + divider->chosen[i]];
        }
    }
    for (int i = 0; i < divider->count; i++) point->regrets[i] /= weights[i];
}

static void add_regrets(const Divider *divider, const Point *point, double sign, double *sums) {
    for (int i = 0; i < divider->count; i++) sums[i] += sign * point->regrets[i];
}

// Where a part's first choice may not be launched, one that most sizes allow takes its place.
static double cost_of_part(const Divider *divider, const double *sums) {
    double fallback = INFINITY, cost = INFINITY;
    for (int i = 0; i < divider->count; i++)
        if (divider->shares[i] == divider->widest_share) fallback = fmin(fallback, sums[i]);
    for (int i = 0; i < divider->count; i++)
        cost = fmin(cost, fallback + divider->shares[i] * (sums[i] - fallback));
    return cost + LEAST_GAIN_OF_A_PART * POINTS;
}

// The best come first. One that allows no size beyond those before it would never be reached.
static RangePart make_part(const Divider *divider, SizeRange sizes, const double *sums) {
    RangePart part = {.sizes = sizes};
    bool *is_served = allocate(divider->table->size_count, sizeof *is_served);
    bool is_done[MAX_RANGE_CONFIGS] = {0};
    for (int rank = 0; rank < divider->count; rank++) {
        int best = -1;
        for (int i = 0; i < divider->count; i++)
            if (!is_done[i] && (best < 0 || sums[i] < sums[best])) best = i;
        is_done[best] = true;
        bool serves_more = false;
        for (int s = 0; s < divider->table->size_count; s++) {
            serves_more |= !is_served[s] && may_launch(divider, s, best);
            is_served[s] |= may_launch(divider, s, best);
        }
        if (serves_more) part.choices[part.choice_count++] = divider->chosen[best];
    }
    free(is_served);
    return part;
}

static int by_dimension(const void *a, const void *b, void *dimension) {
    int64_t left = (*(const Point *const *)a)->size.values[*(int *)dimension];
    int64_t right = (*(const Point *const *)b)->size.values[*(int *)dimension];
    return (left > right) - (left < right);
}

typedef struct {
    int dimension, lower_count; // of points; 0 for no cut
} Cut;

// Of cuts that are equally good, the most even: it may pay only once its halves are cut too.
static Cut best_cut(const Divider *divider, const Point **points, int count, const double *sums) {
    Cut best = {0};
    double least = INFINITY;
    for (int d = 0; d < points[0]->size.count; d++) {
        double lower[MAX_RANGE_CONFIGS] = {0}, upper[MAX_RANGE_CONFIGS];
        memcpy(upper, sums, sizeof upper);
        qsort_r(points, count, sizeof *points, by_dimension, &d);
        for (int i = 1; i < count; i++) {
            add_regrets(divider, points[i - 1], 1, lower);
            add_regrets(divider, points[i - 1], -1, upper);
            if (points[i - 1]->size.values[d] == points[i]->size.values[d]) continue;
            double cost = cost_of_part(divider, lower) + cost_of_part(divider, upper) +
                          1e-6 * abs(2 * i - count);
            if (cost < least) least = cost, best = (Cut){d, i};
        }
    }
    return best;
}

// Adds the parts of `sizes`, and returns their cost.
static double divide(Divider *divider, SizeRange sizes, const Point **points, int count) {
    double sums[MAX_RANGE_CONFIGS] = {0};
    for (int i = 0; i < count; i++) add_regrets(divider, points[i], 1, sums);
    double whole = cost_of_part(divider, sums);
    size_t parts_before = divider->parts.count;
    bool may_gain = whole > 2 * LEAST_GAIN_OF_A_PART * POINTS;
    Cut cut = may_gain ? best_cut(divider, points, count, sums) : (Cut){0};
    if (cut.lower_count) {
        int d = cut.dimension, at = cut.lower_count;
        qsort_r(points, count, sizeof *points, by_dimension, &d);
        int64_t below = points[at - 1]->size.values[d], above = points[at]->size.values[d];
        SizeRange lower = sizes, upper = sizes;
        lower.high.values[d] = below + (above - below - 1) / 2;
        upper.low.values[d] = lower.high.values[d] + 1;
        double cost = divide(divider, lower, points, at);
        cost += divide(divider, upper, points + at, count - at);
        if (cost < whole) return cost;
    }
    divider->parts.count = parts_before;
    LIST_PUSH(divider->parts, make_part(divider, sizes, sums));
    return whole;
}

RangeParts range_divide(Arena *arena, const TimeTable *table, const SizeRange *range,
                        const int *chosen, int count) {
    Arena scratch = {0};
    Divider divider = {table, regrets_of(&scratch, table), chosen, .count = count};
    for (int i = 0; i < count; i++) {
        int allowed = 0;
        for (int s = 0; s < table->size_count; s++) allowed += may_launch(&divider, s, i);
        divider.shares[i] = (double)allowed / table->size_count;
        divider.widest_share = fmax(divider.widest_share, divider.shares[i]);
    }
    double *distances = arena_allocate(&scratch, table->size_count, sizeof *distances);
    const Point **points = arena_allocate(&scratch, POINTS, sizeof(Point *));
    Point *all = arena_allocate(&scratch, POINTS, sizeof *all);
    for (int i = 0; i < POINTS; i++) {
        all[i].size = size_range_spread(range, i);
        expect_regrets(&divider, distances, &all[i]);
        points[i] = &all[i];
    }
    divide(&divider, *range, points, POINTS);
    arena_free(&scratch);
    return (RangeParts){divider.parts.count, arena_adopt(arena, divider.parts.items, free)};
}
