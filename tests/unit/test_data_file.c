#include "unit.h"

#include <stdlib.h>

#include "model/data_file.h"
#include "spec/types.h"
#include "support/spec_text.h"

#define HEADER(descr, order, shape)                                                                \
    "{'descr': " descr ", 'fortran_order': " order ", 'shape': " shape ", }   \n"

static const float NUMBERS[4] = {1.0F, 1.00390625F, 1.01171875F, -2.5F};

static const char *write_npy(Fixture *fixture, char version, const char *header) {
    Text file = {0};
    uint32_t length = strlen(header);
    text_append_bytes(&file, (char[]){'\x93', 'N', 'U', 'M', 'P', 'Y', version, 0}, 8);
    text_append_bytes(&file, &length, version == 1 ? 2 : 4);
    text_append(&file, header);
    text_append_bytes(&file, NUMBERS, sizeof NUMBERS);
    const char *path = fixture_write_bytes(fixture, "x.npy", file.data, file.length);
    text_free(&file);
    return path;
}

// The buffer has exactly the size asked for, so that the sanitizer sees a write past it.
static const void *read_as(Fixture *fixture, const char *path, bool is_raw, const char *name,
                           size_t count) {
    const Type *type = type_from_name(name, &fixture->error);
    if (is_raw) return raw_file_map(&fixture->arena, path, *type, count, &fixture->error);
    void *data =
        arena_adopt(&fixture->arena, allocate(count, type->lanes * type->scalar.bytes), free);
    return data_file_read(path, *type, count, data, &fixture->error) ? data : NULL;
}

static void matching_arrays_are_read(void **state) {
    Fixture *fixture = *state;
    static const struct {
        const char *header, *type;
        size_t count;
    } CASES[] = {
        {HEADER("'<f4'", "False", "(4,)"), "float", 4},
        {HEADER("'<f4'", "False", "(2, 2)"), "float2", 2},
        {HEADER("'<f4'", "True", "(1, 4)"), "float", 4},
        {HEADER("'<c8'", "False", "(2,)"), "float2", 2},
        {HEADER("'<c16'", "False", "()"), "double2", 1},
        {HEADER("'<i8'", "False", "(2L,)"), "int64", 2},
        {HEADER("'|b1'", "False", "(16,)"), "uint8", 16},
        {HEADER("'<f2'", "False", "(8,)"), "half", 8},
        {HEADER("'<V2'", "False", "(8,)"), "bfloat16", 8},
        {HEADER("'<u2'", "False", "(4, 2)"), "bfloat162", 4},
        {"{\"shape\":(4,),\"fortran_order\":False,\"descr\":\"<u4\"}", "uint32", 4},
    };
    for (size_t i = 0; i < 3 * LENGTH(CASES); i++) {
        const char *path = write_npy(fixture, (char)(1 + i % 3), CASES[i / 3].header);
        const void *data = read_as(fixture, path, false, CASES[i / 3].type, CASES[i / 3].count);
        if (!data) fail_msg("%s", fixture->error.message);
        assert_memory_equal(data, NUMBERS, sizeof NUMBERS);
    }
}

static void float32_rounds_to_the_nearest_even_bfloat16(void **state) {
    const char *path = write_npy(*state, 1, HEADER("'<f4'", "False", "(4,)"));
    assert_memory_equal(read_as(*state, path, false, "bfloat16", 4),
                        ((uint16_t[]){0x3f80, 0x3f80, 0x3f82, 0xc020}), 8);
}

static void other_arrays_get_a_remedy(void **state) {
    Fixture *fixture = *state;
    static const char *const CASES[][3] = {
        {HEADER("'<f8'", "False", "(4,)"), "float",
         "holds float64, but the spec says float; save x.astype(numpy.float32)"},
        {HEADER("'<i4'", "False", "(4,)"), "uint32", "astype(numpy.uint32)"},
        {HEADER("'<f2'", "False", "(4,)"), "bfloat16", "holds float16, but the spec says bfloat16"},
        {HEADER("'>f4'", "False", "(4,)"), "float", "big-endian"},
        {HEADER("'<f4'", "True", "(2, 2)"), "float", "numpy.ascontiguousarray"},
        {HEADER("'<f4'", "False", "(5,)"), "float",
         "holds 5 numbers, but at this size the spec needs 4"},
        {HEADER("'<f4'", "False", "(4,)"), "float4", "needs 16 (4 for each float4)"},
        {HEADER("'<f8'", "False", "(4,)"), "double", "ends before its data does"},
        {HEADER("'|O'", "False", "(4,)"), "float", "objects"},
        {HEADER("[('x', '<f4')]", "False", "(4,)"), "float", "structured array"},
        {HEADER("'<f4'", "False", "(4611686018427387905, 4)"), "float", "damaged"},
        {HEADER("'<f4'", "False", "(9223372036854775808,)"), "float", "damaged"},
        {HEADER("'<f4'", "False", "(-4,)"), "float", "damaged"},
        {"{'descr': '<f4', 'fortran_order': False, 'shape': (4", "float", "damaged"},
        {"{'descr': '", "float", "damaged"},
    };
    for (size_t i = 0; i < LENGTH(CASES); i++) {
        assert_null(read_as(fixture, write_npy(fixture, 1, CASES[i][0]), false, CASES[i][1], 4));
        assert_contains(fixture->error.message, "x.npy: ");
        assert_contains(fixture->error.message, CASES[i][2]);
    }
}

static void other_files_are_named(void **state) {
    Fixture *fixture = *state;
    static const char *const CASES[][2] = {
        {"", "not a .npy file"},
        {"1,2,3,4\n5,6,7,8\n", "not a .npy file"},
        {"PK\3\4 and more", ".npz"},
        {"version https://git-lfs", "git lfs pull"},
        {"\x93NUMPY\4\1", "format 4"},
        {"\x93NUMPY\1\1\1\1{", "ends inside its header"},
        {"\x93NUMPY\2\1\xff\xff\xff\xff", "limit of 64 KiB"},
    };
    for (size_t i = 0; i < LENGTH(CASES); i++) {
        assert_null(
            read_as(fixture, fixture_write(fixture, "x.npy", CASES[i][0]), false, "float", 4));
        assert_contains(fixture->error.message, CASES[i][1]);
    }
    assert_null(read_as(fixture, fixture->folder, false, "float", 4));
    assert_contains(fixture->error.message, "Is a directory");
}

static void raw_files_must_have_the_exact_length(void **state) {
    Fixture *fixture = *state;
    const char *path = fixture_write_bytes(fixture, "x.bin", NUMBERS, sizeof NUMBERS);
    assert_memory_equal(read_as(fixture, path, true, "float2", 2), NUMBERS, sizeof NUMBERS);
    assert_null(read_as(fixture, path, true, "float", 5));
    assert_contains(fixture->error.message, "shorter than the 20 bytes");
    assert_null(read_as(fixture, path, true, "float", 3));
    assert_contains(fixture->error.message, "longer than the 12 bytes");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(matching_arrays_are_read),
        FIXTURE_TEST(float32_rounds_to_the_nearest_even_bfloat16),
        FIXTURE_TEST(other_arrays_get_a_remedy),
        FIXTURE_TEST(other_files_are_named),
        FIXTURE_TEST(raw_files_must_have_the_exact_length),
    };
    return cmocka_run_group_tests_name("data files", tests, NULL, NULL);
}
