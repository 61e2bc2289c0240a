// How a run ends on standard output.
#pragma once

#include "model/outcome.h"

void summary_print(const Outcome *outcome);      // for people
void summary_print_json(const Outcome *outcome); // one line
cJSON *summary_to_json(const Outcome *outcome);

// The summary's lines on the audit, which `tune try` ends with too. `audit` may be NULL.
void summary_print_audit(const RunInfo *info, const Audit *audit);

void summary_print_gaps(const Gaps *gaps);
