// What is kept here goes into committed fingerprints, so keeping more or less makes configs stale.
#include "source/reach.h"

#include <ctype.h>
#include <stdlib.h>

#include "source/standard_names.h"

// The language and the standard libraries look for these among the user's functions.
static const char IMPLICIT_NAMES[] =
    "begin end get swap iter_swap iter_move min max abs sqrt malloc free memcpy memset printf";
static const char *const LIBRARY_NAMESPACES[] = {"std",    "cuda",   "cub",
                                                 "thrust", "nvcuda", "cooperative_groups"};

enum { LONGEST_PASTED_NAME = 256 };

typedef struct {
    Arena *arena;
    const ReachOptions *options;
    DeviceParts device_parts;
    KeptCode result;
    HashIndex words;     // in what is kept
    LIST(int) unscanned; // kept pieces whose words are not yet among those
    bool is_in_doubt;    // of where declarations end, or of what a name means

    // By file.
    bool *is_visited, *includes_library, *is_fragment;
    LIST(int) macros; // those defined since the last #include of a library
    bool has_unknown_library;
} ReachSearch;

static bool has_word(const ReachSearch *search, const char *word, size_t length) {
    return hash_index_find(&search->words, hash_bytes(HASH_START, word, length), &(size_t){0});
}

static void add_word(ReachSearch *search, const char *word, size_t length) {
    hash_index_put(&search->words, hash_bytes(HASH_START, word, length), 0);
}

static void add_words_of_string(ReachSearch *search, const char *text) {
    for (const char *at = text; *at;) {
        size_t length = 0;
        while (is_word_character(at[length])) length++;
        add_word(search, at, length);
        search->is_in_doubt |= starts_with(at, "_Z"); // a mangled name
        if (!length) length = at[0] == '\\' && at[1] ? 2 : 1;
        at += length;
    }
}

static void add_tokens(ReachSearch *search, CTokens tokens, bool reads_strings) {
    for (const CToken *at = tokens.start; at < tokens.end; at++) {
        if (at->kind == C_WORD || isdigit((unsigned char)*at->text))
            add_word(search, at->text, strlen(at->text));
        else if (at->kind == C_LITERAL && reads_strings)
            add_words_of_string(search, at->text);
    }
}

static void add_text(Arena *arena, ReachSearch *search, const char *text) {
    Lexer *lexer = lexer_open(arena, text, LEX_STANDARD);
    for (CTokens line; lexer_next_line(lexer, &line);) {
        add_tokens(search, line, true);
        line.start += line.start->in_directive;
        search->result.traits |= traits_in(search->result.pieces.vocabulary, line);
    }
}

// With ##, a name can be put together from other words and from numbers.
static bool is_reached(const ReachSearch *search, const char *name) {
    size_t length = strlen(name);
    if (has_word(search, name, length)) return true;
    if (!((search->result.traits | search->result.macro_traits) & TRAIT_PASTES)) return false;
    if (length > LONGEST_PASTED_NAME) return true;
    bool can_end[LONGEST_PASTED_NAME + 1] = {true};
    for (size_t from = 0; from < length; from++) {
        if (!can_end[from]) continue;
        can_end[from + 1] |= isdigit((unsigned char)name[from]) != 0;
        for (size_t to = from + 1; to <= length; to++)
            can_end[to] |= has_word(search, name + from, to - from);
    }
    return can_end[length];
}

static void keep(ReachSearch *search, int piece) {
    if (piece == NO_PIECE || search->result.is_kept[piece]) return;
    search->result.is_kept[piece] = true;
    LIST_PUSH(search->unscanned, piece);
}

static void scan_tokens(ReachSearch *search, const Piece *piece, CTokens tokens) {
    const Declared *declared = &piece->declared;
    if (tokens.start->in_directive) tokens = piece_operands(piece);
    Traits traits = traits_in(search->result.pieces.vocabulary, tokens);
    *(piece->kind == PIECE_MACRO ? &search->result.macro_traits : &search->result.traits) |= traits;
    bool is_device_variable = declared->kind == DECLARES_VARIABLE &&
                              declared->specifiers & TRAIT_DEVICE && !declared->is_unclear &&
                              !declared->members.start;
    for (int i = 0; is_device_variable && i < declared->name_count; i++) {
        const CToken *name = declared->names[i].token;
        if (!declared->names[i].is_certain || name < tokens.start || name >= tokens.end) continue;
        // Declaring it is no use of it.
        add_tokens(search, (CTokens){tokens.start, name}, traits & TRAIT_NAMES_IN_STRINGS);
        tokens.start = name + 1;
    }
    add_tokens(search, tokens, piece->kind == PIECE_MACRO || traits & TRAIT_NAMES_IN_STRINGS);
}

