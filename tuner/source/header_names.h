// The names that a source takes from the header that `tune header` writes. They are told from the
// source alone, so that nothing depends on whether the header exists yet.
#pragma once

#include "source/pieces.h"

// Where a mention of a name that depends on the header means that name, and not a namesake.
typedef enum {
    USED_BY_HOST = 1,
    USED_BY_DEVICE = 2,
    USED_BY_ANY_CODE = USED_BY_HOST | USED_BY_DEVICE,
    USED_AS_MEMBER = 4, // after . or ->
} NameUses;

// Maps each such name to its NameUses, and returns whether one of them is surely the header's.
// Kernels are named after their specs: the one at `spec_path`, and those beside it.
bool header_names_find(const Pieces *pieces, const char *spec_path, HashIndex *names);

// Whether the word at `at` follows a type, as one that is being declared does.
bool follows_type(const Vocabulary *vocabulary, const CToken *start, const CToken *at);
