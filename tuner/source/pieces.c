#include "source/pieces.h"

#include <stdlib.h>

typedef struct {
    CTokens tokens;
    size_t position; // of the next token of code
} Directive;

typedef struct {
    CTokens code;
    size_t directive_count;
    const Directive *directives;
} LexedFile;

typedef LIST(Define) Defines;

static LexedFile lex_file(Arena *arena, const char *text, Defines *defines) {
    LIST(CToken) code = {0};
    LIST(Directive) directives = {0};
    Lexer *lexer = lexer_open(arena, text ? text : "", LEX_STANDARD);
    CTokens line;
    while (lexer_next_line(lexer, &line)) {
        size_t length = line.end - line.start;
        if (!line.start->in_directive) {
            for (size_t i = 0; i < length; i++) LIST_PUSH(code, line.start[i]);
            continue;
        }
        const CToken *copy = arena_copy(arena, line.start, (length + 1) * sizeof *copy);
        LIST_PUSH(directives, (Directive){{copy, copy + length}, code.count});
        if (length > 2 && c_token_is(copy + 1, "define") && copy[2].kind == C_WORD)
            LIST_PUSH(*defines, (Define){{copy, copy + length}, text});
    }
    for (int i = 0; i < 2; i++) LIST_PUSH(code, *line.end); // so that looking ahead is safe
    arena_adopt(arena, code.items, free);
    return (LexedFile){{code.items, code.items + code.count - 2},
                       directives.count,
                       arena_adopt(arena, directives.items, free)};
}

// Where a declaration has got to.
typedef struct {
    const CToken *start, *open; // `open` is its latest outermost bracket
    int depth;
} Progress;

// A macro that stands for whole declarations needs no semicolon.
static bool ends_macro_call(const Vocabulary *vocabulary, Progress progress, const CToken *at) {
    bool is_last =
        at == progress.start || (progress.open == progress.start + 1 && *at->text == ')');
    return is_last && progress.start->kind == C_WORD &&
           (at[1].kind == C_WORD || *at[1].text == '}') &&
           traits_of(vocabulary, progress.start) & TRAIT_STATEMENTS;
}

// Takes the next token, and returns whether it is the declaration's last.
static bool advance(const Vocabulary *vocabulary, Progress *progress, const CToken *at) {
    if (!progress->depth && c_token_nesting(at) > 0) progress->open = at;
    progress->depth += c_token_nesting(at);
    if (progress->depth) return progress->depth < 0;
    return c_token_is(at, ";") || ends_macro_call(vocabulary, *progress, at) ||
           (c_token_is(at, "}") && progress->open &&
            declaration_ends_at_brace(vocabulary, progress->start, progress->open, at));
}

CTokens pieces_take_member(const Vocabulary *vocabulary, CTokens *members) {
    static const char *const ACCESS[] = {"public", "protected", "private"};
    Progress progress = {.start = members->start};
    if (members->end - members->start > 1 && c_token_is_any(members->start, ACCESS, LENGTH(ACCESS)))
        members->start += 2;
    else
        while (members->start < members->end && !advance(vocabulary, &progress, members->start++))
            continue;
    return (CTokens){progress.start, members->start};
}

typedef struct {
    int first, last; // of its lines so far
    int depth;       // of brackets, at its start
} OpenConditional;

typedef struct {
    Arena *arena;
    const Vocabulary *vocabulary;
    LIST(Piece) pieces;
    bool is_unreliable;

    const SourceFile *source;
    int file, next_include, scope;
    LIST(OpenConditional) conditionals;
    int unfinished; // the declaration being read, or NO_PIECE
    Progress progress;
} Cutter;

static int add_piece(Cutter *cutter, PieceKind kind, CTokens tokens) {
    int position = (int)cutter->pieces.count;
    size_t depth = cutter->conditionals.count;
    LIST_PUSH(cutter->pieces,
              (Piece){kind, cutter->file, tokens, cutter->scope,
                      .conditional = depth ? cutter->conditionals.items[depth - 1].first : NO_PIECE,
                      .partner = position, .holder = cutter->unfinished});
    return position;
}

