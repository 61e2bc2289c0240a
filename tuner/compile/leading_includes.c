#include "compile/leading_includes.h"

#include "compile/unit.h"
#include "source/standard_names.h"
#include "source/tokens.h"

// Unlike a param, a -D option in the text is not hidden from the headers.
static bool macros_reach_headers(const Spec *spec) {
    for (int i = 0; i < spec->layout.param_count; i++)
        if (macro_configures_toolkit(spec->layout.param_names[i])) return true;
    for (int i = 0; i < spec->option_count; i++)
        if (option_goes_in_text(spec, spec->options[i])) return true;
    return false;
}

static bool is_toolkit_header(const Include *include) {
    return include->is_directive && include->file < 0 && !include->is_system &&
           names_standard_header(include);
}

const char *leading_includes(Arena *arena, const Spec *spec) {
    if (macros_reach_headers(spec)) return "";
    const SourceFile *source = &spec->files[0];
    Lexer *lexer = lexer_open(arena, source->text, LEX_STANDARD);
    Text lines = {0};
    CTokens line;
    for (int i = 0; i < source->include_count && lexer_next_line(lexer, &line); i++) {
        const Include *include = &source->includes[i];
        if (!is_toolkit_header(include) || line.end - line.start < 3 ||
            line.start[2].source != include->operand)
            break;
        text_printf(&lines, "#include %.*s\n", include->length, include->operand);
    }
    return text_finish(&lines, arena);
}
