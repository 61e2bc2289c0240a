// One self-contained HTML page. This side gives it the data; emit/report/ draws it.
#pragma once

#include "model/record.h"

// `ranges` is a list of what range_record_read() gives.
void report_append(Text *page, const Record *records, int count, const cJSON *ranges);
