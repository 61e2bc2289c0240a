#include "source/own_header.h"

#include <stdlib.h>

#include "source/header_names.h"
#include "source/header_users.h"
#include "source/standard_names.h"

static bool is_missing(const Include *include) {
    return include->is_directive && include->length && *include->operand == '"' &&
           include->file < 0 && !include->is_system && !include->is_generated &&
           !names_standard_header(include);
}

static void count_includes(const SourceFiles *sources, int *generated, int *missing) {
    for (const SourceFile *file = sources->files; file < sources->files + sources->count; file++) {
        for (int i = 0; i < file->include_count; i++) {
            *generated += file->includes[i].is_generated;
            *missing += is_missing(&file->includes[i]);
        }
    }
}

// The source uses the header's names, so if just one header is missing, it is that one.
static const char *choose_missing(Arena *arena, const Pieces *pieces) {
    LIST(const char *) names = {0};
    for (int i = 0; i < pieces->count; i++) {
        const Include *include = pieces->items[i].include;
        if (!include || !is_missing(include)) continue;
        const char *name = arena_format(arena, "%.*s", include->length, include->operand);
        if (name_index(name, names.items, names.count) < 0) LIST_PUSH(names, name);
    }
    for (int i = 0; names.count == 1 && i < pieces->count; i++) {
        Include *include = (Include *)pieces->items[i].include;
        if (include && is_missing(include)) include->is_generated = true;
    }
    Text list = {0};
    for (size_t i = 0; i < names.count; i++)
        text_printf(&list, "%s%s", !i ? "" : i + 1 < names.count ? ", " : " and ", names.items[i]);
    free(names.items);
    const char *listed = text_finish(&list, arena);
    return names.count < 2
               ? NULL
               : arena_format(arena,
                              "; %s are missing, and tune cannot tell which one `tune "
                              "header` writes: put \"" GENERATED_NAME_PART "\" in that one's name",
                              listed);
}

static void blank(char *text, const char *original, const char *from, const char *to) {
    for (const char *at = from; at < to; at++)
        if (*at != '\n') text[at - original] = ' ';
}

// Directives inside removed code stay, since an #if or a #define reaches past it.
static void blank_file(Arena *arena, const Pieces *pieces, const HeaderUsers *users, int position,
                       SourceFile *file) {
    char *text = arena_string(arena, file->text);
    for (size_t i = 0; i < users->count; i++) {
        CTokens tokens = users->items[i].tokens;
        if (users->items[i].file == position)
            blank(text, file->text, tokens.start->source, tokens.end->source);
    }
    for (int i = pieces->first[position]; i < pieces->first[position + 1]; i++) {
        const Piece *piece = &pieces->items[i];
        const char *from = piece->tokens.start->source, *to = piece->tokens.end->source;
        bool is_part_of_code =
            piece->kind == PIECE_LOOP_PRAGMA || (piece->include && piece->holder != NO_PIECE);
        if (piece->include && piece->include->is_generated)
            blank(text, file->text, from, to);
        else if (piece->tokens.start->in_directive && !is_part_of_code)
            memcpy(text + (from - file->text), from, to - from);
    }

    Include *includes = arena_allocate(arena, file->include_count, sizeof *includes);
    int count = 0;
    for (int i = 0; i < file->include_count; i++) {
        includes[count] = file->includes[i];
        includes[count].operand = text + (file->includes[i].operand - file->text);
        count += *includes[count].operand != ' ';
    }
    file->text = text;
    file->includes = includes;
    file->include_count = count;
}

bool own_header_remove(Arena *arena, const OwnHeaderOptions *options, SourceFiles *sources,
                       const char **advice, Error *error) {
    int generated = 0, missing = 0;
    count_includes(sources, &generated, &missing);
    if (!generated && !missing) return true;

    Arena scratch = {0};
    Pieces pieces = pieces_read(&scratch, sources->files, sources->count, options->macros);
    HashIndex names = {0};
    bool needs_header = header_names_find(&pieces, options->spec_path, &names), ok = true;
    if (!generated && needs_header) *advice = choose_missing(arena, &pieces);
    if (generated || (needs_header && !*advice)) {
        HeaderUsers users = {0};
        ok = header_users_find(&pieces, sources->files, options->host_function, &names, &users,
                               error);
        for (int i = 0; ok && i < sources->count; i++)
            blank_file(arena, &pieces, &users, i, &sources->files[i]);
        free(users.items);
    }
    hash_index_free(&names);
    arena_free(&scratch);
    return ok;
}
