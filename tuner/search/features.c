#include "search/features.h"

#include <math.h>

typedef enum {
    FEATURE_FLAG,     // which of two values
    FEATURE_ZERO,     // whether it is 0, which often means off or automatic
    FEATURE_LEVEL,    // how large a value is
    FEATURE_POWER,    // whether it is a power of two
    FEATURE_TWOS,     // how many times 2 divides it, which decides alignment
    FEATURE_IDENTITY, // which value it is
    FEATURE_THREADS,  // how large the block is
    FEATURE_WORK,     // how large the params' product is: often the work that a thread does
} FeatureKind;

static const float USUAL_WEIGHTS[] = {
    [FEATURE_FLAG] = 0.125F, [FEATURE_LEVEL] = 0.35F,     [FEATURE_POWER] = 0.06F,
    [FEATURE_TWOS] = 0.2F,   [FEATURE_IDENTITY] = 0.025F, [FEATURE_THREADS] = 0.125F,
    [FEATURE_WORK] = 0.4F,   [FEATURE_ZERO] = 0.25F,
};

// Another block runs the same code, whereas another param makes other code, with its own
// registers and spills. So what is learnt at one block carries further.
static const float BLOCK_WEIGHT = 0.35F;

// A small tile or unroll count gives a thread too little work, and the largest run out of
// registers.
static const float BEST_LEVEL = 0.6F;
// What each departure adds to a row's oddity.
static const float ODD_SIDE = 1, ODD_PARAM = 0.5F;
static const float ODD_LEVEL = 1.2F;    // times the square of the distance from BEST_LEVEL
static const float ODD_THREADS = 0.75F; // for each doubling outside 128 to 512
static const float ODD_WIDTH = 0.3F;    // for each halving below a warp

enum {
    WARP = 32,
    MOST_AXES = 3,
    MOST_TWOS = 6,
    WHOLE_BLOCK = -1,
    ALL_PARAMS = -2,
    MOST_FEATURES_A_COLUMN = 5,
    JOINT_FEATURES = 2
};

typedef struct Feature {
    FeatureKind kind;
    int column;
    float *by_value; // NULL for a feature of several columns
} Feature;

static bool is_power_of_two(double number) {
    int exponent;
    return number == 0 || frexp(number, &exponent) == 0.5;
}

static bool is_numeric(const Column *column) {
    for (int i = 0; i < column->value_count; i++)
        if (!value_is_number(column->values[i])) return false;
    return true;
}

typedef struct {
    double least, most;
} Range;

static Range range_of(const Column *column) {
    Range range = {INFINITY, -INFINITY};
    for (int i = 0; i < column->value_count; i++) {
        range.least = fmin(range.least, value_number(column->values[i]));
        range.most = fmax(range.most, value_number(column->values[i]));
    }
    return range;
}

static size_t padded(size_t count) {
    return (count + 3) / 4 * 4;
}

static bool is_of_block(const Features *features, int column) {
    if (column < 0) return column == WHOLE_BLOCK;
    return features->candidates->columns[column].kind == COLUMN_BLOCK;
}

static float *add_feature(Arena *arena, Features *features, FeatureKind kind, int column) {
    Feature *feature = &features->items[features->count];
    features->is_quantity[features->count] = kind != FEATURE_FLAG && kind != FEATURE_ZERO &&
                                             kind != FEATURE_POWER && kind != FEATURE_IDENTITY;
    features->usual_weights[features->count++] =
        USUAL_WEIGHTS[kind] * (is_of_block(features, column) ? BLOCK_WEIGHT : 1);
    *feature = (Feature){kind, column, NULL};
    if (column >= 0)
        feature->by_value =
            arena_allocate(arena, features->candidates->columns[column].value_count, sizeof(float));
    return feature->by_value;
}

// Sizes act by their ratios, so the scale is logarithmic. asinh() is that, and also takes 0 and
// negative values.
static void fill_levels(const Column *column, float *levels) {
    Range range = range_of(column);
    double (*scale)(double) = range.least > 0 ? log : asinh;
    double span = scale(range.most) - scale(range.least);
    for (int i = 0; span > 0 && i < column->value_count; i++)
        levels[i] = (scale(value_number(column->values[i])) - scale(range.least)) / span;
}

// An unroll count of 0 may unroll the most, so 0 is not treated as the smallest value.
static void fill_zero_flags(const Column *column, float *levels, float *is_zero) {
    for (int i = 0; i < column->value_count; i++) {
        is_zero[i] = value_number(column->values[i]) == 0;
        if (is_zero[i] != 0) levels[i] = BEST_LEVEL;
    }
}

static void fill_twos(const Column *column, float *twos) {
    float most = 1;
    for (int i = 0; i < column->value_count; i++) {
        double number = value_number(column->values[i]);
        int count = 0;
        while (number != 0 && count < MOST_TWOS && fmod(number, 2 << count) == 0) count++;
        twos[i] = count;
        most = fmaxf(most, count);
    }
    for (int i = 0; i < column->value_count; i++) twos[i] /= most;
}

