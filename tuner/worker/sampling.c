#include "worker/sampling.h"

#include <math.h>
#include <stdbool.h>

Sampling sweep_sampling(double first_us, double best_us) {
    // A first launch meets cold caches, and perhaps another process's turn on the card. The slack
    // covers both, and spares only launches that are cheap to repeat.
    const double slack_us = 300;
    bool is_long = first_us > 1000;
    if (best_us > 0 && first_us > fmax(CONTENDING_RATIO * best_us, best_us + slack_us))
        return (Sampling){0, 0};
    if (is_long) return (Sampling){first_us < 1e6, 1};
    return (Sampling){3, (int)fmax(1, fmin(16, 200 / first_us))};
}

// The first finds in L2 what the checks left there, and may gain a few percent by it. A second that
// is much slower was disturbed.
double steady_time(double first_us, double second_us) {
    return second_us < 1.1 * first_us ? second_us : first_us;
}

int final_batch(double time_us) {
    const double sample_us = 1000, most_launches = 100;
    return (int)fmax(1, fmin(most_launches, sample_us / time_us));
}

double on_final_scale(double time_us, int batch, double start_us) {
    double excess = start_us * (1.0 / batch - 1.0 / final_batch(time_us));
    return fmax(time_us - excess, time_us / 2);
}
