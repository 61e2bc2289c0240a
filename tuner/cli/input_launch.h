// Launches as they are typed: `tune try --block`, and --baseline.
#pragma once

#include "cli/command.h"
#include "model/spec.h"

extern const Option BASELINE_OPTION, BASELINE_GRID_OPTION, BASELINE_CLUSTER_OPTION,
    BASELINE_PARAM_OPTION;

// Of an option that is given once for all steps, or once for each. It leaves `axes` alone if the
// option is not given.
bool input_axes(const Arguments *arguments, const Option *option, const Spec *spec, int step,
                int64_t axes[3], Error *error);

// Puts the options in the place of what the spec's baseline says of the same.
bool input_baseline(const Arguments *arguments, Spec *spec, Error *error);
