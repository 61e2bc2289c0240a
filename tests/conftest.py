"""Fixtures that run `tune` in `tmp_path`; docs/testing.md describes them."""

import os
import subprocess

import pytest
from runner import REAL, ROOT, STANDIN, Tune


@pytest.fixture(scope="session")
def session_folder(tmp_path_factory):
    """One folder for the whole session, which parallel workers share."""
    base = tmp_path_factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


@pytest.fixture(scope="session")
def card():
    found = subprocess.run([REAL, "device"], capture_output=True, text=True)
    if found.returncode != 0:
        pytest.fail(f"this test needs a GPU: {found.stderr}", pytrace=False)


def make_runner(program, folder, session_folder):
    if not program.exists():
        pytest.fail(f"run `make build/{program.name}` first", pytrace=False)
    env = {k: v for k, v in os.environ.items() if not k.startswith(("STANDIN_", "SLURM_"))}
    env["XDG_CACHE_HOME"] = session_folder / f"cache-of-{program.name}"
    return Tune(program, folder, env)


@pytest.fixture
def tune(tmp_path, tmp_path_factory, session_folder):
    """The sanitized build, over the stand-in. A report from any of its processes fails the test."""
    reports = tmp_path_factory.mktemp("sanitizer")
    options = f"log_path={reports}/report:exitcode=99"
    runner = make_runner(STANDIN, tmp_path, session_folder)
    runner.env |= {
        "ASAN_OPTIONS": f"{options}:malloc_context_size=6:quarantine_size_mb=16",
        "UBSAN_OPTIONS": f"{options}:print_stacktrace=1",
        "CUDA_VISIBLE_DEVICES": None,
        "LD_LIBRARY_PATH": f"{ROOT}/build/standin/lib:{os.environ.get('LD_LIBRARY_PATH', '/')}",
        "PATH": f"{ROOT}/tests/standin/bin:{os.environ['PATH']}",
    }
    yield runner
    runner.stop_all()
    found = "\n".join(report.read_text() for report in reports.iterdir())
    if "ERROR" in found or "runtime error" in found:
        pytest.fail(found, pytrace=False)


@pytest.fixture
def real_tune(tmp_path, session_folder):
    """The build that ships, for what needs no card."""
    runner = make_runner(REAL, tmp_path, session_folder)
    yield runner
    runner.stop_all()


@pytest.fixture
def gpu_tune(card, real_tune):
    """The build that ships, on a real card. Mark the test `gpu`."""
    return real_tune


@pytest.fixture(params=["standin", pytest.param("card", marks=pytest.mark.gpu)])
def any_tune(request):
    """Runs the test twice: over the stand-in, and, as a `gpu` test, on a real card."""
    return request.getfixturevalue("tune" if request.param == "standin" else "gpu_tune")


def serve_python(runner, monkeypatch):
    """`cudatune` then runs that build, in its environment, and stores in the test's folder."""
    runner.use_own_cache()
    for name, value in (
        runner.env | {"CUDATUNE_PROGRAM": runner.program, "STANDIN_TRACE": 1}
    ).items():
        if value is None:
            monkeypatch.delenv(name, raising=False)
        else:
            monkeypatch.setenv(name, str(value))
    monkeypatch.chdir(runner.folder)
    return runner


@pytest.fixture
def python_tune(tune, monkeypatch):
    return serve_python(tune, monkeypatch)


@pytest.fixture
def any_python_tune(any_tune, monkeypatch):
    return serve_python(any_tune, monkeypatch)


@pytest.fixture
def gpu_python_tune(gpu_tune, monkeypatch):
    return serve_python(gpu_tune, monkeypatch)
