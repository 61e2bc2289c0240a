// The rules for one launch: its grid, its shared memory, and whether it is legal.
// A rule that is broken comes back as an Error of kind ERROR_REJECTED, whose message says which
// limit and by how much; an expression that cannot be evaluated, as ERROR_INPUT.
#pragma once

#include "model/kernel_info.h"
#include "space/sized_spec.h"

// The threads that `step` needs on each axis; all 0 if it does not say.
bool launch_threads(const SizedSpec *sized, const Step *step, const Value *params,
                    const Shape *shape, int64_t threads[3], Error *error);

// Given shape->block, sets the shared memory and, unless grid[0] is already set, the grid: the
// one that covers `threads`, or the first that the step lists. The cluster is set likewise.
bool launch_complete(const SizedSpec *sized, const Step *step, const Value *params, Shape *shape,
                     Error *error);

// Checks every step against the device's limits and the spec's restrictions.
bool launch_check(const SizedSpec *sized, Config config, Error *error);

bool launch_check_limits(const SizedSpec *sized, Config config,
                         Error *error); // of the device alone

// False if a restriction on the sizes alone rules out every configuration.
bool launch_allows_size(const SizedSpec *sized);

// Whether the step lists more than one grid for this block.
bool launch_lists_grids(const SizedSpec *sized, const Step *step, const Value *params,
                        const Shape *shape);

// Whether launch_resize() to its own size leaves it as it is, and so may take it to another.
bool launch_follows_spec(const SizedSpec *sized, Config config);

// The configuration that was tuned for `tuned`, as it launches at another size; the generated
// header follows the same rule. Blocks, clusters and params stay. A covering grid covers the new
// size, a stride grid stays but never exceeds the clusters that cover it, and a listed grid keeps
// its position in the list. The result is checked as by launch_check().
bool launch_resize(Arena *arena, const SizedSpec *tuned, Config config, const Size *size,
                   Config *resized, Error *error);

// The blocks that a multiprocessor is known to hold, since a cooperative launch was tuned with as
// many. A resized launch may have no more; with more shared memory, it may have one.
int64_t launch_known_blocks_per_sm(const Shape *tuned, int64_t sm_count);

// Where shape->grid stands in each of a GRID_LISTED step's lists.
bool launch_grid_positions(const SizedSpec *sized, const Step *step, const Value *params,
                           const Shape *shape, int positions[3], Error *error);

// The shape in which the reference runs: its own block, or else the largest textbook-like one
// that `kernel` allows and whose grid is legal. `kernel` is NULL for a host function, which
// is given a plain shape of the first step.
bool launch_reference(const SizedSpec *sized, const KernelInfo *kernel, Shape *shape, Error *error);

// The spec's `flops` and `bytes`, each left alone if it has none.
bool launch_work(const SizedSpec *sized, Config config, double *flops, double *bytes, Error *error);
