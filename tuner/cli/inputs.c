#include "cli/inputs.h"

#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "cli/options.h"
#include "spec/params.h"
#include "spec/sources.h"
#include "spec/spec_file.h"

enum { MAX_PROFILE_BYTES = 1 << 20 };

Spec *input_spec(const Arguments *arguments, const char *kernel, bool with_sources, Error *error) {
    Arena *arena = arguments->arena;
    const char *path = spec_locate(arena, kernel, error);
    Spec *spec = path ? spec_load(arena, path, error) : NULL;
    if (!spec) return NULL;
    for (const char **assignment = option_all(arguments, &PARAM_OPTION); *assignment; assignment++)
        if (!spec_narrow(arena, spec, *assignment, error)) return NULL;
    return !with_sources || spec_read_sources(arena, spec, error) ? spec : NULL;
}

bool input_is_spec(Arena *arena, const char *word) {
    const char *path = spec_locate(arena, word, &(Error){0});
    if (!path || ends_with(path, ".json")) return path != NULL;
    char first = '\0';
    FILE *file = fopen(path, "re");
    bool is_json = file && fscanf(file, " %c", &first) == 1 && first == '{';
    if (file) fclose(file);
    return is_json;
}

static const char *locate_profile(Arena *arena, const char *name, Error *error) {
    const char *folder = path_join(arena, path_of_shipped_data(arena), "profiles");
    size_t count;
    const char **shipped = json_names_in(arena, folder, &count);
    Text choices = {0};
    for (size_t i = 0; i < count; i++) text_printf(&choices, "%s, ", shipped[i]);
    const char *listed = text_finish(&choices, arena);

    for (size_t i = 0; i < count; i++)
        if (strcasecmp(name, shipped[i]) == 0)
            return arena_format(arena, "%s/%s.json", folder, shipped[i]);
    if (file_exists(name)) return name;
    error_set(error, ERROR_INPUT,
              "--device %s: no such profile; give %s%sa file saved from `tune device --json`", name,
              listed, count ? "or " : "");
    return NULL;
}

bool input_profile(const Arguments *arguments, Device *device, Error *error) {
    Arena *arena = arguments->arena;
    const char *path = locate_profile(arena, option_text(arguments, &DEVICE_OPTION), error);
    const cJSON *json = path ? json_read(arena, path, MAX_PROFILE_BYTES, error) : NULL;
    return json && (device_from_json(json, device, error) || FAIL_WITHIN(error, "%s", path));
}

CheckOptions input_check_options(const Arguments *arguments, Warnings *warnings) {
    return (CheckOptions){option_real(arguments, &TIMEOUT_OPTION),
                          option_choice(arguments, &CACHE_OPTION),
                          !option_given(arguments, &NO_RACE_CHECK_OPTION),
                          option_given(arguments, &CLIENT_OPTION), warnings};
}

bool input_check_rounding(const Arguments *arguments, const Spec *spec, Error *error) {
    return !option_given(arguments, &ALLOW_ROUNDING_OPTION) || spec->capture ||
           FAIL(error, "--allow-rounding is for captures; %s sets its own tolerance", spec->path);
}
