// Buffers' contents from .npy and raw files.
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "base/memory.h"
#include "model/type.h"

// Fills `data` with exactly `count` elements of `type`, or says how the .npy file differs.
bool data_file_read(const char *path, Type type, size_t count, void *data, Error *error);
bool data_stream_read(FILE *file, Type type, size_t count, void *data, Error *error);

// The same for a file of bare elements, which are mapped until the arena ends. NULL if it differs.
const void *raw_file_map(Arena *arena, const char *path, Type type, size_t count, Error *error);
