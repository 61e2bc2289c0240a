#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/process.h"
#include "cli/committed.h"
#include "cli/inputs.h"
#include "cli/measure.h"
#include "cli/options.h"
#include "device/gpu.h"
#include "emit/check_report.h"
#include "emit/progress.h"
#include "spec/spec_file.h"

static const Option MEASURE_OPTION = {
    .name = "--measure",
    .help = "also verify and time the entries of this machine's GPUs",
};

static const Option REFRESH_OPTION = {
    .name = "--refresh",
    .help = "as --measure, and renew the fingerprints of those that hold",
};

static const Option PRUNE_OPTION = {
    .name = "--prune",
    .help = "remove entries whose dimensions the spec no longer has",
};

static const Option RELINK_OPTION = {
    .name = "--relink",
    .help = "point the config at KERNEL, a spec that has moved; every entry stays",
};

static const Option REQUIRED_DEVICE_OPTION = {
    .name = "--require-device",
    .kind = OPTION_TEXT,
    .value_name = "NAME",
    .help = "fail unless this GPU, by its full name, has entries",
    .repeats = true,
};

enum { MOST_NAMES_SEARCHED = 10000 }; // for specs, on every check, so it must be quick

typedef struct {
    const Arguments *arguments;
    Arena *arena;
    bool measures, refreshes;
    const Device *cards;
    int card_count;
    size_t measured;
    LIST(CheckResult) results;
} Check;

static void report(Check *check, CheckResult result) {
    if (result.fix && ends_with(result.fix, ANY_PROGRAM)) { // scripts run a fix as it stands
        result.reason = arena_format(check->arena, "%s; its capture is gone, so run `%s` again",
                                     result.reason, result.fix);
        result.fix = NULL;
    }
    LIST_PUSH(check->results, result);
    if (!option_given(check->arguments, &JSON_OPTION)) check_print(&result);
}

static int card_for(const Check *check, const ConfigEntry *entry) {
    for (int card = 0; card < check->card_count; card++)
        if (strcmp(check->cards[card].name, entry->device) == 0) return card;
    return -1;
}

static bool check_entry(Check *check, const Committed *committed, const ConfigEntry *entry,
                        Error *error) {
    static const CheckStatus STATUSES[] = {
        [ENTRY_OK] = CHECK_OK, [ENTRY_STALE] = CHECK_STALE, [ENTRY_ILLEGAL] = CHECK_ILLEGAL};
    EntryFinding verdict = entry_check(check->arena, committed->spec, entry);
    CheckResult result = {.kernel = committed->spec->name,
                          .path = committed->path,
                          .device = entry->device,
                          .size = &entry->size,
                          .range = entry->range ? &entry->range->sizes : NULL,
                          .status = STATUSES[verdict.state],
                          .reason = verdict.reason,
                          .time_us = entry->time_us};
    if (verdict.fingerprint.text[0])
        result.fingerprint = arena_string(check->arena, verdict.fingerprint.text);
    if (entry->size_misfits && option_given(check->arguments, &PRUNE_OPTION))
        result.status = CHECK_PRUNED;
    bool can_run =
        (verdict.state == ENTRY_OK || verdict.can_refresh) && card_for(check, entry) >= 0;
    const char *obstacle = can_run ? measure_obstacle(committed->spec, entry) : NULL;
    if (obstacle) {
        progress_warn(arena_format(check->arena, "%s %s cannot be measured: %s", result.kernel,
                                   entry_describe(check->arena, entry), obstacle));
    } else if (can_run) {
        check->measured++;
        if (!measure_entry(check->arguments, committed, entry, &verdict, card_for(check, entry),
                           check->refreshes, &result, error))
            return false;
    }

    if (check_fails(&result)) result.fix = command_to_fix(check->arguments, committed, entry);
    if (result.status == CHECK_FAILED) // or the journal would pass it again
        result.fix = arena_format(check->arena, "%s --fresh", result.fix);
    if (result.status == CHECK_STALE && verdict.can_refresh)
        result.refresh = command_to_check(check->arguments, committed->kernel, REFRESH_OPTION.name);
    report(check, result);
    return true;
}

