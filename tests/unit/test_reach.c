// Which edits change a config's fingerprint. In each case, $OLD$NEW$ marks an edit.
#include "unit.h"

#include "spec/fingerprint.h"
#include "spec/sources.h"
#include "support/spec_text.h"

#define KERNEL(body) "\n__global__ void k(float *y) { " body " }\n"
#define HOST_REFERENCE "'reference': {'source': 'k.cu', 'function': 'plain'}"

typedef struct {
    const char *source, *header, *keys; // k.cu, a.h, and more of the spec
} Edit;

static const char *version_of(Fixture *fixture, const char *marked, int version) {
    Text text = {0};
    int part = 0; // 0 outside an edit
    for (const char *at = marked ? marked : ""; *at; at++) {
        if (*at == '$')
            part = (part + 1) % 3;
        else if (!part || part == version)
            text_append_bytes(&text, at, 1);
    }
    assert_int_equal(part, 0);
    return text_finish(&text, &fixture->arena);
}

static Label fingerprint_of(Fixture *fixture, Edit edit, int version) {
    fixture_write(fixture, "k.cu", version_of(fixture, edit.source, version));
    fixture_write(fixture, "a.h", version_of(fixture, edit.header, version));
    Spec *spec = fixture_spec(
        fixture, arena_format(&fixture->arena, "{'kernel': 'k', 'args': [], 'threads': [1]%s%s}",
                              edit.keys ? ", " : "", version_of(fixture, edit.keys, version)));
    Label label = {""};
    if (!spec_read_sources(&fixture->arena, spec, &fixture->error) ||
        !spec_fingerprint(spec, &spec->default_size, &label, &fixture->error))
        fail_msg("%s", fixture->error.message);
    return label;
}

static void expect_edits(Fixture *fixture, const Edit *edits, size_t count, bool is_noticed) {
    int wrong = 0;
    for (const Edit *edit = edits; edit < edits + count; edit++) {
        Label before = fingerprint_of(fixture, *edit, 1), after = fingerprint_of(fixture, *edit, 2);
        if ((strcmp(before.text, after.text) != 0) == is_noticed) continue;
        print_error("%s:\n%s\n%s\n", is_noticed ? "missed" : "stale", edit->source,
                    edit->header ? edit->header : "");
        wrong++;
    }
    assert_int_equal(wrong, 0);
}

#define IGNORED(...)                                                                               \
    expect_edits(*state, (const Edit[]){__VA_ARGS__}, LENGTH(((Edit[]){__VA_ARGS__})), false)
#define NOTICED(...)                                                                               \
    expect_edits(*state, (const Edit[]){__VA_ARGS__}, LENGTH(((Edit[]){__VA_ARGS__})), true)
#define EDIT(...)                                                                                  \
    { .source = __VA_ARGS__ }

static void spelling_is_ignored(void **state) {
    IGNORED(EDIT("$$// why\n/* and\n how */$" KERNEL("*y =$ $\n\t/**/$1;")),
            EDIT("$$\xef\xbb\xbf$#define N 4$\n$\r\n$__global__ void k() { N; }$\n$$"),
            EDIT("#define SUM(a, b) a + $$\\\n    $b\n" KERNEL("*y = S$$\\\n$UM(1, 2);")),
            EDIT("#include 'a.h' $$// why$\n" KERNEL("f();"), "$$// new\n$__device__ void f() {}"),
            EDIT("#include <assert.h>\n$$\n\n$" KERNEL("assert(y);")),
            EDIT("#define CHECK(e) check(e, __LINE__)\n#include <stdio.h>\n$$\n$"
                 "void run() { CHECK(0); }" KERNEL("")),
            EDIT("#define CHECK check(__LINE__)\n#define FREE release()\n#include <stdio.h>\n$$\n$"
                 "void release() { CHECK; } struct A { ~A() { CHECK; } };" KERNEL("A *a;")),
            EDIT("$$\n$void check(int line) {}\n#define check() { check(__LINE__); }" KERNEL("")),
            EDIT(KERNEL(""), .keys = "'size': {'n': $1$2$}, 'flops': '$n$2 * n$'$$, 'bytes': 4$"));
}

