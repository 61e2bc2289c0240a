"""A release's specs open in every later one, and the configs that it wrote stay fresh."""

import shutil

import pytest
from runner import ROOT


@pytest.mark.parametrize("name", ["conv2d", "add_then_increment"])
def test_a_released_config_is_fresh_until_its_source_changes(real_tune, tmp_path, name):
    shutil.copytree(ROOT / "tests" / "formats" / "spec-1", tmp_path, dirs_exist_ok=True)
    spec = f"kernels/{name}.json"
    assert real_tune("check", spec).stdout.endswith("\n1 ok\n")
    assert f"{name}_config(" in real_tune("header", spec).stdout

    source = tmp_path / "kernels" / f"{name}.cu"
    source.write_text(source.read_text().replace("threadIdx.x", "threadIdx.y"))
    assert "stale" in real_tune("check", spec, expect=1).stdout
