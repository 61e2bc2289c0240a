// Reads the card's state and its energy counter. It never changes a setting.
#pragma once

#include <pthread.h>

#include "worker/nvml_api.h"
#include "worker/stopwatch.h"

typedef struct {
    const Card *card;
    NvmlCard *nvml; // NULL where there is none
    pthread_t opener;
    bool is_opening;
} Monitor;

// NVML is slow to start, so it does that in the background.
void monitor_start(Monitor *monitor, const Card *card);

Health monitor_read_health(Monitor *monitor, bool asks_energy);

// Keeps the card busy with the launch for about a second, and reports joules a launch.
bool monitor_measure_energy(Monitor *monitor, Stopwatch *stopwatch, const BoundLaunch *bound,
                            const Request *request, Result *result);