static void code_that_is_not_reached_is_ignored(void **state) {
    IGNORED(
        EDIT("__global__ void other(float *y) { *y = $1$2$; }" KERNEL("")),
        EDIT(KERNEL("") "$$__global__ void k2() {}\nint main() { k<<<1, 1>>>(0); };$"),
        EDIT("typedef float real; __device__ real f(real x) { return $1$2$; }" KERNEL("real x;")),
        EDIT("#define INLINE __device__ __forceinline__\nusing real = float;\n"
             "INLINE real f() { return $1$2$; } INLINE real g() {}" KERNEL("real x = g();")),
        EDIT("template <class T, int N = (1 << 2)> [[nodiscard]] __device__ Box<T> const &f(T x) "
             "noexcept { $1$2$; }" KERNEL("Box<int> b;")),
        EDIT("template <int N> __global__ void __launch_bounds__(N) j() {}\n"
             "template <> __global__ void j<2>() { $1$2$; } template __global__ void "
             "j<$3$4$>();" KERNEL("")),
        EDIT("struct alignas(16) Other : Base { int a$$, b$; Other() : a{1} {} };" KERNEL("")),
        EDIT("typedef struct { int a$$, b$; } Other; enum Mode { A, B = $1$2$ };" KERNEL("")),
        EDIT("void gelu(float *y) { $1$2$; }" KERNEL("float gelu;")),
        EDIT("struct P { P() { $1$2$; } int n; void print() const { $1$2$; } };" KERNEL("P *p;")),
        EDIT("struct Node *make() { return $0$1$; }" KERNEL("Other o;")),
        EDIT("Timer::Timer() : a(1), b{2} { $1$2$; } Timer::~Timer() { $1$2$; }" KERNEL("")),
        EDIT("constexpr int OTHER = $1$2$; static Logger logger('$a$b$');" KERNEL("")),
        EDIT("#include <stdio.h>\n#define OTHER $1$2$\n" KERNEL("")),
        EDIT("namespace a { $$namespace b { int x; }$ __device__ void f() {} }" KERNEL("a::f();")),
        EDIT("#ifdef __cplusplus\nextern 'C' {\n#endif\nvoid f($$int$);" KERNEL(
            "") "#ifdef __cplusplus\n}\n#endif\n"),
        EDIT("$$#if NEW\nvoid f() {\n#pragma unroll\n#ifdef B\n#endif\n}\n#endif$" KERNEL("")),
        EDIT("#define UNROLL _Pragma('unroll')\n__device__ void f() { UNROLL $1$2$; }" KERNEL("")),
        EDIT("$$#include 'a.h'$" KERNEL(""), "#pragma once\ninline void log() {}\n"),
        EDIT("#define BEGIN namespace a {\n#define END }\nBEGIN void f() { $1$2$; }" KERNEL(
            "") "END"),
        EDIT("#include <torch/all.h>\n__global__ void j() { $1$2$; }\nvoid run() { j(); $1$2$; }\n"
             "PYBIND11_MODULE(m, m) { m.def('$a$b$', &run); }" KERNEL("")),
        EDIT("int count = $1$2$; void plain() {} int main() { $1$2$; }" KERNEL(""),
             .keys = HOST_REFERENCE));
}