static void add_column(Arena *arena, Features *features, int position) {
    const Column *column = &features->candidates->columns[position];
    int count = column->value_count;
    if (count < 2) return;
    bool is_quantity = count > 2 && is_numeric(column);
    float *identities =
        add_feature(arena, features, is_quantity ? FEATURE_IDENTITY : FEATURE_FLAG, position);
    for (int i = 0; i < count; i++) identities[i] = i;
    if (!is_quantity) return;

    float *levels = add_feature(arena, features, FEATURE_LEVEL, position);
    fill_levels(column, levels);
    if (range_of(column).least == 0)
        fill_zero_flags(column, levels, add_feature(arena, features, FEATURE_ZERO, position));
    int powers = 0;
    for (int i = 0; i < count; i++) powers += is_power_of_two(value_number(column->values[i]));
    if (powers == 0 || powers == count) return;
    fill_twos(column, add_feature(arena, features, FEATURE_TWOS, position));
    float *is_power = add_feature(arena, features, FEATURE_POWER, position);
    for (int i = 0; i < count; i++) is_power[i] = is_power_of_two(value_number(column->values[i]));
}

// A space may leave out a fixed axis, or hold the blocks of several steps. Products that cannot be
// a block's size show that.
static void add_block(Arena *arena, Features *features) {
    const Candidates *candidates = features->candidates;
    int axes = 0, varying_axes = 0;
    double most_threads = 1;
    for (int i = 0; i < candidates->column_count; i++) {
        const Column *column = &candidates->columns[i];
        if (column->kind != COLUMN_BLOCK || !is_numeric(column)) continue;
        axes++;
        varying_axes += column->value_count > 1;
        most_threads *= range_of(column).most;
    }
    features->knows_threads = axes <= MOST_AXES && most_threads >= 4 * WARP;
    if (features->knows_threads && varying_axes > 1)
        add_feature(arena, features, FEATURE_THREADS, WHOLE_BLOCK);
}

static bool is_param_level(const Features *features, size_t f) {
    return features->items[f].kind == FEATURE_LEVEL &&
           !is_of_block(features, features->items[f].column);
}

static void add_work(Arena *arena, Features *features) {
    for (size_t f = 0; f < features->count; f++)
        features->param_levels += is_param_level(features, f);
    if (features->param_levels > 1) add_feature(arena, features, FEATURE_WORK, ALL_PARAMS);
}

Features features_choose(Arena *arena, const Candidates *candidates) {
    size_t most = padded(MOST_FEATURES_A_COLUMN * candidates->column_count + JOINT_FEATURES);
    Features features = {
        .candidates = candidates,
        .items = arena_allocate(arena, most, sizeof(Feature)),
        .usual_weights = arena_allocate(arena, most, sizeof(float)),
        .is_quantity = arena_allocate(arena, most, sizeof(bool)),
    };
    for (int i = 0; i < candidates->column_count; i++) add_column(arena, &features, i);
    add_block(arena, &features);
    add_work(arena, &features);
    features.width = padded(features.count);
    return features;
}

// The product of the block's first `axes` sides.
static float threads_of_row(const Candidates *candidates, size_t row, int axes) {
    double threads = 1;
    for (int i = 0; i < candidates->column_count && axes > 0; i++) {
        if (candidates->columns[i].kind != COLUMN_BLOCK) continue;
        axes--;
        Value value = candidate_value(candidates, row, i);
        if (value_is_number(value)) threads *= fmax(value_number(value), 1);
    }
    return fmin(threads, 0x1p30);
}

// Levels are logarithms, so their mean stands for the product.
static float work_at(const Features *features, const float *point) {
    float sum = 0;
    for (size_t f = 0; f < features->count; f++)
        if (is_param_level(features, f)) sum += point[f];
    return sum / features->param_levels;
}

void features_of_row(const Features *features, size_t row, float *point) {
    const Candidates *candidates = features->candidates;
    const uint16_t *choices = candidates->rows + row * candidates->column_count;
    float threads = threads_of_row(candidates, row, MOST_AXES);
    for (size_t f = 0; f < features->count; f++) {
        const Feature *feature = &features->items[f];
        if (feature->by_value)
            point[f] = feature->by_value[choices[feature->column]];
        else if (feature->kind == FEATURE_WORK)
            point[f] = work_at(features, point); // it comes last
        else
            point[f] = fminf(fmaxf(log2f(threads / WARP) / 5, 0), 1); // from a warp to 1024
    }
}

float features_oddity(const Features *features, size_t row) {
    const Candidates *candidates = features->candidates;
    const uint16_t *choices = candidates->rows + row * candidates->column_count;
    float oddity = 0;
    for (size_t f = 0; f < features->count; f++) {
        const Feature *feature = &features->items[f];
        if (!feature->by_value) continue;
        float value = feature->by_value[choices[feature->column]];
        if (feature->kind == FEATURE_POWER && value == 0)
            oddity += is_of_block(features, feature->column) ? ODD_SIDE : ODD_PARAM;
        if (is_param_level(features, f))
            oddity += ODD_LEVEL * (value - BEST_LEVEL) * (value - BEST_LEVEL);
    }
    if (!features->knows_threads) return oddity;
    float threads = threads_of_row(candidates, row, MOST_AXES);
    float doublings_away = log2f(fmaxf(1, fmaxf(4 * WARP / threads, threads / (16 * WARP))));
    float halvings = log2f(fmaxf(1, WARP / threads_of_row(candidates, row, 1)));
    return oddity + ODD_THREADS * doublings_away + ODD_WIDTH * halvings;
}
