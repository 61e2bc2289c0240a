// Turns the shared options into the model.
#pragma once

#include "cli/command.h"
#include "model/device.h"
#include "model/size_range.h"
#include "model/spec.h"
#include "tuning/options.h"

// Locates and loads KERNEL, and applies --param. With `with_sources`, reads those too.
Spec *input_spec(const Arguments *arguments, const char *kernel, bool with_sources, Error *error);

// Whether the word leads to a spec or a capture, as opposed to nothing or to some other file.
bool input_is_spec(Arena *arena, const char *word);

// The sizes that --size asks for, or else the spec's default.
Size *input_sizes(const Arguments *arguments, const Spec *spec, size_t *count, Error *error);

// --allow-rounding is only for what has a capture.
bool input_check_rounding(const Arguments *arguments, const Spec *spec, Error *error);

// The profile that --device names: a shipped one or a file.
bool input_profile(const Arguments *arguments, Device *device, Error *error);

CheckOptions input_check_options(const Arguments *arguments, Warnings *warnings);

// Whether --size holds A..B. Then it gives one range, and input_sizes() refuses it.
bool input_has_range(const Arguments *arguments);
SizeRange *input_range(const Arguments *arguments, const Spec *spec, Error *error);
