#include "tuning/survey.h"

const Space *survey_step(Arena *arena, const Problem *problem, const TuneOptions *options, int step,
                         const Config *base, Error *error) {
    SpaceOptions share = {.step = step,
                          .base = base,
                          .seed = options->seed,
                          .shard_index = options->shard_index,
                          .shard_count = options->shard_count};
    return problem_space(arena, problem, &share, error);
}

static void warn_of_empty_space(Arena *arena, const Space *space, Warnings *warnings) {
    const SpaceTotals *totals = space_totals(space);
    Text rules = {0};
    for (int i = 0; i < totals->rule_count; i++)
        text_printf(&rules, "\n  pruned by %s", totals->rules[i].rule);
    warnings_add(warnings, "no configuration is legal; `tune space` gives the counts%s",
                 text_finish(&rules, arena));
}

bool survey_info(Arena *arena, const Problem *problem, const CardDescription *card,
                 const TuneOptions *options, RunInfo *info, Error *error) {
    const Tunable *tunable = problem->tunable;
    Label fingerprint;
    if (!problem_fingerprint(problem, &fingerprint, error)) return false;
    *info = (RunInfo){
        .kernel = tunable->name,
        .device = *problem->device,
        .size = problem->size,
        .layout = tunable->layout,
        .fingerprint = arena_string(arena, fingerprint.text),
        .toolchain = arena_format(arena, "tune %s; driver %s; %s", TUNE_VERSION, card->driver.text,
                                  tunable_toolchain(tunable)),
        .timeout = options->check.timeout,
        .waives_races = !options->check.check_races,
        .cache = options->check.cache,
        .by_agreement = !tunable->has_reference,
        .shard_index = options->shard_index,
        .shard_count = options->shard_count,
    };
    return true;
}

bool survey_grid_is_tuned(const Problem *problem, Config any) {
    for (int step = 0; step < problem->tunable->layout.step_count; step++)
        if (problem->tunable->steps[step].grid_mode == GRID_STRIDE ||
            problem_lists_grids(problem, any, step))
            return true;
    return false;
}

bool survey_problem(Arena *arena, const Problem *problem, const CardDescription *card,
                    const TuneOptions *options, Survey *survey, Error *error) {
    const Tunable *tunable = problem->tunable;
    *survey = (Survey){0};
    if (!survey_info(arena, problem, card, options, &survey->info, error)) return false;
    for (int step = tunable->layout.step_count - 1; step >= 0; step--) {
        survey->space = survey_step(arena, problem, options, step, NULL, error);
        if (!survey->space) return false;
        // The configuration that the search starts from belongs to every step's space.
        double legal = space_totals(survey->space)->legal;
        survey->info.legal_count += legal - (legal > 0 && survey->info.legal_count > 0);
    }
    if (space_candidates(survey->space)->count) {
        Config first = space_config(arena, survey->space, 0);
        survey->grid_is_tuned = survey_grid_is_tuned(problem, first);
        return problem_work(problem, first, &survey->info.flops, &survey->info.bytes, error);
    }
    if (!survey->info.legal_count)
        warn_of_empty_space(arena, survey->space, options->check.warnings);
    return true;
}
