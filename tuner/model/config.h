// A configuration: a value for each param, and a launch shape for each step.
#pragma once

#include "base/hash.h"
#include "expr/value.h"

enum { MAX_PARAMS = 64, MAX_STEPS = 16 };

typedef struct {
    int64_t block[3], grid[3]; // unused axes are 1
    int64_t shared;            // dynamic, in bytes
    int64_t cluster[3];        // in blocks; all 0 unless the launch asks for clusters
} Shape;

// How a grid follows from its block: it covers the threads, it is tuned, or it is given.
typedef enum { GRID_COVER, GRID_STRIDE, GRID_LISTED } GridMode;

// What all configurations of one kernel have in common.
typedef struct {
    int param_count;
    const char *const *param_names;
    int step_count;    // 0 in a recording that has params only
    bool is_pipeline;  // written as "steps", even when there is one
    bool has_clusters; // in some step
} Layout;

// Both arrays live in an arena, with the lengths that the Layout gives.
typedef struct {
    Value *params;
    Shape *shapes;
} Config;

static inline int64_t volume(const int64_t axes[3]) {
    return axes[0] * axes[1] * axes[2];
}

static inline int64_t cluster_extent(const Shape *shape, int axis) { // 1 without clusters
    return shape->cluster[0] ? shape->cluster[axis] : 1;
}

// A shape as a row of a table: its block, grid and shared memory, then any cluster.
enum { FIELD_BLOCK = 0, FIELD_GRID = 3, FIELD_SHARED = 6, FIELD_CLUSTER, MAX_SHAPE_FIELDS = 10 };
extern const char *const SHAPE_FIELD_NAMES[MAX_SHAPE_FIELDS];
int shape_field_count(const Layout *layout);
int64_t shape_field(const Shape *shape, int field);

Label axes_label(const int64_t axes[3]); // 160x3: trailing 1s are dropped

bool shape_equal(const Shape *a, const Shape *b);
void shape_add_to_json(cJSON *object, const Shape *shape);
bool shape_from_json(const cJSON *object, Shape *shape, Error *error);

Config config_new(Arena *arena, const Layout *layout);
Config config_copy(Arena *arena, const Layout *layout, Config config);

// Equal for equal configurations, also after a trip through JSON.
Hash config_key(const Layout *layout, Config config);
Hash config_params_key(const Layout *layout, Config config); // whatever the shapes

// "160x3", "256 cluster 2 TILE=4", "128 then 32x8"; with_grid gives "160x3 grid 1x22", and
// any dynamic shared memory.
char *config_describe(Arena *arena, const Layout *layout, Config config, bool with_grid);

// Adds "block", "grid", any "cluster" and "shared" (or "steps"), then "params".
void config_add_to_json(cJSON *object, const Layout *layout, Config config);
bool config_from_json(Arena *arena, const cJSON *object, const Layout *layout, Config *config,
                      Error *error);
