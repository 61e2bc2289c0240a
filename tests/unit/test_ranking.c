#include "unit.h"

#include "base/random.h"
#include "tuning/ranking.h"

static const Margins MARGINS = {.tie = 0.0025, .incumbent = 0.01};

// Samples each timings round by round, as a contest does. Returns the rounds that it took.
static int hold(Timings *all, const double *costs, int count, double noise, uint64_t seed) {
    Random random = {seed};
    int rounds = 0;
    for (; !ranking_is_settled(all, count, MARGINS, false); rounds++)
        for (int i = 0; i < count; i++)
            if (!all[i].is_beaten && !all[i].has_failed)
                timings_add_sample(&all[i], costs[i] * (1 + noise * (random_unit(&random) - 0.5)));
    return rounds;
}

static void a_clear_winner_needs_only_the_least_rounds(void **state) {
    (void)state;
    Timings all[3] = {{.unusualness = 0}, {.unusualness = 9}, {.unusualness = 0}};
    assert_int_equal(hold(all, (double[]){1.1, 1, 1.2}, 3, 0.001, 1), LEAST_ROUNDS);
    assert_int_equal(ranking_winner(all, 3, MARGINS), 1);
    assert_false(all[0].ties);
}

static void the_plainest_wins_a_tie(void **state) {
    (void)state;
    Timings all[3] = {{.unusualness = 5}, {.unusualness = 1}, {.unusualness = 0}};
    hold(all, (double[]){1, 1.001, 1.006}, 3, 0.0002, 2);
    assert_int_equal(ranking_winner(all, 3, MARGINS), 1);
    assert_true(all[0].ties);
    assert_false(all[2].ties);
}

static void the_incumbent_stays_until_it_is_beaten(void **state) {
    (void)state;
    Timings close[2] = {{.unusualness = 0}, {.is_incumbent = true, .unusualness = 9}};
    hold(close, (double[]){1, 1.008}, 2, 0.0002, 3);
    assert_int_equal(ranking_winner(close, 2, MARGINS), 1);

    Timings beaten[2] = {{.unusualness = 9}, {.is_incumbent = true}};
    hold(beaten, (double[]){1, 1.02}, 2, 0.0002, 3);
    assert_int_equal(ranking_winner(beaten, 2, MARGINS), 0);
}

static void noise_alone_does_not_unseat_the_incumbent(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 200; seed++) {
        Timings all[8] = {[5] = {.is_incumbent = true}};
        assert_in_range(hold(all, (double[]){1, 1, 1, 1, 1, 1, 1, 1}, 8, 0.01, seed), LEAST_ROUNDS,
                        MOST_ROUNDS);
        assert_int_equal(ranking_winner(all, 8, MARGINS), 5);
    }
}

static void a_timings_that_failed_never_wins(void **state) {
    (void)state;
    Timings all[2] = {{.is_incumbent = true}, {.unusualness = 1}};
    hold(all, (double[]){1, 2}, 2, 0, 4);
    all[0].has_failed = true;
    hold(all, (double[]){1, 2}, 2, 0, 4);
    assert_int_equal(ranking_winner(all, 2, MARGINS), 1);
    all[1].has_failed = true;
    assert_true(ranking_is_settled(all, 2, MARGINS, false));
    assert_int_equal(ranking_winner(all, 2, MARGINS), -1);
}

// matmul at 2048 on an H100, whose clock falls from 1,980 MHz: 32x3, 32x5, 32x8 and 32x7.
static void a_falling_clock_hides_no_gap(void **state) {
    (void)state;
    static const double TIMES[4][8] = {{2344, 2405, 2396, 2394, 2395, 2442, 2438, 2427},
                                       {2368, 2431, 2416, 2415, 2420, 2466, 2469, 2448},
                                       {2378, 2406, 2429, 2390, 2424, 2477, 2457, 2461},
                                       {2403, 2434, 2416, 2418, 2450, 2509, 2494, 2494}};
    Timings all[4] = {
        {.unusualness = 2}, {.unusualness = 2}, {.unusualness = 0}, {.unusualness = 1}};
    for (int round = 0; round < 8 && !ranking_is_settled(all, 4, MARGINS, false); round++)
        for (int i = 0; i < 4; i++)
            if (!all[i].is_beaten) timings_add_sample(&all[i], TIMES[i][round]);
    assert_int_equal(ranking_winner(all, 4, MARGINS), 0);
    for (int i = 1; i < 4; i++) assert_false(all[i].ties);
}

