"""What NAME_launch() decides before it launches: unset symbols, and sizes with nothing to do."""

import pytest
from production import (
    CUDA_INCLUDE,
    SOURCES,
    STRICT,
    commit,
    covering,
    entry,
    run,
    shape,
    write_kernel,
)

pytestmark = pytest.mark.toolkit

LAUNCHED, SKIPPED, NO_ENTRY, NOT_SET = "launched", "0", "9", "13"
KERNEL = """
extern "C" __global__ void fill(float *out, float *more, long n) { out[0] = more[0] = VALUE; }
"""


def buffer(name, count, role="out"):
    return {"name": name, "type": "float", "count": count, "role": role}


def write_spec(tune, source, out="n", more=("n", "scratch"), **keys):
    args = [buffer("out", out), buffer("more", *more), {"name": "n", "type": "int64", "value": "n"}]
    return write_kernel(tune.folder, source=source, args=args, **keys)


def outcomes(tune, *sizes):
    """What becomes of a launch at each of these sizes, over the mock of CUDA."""
    tune("header", "k.json", "--embed", "-o", "k.h")
    calls = "".join(f'printf("= %d\\n", k_launch(0, {each}, 0, 0, 0));' for each in sizes)
    main = f'#include <stdio.h>\n#include "k.h"\nint main(void) {{ {calls} return 0; }}\n'
    (tune.folder / "main.c").write_text(main)
    run("cc", "-O2", *STRICT, *CUDA_INCLUDE, "-c", "main.c", cwd=tune.folder)
    run("cc", *CUDA_INCLUDE, "main.o", SOURCES / "mock_cuda.c", "-lpthread", cwd=tune.folder)
    said = run("./a.out", cwd=tune.folder).replace("= ", "\0").split("\0")
    return [
        LAUNCHED if "<<<" in before else after.split()[0]
        for before, after in zip(said, said[1:], strict=False)
    ]


@pytest.mark.parametrize(
    ("declaration", "keys", "outcome"),
    [
        ("__constant__ float w[2];", {}, NOT_SET),
        ("__device__ float w[2];", {"role": "inout", "fill": 1}, NOT_SET),
        ("__constant__ float w[2];", {"fill": "i"}, NOT_SET),
        ("__constant__ float v[2] = {1}, w[2], u = 1;", {}, NOT_SET),
        ("__device__ float w[2]; __device__ float *p = w;", {}, NOT_SET),
        ("__device__ float w[2]; __device__ void f(float w = 0) { ::w[0] = w; }", {}, NOT_SET),
        ("#if 0\n__device__ float w[2] = {1};\n#else\n__device__ float w[2];\n#endif", {}, NOT_SET),
        ("__constant__ float w[2];", {"fill": 0}, LAUNCHED),
        ("__device__ float w[2];", {"role": "inout", "fill": "0.0"}, LAUNCHED),
        ("__device__ float w[2];", {"role": "out"}, LAUNCHED),
        ("__device__ float w[2];", {"role": "scratch"}, LAUNCHED),
        ("__constant__ float w[2] = {0, 3};", {}, LAUNCHED),
        ("__constant__ float w[2] = {0};", {}, LAUNCHED),
        ("namespace a { __device__ float w[2]{}; } using namespace a;", {}, LAUNCHED),
        ("#define TABLE(x) __device__ float x[2] = {1}\nTABLE(w);", {}, LAUNCHED),
    ],
)
def test_which_symbols_must_be_set(tune, declaration, keys, outcome):
    symbols = [{"name": "w", "type": "float", "count": 2} | keys]
    spec = write_spec(tune, declaration + KERNEL.replace("VALUE", "w[n]"), symbols=symbols)
    commit(tune, spec, [covering(64, 32)])
    assert outcomes(tune, 64) == [outcome]


def test_only_the_variants_that_lack_initial_values_need_them(tune):
    source = "__constant__ float w[2]\n#if GIVEN\n;\n#else\n= {1, 2};\n#endif"
    source += KERNEL.replace("VALUE", "w[n]")
    symbols = [{"name": "w", "type": "float", "count": 2}]
    spec = write_spec(tune, source, symbols=symbols, params={"GIVEN": [0, 1]})
    entries = [covering(64, 32, params={"GIVEN": 0}), covering(4096, 32, params={"GIVEN": 1})]
    commit(tune, spec, entries)
    assert outcomes(tune, 64, 4096, 0) == [LAUNCHED, NOT_SET, SKIPPED]


PLAIN = KERNEL.replace("VALUE", "1")


@pytest.mark.parametrize(
    ("more", "outcome"),
    [
        (("n + 1", "in"), SKIPPED),
        ((8, "scratch"), SKIPPED),
        (("n - 2", "out"), SKIPPED),
        (("ceil(n / PER) * sm_count", "scratch"), SKIPPED),
        (("n + 1", "out"), NO_ENTRY),
        ((1, "inout"), NO_ENTRY),
        (("4096 // n", "out"), NO_ENTRY),
    ],
)
def test_a_size_of_zero_succeeds_if_no_output_has_elements(tune, more, outcome):
    spec = write_spec(tune, PLAIN, more=more, params={"PER": [2]})
    commit(tune, spec, [covering(64, 32, params={"PER": 2})])
    assert outcomes(tune, 0, -1, 64) == [outcome, NO_ENTRY, LAUNCHED]


def test_one_empty_dimension_may_leave_work_to_do(tune):
    spec = write_spec(tune, PLAIN, out="n", more=("n * k", "in"), size={"n": 64, "k": 8})
    commit(tune, spec, [entry({"n": 64, "k": 8}, shape([32], [2]))])
    assert outcomes(tune, "0, 8", "0, 0", "64, 0", "0, -1") == [SKIPPED] * 2 + [NO_ENTRY] * 2


@pytest.mark.parametrize(
    ("grid", "outcome"), [("cover", SKIPPED), ("stride", SKIPPED), ([[1, 2]], NO_ENTRY)]
)
def test_a_result_for_each_block_is_empty_if_the_grid_is(tune, grid, outcome):
    args = [buffer("out", "grid_x") | {"compare": "sum"}, buffer("more", "n", "in")]
    args.append({"name": "n", "type": "int64", "value": "n"})
    commit(tune, write_kernel(tune.folder, source=PLAIN, args=args, grid=grid), [covering(64, 32)])
    assert outcomes(tune, 0, 64) == [outcome, LAUNCHED]