static bool is_within(TokenRuns runs, const CToken *token) {
    for (int i = 0; i < runs.count; i++)
        if (token >= runs.items[i].start && token <= runs.items[i].end) return true;
    return false;
}

static void scan(ReachSearch *search, int position) {
    const Pieces *pieces = &search->result.pieces;
    const Piece *piece = &pieces->items[position];
    search->result.is_file_kept[piece->file] = true;
    keep(search, piece->scope);
    keep(search, piece->conditional);
    keep(search, piece->partner);
    TokenRuns runs = {1, &piece->tokens};
    if (!search->options->runs_host_code && !search->is_fragment[piece->file])
        runs = device_parts_of(search->arena, &search->device_parts, piece);
    search->result.counted[position] = runs;
    for (int i = position + 1; i < pieces->count && pieces->items[i].holder == position; i++)
        if (is_within(runs, piece->tokens.start + pieces->items[i].offset)) keep(search, i);
    if (piece->kind == PIECE_INCLUDE && piece->include->length) return;
    for (int i = 0; i < runs.count; i++) scan_tokens(search, piece, runs.items[i]);
}

// Each use of __COUNTER__ moves the later ones.
static bool keeps_all(const ReachSearch *search) {
    return search->is_in_doubt || search->result.traits & TRAIT_COUNTER;
}

static bool is_needed(const ReachSearch *search, const Piece *piece) {
    const KeptCode *reach = &search->result;
    if (keeps_all(search)) return true;
    if (piece->kind == PIECE_MACRO) return is_reached(search, piece->tokens.start[2].text);
    if (piece->kind == PIECE_PRAGMA_ONCE) return reach->is_file_kept[piece->file];
    if (piece->kind == PIECE_INCLUDE)
        return piece->include->file >= 0 && reach->is_file_kept[piece->include->file];
    for (int i = 0; i < piece->declared.name_count; i++)
        if (is_reached(search, piece->declared.names[i].token->text)) return true;
    return false;
}

static bool is_in_library_namespace(const Pieces *pieces, const Piece *piece) {
    for (int scope = piece->scope; scope != NO_PIECE; scope = pieces->items[scope].scope)
        if (c_token_is_any(pieces->items[scope].tokens.start + 1, LIBRARY_NAMESPACES,
                           LENGTH(LIBRARY_NAMESPACES)))
            return true;
    return false;
}

// A library's macros and templates can use the user's names. Standard ones use only a few, and
// those that are reserved for them.
static bool library_may_use(const ReachSearch *search, const Piece *piece) {
    const Declared *declared = &piece->declared;
    if (search->options->ignores_libraries || declared->specifiers & TRAIT_KERNEL) return false;
    if (piece->kind == PIECE_MACRO)
        return search->has_unknown_library || macro_configures_toolkit(piece->tokens.start[2].text);
    if (declared->is_host_only && !search->options->runs_host_code) return false;
    for (int i = 0; i < declared->name_count; i++) {
        const CToken *name = declared->names[i].token;
        if (starts_with(name->text, "__")) return true;
        if (c_token_is(name, "main") && declared->is_host_only) return false;
    }
    return search->has_unknown_library || is_in_library_namespace(&search->result.pieces, piece);
}

static bool matters_unnamed(const ReachSearch *search, const Piece *piece) {
    const Pieces *pieces = &search->result.pieces;
    const Declared *declared = &piece->declared;
    if (search->is_fragment[piece->file] || declared->is_unclear ||
        piece->kind == PIECE_OTHER_DIRECTIVE)
        return true;
    if (piece->kind == PIECE_MACRO) return library_may_use(search, piece);
    if (piece->kind != PIECE_DECLARATION) return false;
    // A device variable moves the others, and with them the addresses in the kernel's code.
    return (declared->kind != DECLARES_FUNCTION && declared->specifiers & TRAIT_DEVICE) ||
           (declared->may_run_at_start && search->options->runs_host_code) ||
           traits_in(pieces->vocabulary, piece->tokens) & TRAIT_ACTS_OUTSIDE ||
           library_may_use(search, piece);
}

// Any macro that is defined before a library is included may configure it.
static void note_library(ReachSearch *search, int file) {
    search->includes_library[file] = true;
    for (size_t i = 0; i < search->macros.count && !search->options->ignores_libraries; i++)
        keep(search, search->macros.items[i]);
    search->macros.count = 0;
}

