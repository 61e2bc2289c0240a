#include "unit.h"

#include "spec/fingerprint.h"
#include "spec/params.h"
#include "spec/sources.h"
#include "support/spec_text.h"

#define WITH(keys) "{'kernel': 'k', 'args': [], 'threads': [1], " keys "}"
#define TILED WITH("'params': {'TILE': [4, 8], 'ROWS': [1]}")

static Spec *with_sources(Fixture *fixture, const char *text) {
    Spec *spec = fixture_spec(fixture, text);
    if (!spec_read_sources(&fixture->arena, spec, &fixture->error))
        fail_msg("%s", fixture->error.message);
    return spec;
}

static const char *file_names(Fixture *fixture, const Spec *spec) {
    Text names = {0};
    for (int i = 0; i < spec->file_count; i++)
        text_printf(&names, "%s ", spec->files[i].path + strlen(fixture->folder) + 1);
    return text_finish(&names, &fixture->arena);
}

static void the_users_headers_are_followed(void **state) {
    Fixture *fixture = *state;
    fixture_write(fixture, "k.cu",
                  "\xef\xbb\xbf#include 'sub/a.h'\r\n#if 0\r\n # include <b.h>\r\n#endif\r\n"
                  "// #include 'unused.h'\n#include <cuda_fp16.h>\n#include 'missing.h'\n"
                  "#define PICKED 'c.h'\n#include PICKED\n");
    fixture_write(fixture, "sub/a.h", "#include 'sibling.h'\n#include '../k.cu'\n");
    fixture_write(fixture, "r.c", "#include 'r.h'\n#define TILE 1\n");
    static const char *const EMPTY[] = {
        "sub/sibling.h", "sibling.h",        "inc/b.h",
        "c.h",           "unused.h",         "first.h",
        "r.h",           "cuda/cuda_fp16.h", "cuda/cuda_runtime_api.h"};
    for (size_t i = 0; i < LENGTH(EMPTY); i++) fixture_write(fixture, EMPTY[i], "");
    Spec *spec = with_sources(fixture, WITH("'options': ['-Icuda', '-Iinc', '-include', 'first.h'],"
                                            "'params': {'TILE': [4]},"
                                            "'reference': {'source': 'r.c', 'function': 'f'}"));
    assert_string_equal(file_names(fixture, spec),
                        "k.cu first.h sub/a.h inc/b.h sub/sibling.h c.h r.c r.h ");
    assert_true(starts_with(spec->files[0].text, "#include \"sub/a.h\"\n#if 0\n"));
}

static void unreadable_sources_are_explained(void **state) {
    Fixture *fixture = *state;
    assert_false(spec_read_sources(&fixture->arena, fixture_spec(fixture, TILED), &fixture->error));
    assert_contains(fixture->error.message, "k.cu; set \"source\"");
    fixture_write_bytes(fixture, "k.cu", "\xff\xfe#\0", 4);
    assert_false(spec_read_sources(&fixture->arena, fixture_spec(fixture, TILED), &fixture->error));
    assert_contains(fixture->error.message, "save it as UTF-8");
}

static void only_params_that_can_matter_are_macros(void **state) {
    Fixture *fixture = *state;
    static const struct {
        const char *source;
        bool is_macro;
    } CASES[] = {
        {"int a[TILE];", true},
        {"#if TILE > 4\n#endif", true},
        {"// lines end in CR\rint a[TILE];", true},
        {"int a[TI\\\r\nLE];", true},
        {"#include 'uses.h'", true},
        {"#define CAT(a, b) a##b\nint a[CAT(TI, LE)];", true},
        {"int n = 1`000; char c = `'`; int a[TILE]; char d = `'`;", true},
        {"auto s = R'x(a' /*)x'; int a[TILE];", true},
        {"int TILES, MY_TILE, TI;", false},
        {"/* TILE */ // TILE \\\n TILE\nauto s = 'a\\' TILE';", false},
        {"#define CAT(a, b) a##b\nint CAT(x, y);", false},
    };
    fixture_write(fixture, "uses.h", "int a[TILE];");
    for (size_t i = 0; i < LENGTH(CASES); i++) {
        fixture_write(fixture, "k.cu", CASES[i].source);
        if (with_sources(fixture, TILED)->params->is_macro != CASES[i].is_macro)
            fail_msg("%s", CASES[i].source);
    }
    Spec *spec = with_sources(
        fixture, WITH("'options': ['-DW=2*A'], 'params': {'A': ['B'], 'B': [1], 'NDEBUG': [1]}"));
    assert_true(spec->params[0].is_macro && spec->params[1].is_macro && spec->params[2].is_macro);
}

