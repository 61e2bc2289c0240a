#include "worker/answers.h"

#include "worker/compare.h"
#include "worker/fill.h"

static bool read_expected(DeviceMemory *memory, Error *error) {
    FOR_EACH_BUFFER(buffer, memory) {
        if (!fill_buffer(memory->card, buffer, &buffer->region->expected, (Inputs){0}, buffer->data,
                         error))
            return !region_is_saved(buffer->region) &&
                   FAIL_WITHIN(error, "the reference of '%s'", buffer->region->name);
    }
    return true;
}

static double input_scale(DeviceMemory *memory) {
    double scale = 0;
    FOR_EACH_BUFFER(buffer, memory) {
        const RandomRange *range = &buffer->region->initial.range;
        scale = fmax(scale,
                     sqrt((double)buffer->count) * fmax(fabs(range->low), fabs(range->high)) / 2);
    }
    return scale;
}

bool answers_make(const BoundLaunch *oracle, Result *result) {
    DeviceMemory *memory = oracle->memory;
    Card *card = memory->card;
    // Zeros, not poison: a reference is free to add into its output.
    memory_poison(memory, POISON_ZERO);
    bound_restore(oracle);
    if (!bound_run_oracle(oracle, &result->error) || !read_expected(memory, &result->error))
        return false;
    result->mismatch = memory_inspect(memory, POISON_ZERO);
    if (result->mismatch.region >= 0) return true;

    // Answers from files cannot be nudged, and sorted ones have no place to keep their noise in.
    memory->noise_runs = oracle->module ? 0 : INT32_MAX;
    memory->noise_seconds = 0;
    FOR_EACH_BUFFER(buffer, memory) {
        const Region *region = buffer->region;
        if (!region_is_compared(region) ||
            !(oracle->module || region->expected.kind != CONTENTS_NONE))
            continue;
        memory->weaknesses[buffer->index] = compare_keep_answer(
            card, buffer, &card->mailbox->findings[buffer->index], input_scale(memory));
        if (buffer->bound.is_default && buffer->want &&
            (!oracle->module || region->compare == COMPARE_ANY_ORDER))
            buffer->bound.abs =
                buffer->bound.rel * compare_typical_magnitude(card, buffer, 0.5, false);
    }
    memory->has_answers = true;
    return true;
}
