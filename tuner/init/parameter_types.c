#include "init/parameter_types.h"

#include "base/demangle.h"
#include "base/file.h"
#include "compile/pool.h"
#include "spec/sources.h"
#include "spec/spec_file.h"

// The kernel's own mangled name keeps `typename V<T>::type` as it is written, and extern "C" has
// none. The name of a template that takes the kernel's type spells out each parameter.
#define PROBE "tune_parameter_types"
static const char PROBE_SOURCE[] = "\n\ntemplate <class> __global__ void " PROBE "() {}\n";

enum { PROBE_ARCH = 90 }; // every supported toolkit has it, and it has the features of older ones

static Spec *probe_spec(Arena *arena, const char *source, const char *kernel, const cJSON *params,
                        Error *error) {
    cJSON *json = json_adopt(arena, cJSON_Parse("{\"args\": [], \"grid\": [1]}"));
    cJSON_AddStringToObject(json, "kernel", arena_format(arena, PROBE "<decltype(%s)>", kernel));
    cJSON_AddStringToObject(json, "source", path_name(source));
    cJSON_AddItemToObject(json, "params", cJSON_Duplicate(params, true));
    Text text = {0};
    json_append(&text, json);
    Spec *spec = spec_parse(arena, source, text.data, text.length, error);
    text_free(&text);
    if (!spec || !spec_read_sources(arena, spec, error)) return NULL;

    SourceFile *files = arena_copy(arena, spec->files, spec->file_count * sizeof *files);
    size_t bytes = files->include_count * sizeof(Include);
    Include *includes = bytes ? arena_copy(arena, files->includes, bytes) : NULL;
    const char *extended = arena_format(arena, "%s%s", files->text, PROBE_SOURCE);
    for (int i = 0; includes && i < files->include_count; i++)
        if (includes[i].operand)
            includes[i].operand = extended + (includes[i].operand - files->text);
    files->text = extended;
    files->includes = includes;
    spec->files = files;
    return spec;
}

// The name is "void PROBE<void (float4*, int)>()".
static bool read_types(Arena *arena, const char *mangled, CTokens *types, Error *error) {
    CTokens name = lex_code(arena, demangle(arena, mangled));
    const CToken *before = c_tokens_find(name, PROBE " < void (");
    if (!before) return FAIL(error, "its answer could not be demangled");
    *types = (CTokens){before + 4, c_token_closing(before + 3, name.end)};
    return true;
}

bool parameter_types(Arena *arena, const char *source, const char *kernel, const cJSON *params,
                     CTokens *types, Error *error) {
    const Spec *spec = probe_spec(arena, source, kernel, params, error);
    CompilePool *pool = spec ? compile_pool_start(spec, 1, error) : NULL;
    if (!pool) return false;
    Value values[MAX_PARAMS];
    for (int i = 0; i < spec->layout.param_count; i++) values[i] = spec->params[i].values.items[0];
    Shape no_shape = {.shared = 0};
    const Variant *variant =
        compile_pool_request(pool, PROBE_ARCH, (Config){.params = values, .shapes = &no_shape});
    bool ok =
        compile_pool_wait(pool, variant, error) &&
        (variant->state == VARIANT_READY ? read_types(arena, variant->kernels[0], types, error)
                                         : FAIL(error, "%s", variant->summary));
    compile_pool_stop(pool);
    return ok;
}
