// Any bytes can be read as a kernel's source.
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "init/definitions.h"
#include "source/own_header.h"
#include "source/reach_hash.h"
#include "spec/libraries.h"
#include "spec/macros.h"
#include "spec/spec_file.h"

// Tokens come in order, each from the place and the line that it names.
static void check_tokens(Arena *arena, const char *text, LexRules rules) {
    const char *counted = text;
    int line_number = 1;
    Lexer *lexer = lexer_open(arena, text, rules);
    for (CTokens line; lexer_next_line(lexer, &line);) {
        for (const CToken *at = line.start; at < line.end; at++) {
            assert(*at->text && *at->text == *at->source && at->source >= counted);
            for (; counted < at->source; counted++) line_number += *counted == '\n';
            assert(at->line == line_number);
            assert(at->in_directive == c_token_is(line.start, "#"));
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *json =
        "{\"kernel\": \"k\", \"args\": [], \"grid\": [1], \"params\": {\"TILE\": [1]}}";
    Arena arena = {0};
    Error error = {0};
    Spec *spec = spec_parse(&arena, "k.json", json, strlen(json), &error);
    char *text = strndup((const char *)data, size); // of the exact length, for the sanitizer
    SourceFile file = {"k.cu", "/k.cu", .text = arena_adopt(&arena, text, free)};
    SourceFiles sources = {.files = &file, .count = 1, .device_count = 1};
    check_tokens(&arena, text, LEX_STANDARD);
    check_tokens(&arena, text, LEX_AS_0_1_0);

    bool ok = macros_examine(spec, &sources, &error);
    assert(ok || spec->params->is_macro);
    libraries_examine(spec, &(SourceFiles){0}, &sources);
    outline_read(&arena, &file, 1);
    reach_hash(&(ReachOptions){&file, 1, .roots = "k", .macros = "", .runs_host_code = size % 2});
    Include header = {.is_generated = true, .file = -1, .operand = text};
    SourceFile launcher = {"k.cu", "/k.cu", text, 1, .includes = &header};
    own_header_remove(&arena, &(OwnHeaderOptions){"k.json", "plain", ""},
                      &(SourceFiles){&launcher, .count = 1}, &(const char *){0}, &error);
    Definitions definitions = definitions_read(&arena, &file, 1);
    definitions_free(&definitions);
    arena_free(&arena);
    return 0;
}
