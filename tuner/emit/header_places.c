// The tables from which tune_choose() finds the nearest tuned size or part of a range.
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "emit/header_parts.h"

typedef struct {
    SizeRange sizes;
    const ConfigEntry *entry;
    int rank;    // the higher wins where two are equally near
    int choices; // where its list starts
} Place;

typedef struct {
    int choice_count;
    Text roots, bounds, choices;
    LIST(Label) nodes;
} PlaceTables;

static double extent_of(const SizeRange *range, int dimension) {
    return (double)range->high.values[dimension] / (double)range->low.values[dimension];
}

static double middle_of(const Place *place, int dimension) {
    return (double)place->sizes.low.values[dimension] * (double)place->sizes.high.values[dimension];
}

static int by_middle(const void *a, const void *b, void *dimension) {
    const Place *left = a, *right = b;
    double gap = middle_of(left, *(int *)dimension) - middle_of(right, *(int *)dimension);
    return gap != 0 ? (gap > 0) - (gap < 0) : left->rank - right->rank;
}

static SizeRange bounds_of(const Place *places, int count) {
    SizeRange all = places->sizes;
    for (const Place *at = places; at < places + count; at++)
        for (int d = 0; d < all.low.count; d++) {
            all.low.values[d] = MIN(all.low.values[d], at->sizes.low.values[d]);
            all.high.values[d] = MAX(all.high.values[d], at->sizes.high.values[d]);
        }
    return all;
}

// The cut nearest the middle that leaves its two sides apart, if there is one in the middle third.
static int find_cut(const Place *places, int count, int dimension) {
    int best = count / 2;
    bool is_clean = false;
    int64_t reach = 0;
    for (int i = 1; i <= 2 * count / 3; i++) {
        reach = MAX(reach, places[i - 1].sizes.high.values[dimension]);
        if (3 * i < count || reach >= places[i].sizes.low.values[dimension] ||
            (is_clean && abs(2 * i - count) >= abs(2 * best - count)))
            continue;
        best = i;
        is_clean = true;
    }
    return best;
}

static void add_node(PlaceTables *tables, Place *places, int count) {
    SizeRange all = bounds_of(places, count);
    int widest = 0;
    text_append(&tables->bounds, "   ");
    for (int d = 0; d < all.low.count; d++) {
        text_printf(&tables->bounds, " %" PRId64 ", %" PRId64 ",", all.low.values[d],
                    all.high.values[d]);
        if (extent_of(&all, d) > extent_of(&all, widest)) widest = d;
    }
    text_append(&tables->bounds, all.low.count ? "\n" : " 0,\n");
    size_t own = tables->nodes.count;
    LIST_PUSH(tables->nodes, label_format("%d, TUNE_%s_LEAF, %d", places->rank,
                                          places->entry->range ? "PART" : "SIZE", places->choices));
    if (count == 1) return;

    qsort_r(places, count, sizeof *places, by_middle, &widest);
    int lower = find_cut(places, count, widest);
    double cut = sqrt((double)places[lower - 1].sizes.high.values[widest] *
                      (double)places[lower].sizes.low.values[widest]);
    add_node(tables, places, lower);
    tables->nodes.items[own] =
        label_format("%.0f, %d, %zu", ceil(cut), widest, tables->nodes.count);
    add_node(tables, places + lower, count - lower);
}

// Where ranges overlap the narrower serves, and a tuned size comes before either.
static double volume_of(const ConfigEntry *entry) {
    double volume = entry->range ? 1 : 0;
    for (int d = 0; entry->range && d < entry->size.count; d++)
        volume *= extent_of(&entry->range->sizes, d);
    return volume;
}

static int by_precedence(const void *a, const void *b) {
    const Place *left = a, *right = b;
    double gap = volume_of(right->entry) - volume_of(left->entry);
    return gap != 0 ? (gap > 0) - (gap < 0) : left->choices - right->choices;
}

typedef LIST(Place) Places;

// `positions` gives each of the entry's choices its place among the header's launches.
static void add_places(PlaceTables *tables, const ConfigEntry *entry, const int *positions,
                       Places *places) {
    RangePart own = {{entry->size, entry->size}, .choice_count = entry->alternative_count + 1};
    for (int i = 0; i < own.choice_count; i++) own.choices[i] = i;
    RangeParts parts = entry->range ? entry->range->parts : (RangeParts){1, &own};
    for (const RangePart *part = parts.items; part < parts.items + parts.count; part++) {
        LIST_PUSH(*places, (Place){part->sizes, entry, .choices = tables->choice_count});
        text_append(&tables->choices, "   ");
        for (int i = 0; i < part->choice_count; i++)
            text_printf(&tables->choices, " %d,", positions[part->choices[i]]);
        text_append(&tables->choices, " -1,\n");
        tables->choice_count += part->choice_count + 1;
    }
}

void header_add_places(Section *section, const char *targets) {
    const ConfigFile *tuned = &section->kernel->tuned;
    const int *positions = section->kernel->positions;
    PlaceTables tables = {0};
    Places places = {0};
    for (const ConfigEntry *entry = tuned->entries, *end = entry + tuned->count; entry < end;
         entry++) {
        add_places(&tables, entry, positions, &places);
        positions += entry->alternative_count + 1;
        if (!places.count || (entry + 1 < end && entries_share_a_device(entry, entry + 1)))
            continue;
        qsort(places.items, places.count, sizeof(Place), by_precedence);
        for (size_t i = 0; i < places.count; i++)
            places.items[i].rank = (int)(tables.nodes.count + i);
        text_printf(&tables.roots, "%s%zu", tables.roots.length ? ", " : "", tables.nodes.count);
        add_node(&tables, places.items, (int)places.count);
        places.count = 0;
    }
    const char *name = section->name;
    Text *text = &section->text;
    text_printf(text, "static const tune_node %s_tune_nodes[] = {\n", name);
    for (size_t i = 0; i < tables.nodes.count; i++)
        text_printf(text, "    {%s},\n", tables.nodes.items[i].text);
    text_printf(text, "};\n\nstatic const double %s_tune_bounds[] = {\n%s};\n\n", name,
                text_finish(&tables.bounds, section->arena));
    text_printf(text, "static const int %s_tune_choices[] = {\n%s};\n\n", name,
                text_finish(&tables.choices, section->arena));
    text_printf(text, "static const int %s_tune_roots[] = {%s};\n\n", name,
                text_finish(&tables.roots, section->arena));
    text_printf(text,
                "static const tune_places %s_tune_places = {\n"
                "    %s_tune_roots, %s_tune_nodes, %s_tune_bounds, %s_tune_choices, %s};\n\n",
                name, name, name, name, name, targets);
    free(tables.nodes.items);
    free(places.items);
}
