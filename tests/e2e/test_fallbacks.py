"""Launches for the sizes that the winner cannot serve."""

import json

from production import EXACT, NEAREST_SIZE, NONE, TUNED_CARD, check_look_ups
from tuning import INDEX, config_path, edit, entry, write_spec

WHOLE_BLOCKS = {"size": {"n": 1920}, "restrict": ["n % block_x == 0"]}
PAIRS = f"""#include "wait.cuh"
extern "C" __global__ void twice(float *dst, const float *src, int n) {{
    {INDEX}
    if (i == 0) wait_ns(5000 * SLOWNESS);
    if (i < (SLOWNESS < 2 ? n / 2 * 2 : n)) dst[i] = 2 * src[i];
}}
extern "C" __global__ void twice_reference(float *dst, const float *src, int n) {{
    {INDEX}
    if (i < n) dst[i] = src[i] + src[i];
}}"""


def test_the_fastest_that_may_be_launched_serves(tune, tmp_path):
    spec = write_spec(tmp_path, "k", block=[[128, 64, 32, 16, 8, 96]], **WHOLE_BLOCKS)
    run = tune(spec, "--json").json()
    # The last is the one that leaves the fewest sizes.
    assert [each["block"][0] for each in run["fallbacks"]] == [96, 64, 8]
    assert {"n": 1921} in run["no_launch"]["sizes"] and "n % block_x" in run["no_launch"]["reason"]
    expected = {
        (TUNED_CARD, 1920): (EXACT, 128, 15, 0),
        (TUNED_CARD, 3840): (NEAREST_SIZE, 128, 30, 0),
        (TUNED_CARD, 960): (NEAREST_SIZE, 96, 10, 0),
        (TUNED_CARD, 1984): (NEAREST_SIZE, 64, 31, 0),
        (TUNED_CARD, 1000): (NEAREST_SIZE, 8, 125, 0),
        (TUNED_CARD, 1001): (NONE, 0, 0, 0),
    }
    check_look_ups(tune, expected)
    check_look_ups(tune, expected, "--embed")

    text = tune(spec).stdout
    assert "Fallback   96" in text and "No launch  at" in text and "(unchanged)" in text


def test_a_winner_that_serves_every_size_has_none(tune, tmp_path):
    run = tune(write_spec(tmp_path), "--json").json()
    assert not {"fallbacks", "no_launch"} & {*run} and "alternatives" not in entry(tmp_path)


def test_one_that_is_wrong_at_other_sizes_is_no_fallback(any_tune, tmp_path):
    spec = write_spec(tmp_path, code=PAIRS, block=[[64, 128]], params={"SLOWNESS": [0, 1, 2]})
    run = any_tune(spec, "--json").json()
    assert run["best"]["params"] == {"SLOWNESS": 0} and not run["any_size"]
    [fallback] = entry(tmp_path)["alternatives"]
    assert fallback["params"] == {"SLOWNESS": 2} and fallback["any_size"]
    assert "no_launch" not in run


def test_one_that_the_search_passed_over_is_tried(tune, tmp_path):
    spec = write_spec(tmp_path, block=[[128, 1]], **WHOLE_BLOCKS)
    run = tune(spec, "--strategy", "exhaustive", "--time-limit", 0.001, "--json").json()
    assert "no_launch" not in run


def test_check_looks_at_each(tune, tmp_path):
    spec = write_spec(tmp_path, block=[[128, 8]], **WHOLE_BLOCKS)
    tune(spec)
    edit(tmp_path / "twice.cu", "if (i < n) dst[i] = 2 *", "if (i < n) dst[i] = 2.0f *")
    assert "refreshed" in tune("check", "--refresh").stdout
    assert entry(tmp_path)["alternatives"][0]["block"][0] == 8

    edit(tmp_path / "twice.cu", "2.0f *", "(blockDim.x == 8 ? 3 : 2) *")
    before = config_path(tmp_path).read_text()
    assert "alternatives[0]: wrong" in tune("check", "--refresh", expect=1).stdout
    assert config_path(tmp_path).read_text() == before

    tune(spec)
    assert "alternatives" not in entry(tmp_path)


def test_an_edited_one_is_illegal_and_a_damaged_one_is_named(tune, tmp_path):
    tune(write_spec(tmp_path, block=[[128, 8]], **WHOLE_BLOCKS))
    path = config_path(tmp_path)
    edit(path, '"grid": [240, 1, 1]', '"grid": [239, 1, 1]')
    assert "alternatives[0]: its grid is 239" in tune("check", expect=1).stdout
    tune("header", "twice.json", expect=1)
    config = json.loads(path.read_text())
    config["entries"][0]["alternatives"] = [7]
    path.write_text(json.dumps(config))
    assert "alternatives[0]: must be an object" in tune("check", expect=2).stderr


def test_a_compile_that_does_not_finish_costs_only_the_fallback(tune, tmp_path):
    keys = {"params": {"SLOWNESS": [2, 3]}, "restrict": ["SLOWNESS == 3 or n % 8 == 0"]}
    spec = write_spec(tmp_path, code=PAIRS, block=[[128]], **keys)
    tune.use_own_cache()
    run = tune(spec, "--json", env={"STANDIN_COMPILER_CRASHES": "SLOWNESS 3"}).json()
    assert entry(tmp_path)["params"] == {"SLOWNESS": 2} and {"n": 1001} in run["no_launch"]["sizes"]
