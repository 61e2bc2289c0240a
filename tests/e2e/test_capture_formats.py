"""A capture that an H100 made, and its config, open in every later version."""

import shutil

import pytest
from runner import ROOT

KEPT = ROOT / "tests" / "formats"
NAME = "nested_advance_11ba28"  # tests/programs/nested.cu, with 256 elements
CAPTURE = f"captures/nested/{NAME}"


@pytest.fixture(autouse=True)
def stored_files(tmp_path):
    shutil.copytree(KEPT / "capture-1", tmp_path / CAPTURE)
    (tmp_path / "configs").mkdir()
    shutil.copy(KEPT / "config-1-capture.json", tmp_path / "configs" / f"{NAME}.json")


def test_its_config_is_fresh_and_gives_a_header(real_tune):
    assert real_tune("check", CAPTURE).stdout.endswith("\n1 ok\n")
    assert f"{NAME}_config(" in real_tune("header", CAPTURE).stdout


@pytest.mark.gpu
def test_it_replays(gpu_tune):
    if gpu_tune("device", "--json").json()["arch"] != "sm_90":
        pytest.skip("its machine code is for sm_90")
    result = gpu_tune("try", CAPTURE, "--block", 64, "--grid", 4, "--json").json()
    assert result["best"]["status"] == "ok"
