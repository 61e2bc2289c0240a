#include "unit.h"

#include <math.h>
#include <stdlib.h>

#include "search/fit.h"
#include "search/search.h"
#include "search/shortlist.h"
#include "search/similarity.h"

// Every combination of `width` columns that each hold 1 to `side`.
static Candidates lattice(Arena *arena, int width, int side) {
    Value *values = arena_allocate(arena, side, sizeof *values);
    Column *columns = arena_allocate(arena, width, sizeof *columns);
    size_t count = (size_t)pow(side, width);
    uint16_t *rows = arena_allocate(arena, count * width, sizeof *rows);
    for (int i = 0; i < side; i++) values[i] = value_int(i + 1);
    for (int i = 0; i < width; i++) columns[i] = (Column){"p", COLUMN_PARAM, side, values};
    for (size_t row = 0; row < count; row++)
        for (size_t i = 0, digits = row; i < (size_t)width; i++, digits /= side)
            rows[row * width + i] = digits % side;
    return (Candidates){width, columns, count, rows};
}

typedef double Cost(const Candidates *candidates, size_t row);

// 1 where the columns hold 3, 5, 7 and so on.
static double bowl(const Candidates *candidates, size_t row) {
    double cost = 1;
    for (int i = 0; i < candidates->column_count; i++)
        cost += fabs(value_number(candidate_value(candidates, row, i)) - (3 + 2 * i));
    return cost;
}

static double bowl_with_cliff(const Candidates *candidates, size_t row) {
    return value_number(candidate_value(candidates, row, 0)) > 4 ? INFINITY : bowl(candidates, row);
}

static double flat(const Candidates *candidates, size_t row) {
    (void)candidates, (void)row;
    return 1;
}

static double failing(const Candidates *candidates, size_t row) {
    return INFINITY * flat(candidates, row);
}

typedef struct {
    size_t rows[1000], count, failures;
    double best;
    const char *stop_reason;
} Played;

// Runs the search to its end, and checks that it never repeats itself.
static Played play(const Candidates *candidates, SearchOptions options, size_t jobs, Cost *cost) {
    Search *search = search_start(candidates, &options);
    bool *was_asked = allocate(candidates->count, sizeof *was_asked);
    Played played = {.best = INFINITY};
    for (size_t told = 0, row;; told++) {
        while (played.count - told < jobs && search_ask(search, &row)) {
            assert_true(row < candidates->count && !was_asked[row]);
            assert_true(played.count < LENGTH(played.rows));
            was_asked[row] = true;
            played.rows[played.count++] = row;
        }
        if (told == played.count) break;
        double answer = cost(candidates, played.rows[told]);
        search_tell(search, played.rows[told], answer);
        played.best = fmin(played.best, answer);
        played.failures += isinf(answer);
    }
    played.stop_reason = search_stop_reason(search);
    search_free(search);
    free(was_asked);
    return played;
}

static void every_strategy_finishes_small_spaces(void **state) {
    Cost *const costs[] = {bowl, flat, failing};
    const int sides[] = {0, 1, 2, 3, 40};
    for (Strategy strategy = STRATEGY_AUTO; strategy <= STRATEGY_MODEL; strategy++) {
        for (size_t i = 0; i < LENGTH(sides) * LENGTH(costs); i++) {
            Candidates space = lattice(*state, 1, sides[i / LENGTH(costs)]);
            Played played = play(&space, (SearchOptions){strategy, .budget = 99}, i % 2 ? 64 : 1,
                                 costs[i % LENGTH(costs)]);
            assert_int_equal(played.count, space.count);
            assert_null(played.stop_reason);
        }
    }
}

static void exhaustive_asks_the_hints_then_the_rows_in_order(void **state) {
    Candidates space = lattice(*state, 1, 5);
    SearchOptions options = {STRATEGY_EXHAUSTIVE, .hints = (size_t[]){3, 1, 3}, .hint_count = 3};
    Played played = play(&space, options, 2, bowl);
    assert_memory_equal(played.rows, ((size_t[]){3, 1, 0, 2, 4}), 5 * sizeof(size_t));
}

