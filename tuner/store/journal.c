#include "store/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/lock.h"
#include "store/journal_format.h"

struct Journal {
    int fd; // holds the lock
    const char *path;
    Layout layout;
    off_t length;
    int conclusions;
    Text line;
    const char *notice;
    const char *old_path; // of the file that it set aside, or NULL
};

char *journal_path(Arena *arena, const char *results, const RunInfo *info) {
    Label shard = {""};
    if (info->shard_count)
        shard = label_format(".shard-%d-of-%d", info->shard_index, info->shard_count);
    return path_join(arena, results,
                     arena_format(arena, "%s/%s/%s%s.jsonl", info->kernel,
                                  device_slug(&info->device).text, size_slug(arena, &info->size),
                                  shard.text));
}

bool journal_read(Arena *arena, const char *path, Record *record, Error *error) {
    JournalExtras extras;
    return format_read(arena, path, record, &extras, error);
}

static bool same_text(const char *a, const char *b) {
    return strcmp(a ? a : "", b ? b : "") == 0;
}

static bool same_layout(const Layout *a, const Layout *b) {
    bool same = a->param_count == b->param_count && a->step_count == b->step_count &&
                a->is_pipeline == b->is_pipeline && a->has_clusters == b->has_clusters;
    for (int i = 0; same && i < a->param_count; i++)
        same = same_text(a->param_names[i], b->param_names[i]);
    return same;
}

// Cards of one model may differ a little in their memory and clocks.
static bool same_model(const Device *a, const Device *b) {
    return same_text(a->name, b->name) && a->arch == b->arch && a->sm_count == b->sm_count;
}

const char *journal_mismatch(const RunInfo *a, const RunInfo *b) {
    if (!same_text(a->kernel, b->kernel)) return "another kernel";
    if (!same_model(&a->device, &b->device)) return "another device";
    if (!size_equal(&a->size, &b->size)) return "another size";
    if (!same_text(a->fingerprint, b->fingerprint) || !same_layout(&a->layout, &b->layout) ||
        a->by_agreement != b->by_agreement)
        return "another source or spec";
    if (!same_text(a->toolchain, b->toolchain)) return "another compiler, driver or tuner";
    if (a->cache != b->cache) return "another cache mode";
    if (a->timeout != b->timeout) return "another --timeout";
    if (a->waives_races != b->waives_races) return "another choice of --no-race-check";
    return NULL;
}

static bool cannot_write(const Journal *journal, int cause, Error *error) {
    bool is_full = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
    return FAIL(error, "cannot write %s: %s%s", journal->path, strerror(cause),
                is_full ? "; make room, and the same command resumes" : "");
}

static bool cut_to(Journal *journal, off_t length, Error *error) {
    journal->length = length;
    return ftruncate(journal->fd, length) == 0 || cannot_write(journal, errno, error);
}

// One write(), so that a kill can tear only the last line. No fsync(): it would cost more than
// most trials, and what a power cut loses is only measured again.
static bool write_line(Journal *journal, Error *error) {
    size_t length = journal->line.length;
    bool written = write_all(journal->fd, journal->line.data, length);
    int cause = errno;
    text_clear(&journal->line);
    if (!written)
        return cut_to(journal, journal->length, error) && cannot_write(journal, cause, error);
    journal->length += (off_t)length;
    return true;
}

const char *journal_set_aside(Arena *arena, const char *path, Error *error) {
    int number = 1;
    while (access(arena_format(arena, "%s.old-%d", path, number), F_OK) == 0) number++;
    const char *old = arena_format(arena, "%s.old-%d", path, number);
    if (rename(path, old) == 0) return old;
    error_set(error, ERROR_INPUT, "cannot rename %s to %s: %s", path, old, strerror(errno));
    return NULL;
}

// Whether a run like `now` would give the trial the verdict that it got `then`.
static bool still_holds(const Trial *trial, const RunInfo *then, const RunInfo *now) {
    if (then->has_older_audit && trial->status != STATUS_OK) return false;
    if (trial->status == STATUS_RACE) return !now->waives_races;
    if (now->timeout == then->timeout) return true;
    if (trial->status == STATUS_TIMEOUT) return now->timeout > 0 && now->timeout < then->timeout;
    return now->timeout == 0 || trial->time_us <= 1e6 * now->timeout;
}

static bool take_trials(Arena *arena, Journal *journal, const Text *text, Record *record,
                        JournalExtras *extras, bool *took_all, Error *error) {
    Record stored = {0};
    bool ok = format_parse(arena, text, &stored, extras, error);
    record->info.is_merged = stored.info.is_merged;
    for (size_t i = 0; ok && i < stored.trials.count; i++) {
        Trial *trial = &stored.trials.items[i];
        trial->marks = 0;
        if (still_holds(trial, &stored.info, &record->info))
            record_put(record, trial);
        else
            record->info.is_merged = false; // the search has work again
    }
    *took_all = record->trials.count == stored.trials.count;
    record_free(&stored);
    return ok || FAIL_WITHIN(error, "%s", journal->path);
}

static bool write_record(Journal *journal, const Record *record, Error *error) {
    format_heading(&journal->line, &record->info, NULL);
    for (size_t i = 0; i < record->trials.count; i++)
        format_trial(&journal->line, &journal->layout, &record->trials.items[i]);
    return write_line(journal, error);
}

