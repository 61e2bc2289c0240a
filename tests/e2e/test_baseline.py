"""The launch in use today: --baseline, and a spec's "baseline"."""

import json

import pytest
from production import EXACT, NEAREST_SIZE, TUNED_CARD, check_look_ups
from tuning import BEST_1D, INDEX, config_path, edit, entry, write_spec

STRIDE = """extern "C" __global__ void twice(float *dst, const float *src, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        dst[i] = 2 * src[i];
}"""
SLOW = f"""#include "wait.cuh"
extern "C" __global__ void twice(float *dst, const float *src, int n) {{
    {INDEX}
    if (i == 0) wait_ns(1000 * WAIT);
    if (i < n) dst[i] = 2 * src[i];
}}"""


def blocks(run):
    return sorted(trial["block"][0] for trial in run["trials"])


def test_the_gain_over_it_is_the_headline(any_tune, tmp_path):
    spec = write_spec(tmp_path, size={"n": 1 << 20 if any_tune.is_real else 1000})
    run = any_tune(spec, "--baseline", 8, "--json").json()
    own, best = run["baseline"], run["best"]
    assert own["block"] == [8, 1, 1] and own["status"] == "ok" and own["samples"] >= 3
    assert run["speedup"] == pytest.approx(own["time_us"] / best["time_us"], rel=1e-3)
    assert run["speedup"] > 1.3 and "baseline" not in entry(tmp_path)

    headline = any_tune(spec, "--baseline", 8).stdout.splitlines()[1]
    assert headline.startswith("The winner is") and "as your launch, 8 grid" in headline


def test_one_from_outside_the_space_stays_out_of_other_runs(tune, tmp_path):
    spec = write_spec(tmp_path, block=[[32, 512]])
    assert tune(spec, "--baseline", 128, "--json").json()["best"]["block"] == BEST_1D
    config_path(tmp_path).unlink()
    again = tune(spec, "--json").json()
    assert again["resumed"] == 2 and blocks(again) == [32, 512] and "baseline" not in again


def test_an_unbeaten_one_wins_under_the_limits_of_the_device_alone(tune, tmp_path):
    spec = write_spec(tmp_path, "k", block=[[32, 512]], restrict=["block_x != 128"])
    assert "Keep your launch, 128 grid 8" in tune(spec, "--baseline", 128).stdout
    won = entry(tmp_path, "k")
    assert won["baseline"] and won["block"] == BEST_1D and not won["any_size"]
    tune("check", "--measure")
    # The spec's own serves where the baseline may not go.
    check_look_ups(tune, {(TUNED_CARD, 1000): (EXACT, 128, 8, 0)})
    check_look_ups(tune, {(TUNED_CARD, 2048): (NEAREST_SIZE, 32, 64, 0)})

    assert not tune(spec, "--json").json()["config_changed"]
    edit(config_path(tmp_path, "k"), '"block": [128, 1, 1]', '"block": [2048, 1, 1]')
    assert "over the limit" in tune("check", expect=1).stdout


def test_a_lead_within_the_noise_does_not_beat_it(tune, tmp_path):
    spec = write_spec(tmp_path, block=[[126, 128]])
    assert tune(spec, "--baseline", 126, "--json").json()["speedup"] == 1
    assert entry(tmp_path)["block"][0] == 126 and entry(tmp_path)["any_size"]


def test_its_own_grid_is_kept_in_the_header(tune, tmp_path):
    spec = write_spec(tmp_path, "k", STRIDE, block=[[512]], reference=None)
    tune(spec, "--baseline", 128, "--baseline-grid", 3)
    check_look_ups(tune, {(TUNED_CARD, 1000): (EXACT, 128, 3, 0)})


@pytest.mark.parametrize(
    "words, status, reason",
    [
        (["--baseline", 128, "--baseline-grid", 7], "wrong", "never written"),
        (["--baseline", 2048], "illegal", "over the limit of 1,024"),
    ],
)
def test_a_wrong_one_is_reported_first(tune, tmp_path, words, status, reason):
    spec = write_spec(tmp_path)
    first = tune(spec, *words).stdout.splitlines()[1]
    assert first.startswith("Your launch") and f"fails ({status})" in first and reason in first
    run = tune(spec, *words, "--json").json()
    assert run["baseline"]["status"] == status and "speedup" not in run
    assert run["best"]["block"] == BEST_1D and run["best"]["grid"][0] == 8


