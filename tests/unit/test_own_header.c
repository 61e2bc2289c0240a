// What is left of a source that includes the generated header.
#include "unit.h"

#include "source/includes.h"
#include "source/tokens.h"
#include "spec/sources.h"
#include "support/spec_text.h"

#define INCLUDE "#include 'k_tuned.h'\n"
#define KERNEL "__global__ void twice(float *y) {}\n"
#define LAUNCHER "void run(float *y) { k_launch(0, 1, y); }\n"
#define SPEC(keys) "{'kernel': 'twice', 'args': [], 'threads': [1]" keys "}"

static Spec *read_source(Fixture *fixture, const char *spec_text, const char *source) {
    fixture_write(fixture, "k.cu", source);
    Spec *spec = fixture_spec(fixture, spec_text);
    return spec_read_sources(&fixture->arena, spec, &fixture->error) ? spec : NULL;
}

static const char *tokens_of(Fixture *fixture, const Spec *spec) {
    if (!spec) fail_msg("%s", fixture->error.message);
    Text text = {0};
    Lexer *lexer = lexer_open(&fixture->arena, spec ? spec->files->text : "", LEX_STANDARD);
    for (CTokens line; lexer_next_line(lexer, &line);)
        for (const CToken *at = line.start; at < line.end; at++)
            text_printf(&text, "%s ", at->text);
    return text_finish(&text, &fixture->arena);
}

// What stands between two @ must go, and all else must stay.
static void expect_removal(Fixture *fixture, const char *marked) {
    Text whole = {0}, left = {0};
    bool goes = false;
    for (const char *at = marked; *at; at++) {
        goes ^= *at == '@';
        if (*at != '@') text_append_bytes(&whole, at, 1);
        if (*at != '@' && !goes) text_append_bytes(&left, at, 1);
    }
    const char *source = arena_format(&fixture->arena, INCLUDE "%s", whole.data);
    assert_string_equal(tokens_of(fixture, read_source(fixture, SPEC(""), source)),
                        tokens_of(fixture, read_source(fixture, SPEC(""), text_string(&left))));
    text_free(&whole);
    text_free(&left);
}

static void the_code_that_needs_the_header_goes(void **state) {
    static const char *const CASES[] = {
        KERNEL,
        "@void run(float *y);@" KERNEL "@" LAUNCHER "int main() { run(0); }@ int other() {}",
        "@static tune_device device;@ @int arch() { return device.arch; }@ "
        "int count() { int device; return p.arch + device; } __device__ int f(int *device) {}",
        "@void a() { blur_config(0, 1); } void b() { blur_set_weights(0, 0); }@"
        "void c() { omp_set_num_threads(1); lib::get_config(); p.k_launch(); }",
        "int k_launch(int n) { return n; } __device__ int f(int tune_shape) { k_launch(1); }",
        "@template <class T> void go(T y) { ::k_launch(0, y); } template <> void go(int) {}@",
        "#define GO(name) name##_launch(0)\n@void run() { GO(k); }@",
        "#define DEFINE(n) void n() { k_launch(); }\n@DEFINE(run)@\n" KERNEL,
        "@void run() { k_launch(); /* \n */@\n#ifdef A\n#define B /* \n */ 1\n@#pragma unroll\n"
        "for (;;);@\n#endif\n@}@" KERNEL,
        "@void run() {@\n#if A\n@if (a) {@\n#else\n@if (b) {@\n#endif\n@k_launch(); } }@" KERNEL,
        "namespace a { extern 'C' { @" LAUNCHER "@ } }",
        "struct P { int n; public: @void go() const { k_launch(); }@ __device__ int f() {} };"
        "__global__ void twice(P p) {} @void run(P p) { p.go(); }@",
        "struct P { @void go();@ int n; }; @void P::go() { k_launch(); }@ __device__ P p;",
        "@class Plan { k_config_t k; }; Plan plan; Plan::Plan() {}@",
        "@void Plan::run() { k_launch(); each([] __device__(int i) {}); }@",
        "@" LAUNCHER "PYBIND11_MODULE(m, m) { m.def('run', &run); }@" KERNEL,
        "#if __has_include('k_tuned.h')\n#define TUNED\n#endif\n" KERNEL
        "@void run() {@\n#ifdef TUNED\n@a();@\n#endif\n@}@",
    };
    for (size_t i = 0; i < LENGTH(CASES); i++) expect_removal(*state, CASES[i]);
}

