#include "tuning/range_recheck.h"

#include "device/health.h"
#include "tuning/range_entry.h"
#include "tuning/range_sizes.h"
#include "tuning/start_gpu.h"
#include "verify/audit.h"

enum { SIZES = 64 };

static bool verify_all(RangeRun *run, ConfigEntry *entry, const char **failure, Error *error) {
    Found choices[MAX_RANGE_CONTENDERS];
    int count = range_entry_launches(entry, choices), contenders[MAX_RANGE_CONFIGS];
    problem_request_reference(run->arena, &run->problem);
    SizePicker *picker = size_picker_new(run, error);
    if (!picker) return false;
    RangeTimes *times = range_times_new(run, choices, count);
    Size size;
    for (int i = 0; i < SIZES && !times->failure && size_picker_next(picker, &size); i++)
        if (!range_times_add(run, times, size, error)) return false;
    if (!times->failure && !range_entry_check(run, times, entry->range->parts, &(ConfigEntry){0},
                                              contenders, &(bool){0}, error))
        return false;
    *failure = times->failure;
    for (int i = 0; i < count && !*failure; i++) {
        ConfigEntry *choice = i ? &entry->alternatives[i - 1] : entry;
        if (times->audited_at[i].count) choice->audit = times->audits[i];
        choice->by_agreement = !run->problem.tunable->has_reference;
        audit_give_warnings(&choice->audit, run->options->check.warnings);
    }
    return true;
}

bool range_recheck(Arena *arena, const Tunable *tunable, int card, const CheckOptions *options,
                   ConfigEntry *entry, const char **failure, Error *error) {
    Arena scratch = {0};
    Gpu *gpu = start_gpu_for(&scratch, tunable, card, options, error);
    bool ok = gpu && health_check_sharing(gpu, options->warnings, error);
    if (ok) {
        GpuPool *gpus = gpu_pool_new(&scratch, &gpu, 1, options->warnings);
        TuneOptions quiet = {.check = *options, .jobs = 1, .progress = progress_show_nothing};
        RangeRun *run = range_run_new(&scratch, tunable, gpus,
                                      race_checker_new(&scratch, gpus, options->check_races),
                                      &quiet, &entry->range->sizes);
        ok = verify_all(run, entry, failure, error);
    }
    if (ok && *failure) *failure = arena_string(arena, *failure);
    for (int i = 0; ok && i <= entry->alternative_count; i++)
        audit_keep(arena, i ? &entry->alternatives[i - 1].audit : &entry->audit);
    arena_free(&scratch);
    return ok;
}
