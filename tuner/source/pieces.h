// Cuts source files into directives and top-level declarations, without preprocessing them. Both
// sides of an #if are read.
#pragma once

#include "source/declared.h"
#include "source/includes.h"

typedef enum {
    PIECE_DECLARATION,
    PIECE_NAMESPACE,   // `namespace a {`, `extern "C" {`, or the brace that closes one
    PIECE_CONDITIONAL, // #if, #elif, #else, #endif
    PIECE_MACRO,       // #define, #undef
    PIECE_INCLUDE,
    PIECE_LOOP_PRAGMA, // it means nothing outside the function that holds it
    PIECE_PRAGMA_ONCE,
    PIECE_OTHER_DIRECTIVE,
} PieceKind;

enum { NO_PIECE = -1 };

// The numbers are positions in Pieces.items.
typedef struct {
    PieceKind kind;
    int file;
    CTokens tokens;         // of a declaration, without the directives inside it
    int scope, conditional; // the innermost namespace and #if that it starts in
    int partner;            // in a ring: the next line of its #if, or its namespace's other end
    int holder, offset;     // of a directive in a declaration: that, and its tokens before this
    const Include *include; // of an #include
    Declared declared;
} Piece;

typedef struct {
    const Vocabulary *vocabulary;
    int count, file_count;
    Piece *items; // in the order in which they start
    int *first;   // file F has those from first[F] up to first[F + 1]
    // Brackets do not pair up in the text alone, so declarations may have been cut wrongly.
    bool is_unreliable;
} Pieces;

// `macros` has the #define lines that go before the files. A file with no text is skipped.
Pieces pieces_read(Arena *arena, const SourceFile *files, int file_count, const char *macros);

CTokens piece_operands(const Piece *piece); // its tokens, less a directive's and a macro's own name

// Removes and returns the first declaration from the members of a class.
CTokens pieces_take_member(const Vocabulary *vocabulary, CTokens *members);
