#include "tuning/trial_log.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/lock.h"
#include "store/journal.h"

struct TrialLog {
    Arena *arena;
    double started_at, best_us;
    const char *path;
    Journal *journal; // may be NULL
    Record all;
    LIST(size_t) own; // the positions in `all` of this run's trials
};

static void release(void *object) {
    TrialLog *log = object;
    journal_close(log->journal);
    record_free(&log->all);
    free(log->own.items);
}

TrialLog *trial_log_new(Arena *arena, const RunInfo *info, double started_at) {
    TrialLog log = {arena, started_at, .all.info = *info};
    return arena_adopt(arena, arena_copy(arena, &log, sizeof log), release);
}

static void note_time(TrialLog *log, const Trial *trial) {
    if (trial->status == STATUS_OK && (log->best_us == 0 || trial->time_us < log->best_us))
        log->best_us = trial->time_us;
}

static void find_best_time(TrialLog *log) {
    log->best_us = 0;
    for (size_t i = 0; i < log->own.count; i++) note_time(log, trial_log_at(log, i));
}

TrialLog *trial_log_open(Arena *arena, const RunInfo *info, const Space *space,
                         const TuneOptions *options, double started_at, Error *error) {
    TrialLog *log = trial_log_new(arena, info, started_at);
    log->path = options->journal ? options->journal : journal_path(arena, options->results, info);
    if (lock_is_held(log->path))
        warnings_add(options->check.warnings, "%s",
                     arena_format(arena, "waiting for another run that is writing %s", log->path));
    JournalMode mode = options->fresh ? JOURNAL_FRESH : JOURNAL_RESUME;
    if (options->journal) mode = JOURNAL_REQUIRE;
    log->journal = journal_open(arena, log->path, mode, &log->all, error);
    if (!log->journal) return NULL;
    if (options->drops_old_journals)
        journal_drop_old(log->journal);
    else if (journal_notice(log->journal))
        warnings_add(options->check.warnings, "%s", journal_notice(log->journal));

    for (size_t i = 0; i < log->all.trials.count; i++) {
        const Trial *trial = &log->all.trials.items[i];
        if (!trial->is_unlisted && space_allows_params(space, trial->config.params))
            LIST_PUSH(log->own, i);
    }
    find_best_time(log);
    return log;
}

const RunInfo *trial_log_info(const TrialLog *log) {
    return &log->all.info;
}

const char *trial_log_path(const TrialLog *log) {
    return log->path;
}

double trial_log_seconds(const TrialLog *log) {
    return clock_seconds() - log->started_at;
}

double trial_log_best_us(const TrialLog *log) {
    return log->best_us;
}

size_t trial_log_count(const TrialLog *log) {
    return log->own.count;
}

const Trial *trial_log_at(const TrialLog *log, size_t index) {
    return &log->all.trials.items[log->own.items[index]];
}

const Trial *trial_log_find(const TrialLog *log, Config config) {
    return record_find(&log->all, config);
}

Record trial_log_to_record(const TrialLog *log) {
    Record record = {.info = log->all.info, .objective = log->all.objective};
    for (size_t i = 0; i < log->own.count; i++) record_put(&record, trial_log_at(log, i));
    return record;
}

Trial *trial_log_ranking(Arena *arena, const TrialLog *log, size_t *count) {
    Record record = trial_log_to_record(log);
    size_t passed;
    const size_t *positions = record_ranking(arena, &record, &passed);
    Trial *ranking = arena_allocate(arena, passed, sizeof *ranking);
    *count = 0;
    for (size_t i = 0; i < passed; i++)
        if (!trial_log_at(log, positions[i])->is_unlisted)
            ranking[(*count)++] = *trial_log_at(log, positions[i]);
    record_free(&record);
    return ranking;
}

void trial_log_add_for_this_run(TrialLog *log, Trial trial, Stage stage) {
    const Trial *earlier = record_find(&log->all, trial.config);
    bool replaces_best = earlier && earlier->time_us == log->best_us;
    if (earlier) {
        trial.stage = MAX(stage, earlier->stage);
        trial.revision = earlier->revision + 1;
        trial.at_s = earlier->at_s;
        trial.is_unlisted = earlier->is_unlisted;
        trial.config = earlier->config;
        trial.compile_s = earlier->compile_s;
    } else {
        trial.stage = stage;
        trial.revision = 0;
        trial.at_s = trial_log_seconds(log);
        trial.config = config_copy(log->arena, &log->all.info.layout, trial.config);
        LIST_PUSH(log->own, log->all.trials.count);
    }
    record_put(&log->all, &trial);
    note_time(log, &trial);
    if (replaces_best) find_best_time(log);
}

bool trial_log_add(TrialLog *log, Trial trial, Stage stage, Error *error) {
    trial_log_add_for_this_run(log, trial, stage);
    return !log->journal || journal_append(log->journal, trial_log_find(log, trial.config), error);
}

bool trial_log_take_up(TrialLog *log, Config config) {
    const Trial *trial = trial_log_find(log, config);
    size_t at = 0;
    while (trial && at < log->own.count && trial_log_at(log, at) != trial) at++;
    if (trial && at == log->own.count) {
        LIST_PUSH(log->own, trial - log->all.trials.items);
        note_time(log, trial);
    }
    return trial;
}

void trial_log_reorder(TrialLog *log, size_t first, const Config *configs, size_t count) {
    for (size_t i = 0; i < count && first < log->own.count; i++) {
        const Trial *trial = record_find(&log->all, configs[i]);
        if (trial) log->own.items[first++] = trial - log->all.trials.items;
    }
}

void trial_log_mark(TrialLog *log, Config config, unsigned mark) {
    Trial *trial = record_find(&log->all, config);
    if (trial) trial->marks |= mark;
}

void trial_log_clear_marks(TrialLog *log) {
    for (size_t i = 0; i < log->all.trials.count; i++) log->all.trials.items[i].marks = 0;
}

bool trial_log_conclude(TrialLog *log, Objective objective, Error *error) {
    log->all.objective = objective;
    return journal_conclude(log->journal, &log->all, error);
}
