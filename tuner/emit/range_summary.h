// The ends of runs over several sizes: a range's summary, and the table for a list.
#pragma once

#include "emit/terminal.h"
#include "store/range_record.h"

void range_summary_print(const RangeOutcome *outcome);

// Start from {0}. It is printed only if it has several rows.
void size_table_add(Table *table, const Outcome *outcome);
void size_table_finish(Table *table);
