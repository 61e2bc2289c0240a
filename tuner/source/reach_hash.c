// This goes into committed fingerprints, so what is hashed, and in which order, is a stored format.
#include "source/reach_hash.h"

static Hash hash_number(Hash hash, const char *meaning, int number) {
    return hash_string(hash, label_format("\n%s %d", meaning, number).text);
}

// Compilers differ on whether a backslash with blanks after it joins two lines.
static bool has_loose_splice(const char *text) {
    for (const char *at = text; (at = strchr(at, '\\')); at++) {
        size_t blanks = strspn(at + 1, " \t\f\v");
        if (blanks && at[1 + blanks] == '\n') return true;
    }
    return false;
}

static Hash hash_tokens(Hash hash, const KeptCode *reach, const Piece *piece, CTokens tokens) {
    bool is_macro = piece->kind == PIECE_MACRO, is_directive = tokens.start->in_directive;
    Traits traits = is_macro ? reach->traits & TRAIT_QUOTES
                             : traits_in(reach->pieces.vocabulary,
                                         (CTokens){tokens.start + is_directive, tokens.end});
    // Nothing says which macro a pasted name is, or where a default argument is used.
    bool sees_lines = traits & TRAIT_LINE || reach->traits & TRAIT_CALLER_LINE ||
                      (traits & TRAIT_PASTES && reach->macro_traits & TRAIT_LINE) ||
                      (is_directive && c_token_is(tokens.start + 1, "line"));
    for (const CToken *at = tokens.start; at < tokens.end; at++) {
        hash = hash_string(hash, at->text);
        if (sees_lines) hash = hash_number(hash, "line", at->line);
        if (traits & TRAIT_QUOTES && at > tokens.start)
            hash = hash_number(hash, "space", at->follows_space || at->line != at[-1].line);
    }
    // `#define F(x)` and `#define F (x)` have the same tokens.
    if (is_macro) hash = hash_number(hash, "body", (int)(macro_body(tokens).start - tokens.start));
    return hash_string(hash, "");
}

static Hash hash_piece(Hash hash, const KeptCode *reach, const int *file_numbers, int position) {
    const Piece *piece = &reach->pieces.items[position];
    if (piece->holder != NO_PIECE && reach->is_kept[piece->holder])
        hash = hash_number(hash, "after", piece->offset);
    const Include *include = piece->include;
    if (!include || !include->length) {
        TokenRuns runs = reach->counted[position];
        for (int i = 0; i < runs.count; i++) hash = hash_tokens(hash, reach, piece, runs.items[i]);
        return hash;
    }
    if (include->file >= 0) return hash_number(hash, "include", file_numbers[include->file]);
    return hash_bytes(hash_number(hash, "library", include->length), include->operand,
                      include->length);
}

Hash reach_hash(const ReachOptions *options) {
    Arena arena = {0};
    KeptCode reach = reach_find(&arena, options);
    int *file_numbers = arena_allocate(&arena, options->file_count, sizeof *file_numbers);
    for (int file = 0, count = 0; file < options->file_count; file++)
        if (reach.is_file_kept[file]) file_numbers[file] = ++count;

    Hash hash = hash_number(HASH_START, "main", file_numbers[options->main_file]);
    for (int file = 0; file < options->file_count; file++) {
        if (!reach.is_file_kept[file]) continue;
        hash = hash_number(hash, "file", file_numbers[file]);
        if (has_loose_splice(options->files[file].text))
            hash = hash_string(hash, options->files[file].text);
        for (int i = reach.pieces.first[file]; i < reach.pieces.first[file + 1]; i++)
            if (reach.is_kept[i]) hash = hash_piece(hash, &reach, file_numbers, i);
    }
    arena_free(&arena);
    return hash;
}
