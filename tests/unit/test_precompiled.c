// The toolkit's headers at the top of a source are parsed once, and that changes no cubin.
#include "unit.h"

#include <glob.h>
#include <unistd.h>

#include "base/file.h"
#include "compile/leading_includes.h"
#include "compile/scratch.h"
#include "compile/with_nvrtc.h"
#include "unit/support/compiling.h"

#define KERNEL "__global__ void k(float *out) { *out = T; }\n"

static const char *includes_of(Fixture *fixture, const char *keys, const char *source) {
    const char *spec = arena_format(&fixture->arena, ONE_BUFFER "'kernel': 'k', %s}", keys);
    return leading_includes(&fixture->arena, bench_open(fixture, spec, source).spec);
}

static void only_includes_that_nothing_can_affect_go_first(void **state) {
    static const char *const CASES[][2] = {
        {"// k\n#include <mma.h>\n\n# include \"cuda_fp16.h\" /* h */\n" KERNEL,
         "#include <mma.h>\n#include \"cuda_fp16.h\"\n"},
        {"#include <mma.h>\n#define NDEBUG\n#include <assert.h>\n" KERNEL, "#include <mma.h>\n"},
        {"#include \"own.h\"\n#include <mma.h>\n" KERNEL, ""},
        {"#include <math.h>\n" KERNEL, ""}, // the user has one of that name
        {"#if T\n#include <mma.h>\n#endif\n" KERNEL, ""},
        {"namespace a {\n#include <mma.h>\n}\n" KERNEL, ""},
        {"#include <table.inc>\n" KERNEL, ""},
    };
    fixture_write(*state, "own.h", "");
    fixture_write(*state, "math.h", "");
    for (size_t i = 0; i < LENGTH(CASES); i++)
        assert_string_equal(
            includes_of(*state, "'options': ['-I.'], 'params': {'T': [1]}", CASES[i][0]),
            CASES[i][1]);
    assert_string_equal(
        includes_of(*state, "'params': {'T': [1], 'NDEBUG': [1]}", "#include <assert.h>\n" KERNEL),
        "");
    const char *keys = "'kernel_tuner': true, 'options': ['-DM_PI=3.0f'], 'params': {'T': [1]}";
    assert_string_equal(includes_of(*state, keys, "#include <mma.h>\n" KERNEL), "");
}

static int open_precompiled_files(Fixture *fixture) {
    glob_t found;
    int count = 0;
    assert_int_equal(glob("/proc/[0-9]*/fd/*", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char target[4096] = {0};
        count += readlink(found.gl_pathv[i], target, sizeof target - 1) > 0 &&
                 starts_with(target, fixture->folder) && ends_with(target, ".pch (deleted)");
    }
    globfree(&found);
    return count;
}

static void later_variants_are_what_they_would_be_alone(void **state) {
    Fixture *fixture = *state;
    const char *spec = ONE_BUFFER "'kernel': 'k', "
                                  "'params': {'T': [32, 64, 1]}}";
    const char *source = "#include <cub/cub.cuh>\n"
                         "__global__ void k(float *out) {\n"
                         "    static_assert(T >= 32 && FLT_MAX > 1, \"too few\");\n"
                         "    __shared__ typename cub::BlockReduce<float, T>::TempStorage room;\n"
                         "    *out = cub::BlockReduce<float, T>(room).Sum(out[threadIdx.x]);\n"
                         "}\n";
    Bench bench = bench_open(fixture, spec, source);
    assert_built(bench_compile(fixture, bench, 0));
    assert_int_equal(open_precompiled_files(fixture), 0);
    const Variant *second = bench_compile(fixture, bench, 1);
    assert_built(second);
    const char *home = toolchain_find(&fixture->arena, bench.spec).include;
    Text header = {0};
    assert_true(
        file_read(path_join(&fixture->arena, home, "nvrtc.h"), 1 << 20, &header, &fixture->error));
    bool can_precompile =
        strstr(text_finish(&header, &fixture->arena), "--use-pch") &&
        scratch_free_bytes(&fixture->arena, fixture->folder) >= FREE_BYTES_TO_PRECOMPILE;
    assert_int_equal(open_precompiled_files(fixture), can_precompile);
    assert_true(!can_precompile || second->compiler == COMPILER_NVRTC);

    const Variant *refused = bench_compile(fixture, bench, 2);
    assert_contains(refused->summary, "k.cu(3): error: static assertion failed");
    assert_null(strstr(refused->log, "precompiled")); // as NVRTC says if it cannot use the file

    scratch_remove(path_join(&fixture->arena, fixture->folder, "cache"));
    const Variant *alone = bench_compile(fixture, bench_open(fixture, spec, NULL), 1);
    assert_true(alone->seconds > 0);
    assert_true(hash_equal(alone->image_hash, second->image_hash));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(only_includes_that_nothing_can_affect_go_first),
        FIXTURE_TEST(later_variants_are_what_they_would_be_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
