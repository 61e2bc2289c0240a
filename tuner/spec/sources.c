// Finds the files that a spec reaches, and decides which of them are the user's.
#include "spec/sources.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/file.h"
#include "source/own_header.h"
#include "source/tokens.h"
#include "spec/libraries.h"
#include "spec/macros.h"
#include "spec/options.h"
#include "spec/texture.h"
#include "spec/unused_params.h"

enum { MAX_OWN_FILES = 4096, MAX_OWN_BYTES = 64 << 20 }; // each compile gets a copy of them

// The toolkit and the system differ between machines, and the fingerprint must not.
static bool is_installed_folder(Arena *arena, const char *folder) {
    return file_exists(path_join(arena, folder, "cuda_runtime_api.h")) ||
           file_exists(path_join(arena, folder, "../cuda_runtime_api.h")) ||
           strcmp(folder, "/usr/include") == 0 || starts_with(folder, "/usr/include/");
}

static IncludeOptions include_options(Arena *arena, const Spec *spec, LexRules rules) {
    IncludeOptions options = {spec->source, spec->reference.source, .rules = rules};
    for (const SpecFolder *at = spec->folders; at < spec->folders + spec->folder_count; at++)
        if (!is_installed_folder(arena, at->path) && !(at->is_in_list && rules == LEX_AS_0_1_0))
            LIST_PUSH(options.folders, (IncludeFolder){at->path, at->is_system});
    for (int i = 0; i < spec->option_count; i++) {
        const char *option = spec->options[i], *equals = strchr(option, '=');
        if (starts_with(option, OPTION_INCLUDE_FILE)) LIST_PUSH(options.pre_includes, equals + 1);
        if (equals) LIST_PUSH(options.macro_values, equals + 1);
    }
    for (int i = 0; i < spec->layout.param_count; i++) {
        Value list = spec->params[i].listed;
        for (const Value *value = list.items; value < list.items + list.count; value++)
            if (value->kind == VALUE_STRING) LIST_PUSH(options.macro_values, value->string);
    }
    arena_adopt(arena, options.folders.items, free);
    arena_adopt(arena, options.pre_includes.items, free);
    arena_adopt(arena, options.macro_values.items, free);
    return options;
}

static Hash hash_texts(const SourceFiles *sources) {
    Hash hash = HASH_START;
    for (int i = 0; i < sources->count; i++) hash = hash_string(hash, sources->files[i].text);
    return hash;
}

static bool is_too_much_to_copy(const SourceFiles *sources) {
    size_t bytes = 0;
    for (int i = 0; i < sources->count; i++) bytes += strlen(sources->files[i].text);
    return sources->count > MAX_OWN_FILES || bytes > MAX_OWN_BYTES;
}

static bool is_within(const char *real_path, const char *folder) {
    return real_path && folder && starts_with(real_path, folder) &&
           strchr("/", real_path[strlen(folder)]);
}

// The real path of the -I folder that holds the most of the files, or NULL if none holds any.
static const char *largest_folder(Arena *arena, const IncludeOptions *options,
                                  const SourceFiles *sources) {
    const char *largest = NULL;
    for (size_t i = 0, most = 0; i < options->folders.count; i++) {
        IncludeFolder folder = options->folders.items[i];
        const char *path = folder.is_system ? NULL : path_real(arena, folder.path);
        size_t count = 0;
        for (int k = 0; k < sources->count; k++)
            count += is_within(sources->files[k].real_path, path);
        if (count > most) largest = path;
        most = MAX(most, count);
    }
    return largest;
}

// A library named by plain -I is compiled as if by -isystem, if it is too large to copy.
static bool leave_out_large_folders(Arena *arena, IncludeOptions *options, SourceFiles *own,
                                    Error *error) {
    while (is_too_much_to_copy(own)) {
        const char *library = largest_folder(arena, options, own);
        if (!library)
            return FAIL(error,
                        "%s: it and its headers are past the limit of %s files and %d MiB; include "
                        "a library's headers through -isystem FOLDER",
                        options->source, label_count(MAX_OWN_FILES).text, MAX_OWN_BYTES >> 20);
        for (size_t i = 0; i < options->folders.count; i++) {
            IncludeFolder *folder = &options->folders.items[i];
            folder->is_system |= is_within(path_real(arena, folder->path), library);
        }
        if (!includes_read(arena, options, own, error)) return false;
    }
    return true;
}

