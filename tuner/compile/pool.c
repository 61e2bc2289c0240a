#include "compile/pool.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "compile/cache.h"
#include "compile/compiler.h"
#include "compile/diagnosis.h"
#include "compile/durations.h"
#include "compile/leading_includes.h"

enum {
    EARLY_COMPILERS = 2,
    DEFAULT_TIMEOUT_SECONDS = 300,
    SPARE_IMAGE_BYTES = 8 << 20, // past this, an image goes as soon as nobody holds it
};

typedef struct Entry Entry;

typedef struct {
    Variant variant; // first, so that a Variant leads back to its entry
    Entry *entry;
} View;

// One unit, seen as the steps' variant or as the reference's.
struct Entry {
    View steps, reference;
    Text unit; // serialized
    Hash key;
    bool is_host_code;
    int holders;
    bool is_scheduled; // waiting or being compiled
    Entry *next_waiting;
    double seconds;
    const char *nvrtc_log; // set while nvcc tries it too
};

typedef struct {
    CompilerProcess process;
    Entry *entry; // NULL while idle
    double started;
} CompilerSlot;

struct CompilePool {
    Arena arena;
    CompileSetup setup;
    Cache cache;
    double timeout;

    LIST(Entry *) entries;
    HashIndex entry_index;
    Entry *first_waiting, *last_waiting;
    size_t image_bytes;
    Durations durations;
    bool is_closing; // no request has come since compile_pool_expect_no_more()

    bool needs_nvcc;            // NVRTC cannot compile this source
    HashIndex confirmed_errors; // places where nvcc found the same error as NVRTC
    Text buffer;
    int slot_count;
    CompilerSlot slots[MAX_COMPILERS];
};

static void publish(Entry *entry, Variant variant) {
    entry->steps.variant = entry->reference.variant = variant;
    entry->is_scheduled = false;
    entry->nvrtc_log = NULL;
    entry->seconds = 0;
}

static void drop_spare_image(CompilePool *pool, Entry *entry) {
    Variant variant = entry->steps.variant;
    if (entry->holders || !variant.image || pool->image_bytes <= SPARE_IMAGE_BYTES) return;
    pool->image_bytes -= variant.image_size;
    free((void *)variant.image);
    variant.image = NULL;
    variant.state = VARIANT_PENDING;
    publish(entry, variant);
}

// A reference comes last in its unit.
static void keep_last_kernel(Variant *variant, const CompileResult *result) {
    int last = MAX_KERNELS - 1;
    while (last && !result->kernels[last]) last--;
    memset(variant->kernels, 0, sizeof variant->kernels);
    variant->kernels[0] = result->kernels[last];
    variant->signatures[0] = result->signatures[last];
}

static void succeed(CompilePool *pool, Entry *entry, const CompileResult *result) {
    Variant variant = {
        .state = VARIANT_READY,
        .compiler = result->compiler,
        .seconds = entry->seconds,
        .image = memcpy(allocate(result->image_size, 1), result->image, result->image_size),
        .image_size = result->image_size,
        .image_hash = hash_bytes(HASH_START, result->image, result->image_size),
        .unfilled_constant = result->unfilled_constant,
    };
    memcpy(variant.kernels, result->kernels, sizeof variant.kernels);
    memcpy(variant.symbols, result->symbols, sizeof variant.symbols);
    memcpy(variant.signatures, result->signatures, sizeof variant.signatures);
    pool->image_bytes += variant.image_size;
    publish(entry, variant);
    keep_last_kernel(&entry->reference.variant, result);
    drop_spare_image(pool, entry);
}

static void fail(CompilePool *pool, Entry *entry, Compiler compiler, const char *log) {
    Arena arena = {0};
    Unit unit = unit_deserialize(&arena, &entry->unit);
    const char *summary =
        arena_string(&pool->arena, summarise_log(&arena, pool->setup.spec, &unit, log));
    arena_free(&arena);
    if (is_about_kernel_name(log)) log = summary;
    if (!strstr(log, summary)) log = arena_format(&pool->arena, "%s\n%s", summary, log);
    publish(entry, (Variant){.state = VARIANT_FAILED,
                             .log = log,
                             .summary = summary,
                             .compiler = compiler,
                             .seconds = entry->seconds});
}

