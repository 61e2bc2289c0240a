#include "emit/summary.h"

#include <string.h>
#include <sys/param.h>

#include "base/file.h"
#include "emit/findings.h"
#include "emit/progress.h"
#include "emit/terminal.h"

enum {
    BEST_ROWS = 5,
    WIDEST_NAME = 32, // of a configuration in the table, with all its params
    FAILURE_GROUPS = 8,
    NAMED_GAPS = 3,
    REASON_LINES = 6,
    LOG_LINES = 60,
};

static char *name_of(Arena *arena, const Outcome *outcome, const Trial *trial) {
    return config_describe(arena, &outcome->record->info.layout, trial->config,
                           outcome->grid_is_tuned);
}

static Label label_size(size_t count) {
    return label_count((int64_t)count);
}

static void print_heading(Arena *arena, const Outcome *outcome) {
    const RunInfo *info = &outcome->record->info;
    if (outcome->replayed) terminal_print(stdout, STYLE_WARNING, "Replay of a recording: ");
    terminal_print(stdout, STYLE_BOLD, "%s", info->kernel ? info->kernel : "");
    if (info->size.count)
        terminal_print(stdout, STYLE_BOLD, " %s", size_describe(arena, &info->size));
    if (info->device.name[0]) terminal_print(stdout, STYLE_PLAIN, " on %s", info->device.name);
    // Other tools' recordings do not tell their cache mode.
    if (!outcome->replayed || info->device.sm_count) printf(", %s cache", CACHE_NAMES[info->cache]);
    if (info->shard_count) printf(", shard %d/%d", info->shard_index, info->shard_count);
    printf("\n");
    if (outcome->replayed) printf("Nothing ran on a GPU: every time below is the recording's.\n");
}

static void print_coverage(const Outcome *outcome, size_t passed) {
    size_t tried = outcome->record->trials.count;
    terminal_print(stdout, passed ? STYLE_PLAIN : STYLE_BAD, "%s of %s verified",
                   label_size(passed).text, label_size(tried).text);
    if (outcome->replayed) printf(" when recorded");
    if (outcome->resumed) printf(" (%s from the journal)", label_size(outcome->resumed).text);
    if (outcome->strategy) printf("; %s search", outcome->strategy);

    double legal = outcome->record->info.legal_count, share = 100 * (double)tried / legal;
    if (legal > (double)tried)
        printf(", %s%% of %s legal configurations",
               share < 1 ? label_format("%.2g", share).text
                         : label_format("%.1f", MIN(share, 99.9)).text,
               legal < 1e15 ? label_count((int64_t)legal).text : label_format("%.3g", legal).text);
    else if (legal > 0)
        printf(", the whole space");
    if (outcome->stop_reason) printf("; stopped: %s", outcome->stop_reason);
    printf("\n");
}

static char *differing_params(Arena *arena, const Layout *layout, Config config, Config winner) {
    Text text = {0};
    for (int i = 0; i < layout->param_count; i++) {
        if (value_equal(config.params[i], winner.params[i])) continue;
        text_printf(&text, "%s%s=", text.length ? " " : "", layout->param_names[i]);
        value_append(&text, config.params[i]);
    }
    return text_finish(&text, arena);
}

static const char *role_of(const Outcome *outcome, const Trial *trial) {
    if (trial == outcome->best) return outcome->record->info.shard_count ? "fastest" : "winner";
    return trial->marks & MARK_TIE ? "tie" : "";
}

// With `is_brief`, a row shows only the params in which it differs from the winner.
static void add_row(Table *table, const Outcome *outcome, const Trial *trial, bool is_brief) {
    Arena *arena = &table->arena;
    const RunInfo *info = &outcome->record->info;
    Layout shown = info->layout;
    if (is_brief) shown.param_count = 0;
    double launches = 1e6 / trial->time_us; // a second
    const char *cells[] = {
        role_of(outcome, trial),
        config_describe(arena, &shown, trial->config, outcome->grid_is_tuned),
        arena_string(arena, label_duration(trial->time_us).text),
        trial->samples > 1 ? arena_format(arena, "%.1f%%", 100 * trial->spread) : "",
        arena_string(arena, label_energy(trial->energy_j).text),
        arena_string(arena, label_rate(info->flops * launches, "FLOP").text),
        arena_string(arena, label_rate(info->bytes * launches, "B").text),
        trial->registers ? arena_format(arena, "%d", trial->registers) : "",
        trial->occupancy > 0 ? arena_format(arena, "%.0f%%", 100 * trial->occupancy) : "",
        is_brief ? differing_params(arena, &info->layout, trial->config, outcome->best->config)
                 : "",
    };
    table_add(table, trial == outcome->best ? STYLE_GOOD : STYLE_PLAIN, cells);
}

