#pragma once

#include "model/spec.h"

// Sets Spec.meaning and Spec.whole_meaning, given the hash of the options as they were written.
void spec_set_meaning(Spec *spec, Hash written_options);

// For a config. Covers the spec's meaning, the code that its kernels and its reference can reach
// and, at this size, the data files. It is the same on every machine, in every folder and with
// either line ending. These three need spec_read_sources().
bool spec_fingerprint(const Spec *spec, const Size *size, Label *fingerprint, Error *error);

// The same, but over the whole of the spec and of the user's files.
bool spec_whole_fingerprint(const Spec *spec, const Size *size, Label *fingerprint, Error *error);

// Whether a config's entry is fresh. Use this, not strcmp(): it also knows the older
// fingerprints, which covered the whole of each file. False if a data file cannot be read.
bool spec_fingerprint_matches(const Spec *spec, const Size *size, const char *stored);

// Covers the whole spec and the whole of each file, system headers too: any of it can decide
// whether a trial compiles, and starting again costs only time.
bool spec_journal_fingerprint(const Spec *spec, const Size *size, Label *fingerprint, Error *error);

// That of a spec which is a capture. It leaves out the memory, which differs from run to run.
Label capture_fingerprint(Hash code, const char *kernel);
