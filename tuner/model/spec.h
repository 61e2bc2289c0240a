// A tuning problem, whichever kind of file it came from. It all lives in one arena.
#pragma once

#include "expr/expr.h"
#include "model/capture.h"
#include "model/launch.h"
#include "model/size.h"
#include "source/includes.h"

enum { MAX_ARGS = 64 }; // symbols included, and a struct's or a table's members left out

// Where each name of a spec's expressions finds its value.
enum {
    SLOT_BLOCK = 0,   // x, y, z
    SLOT_CLUSTER = 3, // x, y, z
    SLOT_GRID = 6,    // x, y, z
    SHAPE_SLOTS = 9,
    SLOT_SM_COUNT = SHAPE_SLOTS,
    SLOT_INDEX, // `i`, in a fill or an array
    SLOT_SIZES,
    SLOT_PARAMS = SLOT_SIZES + MAX_DIMENSIONS,
    SLOT_COUNT = SLOT_PARAMS + MAX_PARAMS,
};

// A fill sees the sizes, `sm_count` and `i`, so that all configurations get the same inputs.
typedef struct {
    enum { FILL_DEFAULT, FILL_RANDOM, FILL_EXPRESSION, FILL_FILE } kind;
    const Expr *low, *high; // FILL_RANDOM
    const Expr *expression; // FILL_EXPRESSION; `i` counts scalars, lane by lane
    const char *file;       // FILL_FILE: a path in which {NAME} stands for a size
    bool file_is_raw;       // bare elements rather than .npy
    bool is_given;          // the file is one run's data, on which no fingerprint depends
    bool is_fixed;          // and the audit may not draw other values in its place
} Fill;

typedef struct {
    const Expr *extent[3]; // NULL for an axis that it lacks
    TextureFormat format;  // without the extents
    bool memory_is_given;  // else spec_read_sources() chooses
} TextureSpec;

// A table is laid out as a struct is, but in device memory.
typedef enum { ARG_SCALAR, ARG_BUFFER, ARG_TEXTURE, ARG_TABLE, ARG_STRUCT } ArgKind;

// In a pipeline, `count` and `value` see the first step's shape.
typedef struct Arg {
    const char *name; // a member's is its path: p.rows[2]
    ArgKind kind;
    Type type;
    const Expr *value; // a scalar has this; see arg_list_position()
    const Expr *count; // a buffer, a texture or a table has this, and the rest
    int region;        // its position in Spec.buffers
    Role role;
    CompareMode compare;
    Fill fill;
    Tolerance tolerance; // with the type's defaults applied
    bool is_symbol;      // mirrors the __constant__ or __device__ variable called `name`
    bool is_bits;        // a scalar's `value` gives its bits, as an integer
    Fill expected; // with REFERENCE_FILES; in T1 also an expression, or FILL_DEFAULT for unchecked
    TextureSpec *texture;

    // Of a struct or a table. Inner structs and arrays are flattened, except arrays of scalars.
    int member_count;
    struct Arg *members;
    int members_bytes; // with padding

    // Of a member.
    bool is_member, is_repeat; // a repeat differs from an earlier one only in where it stands
    int offset;
    int index;  // in the innermost array, which is its `i`
    int length; // of an array of scalars; else 0
} Arg;

typedef struct {
    const char *kernel; // may name params, which are substituted as text
    int arg_count;
    const int *args; // positions in Spec.args, in the kernel's order
    int axis_count;
    const Expr *threads[3]; // all NULL if the spec gives only a listed grid
    const Expr *block[3];   // each gives a number or a list; all NULL for every legal shape
    const Expr *cluster[3]; // as `block`, and may use the block; all NULL for no clusters
    GridMode grid_mode;
    const Expr *grid[3]; // GRID_LISTED: as `block`, and may use the block
    const Expr *shared;  // NULL for none
    bool is_cooperative;
} Step;

typedef struct {
    enum {
        REFERENCE_AGREEMENT,
        REFERENCE_KERNEL,
        REFERENCE_HOST,
        REFERENCE_FILES,
        REFERENCE_CAPTURE,
        REFERENCE_SOCKET,
    } kind;
    // A kernel's launch, with what it inherits filled in; of a host function, only `kernel` (its
    // name) and `args`.
    Step step;
    const char *source;  // REFERENCE_HOST
    const char *socket;  // REFERENCE_SOCKET
    const Value *params; // each param's first value as written, whatever --param says
} Reference;

typedef struct {
    Value values;  // a list, never empty
    Value listed;  // the same before --param narrowed it
    bool is_macro; // false for one that is substituted in `kernel`, or that no source mentions
    bool in_kernel_name, in_options;
    bool is_unroll_count;       // in some `#pragma unroll`
    bool is_used_by_library;    // so it is not hidden from system headers
    const char *unused_warning; // if nothing uses it
} Param;