static void print_table(Arena *arena, const Outcome *outcome, const size_t *ranking, size_t count) {
    const Layout *layout = &outcome->record->info.layout;
    const Trial *trials = outcome->record->trials.items;
    size_t shown = MIN(count, BEST_ROWS), ties_left_out = 0;
    bool is_brief = false;
    for (size_t i = 0; i < shown && layout->param_count; i++)
        is_brief |= strlen(name_of(arena, outcome, &trials[ranking[i]])) > WIDEST_NAME;

    const TableColumn columns[] = {
        {"", false},         {layout->param_count && !is_brief ? "configuration" : "block", false},
        {"time", true},      {"spread", true},
        {"energy", true},    {"throughput", true},
        {"bandwidth", true}, {"registers", true},
        {"occupancy", true}, {"unlike the winner in", false},
    };
    Table table = {.columns = columns, .column_count = LENGTH(columns)};
    for (size_t i = 0; i < shown; i++) add_row(&table, outcome, &trials[ranking[i]], is_brief);
    printf("\n");
    table_finish(&table);

    for (size_t i = shown; i < count; i++) ties_left_out += !!(trials[ranking[i]].marks & MARK_TIE);
    if (ties_left_out)
        printf("  and %s more %s\n", label_size(ties_left_out).text,
               ties_left_out == 1 ? "tie" : "ties");
}

static void print_gain(Arena *arena, const Outcome *outcome, const Trial *other,
                       const char *whose) {
    if (!other) return;
    // A baseline with the winner's params is named by its shape alone.
    Layout layout = outcome->record->info.layout;
    const char *params = other->config.params ? differing_params(arena, &layout, other->config,
                                                                 outcome->best->config)
                                              : "";
    layout.param_count = 0;
    const char *shape = config_describe(arena, &layout, other->config, outcome->grid_is_tuned);
    const char *name = arena_format(arena, "%s%s%s", shape, *shape && *params ? " " : "", params);

    if (other == outcome->best)
        terminal_field("", STYLE_PLAIN, "it is %s", whose);
    else if (other->status != STATUS_OK)
        terminal_field("", STYLE_PLAIN, "%s, %s, failed: %s", whose, name,
                       STATUS_NAMES[other->status]);
    else
        terminal_field("", STYLE_PLAIN, "%s %s, %s (%s%s)",
                       findings_gain(outcome->record, outcome->best, other).text, whose, name,
                       label_duration(other->time_us).text,
                       other->marks & MARK_TIE ? ", a tie" : "");
}

static const char *baseline_title(const Outcome *outcome) {
    return outcome->has_saved_launches ? "the program's own launch" : "your launch";
}

static void print_headline(Arena *arena, const Outcome *outcome) {
    const Trial *own = outcome->baseline;
    if (!own || outcome->has_saved_launches) return;
    const char *name = config_describe(arena, &outcome->record->info.layout, own->config, true);
    if (own->status != STATUS_OK)
        terminal_print(stdout, STYLE_BAD, "Your launch, %s, fails (%s): %s\n", name,
                       STATUS_NAMES[own->status], own->reason);
    else if (own == outcome->best)
        terminal_print(stdout, STYLE_BOLD,
                       "Keep your launch, %s: nothing beats it by more than the noise\n", name);
    else if (outcome->best)
        terminal_print(stdout, STYLE_GOOD, "The winner is %s your launch, %s\n",
                       findings_gain(outcome->record, outcome->best, own).text, name);
}

static void print_winner(Arena *arena, const Outcome *outcome) {
    terminal_field(outcome->record->info.shard_count ? "Fastest" : "Winner", STYLE_GOOD, "%s%s",
                   name_of(arena, outcome, outcome->best),
                   outcome->record->objective == OBJECTIVE_ENERGY ? ", by energy" : "");
    print_gain(arena, outcome, outcome->baseline, baseline_title(outcome));
    print_gain(arena, outcome, findings_marked(outcome->record, MARK_TEXTBOOK),
               "the textbook shape");
    print_gain(arena, outcome, findings_marked(outcome->record, MARK_SUGGESTED),
               "the occupancy API's choice");
    print_gain(arena, outcome, findings_marked(outcome->record, MARK_INCUMBENT),
               "the one already committed");
    const Trial *rounded = outcome->with_rounding;
    if (rounded)
        terminal_field(
            "Rounding", STYLE_PLAIN,
            "with --allow-rounding, %s would be %.2f times as fast as the winner (%s); it "
            "rounds differently",
            name_of(arena, outcome, rounded), outcome->best->time_us / rounded->time_us,
            label_duration(rounded->time_us).text);
}

static char *indented(Arena *arena, char *lines) {
    Text text = {0};
    while (lines) text_printf(&text, "%s%s", text.length ? "\n    " : "", strsep(&lines, "\n"));
    return text_finish(&text, arena);
}