static Hash hash_left_out(const SourceFiles *found, const SourceFiles *kept) {
    HashIndex paths = {0};
    for (int i = 0; i < kept->count; i++)
        hash_index_put(&paths, hash_string(HASH_START, kept->files[i].real_path), 0);
    Hash hash = HASH_START;
    for (const SourceFile *file = found->files; file < found->files + found->count; file++)
        if (!hash_index_find(&paths, hash_string(HASH_START, file->real_path), &(size_t){0}))
            hash = hash_string(hash, file->text);
    hash_index_free(&paths);
    return hash;
}

static bool read_libraries(Spec *spec, IncludeOptions options, SourceFiles *own, Error *error) {
    Arena arena = {0};
    SourceFiles all;
    options.reads_system_headers = true;
    bool ok = includes_read(&arena, &options, &all, error);
    if (ok) libraries_examine(spec, own, &all);
    spec->hash_with_libraries = hash_texts(&all);
    arena_free(&arena);
    return ok;
}

static bool check_exists(const Spec *spec, const char *key, const char *path, Error *error) {
    return !path || file_exists(path) ||
           FAIL(error, "%s: there is no source file %s; set %s to its path from the spec's folder",
                spec->path, path, key);
}

// Outside comments and strings.
static bool files_have_word(const Spec *spec, const char *word) {
    bool is_found = false;
    for (int i = 0; i < spec->file_count && !is_found; i++) {
        if (!strstr(spec->files[i].text, word)) continue;
        Arena arena = {0};
        Lexer *lexer = lexer_open(&arena, spec->files[i].text, LEX_STANDARD);
        for (CTokens line; !is_found && lexer_next_line(lexer, &line);)
            is_found = c_tokens_find(line, word);
        arena_free(&arena);
    }
    return is_found;
}

static void find_axis_macros(const Spec *spec, const char *prefix, bool is_named[3]) {
    for (int axis = 0; axis < 3; axis++) {
        Label name = label_format("%s_%c", prefix, "xyz"[axis]);
        for (int i = 0; i < spec->file_count && !is_named[axis]; i++)
            is_named[axis] = strstr(spec->files[i].text, name.text);
    }
}

bool spec_read_sources(Arena *arena, Spec *spec, Error *error) {
    if (spec->is_captured) return true;
    IncludeOptions options = include_options(arena, spec, LEX_STANDARD);
    SourceFiles own;
    if (!check_exists(spec, spec->is_t1 ? "\"KernelFile\"" : "\"source\"", spec->source, error) ||
        !check_exists(spec, "the reference's \"source\"", spec->reference.source, error) ||
        !includes_read(arena, &options, &own, error))
        return false;
    spec->source_hash = spec->hash_with_libraries = hash_texts(&own);
    spec->hash_as_0_1_0 = arena_allocate(arena, 1, sizeof(Hash));
    spec->reached_hash = arena_allocate(arena, 1, sizeof(Hash));
    SourceFiles found = own;
    if (!leave_out_large_folders(arena, &options, &own, error)) return false;
    if (own.count < found.count) spec->hash_of_uncopied = hash_left_out(&found, &own);
    OwnHeaderOptions header = {spec->path,
                               spec->reference.source ? spec->reference.step.kernel : NULL,
                               macros_of_any_compile(arena, spec)};
    if (!own_header_remove(arena, &header, &own, &spec->missing_header_advice, error)) return false;
    spec->files = own.files;
    spec->file_count = own.count;
    spec->names_grid_group =
        files_have_word(spec, "this_grid") || files_have_word(spec, "grid_group");
    find_axis_macros(spec, "block_size", spec->names_block_size);
    find_axis_macros(spec, "grid_size", spec->names_grid_size);
    if (!textures_choose_memory(spec, files_have_word(spec, "tex1Dfetch"), error) ||
        !macros_examine(spec, &own, error) ||
        (own.skipped_system_headers && !read_libraries(spec, options, &own, error)))
        return false;
    unused_params_find(arena, spec);
    return true;
}

Hash sources_hash_as_0_1_0(const Spec *spec) {
    if (hash_equal(*spec->hash_as_0_1_0, (Hash){0})) {
        Arena arena = {0};
        SourceFiles all;
        IncludeOptions options = include_options(&arena, spec, LEX_AS_0_1_0);
        options.reads_system_headers = true;
        bool ok = includes_read(&arena, &options, &all, &(Error){0});
        *spec->hash_as_0_1_0 = ok ? hash_texts(&all) : spec->source_hash;
        arena_free(&arena);
    }
    return *spec->hash_as_0_1_0;
}
