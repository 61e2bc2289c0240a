#pragma once

#include "source/reach.h"

// A hash of the tokens that the functions may depend on. Comments, spacing, line numbers and the
// names of the user's files count only where the code can see them.
Hash reach_hash(const ReachOptions *options);
