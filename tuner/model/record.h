// All that is known of one kernel at one size on one device: a journal's contents, in memory.
#pragma once

#include "model/capture.h"
#include "model/device.h"
#include "model/size.h"
#include "model/trial.h"

typedef enum { CACHE_WARM, CACHE_COLD } CacheMode;
extern const char *const CACHE_NAMES[2];

typedef enum { OBJECTIVE_TIME, OBJECTIVE_ENERGY } Objective;
extern const char *const OBJECTIVE_NAMES[2];

extern const char *const BASIS_NAMES[2]; // what outputs were checked against, by `by_agreement`

// A journal's first line. Recordings from other tools leave what they lack 0 or "".
typedef struct {
    const char *kernel;
    Device device;
    Size size;
    Layout layout;
    const char *fingerprint; // the spec and the user's files
    const char *toolchain;   // the versions of the compilers, the driver and the tuner
    double timeout;          // --timeout; 0 adapts
    bool waives_races;       // --no-race-check
    CacheMode cache;
    bool by_agreement;   // there was no reference
    double flops, bytes; // a launch
    double legal_count;
    int shard_index, shard_count; // a count of 0: not a shard
    bool is_merged;
    bool has_older_audit; // so its failures were judged by other rules
} RunInfo;

// Raised when the audit gains checks, so that `tune check` can tell which entries lack them.
enum { AUDIT_VERSION = 2, MAX_AUDIT_WARNINGS = 4 };

// What the audit found out about a configuration that it passed.
typedef struct {
    bool any_size;
    const char *size_failure; // why any_size is false
    enum { RACES_NO_SHARED_MEMORY, RACES_CHECKED, RACES_NOT_CHECKED } races;
    const char *races_note; // why they were not checked
    int version;
    bool was_traced;
    const char *trace_note; // why not; or what the trace left open, if anything
    const char *refill;     // the names of what must be refilled before each launch, or NULL

    // Of a capture.
    bool is_programs_launch; // which is right by definition and gets no check
    bool allows_rounding;
    int verified_count;
    const VerifiedLaunch *verified;

    int warning_count;
    const char *warnings[MAX_AUDIT_WARNINGS]; // not stored
} Audit;
extern const char *const TRACED_NAMES[2];
extern const char *const RACES_NAMES[3];

// The races_note of a kernel that races on purpose. Configs store it and `tune check` reads it
// back, so its words never change.
#define RACES_WAIVED_NOTE "--no-race-check was given"

typedef struct {
    RunInfo info;
    LIST(Trial) trials; // one for each configuration, in the order in which the search asked
    HashIndex index;
    Objective objective; // what the winner was chosen by
} Record;

// Pointers to trials hold only until the next record_put().
Trial *record_find(const Record *record, Config config);

// Adds the trial, or replaces the one that it supersedes. Returns its position.
// The trial's configuration and strings must outlive the record.
size_t record_put(Record *record, const Trial *trial);

// The trial marked as the winner, else the fastest that passed, else NULL.
const Trial *record_best(const Record *record);

// The positions of the trials that passed, fastest first.
size_t *record_ranking(Arena *arena, const Record *record, size_t *count);

void record_free(Record *record);
