#include "cli/committed.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "cli/inputs.h"
#include "cli/options.h"
#include "spec/captured.h"
#include "spec/spec_file.h"

static int by_entry_order(const void *a, const void *b) {
    return config_entry_order(a, b);
}

static const char *kernel_word(Arena *arena, const char *kernel) {
    return shell_word(arena, kernel[0] == '-' ? arena_format(arena, "./%s", kernel) : kernel);
}

// Named after the spec's folder, since that is what tells two specs of one name apart.
char *folder_apart(Arena *arena, const char *folder, const char *spec_path) {
    const char *home = path_real(arena, path_folder(arena, spec_path));
    return path_join(arena, folder, home && home[1] ? path_name(home) : "other");
}

char *command_to_tune_apart(const Arguments *arguments, const char *results,
                            const Committed *committed) {
    Arena *arena = arguments->arena;
    const char *configs = option_text(arguments, &CONFIGS_OPTION), *spec = committed->spec->path;
    return arena_format(arena, "tune %s --configs %s --results %s",
                        kernel_word(arena, committed->kernel),
                        shell_word(arena, folder_apart(arena, configs, spec)),
                        shell_word(arena, folder_apart(arena, results, spec)));
}

bool committed_read(const Arguments *arguments, const char *results, Committed *committed,
                    Error *error) {
    ConfigFile *file = &committed->file;
    if (configs_read(arguments->arena, committed->path, committed->spec, file, error)) {
        qsort(file->entries, file->count, sizeof *file->entries, by_entry_order);
        return true;
    }
    if (file->owner.kind != OWNER_OTHER) return false;
    return FAIL(error,
                "%s\n  To keep both, rename one, or give this one folders of its own: %s\n"
                "  If it replaces the other: %s",
                error->message, command_to_tune_apart(arguments, results, committed),
                command_to_check(arguments, committed->kernel, "--relink"));
}

static bool read_config(const Arguments *arguments, const char *path, Committed *committed,
                        Error *error) {
    Arena *arena = arguments->arena;
    const char *folder = option_text(arguments, &CONFIGS_OPTION);
    committed->path = path ? path : configs_path(arena, folder, committed->spec->name);
    if (committed_read(arguments, USUAL_RESULTS, committed, error)) return true;
    if (committed->file.owner.kind == OWNER_OTHER) error->kind = ERROR_REJECTED; // as if missing
    return false;
}

bool committed_open_config(const Arguments *arguments, const char *path, const char *kernel,
                           Committed *committed, Error *error) {
    *committed = (Committed){.kernel = kernel, .spec = input_spec(arguments, kernel, true, error)};
    return committed->spec && read_config(arguments, path, committed, error);
}

bool committed_open_captured(const Arguments *arguments, const char *path, Committed *committed,
                             Error *error) {
    Arena *arena = arguments->arena;
    const char *capture = configs_kernel(arena, path, error), *name = path_stem(arena, path);
    if (!capture) return false;
    if (file_exists(capture))
        return committed_open_config(arguments, path, path_folder(arena, capture), committed,
                                     error);
    *committed = (Committed){.kernel = name, .spec = spec_of_missing_capture(arena, name, capture)};
    return read_config(arguments, path, committed, error);
}

// What a capture's path would call it: a/NAME, a/NAME/ and a/NAME/capture.json give NAME.
static const char *capture_name(Arena *arena, const char *kernel) {
    char *folder =
        spec_link_is_capture(kernel) ? path_folder(arena, kernel) : arena_string(arena, kernel);
    for (size_t end = strlen(folder); end > 1 && folder[end - 1] == '/';) folder[--end] = '\0';
    return path_name(folder);
}

static bool is_own_spec(Arena *arena, const char *kernel) {
    Error ignored;
    const char *path = spec_locate(arena, kernel, &ignored);
    return path && !starts_with(path, path_join(arena, path_of_shipped_data(arena), "kernels/"));
}

