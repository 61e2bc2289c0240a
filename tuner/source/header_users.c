#include "source/header_users.h"

#include <stdlib.h>

#include "source/header_names.h"

typedef struct {
    const Pieces *pieces;
    const SourceFile *files;
    const char *host_function;
    HashIndex *names;
    HeaderUsers *users;
    Error *error;
    Arena arena;
    const CToken **causes;      // by piece: the name through which it depends on the header
    const CToken **file_causes; // the same, for a file that is included under such an #if
    bool has_grown;
} UserSearch;

static NameUses uses_of(const UserSearch *search, const CToken *word) {
    size_t uses = 0;
    hash_index_find(search->names, hash_bytes(HASH_START, word->text, strlen(word->text)), &uses);
    return uses;
}

static void add_name(UserSearch *search, const CToken *word, NameUses uses) {
    NameUses known = uses_of(search, word);
    search->has_grown |= (uses & ~known) != 0;
    hash_index_put(search->names, hash_bytes(HASH_START, word->text, strlen(word->text)),
                   known | uses);
}

static bool has_own_variable(const UserSearch *search, CTokens tokens, const CToken *word) {
    for (const CToken *at = tokens.start; at < tokens.end; at++)
        if (c_token_is(at, word->text) && !c_token_is(at + 1, "(") &&
            follows_type(search->pieces->vocabulary, tokens.start, at))
            return true;
    return false;
}

// A name among `tokens` that depends on the header, if possible one that device code can use too.
static const CToken *find_use(const UserSearch *search, CTokens tokens, bool is_device_code) {
    const CToken *found = NULL;
    for (const CToken *at = tokens.start; at < tokens.end; at++) {
        NameUses uses = at->kind == C_WORD ? uses_of(search, at) : 0;
        if (!uses) continue;
        if (at > tokens.start && (c_token_is(at - 1, ".") || c_token_is(at - 1, "->"))) {
            if (uses & USED_AS_MEMBER && !is_device_code) found = at;
        } else if (!has_own_variable(search, tokens, at)) {
            if (uses & USED_BY_DEVICE) return at;
            if (!is_device_code) found = at;
        }
    }
    return found;
}

static bool asks_for_header(const Pieces *pieces, const CToken *at) {
    if (!c_token_is(at, "__has_include") || !c_token_is(at + 1, "(")) return false;
    for (int i = 0; i < pieces->count; i++) {
        const Include *include = pieces->items[i].include;
        if (include && include->is_generated &&
            strncmp(at[2].source, include->operand, include->length) == 0)
            return true;
    }
    return false;
}

static void examine_conditional(UserSearch *search, int position) {
    const Piece *pieces = search->pieces->items;
    CTokens condition = piece_operands(&pieces[position]);
    const CToken *cause = find_use(search, condition, true);
    for (const CToken *at = condition.start; !cause && at < condition.end; at++)
        if (asks_for_header(search->pieces, at)) cause = at;
    for (int line = position; cause && !search->causes[line]; line = pieces[line].partner) {
        search->causes[line] = cause;
        search->has_grown = true;
    }
}

static const CToken *enclosing_cause(const UserSearch *search, const Piece *piece) {
    for (int at = piece->conditional; at != NO_PIECE; at = search->pieces->items[at].conditional)
        if (search->causes[at]) return search->causes[at];
    return search->file_causes[piece->file];
}

// An #if among `tokens`, which are of the declaration at `position`, that depends on the header.
static const CToken *inner_cause(const UserSearch *search, int position, CTokens tokens) {
    const Piece *pieces = search->pieces->items;
    for (int i = position + 1; i < search->pieces->count && pieces[i].holder == position; i++) {
        const char *at = pieces[i].tokens.start->source;
        if (pieces[i].kind == PIECE_CONDITIONAL && search->causes[i] && at > tokens.start->source &&
            at < tokens.end->source)
            return search->causes[i];
    }
    return NULL;
}

static const CToken *find_cause(const UserSearch *search, int position, CTokens tokens,
                                bool is_device_code) {
    const CToken *cause = inner_cause(search, position, tokens);
    return cause ? cause : find_use(search, tokens, is_device_code);
}

static bool refuse(const UserSearch *search, const Piece *piece, const CToken *cause,
                   const char *subject) {
    bool is_inside = cause >= piece->tokens.start && cause < piece->tokens.end;
    return FAIL(search->error,
                "%s:%d: %s depends, through '%s', on the header that `tune header` writes. That "
                "header comes from tuning, so only the code that launches a kernel can use it; "
                "pass the value as an argument, or make it a param",
                search->files[piece->file].path, (is_inside ? cause : piece->tokens.start)->line,
                subject, cause->text);
}

