#include "source/device_parts.h"

#include <stdlib.h>

static Hash key_of(const CToken *word) {
    return hash_string(HASH_START, word->text);
}

static bool is_host_function(const DeviceParts *parts, const Declared *declared) {
    return declared->is_plain_host_function &&
           !(declared->has_named_type && parts->has_unknown_library);
}

DeviceParts device_parts_open(const Pieces *pieces, bool has_unknown_library) {
    DeviceParts parts = {pieces, .has_unknown_library = has_unknown_library};
    for (const Piece *piece = pieces->items; piece < pieces->items + pieces->count; piece++) {
        const Declared *declared = &piece->declared;
        CTokens tokens = piece->tokens;
        if (declared->body.start && !declared->is_unclear) continue;
        if (is_host_function(&parts, declared)) continue;
        if (declared->kind != DECLARES_FUNCTION &&
            !(traits_in(pieces->vocabulary, tokens) & (TRAIT_DEVICE | TRAIT_KERNEL)))
            continue;
        for (const CToken *at = tokens.start; at < tokens.end; at++)
            if (at->kind == C_WORD) hash_index_put(&parts.device_names, key_of(at), 0);
    }
    return parts;
}

void device_parts_close(DeviceParts *parts) {
    hash_index_free(&parts->device_names);
}

static bool has_host_body(const DeviceParts *parts, const Declared *function, bool is_method) {
    if (!function->body.start || !is_host_function(parts, function) ||
        traits_in(parts->pieces->vocabulary, function->body) & TRAIT_ACTS_OUTSIDE)
        return false;
    for (int i = 0; !is_method && i < function->name_count; i++)
        if (hash_index_find(&parts->device_names, key_of(function->names[i].token), &(size_t){0}))
            return false;
    return true;
}

TokenRuns device_parts_of(Arena *arena, const DeviceParts *parts, const Piece *piece) {
    const Vocabulary *vocabulary = parts->pieces->vocabulary;
    const Declared *declared = &piece->declared;
    LIST(CTokens) runs = {0};
    const CToken *from = piece->tokens.start;
    if (has_host_body(parts, declared, false)) {
        LIST_PUSH(runs, (CTokens){from, declared->body.start});
        from = declared->body.end;
    }
    for (CTokens members = declared->members;
         !declared->is_unclear && members.start < members.end;) {
        Declared member = declared_read(arena, vocabulary, pieces_take_member(vocabulary, &members),
                                        declared->names->token);
        if (!has_host_body(parts, &member, true)) continue;
        LIST_PUSH(runs, (CTokens){from, member.body.start});
        from = member.body.end;
    }
    LIST_PUSH(runs, (CTokens){from, piece->tokens.end});
    TokenRuns result = {(int)runs.count,
                        arena_copy(arena, runs.items, runs.count * sizeof(CTokens))};
    free(runs.items);
    return result;
}
