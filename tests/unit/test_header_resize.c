// The generated look-up against launch_resize(), at seeded random sizes.
#include "unit.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "base/random.h"
#include "emit/header.h"
#include "spec/spec_file.h"
#include "store/entry_state.h"

enum { SIZES = 4000 };

typedef struct {
    const char *launch; // the spec's keys
    Shape shapes[2];    // tuned at rows=4096 cols=96, on 132 multiprocessors
} Case;

static const Case CASES[] = {
    {"\"kernel\": \"k\", \"threads\": [\"cols\", \"ceil(rows / T)\"]",
     {{{32, 4, 1}, {3, 256, 1}, .shared = 0}}},
    {"\"kernel\": \"k\", \"threads\": [\"rows * cols - 7\"], \"grid\": \"stride\","
     "\"shared\": \"grid_x * T + cols\"",
     {{{256, 1, 1}, {264, 1, 1}, .shared = 1152}}},
    {"\"kernel\": \"k\", \"block\": [64], \"shared\": \"cols * 8 - 16\","
     "\"grid\": [\"[sm_count, (rows - 100) // block_x, rows]\"]",
     {{{64, 1, 1}, {62, 1, 1}, .shared = 752}}},
    {"\"kernel\": \"k\", \"threads\": [\"rows / 2\", 1, \"cols\"],"
     "\"restrict\": [\"(cols - 1000) % T != 1\", \"grid_x > 1 or rows < cols\", \"T > 1\"]",
     {{{16, 1, 2}, {128, 1, 48}, .shared = 0}}},
    {"\"steps\": [{\"kernel\": \"a\", \"args\": [\"x\"], \"threads\": [\"rows\"]},"
     "{\"kernel\": \"b\", \"args\": [\"x\"], \"threads\": [\"cols\", \"rows\"], \"grid\": "
     "\"stride\"}],"
     "\"restrict\": [\"grid_x < 10**6\"]",
     {{{128, 1, 1}, {32, 1, 1}, .shared = 0}, {{32, 2, 1}, {2, 100, 1}, .shared = 0}}},
    {"\"kernel\": \"k\", \"threads\": [\"rows\", \"cols\"], \"cluster\": [2, [1, 3]],"
     "\"shared\": \"cols // cluster_y\"",
     {{{32, 4, 1}, {128, 24, 1}, .shared = 32, {2, 3, 1}}}},
    {"\"kernel\": \"k\", \"threads\": [\"rows * cols\"], \"cluster\": [8], \"grid\": \"stride\"",
     {{{64, 1, 1}, {264, 1, 1}, .shared = 0, {8, 1, 1}}}},
    {"\"kernel\": \"k\", \"threads\": [\"rows * 5\"], \"cooperative\": true, \"shared\": \"cols\"",
     {{{64, 1, 1}, {320, 1, 1}, .shared = 96}}},
};

// Gives the match, and lays the plans out as Shapes.
static const char PROBE[] =
    "int probe(const long long *size, long long *out) {\n"
    "    tune_device device = {\"GPU\", 90, 132};\n"
    "    k_config_t config = k_config(&device, size[0], size[1]);\n"
    "    tune_shape steps[2];\n"
    "    size_t bytes = k_tune_table.step_count * sizeof *steps;\n"
    "    unsigned cluster[3] = {0};\n"
    "    memcpy(steps, &config, bytes);\n"
    "    memcpy(cluster, (char *)&config + bytes, offsetof(k_config_t, match) - bytes);\n"
    "    for (int i = 0; i < k_tune_table.step_count; i++) {\n"
    "        for (int axis = 0; axis < 3; axis++) *out++ = steps[i].block[axis];\n"
    "        for (int axis = 0; axis < 3; axis++) *out++ = steps[i].grid[axis];\n"
    "        *out++ = steps[i].shared;\n"
    "        for (int axis = 0; axis < 3; axis++) *out++ = cluster[axis];\n"
    "    }\n"
    "    return config.match;\n"
    "}\n";

static void *build_probe(Arena *arena, const HeaderKernel *kernel) {
    Error error;
    Text source = {0};
    if (!header_write(&source, kernel, 1, &error)) fail_msg("%s", error.message);
    text_append(&source, PROBE);
    char *folder = mkdtemp(arena_string(arena, "/tmp/tune-header.XXXXXX"));
    char *path = path_join(arena, folder, "probe.c"),
         *object = path_join(arena, folder, "probe.so");
    assert_true(file_replace(path, source.data, source.length, WRITE_QUICK, &error));
    text_free(&source);

    const char *argv[] = {
        program_find(arena, "cc"), "-shared", "-fPIC", "-ftrapv", path, "-o", object, NULL};
    Child compiler;
    assert_true(child_exec(&compiler, argv, STDERR_FILENO, &error));
    assert_int_equal(child_wait(&compiler), 0);
    void *library = dlopen(object, RTLD_NOW);
    assert_non_null(library);
    remove(path), remove(object), remove(folder);
    return library;
}

static int64_t random_dimension(Random *random) {
    int bits = 1 + (int)random_below(random, random_below(random, 4) ? 16 : 62);
    return 1 + (int64_t)random_below(random, 1ULL << bits);
}

static void compare(Arena *arena, const Case *test) {
    Error error;
    const char *text = arena_format(
        arena,
        "{\"size\": {\"rows\": 4096, \"cols\": 96}, \"params\": {\"T\": [4]}, %s,"
        "\"args\": [{\"name\": \"x\", \"type\": \"float\", \"count\": 1, \"role\": \"out\"}]}",
        test->launch);
    const Spec *spec = spec_parse(arena, "k.json", text, strlen(text), &error);
    if (!spec) {
        fail_msg("%s", error.message);
        return;
    }
    ConfigEntry entry = {.device = "GPU",
                         .arch = 90,
                         .sm_count = 132,
                         .size = spec->default_size,
                         .config = {&(Value){.integer = 4}, (Shape *)test->shapes},
                         .audit.any_size = true};
    HeaderKernel kernel = header_kernel(arena, spec, (ConfigFile){.count = 1, .entries = &entry});
    void *library = build_probe(arena, &kernel);
    int (*probe)(const int64_t *, Shape *) = dlsym(library, "probe");

    SizedSpec tuned = entry_sized_spec(arena, spec, &entry);
    Random random = {1};
    int served = 0;
    for (int i = 0; i < SIZES; i++) {
        Size size = entry.size;
        for (int d = 0; i && d < size.count; d++) size.values[d] = random_dimension(&random);
        Config resized;
        Shape got[2], none[2] = {0};
        bool fits = launch_resize(arena, &tuned, entry.config, &size, &resized, &error);
        int match = probe(size.values, got);
        if (match != (!fits ? 0
                      : i   ? 2
                            : 3) ||
            memcmp(got, fits ? resized.shapes : none, spec->layout.step_count * sizeof *got) != 0)
            fail_msg("%s differs at %s", test->launch, size_describe(arena, &size));
        served += fits;
    }
    assert_in_range(served, SIZES / 20, SIZES - SIZES / 50);
    dlclose(library);
}

static void the_header_resizes_as_the_tuner_does(void **state) {
    (void)state;
    for (size_t i = 0; i < LENGTH(CASES); i++) {
        Arena arena = {0};
        compare(&arena, &CASES[i]);
        arena_free(&arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_header_resizes_as_the_tuner_does)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
