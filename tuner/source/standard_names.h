// Knows the toolkit's and the system's headers and macros by name alone, and so equally on every
// machine.
#pragma once

#include "source/includes.h"

bool names_standard_header(const Include *include);

// True for a name that the toolkit's own headers may test, such as NDEBUG.
bool macro_configures_toolkit(const char *name);
