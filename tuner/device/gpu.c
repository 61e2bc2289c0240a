#include "device/gpu.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"

// In seconds: for the worker's own work and for the reference; for a launch when no time is known
// yet; the least for any launch; and for the checks that are queued behind one.
static const double LONG_TIMEOUT = 600, FIRST_TIMEOUT = 10, LEAST_TIMEOUT = 2, GRACE = 0.5;

struct Gpu {
    GpuOptions options;
    Workers workers;
    off_t output_read;
    CardDescription description; // card_count is 0 until a worker has sent it

    const Job *job;
    enum { SENT_JOB, SENT_ANSWERS, SENT_NOISE, SENT_PING } sent;
    bool is_second_try;
    bool has_no_spares; // from now on
    Result fault;       // while a ping finds out whether the card was to blame for it

    double timeout;     // of one launch of the request that was sent
    double deadline;    // on clock_seconds()
    double launched_at; // when the user's code last started; 0 before that
    double longest;     // the longest wait for the user's code in this request

    double slowest_pass, reference_seconds; // the longest such waits; 0 before the first
};

Gpu *gpu_start(const GpuOptions *options, Error *error) {
    Gpu *gpu = allocate(1, sizeof *gpu);
    gpu->options = *options;
    gpu->workers = (Workers){options->card, options->addresses, options->wrapper,
                             .output = memfd_create("worker output", MFD_CLOEXEC)};
    if (workers_ensure(&gpu->workers, error)) return gpu;
    gpu_stop(gpu);
    return NULL;
}

void gpu_stop(Gpu *gpu) {
    if (!gpu) return;
    gpu_release_card(gpu);
    close(gpu->workers.output);
    free(gpu);
}

const GpuOptions *gpu_options(const Gpu *gpu) {
    return &gpu->options;
}

void gpu_release_card(Gpu *gpu) {
    workers_stop_all(&gpu->workers);
}

void gpu_forget_times(Gpu *gpu) {
    gpu->slowest_pass = gpu->reference_seconds = 0;
}

// --timeout is meant for the tuned size, so it never shortens a wait that the job has lengthened.
static double launch_timeout(const Gpu *gpu) {
    double given = gpu->options.timeout, adaptive = FIRST_TIMEOUT;
    if (gpu->reference_seconds > 0) adaptive = 2 * LEAST_TIMEOUT + 100 * gpu->reference_seconds;
    if (gpu->slowest_pass > 0) adaptive = LEAST_TIMEOUT + 20 * gpu->slowest_pass;
    if (gpu->job->slowdown > 0) return gpu->job->slowdown * fmax(given, adaptive);
    return given > 0 ? given : adaptive;
}

static const Runnable *sent_runnable(const Gpu *gpu) {
    if (gpu->sent == SENT_PING) return NULL;
    return gpu->sent == SENT_JOB ? gpu->job->runnable : &gpu->job->test->oracle;
}

// A worker that cannot be started or written to shows as dead at the next poll.
static void send_request(Gpu *gpu, bool with_image) {
    static const RequestKind KINDS[] = {
        [SENT_ANSWERS] = REQUEST_ANSWERS, [SENT_NOISE] = REQUEST_NOISE, [SENT_PING] = REQUEST_PING};
    const Job *job = gpu->job;
    const Runnable *runnable = sent_runnable(gpu);
    Request request = job->request;
    if (gpu->sent != SENT_JOB) request = (Request){.kind = KINDS[gpu->sent]};
    if (runnable) {
        request.test_case = job->test->key;
        request.inputs = job->test->inputs;
        request.workload = runnable->workload;
        request.launch = runnable->launch;
        request.cache = gpu->options.cache;
        // A spare that is starting may delay a launch, so none is judged by its first time alone.
        if (workers_may_be_starting(&gpu->workers)) request.best_us = 0;
        if (!with_image) request.launch.binary.image = NULL;
    }
    Text message = {0};
    request_pack(&message, request);
    if (workers_ensure(&gpu->workers, &(Error){0}))
        message_send(gpu->workers.serving.socket, message.data, message.length);
    text_free(&message);

    gpu->timeout = launch_timeout(gpu);
    // A replay may wait for ever for something that only the program would have done.
    if (runnable && runnable_is_reference(runnable) && !workload_is_saved(&runnable->workload))
        gpu->timeout = fmax(gpu->timeout, LONG_TIMEOUT);
    gpu->deadline = clock_seconds() + LONG_TIMEOUT;
    gpu->launched_at = gpu->longest = 0;
}

void gpu_submit(Gpu *gpu, const Job *job) {
    // A spare that is still making its context would disturb close timing.
    if (job->request.kind == REQUEST_TIME) workers_stop_spares(&gpu->workers);
    gpu->job = job;
    gpu->sent = SENT_JOB;
    gpu->is_second_try = false;
    send_request(gpu, false);
}