static void abandon(CompilePool *pool, Entry *entry, VariantState state, ErrorKind kind,
                    const char *why) {
    if (entry->nvrtc_log && state == VARIANT_ERROR)
        why = arena_format(&pool->arena, "%s\nnvcc was tried because NVRTC said:\n%s", why,
                           entry->nvrtc_log);
    publish(entry, (Variant){.state = state, .error_kind = kind, .log = why});
}

static void assign(CompilePool *pool, CompilerSlot *slot, Entry *entry, Compiler compiler) {
    Error error;
    bool was_asked =
        slot->process.child.pid && compiler_ask(&slot->process, compiler, &entry->unit);
    if (!was_asked) { // it has not started yet, or died while idle
        compiler_stop(&slot->process);
        if (!compiler_start(&slot->process, &pool->arena, &pool->setup, &error)) {
            abandon(pool, entry, VARIANT_ERROR, error.kind,
                    arena_string(&pool->arena, error.message));
            return;
        }
        compiler_ask(&slot->process, compiler, &entry->unit);
    }
    slot->entry = entry;
    slot->started = clock_seconds();
}

// Those that are running come first, as they have loaded NVRTC.
static CompilerSlot *idle_slot(CompilePool *pool) {
    CompilerSlot *empty = NULL;
    for (CompilerSlot *slot = pool->slots; slot < pool->slots + pool->slot_count; slot++) {
        if (!slot->entry && slot->process.child.pid) return slot;
        if (!slot->entry && !empty) empty = slot;
    }
    return empty;
}

// The oldest; or at the end the slowest, so that all the compilers finish together.
static Entry *take_waiting(CompilePool *pool) {
    Entry *chosen = pool->first_waiting, *before_chosen = NULL;
    double most = pool->is_closing ? durations_excess(&pool->durations, &chosen->unit) : 0;
    for (Entry *before = chosen; pool->is_closing && before->next_waiting;
         before = before->next_waiting) {
        double excess = durations_excess(&pool->durations, &before->next_waiting->unit);
        if (excess <= most) continue;
        most = excess;
        before_chosen = before;
        chosen = before->next_waiting;
    }
    *(before_chosen ? &before_chosen->next_waiting : &pool->first_waiting) = chosen->next_waiting;
    if (pool->last_waiting == chosen) pool->last_waiting = before_chosen;
    return chosen;
}

static void hand_out_work(CompilePool *pool) {
    for (CompilerSlot *slot; pool->first_waiting && (slot = idle_slot(pool));) {
        Entry *entry = take_waiting(pool);
        if (entry->holders)
            assign(pool, slot, entry, pool->needs_nvcc ? COMPILER_NVCC : COMPILER_NVRTC);
        else
            entry->is_scheduled = false;
    }
}

static bool should_try_nvcc(CompilePool *pool, const Entry *entry, const CompileResult *result) {
    const CompileSetup *setup = &pool->setup;
    if (setup->spec->compiler != COMPILER_AUTO || result->compiler != COMPILER_NVRTC ||
        (result->state != RESULT_REFUSED && result->state != RESULT_FAULT) || entry->is_host_code)
        return false;
    size_t unused;
    Cause cause = diagnose_nvrtc_log(setup, result->log);
    pool->needs_nvcc |= cause == CAUSE_NVRTC && setup->toolchain.nvcc;
    return cause == CAUSE_NVRTC ||
           (cause == CAUSE_UNCLEAR && result->state == RESULT_REFUSED &&
            !hash_index_find(&pool->confirmed_errors, first_error_place(result->log), &unused));
}

static Entry *free_slot(CompilerSlot *slot) {
    Entry *entry = slot->entry;
    entry->seconds += clock_seconds() - slot->started;
    slot->entry = NULL;
    return entry;
}

// Only something outside sends SIGKILL, and most often that is the kernel's OOM killer.
static void note_death(CompilePool *pool, Entry *entry, int status) {
    bool was_killed = WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
    abandon(pool, entry, was_killed ? VARIANT_ERROR : VARIANT_UNFINISHED, ERROR_INPUT,
            was_killed ? "a compiler was killed, perhaps for lack of memory; lower --jobs"
                       : arena_format(&pool->arena, "the compiler crashed with %s",
                                      child_describe_end(status).text));
}

static void note_refusal(CompilePool *pool, Entry *entry, const CompileResult *result) {
    const char *unsupported = explain_dynamic_parallelism(&pool->arena, result->log);
    if (unsupported) {
        publish(entry, (Variant){.state = VARIANT_ERROR, ERROR_INPUT, .log = unsupported});
        return;
    }
    Hash place = first_error_place(result->log);
    if (entry->nvrtc_log && hash_equal(place, first_error_place(entry->nvrtc_log)))
        hash_index_put(&pool->confirmed_errors, place, 0);
    fail(pool, entry, result->compiler, result->log);
}

