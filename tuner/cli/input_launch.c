#include "cli/input_launch.h"

#include <stdlib.h>
#include <string.h>

#include "emit/progress.h"
#include "spec/params.h"

const Option BASELINE_OPTION = {
    .name = "--baseline",
    .kind = OPTION_TEXT,
    .value_name = "XxYxZ",
    .help = "the block that you launch today, to compare with; one for all steps or one each",
    .repeats = true,
};

const Option BASELINE_GRID_OPTION = {
    .name = "--baseline-grid",
    .kind = OPTION_TEXT,
    .value_name = "XxYxZ",
    .help = "its grid (default: as the spec says)",
    .repeats = true,
};

const Option BASELINE_CLUSTER_OPTION = {
    .name = "--baseline-cluster",
    .kind = OPTION_TEXT,
    .value_name = "XxYxZ",
    .help = "its cluster (default: the spec's first)",
    .repeats = true,
};

const Option BASELINE_PARAM_OPTION = {
    .name = "--baseline-param",
    .kind = OPTION_TEXT,
    .value_name = "P=V",
    .help = "its value of a param (default: the spec's first)",
    .repeats = true,
};

static bool parse_axes(const char *text, int64_t axes[3]) {
    axes[0] = axes[1] = axes[2] = 1;
    for (int axis = 0; axis < 3; axis++) {
        size_t digits = strspn(text, "0123456789");
        axes[axis] = strtoll(text, NULL, 10);
        if (digits == 0 || digits > 12 || axes[axis] < 1) return false;
        if (!text[digits]) return (double)axes[0] * (double)axes[1] * (double)axes[2] < 0x1p63;
        if (!strchr("xX,", text[digits])) return false;
        text += digits + 1;
    }
    return false;
}

bool input_axes(const Arguments *arguments, const Option *option, const Spec *spec, int step,
                int64_t axes[3], Error *error) {
    const char **given = option_all(arguments, option);
    int count = 0, steps = spec->layout.step_count;
    while (given[count]) count++;
    if (!count) return true;
    if (count != 1 && count != steps)
        return FAIL(error, "%s is given %d times, and %s has %d step%s", option->name, count,
                    spec->name, steps, steps == 1 ? "" : "s");
    const char *text = given[count == 1 ? 0 : step];
    return parse_axes(text, axes) ||
           FAIL(error, "%s takes one to three positive numbers, like 256 or 4x128; not '%s'",
                option->name, text);
}

static bool replace_axes(const Arguments *arguments, const Option *option, const Spec *spec,
                         int step, const Expr *exprs[3], Error *error) {
    int64_t axes[3] = {0};
    if (!input_axes(arguments, option, spec, step, axes, error)) return false;
    for (int axis = 0; axes[0] && axis < 3; axis++)
        exprs[axis] = expr_constant(arguments->arena, value_int(axes[axis]));
    return true;
}

static bool replace_param(Arena *arena, Spec *spec, const char *assignment, Error *error) {
    const char *equals = strchr(assignment, '=');
    if (!equals) return FAIL(error, "write NAME=VALUE");
    const char *name = arena_format(arena, "%.*s", (int)strcspn(assignment, " ="), assignment);
    const char *word = equals + 1 + strspn(equals + 1, " ");
    return spec_set_baseline_param(arena, spec, name, (Value){.kind = VALUE_STRING, .string = word},
                                   error);
}

static void warn_of_missing_params(Arena *arena, const Spec *spec) {
    for (int p = 0; p < spec->layout.param_count; p++) {
        if (spec->baseline->params[p] || spec->params[p].listed.count == 1) continue;
        Text value = {0};
        value_append(&value, spec->params[p].listed.items[0]);
        const char *name = spec->layout.param_names[p];
        progress_warn(arena_format(arena,
                                   "the baseline is taken to have %s=%s, the spec's first value; "
                                   "for another, give --baseline-param %s=VALUE",
                                   name, text_finish(&value, arena), name));
    }
}

static bool replace_all(const Arguments *arguments, Spec *spec, Error *error) {
    for (int i = 0; i < spec->layout.step_count; i++) {
        BaselineShape *shape = &spec->baseline->shapes[i];
        if (!replace_axes(arguments, &BASELINE_OPTION, spec, i, shape->block, error) ||
            !replace_axes(arguments, &BASELINE_GRID_OPTION, spec, i, shape->grid, error) ||
            !replace_axes(arguments, &BASELINE_CLUSTER_OPTION, spec, i, shape->cluster, error))
            return false;
    }
    for (const char **given = option_all(arguments, &BASELINE_PARAM_OPTION); *given; given++)
        if (!replace_param(arguments->arena, spec, *given, error))
            return FAIL_WITHIN(error, "--baseline-param %.200s", *given);
    return true;
}

bool input_baseline(const Arguments *arguments, Spec *spec, Error *error) {
    bool is_given = option_given(arguments, &BASELINE_OPTION) ||
                    option_given(arguments, &BASELINE_GRID_OPTION) ||
                    option_given(arguments, &BASELINE_CLUSTER_OPTION) ||
                    option_given(arguments, &BASELINE_PARAM_OPTION);
    if (is_given && spec->capture)
        return FAIL(error, "--baseline is for specs; a capture's is the program's own launch");
    if (is_given && !spec->baseline)
        spec->baseline = arena_allocate(arguments->arena, 1, sizeof *spec->baseline);
    if (!spec->baseline) return true;
    if (!replace_all(arguments, spec, error)) return false;
    warn_of_missing_params(arguments->arena, spec);
    return true;
}
