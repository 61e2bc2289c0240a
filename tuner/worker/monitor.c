#include "worker/monitor.h"

#include <stdatomic.h>
#include <unistd.h>

#include "base/clock.h"

// The counter moves only some ten times a second, and the power takes a moment to settle.
static const double SETTLING_SECONDS = 0.25, WINDOW_SECONDS = 0.75, TIMEOUT_SECONDS = 5;

static void *open_nvml(void *context) {
    Monitor *monitor = context;
    monitor->nvml = nvml_open(monitor->card->pci_address.text);
    return NULL;
}

void monitor_start(Monitor *monitor, const Card *card) {
    monitor->card = card;
    monitor->is_opening = pthread_create(&monitor->opener, NULL, open_nvml, monitor) == 0;
}

static NvmlCard *opened(Monitor *monitor) {
    if (monitor->is_opening) pthread_join(monitor->opener, NULL);
    monitor->is_opening = false;
    return monitor->nvml;
}

Health monitor_read_health(Monitor *monitor, bool asks_energy) {
    NvmlCard *nvml = opened(monitor);
    Health health = {.is_mig_instance = nvml && nvml_uses_mig(nvml)};
    if (!nvml) return health;
    if (!nvml_throttle_reasons(nvml, &health.throttle_reasons)) health.throttle_reasons = 0;
    if (health.is_mig_instance) return health;
    if (!nvml_process_count(nvml, &health.process_count)) health.process_count = 0;
    if (health.process_count < 2 || !nvml_busy_percent(nvml, &health.busy_percent))
        health.busy_percent = 0;
    health.counts_energy = asks_energy && nvml_energy_millijoules(nvml, &(uint64_t){0});
    return health;
}

typedef struct {
    NvmlCard *nvml;
    double watts; // 0 if the counter never moved
    atomic_bool is_done;
} PowerMeter;

// Measures from one step of the counter to a later one, so that no part of a step is lost.
// It has its own thread because a reading can take milliseconds, which would idle the card.
static void *meter_power(void *context) {
    PowerMeter *meter = context;
    double started = clock_seconds(), opened_at = 0;
    uint64_t previous = 0, at_opening = 0, energy;
    while (meter->watts == 0 && clock_seconds() - started < TIMEOUT_SECONDS &&
           nvml_energy_millijoules(meter->nvml, &energy)) {
        double now = clock_seconds();
        if (energy != previous && now - started >= SETTLING_SECONDS) {
            if (opened_at == 0) {
                opened_at = now;
                at_opening = energy;
            } else if (now - opened_at >= WINDOW_SECONDS) {
                meter->watts = 1e-3 * (double)(energy - at_opening) / (now - opened_at);
            }
        }
        previous = energy;
        usleep(1000);
    }
    meter->is_done = true;
    return NULL;
}

bool monitor_measure_energy(Monitor *monitor, Stopwatch *stopwatch, const BoundLaunch *bound,
                            const Request *request, Result *result) {
    PowerMeter meter = {.nvml = opened(monitor)};
    pthread_t thread;
    if (!meter.nvml || pthread_create(&thread, NULL, meter_power, &meter) != 0)
        return FAIL_AS(&result->error, ERROR_NO_GPU, "cannot read the GPU's energy counter");

    double total_us = 0, samples[3];
    while (!meter.is_done && !stopwatch->card->failure) {
        stopwatch_sample(stopwatch, bound, request->cache, request->batch, true, samples, 3);
        total_us += samples[0] + samples[1] + samples[2];
        result->samples += 3;
    }
    pthread_join(thread, NULL);
    if (meter.watts == 0 || !result->samples)
        return FAIL_AS(&result->error, ERROR_NO_GPU, "the GPU's energy counter does not move");
    result->energy_j = meter.watts * 1e-6 * total_us / result->samples;
    return true;
}
