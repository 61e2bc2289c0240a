#include "compile/leading_includes.h"

#include "compile/unit.h"
#include "source/standard_names.h"
#include "source/tokens.h"

static bool macros_configure_toolkit(const Spec *spec) {
    for (int i = 0; i < spec->layout.param_count; i++)
        if (macro_configures_toolkit(spec->layout.param_names[i])) return true;
    for (int i = 0; i < spec->option_count; i++)
        if (option_goes_in_text(spec, spec->options[i]) &&
            macro_configures_toolkit(spec->options[i] + strlen("-D")))
            return true;
    return false;
}

static bool is_toolkits(const Include *include) {
    return include->is_directive && include->file < 0 && !include->is_system &&
           names_standard_header(include);
}

const char *leading_includes(Arena *arena, const Spec *spec) {
    if (macros_configure_toolkit(spec)) return "";
    const SourceFile *source = &spec->files[0];
    Lexer *lexer = lexer_open(arena, source->text, LEX_STANDARD);
    Text lines = {0};
    CTokens line;
    for (int i = 0; i < source->include_count && lexer_next_line(lexer, &line); i++) {
        const Include *include = &source->includes[i];
        if (!is_toolkits(include) || line.end - line.start < 3 ||
            line.start[2].source != include->operand)
            break;
        text_printf(&lines, "#include %.*s\n", include->length, include->operand);
    }
    return text_finish(&lines, arena);
}
