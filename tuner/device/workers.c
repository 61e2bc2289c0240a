#include "device/workers.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"

static const double STARTING_SECONDS = 0.5;

static unsigned counts[MAX_CARDS];

unsigned workers_on_card(int card) {
    return counts[card % MAX_CARDS];
}

static bool start(const Workers *workers, Child *worker, Error *error) {
    Arena arena = {0};
    const char *argv[32] = {0};
    int count = 0;
    for (; workers->wrapper && workers->wrapper[count]; count++)
        argv[count] = workers->wrapper[count];
    argv[count++] = path_of_program(&arena);
    argv[count++] = "_worker";
    argv[count++] = arena_format(&arena, "%d", workers->card);
    Text addresses = {0};
    for (size_t i = 0; i < workers->addresses.count; i++)
        text_printf(&addresses, "%" PRIx64 "-%" PRIx64 ",", workers->addresses.items[i].begin,
                    workers->addresses.items[i].end);
    argv[count++] = addresses.length ? text_finish(&addresses, &arena) : "none";
    if (workers->wrapper) argv[count] = "wrapped";
    bool started = child_exec(worker, argv, workers->output, error);
    counts[workers->card % MAX_CARDS] += started;
    arena_free(&arena);
    return started;
}

static int stop(const Workers *workers, Child *worker) {
    counts[workers->card % MAX_CARDS] -= worker->pid != 0;
    return child_stop(worker);
}

bool workers_ensure(Workers *workers, Error *error) {
    if (workers->serving.pid) return true;
    workers->is_untried_spare = workers->spare_count > 0;
    if (!workers->spare_count) return start(workers, &workers->serving, error);
    workers->serving = workers->spares[0];
    memmove(workers->spares, workers->spares + 1, --workers->spare_count * sizeof(Child));
    return true;
}

int workers_stop_serving(Workers *workers) {
    return stop(workers, &workers->serving);
}

void workers_start_spares(Workers *workers) {
    while (workers->spare_count < MAX_SPARES &&
           start(workers, &workers->spares[workers->spare_count], &(Error){0}))
        workers->spare_count++;
    workers->spare_started_at = clock_seconds();
}

bool workers_may_be_starting(const Workers *workers) {
    return workers->spare_count && clock_seconds() - workers->spare_started_at < STARTING_SECONDS;
}

void workers_stop_spares(Workers *workers) {
    for (int i = 0; i < workers->spare_count; i++) child_kill(&workers->spares[i]);
    while (workers->spare_count) stop(workers, &workers->spares[--workers->spare_count]);
}

// All are killed before any is waited for, so that their contexts end together.
void workers_stop_all(Workers *workers) {
    child_kill(&workers->serving);
    workers_stop_spares(workers);
    workers_stop_serving(workers);
}

bool worker_start_describing(Child *worker, Error *error) {
    Arena arena = {0};
    bool started =
        child_exec(worker, (const char *[]){path_of_program(&arena), "_worker", NULL}, -1, error);
    arena_free(&arena);
    return started;
}
