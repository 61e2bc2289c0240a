// The native spec. docs/spec.md and schema/spec.schema.json describe the same keys.
#pragma once

#include "spec/reader.h"

bool native_name_is_built_in(const char *name); // block_x, sm_count

bool native_read(Reader *reader, Field root);

// Its parts, in the order in which they are read.
bool native_read_capture(Reader *reader, Field root);
bool native_read_args(Reader *reader, Field root);
bool native_read_steps(Reader *reader, Field root);
bool native_read_reference(Reader *reader, Field field);
bool native_read_baseline(Reader *reader, Field field);

// Where an arg is written.
typedef struct {
    Tolerance tolerance; // the spec's own
    bool is_symbol, is_member;
    bool is_in_array, is_in_table; // at any depth
    Field table;                   // that it is an entry of, whose "type" is its default
} ArgPlace;

// Reads an arg, a symbol or a member, and sets *alignment to what C gives it in a struct.
bool native_read_arg(Reader *reader, Field field, ArgPlace place, Arg *arg, int *alignment);
bool native_read_members(Reader *reader, Field field, ArgPlace place, Arg *arg, int *alignment);

bool native_read_fill(Reader *reader, Field field, Fill *fill);
bool native_read_data_file(Reader *reader, Field field, Fill *fill); // a path, or {"given": PATH}
