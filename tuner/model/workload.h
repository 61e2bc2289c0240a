// The device memory that a launch works on, described without allocating any.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "model/type.h"

enum { MAX_REGIONS = 256 };

// Eight bytes of a blob, to which a region's address or its texture object is to be added.
typedef struct {
    size_t offset;
    int region;
} Relocation;

// Bytes that may refer to regions: a kernel's parameters, or a table of pointers.
typedef struct {
    const void *bytes;
    size_t size;
    int relocation_count;
    const Relocation *relocations;
} Blob;

// Uniform values, up to but not including the upper end.
typedef struct {
    double low, high;     // of a floating-point type
    uint64_t first, span; // of an integer type
} RandomRange;

typedef enum {
    CONTENTS_NONE,
    CONTENTS_CONSTANT,
    CONTENTS_RANDOM, // with `text`, a raw file gives the first draw, which the search uses
    CONTENTS_EXPRESSION,
    CONTENTS_NPY_FILE,
    CONTENTS_RAW_FILE,
    CONTENTS_SAVED, // a file of a capture
    CONTENTS_BLOB,
} ContentsKind;

// What a region holds. An element depends only on its index, so a longer region begins alike.
typedef struct {
    ContentsKind kind;
    uint64_t bits; // of the constant
    RandomRange range;
    const char *text; // a file's path, or what expr_close_over() made of an expression in `i`
    Blob blob;
    bool is_varied; // saved contents are changed a little, in ways that leave an index in range
} Contents;

typedef enum { ROLE_IN, ROLE_OUT, ROLE_INOUT, ROLE_SCRATCH } Role;

typedef enum {
    COMPARE_EACH,
    COMPARE_SUM,       // it holds partial results, and only their total is compared
    COMPARE_ANY_ORDER, // its elements are compared as a multiset
    COMPARE_FIRST,     // its first element holds that total
} CompareMode;
static const char *const COMPARE_NAMES[] = {"each", "sum", "any_order", "first", NULL};

// Only then may a compared buffer's count depend on the configuration.
static inline bool compares_total(CompareMode mode) {
    return mode == COMPARE_SUM || mode == COMPARE_FIRST;
}

typedef struct {
    double rel;
    double abs;      // negative: `rel` times the root mean square of the reference
    bool is_default; // the user gave neither, so worker/tolerance.h refines them
} Tolerance;

// How a kernel samples a region that it is given as a texture object.
typedef struct {
    int64_t extent[3]; // width, height, depth; 0 for an axis that it lacks, so all 0 for no texture
    bool is_linear_memory; // for tex1Dfetch(); else it is a CUDA array
    bool interpolates, has_normalized_coordinates;
    enum { ADDRESS_CLAMP, ADDRESS_WRAP, ADDRESS_BORDER, ADDRESS_MIRROR } address;
} TextureFormat;

typedef struct {
    const char *name;
    Type type;
    int64_t count; // of elements
    Role role;
    Contents initial;  // with none, it is poisoned before each launch
    Contents expected; // the right answer, where that does not come from a launch
    CompareMode compare;
    bool role_is_guess; // it may well be an input that the kernel leaves alone
    bool is_exact;      // it is compared bit for bit
    Tolerance tolerance;
    TextureFormat texture;
    uint64_t address; // where it must lie, or 0

    const char *symbol;     // the module's variable that it stands for, or NULL
    bool only_fills_symbol; // it is copied there as far as it fits, and never read back
} Region;

typedef struct {
    int count;
    const Region *regions;
} Workload;

static inline bool region_is_compared(const Region *region) {
    return region->role == ROLE_OUT || region->role == ROLE_INOUT;
}

// Its role then says only whether the program's launch changed it. An "input" may well have been
// written, with what it held already.
static inline bool region_is_saved(const Region *region) {
    return region->initial.kind == CONTENTS_SAVED;
}

static inline bool workload_is_saved(const Workload *workload) {
    return workload->count && region_is_saved(workload->regions);
}

// Such as a counter that must start at zero.
static inline bool region_is_filled_scratch(const Region *region) {
    return region->role == ROLE_SCRATCH && region->initial.kind != CONTENTS_NONE;
}

static inline size_t region_bytes(const Region *region) {
    return (size_t)region->count * region->type.lanes * region->type.scalar.bytes;
}
