#include "compile/inspect.h"

#include <stdlib.h>
#include <string.h>

#include "compile/cubin.h"
#include "compile/mangled.h"
#include "model/elf_file.h"
#include "spec/reached.h"

typedef struct {
    const char *name; // as declared, with its namespace
    ElfSymbol symbol;
    bool is_filled;
} Variable;

typedef LIST(Variable) Variables;

static bool is_constant(ElfSymbol symbol) {
    return strcmp(symbol.section.name, ".nv.constant3") == 0;
}

static Variables list_variables(Arena *arena, const ElfFile *file) {
    Variables variables = {0};
    for (size_t i = 0; i < file->symbol_count; i++) {
        ElfSymbol symbol = elf_symbol(file, i);
        if (symbol.is_variable &&
            (is_constant(symbol) || starts_with(symbol.section.name, ".nv.global")))
            LIST_PUSH(variables, (Variable){mangled_variable_name(arena, symbol.name), symbol,
                                            elf_symbol_is_nonzero(symbol)});
    }
    arena_adopt(arena, variables.items, free);
    return variables;
}

// A name may leave out its namespace, as long as one variable answers to it.
static bool find_variable(Arena *arena, Variables variables, const char *name, Variable **found,
                          Error *error) {
    const char **names = arena_allocate(arena, variables.count + 1, sizeof *names);
    const char *ending = arena_format(arena, "::%s", name);
    int matches = 0;
    for (size_t i = 0; i < variables.count; i++) {
        names[i] = variables.items[i].name;
        bool is_exact = strcmp(names[i], name) == 0;
        if (!is_exact && !ends_with(names[i], ending)) continue;
        *found = &variables.items[i];
        if (is_exact) return true;
        matches++;
    }
    if (matches > 1) return FAIL(error, "several namespaces have a variable '%s'", name);
    return matches == 1 || FAIL(error, "there is no __constant__ or __device__ variable '%s'%s",
                                name, suggest(name, names, variables.count).text);
}

static bool link_symbols(Arena *arena, const Spec *spec, const Unit *unit, Variables variables,
                         CompileResult *result, Error *error) {
    for (int i = 0; i < spec->arg_count; i++) {
        if (!spec->args[i].is_symbol) continue;
        Variable *variable = NULL;
        if (find_variable(arena, variables, spec->args[i].name, &variable, error)) {
            variable->is_filled = true;
            result->symbols[i] = variable->symbol.name;
        } else if (!spec->follows_kernel_tuner) { // where some variants read the argument instead
            return false;
        }
    }
    for (size_t i = 0; i < variables.count && !result->unfilled_constant; i++) {
        const Variable *variable = &variables.items[i];
        if (is_constant(variable->symbol) && !variable->is_filled &&
            kernels_may_use(spec, unit->kernels, unit->kernel_count, variable->name))
            result->unfilled_constant = variable->name;
    }
    return true;
}

static bool check_kernels(const Unit *unit, const CompileResult *result, Error *error) {
    CubinKernel described;
    for (int i = 0; i < unit->kernel_count; i++)
        if (!cubin_describe(result->image, result->image_size, result->kernels[i], &described,
                            error))
            return FAIL(error, "'%s' is not a __global__ function", unit->kernels[i]);
    return true;
}

// NVCC_APPEND_FLAGS or an options file may have named another architecture.
static bool check_target(const ElfFile *file, int card_arch, Error *error) {
    Target target = cubin_target(file);
    return target_loads_on(target, card_arch) ||
           FAIL(error,
                "the compiler made code for %s, which sm_%d cannot load; name architectures "
                "only in the spec's options",
                target_name(target).text, card_arch);
}

void inspect_cubin(Arena *arena, const CompileSetup *setup, const Unit *unit,
                   CompileResult *result) {
    ElfFile file;
    Error error;
    if (!elf_open(result->image, result->image_size, &file, &error) ||
        !check_target(&file, unit->arch, &error))
        *result = result_fault(arena_string(arena, error.message));
    else if (!check_kernels(unit, result, &error) ||
             !link_symbols(arena, setup->spec, unit, list_variables(arena, &file), result, &error))
        *result = (CompileResult){
            .state = RESULT_LACKS_NAME,
            .log = arena_format(arena, "%s: %s", setup->spec->source, error.message)};
}
