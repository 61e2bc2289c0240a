#include "emit/findings.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const Record *record;
    const Trial *best;
} RankingBasis;

static int compare(double a, double b) {
    return (a > b) - (a < b);
}

static int rank_group(const RankingBasis *basis, const Trial *trial) {
    return trial == basis->best ? 0 : trial->marks & MARK_TIE ? 1 : 2;
}

static double energy_or_last(const Trial *trial) {
    return trial->energy_j > 0 ? trial->energy_j : INFINITY;
}

static int better_first(const void *a, const void *b, void *context) {
    const RankingBasis *basis = context;
    const Trial *left = basis->record->trials.items + *(const size_t *)a;
    const Trial *right = basis->record->trials.items + *(const size_t *)b;
    int order = rank_group(basis, left) - rank_group(basis, right);
    if (!order && basis->record->objective == OBJECTIVE_ENERGY)
        order = compare(energy_or_last(left), energy_or_last(right));
    if (!order) order = compare(left->time_us, right->time_us);
    return order ? order : (left > right) - (left < right);
}

size_t *findings_ranking(Arena *arena, const Record *record, const Trial *best, size_t *count) {
    size_t *positions = record_ranking(arena, record, count);
    qsort_r(positions, *count, sizeof *positions, better_first, &(RankingBasis){record, best});
    return positions;
}

const Trial *findings_marked(const Record *record, unsigned mark) {
    for (size_t i = 0; i < record->trials.count; i++)
        if (record->trials.items[i].marks & mark) return &record->trials.items[i];
    return NULL;
}

bool findings_grid_is_tuned(const Record *record) {
    HashIndex seen = {0};
    for (size_t i = 0; i < record->trials.count; i++) {
        Config config = record->trials.items[i].config;
        Hash key = config_params_key(&record->info.layout, config);
        for (int step = 0; step < record->info.layout.step_count; step++) {
            const Shape *shape = &config.shapes[step];
            key = hash_bytes(key, shape->block, sizeof shape->block);
            key = hash_bytes(key, shape->cluster, sizeof shape->cluster);
        }
        hash_index_put(&seen, key, i);
    }
    bool is_tuned = seen.count < record->trials.count;
    hash_index_free(&seen);
    return is_tuned;
}

Label findings_gain(const Record *record, const Trial *best, const Trial *other) {
    if (record->objective == OBJECTIVE_ENERGY && best->energy_j > 0 && other->energy_j > 0)
        return label_format("%.2f times the energy of", best->energy_j / other->energy_j);
    double ratio = other->time_us / best->time_us;
    if (best->samples < 2 || other->samples < 2)
        return label_format("about %.2f times as fast as", ratio);
    // For normal noise, the standard deviation is 1.4826 median absolute deviations.
    double deviation = ratio * 1.4826 * hypot(best->spread, other->spread);
    return label_format("%.2f ± %.2f times as fast as", ratio, fmax(deviation, 0.01));
}

static int larger_first(const void *a, const void *b) {
    const FailureGroup *left = a, *right = b;
    int order = compare((double)right->count, (double)left->count);
    return order ? order : (left->first[0] > right->first[0]) - (left->first[0] < right->first[0]);
}

FailureGroup *findings_failures(Arena *arena, const Record *record, size_t *count) {
    FailureGroup *groups = arena_allocate(arena, record->trials.count, sizeof *groups);
    HashIndex index = {0};
    *count = 0;
    for (size_t i = 0; i < record->trials.count; i++) {
        const Trial *trial = &record->trials.items[i];
        if (trial->status == STATUS_OK) continue;
        Hash key = hash_string(HASH_START, STATUS_NAMES[trial->status]);
        if (trial->cause) key = hash_string(key, trial->cause);
        size_t position = *count;
        if (!hash_index_find(&index, key, &position)) hash_index_put(&index, key, (*count)++);
        FailureGroup *group = &groups[position];
        if (group->count < NAMED_FAILURES) group->first[group->count] = trial;
        group->count++;
    }
    hash_index_free(&index);
    qsort(groups, *count, sizeof *groups, larger_first);
    return groups;
}

static Label label_scaled(double value, const char *unit) {
    static const char *const PREFIXES[] = {"n", "µ", "m", "", "k", "M", "G", "T", "P"};
    if (!(value > 0)) return (Label){""};
    size_t prefix = 0;
    for (value *= 1e9; value >= 999.5 && prefix + 1 < LENGTH(PREFIXES); prefix++) value /= 1e3;
    int decimals = value < 9.995 ? 2 : value < 99.95 ? 1 : 0;
    return label_format("%.*f %s%s", decimals, value, PREFIXES[prefix], unit);
}

Label label_rate(double per_second, const char *unit) {
    return label_scaled(per_second, label_format("%s/s", unit).text);
}

Label label_energy(double joules) {
    return label_scaled(joules, "J");
}
