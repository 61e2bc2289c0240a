#include "store/spec_link.h"

#include <string.h>

#include "base/file.h"
#include "spec/fingerprint.h"
#include "spec/sources.h"
#include "spec/spec_file.h"

enum { MOST_NAMES_SEARCHED = 200000 };

static char *real_if_there(Arena *arena, const char *path) {
    char *real = path_real(arena, path);
    return real ? real : arena_string(arena, path);
}

static char *real_folder(Arena *arena, const char *path) { // with a closing slash
    return path_join(arena, real_if_there(arena, path_folder(arena, path)), "");
}

// The file's own name stays, even if it is a symbolic link: it names the spec.
static char *full_path(Arena *arena, const char *path) {
    return path_join(arena, real_folder(arena, path), path_name(path));
}

// A shipped kernel lies elsewhere on each machine, so a config outside its tree gives its name.
const char *spec_link_to(Arena *arena, const char *path, const Spec *spec) {
    char *shipped = path_join(arena, real_if_there(arena, path_of_shipped_data(arena)), "");
    char *from = real_folder(arena, path), *to = real_folder(arena, spec->path);
    if (strcmp(to, path_join(arena, shipped, "kernels/")) == 0 && !starts_with(from, shipped))
        return spec->name;
    char *relative = path_relative(arena, from, full_path(arena, spec->path));
    return strchr(relative, '/') ? relative : arena_format(arena, "./%s", relative);
}

const char *spec_link_follow(Arena *arena, const char *path, const char *link) {
    if (!strchr(link, '/') && !ends_with(link, ".json")) return link;
    char *spec = path_join(arena, path_folder(arena, path), link);
    char *plain = path_relative(arena, real_folder(arena, "."), full_path(arena, spec));
    return file_exists(spec) && strlen(plain) < strlen(spec) ? plain : spec;
}

static const Spec *load(Arena *arena, const char *path) {
    Error ignored;
    Spec *spec = spec_load(arena, path, &ignored);
    return spec && spec_read_sources(arena, spec, &ignored) ? spec : NULL;
}

static bool has_fingerprint(const Spec *spec, const Size *size, const char *wanted) {
    return spec && spec_fingerprint_matches(spec, size, wanted);
}

const char *spec_link_search(Arena *arena, const char *path, const ConfigEntry *entries,
                             size_t count, bool may_be_edited) {
    const char *renamed = NULL, *edited = NULL;
    for (const char **file = files_below(arena, ".json", MOST_NAMES_SEARCHED); *file; file++) {
        bool has_the_name = strcmp(path_name(*file), path_name(path)) == 0;
        bool has_a_config =
            file_exists(path_join(arena, path_folder(arena, path), path_name(*file)));
        if (!has_the_name && has_a_config) continue;
        Arena scratch = {0};
        const Spec *spec = load(&scratch, *file);
        bool is_spec = spec != NULL, matches = false;
        for (size_t i = 0; i < count && !matches; i++)
            matches = has_fingerprint(spec, &entries[i].size, entries[i].fingerprint);
        arena_free(&scratch);
        if (matches && has_the_name) return *file;
        if (matches && !renamed) renamed = *file;
        if (is_spec && has_the_name && may_be_edited && !edited) edited = *file;
    }
    return renamed ? renamed : edited;
}

static bool is_file_of(Arena *arena, const char *file, const Spec *spec) {
    return file && strcmp(full_path(arena, file), full_path(arena, spec->path)) == 0;
}

bool spec_link_is_capture(const char *link) {
    return link && strcmp(path_name(link), CAPTURE_FILE) == 0;
}

// Captures come and go, and their code changes with each build, so a config belongs to any capture
// of its name that is from the same program.
static bool is_capture_of(const Spec *spec, const Origin *origin) {
    return spec->is_captured &&
           (!spec->capture || strcmp(spec->capture->program, origin->program) == 0);
}

Owner spec_link_owner(Arena *arena, const char *path, const char *link, const ConfigEntry *entries,
                      size_t count, const Spec *spec) {
    const Owner this = {OWNER_THIS, NULL};
    if (!link) return this;
    Error error;
    const char *kernel = spec_link_follow(arena, path, link);
    const char *file = spec_locate(arena, kernel, &error);
    if (is_file_of(arena, file, spec)) return this;
    for (size_t i = 0; i < count && spec_link_is_capture(link); i++)
        if (entries[i].origin)
            return is_capture_of(spec, entries[i].origin)
                       ? this
                       : (Owner){OWNER_OTHER, path_folder(arena, kernel)};
    if (spec->is_captured && spec_link_is_capture(link)) return this;

    const ConfigEntry *entry = entries;
    while (entry < entries + count && has_fingerprint(spec, &entry->size, entry->fingerprint))
        entry++;
    if (entry == entries + count) return this;

    if (!file) file = spec_link_search(arena, path, entries, count, false);
    if (!file) return (Owner){OWNER_GONE, kernel};
    if (is_file_of(arena, file, spec)) return this;
    Label own;
    bool is_copy = spec_fingerprint(spec, &entry->size, &own, &error) &&
                   has_fingerprint(load(arena, file), &entry->size, own.text);
    return is_copy ? this : (Owner){OWNER_OTHER, file};
}
