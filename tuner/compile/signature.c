#include "compile/signature.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "compile/cubin.h"
#include "model/element.h"

// A capital stands for a pointer, p for a struct whose first field is one, and x for a type with no
// letter: a vector, an enum, another struct or void.
const char SIGNATURE_PROBE_SOURCE[] =
    "#line 1 \"the check of the signature\"\n"
    "struct tune_address { template <class tune_t> __device__ operator tune_t *() const; };\n"
    "template <class, bool, class = void> struct tune_other { enum { tune_letter = 'x' }; };\n"
    "template <class tune_t>\n"
    "struct tune_other<tune_t, true, decltype(void(tune_t{tune_address()}))> {\n"
    "    enum { tune_letter = 'p' };\n"
    "};\n"
    "template <class> struct tune_type { enum { tune_letter = 'x' }; };\n"
    "template <class tune_t> struct tune_type<const tune_t> : tune_type<tune_t> {};\n"
    "template <class tune_t> struct tune_type<tune_t *> {\n"
    "    enum { tune_inner = tune_type<tune_t>::tune_letter };\n"
    "    enum { tune_letter = tune_inner < 'a' ? 'X' : tune_inner - 'a' + 'A' };\n"
    "};\n"
    "#define TUNE_LETTER(t, c) template <> struct tune_type<t> { enum { tune_letter = c }; };\n"
    "#define TUNE_LETTERS(t, c) TUNE_LETTER(signed t, c) TUNE_LETTER(unsigned t, c)\n"
    "TUNE_LETTER(bool, 'c') TUNE_LETTER(char, 'c') TUNE_LETTERS(char, 'c')\n"
    "TUNE_LETTERS(short, 's') TUNE_LETTERS(, 'i') TUNE_LETTERS(long, 'l')\n"
    "TUNE_LETTERS(long long, 'l')\n"
    "TUNE_LETTER(decltype(0.0f), 'f') TUNE_LETTER(decltype(0.0), 'd')\n"
    "#ifdef __CUDA_FP16_TYPES_EXIST__\n"
    "TUNE_LETTER(__half, 'h')\n"
    "#endif\n"
    "#ifdef __CUDA_BF16_TYPES_EXIST__\n"
    "TUNE_LETTER(__nv_bfloat16, 'b')\n"
    "#endif\n"
    "#ifdef __CUDA_FP8_TYPES_EXIST__\n"
    "TUNE_LETTER(__nv_fp8_e4m3, 'e') TUNE_LETTER(__nv_fp8_e5m2, 'm')\n"
    "#endif\n"
    "template <class tune_t, int tune_c = tune_type<tune_t>::tune_letter>\n"
    "struct tune_parameter : tune_type<tune_t> {};\n"
    "template <class tune_t>\n"
    "struct tune_parameter<tune_t, 'x'> : tune_other<tune_t, __is_aggregate(tune_t)> {};\n"
    "template <char...> struct tune_letters;\n"
    "template <class... tune_t>\n"
    "__device__ tune_letters<tune_parameter<tune_t>::tune_letter...> *\n"
    "tune_spell(void (*)(tune_t...));\n"
    "template <class> __global__ void tune_probe();\n";

static const struct {
    char letter;
    Scalar scalar;
    const char *name;
} LETTERS[] = {
    {'c', {SCALAR_SIGNED, 1}, "an 8-bit integer"},
    {'s', {SCALAR_SIGNED, 2}, "a 16-bit integer"},
    {'i', {SCALAR_SIGNED, 4}, "a 32-bit integer"},
    {'l', {SCALAR_SIGNED, 8}, "a 64-bit integer"},
    {'e', {SCALAR_FP8_E4M3, 1}, "fp8_e4m3"},
    {'m', {SCALAR_FP8_E5M2, 1}, "fp8_e5m2"},
    {'h', {SCALAR_HALF, 2}, "half"},
    {'b', {SCALAR_BFLOAT16, 2}, "bfloat16"},
    {'f', {SCALAR_FLOAT, 4}, "float"},
    {'d', {SCALAR_DOUBLE, 8}, "double"},
};

char *signature_probe(Arena *arena, const char *kernel) {
    return arena_format(arena, "tune_probe<decltype(tune_spell(%s))>", kernel);
}

// The Itanium ABI writes the template argument 'f' as Lc102E.
char *signature_from_probe(Arena *arena, const char *mangled_probe) {
    Text letters = {0};
    for (const char *at = mangled_probe; (at = strstr(at, "Lc")); at++)
        text_printf(&letters, "%c", (int)strtol(at + strlen("Lc"), NULL, 10));
    return text_finish(&letters, arena);
}

static bool is_number(const Arg *arg) { // and no null pointer
    return arg->kind == ARG_SCALAR && strcmp(expr_text(arg->value), "0") != 0;
}

static bool kinds_agree(const Arg *arg, char letter) {
    bool is_struct = letter == 'x' || letter == 'p';
    switch (arg->kind) {
    case ARG_SCALAR: return !is_number(arg) || !(isupper(letter) || letter == 'p');
    case ARG_BUFFER: return is_struct || isupper(letter);
    case ARG_TEXTURE: return letter == 'l' || letter == 'x';
    case ARG_TABLE: return is_struct || letter == 'X' || letter == 'C';
    default: return is_struct;
    }
}