static void the_seed_decides_the_questions(void **state) {
    Candidates space = lattice(*state, 3, 8);
    for (Strategy strategy = STRATEGY_RANDOM; strategy <= STRATEGY_MODEL; strategy++) {
        Played first = play(&space, (SearchOptions){strategy, 20, .seed = 1}, 4, bowl);
        Played again = play(&space, (SearchOptions){strategy, 20, .seed = 1}, 4, bowl);
        Played other = play(&space, (SearchOptions){strategy, 20, .seed = 2}, 4, bowl);
        assert_int_equal(first.count, 20);
        assert_contains(first.stop_reason, "budget");
        assert_memory_equal(first.rows, again.rows, sizeof first.rows);
        assert_memory_not_equal(first.rows, other.rows, sizeof first.rows);
    }
}

// A random search would succeed once in ten.
static void the_model_finds_the_bottom_of_a_bowl(void **state) {
    Candidates space = lattice(*state, 3, 10);
    for (uint64_t seed = 0; seed < 3; seed++) {
        SearchOptions options = {STRATEGY_MODEL, 100, .seed = seed};
        assert_true(play(&space, options, seed ? 1 : 16, bowl).best == 1);
    }
}

static void the_model_learns_where_things_fail(void **state) {
    Candidates space = lattice(*state, 3, 10); // 60% fail
    Played played = play(&space, (SearchOptions){STRATEGY_MODEL, .budget = 80}, 1, bowl_with_cliff);
    assert_true(played.best == 1);
    assert_in_range(played.failures, 1, 24);
}

static void the_model_takes_strings_and_floats(void **state) {
    Candidates space = lattice(*state, 3, 3);
    const Value words[] = {value_parse(*state, "float4"), value_int(2), value_parse(*state, "")};
    const Value reals[] = {value_float(-1e308), value_float(0), value_float(1e308)};
    const Column columns[] = {
        {"", COLUMN_BLOCK, 3, words}, {"", COLUMN_BLOCK, 3, reals}, {"", COLUMN_PARAM, 3, reals}};
    space.columns = columns;
    assert_int_equal(play(&space, (SearchOptions){.strategy = STRATEGY_MODEL}, 1, flat).count, 27);
}

static Strategy after_trying_everything(const Candidates *space, SearchOptions options) {
    Search *search = search_start(space, &options);
    search_try_everything(search);
    Strategy strategy = search_strategy(search);
    search_free(search);
    return strategy;
}

static void only_auto_with_enough_budget_turns_exhaustive(void **state) {
    Candidates space = lattice(*state, 3, 10);
    assert_int_equal(after_trying_everything(&space, (SearchOptions){.budget = 1000}),
                     STRATEGY_EXHAUSTIVE);
    assert_int_equal(after_trying_everything(&space, (SearchOptions){.budget = 999}),
                     STRATEGY_MODEL);
    assert_int_equal(after_trying_everything(&space, (SearchOptions){.strategy = STRATEGY_MODEL}),
                     STRATEGY_MODEL);
}

static void auto_stops_sooner_with_fewer_choices(void **state) {
    Candidates small = lattice(*state, 2, 11), two = lattice(*state, 2, 30);
    Candidates four = lattice(*state, 4, 6);
    assert_int_equal(play(&small, (SearchOptions){0}, 1, flat).count, 121);
    assert_int_equal(play(&four, (SearchOptions){0}, 1, flat).count, 200);
    assert_int_equal(play(&two, (SearchOptions){0}, 1, flat).count, 160);
    Column blocks[] = {two.columns[0], two.columns[1]};
    blocks[0].kind = blocks[1].kind = COLUMN_BLOCK;
    two.columns = blocks;
    assert_int_equal(play(&two, (SearchOptions){0}, 1, flat).count, 80);
}

