// The binaries that a worker has loaded.
#pragma once

#include "worker/card.h"

enum { MAX_MODULES = 64 };

typedef struct {
    Hash hash;
    uint64_t loaded_at, used_at; // on the clock of Modules; 0 while this is empty
    bool is_traced;
    CUmodule handle;
    void (*host_function)(void **parameters);
} Module;

typedef struct {
    Card *card;
    uint64_t clock; // counts uses
    Module slots[MAX_MODULES];
} Modules;

// Finds the launch's binary, or loads it over the one that was used longest ago. *module is NULL
// if the launch has no code. A traced launch gets a patched copy of its own.
bool modules_get(Modules *modules, const Launch *launch, bool is_traced, Module **module,
                 Result *result);

void modules_unload(Modules *modules, Module *module); // accepts NULL
