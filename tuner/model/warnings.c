#include "model/warnings.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_new(HashIndex *seen, Hash key) {
    if (hash_index_find(seen, key, &(size_t){0})) return false;
    hash_index_put(seen, key, 0);
    return true;
}

void warnings_add(Warnings *warnings, const char *format, ...) {
    char message[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    Hash key = hash_string(HASH_START, strcmp(format, "%s") == 0 ? message : format);
    if (is_new(&warnings->listed, key))
        LIST_PUSH(warnings->list, arena_string(&warnings->arena, message));
    if (is_new(&warnings->shown, key)) warnings->show(message);
}

void warnings_start_list(Warnings *warnings) {
    warnings->list.count = 0;
    hash_index_free(&warnings->listed);
    arena_free(&warnings->arena);
}

void warnings_free(Warnings *warnings) {
    warnings_start_list(warnings);
    hash_index_free(&warnings->shown);
    free(warnings->list.items);
}

cJSON *warnings_to_json(const Warnings *warnings) {
    cJSON *list = cJSON_CreateArray();
    for (size_t i = 0; i < warnings->list.count; i++)
        cJSON_AddItemToArray(list, cJSON_CreateString(warnings->list.items[i]));
    return list;
}
