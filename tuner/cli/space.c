#include "space/space.h"
#include "base/file.h"
#include "cli/inputs.h"
#include "cli/live_device.h"
#include "cli/options.h"
#include "emit/json_output.h"
#include "emit/progress.h"
#include "emit/terminal.h"
#include "spec/amounts.h"
#include "spec/sources.h"
#include "spec/spec_file.h"
#include "spec/unused_params.h"

static const Option LIST_OPTION = {.name = "--list", .help = "also print every configuration"};

// A pipeline is searched one step at a time, so its space is the sum of its steps' spaces.
typedef struct {
    Arena arena;
    SizedSpec sized;
    const Space *spaces[MAX_STEPS];
    double legal;
    bool is_sampled, is_estimate;
    cJSON *pruned; // rule to count
} SpaceSummary;

static Label label_amount(double count) {
    return count < 1e15 ? label_count((int64_t)count) : label_format("%.3g", count);
}

static void add_totals(SpaceSummary *summary, const SpaceTotals *totals) {
    summary->legal += totals->legal;
    summary->is_sampled |= totals->is_sampled;
    summary->is_estimate |= totals->is_estimate;
    for (int i = 0; i < totals->rule_count; i++) {
        cJSON *count = json_member(summary->pruned, totals->rules[i].rule);
        if (count)
            cJSON_SetNumberHelper(count, count->valuedouble + totals->rules[i].count);
        else
            cJSON_AddNumberToObject(summary->pruned, totals->rules[i].rule, totals->rules[i].count);
    }
}

static bool summarise(SpaceSummary *summary, bool wants_list, Error *error) {
    const Spec *spec = summary->sized.spec;
    if (!spec_check_amounts(spec, &summary->sized.size, summary->sized.device->sm_count, error))
        return false;
    summary->pruned = json_adopt(&summary->arena, cJSON_CreateObject());
    for (int step = 0; step < spec->layout.step_count; step++) {
        SpaceOptions options = {.step = step, .totals_only = !wants_list};
        summary->spaces[step] = space_build(&summary->arena, &summary->sized, &options, error);
        if (!summary->spaces[step]) return false;
        add_totals(summary, space_totals(summary->spaces[step]));
    }
    if (!wants_list || !summary->is_sampled) return true;
    return FAIL(error,
                "%s: a space of %s%s configurations is too large to list (the limit is %s); "
                "narrow it with --param",
                spec->path, summary->is_estimate ? "about " : "", label_amount(summary->legal).text,
                label_count(MAX_LISTED).text);
}

// Adds each configuration to `array`, or prints it if that is NULL.
static void list_configurations(const SpaceSummary *summary, cJSON *array) {
    const Layout *layout = &summary->sized.spec->layout;
    for (int step = 0; step < layout->step_count; step++) {
        for (size_t row = 0; row < space_candidates(summary->spaces[step])->count; row++) {
            Arena scratch = {0};
            Config config = space_config(&scratch, summary->spaces[step], row);
            if (array) {
                cJSON *item = cJSON_CreateObject();
                config_add_to_json(item, layout, config);
                cJSON_AddItemToArray(array, json_pack(item));
            } else {
                terminal_print(stdout, STYLE_PLAIN, "%s\n",
                               config_describe(&scratch, layout, config, true));
            }
            arena_free(&scratch);
        }
    }
}

static void print_json(SpaceSummary *summary, bool wants_list, bool is_one_of_several) {
    cJSON *json = json_adopt(&summary->arena, cJSON_CreateObject());
    if (is_one_of_several) cJSON_AddItemToObject(json, "size", size_to_json(&summary->sized.size));
    cJSON_AddNumberToObject(json, "legal", summary->legal);
    cJSON_AddItemReferenceToObject(json, "pruned", summary->pruned);
    if (summary->is_estimate) cJSON_AddTrueToObject(json, "estimated");
    if (wants_list) list_configurations(summary, cJSON_AddArrayToObject(json, "configurations"));
    json_print_line(json);
}

static void print_text(SpaceSummary *summary, bool wants_list) {
    const SizedSpec *sized = &summary->sized;
    if (wants_list) list_configurations(summary, NULL);
    terminal_print(stdout, STYLE_BOLD, "%s%s%s on %s: %s%s legal configuration%s\n",
                   sized->spec->name, sized->size.count ? " at " : "",
                   size_describe(&summary->arena, &sized->size), sized->device->name,
                   summary->is_estimate ? "about " : "", label_amount(summary->legal).text,
                   summary->legal == 1 ? "" : "s");
    if (sized->spec->layout.step_count > 1)
        puts("That is the sum over its steps, which are tuned one at a time.");
    if (summary->is_sampled) puts("That is too many to list, so tuning searches a sample.");
    if (!summary->pruned->child) return;

    static const TableColumn COLUMNS[] = {{"pruned", true}, {"by", false}};
    Table table = {.columns = COLUMNS, .column_count = LENGTH(COLUMNS)};
    for (const cJSON *rule = summary->pruned->child; rule; rule = rule->next)
        table_add(&table, STYLE_PLAIN,
                  (const char *[]){label_amount(rule->valuedouble).text, rule->string});
    table_finish(&table);
}

// Counting needs no source, but one that is there is checked, as for a #define of a param.
static const Spec *load_spec(const Arguments *arguments, Error *error) {
    Spec *spec = input_spec(arguments, arguments->operands[0], false, error);
    if (!spec || spec->is_t1 || !file_exists(spec->source)) return spec;
    if (!spec_read_sources(arguments->arena, spec, error)) return NULL;
    Warnings warnings = {.show = progress_warn};
    warn_of_unused_params(spec, &warnings);
    warnings_free(&warnings);
    return spec;
}

static bool run(const Arguments *arguments, Error *error) {
    const Spec *spec = load_spec(arguments, error);
    size_t size_count;
    const Size *sizes = spec ? input_sizes(arguments, spec, &size_count, error) : NULL;
    Device device;
    if (!sizes || !input_device(arguments, &device, error)) return false;

    bool wants_list = option_given(arguments, &LIST_OPTION), ok = true;
    for (size_t i = 0; ok && i < size_count; i++) {
        SpaceSummary summary = {.sized = {spec, sizes[i], &device}};
        ok = summarise(&summary, wants_list, error);
        if (ok && option_given(arguments, &JSON_OPTION))
            print_json(&summary, wants_list, size_count > 1);
        else if (ok)
            print_text(&summary, wants_list);
        arena_free(&summary.arena);
    }
    return ok;
}

const Command SPACE_COMMAND = {
    .name = "space",
    .operands = "KERNEL",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Count the legal configurations, and what each rule pruned.",
    .details =
        "Nothing is compiled, so a kernel's own registers and static shared memory may rule\n"
        "out more. With --device it needs no GPU.\n\n"
        "  tune space matmul --size 64 --device h100\n"
        "  tune space transpose --device h200 --list",
    .options = (const Option *const[]){&SIZE_OPTION, &PARAM_OPTION, &DEVICE_OPTION, &LIST_OPTION,
                                       &JSON_OPTION, NULL},
    .run = run,
};
