#include "worker/fill.h"

#include <inttypes.h>
#include <sys/param.h>

#include "expr/closure.h"
#include "model/capture.h"
#include "model/data_file.h"
#include "model/encode.h"

static bool evaluate_elements(Arena *arena, const Buffer *buffer, const char *closure,
                              void *elements, Error *error) {
    Type type = buffer->region->type;
    const Expr *expr = expr_from_closure(arena, closure, "i", error);
    for (int64_t i = 0; expr && i < buffer->count; i++) {
        Value index = value_int(i), value;
        uint64_t bits;
        if (!expr_evaluate(expr, &index, arena, &value, error) ||
            !encode_value(type, value, &bits, error))
            return FAIL_WITHIN(error, "at i = %" PRId64, i);
        element_store(type.scalar, elements, i, bits);
    }
    return expr != NULL;
}

static bool fill_from_host(Card *card, const Buffer *buffer, const Contents *contents,
                           CUdeviceptr to, Error *error) {
    const Region *region = buffer->region;
    Arena arena = {0};
    void *elements = arena_allocate(&arena, 1, buffer->bytes);
    bool ok = contents->kind == CONTENTS_EXPRESSION
                  ? evaluate_elements(&arena, buffer, contents->text, elements, error)
                  : data_file_read(contents->text, region->type, region->count, elements, error);
    if (ok) card_upload(card, to, elements, buffer->bytes);
    arena_free(&arena);
    return ok;
}

static bool fill_from_raw_file(Card *card, const Buffer *buffer, const char *path, CUdeviceptr to,
                               Error *error) {
    const Region *region = buffer->region;
    Arena arena = {0};
    const void *elements = raw_file_map(&arena, path, region->type, region->count, error);
    if (elements) card_upload(card, to, elements, buffer->bytes);
    arena_free(&arena);
    return elements != NULL;
}

static bool fill_from_capture(Card *card, const Buffer *buffer, const Contents *contents,
                              CUdeviceptr to, Error *error) {
    Arena arena = {0};
    size_t bytes;
    const char *path = contents->text, *saved = capture_map_contents(&arena, path, &bytes, error);
    bool ok = saved && (bytes == buffer->bytes ||
                        FAIL(error,
                             "the capture is damaged (%s has another length than %s gives); "
                             "capture the program again",
                             path, CAPTURE_FILE));
    if (ok) card_upload(card, to, saved, bytes);
    // Memory of unknown type may hold pointers and offsets, unless it is all zeros.
    PaintJob job = {device_pointer(to), .count = buffer->count,
                    .scalar = buffer->region->type.scalar};
    if (ok && contents->is_varied &&
        (!scalar_is_integer(job.scalar) || (!*saved && memcmp(saved, saved + 1, bytes - 1) == 0)))
        card_serve(card, SERVICE_VARY, &job, job.count);
    arena_free(&arena);
    return ok;
}

static RandomJob random_job(const Buffer *buffer, const Contents *contents, Inputs inputs,
                            CUdeviceptr to) {
    const uint64_t shortest_stretch = 16;
    RandomJob job = {.data = device_pointer(to),
                     .count = buffer->count,
                     .seed = random_at(inputs.seed, buffer->index),
                     .scalar = buffer->region->type.scalar,
                     .range = contents->range};
    if (inputs.kind == INPUTS_LEAST_INTEGERS) job.range.span = 1;
    if (inputs.kind == INPUTS_PLANTED || inputs.kind == INPUTS_AT_UNREAD)
        job.stretch = MAX(howmany(job.count, MAX(inputs.plantings, 1)), shortest_stretch);
    if (inputs.kind == INPUTS_AT_UNREAD && buffer->region->role == ROLE_IN)
        job.cells = device_pointer(buffer->cells);
    return job;
}

static bool is_drawn(const Contents *contents, Inputs inputs) {
    return contents->kind == CONTENTS_RANDOM &&
           (!contents->text || inputs.seed || inputs.kind != INPUTS_UNIFORM);
}

Hash fill_key(const Contents *contents, Inputs inputs) {
    Hash key = hash_bytes(HASH_START, &contents->bits, sizeof contents->bits);
    if (contents->blob.size) return hash_bytes(key, contents->blob.bytes, contents->blob.size);
    if (is_drawn(contents, inputs))
        return hash_bytes(hash_bytes(key, &contents->range, sizeof contents->range), &inputs,
                          sizeof inputs);
    return contents->text ? hash_string(hash_bytes(key, &contents->is_varied, 1), contents->text)
                          : key;
}

bool fill_buffer(Card *card, const Buffer *buffer, const Contents *contents, Inputs inputs,
                 CUdeviceptr to, Error *error) {
    Scalar scalar = buffer->region->type.scalar;
    if (contents->kind == CONTENTS_CONSTANT) {
        PaintJob job = {device_pointer(to), NULL, buffer->count, contents->bits, scalar};
        card_serve(card, SERVICE_PAINT, &job, job.count);
    } else if (is_drawn(contents, inputs)) {
        RandomJob job = random_job(buffer, contents, inputs, to);
        card_serve(card, SERVICE_FILL_RANDOM, &job, job.count);
    } else if (contents->kind == CONTENTS_SAVED) {
        return fill_from_capture(card, buffer, contents, to, error);
    } else if (contents->kind == CONTENTS_EXPRESSION || contents->kind == CONTENTS_NPY_FILE) {
        return fill_from_host(card, buffer, contents, to, error);
    } else if (contents->text) {
        return fill_from_raw_file(card, buffer, contents->text, to, error);
    }
    return true;
}