static void one_that_dropped_out_early_does_not_look_faster(void **state) {
    (void)state;
    Timings all[2] = {{.unusualness = 0}, {.unusualness = 1}};
    hold(all, (double[]){102, 100}, 2, 0, 1);
    for (int round = 0; round < 6; round++) timings_add_sample(&all[1], 106);
    ranking_correct_for_drift(all, 2);
    assert_float_equal(all[0].cost.median, 1.02 * 106, 1e-3);
    assert_int_equal(ranking_winner(all, 2, MARGINS), 1);
}

static void a_leader_that_was_disturbed_brings_back_no_beaten_one(void **state) {
    (void)state;
    for (int is_incumbent = 0; is_incumbent < 2; is_incumbent++) {
        Timings all[3] = {{.is_incumbent = is_incumbent}, {.unusualness = 1}, {.unusualness = 1}};
        for (int round = 0; !ranking_is_settled(all, 3, MARGINS, false); round++) {
            double times[] = {105, 100, round < 2 ? 112 - 6 * round : 99};
            for (int i = 0; i < 3; i++)
                if (!all[i].is_beaten) timings_add_sample(&all[i], times[i]);
        }
        ranking_correct_for_drift(all, 3);
        assert_int_equal(ranking_winner(all, 3, MARGINS), 2);
        assert_true(all[0].cost.median > 103);
    }
}

static void those_beaten_by_one_that_fails_are_timed_again(void **state) {
    (void)state;
    Timings all[3] = {{.unusualness = 0}, {.unusualness = 2}, {.unusualness = 1}};
    // Time is up from the start, and that cuts none of the least rounds.
    for (int round = 0; round < LEAST_ROUNDS; round++) {
        double times[] = {100, 101.5, 104 + 6 * round};
        assert_false(ranking_is_settled(all, 3, MARGINS, true));
        for (int i = 0; i < 3; i++) timings_add_sample(&all[i], times[i]);
    }
    assert_true(ranking_is_settled(all, 3, MARGINS, true));
    assert_true(all[1].is_beaten && !all[2].is_beaten);
    all[0].has_failed = true;
    assert_int_equal(hold(all, (double[]){100, 101.5, 110}, 3, 0, 1), LEAST_ROUNDS);
    assert_int_equal(ranking_winner(all, 3, MARGINS), 1);
}

static void one_disturbed_sample_moves_no_estimate(void **state) {
    (void)state;
    Estimate estimate = estimate_of((double[]){10, 500, 11, 9, 10}, 5);
    assert_float_equal(estimate.median, 10, 1e-9);
    assert_float_equal(estimate.spread, 0.1, 1e-9);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_clear_winner_needs_only_the_least_rounds),
        cmocka_unit_test(the_plainest_wins_a_tie),
        cmocka_unit_test(the_incumbent_stays_until_it_is_beaten),
        cmocka_unit_test(noise_alone_does_not_unseat_the_incumbent),
        cmocka_unit_test(a_timings_that_failed_never_wins),
        cmocka_unit_test(a_falling_clock_hides_no_gap),
        cmocka_unit_test(one_that_dropped_out_early_does_not_look_faster),
        cmocka_unit_test(a_leader_that_was_disturbed_brings_back_no_beaten_one),
        cmocka_unit_test(those_beaten_by_one_that_fails_are_timed_again),
        cmocka_unit_test(one_disturbed_sample_moves_no_estimate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