static void auto_stops_when_progress_ends_and_goes_on_after_a_gain(void **state) {
    Candidates space = lattice(*state, 3, 10);
    Search *search = search_start(&space, &(SearchOptions){0});
    size_t row;
    assert_int_equal(search_planned(search), 0);
    for (size_t i = 0; i < 300; i++) search_tell(search, i, 100 - 0.001 * i); // too small to count
    assert_false(search_ask(search, &row));
    assert_contains(search_stop_reason(search), "progress");
    search_tell(search, 299, 90);
    assert_true(search_ask(search, &row));
    search_free(search);
}

static void auto_gives_up_when_everything_fails(void **state) {
    Candidates space = lattice(*state, 2, 30);
    Played played = play(&space, (SearchOptions){0}, 16, failing);
    assert_in_range(played.count, 500, 516);
}

static void resuming_counts_against_the_budget_and_informs_the_model(void **state) {
    Candidates space = lattice(*state, 4, 10);
    const size_t bottom = 8642;
    Search *search = search_start(&space, &(SearchOptions){STRATEGY_MODEL, .budget = 3344});
    for (size_t row = 0; row < space.count; row += 3) search_tell(search, row, bowl(&space, row));
    size_t asked = 0;
    bool found = false;
    for (size_t row; search_ask(search, &row); asked++) {
        assert_int_not_equal(row % 3, 0);
        search_tell(search, row, bowl(&space, row));
        found |= row == bottom;
    }
    assert_int_equal(asked, 10);
    assert_true(found);
    search_free(search);
}

static void a_shortlist_has_the_leaders_neighbours_and_nothing_twice(void **state) {
    Candidates space = lattice(*state, 4, 10);
    Attempt leader = {5555, 1};
    History history = {&space, {&leader, 1, 1}, arena_allocate(*state, 10000, sizeof(uint32_t))};
    history.numbers[leader.row] = 1;
    const size_t sizes[] = {100, 9998, 9999, 20000};
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        RowList rows = {0};
        LIST_PUSH(rows, 7);
        shortlist_fill(&rows, sizes[i], &history, &leader.row, 1, &(Random){i});
        assert_int_equal(rows.count, sizes[i] < 9999 ? sizes[i] : 9999);
        int *times = arena_allocate(*state, space.count, sizeof *times);
        for (size_t j = 0; j < rows.count; j++) assert_int_equal(times[rows.items[j]]++, 0);
        assert_int_equal(times[leader.row], 0);
        assert_true(times[5550] && times[5595] && times[5155] && times[555]);
        free(rows.items);
    }
}

static void fitting_finds_the_column_that_matters(void **state) {
    Candidates space = lattice(*state, 2, 8);
    Features features = features_choose(*state, &space);
    Covariance covariance = covariance_usual(*state, &features);
    size_t rows[64];
    double targets[64];
    for (size_t i = 0; i < 64; i++) rows[i] = i, targets[i] = (double)(i % 8);
    covariance_fit(&covariance, &features, rows, targets, 64);
    float origin[16] = {0}, along_first[16] = {0}, along_second[16] = {0};
    features_of_row(&features, 0, origin);
    features_of_row(&features, 7, along_first);
    features_of_row(&features, 56, along_second);
    assert_true(feature_distance(origin, along_first, covariance.weights, features.width) >
                1.5 * feature_distance(origin, along_second, covariance.weights, features.width));
}

static void odd_sides_and_sizes_count_against_a_block(void **state) {
    Candidates space = lattice(*state, 2, 32);
    Column columns[] = {space.columns[0], space.columns[1]};
    columns[0].kind = columns[1].kind = COLUMN_BLOCK;
    space.columns = columns;
    Features features = features_choose(*state, &space);
    const struct {
        size_t x, y;
        float oddity;
    } blocks[] = {{32, 8, 0},      {32, 4, 0},     {32, 6, 1},   {32, 16, 0},
                  {32, 32, 0.75F}, {32, 2, 0.75F}, {8, 32, 0.6F}};
    for (size_t i = 0; i < LENGTH(blocks); i++)
        assert_float_equal(features_oddity(&features, blocks[i].x - 1 + 32 * (blocks[i].y - 1)),
                           blocks[i].oddity, 1e-6);
}