static void code_that_is_named_is_noticed(void **state) {
    NOTICED(
        EDIT(KERNEL("*y = $1$2$;")), EDIT(KERNEL("*y = a $- -$--$b;")),
        EDIT(KERNEL("printf('a$ $  $b');")),
        EDIT("__device__ int g() { return $1$2$; } __device__ int f() { return g(); }" KERNEL(
            "f();")),
        EDIT("__device__ int f();" KERNEL("f();") "int f() { return $1$2$; }"),
        EDIT("__device__ int f(double); $$__device__ int f(int);$" KERNEL("f(1);")),
        EDIT("$int f(int); int f(long);$int f(long); int f(int);$" KERNEL("f(1);")),
        EDIT("#include 'a.h'" KERNEL("f();"), "__device__ int f() { return $1$2$; }"),
        EDIT("#include 'a.h'\n#define N 1\n$#include 'a.h'$$" KERNEL("N;"), "#undef N\n"),
        EDIT("constexpr int a = 1, *b = 0, c = $1$2$;" KERNEL("c;")),
        EDIT("constexpr int a = x < y, b = z > $1$2$;" KERNEL("b;")),
        EDIT("const int a = 1, (b) = $1$2$;" KERNEL("b;")),
        EDIT("struct { int x = $1$2$; } constexpr b;" KERNEL("b;")),
        EDIT("typedef struct __attribute__((packed)) { $int$char$ x; } A, *B;" KERNEL("B b;")),
        EDIT("typedef struct LIB_ALIGN(16) { $int$char$ x; } A;" KERNEL("A a;")),
        EDIT("struct LIB_API A { $int$char$ x; };" KERNEL("A a;")),
        EDIT("typedef $int$long$ (*Op)(int);" KERNEL("Op op;")),
        EDIT("typedef real Row[$1$2$] LIB_ALIGNED;" KERNEL("Row r;")),
        EDIT("enum { A$$, NEW$, B };" KERNEL("B;")),
        EDIT("enum class E : $int$char$ { A };" KERNEL("E e;")),
        EDIT("template <class T> constexpr T one = $1$2$;" KERNEL("one<int>;")),
        EDIT("template <int N, enable_if_t<N < 4, int> = 0> __device__ int f() { $1$2$; }" KERNEL(
            "f<1>();")),
        EDIT("auto f() -> Box<int> { $1$2$; }" KERNEL("f();")),
        EDIT("auto f() { return $1$1.0$; }" KERNEL("decltype(f()) x;")),
        EDIT("struct P { void a() {} __device__ P() { $1$2$; } void b() {} };" KERNEL("P p;")),
        EDIT("struct P { void a() {} $int$char$ n; void b() {} };" KERNEL("P p;")),
        EDIT("struct P { __device__ int f(); }; int P::f() { $1$2$; }" KERNEL("P p;")),
        EDIT("#include <lib.h>\nLIB_KERNEL k(float *y) { $1$2$; }"),
        EDIT("__device__ A::~A() { $1$2$; }" KERNEL("A a;")),
        EDIT("namespace $a$b$ { int f(); }" KERNEL("f();")),
        EDIT("namespace a { $} int f();$int f(); }$" KERNEL("f();")),
        EDIT("__global__ void plain() { $1$2$; }" KERNEL(""),
             .keys = "'reference': {'kernel': 'plain'}"),
        EDIT("__device__ int f() { $1$2$; }" KERNEL("OP();"), .keys = "'options': ['-DOP=f']"),
        EDIT("__device__ int g() { $1$2$; }" KERNEL("OP();"),
             .keys = "'params': {'OP': ['f', 'g']}"),
        EDIT("int f() { $1$2$; } void plain() { f(); }" KERNEL(""), .keys = HOST_REFERENCE),
        EDIT(KERNEL(""), "struct A { enum { X = $1$2$ } e; }; void plain() { X; }",
             "'reference': {'source': 'a.h', 'function': 'plain'}"));
}

