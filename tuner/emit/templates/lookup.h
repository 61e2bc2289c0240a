#include <float.h>
#include <stddef.h>
#include <string.h>

#ifndef TUNE_TYPES_1
#define TUNE_TYPES_1

typedef struct {
    const char *name; /* as in cudaDeviceProp */
    int arch;         /* 90 for sm_90 */
    int sm_count;
} tune_device;

typedef enum {
    TUNE_MATCH_NONE,
    TUNE_MATCH_OTHER_DEVICE,
    TUNE_MATCH_NEAREST_SIZE,
    TUNE_MATCH_EXACT
} tune_match;

/* One step of a pipeline. */
typedef struct {
    unsigned grid[3], block[3];
    size_t shared;
} tune_shape;

/* The rest of this section is the look-up's own, and may change. */

/* Inlined, the search is compiled for one kernel's table, and takes half the time. */
#ifdef __GNUC__
#define TUNE_INLINE static inline __attribute__((always_inline))
#else
#define TUNE_INLINE static inline
#endif

enum { TUNE_MAX_STEPS = 16 };

/* A launch whose limits are yet to be checked. */
typedef struct {
    long long grid[3], block[3], shared, static_shared;
} tune_plan;

typedef struct {
    const char *name;
    int arch, first_entry, entry_count;
} tune_tuned_device;

typedef struct {
    int device_count, dimension_count, step_count, is_embedded;
    const tune_tuned_device *devices;
    const long long *rows;  /* by entry: any_size, then each dimension */
    const tune_plan *plans; /* by entry, then by step */
    /* Returns 0 for a size that the spec allows to no entry. */
    int (*may_serve)(const long long *size, long long sm_count);
    /* Moves an entry's plans to another size. Returns 0 if the spec does not allow that. */
    int (*resize)(int entry, const long long *size, long long sm_count, tune_plan *step);
} tune_table;

typedef struct {
    double ratio;
    int entry, arch;
} tune_candidate;

static inline long long tune_shared_limit(int arch);
static inline int tune_shape_is_legal(const tune_plan *plan);

TUNE_INLINE long long tune_cover(long long threads, long long block) {
    return threads < 1 ? 0 : (threads - 1) / block + 1;
}

static inline long long tune_least(long long a, long long b) {
    return a < b ? a : b;
}

/* This and `is_embedded` serve older headers in the same file; see tune_target. */
static inline int tune_can_load(int device_arch, int code_arch) {
    return device_arch / 10 == code_arch / 10 && device_arch >= code_arch;
}

/* Lower tiers are tried first: 0 is this device, then come the nearest architectures, the older
   before the newer. It is -1 for a device whose entries cannot be used. */
TUNE_INLINE long long tune_tier(const tune_table *table, const tune_device *device, int own,
                                int tuned) {
    long long gap = (long long)table->devices[tuned].arch - device->arch;
    if (table->is_embedded && !tune_can_load(device->arch, table->devices[tuned].arch)) return -1;
    return tuned == own ? 0 : gap > 0 ? 2 + 2 * gap : 1 - 2 * gap;
}

/* The product of each dimension's larger value over its smaller; 0 for the entry's own size. */
TUNE_INLINE double tune_ratio(const long long *tuned, const long long *size, int count) {
    double larger = 1, smaller = 1;
    int differs = 0;
    for (int i = 0; i < count; i++) {
        larger *= (double)(tuned[i] > size[i] ? tuned[i] : size[i]);
        smaller *= (double)tune_least(tuned[i], size[i]);
        differs |= tuned[i] != size[i];
    }
    return differs ? larger / smaller : 0;
}

TUNE_INLINE const long long *tune_row(const tune_table *table, int entry) {
    return table->rows + entry * (1 + table->dimension_count);
}

/* Of two that are equally near, the later entry is the larger size. */
TUNE_INLINE void tune_keep_nearer(const tune_table *table, int entry, int arch,
                                  const long long *size, tune_candidate *best) {
    double ratio = tune_ratio(tune_row(table, entry) + 1, size, table->dimension_count);
    if (ratio <= best->ratio) best->ratio = ratio, best->entry = entry, best->arch = arch;
}

/* Sets `steps` to the entry's launch at `size`. Returns 0 if the entry cannot serve there. */
TUNE_INLINE int tune_fit(const tune_table *table, int entry, int arch, const tune_device *device,
                         const long long *size, tune_plan *steps) {
    const long long *row = tune_row(table, entry);
    const tune_plan *tuned = table->plans + entry * table->step_count;
    for (int i = 0; !row[0] && i < table->dimension_count; i++)
        if (row[1 + i] != size[i]) return 0;
    for (int i = 0; i < table->step_count; i++) steps[i] = tuned[i];
    if (!table->resize(entry, size, device->sm_count, steps)) return 0;
    for (int i = 0; i < table->step_count; i++) {
        int has_run = arch == device->arch && steps[i].shared <= tuned[i].shared;
        if (!tune_shape_is_legal(&steps[i])) return 0;
        if (!has_run && steps[i].shared > tune_shared_limit(device->arch) - steps[i].static_shared)
            return 0;
    }
    return 1;
}

