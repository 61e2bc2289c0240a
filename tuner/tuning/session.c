#include "tuning/session.h"

#include "base/clock.h"
#include "device/health.h"
#include "tuning/range.h"
#include "tuning/start_gpu.h"
#include "tuning/tune.h"

static bool start_cards(Arena *arena, const Tunable *tunable, const TuneOptions *options,
                        Gpu **gpus, int *count, Error *error) {
    *count = options->card_count;
    if (!options->cards && !cards_describe(arena, count, error)) return false;
    for (int i = 0; i < *count; i++) {
        int card = options->cards ? options->cards[i] : i;
        if (!(gpus[i] = start_gpu_for(arena, tunable, card, &options->check, error))) return false;
    }
    for (int i = 0; i < *count; i++)
        if (!health_check_sharing(gpus[i], options->check.warnings, error) ||
            (options->objective == OBJECTIVE_ENERGY &&
             !health_require_energy_counter(gpus[i], error)))
            return false;
    return true;
}

// Moves the cards of the first one's model out of the list, into a pool.
static GpuPool *take_model(Arena *arena, Gpu **gpus, int *count, Warnings *warnings) {
    Gpu *same[MAX_CARDS];
    int taken = 0, left = 0;
    const char *model = gpu_describe(gpus[0], &(Error){0})->device.name;
    for (int i = 0; i < *count; i++) {
        if (strcmp(gpu_describe(gpus[i], &(Error){0})->device.name, model) == 0)
            same[taken++] = gpus[i];
        else
            gpus[left++] = gpus[i];
    }
    *count = left;
    return gpu_pool_new(arena, same, taken, warnings);
}

// The first size's time includes the start of the program, from *started_at.
static bool tune_sizes(const Tunable *tunable, GpuPool *gpus, const TuneOptions *options,
                       double *started_at, bool *all_found, Error *error) {
    Arena arena = {0};
    RaceChecker *races = race_checker_new(&arena, gpus, options->check.check_races);
    bool ok = !options->range || tune_range(tunable, gpus, races, options, *started_at, error);
    for (size_t i = 0; ok && i < options->size_count; i++) {
        Problem problem = {tunable, options->sizes[i],
                           .device = &gpu_pool_description(gpus)->device};
        bool found = false;
        gpu_pool_forget_times(gpus);
        ok = tune_problem(&problem, gpus, races, options, *started_at, &found, error);
        *all_found &= found;
        *started_at = clock_seconds();
        warnings_start_list(options->check.warnings);
    }
    arena_free(&arena);
    return ok;
}

// When every card of one model fails, the other models still get their entries.
static bool tune_models(Arena *arena, const Tunable *tunable, const TuneOptions *options,
                        Error *error) {
    double started_at = clock_seconds();
    Gpu *gpus[MAX_CARDS];
    int count;
    if (!start_cards(arena, tunable, options, gpus, &count, error)) return false;
    bool all_found = true;
    const char *failure = NULL;
    while (count > 0) {
        GpuPool *model = take_model(arena, gpus, &count, options->check.warnings);
        if (tune_sizes(tunable, model, options, &started_at, &all_found, error)) continue;
        if (error->kind != ERROR_NO_GPU) return false;
        if (failure) warnings_add(options->check.warnings, "%s", failure);
        failure = arena_string(arena, error->message);
    }
    if (failure) return FAIL_AS(error, ERROR_NO_GPU, "%s", failure);
    return all_found || FAIL_AS(error, ERROR_REJECTED, "%s", "");
}

bool session_tune(Tunable *tunable, const TuneOptions *options, Error *error) {
    Arena arena = {0};
    tunable->allows_rounding = options->allows_rounding && tunable->has_saved_launches;
    bool ok = tune_models(&arena, tunable, options, error);
    arena_free(&arena);
    return ok;
}
