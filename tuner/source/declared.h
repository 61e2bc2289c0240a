// Reads which names a declaration introduces. It knows the common forms, and says so of any other.
#pragma once

#include "source/traits.h"

typedef struct {
    const CToken *token;
    bool is_certain; // unlike the Box of `void Box::open()`, which is declared elsewhere
} DeclaredName;

typedef struct {
    enum { DECLARES_TYPE, DECLARES_VARIABLE, DECLARES_FUNCTION } kind;
    int name_count;
    const DeclaredName *names;
    Traits specifiers; // the traits of what is outside its brackets
    CTokens members;   // of a struct, a class or a union
    CTokens body;      // of a function, within its braces
    // Code may use it without writing one of `names`: an operator, a specialisation, a
    // using-directive, the work of a macro, or a form that is not understood.
    bool is_unclear;
    bool is_host_only;     // a function or a variable that device code cannot use
    bool may_run_at_start; // as the initialiser of a host variable does
    // Every part of its head was understood, and its type does not depend on its body.
    bool is_plain_host_function;
    bool has_named_type; // rather than a keyword, so it could be a library's macro
} Declared;

// For a member, `class_name` tells its constructors; it may be NULL.
Declared declared_read(Arena *arena, const Vocabulary *vocabulary, CTokens tokens,
                       const CToken *class_name);

// Whether the declaration at `start` ends with the braces from `open` to `close`, as a function
// does and a struct does not. If a semicolon follows, it does not.
bool declaration_ends_at_brace(const Vocabulary *vocabulary, const CToken *start,
                               const CToken *open, const CToken *close);