bool committed_open(const Arguments *arguments, const char *kernel, Committed *committed,
                    Error *error) {
    Arena *arena = arguments->arena;
    const char *folder = option_text(arguments, &CONFIGS_OPTION);
    const char *path = configs_path(arena, folder, capture_name(arena, kernel));
    if (configs_is_captured(path) && !is_own_spec(arena, kernel) &&
        !file_exists(path_join(arena, kernel, CAPTURE_FILE)))
        return committed_open_captured(arguments, path, committed, error);

    path = configs_path(arena, folder, kernel);
    if (!strchr(kernel, '/') && !is_own_spec(arena, kernel) && file_exists(path)) {
        const char *tuned_from = configs_kernel(arena, path, error);
        if (!tuned_from) return false;
        if (is_own_spec(arena, tuned_from) || !spec_locate(arena, kernel, error))
            kernel = tuned_from;
        if (!spec_locate(arena, kernel, error))
            return FAIL(error, "the spec of %s, %s, is gone; `tune check` says what to do", path,
                        kernel);
    }
    return committed_open_config(arguments, NULL, kernel, committed, error);
}

static void append_configs(Text *command, const Arguments *arguments) {
    if (option_given(arguments, &CONFIGS_OPTION))
        text_printf(command, " %s %s", CONFIGS_OPTION.name,
                    shell_word(arguments->arena, option_text(arguments, &CONFIGS_OPTION)));
}

bool entry_races_on_purpose(const ConfigEntry *entry) {
    return entry->audit.races_note && strcmp(entry->audit.races_note, RACES_WAIVED_NOTE) == 0;
}

char *command_to_tune(const Arguments *arguments, const Committed *committed,
                      const ConfigEntry *entry) {
    Arena *arena = arguments->arena;
    Text command = {0};
    if (committed->spec->is_captured && !committed->spec->capture) {
        bool allows_rounding = entry && entry->origin && entry->origin->allows_rounding;
        text_append(&command, allows_rounding ? "tune --allow-rounding" : "tune");
        append_configs(&command, arguments);
        text_append(&command, " " ANY_PROGRAM);
        return text_finish(&command, arena);
    }
    text_printf(&command, "tune %s", kernel_word(arena, committed->kernel));
    if (entry) {
        if (entry->size.count)
            text_printf(&command, " --size %s",
                        entry->range ? size_range_slug(arena, &entry->range->sizes)
                                     : size_slug(arena, &entry->size));
        if (entry->range && entry->range->most_configs)
            text_printf(&command, " --max-configs %d", entry->range->most_configs);
        if (entry->cache != CACHE_WARM)
            text_printf(&command, " --cache %s", CACHE_NAMES[entry->cache]);
        if (entry->objective != OBJECTIVE_TIME)
            text_printf(&command, " --objective %s", OBJECTIVE_NAMES[entry->objective]);
        if (entry_races_on_purpose(entry)) text_printf(&command, " %s", NO_RACE_CHECK_OPTION.name);
        if (entry->origin && entry->origin->allows_rounding && committed->spec->is_captured)
            text_append(&command, " --allow-rounding");
    }
    append_configs(&command, arguments);
    return text_finish(&command, arena);
}

char *command_to_check(const Arguments *arguments, const char *kernel, const char *flag) {
    Text command = {0};
    text_printf(&command, "tune check %s %s", kernel_word(arguments->arena, kernel), flag);
    append_configs(&command, arguments);
    return text_finish(&command, arguments->arena);
}

char *command_to_fix(const Arguments *arguments, const Committed *committed,
                     const ConfigEntry *entry) {
    return entry->size_misfits ? command_to_check(arguments, committed->kernel, "--prune")
                               : command_to_tune(arguments, committed, entry);
}

char *entry_describe(Arena *arena, const ConfigEntry *entry) {
    return arena_format(arena, "%s%son %s", config_entry_sizes(arena, entry),
                        entry->size.count ? " " : "", entry->device);
}
