// Names, params and their values, as both kinds of spec declare them.
#pragma once

#include "spec/reader.h"

bool name_is_reserved(const char *name); // by the language of expressions

// Gives `slot` its name, which no other slot and no word of the language may have.
bool declare_name(Reader *reader, Field field, const char *name, int slot);

// Adds a param whose `values` are a JSON list or an expression that gives a list.
bool read_param(Reader *reader, Field field, const char *name, Field values);

// Once the params and steps are known, settles how each param reaches the kernel.
void params_finish(Reader *reader);

// A string stands for whatever it spells. The value need not be listed, but must be of the kind of
// those that are.
bool spec_set_baseline_param(Arena *arena, Spec *spec, const char *name, Value value, Error *error);

// Applies one `--param P=V` or `P=V1,V2`.
bool spec_narrow(Arena *arena, Spec *spec, const char *assignment, Error *error);