def test_a_beaten_one_is_audited_too(tune, tmp_path):
    code = f"""extern "C" __global__ void twice(float *dst, const float *src, int n) {{
        {INDEX}
        float x = blockDim.x == 48 || i < n ? ((volatile const float *)src)[i] : 0;
        if (i < n) dst[i] = 2 * x;
    }}"""
    spec = write_spec(tmp_path, code=code, reference=None)
    own = tune(spec, "--baseline", 48, "--json").json()["baseline"]
    assert (own["status"], own["stage"]) == ("out_of_bounds", "audit")


def test_a_spec_names_it_and_options_replace_parts(tune, tmp_path):
    own = {"block": ["16 * WAIT"], "grid": ["ceil(n / block_x)"], "params": {"WAIT": 3}}
    keys = {"params": {"WAIT": [1, 2]}, "reference": None}
    spec = write_spec(tmp_path, code=SLOW, baseline=own, **keys)
    run = tune(spec, "--json").json()
    assert run["baseline"]["params"] == {"WAIT": 3} and run["baseline"]["grid"][0] == 21
    run = tune(spec, "--baseline-param", "WAIT=2", "--json").json()
    assert run["baseline"]["params"] == {"WAIT": 2} and run["baseline"]["block"][0] == 32

    write_spec(tmp_path, code=SLOW, **keys)
    tune("check")
    assert "taken to have WAIT=1" in tune(spec, "--baseline", 64).stderr


def test_each_step_of_a_pipeline_has_its_own(tune, tmp_path):
    step = {"kernel": "twice", "threads": ["n"], "block": [[64, 128]]}
    keys = {"kernel": None, "threads": None, "block": None, "steps": [step, step]}
    keys["reference"] = {"kernel": "twice_reference", "threads": ["n"]}
    spec = write_spec(tmp_path, baseline={"steps": [{"block": [8]}, {"block": [16]}]}, **keys)
    for words, expected in ([], [8, 16]), (["--baseline", 4, "--baseline", 2], [4, 2]):
        run = tune(spec, *words, "--json").json()
        assert [each["block"][0] for each in run["baseline"]["steps"]] == expected
        assert [each["block"][0] for each in run["best"]["steps"]] == [128, 128]


@pytest.mark.parametrize(
    "keys, words, message",
    [
        ({}, ["--baseline", "16x"], "--baseline takes one to three positive numbers"),
        ({}, ["--baseline-grid", 4], "it needs a block"),
        ({}, ["--baseline", 8, "--baseline-cluster", 2], "the spec has none"),
        ({}, ["--baseline-param", "T=1"], "has no param 'T'"),
        ({"params": {"T": [1]}}, ["--baseline-param", "T=wide"], "it is a string"),
        ({"grid": [[8, 32]]}, ["--baseline", 128], "needs --baseline-grid"),
        ({"baseline": [16, 16]}, [], "baseline: must be an object"),
        ({"baseline": {"blocks": [16]}}, [], "blocks"),
        ({"baseline": {"block": ["n - 1000"]}}, [], "no GPU can launch"),
    ],
)
def test_what_is_refused(tune, tmp_path, keys, words, message):
    assert message in tune(write_spec(tmp_path, **keys), *words, expect=2).stderr
    assert not config_path(tmp_path).exists()


def test_no_listed_grid_is_called_the_textbook_shape(tune, tmp_path):
    keys = {"block": None, "threads": None, "grid": [[1, 4]], "reference": None}
    spec = write_spec(tmp_path, code=STRIDE, restrict=["block_x % 128 == 0"], **keys)
    text = tune(spec).stdout
    assert "textbook" not in text and "128 grid 1" in text and "128 grid 4" in text
    assert "textbook" not in json.loads(tune(spec, "--json").stdout)


def test_a_value_that_the_spec_does_not_list_counts_for_staleness(tune, tmp_path):
    code = f"""__device__ float listed(float x) {{ return x + x; }}
    __device__ float own(float x) {{ return 2 * x; }}
    extern "C" __global__ void twice(float *dst, const float *src, int n) {{
        {INDEX}
        if (i < n) dst[i] = WAY(src[i]);
    }}"""
    spec = write_spec(tmp_path, code=code, params={"WAY": ["listed"]}, reference=None)
    tune(spec, "--baseline", 128, "--baseline-param", "WAY=own")
    assert entry(tmp_path)["params"] == {"WAY": "own"}
    tune("check")
    edit(tmp_path / "twice.cu", "2 * x", "3 * x")
    assert "stale" in tune("check", expect=1).stdout


def test_its_field_in_the_header_holds_such_a_value(tune, tmp_path):
    spec = write_spec(
        tmp_path, code=STRIDE + "\nlong long p = P;", params={"P": [1]}, reference=None
    )
    tune(spec, "--baseline", 128, "--baseline-param", "P=5000000000")
    assert "long long P;" in tune("header", spec, "--no-embed").stdout