static char *first_lines(Arena *arena, const char *text, int most) {
    size_t length = strlen(text), left_out = 0;
    while (length && text[length - 1] == '\n') length--;
    size_t kept = length;
    for (size_t i = 0; i < length; i++)
        if (text[i] == '\n' && --most <= 0 && !left_out++) kept = i;
    if (!left_out) return arena_format(arena, "%.*s", (int)kept, text);
    return arena_format(arena, "%.*s\n(and %s more lines)", (int)kept, text,
                        label_size(left_out).text);
}

static void print_failure_group(Arena *arena, const Outcome *outcome, const FailureGroup *group,
                                const char *label) {
    const Trial *first = group->first[0];
    bool is_in_log = outcome->compile_log && first->status == STATUS_COMPILE_ERROR;
    bool has_cause = first->cause && !is_in_log;
    terminal_field(label, STYLE_BAD, "%s %s%s%s", label_size(group->count).text,
                   STATUS_NAMES[first->status], has_cause ? ": " : "",
                   has_cause ? first_lines(arena, first->cause, 1) : "");

    bool adds_to_cause = first->reason && !(has_cause && strcmp(first->reason, first->cause) == 0);
    bool has_reason = adds_to_cause && !is_in_log;
    if (has_reason)
        terminal_field("", STYLE_PLAIN, "  %s: %s", name_of(arena, outcome, first),
                       indented(arena, first_lines(arena, first->reason, REASON_LINES)));

    Text names = {0};
    size_t named = has_reason;
    for (; named < MIN(group->count, NAMED_FAILURES) && names.length < 2 * WIDEST_NAME; named++)
        text_printf(&names, "%s%s", names.length ? ", " : "",
                    name_of(arena, outcome, group->first[named]));
    if (named < group->count)
        text_printf(&names, " and %s more", label_size(group->count - named).text);
    if (names.length)
        terminal_field("", STYLE_DIM, "  %s%s", has_reason ? "also " : "", names.data);
    text_free(&names);
}

static void print_failures(Arena *arena, const Outcome *outcome) {
    size_t count, left_out = 0;
    const FailureGroup *groups = findings_failures(arena, outcome->record, &count);
    // However rare, each status gets a group: one crash must not hide behind many wrong answers.
    bool is_shown[STATUS_COUNT] = {0};
    for (size_t i = 0; i < count; i++) {
        Status status = groups[i].first[0]->status;
        if (i < FAILURE_GROUPS || !is_shown[status])
            print_failure_group(arena, outcome, &groups[i], i ? "" : "Failed");
        else
            left_out += groups[i].count;
        is_shown[status] = true;
    }
    if (left_out)
        terminal_field("", STYLE_BAD, "%s for other reasons; `tune report` lists them",
                       label_size(left_out).text);
    if (outcome->compile_log)
        terminal_print(stdout, STYLE_PLAIN, "\n%s\n\n",
                       first_lines(arena, outcome->compile_log, LOG_LINES));
}

void summary_print_audit(const RunInfo *info, const Audit *audit) {
    if (info->by_agreement)
        terminal_field("Check", STYLE_WARNING,
                       "by agreement between configurations, which is the weaker check: a fault "
                       "that they share passes. Give the spec a \"reference\"");
    if (!audit || audit->is_programs_launch) return;
    if (audit->verified_count)
        terminal_field("Results", audit->allows_rounding ? STYLE_WARNING : STYLE_PLAIN,
                       "the program's own %s, with the same reads and writes, in %d launch%s",
                       audit->allows_rounding ? "up to rounding" : "bit for bit",
                       audit->verified_count, audit->verified_count == 1 ? "" : "es");
    if (audit->any_size)
        terminal_field("Sizes", STYLE_PLAIN, "also right at awkward sizes (any_size is true)");
    else
        terminal_field("Sizes", STYLE_WARNING, "for this size only (any_size is false)%s%s",
                       audit->size_failure ? ": " : "",
                       audit->size_failure ? audit->size_failure : "");
    if (!audit->was_traced)
        terminal_field("Accesses", STYLE_WARNING,
                       "not traced, so races between blocks, overruns of shared memory and unread "
                       "inputs were not checked%s%s",
                       audit->trace_note ? ": " : "", audit->trace_note ? audit->trace_note : "");
    else
        terminal_field("Accesses", STYLE_PLAIN, "traced: none out of bounds%s%s",
                       audit->trace_note ? "; " : "", audit->trace_note ? audit->trace_note : "");
    if (audit->refill)
        terminal_field("State", STYLE_WARNING, "%s must be refilled before each launch",
                       audit->refill);
    if (audit->races == RACES_CHECKED)
        terminal_field("Races", STYLE_PLAIN, "checked by compute-sanitizer: none");
    else if (audit->races == RACES_NOT_CHECKED)
        terminal_field("Races", STYLE_WARNING, "races were not checked%s%s",
                       audit->races_note ? ": " : "", audit->races_note ? audit->races_note : "");
}