// Goes through the includes as the preprocessor would. A file that is included inside a
// declaration is a fragment: what seem to be declarations in it may be statements or members.
static void visit(ReachSearch *search, int file, bool is_fragment) {
    if (search->is_visited[file] && (search->is_fragment[file] || !is_fragment)) return;
    search->is_visited[file] = true;
    search->is_fragment[file] = is_fragment;
    const Pieces *pieces = &search->result.pieces;
    for (int i = pieces->first[file]; i < pieces->first[file + 1]; i++) {
        const Piece *piece = &pieces->items[i];
        if (piece->kind == PIECE_MACRO) LIST_PUSH(search->macros, i);
        if (piece->kind != PIECE_INCLUDE) continue;
        int header = piece->include->file;
        search->is_in_doubt |= !piece->include->length && !search->options->ignores_libraries;
        if (header >= 0) {
            visit(search, header, is_fragment || piece->holder != NO_PIECE);
        } else {
            search->has_unknown_library |= !names_standard_header(piece->include);
            keep(search, i);
        }
        if (header < 0 || search->includes_library[header]) note_library(search, file);
    }
}

// Returns false if the compiler may read other files too.
static bool copy_included(const SourceFile *files, int file, SourceFile *copies) {
    if (copies[file].text) return true;
    copies[file] = files[file];
    bool is_complete = true;
    for (int i = 0; i < files[file].include_count; i++) {
        Include include = files[file].includes[i];
        if (!include.is_directive) continue;
        is_complete &= include.length > 0;
        if (include.file >= 0) is_complete &= copy_included(files, include.file, copies);
    }
    return is_complete;
}

static ReachSearch start_search(Arena *arena, const ReachOptions *options) {
    int count = options->file_count;
    SourceFile *included = arena_allocate(arena, count, sizeof *included);
    bool reads_any_file =
        !copy_included(options->files, options->main_file, included) || options->has_pre_includes;
    Pieces pieces =
        pieces_read(arena, reads_any_file ? options->files : included, count, options->macros);
    return (ReachSearch){
        .arena = arena,
        .options = options,
        .result.pieces = pieces,
        .result.is_kept = arena_allocate(arena, pieces.count, sizeof(bool)),
        .result.counted = arena_allocate(arena, pieces.count, sizeof(TokenRuns)),
        .result.is_file_kept = memset(arena_allocate(arena, count, 1), reads_any_file, count),
        .is_in_doubt = pieces.is_unreliable,
        .is_visited = arena_allocate(arena, count, sizeof(bool)),
        .includes_library = arena_allocate(arena, count, sizeof(bool)),
        .is_fragment = arena_allocate(arena, count, sizeof(bool)),
        .has_unknown_library = options->has_pre_includes,
    };
}

// The caller frees the words.
static ReachSearch run_search(Arena *arena, const ReachOptions *options) {
    ReachSearch search = start_search(arena, options);
    const Pieces *pieces = &search.result.pieces;
    add_text(arena, &search, IMPLICIT_NAMES);
    add_text(arena, &search, options->roots);
    add_text(arena, &search, options->macros);
    visit(&search, options->main_file, false);
    for (int file = 0; file < options->file_count; file++) visit(&search, file, false);
    for (int i = 0; i < pieces->count; i++)
        if (matters_unnamed(&search, &pieces->items[i])) keep(&search, i);

    search.device_parts = device_parts_open(pieces, search.has_unknown_library);
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (int i = pieces->count; i-- > 0;) { // backwards, since code uses what is above it
            if (!search.result.is_kept[i] && is_needed(&search, &pieces->items[i]))
                keep(&search, i);
            has_grown |= search.unscanned.count > 0;
            while (search.unscanned.count)
                scan(&search, search.unscanned.items[--search.unscanned.count]);
        }
    }
    for (int i = 0; keeps_all(&search) && i < pieces->count; i++)
        search.result.counted[i] = (TokenRuns){1, &pieces->items[i].tokens};
    device_parts_close(&search.device_parts);
    free(search.unscanned.items);
    free(search.macros.items);
    return search;
}

KeptCode reach_find(Arena *arena, const ReachOptions *options) {
    ReachSearch search = run_search(arena, options);
    hash_index_free(&search.words);
    return search.result;
}

bool reach_may_use(const ReachOptions *options, const char *name) {
    Arena arena = {0};
    ReachSearch search = run_search(&arena, options);
    const char *colon = strrchr(name, ':');
    bool may_use = is_reached(&search, colon ? colon + 1 : name);
    hash_index_free(&search.words);
    arena_free(&arena);
    return may_use;
}