static void guarded_defaults_are_accepted(void **state) {
    Fixture *fixture = *state;
    static const char *const SOURCES[] = {
        "#ifndef TILE\n#define TILE 4\n#define ROWS 2\n#endif",
        "#if !defined(TILE)\n#if A\n#define TILE 4\n#else\n#define TILE 8\n#endif\n#endif",
        "# if !defined TILE && (A || B > 1) // why\n#define TILE 4\n#endif",
        "#if !(defined(TILE) && defined(ROWS))\n#define TILE 4\n#endif",
        "#ifdef TILE\n#elif A\n#define TILE 2\n#else\n#define TILE 4\n#endif",
        "#if 0\n#define TILE 4\n#endif\n/*\n#define TILE 4\n*/\n#define TILES 4",
        "#ifndef TILE\n#include 'defaults.h'\n#endif",
    };
    fixture_write(fixture, "defaults.h", "#define TILE 4\n");
    for (size_t i = 0; i < LENGTH(SOURCES); i++) {
        fixture_write(fixture, "k.cu", SOURCES[i]);
        assert_true(with_sources(fixture, TILED)->params->is_macro);
    }
    fixture_write(fixture, "k.cu", "#ifndef kernel_tuner\n#define TILE 4\n#endif");
    assert_true(
        with_sources(fixture, WITH("'params': {'TILE': [4]}, 'options': ['-Dkernel_tuner']"))
            ->params->is_macro);
}

static void overriding_a_param_is_refused(void **state) {
    Fixture *fixture = *state;
    static const char *const CASES[][2] = {
        {"\r\n/* a\r\n b */ #  define TILE 4", "k.cu:3: this #define overrides the param TILE"},
        {"#ifdef TILE\n#undef TILE\n#endif", "k.cu:2: this #undef"},
        {"#ifndef K_H\n#define TILE 4\n#endif", "k.cu:2"},
        {"#ifndef TILE\n#endif\n#define TILE 4", "k.cu:3"},
        {"#ifndef TILE\n#else\n#define TILE 4\n#endif", "k.cu:3"},
        {"#if !defined(TILE) || A\n#define TILE 4\n#endif", "k.cu:2"},
        {"#if !defined(TILE) == 0\n#define TILE 4\n#endif", "k.cu:2"},
        {"#if 0 && A ? 0 : 1\n#define TILE 4\n#endif", "k.cu:2"},
        {"#ifndef kernel_tuner\n#define TILE 4\n#endif", "k.cu:2"}, // only T1 defines it
        {"#if 0\n#include 'defaults.h'\n#endif\n#include 'defaults.h'", "defaults.h:1"},
    };
    fixture_write(fixture, "defaults.h", "#define TILE 4\n");
    for (size_t i = 0; i < LENGTH(CASES); i++) {
        fixture_write(fixture, "k.cu", CASES[i][0]);
        if (spec_read_sources(&fixture->arena, fixture_spec(fixture, TILED), &fixture->error))
            fail_msg("accepted: %s", CASES[i][0]);
        assert_contains(fixture->error.message, CASES[i][1]);
        assert_contains(fixture->error.message, "#ifndef TILE");
    }
}

static const char *fingerprint_of(Fixture *fixture, const Spec *spec) {
    Label label;
    if (!spec_fingerprint(spec, &spec->default_size, &label, &fixture->error))
        fail_msg("%s", fixture->error.message);
    return arena_string(&fixture->arena, label.text);
}

static const char *const PINNED_SPEC =
    "{'kernel': 'k', 'size': {'n': 64, 'm': 2}, 'options': ['-Iinc'],"
    "'params': {'A': [1, 2], 'B': ['x']}, 'restrict': ['A < n', 'A > 0'], 'args': ["
    "{'name': 'y', 'type': 'int', 'count': 'n * m', 'role': 'out', 'tolerance': {'abs': 1}},"
    "{'name': 'x', 'type': 'float', 'count': 'n', 'fill': {'file': 'x{n}.npy'}},"
    "{'name': 'r', 'type': 'float', 'count': 4, 'fill': {'random': [0, 9]}},"
    "{'name': 'v', 'type': 'half', 'value': 0.5}], 'threads': ['n'], 'block': [[32, 64]],"
    "'shared': 16, 'reference': {'kernel': 'plain'}, 'flops': 'n'}";