static PieceKind kind_of_directive(const CToken *keyword) {
    static const char *const LOOP_PRAGMAS[] = {"unroll", "nounroll", "ivdep", "simd"};
    if (starts_with(keyword->text, "if") || starts_with(keyword->text, "el") ||
        c_token_is(keyword, "endif"))
        return PIECE_CONDITIONAL;
    if (c_token_is(keyword, "define") || c_token_is(keyword, "undef")) return PIECE_MACRO;
    if (starts_with(keyword->text, "include")) return PIECE_INCLUDE;
    if (!c_token_is(keyword, "pragma")) return PIECE_OTHER_DIRECTIVE;
    if (c_token_is(keyword + 1, "once")) return PIECE_PRAGMA_ONCE;
    return c_token_is(keyword + 1, "omp") ||
                   c_token_is_any(keyword + 1, LOOP_PRAGMAS, LENGTH(LOOP_PRAGMAS))
               ? PIECE_LOOP_PRAGMA
               : PIECE_OTHER_DIRECTIVE;
}

static void link_conditional(Cutter *cutter, int position) {
    Piece *pieces = cutter->pieces.items;
    const CToken *keyword = pieces[position].tokens.start + 1;
    if (starts_with(keyword->text, "if")) {
        LIST_PUSH(cutter->conditionals,
                  (OpenConditional){position, position, cutter->progress.depth});
    } else if (!cutter->conditionals.count) {
        cutter->is_unreliable = true;
    } else {
        OpenConditional *open = &cutter->conditionals.items[cutter->conditionals.count - 1];
        pieces[position].partner = open->first;
        pieces[open->last].partner = position;
        open->last = position;
        cutter->is_unreliable |= cutter->progress.depth != open->depth;
        // What stands before the #if starts a declaration in each branch.
        int holder = pieces[open->first].holder;
        cutter->is_unreliable |=
            holder != NO_PIECE && holder != cutter->unfinished && !c_token_is(keyword, "endif");
        if (c_token_is(keyword, "endif"))
            cutter->conditionals.count--;
        else if (cutter->unfinished != NO_PIECE) // each branch may open the same brace
            cutter->progress.depth = open->depth;
    }
}

static const Include *find_include(Cutter *cutter, CTokens line) {
    const SourceFile *source = cutter->source;
    for (; cutter->next_include < source->include_count; cutter->next_include++) {
        const Include *include = &source->includes[cutter->next_include];
        if (include->operand >= line.start->source) return include;
    }
    return NULL;
}

static void add_directive(Cutter *cutter, CTokens line, const CToken *next) {
    PieceKind kind = kind_of_directive(line.start + 1);
    const Include *include = kind == PIECE_INCLUDE ? find_include(cutter, line) : NULL;
    bool is_misplaced = kind == PIECE_INCLUDE
                            ? !include || include->operand > line.end->source
                            : kind == PIECE_LOOP_PRAGMA && !cutter->progress.depth;
    int position = add_piece(cutter, is_misplaced ? PIECE_OTHER_DIRECTIVE : kind, line);
    Piece *piece = &cutter->pieces.items[position];
    if (!is_misplaced) piece->include = include;
    if (kind == PIECE_CONDITIONAL) link_conditional(cutter, position);
    if (piece->holder == NO_PIECE) return;
    piece->offset = (int)(next - cutter->progress.start);
    cutter->pieces.items[piece->holder].declared.is_unclear |=
        kind == PIECE_INCLUDE || (kind == PIECE_CONDITIONAL && !cutter->progress.depth);
}

static void finish_declaration(Cutter *cutter, const CToken *end) {
    Piece *piece = &cutter->pieces.items[cutter->unfinished];
    bool is_unclear = piece->declared.is_unclear;
    piece->tokens.end = end;
    if (piece->kind == PIECE_DECLARATION)
        piece->declared = declared_read(cutter->arena, cutter->vocabulary, piece->tokens, NULL);
    piece->declared.is_unclear |= is_unclear;
    cutter->is_unreliable |= cutter->progress.depth != 0;
    cutter->unfinished = NO_PIECE;
    cutter->progress = (Progress){0};
}

static void open_namespace(Cutter *cutter, const CToken *brace) {
    static const char *const USUAL_STARTS[] = {"namespace", "inline", "extern"};
    Piece *piece = &cutter->pieces.items[cutter->scope = cutter->unfinished];
    piece->kind = PIECE_NAMESPACE;
    piece->declared.is_unclear |=
        !c_token_is_any(piece->tokens.start, USUAL_STARTS, LENGTH(USUAL_STARTS)) ||
        c_tokens_find((CTokens){piece->tokens.start, brace}, "(");
    finish_declaration(cutter, brace + 1);
}