// Each axis that is left out is NULL.
typedef struct {
    const Expr *block[3], *grid[3], *cluster[3];
} BaselineShape;

// The launch that the user has today. No fingerprint depends on it.
typedef struct {
    BaselineShape shapes[MAX_STEPS];
    const Value *params[MAX_PARAMS]; // NULL for one that is left out
} SpecBaseline;

// From -I or -isystem. Either reaches the compilers as -I, since NVRTC knows no other.
typedef struct {
    const char *path;
    bool is_system;
    bool is_in_list; // as in -Ia,b, which version 0.1.0 did not search
} SpecFolder;

// Paths are usable as they stand, from the current folder.
typedef struct {
    const char *name, *path, *source;
    const char *description;   // for people; "" if there is none
    bool is_t1;                // the file's format
    bool follows_kernel_tuner; // in its macros, and in saying little of its buffers; as T1 does
    bool is_captured;          // it is a capture itself, so it has no source, args or params
    const Capture *capture;    // that gives the arguments and the right answers, or NULL
    const char *capture_path;  // set even if it is gone
    Compiler compiler;
    int option_count;
    const char *const *options; // with -I paths resolved; {NAME} stands for a param's value
    int folder_count;
    SpecFolder *folders;

    Size default_size;
    Layout layout;
    Param *params; // in the layout's order
    Step *steps;
    int arg_count;
    Arg *args;     // then the symbols, then copies of the members that a step takes by themselves
    Arg **buffers; // all that have a `count`, members included
    int buffer_count, restriction_count;
    const Expr **restrictions; // in a pipeline, each holds for every step
    Reference reference;
    const Expr *flops, *bytes; // or NULL
    SpecBaseline *baseline;    // or NULL

    // Of the spec file alone, whatever its spacing or folder. The second leaves out what is only
    // reported or only a default.
    Hash whole_meaning, meaning;

    // Set by spec_read_sources().
    int file_count;
    const SourceFile *files;  // the source first, then the user's headers and the host reference
    Hash source_hash;         // of the contents of all but system headers
    Hash hash_with_libraries; // of those too
    Hash hash_of_uncopied;    // of the user's files that are compiled as a library, if any are
    Hash *hash_as_0_1_0, *reached_hash; // 0 until they are first needed
    const char *missing_header_advice;  // to add when the compiler misses a header, or NULL
    bool names_grid_group;              // so some kernel in the files may sync the whole grid
    bool names_block_size[3], names_grid_size[3]; // Kernel Tuner's macros, for each axis
} Spec;

typedef struct {
    Value slots[SLOT_COUNT];
} Bindings;

extern const char *const SHAPE_SLOT_NAMES[SHAPE_SLOTS]; // block_x

// `params` and `shape` may be NULL for expressions that do not use them.
Bindings spec_bind(const Spec *spec, const Size *size, int64_t sm_count, const Value *params,
                   const Shape *shape);

static inline bool arg_is_compared(const Arg *arg) {
    return arg->count && (arg->role == ROLE_OUT || arg->role == ROLE_INOUT);
}

// Whether another value means another compile.
static inline bool param_is_compiled(const Param *param) {
    return param->is_macro || param->in_kernel_name || param->in_options;
}

static inline int arg_elements(const Arg *scalar) {
    return scalar->length ? scalar->length : 1;
}

static inline bool uses_any(const Expr *expr, int first_slot, int count) {
    for (int slot = first_slot; slot < first_slot + count; slot++)
        if (expr_uses(expr, slot)) return true;
    return false;
}

static inline bool uses_configuration(const Expr *expr) {
    return uses_any(expr, SLOT_BLOCK, SHAPE_SLOTS) || uses_any(expr, SLOT_PARAMS, MAX_PARAMS);
}

int arg_bytes(const Arg *arg); // as a kernel's parameter or a struct's field

// A scalar's value is one number for all, or lists a vector's lanes, or lists every number of an
// array. This is where in the list a number stands, or -1 if `value` is no such list.
int arg_list_position(const Arg *scalar, Value value, int element, int lane);

// Sets is_reached[R] for each region that the step's kernel can get to.
void step_mark_regions(const Spec *spec, const Step *step, bool is_reached[MAX_REGIONS]);

// Whether each value is among those that the spec lists and --param has left.
bool spec_allows_params(const Spec *spec, const Value *params);

// True if inputs or expected outputs come from files, which exist only at some sizes.
bool spec_uses_data_files(const Spec *spec);

// True if some of those, or the reference, come from the program that runs tune.
bool spec_has_given_data(const Spec *spec);

// `pattern` with each {NAME} among `names` replaced by its value.
char *fill_in_names(Arena *arena, const char *pattern, const char *const *names,
                    const Value *values, int count);

// A Fill's `file`, with the sizes put in.
char *spec_data_path(Arena *arena, const char *pattern, const Size *size);