static bool resume(Journal *journal, const Text *text, const JournalExtras *extras, Error *error) {
    journal->conclusions = extras->conclusions;
    if (extras->sound_bytes < text->length)
        return cut_to(journal, (off_t)extras->sound_bytes, error);
    journal->length = (off_t)text->length;
    if (text->data[text->length - 1] != '\n') text_append(&journal->line, "\n");
    return write_line(journal, error);
}

static bool open_file(Arena *arena, Journal *journal, JournalMode mode, Record *record,
                      Error *error);

// Sets the file aside, and starts a new one with the trials that the record has by now.
static bool start_again(Arena *arena, Journal *journal, const char *why, Record *record,
                        Error *error) {
    const char *old = journal_set_aside(arena, journal->path, error);
    if (!old) return false;
    journal->old_path = old;
    journal->notice = arena_format(
        arena, "%s starts again, because %s; %s of its trials carried over, and the old file is %s",
        journal->path, why,
        record->trials.count ? label_count((int64_t)record->trials.count).text : "none", old);
    close(journal->fd);
    return open_file(arena, journal, JOURNAL_RESUME, record, error);
}

// As journal_mismatch(), less the differences that still_holds() judges trial by trial.
static const char *other_run(RunInfo stored, const RunInfo *wanted) {
    stored.timeout = wanted->timeout;
    stored.waives_races = wanted->waives_races;
    const char *mismatch = journal_mismatch(&stored, wanted);
    bool same_share =
        stored.shard_count == wanted->shard_count && stored.shard_index == wanted->shard_index;
    return mismatch || same_share ? mismatch : "another share of the space";
}

static bool take_over(Arena *arena, Journal *journal, JournalMode mode, const Text *text,
                      Record *record, Error *error) {
    if (!text->length && mode != JOURNAL_REQUIRE) return write_record(journal, record, error);
    if (!format_check_version(text, error)) return FAIL_WITHIN(error, "%s", journal->path);
    if (mode == JOURNAL_FRESH)
        return start_again(arena, journal, "--fresh was given", record, error);
    if (mode == JOURNAL_RESUME && !memchr(text->data, '\n', text->length))
        return start_again(arena, journal, "its first line is cut short", record, error);

    RunInfo stored;
    if (!format_parse_heading(arena, text, &stored, error))
        return FAIL(error, "%s: %s%s", journal->path, error->message,
                    mode == JOURNAL_RESUME ? " (--fresh sets this file aside)" : "");
    const char *mismatch = other_run(stored, &record->info);
    if (mismatch && mode == JOURNAL_REQUIRE)
        return FAIL(error, "%s: it was recorded with %s", journal->path, mismatch);
    if (!mismatch) {
        JournalExtras extras;
        bool took_all;
        if (!take_trials(arena, journal, text, record, &extras, &took_all, error)) return false;
        mismatch = journal_mismatch(&stored, &record->info);
        if (!mismatch && !took_all) mismatch = "an older audit, whose failures are tried again";
        if (!mismatch) return resume(journal, text, &extras, error);
    }
    return start_again(arena, journal, arena_format(arena, "it was recorded with %s", mismatch),
                       record, error);
}

static bool open_file(Arena *arena, Journal *journal, JournalMode mode, Record *record,
                      Error *error) {
    journal->fd =
        lock_open(journal->path, mode == JOURNAL_REQUIRE ? O_APPEND : O_APPEND | O_CREAT, error);
    Text text = {0};
    bool ok = journal->fd >= 0 && file_read(journal->path, MAX_JOURNAL_BYTES, &text, error) &&
              take_over(arena, journal, mode, &text, record, error);
    text_free(&text);
    return ok;
}

Journal *journal_open(Arena *arena, const char *path, JournalMode mode, Record *record,
                      Error *error) {
    Journal *journal = allocate(1, sizeof *journal);
    *journal =
        (Journal){.fd = -1, .path = arena_string(arena, path), .layout = record->info.layout};
    if ((mode == JOURNAL_REQUIRE || folder_create(path_folder(arena, path), error)) &&
        open_file(arena, journal, mode, record, error))
        return journal;
    journal_close(journal);
    return NULL;
}

void journal_drop_old(const Journal *journal) {
    if (journal->old_path) unlink(journal->old_path);
}

const char *journal_notice(const Journal *journal) {
    return journal->notice;
}

bool journal_append(Journal *journal, const Trial *trial, Error *error) {
    format_trial(&journal->line, &journal->layout, trial);
    return write_line(journal, error);
}

bool journal_conclude(Journal *journal, const Record *record, Error *error) {
    format_conclusion(&journal->line, record, ++journal->conclusions);
    return write_line(journal, error);
}

void journal_close(Journal *journal) {
    if (!journal) return;
    if (journal->fd >= 0) close(journal->fd);
    text_free(&journal->line);
    free(journal);
}

bool journal_recognise(const char *path) {
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0) return false;
    char start[4096] = "";
    bool is_journal = pread(fd, start, sizeof start - 1, 0) > 0 && format_is_journal(start);
    close(fd);
    return is_journal;
}