void summary_print_gaps(const Gaps *gaps) {
    if (!gaps->count) return;
    Arena arena = {0};
    Text sizes = {0};
    for (int i = 0; i < MIN(gaps->count, NAMED_GAPS); i++)
        text_printf(&sizes, "%s%s", i ? ", " : "", size_describe(&arena, &gaps->sizes[i]));
    terminal_field("No launch", STYLE_WARNING,
                   "at %d of %d sizes that were asked about, such as %s%s%s", gaps->count,
                   gaps->asked, text_finish(&sizes, &arena), gaps->reason ? ": " : "",
                   gaps->reason ? gaps->reason : "");
    arena_free(&arena);
}

static void print_fallbacks(Arena *arena, const Outcome *outcome) {
    for (int i = 0; i < outcome->fallback_count; i++) {
        const Fallback *fallback = &outcome->fallbacks[i];
        terminal_field(i ? "" : "Fallback", STYLE_PLAIN, "%s (%s here), for sizes such as %s",
                       name_of(arena, outcome, &fallback->trial),
                       label_duration(fallback->trial.time_us).text,
                       size_describe(arena, &fallback->example));
    }
    // Without any, the audit's own line says it.
    if (outcome->fallback_count || (outcome->audit && outcome->audit->any_size))
        summary_print_gaps(&outcome->gaps);
}

static void print_time(const TimeAccount *time) {
    const struct {
        const char *name;
        double seconds;
    } parts[] = {
        {"starting", time->starting},       {"compiling", time->compiling},
        {"searching", time->searching},     {"measuring", time->measuring},
        {"final round", time->final_round}, {"audit", time->audit},
    };
    Text text = {0};
    for (size_t i = 0; i < LENGTH(parts); i++)
        if (parts[i].seconds >= time->total / 200)
            text_printf(&text, "%s%s %s", text.length ? ", " : ": ", parts[i].name,
                        label_duration(1e6 * parts[i].seconds).text);
    terminal_field("Took", STYLE_PLAIN, "%s%s", label_duration(1e6 * time->total).text,
                   text_string(&text));
    text_free(&text);
}

static void print_files(const Outcome *outcome) {
    if (outcome->journal_path) terminal_field("Journal", STYLE_PLAIN, "%s", outcome->journal_path);
    if (outcome->config_path)
        terminal_field("Config", STYLE_PLAIN, "%s (%s)", outcome->config_path,
                       outcome->config_changed ? "updated" : "unchanged");
}

static void print_merge_command(Arena *arena, const Outcome *outcome) {
    const RunInfo *info = &outcome->record->info;
    const char *folder = path_folder(arena, outcome->journal_path);
    const char *stem = shell_word(arena, path_join(arena, folder, size_slug(arena, &info->size)));
    terminal_field("Next", STYLE_PLAIN,
                   "when every shard has finished, merge them, then tune again without --shard:");
    // Not a field, whose line breaks would spoil it for pasting.
    terminal_print(stdout, STYLE_BOLD, "  tune merge %s.shard-*-of-%d.jsonl -o %s.jsonl\n", stem,
                   info->shard_count, stem);
}

void summary_print(const Outcome *outcome) {
    Outcome shown = *outcome;
    shown.grid_is_tuned |= findings_grid_is_tuned(outcome->record); // as listed grids may be
    outcome = &shown;
    Arena arena = {0};
    size_t passed;
    const size_t *ranking = findings_ranking(&arena, outcome->record, outcome->best, &passed);
    progress_clear();
    print_heading(&arena, outcome);
    print_headline(&arena, outcome);
    if (outcome->skipped)
        terminal_field("Skipped", STYLE_WARNING, "%s", outcome->skipped);
    else
        print_coverage(outcome, passed);
    if (outcome->best) print_table(&arena, outcome, ranking, passed);
    printf("\n");
    if (outcome->best) print_winner(&arena, outcome);
    print_failures(&arena, outcome);
    if (outcome->best) summary_print_audit(&outcome->record->info, outcome->audit);
    print_fallbacks(&arena, outcome);
    // A replay's own time is left out, so that its output repeats exactly.
    if (!outcome->replayed && outcome->time.total > 0) print_time(&outcome->time);
    print_files(outcome);
    if (outcome->record->info.shard_count && outcome->journal_path && !outcome->replayed)
        print_merge_command(&arena, outcome);
    fflush(stdout);
    arena_free(&arena);
}