// False if the worker has gone.
static bool read_result(const Child *worker, Result *result) {
    Text message = {0};
    bool is_alive = worker->pid && message_receive(worker->socket, &message);
    if (is_alive) memcpy(result, message.data, message.length); // RESULT_LAUNCHING is only its kind
    text_free(&message);
    return is_alive;
}

static void note_death(Result *result, int wait_status) {
    *result = (Result){.kind = RESULT_DIED};
    error_set(&result->error, ERROR_NO_GPU, "the GPU worker ended with %s",
              child_describe_end(wait_status).text);
}

// The worker's next message, or else its death or its timeout. False if there is none yet.
static bool receive(Gpu *gpu, Result *result) {
    struct pollfd socket = {.fd = gpu->workers.serving.socket, .events = POLLIN};
    if (gpu->workers.serving.pid && poll(&socket, 1, 0) <= 0) {
        if (clock_seconds() <= gpu->deadline) return false;
        *result = (Result){.kind = RESULT_TIMED_OUT};
        error_set(&result->error, ERROR_NO_GPU, "still running after %.3g s",
                  gpu->launched_at > 0 ? gpu->timeout : LONG_TIMEOUT);
    } else if (!read_result(&gpu->workers.serving, result)) {
        note_death(result, workers_stop_serving(&gpu->workers));
    }
    if (gpu->launched_at > 0) gpu->longest = fmax(gpu->longest, clock_seconds() - gpu->launched_at);
    if (result->kind == RESULT_DESCRIPTION) gpu->description = result->description;
    if (result_ends_worker(result)) workers_stop_serving(&gpu->workers);
    return true;
}

void gpu_read_output(Gpu *gpu, Text *text) {
    char chunk[1 << 14];
    for (ssize_t count;
         (count = pread(gpu->workers.output, chunk, sizeof chunk, gpu->output_read)) > 0;) {
        text_append_bytes(text, chunk, count);
        // A kernel that prints may print a great deal, and the file lives in memory.
        fallocate(gpu->workers.output, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
                  gpu->output_read += count);
    }
}

// Every thread that fails an assertion prints it, so the first goes first and the rest are dropped.
static void take_kernel_output(Gpu *gpu, Result *result) {
    Text all = {0}, printed = {0};
    gpu_read_output(gpu, &all);
    const char *assertion = NULL;
    for (char *rest = all.data, *line; (line = strsep(&rest, "\n"));) {
        if (result->kind != RESULT_ASSERTION || !strstr(line, "Assertion `"))
            text_printf(&printed, "%s%s", line, rest ? "\n" : "");
        else if (!assertion)
            assertion = line;
    }
    snprintf(result->output, sizeof result->output, "%s%s%s", assertion ? assertion : "",
             assertion ? "\n" : "", text_string(&printed));
    text_free(&all);
    text_free(&printed);
}

static void note_time(Gpu *gpu, Result *result) {
    // The deadline has some grace in it; the events know better.
    if (result->time_us > 1e6 * gpu->timeout) {
        result->kind = RESULT_TIMED_OUT;
        error_set(&result->error, ERROR_REJECTED, "took %s, over the limit of %.3g s",
                  label_duration(result->time_us).text, gpu->timeout);
    } else if (gpu->job->slowdown == 0) {
        gpu->slowest_pass = fmax(gpu->slowest_pass, gpu->longest);
    }
}

static GpuProgress send_next(Gpu *gpu, int what) {
    gpu->sent = what;
    send_request(gpu, false);
    return GPU_RUNNING;
}

static GpuProgress send_again(Gpu *gpu) {
    return send_next(gpu, gpu->sent == SENT_PING ? SENT_PING : SENT_JOB);
}

// Where one launch has faulted, others tend to. Under MPS a fault may spoil the spares too.
static void start_spares(Gpu *gpu) {
    if (!gpu->description.is_exclusive && !gpu->description.uses_mps && !gpu->has_no_spares)
        workers_start_spares(&gpu->workers);
}

// Their contexts take memory, and one may have died as it waited.
static bool may_be_spares_fault(const Gpu *gpu, const Result *result) {
    return (result->lacks_memory && gpu->workers.spare_count) ||
           (result_ends_worker(result) && gpu->workers.is_untried_spare);
}

static GpuProgress retry_without_spares(Gpu *gpu) {
    gpu->has_no_spares = true;
    workers_stop_spares(&gpu->workers);
    return send_again(gpu);
}

