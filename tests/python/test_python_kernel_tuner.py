"""cudatune.tune_kernel(), as scripts that were written for Kernel Tuner call it."""

import itertools
import json
from types import SimpleNamespace

import numpy as np
import pytest
from calls import N, noise

import cudatune
from cudatune import no_answer, tuning
from cudatune.arguments import declared_parameters
from cudatune.generated_source import combine_sources

ADD = """
__global__ void add(float *c, float *a, const float *b, int n) {
    for (int k = 0; k < tile; k++) {
        int i = (blockIdx.x * tile + k) * block_size_x + threadIdx.x;
        if (i < n) c[i] = a[i] + b[i];
    }
}
"""
PARAMS = {"block_size_x": [64, 128], "tile": [1, 2]}
ANSWER = [noise(1) + noise(2), None, None, None]


def tune_add(source=ADD, size=N, params=PARAMS, **keywords):
    args = [np.zeros(N, np.float32), noise(1), noise(2), np.int32(N)]
    usual = {"grid_div_x": ["block_size_x", "tile"], "answer": ANSWER, "quiet": True}
    return cudatune.tune_kernel("add", source, size, args, params, **usual | keywords)


def tried(results, *names):
    return sorted(tuple(each[name] for name in names) for each in results if "time" in each)


def test_its_results_have_kernel_tuners_shape(any_python_tune, capsys):
    metrics = {"rate": lambda p: N / p["time"], "each": "rate / tile"}
    results, env = tune_add(metrics=metrics, quiet=False, lang="cupy")
    assert tried(results, "block_size_x", "tile") == [(64, 1), (64, 2), (128, 1), (128, 2)]
    for each in results:
        assert 1e-3 < each["time"] < 1e-1 and each["each"] == N / each["time"] / each["tile"]
        assert {"times", "compile_time", "verification_time", "timestamp"} <= set(each)
    assert env["best_config"] in results and "NVIDIA" in env["device_name"]
    assert json.loads(json.dumps(results)) == results
    assert capsys.readouterr().out.count("block_size_x=") == 5