static void the_preprocessor_is_noticed(void **state) {
    NOTICED(
        EDIT("#define A $1$2$\n#define B A" KERNEL("B;")),
        EDIT("#define F$$ $(x) x" KERNEL("F(1);")),
        EDIT("#if 0\n#define A $1$2$\n#endif" KERNEL("A;")),
        EDIT("#define ON $0$1$\n#if ON\nint f();\n#endif" KERNEL("f();")),
        EDIT("#if $A$B$\n#elif C\n#if D\nint f();\n#endif\n#endif" KERNEL("f();")),
        EDIT("#if $A$B$\n#include 'a.h'\n#endif" KERNEL("f();"), "int f();"),
        EDIT(KERNEL("\n#if A\n$a;\n#endif\n$#endif\na;$")),
        EDIT(KERNEL("\n#pragma unroll $2$4$\n")),
        EDIT("void other() {\n#define N $1$2$\n}" KERNEL("N;")),
        EDIT("$$#define NDEBUG$\n#include <assert.h>" KERNEL("")),
        EDIT("#if A\n#include 'a.h'\n#endif\n#define FAST $0$1$\n#include 'a.h'" KERNEL(""),
             "#include <cuda_fp16.h>"),
        EDIT("#include <$math.h$cmath$>" KERNEL("")),
        EDIT("#define CAT(a, b) a##b\n__device__ int op_add() { $1$2$; }" KERNEL(
            "CAT(op_, add)();")),
        EDIT("#define CAT(a, b) a##b\n#define OP(n) CAT(op, n)\n__device__ int op2() { $1$2$; "
             "}" KERNEL("OP(V)();"),
             .keys = "'params': {'V': [1, 2]}"),
        EDIT("#define DEFINE(n, v) int get_##n() { return v; }\nDEFINE(a, $1$2$)\nvoid other() "
             "{}" KERNEL("get_a();")),
        EDIT("LIB_DEFINE(a, $1$2$)\nvoid other() {}" KERNEL("get_a();")),
        EDIT("#define old f\n__device__ int old() { $1$2$; }" KERNEL("f();")),
        EDIT("#define LIST(X) X(A) $$X(NEW)$ X(B)\n#define ITEM(n) n,\nenum { LIST(ITEM) };" KERNEL(
            "B;")),
        EDIT(
            "#define BEGIN(n) struct n {\n#define END };\nBEGIN(A) int a; $int$char$ b; END" KERNEL(
                "A a;")),
        EDIT("#if A\nint f() {\n#else\nint g() {\n#endif\nint x = $1$2$; }" KERNEL("g();")),
        EDIT("#if A\n__device__ int f()\n#else\n__device__ int g()\n#endif\n{ $1$2$; }" KERNEL(
            "g();")),
        EDIT("__device__\n#if A\nint f() {}\n#else\nint g() { $1$2$; }\n#endif" KERNEL("g();")),
        EDIT("struct A {\n#include 'a.h'\n};" KERNEL("A a;"), "$int$char$ padding;"),
        EDIT("#define NAME 'a.h'\nstruct A {\n#include NAME\n};" KERNEL("A a;"), "$int$char$ b;"),
        EDIT(KERNEL("f();"), "__device__ int f() { $1$2$; }", "'options': ['-include', 'a.h']"),
        EDIT("#define TEXT(x) #x" KERNEL("sizeof TEXT(a$$ $+b);")),
        EDIT("#define SEED __LINE__\n$$\n$" KERNEL("*y = SEED;")),
        EDIT("int f(int line = __builtin_LINE());\n$$\n$" KERNEL("f();")),
        EDIT("$$int other = __COUNTER__;$" KERNEL("*y = __COUNTER__;")),
        EDIT("// art $$\\ $\n#define N 1" KERNEL("N;")),
        EDIT("__global__ void k() <% int a; int b = $1$2$; %>"));
}

