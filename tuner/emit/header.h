// The production header: committed configs as C that needs no tuner, compiler or JSON to run.
#pragma once

#include "emit/entry_code.h"
#include "store/configs.h"

typedef struct {
    const Spec *spec;
    ConfigFile file;       // at least one entry, all legal, in config_entry_order()
    const EntryCode *code; // by entry; NULL unless it is embedded
} HeaderKernel;

bool header_has_variants(const Spec *spec); // whether it has compile-time params

bool header_write(Text *text, const HeaderKernel *kernels, int count, Error *error);
