// The launch in use today, over a range.
#pragma once

#include "tuning/range_run.h"

// Audits it at `size`; a fault goes to run->baseline_failure. It gets shapes in *found if it has
// passed, and the spec's rules can take it to other sizes.
bool range_audit_baseline(RangeRun *run, Size size, Found *found, Error *error);