static void add_user(UserSearch *search, int file, CTokens tokens) {
    for (size_t i = 0; i < search->users->count; i++)
        if (search->users->items[i].tokens.start == tokens.start) return;
    LIST_PUSH(*search->users, (HeaderUser){file, tokens});
}

// A class that kernels use may have a method that launches them. Removing one that is neither a
// constructor nor virtual changes nothing else. Returns the cause of a member that cannot go.
static const CToken *remove_methods(UserSearch *search, int position, bool is_device_code) {
    const Piece *piece = &search->pieces->items[position];
    const Vocabulary *vocabulary = search->pieces->vocabulary;
    CTokens members = piece->declared.members;
    const CToken *cause =
        find_cause(search, position, (CTokens){piece->tokens.start, members.start}, is_device_code);
    while (!cause && members.start < members.end) {
        CTokens tokens = pieces_take_member(vocabulary, &members);
        Declared member = declared_read(&search->arena, vocabulary, tokens, NULL);
        bool can_go = member.kind == DECLARES_FUNCTION && member.is_host_only &&
                      !member.is_unclear && !c_tokens_find(tokens, "override");
        cause = find_cause(search, position, tokens, is_device_code && !can_go);
        if (!cause || !can_go) continue;
        add_user(search, piece->file, tokens);
        add_name(search, member.names[member.name_count - 1].token, USED_BY_HOST | USED_AS_MEMBER);
        cause = NULL;
    }
    return cause;
}

static bool examine_declaration(UserSearch *search, int position) {
    const Piece *piece = &search->pieces->items[position];
    const Declared *declared = &piece->declared;
    // A host function may hold a __device__ lambda, and a class may hold __device__ methods.
    Traits traits = declared->body.start || declared->is_host_only
                        ? declared->specifiers
                        : traits_in(search->pieces->vocabulary, piece->tokens);
    bool is_device_code = traits & (TRAIT_KERNEL | TRAIT_DEVICE);
    const CToken *cause = enclosing_cause(search, piece);
    if (!cause)
        cause = declared->members.start && declared->kind == DECLARES_TYPE
                    ? remove_methods(search, position, is_device_code)
                    : find_cause(search, position, piece->tokens, is_device_code);
    if (!cause) return true;
    if (is_device_code) return refuse(search, piece, cause, "device code");

    search->causes[position] = cause;
    add_user(search, piece->file, piece->tokens);
    bool is_sure = cause->in_directive || uses_of(search, cause) & USED_BY_DEVICE;
    for (int i = 0; i < declared->name_count; i++) {
        const CToken *name = declared->names[i].token;
        if (!declared->names[i].is_certain) continue;
        const char *reference = search->host_function,
                   *colon = reference ? strrchr(reference, ':') : NULL;
        if (reference && c_token_is(name, colon ? colon + 1 : reference))
            return refuse(search, piece, cause, "the reference");
        bool is_qualified = name > piece->tokens.start && c_token_is(name - 1, "::");
        add_name(search, name,
                 is_qualified                         ? USED_BY_HOST | USED_AS_MEMBER
                 : is_sure && !declared->is_host_only ? USED_BY_ANY_CODE
                                                      : USED_BY_HOST);
    }
    return true;
}

static bool examine(UserSearch *search, int position) {
    const Piece *piece = &search->pieces->items[position];
    const CToken *cause = enclosing_cause(search, piece);
    if (piece->kind == PIECE_DECLARATION) return examine_declaration(search, position);
    if (piece->kind == PIECE_CONDITIONAL) examine_conditional(search, position);
    if (piece->kind == PIECE_MACRO) {
        const CToken *use = find_use(search, piece_operands(piece), false);
        if (cause || use)
            add_name(search, piece->tokens.start + 2,
                     cause ? USED_BY_ANY_CODE : uses_of(search, use) & USED_BY_ANY_CODE);
    }
    int header = piece->include ? piece->include->file : -1;
    if (cause && header >= 0 && !search->file_causes[header]) {
        search->file_causes[header] = cause;
        search->has_grown = true;
    }
    return true;
}

bool header_users_find(const Pieces *pieces, const SourceFile *files, const char *host_function,
                       HashIndex *names, HeaderUsers *users, Error *error) {
    UserSearch search = {pieces, files, host_function, names, users, error, .has_grown = true};
    search.causes = arena_allocate(&search.arena, pieces->count, sizeof *search.causes);
    search.file_causes = arena_allocate(&search.arena, pieces->file_count, sizeof *search.causes);
    bool ok = true;
    while (ok && search.has_grown) {
        search.has_grown = false;
        for (int i = 0; ok && i < pieces->count; i++)
            if (!search.causes[i]) ok = examine(&search, i);
    }
    arena_free(&search.arena);
    return ok;
}
