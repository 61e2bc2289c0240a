// Replays a captured program's own launches. They are right by definition, so what they read and
// write is what any other shape must.
#pragma once

#include "verify/audit_case.h"

// Parts of the reasons for two kinds of failure.
#define NOT_DETERMINISTIC "it is not deterministic"
#define OTHER_BYTES "other bytes than the program's launch"

// Sets *failure to why the replay does not give the program's result, or else to NULL.
bool baseline_replay(Arena *arena, Verifier *verifier, const char **failure, Error *error);

typedef struct {
    Problem problem; // set to this launch
    VerifiedLaunch which;
    TraceReport trace;
} BaselineLaunch;

struct Baseline {
    const char *doubt; // why no other shape could be shown to do the same; or NULL
    int count;
    BaselineLaunch *launches; // without the variations that do not run on the saved memory
    bool takes_varied_inputs;
};

// Replays and traces all that were saved at the verifier's size.
bool baseline_trace(Arena *arena, const Verifier *verifier, Warnings *warnings, bool judges_races,
                    Baseline *baseline, Error *error);
