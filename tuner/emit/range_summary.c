#include "emit/range_summary.h"

#include <math.h>
#include <stdlib.h>

#include "emit/findings.h"
#include "emit/progress.h"
#include "emit/summary.h"

static void print_headline(const RangeOutcome *outcome) {
    double least = INFINITY, most = 0, speedup = range_speedup(outcome);
    for (const RangeCheck *at = outcome->checks; at < outcome->checks + outcome->check_count;
         at++) {
        if (at->time_us == 0) continue;
        least = fmin(least, at->baseline_us / at->time_us);
        most = fmax(most, at->baseline_us / at->time_us);
    }
    if (outcome->baseline_failure)
        terminal_print(stdout, STYLE_BAD, "Your launch fails %s\n", outcome->baseline_failure);
    else if (speedup > 0)
        terminal_print(
            stdout, speedup < 0.995 ? STYLE_WARNING : STYLE_GOOD,
            "The choice is %.2f times as fast as your launch (%.2f to %.2f, at %d sizes)\n",
            speedup, least, most, outcome->check_count);
}

// By ratio, as the sizes were picked.
static double share_of(const SizeRange *part, const SizeRange *whole) {
    double share = 1;
    for (int d = 0; d < whole->low.count; d++)
        share *= log1p((double)(part->high.values[d] + 1 - part->low.values[d]) /
                       (double)part->low.values[d]) /
                 log1p((double)(whole->high.values[d] + 1 - whole->low.values[d]) /
                       (double)whole->low.values[d]);
    return share;
}

static void add_choice(Table *table, const RangeOutcome *outcome, int choice) {
    const TunedRange *range = outcome->entry->range;
    const RangePart *largest = NULL;
    double share = 0;
    int count = 0;
    for (const RangePart *part = range->parts.items; part < range->parts.items + range->parts.count;
         part++) {
        if (part->choices[0] != choice) continue;
        count++;
        share += share_of(&part->sizes, &range->sizes);
        if (!largest ||
            share_of(&part->sizes, &range->sizes) > share_of(&largest->sizes, &range->sizes))
            largest = part;
    }
    Arena *arena = &table->arena;
    const char *sizes =
        !largest ? "where others may not be launched"
                 : arena_format(arena, "%s%s", size_range_describe(arena, &largest->sizes),
                                count > 1 ? label_format(", and %d more", count - 1).text : "");
    table_add(table, STYLE_PLAIN,
              (const char *[]){range_choice_name(arena, outcome, choice),
                               largest ? arena_format(arena, "%.0f%%", 100 * share) : "", sizes});
}

// The least that holds for all of its configurations.
static Audit weakest_audit(const ConfigEntry *entry) {
    Audit weakest = entry->audit;
    for (const ConfigEntry *at = entry->alternatives;
         at < entry->alternatives + entry->alternative_count; at++) {
        if (at->audit.races > weakest.races) {
            weakest.races = at->audit.races;
            weakest.races_note = at->audit.races_note;
        }
        if (weakest.was_traced && at->audit.trace_note) weakest.trace_note = at->audit.trace_note;
        weakest.was_traced &= at->audit.was_traced;
        if (at->audit.refill) weakest.refill = at->audit.refill;
    }
    return weakest;
}

void range_summary_print(const RangeOutcome *outcome) {
    static const TableColumn COLUMNS[] = {
        {"configuration", false}, {"share", true}, {"serves", false}};
    const ConfigEntry *entry = outcome->entry;
    Arena arena = {0};
    progress_clear();
    terminal_print(stdout, STYLE_BOLD, "%s %s", outcome->kernel,
                   size_range_describe(&arena, &entry->range->sizes));
    terminal_print(stdout, STYLE_PLAIN, " on %s, %s cache\n", entry->device,
                   CACHE_NAMES[entry->cache]);
    print_headline(outcome);
    printf("searched at %d sizes; the contenders were verified and timed at %d\n\n",
           outcome->searched_count, outcome->timed_count);
    Table table = {.columns = COLUMNS, .column_count = LENGTH(COLUMNS)};
    for (int i = 0; i <= entry->alternative_count; i++) add_choice(&table, outcome, i);
    table_finish(&table);
    printf("\n");
    if (outcome->check_count)
        terminal_field("Regret", STYLE_GOOD,
                       "%.1f%% on average and %.1f%% at worst, against a whole search at %d sizes "
                       "that the choice did not use",
                       100 * entry->range->regret.mean, 100 * entry->range->regret.worst,
                       outcome->check_count);
    summary_print_gaps(&outcome->gaps);
    Audit audit = weakest_audit(entry);
    summary_print_audit(&(RunInfo){.by_agreement = entry->by_agreement}, &audit);
    terminal_field("Took", STYLE_PLAIN, "%s", label_duration(1e6 * outcome->seconds).text);
    terminal_field("Record", STYLE_PLAIN, "%s", outcome->record_path);
    terminal_field("Config", STYLE_PLAIN, "%s (%s)", outcome->config_path,
                   outcome->config_changed ? "updated" : "unchanged");
    fflush(stdout);
    arena_free(&arena);
}

void size_table_add(Table *table, const Outcome *outcome) {
    static const TableColumn COLUMNS[] = {{"size", false}, {"device", false},    {"winner", false},
                                          {"time", true},  {"over yours", true}, {"", false}};
    table->columns = COLUMNS;
    table->column_count = LENGTH(COLUMNS);
    Arena *arena = &table->arena;
    const RunInfo *info = &outcome->record->info;
    const Trial *best = outcome->best, *own = outcome->baseline;
    const char *gain = !best || !own ? ""
                       : own->status == STATUS_OK
                           ? arena_format(arena, "%.2fx", own->time_us / best->time_us)
                           : "yours fails";
    bool with_grid = outcome->grid_is_tuned || findings_grid_is_tuned(outcome->record);
    table_add(table, best ? STYLE_PLAIN : STYLE_BAD,
              (const char *[]){
                  size_describe(arena, &info->size), info->device.name,
                  best ? config_describe(arena, &info->layout, best->config, with_grid) : "none",
                  best ? arena_string(arena, label_duration(best->time_us).text) : "", gain,
                  best && outcome->audit && !outcome->audit->any_size ? "for this size only" : ""});
}

void size_table_finish(Table *table) {
    if (table->rows.count > 1) {
        printf("\n");
        table_finish(table);
        return;
    }
    free(table->rows.items);
    arena_free(&table->arena);
}