// A stored format: if this changes, every committed config goes stale.
static const char *const PINNED = "a2348f62d2d0492f8db847a74a27ef7d";
static const char *const PINNED_BY_0_1_0 = "01215885ddc6d21d9f090b0b461006fb";

static void write_pinned_files(Fixture *fixture) {
    fixture_write(fixture, "k.cu", "#include <a.h>\nint k;\n");
    fixture_write(fixture, "inc/a.h", "int a;\n");
    fixture_write(fixture, "x64.npy", "data");
}

static void the_fingerprint_ignores_spelling(void **state) {
    Fixture *fixture = *state;
    write_pinned_files(fixture);
    assert_string_equal(fingerprint_of(fixture, with_sources(fixture, PINNED_SPEC)), PINNED);

    fixture_write(fixture, "k.cu", "\xef\xbb\xbf#include <a.h>\r\nint k;\r\n");
    Spec *spec = with_sources(
        fixture,
        "\xef\xbb\xbf{\r\n'description': 'new', 'flops': '(n)', 'reference': {'kernel': 'plain'},"
        "'shared': '16', 'block': ['[32,64]'], 'threads': ['n'], 'grid': 'cover', 'args': ["
        "{'role': 'out', 'name': 'y', 'type': 'int32', 'count': 'n*m', 'tolerance': {'abs': 1.0}},"
        "{'name': 'x', 'type': 'float', 'count': 'n', 'fill': {'file': './x{n}.npy'}, 'role': "
        "'in'},"
        "{'name': 'r', 'type': 'float', 'count': 4, 'fill': {'random': [0, 9]}},"
        "{'name': 'v', 'type': 'half', 'value': 5e-1}], 'restrict': ['A>0', 'A<n'],"
        "'params': {'B': ['x'], 'A': 'range(1, 3)'}, 'options': ['-I', 'inc'], 'source': 'k.cu',"
        "'size': {'n': 64, 'm': 2}, 'kernel': 'k'}");
    assert_true(spec_narrow(&fixture->arena, spec, "A=2", &fixture->error));
    assert_string_equal(fingerprint_of(fixture, spec), PINNED);
    assert_true(spec_fingerprint_matches(spec, &spec->default_size, PINNED_BY_0_1_0));
}

static void the_fingerprint_notices_every_change(void **state) {
    Fixture *fixture = *state;
    static const char *const EDITS[][2] = {
        {"'k'", "'j'"},
        {"'n': 64, 'm': 2", "'m': 2, 'n': 64"},
        {"'-Iinc'", "'-Iinc', '-G'"},
        {"[1, 2]", "[2, 1]"},
        {"['x']", "['z']"},
        {"A < n", "A <= n"},
        {"'int'", "'uint32'"},
        {"n * m", "n + m"},
        {"'out'", "'inout'"},
        {"'abs': 1", "'abs': 2"},
        {"[0, 9]", "[0, 8]"},
        {"0.5", "0.25"},
        {"['n']", "['m']"},
        {"32, 64", "32"},
        {"16", "32"},
        {"plain", "other"},
        {"'flops'", "'grid': 'stride', 'flops'"},
        {"'flops'", "'compiler': 'nvcc', 'flops'"},
        {"'out'", "'out', 'compare': 'sum'"},
    };
    write_pinned_files(fixture);
    for (size_t i = 0; i < LENGTH(EDITS); i++) {
        const char *at = strstr(PINNED_SPEC, EDITS[i][0]);
        const char *edited = arena_format(&fixture->arena, "%.*s%s%s", (int)(at - PINNED_SPEC),
                                          PINNED_SPEC, EDITS[i][1], at + strlen(EDITS[i][0]));
        assert_string_not_equal(fingerprint_of(fixture, with_sources(fixture, edited)), PINNED);
    }
    static const char *const FILES[] = {"k.cu", "inc/a.h", "x64.npy"};
    for (size_t i = 0; i < LENGTH(FILES); i++) {
        write_pinned_files(fixture);
        fixture_write(fixture, FILES[i], "#include <a.h>\nlong k;\n");
        assert_string_not_equal(fingerprint_of(fixture, with_sources(fixture, PINNED_SPEC)),
                                PINNED);
    }
    Label label;
    Spec *spec = with_sources(fixture, PINNED_SPEC);
    spec->default_size.values[0] = 65;
    assert_false(spec_fingerprint(spec, &spec->default_size, &label, &fixture->error));
    assert_contains(fixture->error.message, "x65.npy: No such file");
}