@pytest.mark.parametrize(
    "restrictions",
    [
        ["block_size_x * tile == 128"],
        lambda p: p["block_size_x"] * p["tile"] == 128,
        [lambda tile, block_size_x: block_size_x // tile in (32, 128), "tile < 9"],
    ],
    ids=["text", "dict", "names"],
)
def test_restrictions(python_tune, restrictions):
    results, _ = tune_add(restrictions=restrictions)
    assert tried(results, "block_size_x", "tile") == [(64, 2), (128, 1)]


@pytest.mark.parametrize(
    ("size", "divisor"),
    [
        ((np.int32(N), 1), ["block_size_x * tile"]),
        ("1000 // tile", None),
        (lambda p, size=N: size, ["block_size_x", "tile"]),
        (N, lambda p: p["block_size_x"] * p["tile"]),
        (lambda p: (-(-N // p["block_size_x"] // p["tile"]), 1), []),
    ],
)
def test_each_way_to_give_the_grid(python_tune, size, divisor):
    exact = "static_assert(grid_size_x == 999 / (block_size_x * tile) + 1 && kernel_tuner);"
    results, _ = tune_add(ADD + exact, size, grid_div_x=divisor)
    assert len(tried(results, "tile")) == 4


def test_constants_shared_memory_options_and_block_names(python_tune):
    source = """__constant__ float offset[4];
    __global__ void add(float *c, float *a, float *b, int n) {
        extern __shared__ float staged[];
        int i = blockIdx.x * width + threadIdx.x;
        if (i < n) staged[threadIdx.x] = a[i] SIGN b[i] + offset[1];
        if (i < n) c[i] = staged[threadIdx.x];
    }"""
    results, _ = tune_add(
        source,
        params={"width": [64, 128]},
        grid_div_x=None,
        block_size_names=["width"],
        cmem_args={"offset": np.float32([0, 7])},
        smem_args={"size": lambda p: 4 * p["width"]},
        compiler_options=["-DSIGN=-"],
        answer=[noise(1) - noise(2) + 7, None, None, None],
    )
    assert tried(results, "width") == [(64,), (128,)]


def test_a_function_that_writes_the_source(python_tune):
    def generate(params):
        assert params["op"] != "?"
        return ADD.replace("tile", str(params["tile"])).replace("+ b", f"{params['op']} b")

    with pytest.warns(UserWarning, match="4 of 8 configurations failed"):
        results, _ = tune_add(
            generate, params=PARAMS | {"op": ["-", "+", "?"]}, restrictions="op != '?'"
        )
    assert tried(results, "op", "tile", "block_size_x") == [
        *itertools.product("+", [1, 2], [64, 128])
    ]
    assert {each.get("__error__") for each in results} == {None, "RuntimeFailedConfig"}
    assert not any("op_position" in each for each in results)


def test_long_sources_from_a_function_are_compiled_apart(python_tune):
    def generate(params):
        padding = f"// {params['block_size_x']}\n" * 20_000
        return padding + ADD.replace("tile", str(params["tile"]))

    source, _, _ = combine_sources(generate, PARAMS)
    assert len(source.text) < 1000
    assert len(source.parts) == 4
    assert len(tried(tune_add(generate)[0], "tile")) == 4


def test_definitions_must_agree_on_names_and_const():
    def declared(*lists):
        return declared_parameters("".join(f"__global__ void k({x}) {{}}" for x in lists), "k", 2)

    first = "const float *a, float *c"
    assert declared(first, "const float2 *a, float2 *c") == first.split(",")
    assert declared(first, "float *a, float *c") == ["", ""]
    assert declared(first, "const float *c, float *a") == ["", ""]


def test_atol(python_tune):
    off = [ANSWER[0] + 1e-3, None, None, None]
    with pytest.raises(cudatune.NoWinner):
        tune_add(answer=off)
    assert len(tune_add(answer=off, atol=2e-3)[0]) == 4


def test_with_no_answer_an_odd_output_loses(python_tune):
    odd = ADD.replace("+ b[i]", "+ b[i] + (tile == 2 && block_size_x == 64)")
    with pytest.warns(UserWarning, match="1 of 4 configurations failed"):
        assert len(tried(tune_add(odd, answer=None)[0], "tile")) == 3


def test_outputs_that_depend_on_the_params_are_not_compared(python_tune):
    with pytest.warns(UserWarning, match="were not compared"):
        results, _ = tune_add(ADD.replace("+ b[i]", "+ tile * block_size_x"), answer=None)
    assert len(tried(results, "tile")) == 4


@pytest.mark.parametrize("added", ["block_size_x", "0"])
def test_a_sample_of_a_large_space_votes_first(python_tune, monkeypatch, recwarn, added):
    calls, run = [], tuning.run
    monkeypatch.setattr(tuning, "run", lambda call: calls.append(call) or run(call))
    source = ADD.replace("+ b[i]", f"+ b[i] + {added}").replace("block_size_x", "blockDim.x")
    results, _ = tune_add(
        source,
        params={"block_size_x": range(32, 200), "tile": [1]},
        answer=None,
        strategy="random_sample",
        strategy_options={"max_fevals": 150, "time_limit": 100},
    )
    assert len(tried(results, "tile")) == 150
    sample, whole = calls
    assert (sample.options["budget"], whole.options["budget"]) == (16, 150)
    assert whole.options["time_limit"] < 100
    is_compared = added == "0"
    assert (whole.answers is None) == is_compared
    assert any("were not compared" in str(each.message) for each in recwarn) != is_compared


def test_a_vote_that_fails_leaves_time_for_the_run(python_tune, monkeypatch):
    limits, run = [], tuning.run
    monkeypatch.setattr(
        tuning, "run", lambda call: limits.append(call.options["time_limit"]) or run(call)
    )
    slow_clock = SimpleNamespace(monotonic=lambda: 500 * len(limits))
    monkeypatch.setattr(no_answer, "time", slow_clock)
    with pytest.warns(UserWarning, match="were not compared"):
        results, _ = tune_add(
            ADD.replace("a[i] + b[i]", "0"), answer=None, strategy_options={"time_limit": 100}
        )
    assert limits == [100, 50]
    assert len(tried(results, "tile")) == 4


def test_a_param_that_is_no_list_is_named(python_tune):
    with pytest.raises(cudatune.Error, match="tile"):
        tune_add(params={"block_size_x": [32], "tile": None}, answer=None)


def test_arrays_of_zeros_are_only_timed(python_tune):
    with pytest.warns(UserWarning, match="zero, unchanged or not finite"):
        assert len(tried(tune_add(ADD.replace("a[i] + b[i]", "0"), answer=None)[0], "tile")) == 4


def test_an_array_in_fortrans_order_is_passed_as_it_lies(python_tune):
    source = "__global__ void number(int *x) { x[threadIdx.x] = threadIdx.x; }"
    right = np.arange(32, dtype=np.int32).reshape(4, 8, order="F")
    words = "number", source, 32, [np.zeros_like(right)], {"block_size_x": [32]}
    assert "time" in cudatune.tune_kernel(*words, answer=[right.copy("C")], quiet=True)[0][0]


def test_a_strategys_budget(python_tune):
    budget = {"strategy_options": {"max_fevals": 2}}
    assert len(tune_add(strategy="random_sample", **budget)[0]) == 2
    with pytest.warns(UserWarning, match="stood in for genetic_algorithm"):
        assert len(tune_add(strategy="genetic_algorithm", **budget)[0]) == 2


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("verify", max),
        ("texmem_args", {"t": 1}),
        ("defines", {}),
        ("iterations", 32),
        ("cache", "cache.json"),
        ("observers", [1]),
        ("objective", "GFLOP/s"),
        ("lang", "OpenCL"),
        ("strategy", object),
        ("strategy_options", {"popsize": 5}),
    ],
)
def test_an_option_that_is_not_honoured_is_refused_by_name(name, value):
    with pytest.raises(cudatune.Error, match=f"does not support {name}"):
        tune_add(**{name: value})
