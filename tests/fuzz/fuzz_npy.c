// Any bytes fill a buffer without overrunning it, or else are bad input with a message.
#include <assert.h>
#include <stdlib.h>

#include "base/text.h"
#include "model/data_file.h"
#include "spec/types.h"

static void read_as(const char *name, const Text *contents) {
    enum { COUNT = 4 };
    Error error = {0};
    const Type *type = type_from_name(name, &error);
    void *buffer = allocate(COUNT, type->lanes * type->scalar.bytes);
    FILE *file = fmemopen(contents->data, contents->length, "rb");
    assert(file);
    bool ok = data_stream_read(file, *type, COUNT, buffer, &error);
    assert(ok || (error.kind == ERROR_INPUT && error.message[0]));
    fclose(file);
    free(buffer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const TYPES[] = {"float", "uint8", "bfloat16", "double2"};
    Text contents = {0};
    text_append_bytes(&contents, data, size);
    for (size_t i = 0; i < LENGTH(TYPES); i++) read_as(TYPES[i], &contents);
    text_free(&contents);
    return 0;
}