static void collect(CompilePool *pool, CompilerSlot *slot) {
    bool answered = message_receive(slot->process.child.socket, &pool->buffer);
    Entry *entry = free_slot(slot);
    if (!answered) {
        note_death(pool, entry, compiler_stop(&slot->process));
        return;
    }
    CompileResult result = result_deserialize(&pool->arena, &pool->buffer);
    if (result.state == RESULT_BUILT) {
        cache_store(&pool->cache, entry->key, &pool->buffer);
        durations_note(&pool->durations, &entry->unit, entry->seconds);
        succeed(pool, entry, &result);
    } else if (should_try_nvcc(pool, entry, &result)) {
        entry->nvrtc_log = result.log;
        assign(pool, slot, entry, COMPILER_NVCC);
    } else if (result.state == RESULT_CRASHED) {
        abandon(pool, entry, VARIANT_UNFINISHED, ERROR_INPUT,
                arena_format(&pool->arena, "the compiler crashed: %s", result.log));
    } else if (result.state == RESULT_FAULT || result.state == RESULT_UNSUPPORTED) {
        abandon(pool, entry, VARIANT_ERROR,
                result.state == RESULT_FAULT ? ERROR_INPUT : ERROR_NO_GPU, result.log);
    } else {
        note_refusal(pool, entry, &result);
    }
}

static void give_up(CompilePool *pool, CompilerSlot *slot) {
    compiler_stop(&slot->process);
    abandon(
        pool, free_slot(slot), VARIANT_UNFINISHED, ERROR_INPUT,
        arena_format(&pool->arena,
                     "the compiler was stopped after %g s; TUNE_COMPILE_TIMEOUT sets that limit",
                     pool->timeout));
}

static void advance(CompilePool *pool) {
    for (CompilerSlot *slot = pool->slots; slot < pool->slots + pool->slot_count; slot++) {
        if (!slot->entry) continue;
        if (poll(&(struct pollfd){.fd = slot->process.child.socket, .events = POLLIN}, 1, 0) > 0)
            collect(pool, slot);
        else if (clock_seconds() - slot->started > pool->timeout)
            give_up(pool, slot);
    }
    hand_out_work(pool);
}

void compile_pool_sleep(CompilePool *pool, const struct pollfd *others, int count) {
    struct pollfd *sockets = allocate(count + MAX_COMPILERS, sizeof *sockets);
    for (int i = 0; i < count; i++) sockets[i] = others[i];
    for (const CompilerSlot *slot = pool->slots; slot < pool->slots + pool->slot_count; slot++)
        if (slot->entry)
            sockets[count++] = (struct pollfd){.fd = slot->process.child.socket, .events = POLLIN};
    poll(sockets, count, 100);
    free(sockets);
    advance(pool);
}

int usable_cores(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) ? 1 : MIN(CPU_COUNT(&cores), MAX_COMPILERS);
}

bool compile_pool_wait(CompilePool *pool, const Variant *variant, Error *error) {
    while (variant->state == VARIANT_PENDING) {
        if (!check_not_interrupted(error)) return false;
        compile_pool_sleep(pool, NULL, 0);
    }
    return !variant->error_kind || FAIL_AS(error, variant->error_kind, "%s", variant->log);
}

static Entry *find_or_add(CompilePool *pool, const Unit *unit) {
    Text serialized = {0};
    unit_serialize(&serialized, unit);
    Hash key = hash_bytes(HASH_START, serialized.data, serialized.length);
    size_t position;
    if (hash_index_find(&pool->entry_index, key, &position)) {
        text_free(&serialized);
        return pool->entries.items[position];
    }
    Entry *entry = arena_allocate(&pool->arena, 1, sizeof *entry);
    *entry = (Entry){.steps.entry = entry,
                     .reference.entry = entry,
                     .unit = serialized,
                     .key = key,
                     .is_host_code = !unit->arch};
    hash_index_put(&pool->entry_index, key, pool->entries.count);
    LIST_PUSH(pool->entries, entry);
    return entry;
}

static void schedule(CompilePool *pool, Entry *entry) {
    pool->is_closing = false;
    entry->is_scheduled = true;
    entry->next_waiting = NULL;
    *(pool->first_waiting ? &pool->last_waiting->next_waiting : &pool->first_waiting) = entry;
    pool->last_waiting = entry;
    hand_out_work(pool);
}

