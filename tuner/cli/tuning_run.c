#include "cli/tuning_run.h"

#include <stdlib.h>
#include <string.h>

#include "cli/committed.h"
#include "cli/input_launch.h"
#include "cli/inputs.h"
#include "cli/options.h"
#include "device/gpu.h"
#include "emit/progress.h"
#include "problem/from_spec.h"
#include "search/range_choice.h"
#include "tuning/session.h"

const Option TIME_LIMIT_OPTION = {
    .name = "--time-limit",
    .kind = OPTION_REAL,
    .value_name = "SECONDS",
    .help = "end the search after this long; the final round and audit follow",
    .least = 0.001,
    .most = 1e9,
};

const Option MAX_CONFIGS_OPTION = {
    .name = "--max-configs",
    .kind = OPTION_INTEGER,
    .value_name = "N",
    .help = "commit at most N configurations for a range of sizes (default: 16)",
    .least = 1,
    .most = MAX_RANGE_CONFIGS,
};

const Option FRESH_OPTION = {
    .name = "--fresh",
    .help = "start a new journal, and set the old one aside",
};

const Option OBJECTIVE_OPTION = {
    .name = "--objective",
    .kind = OPTION_CHOICE,
    .help = "what ranks the contenders",
    .fallback = "time",
    .choices = OBJECTIVE_NAMES,
    .choice_count = LENGTH(OBJECTIVE_NAMES),
};

const Option GPUS_OPTION = {
    .name = "--gpus",
    .kind = OPTION_TEXT,
    .value_name = "0,1|all",
    .help = "the cards to use, among those that CUDA_VISIBLE_DEVICES leaves",
    .fallback = "0",
};

const Option SHARD_OPTION = {
    .name = "--shard",
    .kind = OPTION_TEXT,
    .value_name = "I/N|auto",
    .help = "try share I (from 0) of N and write no config; auto reads a Slurm array's",
};

const Option JOURNAL_OPTION = {
    .name = "--journal",
    .kind = OPTION_TEXT,
    .value_name = "FILE",
    .help = "go on from this journal, such as one from `tune merge`",
};

const Option RESULTS_OPTION = {
    .name = "--results",
    .kind = OPTION_TEXT,
    .value_name = "DIR",
    .help = "the folder of journals",
    .fallback = USUAL_RESULTS,
};

enum { MOST_SHARDS = 1000000 };

// A whole number from 0 to MOST_SHARDS, or -1.
static int read_number(const char *text) {
    if (!text || !*text || text[strspn(text, "0123456789")]) return -1;
    long number = strtol(text, NULL, 10);
    return number <= MOST_SHARDS ? (int)number : -1;
}

static bool read_cards(const Arguments *arguments, TuneOptions *options, Error *error) {
    const char *given = option_text(arguments, &GPUS_OPTION);
    if (strcmp(given, "all") == 0) return true;
    int *cards = arena_allocate(arguments->arena, MAX_CARDS, sizeof *cards);
    options->cards = cards;
    for (char *rest = arena_string(arguments->arena, given); rest;) {
        int card = read_number(strsep(&rest, ","));
        if (card < 0 || options->card_count == MAX_CARDS)
            return FAIL(error, "--gpus takes 'all' or up to %d numbers like 0,1, not '%s'",
                        MAX_CARDS, given);
        for (int i = 0; i < options->card_count; i++)
            if (cards[i] == card) return FAIL(error, "--gpus names GPU %d twice", card);
        cards[options->card_count++] = card;
    }
    return true;
}

static bool read_slurm_array(TuneOptions *options, Error *error) {
    int task = read_number(getenv("SLURM_ARRAY_TASK_ID"));
    int count = read_number(getenv("SLURM_ARRAY_TASK_COUNT"));
    int first = read_number(getenv("SLURM_ARRAY_TASK_MIN"));
    int last = read_number(getenv("SLURM_ARRAY_TASK_MAX"));
    int step = read_number(getenv("SLURM_ARRAY_TASK_STEP"));
    if (task < 0 || count < 1)
        return FAIL(error,
                    "--shard auto needs SLURM_ARRAY_TASK_ID and SLURM_ARRAY_TASK_COUNT, which a "
                    "Slurm job array sets; elsewhere, give --shard I/N");
    if (first < 0) first = 0;
    if (step < 1) step = 1;
    options->shard_index = (task - first) / step;
    options->shard_count = count;
    if (task < first || options->shard_index >= count ||
        (last >= 0 && (last - first) / step != count - 1))
        return FAIL(error, "--shard auto needs an array with evenly spaced tasks, such as 0-7; for "
                           "any other, give --shard $SLURM_ARRAY_TASK_ID/N");
    return true;
}

