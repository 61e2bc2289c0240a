"""`tune init` says what it guessed, asks the compiler for types, and writes where it is told."""

import json

import pytest
from runner import CASES, ROOT
from test_captures import SEVERAL_EACH, captured

INDEX = "blockIdx.x * blockDim.x + threadIdx.x"


def draft(tune, source, *words, **options):
    """The spec, the guesses' lines by their subject, and all that was said."""
    (tune.folder / "k.cu").write_text(source)
    said = tune("init", "k.cu", *words, **options).stdout
    listed = said.split("Check these guesses:")[1].split("Fix this first:")[0]
    guesses = {}
    for line in listed.splitlines():
        if line.startswith("  "):
            subject, words = line.strip().split(": ", 1)
            guesses[subject] = guesses.get(subject, "") + words
    return json.loads((tune.folder / "k.json").read_text()), guesses, said


def types(spec):
    return [arg.get("type") for arg in spec["args"]]


@pytest.mark.parametrize("name", ["matmul", "softmax", "conv2d", "transpose", "sgemm"])
def test_all_that_the_source_does_not_declare_is_listed(tune, name):
    spec, guesses, _ = draft(tune, (ROOT / "kernels" / f"{name}.cu").read_text())
    assert (set(spec) | {"block"}) - {"kernel", "source", "args", "symbols"} <= set(guesses)
    for arg in spec["args"] + spec.get("symbols", []):
        if "count" in arg:
            assert str(arg["count"]) in guesses[arg["name"]]
        elif arg["value"] in spec["size"]:
            assert arg["value"] in guesses["size"]
        else:
            assert "placeholder" in guesses[arg["name"]]


LOOPS = {
    "for": (f"for (int i = {INDEX}; i < n; i += gridDim.x * blockDim.x) y[i] = 1;", True),
    "while": (
        f"int i = {INDEX}, all = gridDim.x * blockDim.x; while (i < n) {{ y[i] = 1; i += all; }}",
        True,
    ),
    "a sum": (
        f"int i = gridDim.x * blockDim.x - 1 - ({INDEX}); float s = 0;"
        "if (i < n) { s += y[i]; y[i] = s; }",
        False,
    ),
    "an offset": (f"int i = {INDEX}; i += gridDim.x * blockDim.x; if (i < n) y[i] = 1;", False),
    "a step of its own": (
        "int own = gridDim.x - blockIdx.x; for (int k = 0; k < n; k += own) y[k] = 1;",
        False,
    ),
    "one axis of two": (
        f"for (int i = {INDEX}; i < n; i += gridDim.x * blockDim.x) y[blockIdx.y * n + i] = 1;",
        False,
    ),
}


@pytest.mark.parametrize("loop", LOOPS)
def test_stride_takes_a_loop_over_the_grid_and_is_listed(tune, loop):
    body, strides = LOOPS[loop]
    spec, guesses, _ = draft(tune, f"__global__ void k(float *y, int n) {{ {body} }}")
    assert spec.get("grid") == ("stride" if strides else None)
    assert ('"stride"' in guesses["grid"]) == strides


TILED = """
#define WIDE 32
#define EACH 2
__global__ void k(float *y, int n) {
    int first = blockIdx.x * EACH * WIDE + threadIdx.x, row = blockIdx.y * 8 + threadIdx.y;
    y[row * n + first] = y[row * n + first + WIDE] = 0;
}
void host(float *y, int n, dim3 grid, dim3 any) { LAUNCH; }
"""


@pytest.mark.parametrize(
    ("launch", "block", "origin"),
    [
        ("k<<<dim3(n / 64, n / 8), dim3(WIDE, 8), 0, 0>>>(y, n)", [32, 8], "source's launch"),
        ("dim3 block{WIDE, 8}; k<<<grid, block>>>(y, n)", [32, 8], "source's launch"),
        ("k<<<grid, any>>>(y, n)", [2, 8], "its indices"),
        ("", [2, 8], "its indices"),
    ],
)
def test_a_fixed_block_is_a_guess_from_the_launch_if_there_is_one(tune, launch, block, origin):
    spec, guesses, _ = draft(tune, TILED.replace("LAUNCH", launch))
    assert spec["block"] == block
    assert "guess" in guesses["block"] and origin in guesses["block"]


def test_what_the_draft_leaves_out_is_pointed_out(tune):
    source = f"""
    __constant__ float scale[2], spare[2];
    __device__ int calls;
    extern __shared__ float staged[];
    __device__ float scaled(float x);
    __device__ float scaled(float x) {{ return staged[0] = x * scale[calls]; }}
    __global__ void k(float *y, const int *at, int n) {{ y[{INDEX}] = scaled(y[at[0]]); }}
    __global__ void other(float *y) {{ *y = spare[0]; }}"""
    spec, guesses, _ = draft(tune, source, "--kernel", "k")
    assert [symbol["name"] for symbol in spec["symbols"]] == ["scale"]
    assert '"symbols"' in guesses["calls"] and '"fill"' in guesses["at"]
    assert "shared" in guesses and not {"spare", "scaled"} & set(guesses)