static void report_missing(Check *check, const Committed *committed, const char *device,
                           const Size *size) {
    const char *lack = file_exists(committed->path) ? "has no such entry" : "does not exist";
    report(check, (CheckResult){
                      .kernel = committed->spec->name,
                      .path = committed->path,
                      .device = device,
                      .size = size,
                      .status = CHECK_MISSING,
                      .reason = arena_format(check->arena, "%s %s", committed->path, lack),
                      .fix = command_to_tune(check->arguments, committed,
                                             size ? &(ConfigEntry){.size = *size} : NULL),
                  });
}

// Those of --require-device, else those in the file; ending with NULL.
static const char **required_devices(const Check *check, const ConfigFile *file) {
    const char **devices = option_all(check->arguments, &REQUIRED_DEVICE_OPTION);
    if (*devices) return devices;
    devices = arena_allocate(check->arena, file->count + 1, sizeof *devices);
    for (size_t i = 0, count = 0; i < file->count; i++) // they are sorted by device
        if (!count || strcmp(file->entries[i].device, devices[count - 1]) != 0)
            devices[count++] = file->entries[i].device;
    return devices;
}

// With no `sizes`, any one will do.
static void check_coverage(Check *check, const Committed *committed, const Size *sizes,
                           size_t size_count) {
    const ConfigFile *file = &committed->file;
    HashIndex present = {0};
    for (size_t i = 0; i < file->count; i++) {
        const ConfigEntry *entry = &file->entries[i];
        if (!sizes || !entry->range)
            hash_index_put(&present, config_entry_key(entry->device, sizes ? &entry->size : NULL),
                           i);
        for (size_t s = 0; sizes && entry->range && s < size_count; s++)
            if (entry_serves(committed->spec, entry, &sizes[s]))
                hash_index_put(&present, config_entry_key(entry->device, &sizes[s]), i);
    }
    const char **device = required_devices(check, file);
    do { // once even with no device, for a config that has no entries
        for (size_t s = 0, unused; s < size_count; s++) {
            const Size *size = sizes ? &sizes[s] : NULL;
            if (!*device || !hash_index_find(&present, config_entry_key(*device, size), &unused))
                report_missing(check, committed, *device, size);
        }
    } while (*device && *++device);
    hash_index_free(&present);
}

static bool prune(const Committed *committed, Error *error) {
    for (size_t i = 0; i < committed->file.count; i++)
        if (committed->file.entries[i].size_misfits)
            return configs_prune(committed->path, committed->spec, error);
    return true;
}

// Entries that this run has refreshed are in the file with today's audit.
static void warn_of_older_audits(const Check *check, const Committed *committed) {
    int64_t count = 0;
    for (size_t i = 0; i < committed->file.count; i++) {
        const ConfigEntry *entry = &committed->file.entries[i];
        count += entry->audit.version < AUDIT_VERSION &&
                 !(check->refreshes && card_for(check, entry) >= 0);
    }
    if (count)
        progress_warn(arena_format(
            check->arena,
            "%s has %s %s from an older audit, which found fewer faults; on %s GPU, run: %s",
            committed->path, label_count(count).text, count == 1 ? "entry" : "entries",
            count == 1 ? "its" : "each one's",
            command_to_check(check->arguments, committed->kernel, REFRESH_OPTION.name)));
}

static bool check_kernel(Check *check, const Committed *committed, Error *error) {
    const Size *sizes = NULL;
    size_t size_count = 1;
    if (option_given(check->arguments, &SIZE_OPTION)) {
        sizes = input_sizes(check->arguments, committed->spec, &size_count, error);
        if (!sizes) return false;
    }
    if (option_given(check->arguments, &PRUNE_OPTION) && !prune(committed, error)) return false;
    for (size_t i = 0; i < committed->file.count; i++)
        if (!check_entry(check, committed, &committed->file.entries[i], error)) return false;
    check_coverage(check, committed, sizes, size_count);
    warn_of_older_audits(check, committed);
    return true;
}