// A fault is the launch's only if a new worker can then use the card.
static GpuProgress handle_lost_worker(Gpu *gpu, const Result *result, Error *error) {
    // The system may kill a worker, and other code's variables may have left no room to load.
    bool may_pass = result->kind == RESULT_DIED || result->kind == RESULT_CANNOT_LOAD;
    if (may_pass && !gpu->is_second_try && !gpu->options.wrapper) {
        gpu->is_second_try = true;
        return send_again(gpu);
    }
    if (result->kind != RESULT_NO_GPU && sent_runnable(gpu)) {
        gpu->fault = *result;
        gpu->is_second_try = false;
        if (gpu->options.wrapper) return GPU_FINISHED;
        send_next(gpu, SENT_PING);
        start_spares(gpu);
        return GPU_RUNNING;
    }
    *error = result->error;
    if (result->kind != RESULT_NO_GPU) error_prefix(error, "GPU %d failed", gpu->options.card);
    return GPU_FAILED;
}

static GpuProgress handle(Gpu *gpu, Result *result, Error *error) {
    switch (result->kind) {
    case RESULT_DESCRIPTION: return GPU_RUNNING;
    case RESULT_NEEDS_ANSWERS: return send_next(gpu, SENT_ANSWERS);
    case RESULT_NEEDS_NOISE: return send_next(gpu, SENT_NOISE);
    case RESULT_NEEDS_CODE: send_request(gpu, true); return GPU_RUNNING;
    case RESULT_LAUNCHING:
        gpu->launched_at = clock_seconds();
        gpu->deadline = gpu->launched_at + gpu->timeout + GRACE;
        return GPU_RUNNING;
    default: break;
    }
    result->is_oracles = gpu->sent == SENT_ANSWERS || gpu->sent == SENT_NOISE;
    if (!gpu->options.wrapper) take_kernel_output(gpu, result);
    if (may_be_spares_fault(gpu, result)) return retry_without_spares(gpu);
    gpu->workers.is_untried_spare = false;
    if (result_ends_worker(result)) return handle_lost_worker(gpu, result, error);
    if (gpu->sent == SENT_PING) {
        *result = gpu->fault;
    } else if (result_passes(result) && result->is_oracles) {
        const Runnable *oracle = sent_runnable(gpu);
        if (runnable_is_reference(oracle) && !oracle->launch.binary.is_host_code)
            gpu->reference_seconds = gpu->longest;
        return send_next(gpu, SENT_JOB);
    } else if (result_passes(result)) {
        note_time(gpu, result);
    }
    return GPU_FINISHED;
}

GpuProgress gpu_poll(Gpu *gpu, Result *result, Error *error) {
    GpuProgress progress = GPU_RUNNING;
    while (progress == GPU_RUNNING && receive(gpu, result)) progress = handle(gpu, result, error);
    return progress;
}

void gpus_sleep(Gpu *const *gpus, int count) {
    struct pollfd sockets[MAX_CARDS];
    for (int i = 0; i < count; i++)
        sockets[i] = (struct pollfd){.fd = gpus[i]->workers.serving.socket, .events = POLLIN};
    gpus[0]->options.sleep(gpus[0]->options.context, sockets, count);
}

bool gpu_run(Gpu *gpu, const Job *job, Result *result, Error *error) {
    gpu_submit(gpu, job);
    GpuProgress progress;
    while ((progress = gpu_poll(gpu, result, error)) == GPU_RUNNING) {
        if (!check_not_interrupted(error)) return false;
        gpus_sleep(&gpu, 1);
    }
    return progress == GPU_FINISHED;
}

const CardDescription *gpu_describe(Gpu *gpu, Error *error) {
    gpu->deadline = clock_seconds() + LONG_TIMEOUT;
    for (Result result; !gpu->description.card_count;) {
        if (!check_not_interrupted(error)) return NULL;
        if (!receive(gpu, &result)) {
            gpus_sleep(&gpu, 1);
        } else if (result.kind != RESULT_DESCRIPTION) {
            *error = result.error;
            return NULL;
        }
    }
    return &gpu->description;
}

Device *cards_describe(Arena *arena, int *count, Error *error) {
    Child worker;
    if (!worker_start_describing(&worker, error)) return NULL;
    Device *devices = arena_allocate(arena, MAX_CARDS, sizeof *devices);
    Result result = {.kind = RESULT_DESCRIPTION, .description.card_count = 1};
    for (*count = 0; result.kind == RESULT_DESCRIPTION && *count < MAX_CARDS &&
                     *count < result.description.card_count;) {
        if (!read_result(&worker, &result)) note_death(&result, child_stop(&worker));
        devices[(*count)++] = result.description.device;
    }
    child_stop(&worker);
    if (result.kind == RESULT_DESCRIPTION) return devices;
    *error = result.error;
    return NULL;
}
