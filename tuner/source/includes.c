#include "source/includes.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/hash.h"
#include "source/tokens.h"

enum { MAX_FILES = 1 << 16, MAX_BYTES = 1 << 30, MAX_FILE_BYTES = 64 << 20 };

typedef struct {
    const char *folder, *value;
} MacroValue;

typedef struct {
    Arena *arena;
    Error *error;
    const IncludeOptions *options;
    LIST(SourceFile) files;
    HashIndex positions; // of the files, by path and by real path
    HashIndex states;    // of each path that was tried
    size_t bytes;
    LIST(Include) includes;        // of the file being scanned
    LIST(MacroValue) macro_values; // from #define, not yet followed
    bool has_include_of_macro, skipped_system_headers;
} HeaderSearch;

static char *normalise(char *text) {
    if (starts_with(text, "\xef\xbb\xbf")) text += 3;
    char *out = strchrnul(text, '\r');
    for (const char *in = out; *in; in++)
        if (in[0] != '\r' || in[1] != '\n') *out++ = *in == '\r' ? '\n' : *in;
    *out = '\0';
    return text;
}

static bool read_file(HeaderSearch *search, const char *path, const char *real_path) {
    Text contents = {0};
    bool ok = file_read(path, MAX_FILE_BYTES, &contents, search->error) &&
              (strlen(contents.data) == contents.length ||
               FAIL(search->error, "%s: it is not UTF-8 text; save it as UTF-8", path));
    search->bytes += contents.length;
    char *text = normalise(text_finish(&contents, search->arena));
    LIST_PUSH(search->files, (SourceFile){.path = path, .real_path = real_path, .text = text});
    if (search->files.count > MAX_FILES || search->bytes > MAX_BYTES)
        return FAIL(search->error, "%s: the headers are past the limit of %s files and %d MiB",
                    path, label_count(MAX_FILES).text, MAX_BYTES >> 20);
    return ok || search->options->reads_system_headers; // the user cannot fix a library
}

static bool add_file(HeaderSearch *search, const char *path, int *file) {
    size_t position = search->files.count;
    if (!hash_index_find(&search->positions, hash_string(HASH_START, path), &position)) {
        const char *real_path = path_real(search->arena, path);
        if (!real_path) real_path = path;
        Hash key = hash_string(HASH_START, real_path);
        if (!hash_index_find(&search->positions, key, &position) &&
            !read_file(search, path, real_path))
            return false;
        hash_index_put(&search->positions, key, position);
        hash_index_put(&search->positions, hash_string(HASH_START, path), position);
    }
    *file = (int)position;
    return true;
}

typedef enum { FILE_MISSING, FILE_EMPTY, FILE_GENERATED, FILE_OTHER } FileState;

static FileState read_state(const char *path) {
    if (!file_exists(path)) return FILE_MISSING;
    char start[4096]; // a build may put its licence first
    FILE *file = fopen(path, "rbe");
    if (!file) return FILE_OTHER;
    size_t length = fread(start, 1, sizeof start, file);
    fclose(file);
    if (!length) return FILE_EMPTY;
    return memmem(start, length, GENERATED_BANNER, strlen(GENERATED_BANNER)) ? FILE_GENERATED
                                                                             : FILE_OTHER;
}

// A large library asks for each of its headers many times.
static FileState state_of(HeaderSearch *search, const char *path) {
    Hash key = hash_string(HASH_START, path);
    size_t state;
    if (!hash_index_find(&search->states, key, &state))
        hash_index_put(&search->states, key, state = read_state(path));
    return state;
}

// `first_folder` may be NULL.
static bool add_header(HeaderSearch *search, const char *first_folder, const char *name,
                       Include *include) {
    const IncludeOptions *options = search->options;
    bool knows_generated = options->rules != LEX_AS_0_1_0;
    bool is_named_so = knows_generated && strcasestr(path_name(name), GENERATED_NAME_PART);
    for (int i = first_folder ? -1 : 0, count = options->folders.count; i <= count; i++) {
        IncludeFolder folder = {first_folder, false};
        if (i == count) folder.path = path_folder(search->arena, options->source);
        if (i >= 0 && i < count) folder = options->folders.items[i];
        const char *path = path_join(search->arena, folder.path, name);
        FileState state = state_of(search, path);
        if (state == FILE_MISSING) continue;
        include->is_generated =
            state == FILE_EMPTY ? is_named_so : state == FILE_GENERATED && knows_generated;
        if (include->is_generated) return true;
        include->is_system = folder.is_system && *name != '/';
        if (!include->is_system || options->reads_system_headers)
            return add_file(search, path, &include->file);
        search->skipped_system_headers = true;
        return true;
    }
    include->is_generated = is_named_so;
    return true;
}

