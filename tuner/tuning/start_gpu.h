// Starts a card's worker as a kernel and the user's options need it.
#pragma once

#include "device/gpu.h"
#include "problem/problem.h"
#include "tuning/options.h"

// Starts a card's worker, which the arena stops. It does not wait.
Gpu *start_gpu_for(Arena *arena, const Tunable *tunable, int card, const CheckOptions *options,
                   Error *error);