static void a_param_is_least_odd_a_little_above_its_middle(void **state) {
    Candidates space = lattice(*state, 1, 6);
    Value powers[6];
    for (int i = 0; i < 6; i++) powers[i] = value_int(1 << i);
    space.columns = &(Column){"", COLUMN_PARAM, 6, powers};
    Features features = features_choose(*state, &space);
    const size_t least_odd_first[] = {3, 4, 5, 0};
    for (size_t i = 1; i < LENGTH(least_odd_first); i++)
        assert_true(features_oddity(&features, least_odd_first[i - 1]) <
                    features_oddity(&features, least_odd_first[i]));
}

// As with `#pragma unroll 0`: the times fall as the second column rises, but are least at 0.
static double best_at_zero(const Candidates *candidates, size_t row) {
    double first = value_number(candidate_value(candidates, row, 0));
    double second = value_number(candidate_value(candidates, row, 1));
    return (second == 0 ? 1 : 2 + 10 / second) + first / 1000;
}

static void the_model_does_not_take_zero_for_the_least_of_a_trend(void **state) {
    Candidates space = lattice(*state, 4, 6);
    Value counts[6] = {value_int(0)};
    for (int i = 1; i < 6; i++) counts[i] = value_int(1 << (i - 1));
    Column *columns = arena_copy(*state, space.columns, 4 * sizeof *columns);
    columns[1].values = counts;
    space.columns = columns;
    for (uint64_t seed = 0; seed < 20; seed++) {
        SearchOptions options = {STRATEGY_MODEL, .budget = 15, seed};
        assert_true(play(&space, options, 1, best_at_zero).best < 2);
    }
}

static float distance_between(const Features *features, size_t left, size_t right) {
    float a[16] = {0}, b[16] = {0};
    features_of_row(features, left, a);
    features_of_row(features, right, b);
    return feature_distance(a, b, features->usual_weights, features->width);
}

static void values_that_are_aligned_alike_lie_close(void **state) {
    Candidates space = lattice(*state, 1, 64); // row i holds i + 1
    Features features = features_choose(*state, &space);
    assert_true(distance_between(&features, 23, 39) < distance_between(&features, 23, 24));
}

static int start(void **state) {
    *state = allocate(1, sizeof(Arena));
    return 0;
}

static int finish(void **state) {
    arena_free(*state);
    free(*state);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_strategy_finishes_small_spaces),
        cmocka_unit_test(exhaustive_asks_the_hints_then_the_rows_in_order),
        cmocka_unit_test(the_seed_decides_the_questions),
        cmocka_unit_test(the_model_finds_the_bottom_of_a_bowl),
        cmocka_unit_test(the_model_learns_where_things_fail),
        cmocka_unit_test(the_model_takes_strings_and_floats),
        cmocka_unit_test(only_auto_with_enough_budget_turns_exhaustive),
        cmocka_unit_test(auto_stops_sooner_with_fewer_choices),
        cmocka_unit_test(auto_stops_when_progress_ends_and_goes_on_after_a_gain),
        cmocka_unit_test(auto_gives_up_when_everything_fails),
        cmocka_unit_test(resuming_counts_against_the_budget_and_informs_the_model),
        cmocka_unit_test(a_shortlist_has_the_leaders_neighbours_and_nothing_twice),
        cmocka_unit_test(fitting_finds_the_column_that_matters),
        cmocka_unit_test(odd_sides_and_sizes_count_against_a_block),
        cmocka_unit_test(a_param_is_least_odd_a_little_above_its_middle),
        cmocka_unit_test(the_model_does_not_take_zero_for_the_least_of_a_trend),
        cmocka_unit_test(values_that_are_aligned_alike_lie_close),
    };
    return cmocka_run_group_tests(tests, start, finish);
}