static Entry *request(CompilePool *pool, const Unit *unit) {
    Entry *entry = find_or_add(pool, unit);
    entry->holders++;
    if (entry->steps.variant.state != VARIANT_PENDING || entry->is_scheduled) return entry;
    if (cache_load(&pool->cache, entry->key, &pool->buffer)) {
        CompileResult result = result_deserialize(&pool->arena, &pool->buffer);
        succeed(pool, entry, &result);
    } else {
        schedule(pool, entry);
    }
    return entry;
}

const Variant *compile_pool_request(CompilePool *pool, int arch, Config config) {
    Arena arena = {0};
    Unit unit = unit_of_config(&arena, pool->setup.spec, arch, config);
    Entry *entry = request(pool, &unit);
    arena_free(&arena);
    return &entry->steps.variant;
}

const Variant *compile_pool_request_reference(CompilePool *pool, int arch) {
    Arena arena = {0};
    Unit unit = unit_of_reference(&arena, pool->setup.spec, arch);
    Entry *entry = request(pool, &unit);
    arena_free(&arena);
    return &entry->reference.variant;
}

void compile_pool_expect_no_more(CompilePool *pool) {
    pool->is_closing = true;
}

void compile_pool_release(CompilePool *pool, const Variant *variant) {
    Entry *entry = ((const View *)variant)->entry;
    entry->holders--;
    drop_spare_image(pool, entry);
}

const char *compile_pool_toolchain(CompilePool *pool) {
    return pool->setup.toolchain.identity;
}

static bool read_timeout(double *seconds, Error *error) {
    const char *text = getenv("TUNE_COMPILE_TIMEOUT");
    char *end = "";
    *seconds = text && *text ? strtod(text, &end) : DEFAULT_TIMEOUT_SECONDS;
    return (*seconds > 0 && !*end) ||
           FAIL(error, "TUNE_COMPILE_TIMEOUT is '%s'; it takes a number of seconds", text);
}

static bool set_up(CompilePool *pool, const Spec *spec, Error *error) {
    CompileSetup *setup = &pool->setup;
    setup->spec = spec;
    setup->toolchain = toolchain_find(&pool->arena, spec);
    if (!setup->toolchain.nvrtc && !setup->toolchain.nvcc)
        return FAIL(error, "no CUDA Toolkit found; install version 12.4 or later, then put nvcc "
                           "on PATH or set CUDA_HOME");
    setup->device = bundle_gather(&pool->arena, spec, spec->source);
    setup->leading_includes = setup->device.is_complete ? leading_includes(&pool->arena, spec) : "";
    if (spec->reference.kind == REFERENCE_HOST)
        setup->host = bundle_gather(&pool->arena, spec, spec->reference.source);
    pool->cache = cache_open(&pool->arena, setup);
    pool->needs_nvcc = spec->compiler == COMPILER_NVCC ||
                       (spec->compiler == COMPILER_AUTO && !setup->toolchain.nvrtc);
    return read_timeout(&pool->timeout, error);
}

CompilePool *compile_pool_start(const Spec *spec, int jobs, Error *error) {
    CompilePool *pool = allocate(1, sizeof *pool);
    pool->slot_count = MAX(1, MIN(jobs, MAX_COMPILERS));
    bool ok = set_up(pool, spec, error);
    bool has_many_units = spec->layout.param_count > 0;
    for (int i = 0; ok && i < MIN(pool->slot_count, has_many_units ? EARLY_COMPILERS : 1); i++)
        ok = compiler_start(&pool->slots[i].process, &pool->arena, &pool->setup, error);
    if (ok) return pool;
    compile_pool_stop(pool);
    return NULL;
}

void compile_pool_stop(CompilePool *pool) {
    if (!pool) return;
    for (int i = 0; i < pool->slot_count; i++) compiler_stop(&pool->slots[i].process);
    for (size_t i = 0; i < pool->entries.count; i++) {
        free((void *)pool->entries.items[i]->steps.variant.image);
        text_free(&pool->entries.items[i]->unit);
    }
    free(pool->entries.items);
    hash_index_free(&pool->entry_index);
    hash_index_free(&pool->confirmed_errors);
    durations_free(&pool->durations);
    text_free(&pool->buffer);
    arena_free(&pool->arena);
    free(pool);
}