static void what_acts_without_its_name_is_noticed(void **state) {
    NOTICED(EDIT("__device__ float2 operator+(float2 a, float2 b) { $1$2$; }" KERNEL("a + b;")),
            EDIT("template <> struct Traits<float> { int v = $1$2$; };" KERNEL("")),
            EDIT("template <class T> struct Traits<T *> { int v = $1$2$; };" KERNEL("")),
            EDIT("template <> __device__ int convert(float) { $1$2$; }" KERNEL("")),
            EDIT("using namespace $a$b$;" KERNEL("")), EDIT("using $a$b$::f;" KERNEL("")),
            EDIT("namespace cg = $a$b$;" KERNEL("")), EDIT("#pragma pack($1$2$)" KERNEL("")),
            EDIT("void other() { _Pragma('pack($1$2$)') }" KERNEL("")),
            EDIT("struct Other { friend int f() { $1$2$; } };" KERNEL("f();")),
            EDIT("static_assert(TILE < $1$2$, '');" KERNEL("")),
            EDIT("#if TILE > $1$2$\n#error too large\n#endif" KERNEL("")),
            EDIT("#define TABLE __constant__\nTABLE float other[$1$2$];" KERNEL("")),
            EDIT("__device__ int *begin(Row r) { $1$2$; }" KERNEL("for (int x : row);")),
            EDIT("__device__ Pair __shfl_xor_sync(int, Pair) { $1$2$; }" KERNEL("")),
            EDIT("namespace cub { __device__ int Hook() { $1$2$; } }" KERNEL("")),
            EDIT("extern 'C' __device__ void f() { $1$2$; }" KERNEL("asm('{\\ncall f;}');")),
            EDIT("__device__ void f() { $1$2$; }" KERNEL("asm('call _Z1fv;');")),
            EDIT("#include <lib.h>\n__device__ int hook() { $1$2$; }" KERNEL("")),
            EDIT("#include <lib.h>\nLIB_DEVICE int hook() { $1$2$; }" KERNEL("")),
            EDIT("#include <lib.h>\n#define LIB_HOOK $1$2$" KERNEL("LIB_CALL();")),
            EDIT("#include <lib.h>\nint hook() { $1$2$; }" KERNEL(""),
                 .keys = "'options': ['-default-device']"));
#define BEFORE_PLAIN(code) EDIT("int t; " code " void plain() { t; }", .keys = HOST_REFERENCE)
    NOTICED(BEFORE_PLAIN("int fill() { t = $1$2$; } static int done = fill();"),
            BEFORE_PLAIN("int done = (t = $1$2$);"), BEFORE_PLAIN("int done(t = $1$2$);"),
            BEFORE_PLAIN("struct Fill { Fill() { t = $1$2$; } } fill;"),
            BEFORE_PLAIN("struct Fill { Fill(int v) { t = v; } }; Fill fill($1$2$);"),
            BEFORE_PLAIN("struct Fill { static inline int done = t = $1$2$; };"),
            BEFORE_PLAIN("__attribute__((constructor)) void fill() { t = $1$2$; }"));
}

// A stored format: if this changes, committed configs go stale.
static void each_kind_of_piece_keeps_its_hash(void **state) {
    Edit all = {"#define FAST\n#include <math.h>\n#include 'a.h'\n#define TEXT(x) #x\n"
                "using namespace a;\nvoid plain() { __LINE__; }\nvoid other() {}" KERNEL(
                    "\n#if A\nf(TEXT(1 + 2));\n#else\n#pragma unroll\n#endif\n"),
                "#pragma once\n#pragma pack(1)\nnamespace a { __device__ int f(), g(); }\n",
                HOST_REFERENCE};
    assert_string_equal(fingerprint_of(*state, all, 1).text, "10296138385dc45a4c4e9282abb458c4");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(spelling_is_ignored),
        FIXTURE_TEST(code_that_is_not_reached_is_ignored),
        FIXTURE_TEST(code_that_is_named_is_noticed),
        FIXTURE_TEST(the_preprocessor_is_noticed),
        FIXTURE_TEST(what_acts_without_its_name_is_noticed),
        FIXTURE_TEST(each_kind_of_piece_keeps_its_hash),
    };
    return cmocka_run_group_tests_name("what a kernel reaches", tests, NULL, NULL);
}