TYPES = {
    "trait": (
        "template <class> struct Wide; template <> struct Wide<float> { using type = float2; };\n"
        "template <class T> __global__ void k(const typename Wide<T>::type *a, T b, int n) {}",
        ["float2", "float", "int"],
    ),
    "member of the argument": (
        "struct Traits { typedef short item; };\n"
        "template <class T> __global__ void k(typename T::item *a) {}\n"
        "template __global__ void k<Traits>(short *);",
        ["int16"],
    ),
    "param": (
        "template <int> struct Of { typedef int4 type; };\n"
        "template <int N = 4> __global__ void k(typename Of<N>::type *a) {}",
        ["int4"],
    ),
    "decltype and a texture": (
        'extern "C" __global__ void k(decltype(1.0) *a, decltype(1ull), cudaTextureObject_t t) {}',
        ["double", "uint64", "float"],
    ),
    "alias that the text gets wrong": (
        "namespace a { typedef double real; __global__ void k(real *a) {} }\n"
        "namespace b { typedef float real; }",
        ["double"],
    ),
    "enum in a namespace": (
        "namespace a { enum class Mode : short { ON }; __global__ void k(Mode mode) {} }",
        ["int16"],
    ),
    "macro with arguments": (
        '#include "vector.h"\n__global__ void k(VECTOR(uchar, 4) *a) {}',
        ["uchar4"],
    ),
    "list under #if": (
        "__global__ void k(float *a,\n#ifdef EXTRA\ndouble *extra,\n#endif\nint n) {}",
        ["float", "int"],
    ),
}


@pytest.mark.toolkit
@pytest.mark.parametrize("kind", TYPES)
def test_the_compiler_gives_the_types_that_reading_cannot(tune, kind):
    source, expected = TYPES[kind]
    (tune.folder / "vector.h").write_text("#define VECTOR(type, lanes) type##lanes\n")
    spec, guesses, _ = draft(tune, source)
    assert types(spec) == expected
    assert "compiler's" in guesses["args"]
    assert ("texture" in spec["args"][-1]) == ("texture" in kind)


@pytest.mark.toolkit
def test_a_draft_with_a_dependent_type_tunes(any_tune):
    source = f"""
    template <class> struct Pair; template <> struct Pair<float> {{ typedef float2 type; }};
    template <class T> __global__ void k(typename Pair<T>::type *y, int n) {{
        int i = {INDEX};
        if (i < n) y[i].y += y[i].x;
    }}"""
    draft(any_tune, source)
    found = any_tune("k.json", "--size", 300, "--budget", 4, "--json").json()
    assert found["best"]["status"] == "ok"


UNKNOWN = "typedef half real;\n__global__ void k(real *a, const Pixel *b, Options c, int n) {}"


def test_a_type_that_nothing_resolves_is_left_to_fill_in(tune):
    spec, guesses, said = draft(tune, '#include "absent.h"\n' + UNKNOWN)
    assert types(spec) == ["half", "FILL_IN", "FILL_IN", "int"]
    assert "asking the compiler failed" in guesses["args"]
    assert "absent.h" in guesses["args"]
    assert 'type "half"' in guesses["a"] and "'Pixel'" in guesses["b"] and "n" not in guesses
    assert "Fix this first" in said
    assert "FILL_IN" in tune("space", "k.json", "--device", "h100", expect=2).stderr


def test_a_compiler_that_crashes_leaves_a_draft(tune):
    source = "typedef double real; __global__ void k(real *a) {}"
    spec, guesses, _ = draft(tune, source, env={"STANDIN_COMPILER_CRASHES": "real"})
    assert types(spec) == ["double"] and 'type "double"' in guesses["a"]
    assert "asking the compiler failed" in guesses["args"]


def test_a_field_or_a_template_struct_is_left_to_fill_in_too(tune):
    source = """
    template <class T> struct Box { typedef T type; T inside; };
    struct Job { Box<int>::type *out; int n; };
    __global__ void k(Job job, Box<char> box, float (*rows)[4]) {}"""
    spec, guesses, _ = draft(tune, source)
    assert [field["type"] for field in spec["args"][0]["struct"]] == ["FILL_IN", "int"]
    assert types(spec)[1:] == ["FILL_IN"] * 2
    assert "fill in" in guesses["job.out"] and "Box<char>" in guesses["box"]


@pytest.mark.parametrize(
    ("output", "source"),
    [("one.json", "src/k.cu"), ("src/one.json", "k.cu"), ("new/specs/one.json", "../../src/k.cu")],
)
def test_the_spec_goes_where_it_is_told_and_finds_its_source(tune, output, source):
    (tune.folder / "src").mkdir()
    (tune.folder / "src/k.cu").write_text((CASES / "twice.cu").read_text())
    assert f"Then run: tune {output}" in tune("init", "src/k.cu", "-o", output).stdout
    assert json.loads((tune.folder / output).read_text())["source"] == source
    assert not (tune.folder / "src/k.json").exists()
    tune("try", output, "--device", "h100", "--block", 64)


def test_a_spec_that_goes_elsewhere_finds_its_capture(tune):
    capture = captured(tune, "minimum")
    (tune.folder / "k.cu").write_text(SEVERAL_EACH)
    said = tune("init", "k.cu", f"{capture}/", "-o", "specs/k.json").stdout
    named = json.loads((tune.folder / "specs/k.json").read_text())["capture"]
    assert named.startswith("../") and (tune.folder / "specs" / named).samefile(
        tune.folder / capture
    )
    assert "Fix this first" not in said


def test_the_output_replaces_nothing(tune):
    (tune.folder / "k.cu").write_text("__global__ void k(float *y) {}")
    (tune.folder / "mine.json").write_text("mine")
    (tune.folder / "link.json").symlink_to("elsewhere")
    before = sorted(tune.folder.iterdir())
    for output in ["mine.json", "link.json"]:
        assert f"{output} exists" in tune("init", "k.cu", "-o", output, expect=2).stderr
    for output in ["k.cu", "specs/", ""]:
        assert "-o" in tune("init", "k.cu", "-o", output, expect=2).stderr
    tune("init", "k.cu", "--kernel", "other", "-o", "new/k.json", expect=2)
    assert sorted(tune.folder.iterdir()) == before
    assert (tune.folder / "mine.json").read_text() == "mine"
