// Finds the pieces of a source that some functions may depend on. It goes by names, without a
// compiler and under every #if, so that it gives the same answer on every machine. Whatever could
// matter without being named is kept.
#pragma once

#include "source/device_parts.h"

typedef struct {
    const SourceFile *files;
    int file_count;
    int main_file;      // the one that is compiled
    const char *roots;  // source text that names the functions, such as "blur<3> plain"
    const char *macros; // the #define lines that go before the source
    bool runs_host_code;
    bool has_pre_includes;
    bool ignores_libraries; // for a likely answer, rather than a safe one
} ReachOptions;

typedef struct {
    Pieces pieces;
    bool *is_kept;       // by piece
    TokenRuns *counted;  // by piece: which tokens of a kept one matter
    bool *is_file_kept;  // whether anything in it is
    Traits traits;       // of the code that is kept, through the macros that it uses
    Traits macro_traits; // of the macros that are kept, whether or not that code uses them
} KeptCode;

KeptCode reach_find(Arena *arena, const ReachOptions *options);

// Whether the functions may use this variable. `name` may have namespaces.
bool reach_may_use(const ReachOptions *options, const char *name);
