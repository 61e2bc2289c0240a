#include "worker/noise.h"

#include <sys/param.h>

#include "base/clock.h"
#include "worker/compare.h"

// An element takes the largest move of any run, since one run may well leave it where it was.
enum { FIRST_RUNS = 2, MOST_RUNS = 16 };
static const double MOST_SECONDS = 5, SMALL_SHARE = 0.1, LARGE_SHARE = 0.75, LARGE_WEIGHT = 0.02;

static bool is_fully_measured(const DeviceMemory *memory) {
    return memory->noise_runs >= MOST_RUNS || memory->noise_seconds > MOST_SECONDS;
}

bool noise_may_excuse(const DeviceMemory *memory, const Mismatch *mismatch) {
    return mismatch->region >= 0 && mismatch->may_be_rounding && !is_fully_measured(memory);
}

static bool is_nudged(const Buffer *buffer) {
    const Region *region = buffer->region;
    return !scalar_is_integer(region->type.scalar) && buffer->initial &&
           region->role != ROLE_SCRATCH;
}

static bool takes_noise(const Buffer *buffer) {
    return buffer->has_answer && buffer->bound.is_default &&
           buffer->region->compare != COMPARE_ANY_ORDER;
}

// The root mean square of a nudge, relative to the value. It must move the coarsest type, and is
// far enough above the ulp of the finer ones that the oracle's own rounding is not blown up.
static double nudge_size(DeviceMemory *memory) {
    double size = 0;
    FOR_EACH_BUFFER(buffer, memory) {
        Scalar scalar = buffer->region->type.scalar;
        if (is_nudged(buffer) || (takes_noise(buffer) && scalar.bytes > 1))
            size = fmax(size, ldexp(scalar.bytes >= 4 ? 32 : 1, -fraction_bits(scalar)));
    }
    return size;
}

static NudgeJob nudge_job(const DeviceMemory *memory, const Buffer *buffer, double size) {
    return (NudgeJob){.data = device_pointer(buffer->data),
                      .initial = device_pointer(buffer->initial),
                      .count = buffer->count,
                      .scalar = buffer->region->type.scalar,
                      .reach = sqrt(3) * size,
                      .seed = random_at(memory->noise_runs, buffer->index)};
}

static void note_moves(Card *card, DeviceMemory *memory, Buffer *buffer, double size) {
    double gain = buffer->bound.rel / 2 / size;
    if (compares_total(buffer->region->compare)) {
        Findings findings = {0};
        CUdeviceptr tally = card->tallies + buffer->index * sizeof findings;
        CUDA_DO(card, cuMemsetD8Async, tally, 0, sizeof findings, card->stream);
        compare_queue(card, buffer, POISON_ZERO);
        card_download(card, &findings, tally, sizeof findings);
        double noise = gain * fabs(findings.sum - buffer->want_sum);
        if (isfinite(noise))
            buffer->sum_noise = fmax(buffer->sum_noise, fmin(noise, buffer->bound.most_noise));
        return;
    }
    if (!buffer->has_noise && !buffer_start_noise(card, buffer)) return;
    NoiseJob job = {nudge_job(memory, buffer, size), device_pointer(buffer->want),
                    device_pointer(buffer->noise), gain / buffer->bound.most_noise};
    card_serve(card, SERVICE_NOTE_NOISE, &job, job.nudge.count);
}

static bool run_nudged(const BoundLaunch *oracle, double size, Error *error) {
    DeviceMemory *memory = oracle->memory;
    Card *card = memory->card;
    memory_poison(memory, POISON_ZERO);
    FOR_EACH_BUFFER(buffer, memory) {
        buffer_restore(card, buffer);
        NudgeJob job = nudge_job(memory, buffer, size);
        if (is_nudged(buffer)) card_serve(card, SERVICE_NUDGE, &job, job.count);
        texture_update(card, &buffer->texture, buffer->region, buffer->data);
    }
    bound_write_symbols(oracle);
    if (!bound_run_oracle(oracle, error)) return false;
    FOR_EACH_BUFFER(buffer, memory) {
        if (takes_noise(buffer)) note_moves(card, memory, buffer, size);
    }
    card_finish(card);
    return true;
}

static double magnitude_at(Card *card, const Buffer *buffer, double share) {
    double moved = compare_typical_magnitude(card, buffer, share, true);
    return moved > 0 ? moved : compare_typical_magnitude(card, buffer, share, false);
}

bool noise_measure(const BoundLaunch *oracle, Error *error) {
    DeviceMemory *memory = oracle->memory;
    double size = nudge_size(memory);
    for (int goal = MAX(FIRST_RUNS, 3 * memory->noise_runs);
         memory->noise_runs < FIRST_RUNS ||
         (memory->noise_runs < goal && !is_fully_measured(memory));
         memory->noise_runs++) {
        double started = clock_seconds();
        if (size > 0 && !run_nudged(oracle, size, error)) return false;
        memory->noise_seconds += clock_seconds() - started;
    }
    FOR_EACH_BUFFER(buffer, memory) {
        buffer_restore(memory->card, buffer);
        if (!takes_noise(buffer) || compares_total(buffer->region->compare)) continue;
        // 1 + tanh(x) and its like round at the scale of 1, however small the result. That is
        // allowed for as far as a good part of the output is that large.
        double small =
            fmax(magnitude_at(memory->card, buffer, SMALL_SHARE),
                 LARGE_WEIGHT * fmin(1, magnitude_at(memory->card, buffer, LARGE_SHARE)));
        buffer->bound.abs =
            fmax(buffer->bound.abs, fmin(buffer->bound.rel * small, buffer->bound.most_noise));
    }
    return true;
}