static void system_headers_are_not_the_users(void **state) {
    Fixture *fixture = *state;
    static const char *const SPELLINGS[] = {"'-isystem', 'lib'",      "'-isystem=lib'",
                                            "'-isystem lib'",         "'-isystemlib'",
                                            "'--system-include=lib'", "'--system-include', 'lib'",
                                            "'-isystem', 'none,lib'"};
    fixture_write(fixture, "k.cu", "#include <library.h>\n#include <mine.h>\n");
    fixture_write(fixture, "inc/mine.h", "#include 'library.h'\n");
    fixture_write(fixture, "lib/library.h", "#include <settings.h>\n#include 'binary.h'\n");
    fixture_write(fixture, "inc/settings.h", "");
    fixture_write_bytes(fixture, "lib/binary.h", "\0", 1);
    for (size_t i = 0; i < LENGTH(SPELLINGS); i++) {
        const char *text =
            arena_format(&fixture->arena, WITH("'options': ['-Iinc', %s]"), SPELLINGS[i]);
        assert_string_equal(file_names(fixture, with_sources(fixture, text)), "k.cu inc/mine.h ");
    }
}

// Each fingerprint is what the program of version 0.1.0 gave, and covers other headers than
// today's.
static void fingerprints_of_0_1_0_still_match(void **state) {
    Fixture *fixture = *state;
    static const char *const CASES[][3] = {
        {"'-isystem', 'inc'", "#include <b.h>\n#include 'a.h'\n",
         "4809d9b408fd9db25b03fbb150408e01"},
        {"'-Ix,inc'", "#include <b.h>\n", "54ce436ad2c022e49b5f391fdba064f0"},
        {"", "auto s = ERR'(';\n#include 'a.h'\n", "2d9e661e7d6f00e19cbf142b52d35083"},
        {"", "#inc\\\nlude 'a.h'\n", "81d276de0ec91a33ffc1b3cd5e2420cb"},
        {"", "auto x = 0x1.a`bp0; /*\n#include 'a.h'\n*/", "3da7febc4dcb86b17c741487f67fcaef"},
    };
    fixture_write(fixture, "a.h", "int a;\n");
    fixture_write(fixture, "inc/b.h", "int b;\n");
    for (size_t i = 0; i < LENGTH(CASES); i++) {
        const char *text = arena_format(&fixture->arena, WITH("'options': [%s]"), CASES[i][0]);
        fixture_write(fixture, "k.cu", CASES[i][1]);
        Spec *spec = with_sources(fixture, text);
        assert_string_not_equal(fingerprint_of(fixture, spec), CASES[i][2]);
        assert_true(spec_fingerprint_matches(spec, &spec->default_size, CASES[i][2]));
        assert_true(
            spec_fingerprint_matches(spec, &spec->default_size, fingerprint_of(fixture, spec)));

        fixture_write(fixture, "k.cu", arena_format(&fixture->arena, "%s ", CASES[i][1]));
        spec = with_sources(fixture, text);
        assert_false(spec_fingerprint_matches(spec, &spec->default_size, CASES[i][2]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(the_users_headers_are_followed),
        FIXTURE_TEST(unreadable_sources_are_explained),
        FIXTURE_TEST(only_params_that_can_matter_are_macros),
        FIXTURE_TEST(guarded_defaults_are_accepted),
        FIXTURE_TEST(overriding_a_param_is_refused),
        FIXTURE_TEST(the_fingerprint_ignores_spelling),
        FIXTURE_TEST(the_fingerprint_notices_every_change),
        FIXTURE_TEST(system_headers_are_not_the_users),
        FIXTURE_TEST(fingerprints_of_0_1_0_still_match),
    };
    return cmocka_run_group_tests_name("sources and fingerprints", tests, NULL, NULL);
}
