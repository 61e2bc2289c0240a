// One kernel's committed launches, as the header numbers them.
#pragma once

#include "emit/entry_code.h"
#include "store/configs.h"

typedef struct {
    const Spec *spec;
    ConfigFile tuned;      // at least one entry, all legal, in config_entry_order()
    ConfigFile file;       // the same, with each alternative as an entry of its own
    const int *positions;  // in `file`, of each tuned entry followed by its alternatives
    const EntryCode *code; // by entry of `file`; NULL unless it is embedded
} HeaderKernel;

HeaderKernel header_kernel(Arena *arena, const Spec *spec, ConfigFile tuned);
