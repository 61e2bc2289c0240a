// Starts a card's worker as a kernel and the user's options need it.
#pragma once

#include "device/gpu.h"
#include "problem/problem.h"
#include "tuning/options.h"

// It does not wait for the worker. The arena stops it.
Gpu *start_gpu_for(Arena *arena, const Tunable *tunable, int card, const CheckOptions *options,
                   Error *error);