// Does nothing unless the operand begins with "name" or <name>.
static bool add_operand(HeaderSearch *search, const char *folder, Include *include) {
    const char *open = include->operand;
    if (*open != '"' && *open != '<') return true;
    int length = (int)strcspn(open + 1, *open == '"' ? "\"\n" : ">\n");
    if (strspn(open + 1 + length, "\">")) include->length = length + 2;
    return add_header(search, *open == '"' ? folder : NULL,
                      arena_format(search->arena, "%.*s", length, open + 1), include);
}

static bool follow_includes(HeaderSearch *search, const char *folder, CTokens line) {
    for (const CToken *at = line.start; at < line.end; at++) {
        if (!c_token_is(at, "#")) continue;
        bool is_next = c_token_is(++at, "include_next");
        if (!is_next && !c_token_is(at, "include")) continue;
        Include include = {.line = at[-1].line, .is_directive = at - 1 == line.start, .file = -1};
        include.operand = (++at)->source;
        bool is_number = isdigit((unsigned char)*at->text) && !strchr(at->text, '"');
        search->has_include_of_macro |= at->kind == C_WORD || is_number; // as fingerprints expect
        if (!add_operand(search, folder, &include)) return false;
        if (is_next) include.length = 0;
        LIST_PUSH(search->includes, include);
    }
    return true;
}

static void note_defines(HeaderSearch *search, const char *folder, CTokens line) {
    for (const CToken *at = line.start; at + 3 < line.end; at++) {
        if (!c_token_is(at, "#") || !c_token_is(++at, "define")) continue;
        at += 2;
        LIST_PUSH(search->macro_values, (MacroValue){folder, at->source});
    }
}

static bool scan_file(HeaderSearch *search, size_t file) {
    Arena scratch = {0};
    const char *folder = path_folder(search->arena, search->files.items[file].path);
    Lexer *lexer = lexer_open(&scratch, search->files.items[file].text, search->options->rules);
    bool ok = true;
    search->includes.count = 0;
    for (CTokens line; ok && lexer_next_line(lexer, &line);) {
        ok = follow_includes(search, folder, line);
        note_defines(search, folder, line);
    }
    arena_free(&scratch);
    search->files.items[file].include_count = search->includes.count;
    search->files.items[file].includes =
        arena_copy(search->arena, search->includes.items, search->includes.count * sizeof(Include));
    return ok;
}

// Which macro an #include MACRO means is not worked out: any that names a header will do.
static bool follow_macros(HeaderSearch *search) {
    const char *folder = path_folder(search->arena, search->options->source);
    for (size_t i = 0; i < search->options->macro_values.count; i++)
        LIST_PUSH(search->macro_values,
                  (MacroValue){folder, search->options->macro_values.items[i]});
    for (size_t i = 0; i < search->macro_values.count; i++) {
        MacroValue macro = search->macro_values.items[i];
        if (!add_operand(search, macro.folder, &(Include){.operand = macro.value})) return false;
    }
    search->macro_values.count = 0;
    return true;
}

// Scans the files from `first` on, and those that they bring.
static bool scan_files(HeaderSearch *search, size_t first) {
    search->macro_values.count = 0;
    for (size_t file = first; file < search->files.count; file++)
        if (!scan_file(search, file) || (file + 1 == search->files.count &&
                                         search->has_include_of_macro && !follow_macros(search)))
            return false;
    return true;
}

bool includes_read(Arena *arena, const IncludeOptions *options, SourceFiles *found, Error *error) {
    HeaderSearch search = {.arena = arena, .error = error, .options = options};
    bool ok = add_file(&search, options->source, &(int){0});
    for (size_t i = 0; ok && i < options->pre_includes.count; i++)
        ok = add_header(&search, ".", options->pre_includes.items[i], &(Include){0});
    ok = ok && scan_files(&search, 0);
    int device_count = search.files.count;
    if (ok && options->host_source)
        ok =
            add_file(&search, options->host_source, &(int){0}) && scan_files(&search, device_count);
    *found = (SourceFiles){arena_adopt(arena, search.files.items, free), search.files.count,
                           device_count, search.skipped_system_headers};
    hash_index_free(&search.positions);
    hash_index_free(&search.states);
    free(search.includes.items);
    free(search.macro_values.items);
    return ok;
}

int source_files_find(Arena *arena, const SourceFile *files, int count, const char *path) {
    const char *real_path = path_real(arena, path);
    for (int i = 0; real_path && i < count; i++)
        if (strcmp(files[i].real_path, real_path) == 0) return i;
    return 0;
}
