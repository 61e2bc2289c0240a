// Files and paths. Every error names the path.
#pragma once

#include "base/text.h"

bool file_exists(const char *path); // and is not a folder

// Appends the file's bytes. A file of more than `limit` bytes is refused.
bool file_read(const char *path, size_t limit, Text *contents, Error *error);

// Creates missing folders, and replaces the file by rename: readers see the old or the new whole.
// It keeps its permissions. A durable write also survives a power cut. A device or a pipe is just
// written to.
typedef enum { WRITE_QUICK, WRITE_DURABLE } WriteMode;
bool file_replace(const char *path, const void *data, size_t size, WriteMode mode, Error *error);

bool write_all(int fd, const void *data, size_t size); // sets errno
bool folder_create(const char *path, Error *error);    // with its parents

// The files below the current folder whose names end so, nearest first, ending with NULL. It skips
// hidden names and links to folders, and opens no more folders once it has seen `most_names`.
const char **files_below(Arena *arena, const char *suffix, size_t most_names);

const char *path_name(const char *path);                             // a/b.json -> b.json
char *path_stem(Arena *arena, const char *path);                     // a/b.json -> b
char *path_folder(Arena *arena, const char *path);                   // a/b.json -> a; b.json -> .
char *path_join(Arena *arena, const char *folder, const char *path); // an absolute path stays

// Absolute and without links, or NULL if there is no such file.
char *path_real(Arena *arena, const char *path);

// Both are absolute, and the folder ends with a slash.
char *path_relative(Arena *arena, const char *from_folder, const char *to);

char *path_of_program(Arena *arena);

// The folder that holds the shipped kernels/ and profiles/.
char *path_of_shipped_data(Arena *arena);

// The first path in the folder that matches the pattern, which may have braces; or NULL.
char *path_find_under(Arena *arena, const char *folder, const char *pattern);

// All of a file, read-only, until the arena ends. It is quicker than reading a large one.
const void *file_map(Arena *arena, const char *path, size_t *bytes, Error *error);
