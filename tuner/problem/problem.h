// What is being tuned, as verifying and tuning see it: its space, the launch and the workload of a
// configuration, where the right answers come from, and a fingerprint. from_spec.h makes
// one from a spec or a capture.
//
// A broken rule is an Error of kind ERROR_REJECTED; a fault in the user's description, ERROR_INPUT.
#pragma once

#include <poll.h>

#include "model/launch.h"
#include "space/space.h"
#include "store/configs.h"

typedef struct {
    int axis_count;
    GridMode grid_mode;
    bool takes_any_block;      // else it lists them
    bool may_need_cooperative; // its source syncs the whole grid, yet its launch is a plain one
} StepTraits;

// A kernel or a pipeline, at no size in particular.
typedef struct {
    const char *name;
    const char *path; // of its description, for messages
    Size default_size;
    Layout layout;
    StepTraits steps[MAX_STEPS];
    bool has_reference;  // else configurations vote on the right answers
    bool has_fixed_data; // from files, so no other size can be tried
    bool has_given_data; // which may differ in each run, with the same fingerprint

    bool has_saved_launches; // its arguments and right answers are a captured program's
    bool is_captured;        // and so is its code
    bool allows_rounding;    // in those right answers; anyone may set it
    AddressRanges addresses; // that a worker must reserve for them

    struct TunableState *state;
} Tunable;

void tunable_close(Tunable *tunable); // stops its compilers; accepts NULL

// Waits a moment at most for the sockets, and keeps the compilers going. Fits GpuOptions.sleep.
void tunable_sleep(void *tunable, const struct pollfd *sockets, int count);

// The compilers' versions, and anything else on this machine that changes what they produce.
const char *tunable_toolchain(const Tunable *tunable);

// Whether each value is among those that are listed and that --param has left.
bool tunable_allows(const Tunable *tunable, Config config);

// A tunable at one size on one device.
typedef struct {
    const Tunable *tunable;
    Size size;
    const Device *device;
    int saved_launch;   // a position in problem_saved_launches()
    bool varies_inputs; // of that launch, as Contents.is_varied says
} Problem;

static inline Problem problem_at(const Problem *problem, Size size) {
    return (Problem){problem->tunable, size, .device = problem->device};
}

// The launches that were saved at its size, each followed by its variations. The search uses the
// first.
int problem_saved_launches(const Problem *problem, VerifiedLaunch all[MAX_VERIFIED_LAUNCHES]);

// Its configurations

const Space *problem_space(Arena *arena, const Problem *problem, const SpaceOptions *options,
                           Error *error);
const Space *problem_whole_space(Arena *arena, const Problem *problem, Error *error); // no --param

// The launch in use today. It has no shapes if it is not known, or is in other code.
bool problem_baseline(Arena *arena, const Problem *problem, Config *config, Error *error);

// The launch of a captured program, in its own code. It has no params, so it can only be timed.
Config problem_programs_launch(const Problem *problem);

bool problem_is_programs_launch(const Problem *problem, Config config); // in a captured kernel

// Checks the device's limits and the user's restrictions.
bool problem_check(const Problem *problem, Config config, Error *error);

bool problem_check_limits(const Problem *problem, Config config,
                          Error *error); // the device's alone

// Whether it is one of the choices that the description lists and --param has left.
bool problem_lists(const Problem *problem, Config config);

// False for a hand-made launch whose grid or shared memory the description would not give.
bool problem_can_resize(const Problem *problem, Config config);

bool problem_allows_size(
    const Problem *problem); // to any configuration, as far as is known at once
bool problem_lists_grids(const Problem *problem, Config config, int step); // more than one

// The threads that a step needs on each axis; all 0 if that is not known.
bool problem_threads(const Problem *problem, Config config, int step, int64_t threads[3],
                     Error *error);

// Gives a step the grid and the shared memory that go with its block. It checks no limit.
bool problem_complete(const Problem *problem, Config config, int step, Shape *shape, Error *error);

// The configuration as the generated header would launch it at another size.
bool problem_resize(Arena *arena, const Problem *problem, Config config, Size size, Config *resized,
                    Error *error);

// The work of one launch; each is left alone if it is not known.
bool problem_work(const Problem *problem, Config config, double *flops, double *bytes,
                  Error *error);

// Its launches

// Starts a compile ahead of need. Configurations that share their code get the same variant.
const struct Variant *problem_request_variant(const Problem *problem, Config config);
bool problem_variant_is_pending(const struct Variant *variant);
// Why its compile did not finish, which says nothing about the source; NULL if it did.
const char *problem_variant_unfinished(const struct Variant *variant);
void problem_release_variant(const Problem *problem, const struct Variant *variant);
// These two are held by the arena.
const struct Variant *problem_hold_variant(Arena *arena, const Problem *problem, Config config);
void problem_request_reference(Arena *arena, const Problem *problem);
void problem_expect_no_more_variants(const Problem *problem);

bool problem_workload(Arena *arena, const Problem *problem, Config config, Workload *workload,
                      Error *error); // needs no compile

// Compiles, waits, and checks the arguments against the kernels. The code stays loaded for as long
// as the arena. An error in the source is no Error; a compile that did not finish is.
bool problem_runnable(Arena *arena, const Problem *problem, Config config, Runnable *runnable,
                      Error *error);

// Needs has_reference. Where the right answers are files, `like` gives the buffers' lengths.
bool problem_reference(Arena *arena, const Problem *problem, Config like, Runnable *reference,
                       Error *error);

// Whether some configurations need less memory than others.
bool problem_memory_varies(const Problem *problem);

// What is stored of it

// A journal's fingerprint changes with anything that a trial depends on. A config's leaves out
// libraries, since it is shared between machines.
bool problem_fingerprint(const Problem *problem, Label *for_journal, Error *error);

// Whether the user's files, read again now, still give the journal's fingerprint.
bool problem_is_unchanged(const Problem *problem, const char *for_journal);

bool tunable_read_configs(Arena *arena, const Tunable *tunable, const char *path, ConfigFile *file,
                          Error *error);

// The file's entry for this problem, if it is still one of its configurations; else NULL.
const ConfigEntry *problem_find_entry(const Problem *problem, const ConfigFile *file,
                                      bool *is_fresh);

// The file's entry for this range on the problem's device, if it is fresh and legal; else NULL.
const ConfigEntry *problem_find_range(const Problem *problem, const ConfigFile *file,
                                      const SizeRange *range);

// Gives the entry its fingerprint, and writes it as configs_commit() does.
bool problem_commit(const Problem *problem, const char *path, ConfigEntry entry, bool *changed,
                    Error *error);
