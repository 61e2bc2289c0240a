"""`--size A..B`."""

import json
import random
import shutil
import signal
from fractions import Fraction
from math import prod

import pytest
from browser import Browser
from fixes import failures, paste
from production import (
    EXACT,
    NEAREST_SIZE,
    NONE,
    OTHER_DEVICE,
    TUNED_CARD,
    A,
    check_look_ups,
    commit,
    look_up,
    run,
    write_kernel,
)
from production import entry as made_up_entry
from production import shape as made_up_shape
from runner import ROOT
from toolkit import TOOLKIT
from tuning import INDEX, Log, config_path, edit, entries, entry, journals, wait_until, write_spec


def kernel(wait, right="true"):
    return f"""#include "wait.cuh"
extern "C" __global__ void twice(float *dst, const float *src, int n) {{
    {INDEX}
    if (i == 0) wait_ns({wait});
    if (i < n) dst[i] = ({right}) ? 2 * src[i] : 0;
}}
extern "C" __global__ void twice_reference(float *dst, const float *src, int n) {{
    {INDEX}
    if (i < n) dst[i] = src[i] + src[i];
}}"""


# 64 threads suit sizes below 150, and 256 the rest; 128 is never far behind.
BY_SIZE = "blockDim.x == (n < 150 ? 64 : 256) ? 0 : blockDim.x == 128 ? 8000 : 40000"
RANGE = ("--size", "100..240")


def spec_by_size(folder, right="true", **keys):
    return write_spec(folder, "k", kernel(BY_SIZE, right), **keys)


