// Tunes at each size on each model of card: the way into tuning/.
#pragma once

#include "problem/problem.h"
#include "tuning/options.h"

// ERROR_REJECTED, with no message, if nothing passed at some size.
bool session_tune(Tunable *tunable, const TuneOptions *options, Error *error);
