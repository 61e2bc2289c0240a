// What --client adds to --json, for a program that runs tune.
#pragma once

#include "base/json.h"
#include "model/launch.h"

// Prints a line, at most 20 times a second. Fits ShowProgress.
void client_print_progress(const char *activity, size_t done, size_t planned, double best_us);

cJSON *client_code_to_json(const Runnable *runnable);
