// The macros, type aliases, structs, constants and device variables at a source's top level.
#pragma once

#include "base/json.h"
#include "source/outline.h"

typedef struct {
    const char *name;
    CTokens value;
    bool is_default;  // a macro under its own #ifndef
    bool is_variable; // not a macro or a type, which stand for their text
} Definition;

typedef struct {
    const char *name;
    CTokens head, body; // before and within its braces
} StructDefinition;

typedef struct {
    LIST(Definition) names;
    LIST(StructDefinition) structs;
    LIST(CTokens) variables; // declarations of those in device memory that have no initialiser
} Definitions;

// Follows #ifdef and `#if defined`, taking the source before its headers.
Definitions definitions_read(Arena *arena, const SourceFile *files, int file_count);
void definitions_free(Definitions *definitions);

const Definition *definitions_find(const Definitions *definitions, const char *name); // the latest

// By a name that may have namespaces; NULL if there is none.
const StructDefinition *definitions_find_struct(const Definitions *definitions, const char *name);

// The tokens as text, with defined names replaced; those in `kept` stay.
char *definitions_expand(Arena *arena, const Definitions *definitions, CTokens tokens,
                         const cJSON *kept);

// The same as an expression of a spec, or NULL if it is not arithmetic on whole numbers.
const char *definitions_constant(Arena *arena, const Definitions *definitions, CTokens tokens,
                                 const cJSON *kept);
bool definitions_number(const Definitions *definitions, CTokens tokens, double *number);
