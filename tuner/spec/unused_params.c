#include "spec/unused_params.h"

#include <stdlib.h>

#include "source/tokens.h"

static bool any_uses(const Expr *const *exprs, size_t count, int slot) {
    for (size_t i = 0; i < count; i++)
        if (exprs[i] && expr_uses(exprs[i], slot)) return true;
    return false;
}

static bool step_uses(const Step *step, int slot) {
    return any_uses(step->threads, 3, slot) || any_uses(step->block, 3, slot) ||
           any_uses(step->cluster, 3, slot) || any_uses(step->grid, 3, slot) ||
           any_uses(&step->shared, 1, slot);
}

static bool arg_uses(const Arg *arg, int slot) {
    for (int i = 0; i < arg->member_count; i++)
        if (arg_uses(&arg->members[i], slot)) return true;
    return any_uses(&arg->value, 1, slot) || any_uses(&arg->count, 1, slot);
}

static bool is_used(const Spec *spec, int param) {
    int slot = SLOT_PARAMS + param;
    for (int i = 0; i < spec->layout.step_count; i++)
        if (step_uses(&spec->steps[i], slot)) return true;
    for (int i = 0; i < spec->arg_count; i++)
        if (arg_uses(&spec->args[i], slot)) return true;
    // A T1 file gives its constants as params with one value, and may use only their lists.
    return param_is_compiled(&spec->params[param]) ||
           (spec->follows_kernel_tuner && spec->params[param].listed.count == 1) ||
           step_uses(&spec->reference.step, slot) ||
           any_uses(spec->restrictions, spec->restriction_count, slot) ||
           any_uses(&spec->flops, 1, slot) || any_uses(&spec->bytes, 1, slot);
}

// Among the words in capitals, unless the param is not written so.
static Suggestion suggest_word(Arena *arena, const Spec *spec, const char *name) {
    static const char LOWER_CASE[] = "abcdefghijklmnopqrstuvwxyz";
    LIST(const char *) words = {0};
    for (int i = 0; i < spec->file_count; i++) {
        Lexer *lexer = lexer_open(arena, spec->files[i].text, LEX_STANDARD);
        for (CTokens line; lexer_next_line(lexer, &line);)
            for (const CToken *at = line.start; at < line.end; at++)
                if (at->kind == C_WORD && strlen(at->text) > 2 && !c_token_is(at, name) &&
                    (strpbrk(name, LOWER_CASE) || !strpbrk(at->text, LOWER_CASE)) &&
                    !c_token_is_any(at, spec->layout.param_names, spec->layout.param_count))
                    LIST_PUSH(words, at->text);
    }
    Suggestion suggestion = suggest(name, words.items, words.count);
    free(words.items);
    return suggestion;
}

void unused_params_find(Arena *arena, Spec *spec) {
    for (int i = 0; i < spec->layout.param_count; i++) {
        if (is_used(spec, i)) continue;
        Arena scratch = {0};
        const char *name = spec->layout.param_names[i];
        Suggestion suggestion = suggest_word(&scratch, spec, name);
        arena_free(&scratch);
        spec->params[i].unused_warning = arena_format(
            arena,
            "the param %s is never used, in %s or in the spec, so its value changes nothing%s",
            name, spec->source, *suggestion.text ? suggestion.text : "; remove it, or use it");
    }
}

void warn_of_unused_params(const Spec *spec, Warnings *warnings) {
    for (int i = 0; spec->params && i < spec->layout.param_count; i++)
        if (spec->params[i].unused_warning)
            warnings_add(warnings, "%s", spec->params[i].unused_warning);
}
