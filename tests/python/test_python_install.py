"""The package, as pip installs it into a new environment."""

import json
import os
import shutil
import subprocess
import sys
import tarfile

import pytest
from checkouts import make_repository
from runner import ROOT
from toolkit import TOOLKIT

import build_backend

TUNING = f"""import sys; sys.path += [{str(ROOT / "tests")!r}, {str(ROOT / "tests/python")!r}]
from calls import *
assert "site-packages" in cudatune.__file__
print(tune_saxpy().best.block)"""


def run(*words, **options):
    done = subprocess.run([*map(str, words)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def new_environment(folder, requirement):
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/pip", "install", "-q", requirement)
    return folder


def check_captures(environment, folder):
    program = ["env", f"LD_LIBRARY_PATH={ROOT}/build/standin/lib"]
    program.append(ROOT / "build/programs/standin/nested")
    output = run(environment / "bin/tune", "capture", "--json", "--", *program, cwd=folder)
    assert (folder / json.loads(output.splitlines()[0])["capture"] / "capture.json").exists()


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "--no-index", ROOT, "-w", folder)
    [wheel] = folder.glob("cudatune-*-py3-none-linux_*.whl")
    return new_environment(folder / "my environment", wheel)


def test_the_wheel_needs_only_numpy_and_tunes(installed, python_tune):
    listed = json.loads(run(installed / "bin/pip", "list", "--format=json"))
    assert {each["name"] for each in listed} - {"pip", "setuptools"} == {"cudatune", "numpy"}
    assert run(installed / "bin/python", "-c", TUNING) == "(128, 1, 1)\n"


def test_its_own_program_is_the_default(installed, tmp_path):
    env = os.environ | {"CUDA_VISIBLE_DEVICES": "", "XDG_CACHE_HOME": str(tmp_path)}
    said = subprocess.run([installed / "bin/python", "-c", TUNING], env=env, capture_output=True)
    assert b"cudatune.errors.NoGpu" in said.stderr
    check_captures(installed, tmp_path)


def test_a_program_under_the_command_gets_the_usual_signals(installed, tmp_path):
    ignored = ["grep", "SigIgn", "/proc/self/status"]
    assert run(installed / "bin/tune", "capture", "--", *ignored, cwd=tmp_path).startswith(
        run(*ignored)
    )


@pytest.mark.parametrize("layout", [("cu13", "cu13"), ("cuda_nvrtc", "cuda_runtime")])
def test_with_no_toolkit_it_compiles_with_nvidias_packages(installed, python_tune, layout):
    if subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
        pytest.skip("hiding the toolkit needs a mount namespace")
    folder = python_tune.folder
    run(installed / "bin/python", "-c", TUNING + "\ntune_saxpy().write_config()")
    [libraries] = {path.resolve().parent for path in TOOLKIT.glob("**/libnvrtc-builtins.so*")}
    [headers] = {path.resolve().parent for path in TOOLKIT.glob("**/include/cuda_fp16.h")}
    places = [folder / "nvidia" / layout[0] / "lib", folder / "nvidia" / layout[1] / "include"]
    for place in places:
        place.mkdir(parents=True)
    script = 'mount -B "$1" "$2"; mount -B "$3" "$4"; mount -t tmpfs none "$5"; shift 5; exec "$@"'
    words = ["unshare", "-rm", "sh", "-ec", script, "sh", libraries, places[0], headers, places[1]]
    words += [TOOLKIT, installed / "bin/tune", "header", "configs/specs/saxpy.json", "--embed"]
    env = {"PATH": "/usr/bin:/bin:/usr/sbin", "XDG_CACHE_HOME": str(folder / "other cache")}
    assert b"no CUDA Toolkit" in subprocess.run(words, env=env, capture_output=True).stderr
    assert "saxpy_launch(" in run(*words, env=env | {"PYTHONPATH": str(folder)})


def test_from_a_git_url_with_the_checkout_deleted(tmp_path, monkeypatch):
    with tarfile.open(tmp_path / build_backend.build_sdist(str(tmp_path))) as archive:
        archive.extractall(tmp_path)
    checkout = tmp_path / build_backend.STEM
    make_repository(checkout)
    monkeypatch.setenv("CFLAGS", "-O0")
    environment = new_environment(tmp_path / "environment", f"git+{checkout.as_uri()}")
    shutil.rmtree(checkout)
    assert "matmul" in run(environment / "bin/tune", "list")
    check_captures(environment, tmp_path)
