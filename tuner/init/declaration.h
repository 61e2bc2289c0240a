// One parameter or variable, as in `const float *__restrict__ x` or `__constant__ int taps[3][3]`.
#pragma once

#include "init/definitions.h"
#include "model/type.h"

typedef struct {
    const char *name; // NULL if it has none
    const char *type_name;
    const Type *type;  // NULL if a spec has no such type
    int pointer_depth; // stars, and one for any brackets
    bool is_const;     // what it points to
    bool is_certain;   // no macro or alias was followed to reach `type`
    CTokens brackets;
} Declaration;

Declaration declaration_read(Arena *arena, const Definitions *definitions, CTokens tokens);

// A type with no name after it, as in `unsigned char const *`.
Declaration declaration_of_type(Arena *arena, const Definitions *definitions, CTokens tokens);

CTokens declared_alignment(CTokens tokens); // {0} if they give none

// Removes and returns the next declaration of a struct's body that takes room in it, or {0}.
CTokens take_field(CTokens *body);

// Removes and returns the first variable of a list such as `float *a, b[4]`, with `type` before it.
// Start with a `type` of {0}, which it sets.
CTokens take_declarator(Arena *arena, CTokens *list, CTokens *type);
