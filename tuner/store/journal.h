// The journal: a line that describes the run, then one line for each trial as it ends.
#pragma once

#include "model/record.h"

typedef struct Journal Journal;

// RESULTS/NAME/DEVICE/SIZE.jsonl, or SIZE.shard-I-of-N.jsonl
char *journal_path(Arena *arena, const char *results, const RunInfo *info);

// Reads a whole journal into an empty record. A torn last line is ignored.
bool journal_read(Arena *arena, const char *path, Record *record, Error *error);

// Names the first way in which two runs' trials cannot be mixed, or returns NULL. Shards may.
const char *journal_mismatch(const RunInfo *a, const RunInfo *b);

typedef enum {
    JOURNAL_RESUME,  // take the trials of a journal that matches; start again over one that differs
    JOURNAL_FRESH,   // start again
    JOURNAL_REQUIRE, // fail unless a matching journal is there
} JournalMode;

// Opens the journal of the run that record->info describes, for this process alone; it waits for
// another run that has it open. Resuming fills the record, without marks, and sets is_merged.
// Starting again sets the old file aside. If only --timeout or --no-race-check differs, the trials
// that still hold are carried over, also with JOURNAL_REQUIRE.
Journal *journal_open(Arena *arena, const char *path, JournalMode mode, Record *record,
                      Error *error);

const char *journal_notice(const Journal *journal); // why it started again, for the user, or NULL

void journal_drop_old(const Journal *journal); // removes the file that it set aside, if any

bool journal_append(Journal *journal, const Trial *trial, Error *error);

// Appends the run's conclusion: the objective, and which trials carry marks. The last one stands.
bool journal_conclude(Journal *journal, const Record *record, Error *error);

void journal_close(Journal *journal); // accepts NULL

// Whether the file starts as a journal does, of any format and however damaged after that.
bool journal_recognise(const char *path);

// Renames the file to PATH.old-N, which no *.jsonl matches. Returns the new path, or NULL.
const char *journal_set_aside(Arena *arena, const char *path, Error *error);
