#include "cli/measure.h"

#include <math.h>

#include "cli/options.h"
#include "emit/progress.h"
#include "problem/capture_entry.h"
#include "problem/from_spec.h"
#include "spec/captured.h"
#include "tuning/range_recheck.h"
#include "tuning/recheck.h"

// A refresh keeps the committed time unless the new one differs by more than this share of it.
static const double TIME_NOISE = 0.05;

const char *measure_obstacle(const Spec *spec, const ConfigEntry *entry) {
    if (!spec->is_captured) return NULL;
    if (!spec->capture) return "its capture is gone";
    if (spec->capture->arch != entry->arch) return "its capture is for another architecture";
    return captured_launch(spec, &entry->size, &(Error){0})
               ? NULL
               : "its capture has no launch of that size";
}

static bool refresh(Arena *arena, const Committed *committed, ConfigEntry renewed,
                    CheckResult *result, Error *error) {
    if (committed->spec->is_captured &&
        !capture_entry_origin(arena, committed->spec->capture, &renewed.audit, &renewed.origin,
                              error))
        return false;
    bool changed;
    if (!configs_commit(committed->path, committed->spec, &renewed, &changed, error)) return false;
    result->status = changed ? CHECK_REFRESHED : CHECK_OK;
    return true;
}

typedef struct {
    Arena *arena;
    const Tunable *tunable;
    int card;
    CheckOptions options;
} Measurer;

// Gives `entry` what is found now. `trial` says whether it passed.
static bool renew(const Measurer *measurer, ConfigEntry *entry, Trial *trial, Error *error) {
    if (!recheck(measurer->arena, measurer->tunable, entry->size, entry->config, entry->is_baseline,
                 measurer->card, &measurer->options, trial, &entry->audit, &(const char *){0},
                 error))
        return false;
    if (fabs(trial->time_us - entry->time_us) > TIME_NOISE * entry->time_us)
        entry->time_us = trial->time_us;
    entry->by_agreement = !measurer->tunable->has_reference;
    return true;
}

// Sets result->reason if any fails. Only a lone launch can be recorded as having lost any_size.
static bool renew_all(const Measurer *measurer, ConfigEntry *entry, CheckResult *result,
                      bool *can_record, Error *error) {
    Arena *arena = measurer->arena;
    if (entry->range) {
        const char *failure = NULL;
        if (!range_recheck(arena, measurer->tunable, measurer->card, &measurer->options, entry,
                           &failure, error))
            return false;
        if (failure) result->status = CHECK_FAILED, result->reason = failure;
        *can_record = !failure;
        return true;
    }
    for (int i = 0; i <= entry->alternative_count && *can_record; i++) {
        ConfigEntry *choice = i ? &entry->alternatives[i - 1] : entry;
        const char *which = i ? arena_format(arena, "alternatives[%d]: ", i - 1) : "";
        bool had_any_size = choice->audit.any_size;
        Trial trial;
        if (!renew(measurer, choice, &trial, error)) return false;
        if (!i) result->measured_us = trial.time_us;
        if (trial.status == STATUS_OK && (!had_any_size || choice->audit.any_size)) continue;
        *can_record = trial.status == STATUS_OK && !i;
        result->status = CHECK_FAILED;
        result->reason =
            trial.status == STATUS_OK
                ? arena_format(arena, "%sit no longer serves any size: %s", which,
                               choice->audit.size_failure)
                : arena_format(arena, "%s%s: %s", which, STATUS_NAMES[trial.status], trial.reason);
    }
    return true;
}

bool measure_entry(const Arguments *arguments, const Committed *committed, const ConfigEntry *entry,
                   const EntryFinding *verdict, int card, bool refreshes, CheckResult *result,
                   Error *error) {
    Arena *arena = arguments->arena;
    Warnings warnings = {.show = progress_warn};
    CheckOptions options = {
        .timeout = option_real(arguments, &TIMEOUT_OPTION),
        .cache = entry->cache,
        .check_races =
            !option_given(arguments, &NO_RACE_CHECK_OPTION) && !entry_races_on_purpose(entry),
        .warnings = &warnings,
    };
    ConfigEntry renewed = *entry;
    renewed.fingerprint = verdict->fingerprint.text;
    renewed.alternatives =
        arena_copy(arena, entry->alternatives, entry->alternative_count * sizeof *entry);
    Tunable *tunable = tunable_from_spec(committed->spec, usable_cores(), &warnings, error);
    if (tunable && tunable->is_captured) tunable->allows_rounding = entry->origin->allows_rounding;
    if (refreshes) result->reason = NULL;
    bool can_record = true;
    bool ok = tunable && renew_all(&(Measurer){arena, tunable, card, options}, &renewed, result,
                                   &can_record, error);
    tunable_close(tunable);
    warnings_free(&warnings);
    if (!ok) return FAIL_WITHIN(error, "%s %s", result->kernel, entry_describe(arena, entry));
    return !refreshes || !can_record || refresh(arena, committed, renewed, result, error);
}