static void close_namespace(Cutter *cutter, const CToken *brace) {
    if (cutter->unfinished != NO_PIECE) finish_declaration(cutter, brace);
    int position = add_piece(cutter, PIECE_NAMESPACE, (CTokens){brace, brace + 1});
    Piece *pieces = cutter->pieces.items;
    cutter->is_unreliable |= cutter->scope == NO_PIECE;
    if (cutter->scope == NO_PIECE) return;
    pieces[position].partner = cutter->scope;
    pieces[cutter->scope].partner = position;
    cutter->scope = pieces[cutter->scope].scope;
}

static bool starts_digraph(const CToken *at) {
    return !at[1].follows_space && ((c_token_is(at, "<") && c_token_is(at + 1, "%")) ||
                                    (c_token_is(at, "%") && c_token_is(at + 1, ":")));
}

static void add_token(Cutter *cutter, const CToken *at) {
    Progress *progress = &cutter->progress;
    cutter->is_unreliable |= starts_digraph(at);
    if (!progress->depth && c_token_is(at, "}")) return close_namespace(cutter, at);
    if (cutter->unfinished == NO_PIECE) {
        if (c_token_is(at, ";")) return;
        cutter->unfinished = add_piece(cutter, PIECE_DECLARATION, (CTokens){at, at});
        progress->start = at;
    }
    if (!progress->depth && c_token_is(at, "{") && opens_namespace(progress->start, at))
        open_namespace(cutter, at);
    else if (advance(cutter->vocabulary, progress, at))
        finish_declaration(cutter, at + 1);
}

static void cut_file(Cutter *cutter, LexedFile lexed) {
    cutter->scope = cutter->unfinished = NO_PIECE;
    cutter->conditionals.count = cutter->next_include = 0;
    size_t next = 0;
    for (const CToken *at = lexed.code.start; at <= lexed.code.end; at++) {
        for (; next < lexed.directive_count &&
               lexed.code.start + lexed.directives[next].position == at;
             next++)
            add_directive(cutter, lexed.directives[next].tokens, at);
        if (at < lexed.code.end) add_token(cutter, at);
    }
    if (cutter->unfinished != NO_PIECE) {
        // The file that includes this one may hold the rest.
        cutter->pieces.items[cutter->unfinished].declared.is_unclear = true;
        finish_declaration(cutter, lexed.code.end);
    }
    cutter->is_unreliable |= cutter->scope != NO_PIECE || cutter->conditionals.count;
}

CTokens piece_operands(const Piece *piece) {
    CTokens tokens = piece->tokens;
    if (piece->kind == PIECE_MACRO) return macro_body(tokens);
    if (tokens.start->in_directive) tokens.start += 1 + (tokens.end - tokens.start > 1);
    return tokens;
}

Pieces pieces_read(Arena *arena, const SourceFile *files, int file_count, const char *macros) {
    Defines defines = {0};
    LexedFile *lexed = arena_allocate(arena, file_count, sizeof *lexed);
    lex_file(arena, macros, &defines);
    for (int i = 0; i < file_count; i++) lexed[i] = lex_file(arena, files[i].text, &defines);
    Cutter cutter = {.arena = arena,
                     .vocabulary = vocabulary_read(arena, defines.items, defines.count)};
    free(defines.items);

    int *first = arena_allocate(arena, file_count + 1, sizeof *first);
    for (; cutter.file < file_count; cutter.file++) {
        cutter.source = &files[cutter.file];
        cut_file(&cutter, lexed[cutter.file]);
        first[cutter.file + 1] = (int)cutter.pieces.count;
    }
    Pieces pieces = {
        .vocabulary = cutter.vocabulary,
        .count = (int)cutter.pieces.count,
        .file_count = file_count,
        .items = arena_copy(arena, cutter.pieces.items, cutter.pieces.count * sizeof(Piece)),
        .first = first,
        .is_unreliable = cutter.is_unreliable || cutter.vocabulary->hides_brackets,
    };
    free(cutter.conditionals.items);
    free(cutter.pieces.items);
    return pieces;
}
