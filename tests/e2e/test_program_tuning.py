"""`tune -- PROGRAM` on programs that fool a tuner which compares only bytes."""

import pytest
from whole_programs import Program, by_name, threads


def test_pointers_in_memory_a_constant_and_a_changing_scalar(any_tune):
    program = Program(any_tune, "nested")
    [line] = program.kernels()
    assert (line["launches"], line["share"]) == (2 * program.launches, 1)
    assert line["speedup"] > 1.1
    assert program.summary["tuned_gpu_time_us"] < program.summary["gpu_time_us"]
    assert len({launch["parameters"] for launch in program.capture_of(line)["launches"]}) == 3
    assert program.apply() == (2 * program.launches, 0)


def test_no_shape_overshoots_into_a_neighbouring_array(any_tune):
    program = Program(any_tune, "unguarded")
    large, small = sorted(program.kernels(), key=lambda line: -line["size"]["x"])
    assert large["speedup"] > 1.1
    for line in large, small:
        assert threads(line["best"]) == threads(line["baseline"])
    assert program.apply().rewritten >= program.launches


def test_a_graphs_kernels_are_tuned_and_applied_within_it(any_tune):
    program = Program(any_tune, "graph")
    lines = by_name(program.kernels())
    assert lines["decay"]["speedup"] > 1.1 and lines["mirror"]["speedup"] > 1.1
    [first], [second] = (
        program.capture_of(lines[name])["launches"] for name in ("decay", "mirror")
    )
    assert second["regions"][1]["before"] == first["regions"][0]["after"]
    assert program.apply() == (2 * program.launches, 0)


def test_a_launch_that_changes_nothing_is_tuned_all_the_same(any_tune):
    program = Program(any_tune, "already_there")
    [line] = program.kernels()
    [launch] = program.capture_of(line)["launches"]
    assert all(region["before"] == region["after"] for region in launch["regions"])
    assert line["speedup"] > 1 and threads(line["best"]) >= threads(line["baseline"])
    assert program.apply() == (program.launches, 0)


# On the stand-in, the fastest block is then one that covers less with the same grid.
@pytest.mark.parametrize("name", ["minimum", "already_there"])
def test_the_same_bytes_from_less_work_do_not_win(any_tune, name):
    program = Program(any_tune, name)
    [line] = program.kernels(env={"STANDIN_BEST_BLOCK": "32"})
    assert threads(line["best"]) >= threads(line["baseline"])
    assert any("other bytes than the program's" in row.get("reason", "") for row in line["trials"])
    program.apply()


def test_rounding_needs_leave(any_tune):
    program = Program(any_tune, "rounding")
    summary = program.check_unchanged().stdout
    assert "nothing to gain" in summary and "tune --allow-rounding -- " in summary
    assert program.apply().rewritten == 0

    [line] = program.kernels("--allow-rounding")
    block = line["best"]["block"][0]
    assert block in (64, 128, 256, 512, 1024) and line["best"]["shared"] == 4 * block
    assert '"allows_rounding": true' in (any_tune.folder / line["config"]).read_text()


def test_a_kernel_whose_rounding_changes_keeps_its_launch(any_tune):
    program = Program(any_tune, "float_atomics")
    for _ in "first", "resumed":
        [line] = program.kernels()
        assert line["speedup"] == 1 and line["best"]["block"] == line["baseline"]["block"]
        assert any("its rounding changes" in warning for warning in line["warnings"])
    assert program.apply().rewritten == 0
    any_tune("check", line["capture"], "--measure")
    if not any_tune.is_real:  # on a card, the atomics take most of the time in any shape
        [tolerant] = program.kernels("--allow-rounding")
        assert line["with_rounding"]["block"] == tolerant["best"]["block"] != [32, 1, 1]


def test_what_cannot_be_tuned_says_why(any_tune):
    program = Program(any_tune, "untunable")
    lines = by_name(program.kernels("--top", 4))
    assert "calls printf" in lines["talk"]["skipped"]
    assert "reads a texture" in lines["sample"]["skipped"]
    assert "not deterministic" in lines["stamp"]["skipped"]
    fixed = lines["tile"]
    assert fixed["speedup"] == 1 and len(fixed["trials"]) <= 12 < fixed["legal"]
    assert program.apply().rewritten == 0


def test_a_cluster_is_kept_if_the_code_has_it(any_tune):
    lines = by_name(Program(any_tune, "clusters").kernels("--no-confirm", "--top", 2))
    assert lines["compiled"]["speedup"] > 1.1 and lines["compiled"]["best"]["grid"][0] % 2 == 0
    assert lines["attributed"]["skipped"] == "its cluster is set as an attribute of the function"
