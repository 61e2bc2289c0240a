#include "unit.h"

#include "search/range_choice.h"
#include "unit/support/spec_text.h"

enum { SIZES = 100, CONFIGS = 3 };

typedef double Time(int64_t n, int config);

static const SizeRange RANGE = {{1, {"n"}, {10}}, {1, {"n"}, {10000}}};
static const int ONE_VARIANT[CONFIGS] = {0}, OWN_VARIANTS[CONFIGS] = {0, 1, 2};

static TimeTable table_of(Arena *arena, Time *time, const int *variants) {
    Size *sizes = arena_allocate(arena, SIZES, sizeof *sizes);
    double *times = arena_allocate(arena, (size_t)SIZES * CONFIGS, sizeof *times);
    for (int s = 0; s < SIZES; s++) {
        sizes[s] = size_range_spread(&RANGE, s);
        for (int c = 0; c < CONFIGS; c++) times[s * CONFIGS + c] = time(sizes[s].values[0], c);
    }
    return (TimeTable){SIZES, CONFIGS, sizes, times, variants};
}

static RangeParts choose(Fixture *fixture, Time *time, const int *variants, int most) {
    Arena *arena = &fixture->arena;
    TimeTable table = table_of(arena, time, variants);
    int chosen[CONFIGS];
    int count = range_choose_configs(&table, most, USUAL_LEAST_GAINS, chosen);
    return range_divide(arena, &table, &RANGE, chosen, count);
}

static double crossing(int64_t n, int config) {
    return config == 2 ? 1.2 : (n < 300) == (config == 0) ? 1 : 2;
}

static void the_parts_tile_the_range_and_meet_where_the_best_changes(void **state) {
    RangeParts parts = choose(*state, crossing, ONE_VARIANT, CONFIGS);
    const RangePart *first = parts.items, *last = first + parts.count - 1;
    assert_int_equal(first->sizes.low.values[0], 10);
    assert_int_equal(last->sizes.high.values[0], 10000);
    for (const RangePart *part = first; part < last; part++)
        assert_int_equal(part->sizes.high.values[0] + 1, part[1].sizes.low.values[0]);
    assert_int_equal(first->choices[0], 0);
    assert_int_equal(last->choices[0], 1);
    assert_in_range(first->sizes.high.values[0], 250, 320);
    assert_in_range(last->sizes.low.values[0], 280, 360);
}

static void a_single_one_is_the_best_on_average(void **state) {
    RangeParts parts = choose(*state, crossing, ONE_VARIANT, 1);
    assert_int_equal(parts.count, 1);
    assert_int_equal(parts.items->choices[0], 2);
}

// The second wins at one size in seven, by luck of alignment.
static double lucky(int64_t n, int config) {
    return config == 0 ? 1 : config == 1 && n % 7 == 0 ? 0.98 : 1.3;
}

static void a_lead_at_scattered_sizes_earns_no_part(void **state) {
    RangeParts parts = choose(*state, lucky, ONE_VARIANT, CONFIGS);
    assert_int_equal(parts.count, 1);
    assert_int_equal(parts.items->choices[0], 0);
}

static double slight(int64_t n, int config) {
    return config == 2 ? 2 : (n < 300) == (config == 0) ? 1 : 1.004;
}

static void another_variant_must_gain_more_than_another_shape(void **state) {
    assert_int_equal(choose(*state, slight, ONE_VARIANT, CONFIGS).count, 2);
    assert_int_equal(choose(*state, slight, OWN_VARIANTS, CONFIGS).count, 1);
}

static double restricted(int64_t n, int config) {
    return config == 0 ? (n % 2 ? 0 : 1) : 2 + config;
}

static void one_that_some_sizes_forbid_is_followed_by_one_that_they_allow(void **state) {
    RangeParts parts = choose(*state, restricted, ONE_VARIANT, CONFIGS);
    assert_int_equal(parts.count, 1);
    assert_int_equal(parts.items->choice_count, 2);
    assert_memory_equal(parts.items->choices, ((int[]){0, 1}), 2 * sizeof(int));
    assert_int_equal(choose(*state, restricted, ONE_VARIANT, 1).items->choices[0], 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(the_parts_tile_the_range_and_meet_where_the_best_changes),
        FIXTURE_TEST(a_single_one_is_the_best_on_average),
        FIXTURE_TEST(a_lead_at_scattered_sizes_earns_no_part),
        FIXTURE_TEST(another_variant_must_gain_more_than_another_shape),
        FIXTURE_TEST(one_that_some_sizes_forbid_is_followed_by_one_that_they_allow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
