// How many launches are timed. It sees only numbers, so it is tested without a GPU.
#pragma once

#define CONTENDING_RATIO 1.04 // to the best time; well beyond the sweep's own error

typedef struct {
    int samples; // 0 for a hopeless configuration
    int batch;   // launches a sample
} Sampling;

// How the sweep goes on after a first launch. `best_us` is 0 if nothing has passed yet.
Sampling sweep_sampling(double first_us, double best_us);

double steady_time(double first_us, double second_us); // of a launch that is timed twice

int final_batch(double time_us); // the launches in one of the final round's samples

// A sample's launches share the time that it takes to start. This is the time that the final round
// would read, with its longer samples, for one that was read with `batch`.
double on_final_scale(double time_us, int batch, double start_us);
