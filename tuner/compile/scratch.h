// A temporary folder in which a compiler process runs other programs.
#pragma once

#include "compile/command_line.h"

// A fresh name. The parent chooses it, so that it can clear up after a compiler that it kills.
char *scratch_name(Arena *arena);

// Also writes the bundle's headers there.
bool scratch_create(Arena *arena, const char *folder, const Bundle *bundle, Error *error);
void scratch_remove(const char *folder);

// The folder need not exist yet. INT64_MAX if the disk does not say.
int64_t scratch_free_bytes(Arena *arena, const char *folder);

// On a disk that is nearly full nvcc's tools cut their files short, and the next one fails in any
// way.
bool scratch_check_space(Arena *arena, const char *folder, Error *error);

// Writes a file into the folder and returns its path.
const char *scratch_write(Arena *arena, const char *folder, const char *name, const char *text,
                          Error *error);

// Names a file from scratch_write() as the one to compile.
void scratch_add_input(Arena *arena, Words *command, const char *path);

// Runs the command, adding `-o OUTPUT`, and frees it. OUTPUT's bytes become the result's image.
CompileResult scratch_run(Arena *arena, const char *folder, Words *command, const char *output);
