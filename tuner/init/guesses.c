#include "init/guesses.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void guesses_know(Guesses *guesses, const cJSON *value) {
    LIST_PUSH(guesses->covered, value);
}

void guesses_doubt(Guesses *guesses, const cJSON *value, const char *format, ...) {
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    text_printf(&guesses->doubts, "%s\n", line);
    LIST_PUSH(guesses->covered, value);
}

static bool is_covered(const Guesses *guesses, const cJSON *value) {
    for (size_t i = 0; i < guesses->covered.count; i++)
        if (guesses->covered.items[i] == value) return true;
    return false;
}

// As "args", "symbols", "struct" and "table" do.
static bool holds_args(const cJSON *value) {
    return cJSON_IsArray(value) && (!value->child || cJSON_IsObject(value->child));
}

static void list_args(Arena *arena, const Guesses *guesses, const cJSON *args, const char *owner,
                      Text *text) {
    for (const cJSON *arg = args->child; arg; arg = arg->next) {
        const char *name = json_string(arg, "name", NULL);
        const char *path = !name ? owner : owner ? arena_format(arena, "%s.%s", owner, name) : name;
        size_t start = text->length;
        for (const cJSON *value = arg->child; value; value = value->next) {
            if (holds_args(value) || is_covered(guesses, value) || !strcmp(value->string, "name"))
                continue;
            if (text->length == start) text_printf(text, "%s:", path);
            text_printf(text, " %s ", value->string);
            json_append_spaced(text, value);
            text_append(text, ",");
        }
        if (text->length > start) text->data[text->length - 1] = '\n';
        for (const cJSON *value = arg->child; value; value = value->next)
            if (holds_args(value)) list_args(arena, guesses, value, path, text);
    }
}

const char *guesses_list_others(Arena *arena, const Guesses *guesses, const cJSON *spec) {
    Text text = {0};
    for (const cJSON *value = spec->child; value; value = value->next) {
        if (holds_args(value)) {
            list_args(arena, guesses, value, NULL, &text);
        } else if (!is_covered(guesses, value)) {
            text_printf(&text, "%s: ", value->string);
            json_append_spaced(&text, value);
            text_append(&text, "\n");
        }
    }
    return text_finish(&text, arena);
}

void guesses_free(Guesses *guesses) {
    free(guesses->covered.items);
    text_free(&guesses->doubts);
}