static bool read_shard(const Arguments *arguments, TuneOptions *options, Error *error) {
    const char *given = option_text(arguments, &SHARD_OPTION);
    if (!given) return true;
    if (strcmp(given, "auto") == 0) return read_slurm_array(options, error);
    char *count = arena_string(arguments->arena, given);
    options->shard_index = read_number(strsep(&count, "/"));
    options->shard_count = read_number(count);
    return (options->shard_index >= 0 && options->shard_index < options->shard_count) ||
           FAIL(error, "--shard takes I/N with I from 0 to N - 1, like 0/4, or 'auto'; not '%s'",
                given);
}

static bool check_range(const Spec *spec, const TuneOptions *options, Error *error) {
    const char *obstacle = options->shard_count                   ? "--shard"
                           : options->journal                     ? "--journal"
                           : options->objective != OBJECTIVE_TIME ? "--objective energy"
                           : spec->capture                        ? "a capture"
                           : spec_uses_data_files(spec)           ? "data from files"
                                                                  : NULL;
    return !obstacle ||
           FAIL(error, "a range of sizes cannot be tuned with %s; list the sizes", obstacle);
}

static bool read_sizes(const Arguments *arguments, const Spec *spec, TuneOptions *options,
                       Error *error) {
    bool has_limit = option_given(arguments, &MAX_CONFIGS_OPTION);
    options->most_configs =
        has_limit ? (int)option_integer(arguments, &MAX_CONFIGS_OPTION) : USUAL_RANGE_CONFIGS;
    if (input_has_range(arguments))
        return (options->range = input_range(arguments, spec, error)) &&
               check_range(spec, options, error);
    if (has_limit)
        return FAIL(error, "--max-configs is for a range of sizes, as in --size 64..1024");
    return (options->sizes = input_sizes(arguments, spec, &options->size_count, error));
}

static bool check_combination(const Spec *spec, const TuneOptions *options, Error *error) {
    if (spec_has_given_data(spec) && (options->journal || options->shard_count))
        return FAIL(error, "given data holds for one run, so --shard and --journal do not apply");
    if (!options->journal) return true;
    if (options->fresh)
        return FAIL(error, "--journal goes on from a journal, and --fresh ignores it; give one");
    if (options->shard_count)
        return FAIL(error, "a shard writes its own journal; give --journal or --shard");
    return options->size_count == 1 ||
           FAIL(error, "a journal holds one size, so --journal takes one --size");
}

// A config that could not be updated is better known before the work than after it.
static bool check_config(const Arguments *arguments, const char *kernel, const Spec *spec,
                         const TuneOptions *options, Error *error) {
    Committed committed = {.kernel = kernel,
                           .spec = spec,
                           .path = configs_path(arguments->arena, options->configs, spec->name)};
    if (!committed_read(arguments, options->results, &committed, error)) return false;
    if (committed.file.owner.kind == OWNER_GONE)
        progress_warn(arena_format(arguments->arena,
                                   "%s was tuned from %s, which is gone; %s takes it over",
                                   committed.path, committed.file.owner.kernel, spec->path));
    return true;
}

bool tuning_read_options(const Arguments *arguments, TuneOptions *options, Error *error) {
    *options = (TuneOptions){
        .strategy = option_choice(arguments, &STRATEGY_OPTION),
        .budget = option_integer(arguments, &BUDGET_OPTION),
        .time_limit = option_real(arguments, &TIME_LIMIT_OPTION),
        .seed = option_integer(arguments, &SEED_OPTION),
        .jobs = option_given(arguments, &JOBS_OPTION) ? (int)option_integer(arguments, &JOBS_OPTION)
                                                      : usable_cores(),
        .objective = option_choice(arguments, &OBJECTIVE_OPTION),
        .allows_rounding = option_given(arguments, &ALLOW_ROUNDING_OPTION),
        .configs = option_text(arguments, &CONFIGS_OPTION),
        .results = option_text(arguments, &RESULTS_OPTION),
        .journal = option_text(arguments, &JOURNAL_OPTION),
        .fresh = option_given(arguments, &FRESH_OPTION),
        .progress = progress_show,
    };
    return read_cards(arguments, options, error) && read_shard(arguments, options, error);
}

bool tuning_run(const Arguments *arguments, const char *kernel, TuneOptions options, Error *error) {
    Spec *spec = input_spec(arguments, kernel, true, error);
    if (!spec || !input_check_rounding(arguments, spec, error) ||
        !input_baseline(arguments, spec, error))
        return false;
    Warnings warnings = {.show = progress_warn};
    options.check = input_check_options(arguments, &warnings);
    bool ok = read_sizes(arguments, spec, &options, error) &&
              check_combination(spec, &options, error) &&
              (options.shard_count || check_config(arguments, kernel, spec, &options, error));
    Tunable *tunable = ok ? tunable_from_spec(spec, options.jobs, &warnings, error) : NULL;
    ok = tunable && session_tune(tunable, &options, error);
    tunable_close(tunable);
    warnings_free(&warnings);
    progress_clear();
    return ok;
}