/* Asks nothing of the entries but their sizes, which are sorted. */
TUNE_INLINE void tune_nearest(const tune_table *table, const tune_tuned_device *from,
                              const long long *size, tune_candidate *best) {
    int first = from->first_entry, last = first + from->entry_count - 1;
    while (table->dimension_count == 1 && last - first > 1) {
        int middle = (first + last) / 2;
        if (tune_row(table, middle)[1] < size[0])
            first = middle;
        else
            last = middle;
    }
    for (; first <= last; first++) tune_keep_nearer(table, first, from->arch, size, best);
}

TUNE_INLINE void tune_nearest_that_fits(const tune_table *table, const tune_tuned_device *from,
                                        const tune_device *device, const long long *size,
                                        tune_candidate *best) {
    tune_plan steps[TUNE_MAX_STEPS];
    for (int entry = from->first_entry; entry < from->first_entry + from->entry_count; entry++)
        if (tune_fit(table, entry, from->arch, device, size, steps))
            tune_keep_nearer(table, entry, from->arch, size, best);
}

/* Unless nothing matches, sets `entry` and `steps`. The nearest entry of all nearly always fits,
   so only when it does not is each one tried. */
TUNE_INLINE tune_match tune_find(const tune_table *table, const tune_device *device,
                                 const long long *size, int *entry, tune_plan *steps) {
    if (!device) return TUNE_MATCH_NONE;
    for (int i = 0; i < table->dimension_count; i++)
        if (size[i] < 1) return TUNE_MATCH_NONE;
    if (!table->may_serve(size, device->sm_count)) return TUNE_MATCH_NONE;
    int own = device->name ? table->device_count - 1 : -1, checks_each = 0;
    while (own >= 0 && strcmp(table->devices[own].name, device->name) != 0) own--;

    for (long long tier = 0; tier >= 0;) {
        tune_candidate best = {DBL_MAX, -1, 0};
        long long next = -1;
        for (int tuned = 0; tuned < table->device_count; tuned++) {
            const tune_tuned_device *from = &table->devices[tuned];
            long long its = tune_tier(table, device, own, tuned);
            if (its == tier && checks_each)
                tune_nearest_that_fits(table, from, device, size, &best);
            if (its == tier && !checks_each) tune_nearest(table, from, size, &best);
            if (its > tier && (next < 0 || its < next)) next = its;
        }
        if (best.entry < 0) {
            tier = next;
        } else if (!tune_fit(table, best.entry, best.arch, device, size, steps)) {
            checks_each = 1;
        } else {
            *entry = best.entry;
            if (tier > 0) return TUNE_MATCH_OTHER_DEVICE;
            return best.ratio < 1 ? TUNE_MATCH_EXACT : TUNE_MATCH_NEAREST_SIZE;
        }
    }
    return TUNE_MATCH_NONE;
}

TUNE_INLINE void tune_publish(const tune_plan *plan, unsigned *grid, unsigned *block,
                              size_t *shared) {
    for (int axis = 0; axis < 3; axis++) {
        grid[axis] = (unsigned)plan->grid[axis];
        block[axis] = (unsigned)plan->block[axis];
    }
    *shared = (size_t)plan->shared;
}

#endif

/* An older header may have been included first, so what is new has a guard of its own. */
#ifndef TUNE_TARGETS_1
#define TUNE_TARGETS_1

/* The cards that a cubin or an entry is for: architecture `arch` + N if `cards` has bit N. */
typedef struct {
    unsigned arch, cards;
} tune_target;

static inline int tune_target_loads(tune_target target, int device_arch) {
    unsigned gap = (unsigned)device_arch - target.arch;
    return gap < 10 && (target.cards >> gap & 1);
}

/* Searches only the devices whose entries this one can use, which it lists in `loadable`. */
TUNE_INLINE tune_match tune_find_loadable(tune_table table, const tune_target *targets,
                                          tune_tuned_device *loadable, const tune_device *device,
                                          const long long *size, int *entry, tune_plan *steps) {
    int count = 0;
    for (int i = 0; device && i < table.device_count; i++)
        if (tune_target_loads(targets[table.devices[i].first_entry], device->arch))
            loadable[count++] = table.devices[i];
    table.devices = loadable;
    table.device_count = count;
    return count ? tune_find(&table, device, size, entry, steps) : TUNE_MATCH_NONE;
}

#endif

#ifndef TUNE_PLACES_1
#define TUNE_PLACES_1

