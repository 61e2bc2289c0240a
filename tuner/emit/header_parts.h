// What the files that write one kernel's part of the header share.
#pragma once

#include "emit/c_text.h"
#include "emit/header_kernel.h"
#include "expr/print_c.h"

typedef struct {
    Arena *arena;
    const HeaderKernel *kernel;
    const Spec *spec;
    const ConfigFile *file;
    const EntryCode *code;
    const char *name; // the spec's, as an identifier
    Text text;
    CNames
        user_names; // the spec's names that `text` uses, which may be macros where it is included
} Section;

bool header_add_lookup(Section *section, Error *error); // NAME_config()
bool header_add_launch(Section *section, Error *error); // NAME_launch() and NAME_set_SYMBOL()
bool header_add_resize(Section *section, Error *error); // the functions in the look-up's table
void header_add_captured(Section *section);             // NAME_config(), for a capture

// `targets` is the C for tune_places.targets.
void header_add_places(Section *section, const char *targets);

bool entries_share_a_device(const ConfigEntry *a, const ConfigEntry *b);

// The statement that moves one axis of a step's grid from its tuned value to that for `size`.
bool header_resize_grid(Section *section, const ConfigEntry *entry, int number, int axis,
                        Text *code, Error *error);

// Returns the statement with which NAME_launch() succeeds where there is nothing to compute.
const char *header_add_empty_check(Section *section, Error *error);

bool has_launch_attributes(const Spec *spec); // clusters, or a cooperative launch

// An identifier for one of the spec's names, unique in `scope`.
const char *section_name(Section *section, CNames *scope, const char *name);

// Claims the sizes' names. Gives ", long long rows, long long cols" and the statement that
// gathers them in `tune_size`.
typedef struct {
    const char *parameters, *gather;
} SizeText;
SizeText section_sizes(Section *section, CNames *scope);

// Writes a function of (entry, size, sm_count, step) and `more_parameters`, which returns 0 where
// an expression fails. `write_case` gives one entry's statements; entries may share them.
typedef bool WriteCase(Section *section, const ConfigEntry *entry, Text *code, Error *error);
bool section_add_switch(Section *section, const char *suffix, const char *more_parameters,
                        WriteCase *write_case, Error *error);

// The names that one step's expressions see in such a function.
const CScope *section_scope(Section *section, const ConfigEntry *entry, int step);

#define CASE_INDENT "        "
