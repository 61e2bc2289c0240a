#include "tuning/ranking.h"

#include <math.h>
#include <sys/param.h>

enum { ROUNDS_TO_TRUST_A_TIE = 5 };

void timings_add_sample(Timings *timings, double cost) {
    timings->samples[timings->sample_count++] = cost;
    timings->cost = estimate_of(timings->samples, timings->sample_count);
}

void ranking_restart(Timings *all, int count) {
    for (int i = 0; i < count; i++) {
        all[i].sample_count = 0;
        all[i].is_beaten = false;
    }
}

// A card slows by several percent as it nears its power limit. So only samples of the same round
// are compared.
static Gap gap_between(const Timings *timings, const Timings *other) {
    double ratios[MOST_ROUNDS] = {0};
    int count = MIN(timings->sample_count, other->sample_count);
    for (int i = 0; i < count; i++) ratios[i] = timings->samples[i] / other->samples[i];
    Estimate ratio = estimate_of(ratios, count);
    return (Gap){count ? ratio.median - 1 : 0, ratio.error};
}

// One that was beaten shares only its first rounds with a later leader, which may have been
// disturbed in just those.
static Gap gap_to_leader(const Timings *timings, const Timings *leader) {
    return timings->is_beaten ? timings->beaten_by : gap_between(timings, leader);
}

static int leader_of(const Timings *all, int count) {
    int leader = -1;
    for (int i = 0; i < count; i++) {
        if (all[i].has_failed || all[i].is_beaten) continue;
        if (leader < 0 || gap_between(&all[i], &all[leader]).lag < 0) leader = i;
    }
    return leader;
}

static bool is_clearly_slower(const Timings *timings, Gap gap, Margins margins) {
    // A few samples can agree by chance, so early rounds drop only those far behind.
    double margin = timings->is_incumbent || timings->is_baseline ? margins.incumbent : margins.tie;
    if (timings->sample_count < ROUNDS_TO_TRUST_A_TIE) margin += 2 * margins.tie;
    return gap.lag > margin + 3 * gap.error;
}

bool ranking_is_settled(Timings *all, int count, Margins margins, bool is_time_up) {
    for (int i = 0; i < count; i++)
        if (all[i].has_failed && all[i].sample_count) ranking_restart(all, count);
    int leader = leader_of(all, count), running = 0;
    if (leader < 0) return true;
    bool is_precise = true;
    for (Timings *timings = all; timings < all + count; timings++) {
        if (timings->has_failed || timings->is_beaten) continue;
        if (timings->sample_count < LEAST_ROUNDS) return false;
        if (timings->sample_count == MOST_ROUNDS) return true;
        Gap gap = gap_between(timings, &all[leader]);
        timings->is_beaten = is_clearly_slower(timings, gap, margins);
        timings->beaten_by = gap;
        if (timings->is_beaten) continue;
        running++;
        is_precise &=
            timings->sample_count >= ROUNDS_TO_TRUST_A_TIE && gap.error <= margins.tie / 2;
    }
    return running == 1 || is_precise || is_time_up;
}

void ranking_correct_for_drift(Timings *all, int count) {
    int leader = leader_of(all, count);
    for (int i = 0; i < count && leader >= 0; i++)
        all[i].cost.median =
            all[leader].cost.median * (1 + gap_to_leader(&all[i], &all[leader]).lag);
}

int ranking_winner(Timings *all, int count, Margins margins) {
    int leader = leader_of(all, count), winner = leader, incumbent = -1, baseline = -1;
    for (int i = 0; i < count && leader >= 0; i++) {
        Timings *timings = &all[i];
        if (timings->has_failed) continue;
        Gap gap = gap_to_leader(timings, &all[leader]);
        // However noisy the times are, the leader is a better guess than one far behind it.
        double noise_margin = 2 * fmin(gap.error, margins.tie);
        timings->ties = gap.lag <= fmax(margins.tie, noise_margin);
        bool keeps_place = gap.lag <= margins.incumbent + 3 * gap.error;
        if (timings->is_incumbent && keeps_place) incumbent = i;
        if (timings->is_baseline && keeps_place) baseline = i;
        if (timings->ties && timings->unusualness < all[winner].unusualness) winner = i;
    }
    return baseline >= 0 ? baseline : incumbent >= 0 ? incumbent : winner;
}