static bool check_kind(const Arg *arg, char letter, Error *error) {
    static const char *const KINDS[] = {[ARG_SCALAR] = "a number",
                                        [ARG_BUFFER] = "a buffer",
                                        [ARG_TEXTURE] = "a texture",
                                        [ARG_TABLE] = "a table",
                                        [ARG_STRUCT] = "a struct"};
    static const char *const KEYS[] = {[ARG_SCALAR] = "value",
                                       [ARG_BUFFER] = "count",
                                       [ARG_TEXTURE] = "texture",
                                       [ARG_TABLE] = "table",
                                       [ARG_STRUCT] = "struct"};
    if (arg->kind == ARG_STRUCT && letter == 'p' && is_number(arg->members))
        return FAIL(error,
                    "'%s' is a number in the spec, and the kernel's struct begins with a pointer; "
                    "list the fields in the kernel's order",
                    arg->members->name);
    if (kinds_agree(arg, letter)) return true;
    const char *found = "a number", *remedy = "a \"value\"";
    if (letter == 'p') found = "a struct that holds a pointer", remedy = "a \"struct\"";
    if (letter == 'l' && arg->count) remedy = "a \"value\" or a \"texture\"";
    if (isupper(letter)) found = "a pointer", remedy = "a \"count\"";
    if (letter == 'X') remedy = "a \"count\" or a \"table\"";
    return FAIL(
        error, "'%s' is %s in the spec and %s%s in the kernel; give it %s in place of its \"%s\"",
        arg->name, KINDS[arg->kind], found,
        arg->kind == ARG_TABLE && isupper(letter) ? " to numbers" : "", remedy, KEYS[arg->kind]);
}

static bool check_size(const Arg *arg, int kernel_bytes, Error *error) {
    if (arg_bytes(arg) == kernel_bytes) return true;
    return FAIL(error, "'%s' is %d bytes in the spec and %d in the kernel; %s%s", arg->name,
                arg_bytes(arg), kernel_bytes,
                arg->kind == ARG_STRUCT ? "compare their fields, in order, and any \"align\""
                                        : "it is given as ",
                arg->kind == ARG_STRUCT ? ""
                : arg->texture          ? "a texture object"
                : arg->count            ? "a buffer's address"
                                        : arg->type.name);
}

static bool is_fp8(Scalar scalar) {
    return scalar.bytes == 1 && !scalar_is_integer(scalar);
}

// Bytes and scratch space may hold anything, and T1 files are loose about their buffers' types.
// An fp8 number may be given or taken as its bits.
static bool has_free_type(const Spec *spec, const Arg *arg, char letter) {
    if (arg->kind != ARG_SCALAR && arg->kind != ARG_BUFFER) return true;
    if (strchr("em", tolower(letter)) ? scalar_is_integer(arg->type.scalar)
                                      : letter == 'c' && is_fp8(arg->type.scalar))
        return true;
    if (!arg->count) return isupper(letter);
    return letter == 'C' || arg->role == ROLE_SCRATCH || spec->follows_kernel_tuner;
}

static bool check_type(const Arg *arg, char letter, Error *error) {
    Scalar given = arg->type.scalar;
    if (given.kind == SCALAR_UNSIGNED) given.kind = SCALAR_SIGNED;
    for (size_t i = 0; i < LENGTH(LETTERS); i++) {
        Scalar wanted = LETTERS[i].scalar;
        if (LETTERS[i].letter == tolower(letter) &&
            (given.kind != wanted.kind || given.bytes != wanted.bytes))
            return FAIL(error, "'%s' is %s in the spec and %s in the kernel; change its \"type\"",
                        arg->name, arg->type.name, LETTERS[i].name);
    }
    return true;
}

bool signature_check(const Variant *variant, int position, const Spec *spec, const Step *step,
                     Error *error) {
    CubinKernel kernel;
    if (!cubin_describe(variant->image, variant->image_size, variant->kernels[position], &kernel,
                        error))
        return false;
    if (kernel.parameter_count != step->arg_count)
        return FAIL(error,
                    "%s: %s: the spec gives %d argument%s for %d parameter%s; list them all, "
                    "in the kernel's order",
                    spec->path, step->kernel, step->arg_count, step->arg_count == 1 ? "" : "s",
                    kernel.parameter_count, kernel.parameter_count == 1 ? "" : "s");

    const char *letters = variant->signatures[position];
    for (int i = 0; i < step->arg_count && letters[i]; i++) {
        const Arg *arg = &spec->args[step->args[i]];
        if (!check_kind(arg, letters[i], error) ||
            !check_size(arg, kernel.parameter_bytes[i], error) ||
            !(has_free_type(spec, arg, letters[i]) || check_type(arg, letters[i], error)))
            return FAIL_WITHIN(error, "%s: %s: argument %d", spec->path, step->kernel, i + 1);
    }
    return true;
}