def test_each_part_gets_its_best(any_tune, tmp_path):
    result = any_tune(spec_by_size(tmp_path), *RANGE, "--baseline", 128, "--json").json()
    assert (
        result["range"] == {"n": [100, 240]} and result["configs"] <= 3 and result["speedup"] > 1.5
    )
    assert len(result["checks"]) == 16 and result["regret"]["mean"] < 0.5
    card = f'"{result["device"]}", 90, 132'
    expected = {(card, n): (NEAREST_SIZE, 64, -(-n // 64), 0) for n in [1, 100, 128, 145]}
    expected |= {(card, n): (NEAREST_SIZE, 256, -(-n // 256), 0) for n in [155, 240, 9000]}
    check_look_ups(any_tune, expected | {(A, 200): (OTHER_DEVICE, 256, 1, 0)})
    any_tune("check", "--measure", "--size", 177)
    any_tune("check", "--size", 241, expect=1)


def test_the_regret_is_from_sizes_that_the_choice_did_not_use(tune, tmp_path):
    result = tune(spec_by_size(tmp_path), *RANGE, "--max-configs", 1, "--json").json()
    assert [each["block"][0] for each in result["choices"]] == [128]
    regrets = [check["time_us"] / check["best_us"] - 1 for check in result["checks"]]
    assert result["regret"] == pytest.approx(
        {"mean": sum(regrets) / 16, "worst": max(regrets)}, 0.01
    )
    assert min(regrets) > 1
    assert (
        result["sizes_timed"] + 16 <= 141 and len({c["size"]["n"] for c in result["checks"]}) == 16
    )


def test_a_second_run_resumes_and_a_third_changes_nothing(tune, tmp_path):
    spec = spec_by_size(tmp_path)
    interrupted = tune.start(spec, *RANGE)
    wait_until(lambda: len(journals(tmp_path)) > 20)
    interrupted.send_signal(signal.SIGINT)
    assert "the same command resumes" in tune.finish(interrupted, expect=130).stderr
    assert not config_path(tmp_path, "k").exists()
    kept = {path: path.read_text() for path in journals(tmp_path)}

    assert "(updated)" in tune(spec, *RANGE).stdout
    assert all(path.read_text().startswith(text) for path, text in kept.items())
    assert not list(tmp_path.rglob("*.old-*"))
    assert "(unchanged)" in tune(spec, *RANGE).stdout


def test_the_incumbent_stays_unless_it_is_clearly_beaten(tune, tmp_path):
    spec = write_spec(tmp_path, block=[[32, 126, 128]])
    for best, committed in (126, 126), (128, 126), (32, 32):
        tune(spec, "--size", "1..40", "--fresh", env={"STANDIN_BEST_BLOCK": best})
        assert entry(tmp_path)["block"][0] == committed


def test_the_corners_are_verified(tune, tmp_path):
    code = kernel(0, right="blockDim.x != 128 || n != 2003")
    spec = write_spec(tmp_path, code=code, block=[[64, 128]])
    result = tune(spec, "--size", "2003..6001", "--json").json()
    assert [each["block"][0] for each in result["choices"]] == [64]


def test_one_that_is_wrong_anywhere_is_left_out(tune, tmp_path):
    spec = spec_by_size(tmp_path, right="blockDim.x != 64 || n % 7 != 3")
    result = tune(spec, *RANGE, "--json").json()
    assert sorted(each["block"][0] for each in result["choices"]) == [128, 256]
    assert "left out, such as 64 at n=" in result["warnings"][0]


def test_one_that_fails_the_audit_is_left_out(tune, tmp_path):
    spec = spec_by_size(tmp_path, right="blockDim.x != 256 || n > 3")
    result = tune(spec, *RANGE, "--json").json()
    assert sorted(each["block"][0] for each in result["choices"]) == [64, 128]


def test_nothing_is_committed_if_all_are_wrong_somewhere(tune, tmp_path):
    said = tune(spec_by_size(tmp_path, right="n != 100"), *RANGE, expect=1).stderr
    assert "at n=100" in said and '"restrict"' in said
    assert not config_path(tmp_path, "k").exists()


def test_restrictions_choose_the_sizes_and_the_fallbacks(tune, tmp_path):
    spec = write_spec(tmp_path, "k", block=[[128, 8]], restrict=["n % block_x == 0"])
    result = tune(spec, "--size", "100..1100", "--json").json()
    assert all(int(path.stem) % 8 == 0 for path in journals(tmp_path))
    assert 0 < len(result["no_launch"]["sizes"]) < result["no_launch"]["asked"]
    expected = {
        (TUNED_CARD, 640): (NEAREST_SIZE, 128, 5, 0),
        (TUNED_CARD, 648): (NEAREST_SIZE, 8, 81, 0),
        (TUNED_CARD, 649): (NONE, 0, 0, 0),
    }
    check_look_ups(tune, expected)


def test_each_variant_is_compiled_once_and_few_are_embedded(tune, tmp_path):
    code = kernel("WAY == (n < 150 ? 1 : 2) ? 0 : 20000")
    spec = write_spec(tmp_path, "k", code, block=[[64, 128]], params={"WAY": [1, 2, 3, 4]})
    tune.use_own_cache()
    log = Log(tune)
    result = tune(spec, *RANGE, "--json").json()
    assert len(log.events("compile")) <= 5  # with the reference
    assert sorted(each["params"]["WAY"] for each in result["choices"]) == [1, 2]
    assert look_up(tune, [(TUNED_CARD, 200)]) == [(NEAREST_SIZE, 128, 2, 0)]


def test_a_range_and_a_size_share_a_config(tune, tmp_path):
    spec = spec_by_size(tmp_path)
    tune(spec, *RANGE, "--max-configs", 1)
    tune(spec, "--size", entry(tmp_path, "k")["size"]["n"])
    own = next(each for each in entries(tmp_path, "k") if "range" not in each)
    n, block = own["size"]["n"], own["block"][0]
    assert block != 128
    expected = {(TUNED_CARD, n): (EXACT, block, own["grid"][0], 0)}
    check_look_ups(tune, expected | {(TUNED_CARD, 129): (NEAREST_SIZE, 128, 2, 0)})

    edit(tmp_path / "k.cu", "2 * src", "2.f * src")
    assert "k n=100..240 on" in tune("check", expect=1).stdout
    for failure in failures(tune):
        paste(tune, failure["mend"])
    tune("check")
    assert len(entries(tmp_path, "k")) == 2


def test_two_dimensions_and_their_report(tune, tmp_path):
    code = kernel("blockDim.x == (n < 60 ? 32 : 128) ? 0 : 20000")
    args = json.loads((tmp_path / write_spec(tmp_path)).read_text())["args"]
    args = json.loads(json.dumps(args).replace('"count": "n"', '"count": "r * c"'))
    args[2]["value"] = "r * c"
    keys = {"size": {"r": 8, "c": 8}, "args": args, "threads": ["r * c"], "block": [[32, 128]]}
    spec = write_spec(tmp_path, "k", code, **keys)
    result = tune(spec, "--size", "r=2..12", "--size", "c=4..15", "--baseline", 32, "--json").json()
    found = look_up(tune, [(TUNED_CARD, 3, 9), (TUNED_CARD, 10, 4), (TUNED_CARD, 10, 10)])
    assert [block for _, block, *_ in found] == [32, 32, 128]

    tune("report", result["record"], "-o", "range.html")
    browser = Browser(tmp_path / "chromium")
    try:
        browser.open(tmp_path / "range.html")
        assert browser.texts("h1") == ["k r=2..12 c=4..15"]
        assert browser.texts(".fact p:first-child")[:2] == ["Over your launch", "Mean regret"]
        assert sorted(browser.texts("#choice .key span")) == ["128", "32"]
        assert browser.texts("#regret .axis-title") == ["r", "regret", "c", "regret"]
    finally:
        browser.close()

    edit(tmp_path / result["record"], '"use":[1]', '"use":[2]')
    assert "is damaged" in tune("report", result["record"], "-o", "range.html", expect=2).stderr
    assert "neither a journal" in tune("report", spec, "-o", "range.html", expect=2).stderr


@pytest.mark.parametrize("sizes, checks", [("7..7", 0), ("7..9", 1)])
def test_a_short_range(tune, tmp_path, sizes, checks):
    result = tune(write_spec(tmp_path), "--size", sizes, "--json").json()
    assert result["configs"] == 1 and len(result["checks"]) == checks
    assert (result["regret"] is None) == (checks == 0)
    tune("report", result["record"], "-o", "range.html")


@pytest.mark.parametrize(
    "words, message",
    [
        (["--size", "9..3"], "from the lesser size to the greater"),
        (["--size", "0..3"], "at least 1"),
        (["--size", "64.."], "not a whole number"),
        (["--size", "1..2,5..9"], "a list or one range"),
        (["--size", "1..1,100"], "write no comma"),
        (["--size", "1..9", "--shard", "0/2"], "cannot be tuned with --shard"),
        (["--size", "1..9", "--objective", "energy"], "cannot be tuned with --objective"),
        (["--size", 9, "--max-configs", 2], "is for a range"),
    ],
)
def test_what_is_refused(tune, tmp_path, words, message):
    assert message in tune(write_spec(tmp_path), *words, expect=2).stderr


def test_a_list_ends_with_one_table(tune, tmp_path):
    lines = tune(spec_by_size(tmp_path), "--size", "100,200", "--baseline", 128).stdout.splitlines()
    assert lines[-3].split()[:3] == ["size", "device", "winner"]
    assert [line.split()[0] for line in lines[-2:]] == ["n=100", "n=200"]
    assert " 64 " in lines[-2] and " 256 " in lines[-1] and lines[-1].endswith("x")


def test_the_look_up_finds_the_nearest_of_many_sizes(tune):
    draw = random.Random(3)
    sizes = sorted(
        {tuple(2 ** draw.randrange(9) * draw.choice([1, 3]) for _ in "abc") for _ in range(300)}
    )
    tuned = [
        made_up_entry(dict(zip("abc", size, strict=True)), made_up_shape([1 + i], [1]))
        for i, size in enumerate(sizes)
    ]
    args = [{"name": "out", "type": "float", "count": 1, "role": "out"}]
    commit(
        tune, write_kernel(tune.folder, size=dict.fromkeys("abc", 1), args=args, threads=[1]), tuned
    )

    def answer(asked):
        def ratio(size):
            return prod(Fraction(max(pair), min(pair)) for pair in zip(size, asked, strict=True))

        nearest = min(reversed(sizes), key=ratio)
        return EXACT if nearest == asked else NEAREST_SIZE, 1 + sizes.index(nearest), 1, 0

    queries = [
        tuple(draw.choice([2 ** draw.randrange(12), draw.randrange(1, 900)]) for _ in "abc")
        for _ in range(300)
    ]
    check_look_ups(tune, {(A, *asked): answer(asked) for asked in queries + sizes[::20]})


def test_the_example_is_tuned_over_a_range_and_includes_its_own_header(any_tune, tmp_path):
    shutil.copytree(ROOT / "examples/products", tmp_path, dirs_exist_ok=True)
    words = ["make", "gemv", f"TUNE={any_tune.program}", f"CUDA_HOME={TOOLKIT}", "BUILD=out"]
    words += ["GEMV_SIZES=2..3x65..66"]
    env = {name: value for name, value in any_tune.env.items() if value is not None}
    assert "Regret" in run(*words, cwd=tmp_path, env=env)
    assert "Nothing to be done" in run(*words, cwd=tmp_path, env=env)
    if any_tune.is_real:
        assert run("out/gemv", cwd=tmp_path).count("answer: right") == 6