static void device_code_that_needs_the_header_is_refused(void **state) {
    Fixture *fixture = *state;
    static const char *const CASES[][2] = {
        {"__global__ void twice(\nk_config_t k) {}",
         "k.cu:3: device code depends, through 'k_config_t'"},
        {"__device__ int f() { return TUNE_MATCH_EXACT; }", "'TUNE_MATCH_EXACT'"},
        {"__constant__ tune_shape shape;", "'tune_shape'"},
        {"#define N sizeof(tune_device)\n#define M N\n__device__ int f() { M; }", "'M'"},
        {"__device__ int f();\nconst int N = sizeof(k_config_t); __device__ int f() { N; }", "'N'"},
        {"typedef k_config_t A; struct B { A a; }; __global__ void twice(B b) {}", "'B'"},
        {"struct A { __device__ int f() { k_config(0); } };", "'k_config'"},
        {"#ifdef TUNE_TYPES_1\n#else\n" KERNEL "#endif", "'TUNE_TYPES_1'"},
        {"__global__ void twice() {\n#if __has_include('k_tuned.h')\n#endif\n}", "'__has_include'"},
        {"#if __has_include('k_tuned.h')\n#include 'fast.h'\n#endif", "fast.h:1: device code"},
        {LAUNCHER "void plain() { run(0); }", "the reference depends, through 'run'"},
    };
    fixture_write(fixture, "fast.h", KERNEL);
    for (size_t i = 0; i < LENGTH(CASES); i++) {
        if (read_source(fixture, SPEC(", 'reference': {'source': 'k.cu', 'function': 'plain'}"),
                        arena_format(&fixture->arena, INCLUDE "%s", CASES[i][0])))
            fail_msg("accepted: %s", CASES[i][0]);
        assert_contains(fixture->error.message, CASES[i][1]);
    }
}

static void only_the_generated_header_is_taken_for_it(void **state) {
    Fixture *fixture = *state;
    static const struct {
        const char *source, *includes_left;
    } CASES[] = {
        {"#include <gen/Tuned.h>\n#include 'mispelt.h'\n", "\"mispelt.h\""},
        {"#include 'cuda_runtime.h'\n#include 'shapes.h'\n" LAUNCHER, "\"cuda_runtime.h\""},
        {"#include 'mispelt.h'\n" KERNEL, "\"mispelt.h\""},
        {"#include 'mispelt.h'\nvoid run() { other_launch(); }", "\"mispelt.h\""},
        {"#include 'shapes.h'\nvoid run() { sibling_launch(); }", ""},
        {"#include 'made.h'\n#include 'mispelt.h'\n" LAUNCHER, "\"mispelt.h\""},
        {"#include 'a.h'\n#include 'b.h'\n" LAUNCHER, "\"a.h\"\"b.h\""},
        {"#include 'hand_tuned.h'\n#include 'empty_tuned.h'\n", "\"hand_tuned.h\""},
    };
    static const char MADE[] = "// Our licence.\r\n" GENERATED_BANNER " */";
    fixture_write_bytes(fixture, "made.h", MADE, strlen(MADE));
    fixture_write(fixture, "sibling.json", "{}");
    fixture_write(fixture, "hand_tuned.h", "int a;");
    fixture_write(fixture, "empty_tuned.h", "");
    for (size_t i = 0; i < LENGTH(CASES); i++) {
        const Spec *spec = read_source(fixture, SPEC(""), CASES[i].source);
        assert_non_null(spec);
        Text left = {0};
        for (int k = 0; k < spec->files->include_count; k++)
            text_append_bytes(&left, spec->files->includes[k].operand,
                              spec->files->includes[k].length);
        assert_string_equal(text_finish(&left, &fixture->arena), CASES[i].includes_left);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(the_code_that_needs_the_header_goes),
        FIXTURE_TEST(device_code_that_needs_the_header_is_refused),
        FIXTURE_TEST(only_the_generated_header_is_taken_for_it),
    };
    return cmocka_run_group_tests_name("the generated header in a source", tests, NULL, NULL);
}
