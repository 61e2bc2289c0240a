// `tune KERNEL`
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "cli/input_launch.h"
#include "cli/inputs.h"
#include "cli/options.h"
#include "cli/tuning_run.h"
#include "emit/client.h"
#include "emit/json_output.h"
#include "emit/progress.h"
#include "emit/range_summary.h"
#include "emit/summary.h"

static void conclude_in_text(void *context, const Outcome *outcome) {
    progress_clear();
    summary_print(outcome);
    size_table_add(context, outcome);
    fflush(stdout);
}

static void conclude_range_in_text(void *context, const RangeOutcome *outcome) {
    (void)context;
    range_summary_print(outcome);
}

static void conclude_range_in_json(void *context, const RangeOutcome *outcome) {
    (void)context;
    Arena arena = {0};
    progress_clear();
    json_print_line(range_outcome_to_json(&arena, outcome));
    arena_free(&arena);
}

static void conclude_in_json(void *context, const Outcome *outcome) {
    (void)context;
    progress_clear();
    summary_print_json(outcome);
    if (outcome->compile_log) progress_warn(outcome->compile_log);
    fflush(stdout);
}

static bool run(const Arguments *arguments, Error *error) {
    interrupts_catch();
    const char *kernel = arguments->operands[0];
    if (file_exists(kernel) && access(kernel, X_OK) == 0 &&
        !input_is_spec(arguments->arena, kernel))
        return FAIL(error, "%s is not a spec; to tune a program, write: tune -- %s%s", kernel,
                    strchr(kernel, '/') ? "" : "./", shell_word(arguments->arena, kernel));
    TuneOptions options;
    if (!tuning_read_options(arguments, &options, error)) return false;
    bool has_client = option_given(arguments, &CLIENT_OPTION);
    if (has_client) {
        options.progress = client_print_progress;
        prctl(PR_SET_PDEATHSIG, SIGINT); // nobody would read the result
    }
    bool is_json = option_given(arguments, &JSON_OPTION) || has_client;
    Table sizes = {0};
    options.context = &sizes;
    options.conclude = is_json ? conclude_in_json : conclude_in_text;
    options.conclude_range = is_json ? conclude_range_in_json : conclude_range_in_text;
    bool ok = tuning_run(arguments, kernel, options, error);
    size_table_finish(&sizes);
    return ok;
}

const Command TUNE_COMMAND = {
    .operands = "KERNEL",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Verify and time a CUDA kernel's launch configurations, and commit the best.",
    .details = "KERNEL is the path of a spec, a T1 file or a capture, or a name from `tune list`.\n"
               "The winner goes to configs/NAME.json. An interrupted run resumes when it is run\n"
               "again.\n\n"
               "PROGRAM is any program that uses CUDA, as it is. tune runs it, captures and tunes\n"
               "its costliest kernels, and runs it once more with the winners.\n\n"
               "  tune matmul --size 64\n"
               "  tune matmul --size 64..1024 --baseline 16x16\n"
               "  tune my_kernel.json --size 1024,4096 --param TILE=16,32\n"
               "  tune -- ./app input.dat",
    .options = (const Option *const[]){&SIZE_OPTION,           &MAX_CONFIGS_OPTION,
                                       &PARAM_OPTION,          &BASELINE_OPTION,
                                       &BASELINE_GRID_OPTION,  &BASELINE_CLUSTER_OPTION,
                                       &BASELINE_PARAM_OPTION, &STRATEGY_OPTION,
                                       &BUDGET_OPTION,         &TIME_LIMIT_OPTION,
                                       &SEED_OPTION,           &JOBS_OPTION,
                                       &TIMEOUT_OPTION,        &CACHE_OPTION,
                                       &OBJECTIVE_OPTION,      &NO_RACE_CHECK_OPTION,
                                       &ALLOW_ROUNDING_OPTION, &GPUS_OPTION,
                                       &SHARD_OPTION,          &JOURNAL_OPTION,
                                       &FRESH_OPTION,          &CONFIGS_OPTION,
                                       &RESULTS_OPTION,        &JSON_OPTION,
                                       &CLIENT_OPTION,         NULL},
    .run = run,
};
