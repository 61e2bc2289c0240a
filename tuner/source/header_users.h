// Finds the code that cannot be compiled without the generated header.
#pragma once

#include "source/pieces.h"

typedef struct {
    int file;
    CTokens tokens; // a declaration, or a member function of a class
} HeaderUser;

typedef LIST(HeaderUser) HeaderUsers;

// `names` is from header_names_find(), and grows by those of the code that is found. Fails if some
// of that is device code, or is `host_function`, which may be NULL.
bool header_users_find(const Pieces *pieces, const SourceFile *files, const char *host_function,
                       HashIndex *names, HeaderUsers *users, Error *error);