static bool relink(const Arguments *arguments, const char *kernel, Error *error) {
    const Spec *spec = input_spec(arguments, kernel, false, error);
    const char *folder = option_text(arguments, &CONFIGS_OPTION);
    return spec && configs_relink(configs_path(arguments->arena, folder, spec->name), spec, error);
}

static bool check_operand(Check *check, const char *kernel, Error *error) {
    const Arguments *arguments = check->arguments;
    if (option_given(arguments, &RELINK_OPTION) && !relink(arguments, kernel, error)) return false;
    Committed committed = {0};
    if (committed_open(arguments, kernel, &committed, error))
        return check_kernel(check, &committed, error);
    if (committed.file.owner.kind != OWNER_OTHER) return false;
    report(check, (CheckResult){
                      .kernel = committed.spec->name,
                      .path = committed.path,
                      .status = CHECK_MISSING,
                      .reason = arena_format(check->arena, "%s holds the entries of %s, not of %s",
                                             committed.path, committed.file.owner.kernel,
                                             committed.spec->path),
                      .fix = command_to_tune_apart(arguments, USUAL_RESULTS, &committed),
                  });
    return true;
}

// No fix deletes the config: it may hold the entries of GPUs that are not at hand.
static void report_lost_spec(Check *check, const char *path, const char *kernel) {
    Arena *arena = check->arena;
    CheckResult result = {.kernel = path_stem(arena, path), .path = path, .status = CHECK_STALE};
    const char *moved = configs_find_moved_spec(arena, path), *config = shell_word(arena, path);
    if (moved) {
        result.reason =
            arena_format(arena, "its spec, %s, is gone; it seems to be %s now", kernel, moved);
        result.fix = command_to_check(check->arguments, moved, RELINK_OPTION.name);
        const char *new_path = path_join(arena, path_folder(arena, path), path_name(moved));
        if (strcmp(path_name(moved), path_name(path)) != 0)
            result.fix = arena_format(arena, "mv -- %s %s && %s", config,
                                      shell_word(arena, new_path), result.fix);
    } else {
        result.reason = arena_format(
            arena, "its spec, %s, is gone; if it only moved, run `tune check SPEC --relink`",
            kernel);
        result.fix = arena_format(arena, "mv --backup=numbered -- %s %s.old", config, config);
    }
    report(check, result);
}

// A config that was copied without its spec still holds for an equal one of that name.
static bool open_by_name(const Check *check, const char *path, Committed *committed) {
    Error ignored;
    return committed_open_config(check->arguments, path, path_stem(check->arena, path), committed,
                                 &ignored) &&
           committed->file.count &&
           entry_check(check->arena, committed->spec, committed->file.entries).state != ENTRY_STALE;
}

static bool check_config(Check *check, const char *path, Error *error) {
    Arena *arena = check->arena;
    Committed committed;
    if (configs_is_captured(path))
        return committed_open_captured(check->arguments, path, &committed, error) &&
               check_kernel(check, &committed, error);
    const char *kernel = configs_kernel(arena, path, error);
    if (!kernel) return false;
    if (spec_locate(arena, kernel, error))
        return committed_open_config(check->arguments, path, kernel, &committed, error) &&
               check_kernel(check, &committed, error);
    if (open_by_name(check, path, &committed)) return check_kernel(check, &committed, error);
    report_lost_spec(check, path, kernel);
    return true;
}

// A spec that no config names would otherwise pass unnoticed.
static void warn_if_untuned(const Check *check, const char *folder, const char *spec) {
    Arena *arena = check->arena;
    const char *path = path_join(arena, folder, path_name(spec));
    Committed committed;
    Error ignored;
    if (!file_exists(path)) {
        if (strcmp(path_folder(arena, spec), "kernels") == 0)
            progress_warn(
                arena_format(arena, "%s has no config in %s; name a kernel to make that a failure",
                             spec, folder));
    } else if (!committed_open_config(check->arguments, path, spec, &committed, &ignored) &&
               committed.file.owner.kind == OWNER_OTHER &&
               !file_exists(path_join(arena, folder_apart(arena, folder, spec), path_name(spec)))) {
        progress_warn(arena_format(arena,
                                   "%s has no config: %s holds the entries of %s; name a kernel "
                                   "to make that a failure",
                                   spec, path, committed.file.owner.kernel));
    }
}