/* A place is a tuned size or a part of a range. Each device's places are the leaves of a tree, so
   that the nearest is found in a time that hardly grows with their number. */
typedef struct {
    double cut;    /* sizes below it lie nearer the next node than node `other`; a leaf's rank */
    int dimension; /* of the cut; or one of these, for a leaf */
    int other;     /* for a leaf, where its entries start in `choices` */
} tune_node;

enum { TUNE_SIZE_LEAF = -1, TUNE_PART_LEAF = -2, TUNE_MAX_DEPTH = 32, TUNE_MAX_DIMENSIONS = 8 };

typedef struct {
    const int *roots; /* by device */
    const tune_node *nodes;
    const double *bounds; /* by node, then by dimension: the least and the greatest below it */
    const int *choices;   /* lists of entries to try in turn, each ending with -1 */
    const tune_target *targets; /* by entry; null if any device can use any */
} tune_places;

typedef struct {
    double ratio, rank;
    int node, device;
} tune_place;

/* As tune_ratio(), to the nearest size within a node's bounds, but 1 for a size within them. */
TUNE_INLINE double tune_ratio_to(const double *bounds, const double *size, int count) {
    double larger = 1, smaller = 1;
    for (int i = 0; i < count; i++) {
        double at_least = size[i] > bounds[2 * i] ? size[i] : bounds[2 * i];
        double at_most = size[i] < bounds[2 * i + 1] ? size[i] : bounds[2 * i + 1];
        larger *= at_least;
        smaller *= at_most;
    }
    return larger / smaller;
}

TUNE_INLINE void tune_nearest_place(const tune_places *places, int device, const double *size,
                                    int count, tune_place *best) {
    int waiting[TUNE_MAX_DEPTH], depth = 0;
    for (int at = places->roots[device]; at >= 0;) {
        const tune_node *node = &places->nodes[at];
        for (; node->dimension >= 0; node = &places->nodes[at]) {
            int is_below = size[node->dimension] < node->cut;
            waiting[depth++] = is_below ? node->other : at + 1;
            at = is_below ? at + 1 : node->other;
        }
        double ratio = tune_ratio_to(places->bounds + 2 * count * at, size, count);
        if (ratio < best->ratio || (ratio <= best->ratio && node->cut > best->rank))
            best->ratio = ratio, best->rank = node->cut, best->node = at, best->device = device;
        for (at = -1; depth && at < 0;) {
            at = waiting[--depth];
            if (tune_ratio_to(places->bounds + 2 * count * at, size, count) > best->ratio) at = -1;
        }
    }
}

/* Tries the entries of the nearest place, on the nearest device. Only if none fits is every entry
   tried. `loadable` has room for each device. */
TUNE_INLINE tune_match tune_choose(const tune_table *table, const tune_places *places,
                                   tune_tuned_device *loadable, const tune_device *device,
                                   const long long *size, int *entry, tune_plan *steps) {
    double extents[TUNE_MAX_DIMENSIONS] = {0};
    for (int i = 0; i < table->dimension_count; i++) {
        if (size[i] < 1) return TUNE_MATCH_NONE;
        extents[i] = (double)size[i];
    }
    if (!device || !table->may_serve(size, device->sm_count)) return TUNE_MATCH_NONE;
    int own = device->name ? table->device_count - 1 : -1;
    while (own >= 0 && strcmp(table->devices[own].name, device->name) != 0) own--;

    tune_place best = {DBL_MAX, 0, -1, 0};
    long long tier = -1;
    for (int pass = 0; pass < 2; pass++)
        for (int tuned = 0; tuned < table->device_count; tuned++) {
            int first = table->devices[tuned].first_entry;
            if (places->targets && !tune_target_loads(places->targets[first], device->arch))
                continue;
            long long its = tune_tier(table, device, own, tuned);
            if (!pass && (tier < 0 || its < tier)) tier = its;
            if (pass && its == tier)
                tune_nearest_place(places, tuned, extents, table->dimension_count, &best);
        }
    if (best.node < 0) return TUNE_MATCH_NONE;

    const tune_node *leaf = &places->nodes[best.node];
    for (const int *choice = places->choices + leaf->other; *choice >= 0; choice++) {
        if (!tune_fit(table, *choice, table->devices[best.device].arch, device, size, steps))
            continue;
        *entry = *choice;
        if (tier > 0) return TUNE_MATCH_OTHER_DEVICE;
        int is_exact = leaf->dimension == TUNE_SIZE_LEAF;
        for (int i = 0; i < table->dimension_count; i++)
            is_exact &= tune_row(table, *entry)[1 + i] == size[i];
        return is_exact ? TUNE_MATCH_EXACT : TUNE_MATCH_NEAREST_SIZE;
    }
    return places->targets
               ? tune_find_loadable(*table, places->targets, loadable, device, size, entry, steps)
               : tune_find(table, device, size, entry, steps);
}

#endif
