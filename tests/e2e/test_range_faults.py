"""A range holds only launches that are right across it, when it is tuned and afterwards."""

import pytest
from fixes import failures
from tuning import INDEX, buffer, config_path, edit, entry, output, scalar, write_spec

WAYS = {"params": {"WAY": [1, 2]}, "block": [[128]]}
RANGE = ("--size", "100..180")


def source(body, more=""):
    """WAY 1 is the fastest."""
    return f"""#include "wait.cuh"
extern "C" __global__ void twice(float *dst, const float *src, int n{more}) {{
    {INDEX}
    if (i == 0) wait_ns(5000 * (WAY - 1));
    {body}
}}
extern "C" __global__ void twice_reference(float *dst, const float *src, int n{more}) {{
    {INDEX}
    if (i < n) dst[i] = src[i] + src[i];
}}"""


RIGHT = "if (i < n) dst[i] = 2 * src[i];"
RACES_WHEN_LONG = """__shared__ volatile float tile[1024];
#ifdef __STANDIN__
    if (WAY == 1 && n > 500) standin_report_race();
#endif
    tile[threadIdx.x] = i < n ? src[i] : 0;
    __syncthreads();
    if (i < n) dst[i] = 2 * tile[threadIdx.x];"""


def ways(result):
    return {each["params"]["WAY"] for each in result["choices"]}


def test_each_is_audited_at_the_greatest_size_that_it_serves(tune, tmp_path):
    spec = write_spec(tmp_path, code=source(RACES_WHEN_LONG), restrict=["n % 8 == 0"], **WAYS)
    assert ways(tune(spec, "--size", "8..1024", "--json").json()) == {2}


def test_the_incumbent_is_audited_again(tune, tmp_path):
    spec = write_spec(tmp_path, code=source(RACES_WHEN_LONG), **WAYS)
    assert ways(tune(spec, "--size", "600..620", "--no-race-check", "--json").json()) == {1}
    assert ways(tune(spec, "--size", "600..620", "--json").json()) == {2}
    assert entry(tmp_path)["params"] == {"WAY": 2} and entry(tmp_path)["races"] == "checked"


def test_with_no_reference_others_vote_at_every_size(tune, tmp_path):
    code = source("if (i < n) dst[i] = (WAY == 1 && n == 2003 ? 3 : 2) * src[i];")
    spec = write_spec(tmp_path, code=code, params={"WAY": [1, 2, 3]}, block=[[128]], reference=None)
    result = tune(spec, "--size", "2003..6001", "--json").json()
    assert ways(result) == {2} and "WAY=1 at n=2003" in result["warnings"][0]


def test_one_that_cleans_up_is_preferred(tune, tmp_path):
    body = """int earlier = i == 0 ? atomicAdd(count, 1) : 0;
    if (i == 0 && WAY == 2) *count = 0;
    if (i < n) dst[i] = 2 * src[i] + earlier;"""
    args = [output("dst"), buffer("src"), scalar("n")]
    args.append(buffer("count", "int", 1, role="scratch", fill=0))
    spec = write_spec(tmp_path, code=source(body, ", int *count"), args=args, **WAYS)
    assert ways(tune(spec, *RANGE, "--json").json()) == {2}
    assert "refill" not in entry(tmp_path)


@pytest.mark.parametrize("wrong_at", ["n == 180", "n % 5 == 1 && n > 140 && n < 175"])
def test_check_verifies_across_the_range(tune, tmp_path, wrong_at):
    tune(write_spec(tmp_path, code=source(RIGHT), **WAYS), *RANGE, "--max-configs", 3)
    edit(tmp_path / "twice.cu", "2 * src", "2.f * src")
    assert "--size 100..180 --max-configs 3" in failures(tune)[0]["mend"]
    assert "refreshed" in tune("check", "--refresh").stdout

    edit(tmp_path / "twice.cu", "2.f * src", f"({wrong_at} ? 3 : 2) * src")
    before = config_path(tmp_path).read_text()
    assert "failed" in tune("check", "--refresh", expect=1).stdout
    assert config_path(tmp_path).read_text() == before


def test_check_asks_for_a_launch_at_a_size(tune, tmp_path):
    tune(write_spec(tmp_path, restrict=["n % 8 == 0"]), *RANGE)
    tune("check", "--size", 160)
    assert "missing" in tune("check", "--size", 161, expect=1).stdout


def test_an_edit_restarts_the_journals_quietly(tune, tmp_path):
    spec = write_spec(tmp_path)
    tune(spec, *RANGE)
    edit(tmp_path / "twice.cu", "2 * src", "2.f * src")
    assert "starts again" not in tune(spec, *RANGE).stderr
    assert not list(tmp_path.rglob("*.old-*"))


def test_a_baseline_from_outside_the_space_can_win(tune, tmp_path):
    spec = write_spec(tmp_path, block=[[512]])
    assert tune(spec, *RANGE, "--baseline", 128, "--json").json()["speedup"] == 1
    assert entry(tmp_path)["block"][0] == 128 and entry(tmp_path)["baseline"]
    tune("check", "--measure")


def test_a_wrong_baseline_is_reported_first(tune, tmp_path):
    spec = write_spec(tmp_path, code=source(RACES_WHEN_LONG), **WAYS)
    words = ["--param", "WAY=2", "--size", "600..641", "--baseline-param"]
    short = tune(spec, *words, "WAY=2", "--baseline-grid", 5).stdout.splitlines()[1]
    assert short.startswith("Your launch fails at n=641") and "never written" in short
    racy = tune(spec, *words, "WAY=1", "--json").json()
    assert "a race" in racy["baseline_failure"] and "speedup" not in racy
