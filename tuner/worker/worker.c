#include "worker/worker.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/process.h"
#include "worker/answers.h"
#include "worker/examine.h"
#include "worker/monitor.h"
#include "worker/noise.h"
#include "worker/sanitizer_api.h"
#include "worker/trace.h"

typedef struct {
    Card card;
    Modules modules;
    DeviceMemory memory;
    Stopwatch stopwatch;
    Monitor monitor;
} Worker;

static void announce_launch(void) {
    ResultKind kind = RESULT_LAUNCHING;
    message_send(CHILD_SOCKET, &kind, sizeof kind);
}

static bool only_launch(const BoundLaunch *bound) {
    memory_poison(bound->memory, POISON_ZERO);
    bound_restore(bound);
    announce_launch();
    bound_launch(bound);
    return card_finish(bound->memory->card);
}

static bool run_bound(Worker *worker, const Request *request, const BoundLaunch *bound,
                      Result *result) {
    Stopwatch *stopwatch = &worker->stopwatch;
    switch (request->kind) {
    case REQUEST_RUN: return only_launch(bound);
    case REQUEST_ANSWERS: return answers_make(bound, result);
    case REQUEST_NOISE: return noise_measure(bound, &result->error);
    case REQUEST_TRACE: return trace_launch(bound, result);
    case REQUEST_VERIFY: examine(stopwatch, bound, request, result); return true;
    case REQUEST_ENERGY:
        return monitor_measure_energy(&worker->monitor, stopwatch, bound, request, result);
    default:
        result->includes_host_time = !stopwatch_sample(stopwatch, bound, request->cache,
                                                       request->batch, true, &result->time_us, 1);
        return true;
    }
}

// Legality comes before the right answers, which an illegal launch need not wait for.
static bool run_launch(Arena *arena, Worker *worker, const Request *request, Result *result) {
    DeviceMemory *memory = &worker->memory;
    BoundLaunch bound = {.memory = memory, .launch = &request->launch};
    if (!modules_get(&worker->modules, &request->launch, request->kind == REQUEST_TRACE,
                     &bound.module, result) ||
        !bound_find_kernels(&bound, result))
        return false;
    if (request->kind == REQUEST_OCCUPANCY) return bound_suggest_blocks(&bound, result);

    bool is_held = hash_equal(memory->test_case, request->test_case);
    if (request->kind > REQUEST_ANSWERS && !(is_held && memory->has_answers)) {
        result->kind = RESULT_NEEDS_ANSWERS;
        return false;
    }
    if (request->kind == REQUEST_ANSWERS || !is_held) memory_reset(memory, request->test_case);
    if (!memory_arrange(memory, request, result) || !bound_relocate(arena, &bound, result) ||
        !run_bound(worker, request, &bound, result))
        return false;
    memcpy(result->weaknesses, memory->weaknesses, sizeof result->weaknesses);
    if ((request->kind == REQUEST_VERIFY || request->kind == REQUEST_TRACE) &&
        noise_may_excuse(memory, &result->mismatch))
        result->kind = RESULT_NEEDS_NOISE;
    // What a faulty launch left in the code's own variables must not fail the next one.
    if (result->mismatch.region >= 0) modules_unload(&worker->modules, bound.module);
    return true;
}

static ResultKind kind_of_failure(CUresult failure) {
    switch (failure) {
    case CUDA_ERROR_ILLEGAL_ADDRESS: return RESULT_BAD_ADDRESS;
    case CUDA_ERROR_MISALIGNED_ADDRESS: return RESULT_MISALIGNED;
    case CUDA_ERROR_ASSERT: return RESULT_ASSERTION;
    case CUDA_ERROR_LAUNCH_FAILED: return RESULT_TRAP;
    case CUDA_ERROR_INVALID_CLUSTER_SIZE:
    case CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE: return RESULT_ILLEGAL;
    default: return RESULT_CUDA_ERROR;
    }
}

static Result answer(Worker *worker, const Request *request) {
    Card *card = &worker->card;
    Result result = {.kind = RESULT_DONE, .mismatch.region = -1};
    Arena arena = {0};
    if (request->kind == REQUEST_PING) {
        card_serve(card, SERVICE_PAINT, &(PaintJob){0}, 0);
        card_finish(card);
    } else if (request->kind == REQUEST_KNOWN_RACE) {
        card_serve(card, SERVICE_KNOWN_RACE, &card->tallies, 1);
        card_finish(card);
    } else if (request->kind == REQUEST_HEALTH) {
        result.health = monitor_read_health(&worker->monitor, request->asks_energy);
    } else if (!run_launch(&arena, worker, request, &result) && result.kind == RESULT_DONE) {
        result.kind = RESULT_REFUSED;
    }
    arena_free(&arena);
    result.lacks_memory |=
        result.kind == RESULT_NO_MEMORY || card->failure == CUDA_ERROR_OUT_OF_MEMORY;
    if (card->failure) {
        if (result.kind != RESULT_CANNOT_LOAD) result.kind = kind_of_failure(card->failure);
        card_explain_failure(card, &result.error);
    }
    if (result.kind == RESULT_ILLEGAL) card->failure = CUDA_SUCCESS; // a refusal spoils nothing
    return result;
}

static bool describe(Card *card, int ordinal, int *card_count) {
    Result result = {.kind = RESULT_DESCRIPTION};
    if (!card_describe(card, ordinal, &result.description, &result.error))
        result.kind = RESULT_NO_GPU;
    *card_count = result.description.card_count;
    return message_send(CHILD_SOCKET, &result, sizeof result) && result.kind != RESULT_NO_GPU;
}

static bool open_card(Card *card) {
    Result result = {.kind = RESULT_NO_GPU};
    if (card_open(card, &result.error)) return true;
    message_send(CHILD_SOCKET, &result, sizeof result);
    return false;
}

void worker_describe_cards(void) {
    Card card = {0};
    for (int ordinal = 0, count = 1; ordinal < count && describe(&card, ordinal, &count);)
        ordinal++;
}

void worker_serve(const WorkerOptions *options) {
    static Worker worker; // large, and needed until the process ends
    worker.card.on_launching = announce_launch;
    worker.modules.card = worker.memory.card = worker.stopwatch.card = &worker.card;
    // With it each launch would wait for the last, so the gate could hold nothing back.
    unsetenv("CUDA_LAUNCH_BLOCKING");
    // One stream needs one work queue, and each of the usual eight takes time to make and to end.
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", true);

    if (options->may_trace) sanitizer_load();

    bool is_usable = describe(&worker.card, options->card, &(int){0});
    worker.memory.lacks_addresses =
        is_usable && !fixed_pages_reserve(&worker.card, options->addresses);
    if (worker.memory.lacks_addresses) options->start_again();
    if (is_usable) monitor_start(&worker.monitor, &worker.card);
    is_usable = is_usable && open_card(&worker.card);

    // It reads on after a failure, since closing with a request unread would lose the last result.
    Text message = {0};
    while (message_receive(CHILD_SOCKET, &message)) {
        if (!is_usable) continue;
        const Request *request = request_unpack(&message);
        Result result = answer(&worker, request);
        size_t size = request->kind == REQUEST_TRACE ? sizeof result : offsetof(Result, output);
        fflush(stdout); // with what the kernel printed
        is_usable = message_send(CHILD_SOCKET, &result, size) && !worker.card.failure;
    }
    text_free(&message);
}