static bool check_folder(Check *check, Error *error) {
    Arena *arena = check->arena;
    const char *folder = option_text(check->arguments, &CONFIGS_OPTION);
    if (option_given(check->arguments, &RELINK_OPTION))
        return FAIL(error, "--relink needs a KERNEL: the spec, where it is now");
    size_t count;
    const char **names = json_names_in(arena, folder, &count);
    if (!count)
        return FAIL_AS(error, ERROR_REJECTED,
                       "no configs in %s; `tune KERNEL` writes one, and --configs names the folder",
                       folder);
    for (size_t i = 0; i < count; i++)
        if (!check_config(check, configs_path(arena, folder, names[i]), error)) return false;

    names = json_names_in(arena, "kernels", &count);
    for (size_t i = 0; i < count; i++)
        warn_if_untuned(check, folder, arena_format(arena, "kernels/%s.json", names[i]));
    // Whoever names the folder may have one for each spec.
    if (option_given(check->arguments, &CONFIGS_OPTION)) return true;
    for (const char **file = files_below(arena, ".json", MOST_NAMES_SEARCHED); *file; file++)
        if (strcmp(path_folder(arena, *file), "kernels") != 0)
            warn_if_untuned(check, folder, *file);
    return true;
}

static bool conclude(const Check *check, Error *error) {
    if (option_given(check->arguments, &JSON_OPTION))
        check_print_json(check->results.items, check->results.count);
    else
        check_print_total(check->results.items, check->results.count);
    if (check->measures && !check->measured)
        progress_warn(arena_format(check->arena, "nothing was measured: no sound entry is for %s",
                                   check->cards[0].name));
    for (size_t i = 0; i < check->results.count; i++)
        if (check_fails(&check->results.items[i])) return FAIL_AS(error, ERROR_REJECTED, "%s", "");
    return true;
}

static bool run_check(const Arguments *arguments, Error *error) {
    Check check = {.arguments = arguments, .arena = arguments->arena};
    check.refreshes = option_given(arguments, &REFRESH_OPTION);
    check.measures = check.refreshes || option_given(arguments, &MEASURE_OPTION);
    if (check.measures) {
        interrupts_catch();
        check.cards = cards_describe(check.arena, &check.card_count, error);
        if (!check.cards) return false;
    }
    bool ok = arguments->operand_count > 0 || check_folder(&check, error);
    for (int i = 0; ok && i < arguments->operand_count; i++)
        ok = check_operand(&check, arguments->operands[i], error);
    ok = ok && conclude(&check, error);
    free(check.results.items);
    return ok;
}

const Command CHECK_COMMAND = {
    .name = "check",
    .operands = "[KERNEL...]",
    .most_operands = ANY_NUMBER,
    .summary = "Fail if a committed config is stale, illegal or missing; needs no GPU.",
    .details = "With no KERNEL, checks every config in the folder. Each failure comes with the\n"
               "command that fixes it. With --size, those sizes must have entries.\n\n"
               "  tune check\n"
               "  tune check matmul --size 64,256 --require-device 'NVIDIA H200'\n"
               "  tune check matmul --refresh    after a harmless edit, on the GPU",
    .options =
        (const Option *const[]){&MEASURE_OPTION, &REFRESH_OPTION, &PRUNE_OPTION, &RELINK_OPTION,
                                &SIZE_OPTION, &REQUIRED_DEVICE_OPTION, &CONFIGS_OPTION,
                                &TIMEOUT_OPTION, &NO_RACE_CHECK_OPTION, &JSON_OPTION, NULL},
    .run = run_check,
};
