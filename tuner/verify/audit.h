// The checks that cost too much for every configuration, and that a winner must pass.
#pragma once

#include "verify/audit_setup.h"

#define CAUSE_NEEDS_REFILL "only its first launch is right" // see AuditSetup.refuses_refill

// `trial` is one that passed. A fault fails it, except that one at another size only clears
// audit->any_size.
bool audit_run(Arena *arena, const AuditSetup *setup, Trial *trial, Audit *audit, Error *error);

// One of those checks alone: whether it is right again with no refill of its scratch buffers.
bool audit_needs_no_refill(const AuditSetup *setup, Config config, bool *needs_no_refill,
                           Error *error);

// For a configuration that is to be used.
void audit_give_warnings(const Audit *audit, Warnings *warnings);

// Copies what it points to into the arena, and drops its warnings.
void audit_keep(Arena *arena, Audit *audit);
