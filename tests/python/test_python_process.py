"""The progress bar, and what an interrupt or a kill leaves behind."""

import os
import pty
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from calls import script_words, tune_saxpy


def processes_in(folder):
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        try:
            found += [link.parent.name] * link.readlink().is_relative_to(folder)
        except OSError:
            continue
    return found


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_no_process_is_left(python_tune, number):
    script = """
import signal, time
signal.signal(signal.SIGINT, signal.default_int_handler)
def reference(*args):
    print("called", flush=True)
    time.sleep(20)
tune_saxpy(reference=reference)
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(script_words(script), **pipes) as caller:
        assert caller.stdout.readline() == "called\n"
        assert len(processes_in(python_tune.folder / "cache")) >= 2
        caller.send_signal(number)
        assert ("KeyboardInterrupt" in caller.stderr.read()) == (number == signal.SIGINT)
    deadline = time.monotonic() + 10 * (number == signal.SIGKILL)
    while processes_in(python_tune.folder / "cache") and time.monotonic() < deadline:
        time.sleep(0.05)
    assert processes_in(python_tune.folder / "cache") == []
    assert not tune_saxpy().reused


def test_a_terminal_gets_a_bar_and_a_pipe_gets_none(python_tune):
    words = script_words("tune_saxpy(fresh=True)")
    ours, theirs = pty.openpty()
    subprocess.run(words, stderr=theirs, check=True)
    drawn = os.read(ours, 1 << 16).decode()
    os.close(ours), os.close(theirs)
    assert "━" in drawn and drawn.endswith("\r\033[K")
    assert subprocess.run(words, capture_output=True, check=True).stderr == b""


def test_a_notebook_gets_one_bar_that_is_updated(python_tune, monkeypatch):
    first, later = [], []

    def display(forms, raw, display_id):
        first.append(forms)
        return SimpleNamespace(update=lambda forms, raw: later.append(forms))

    monkeypatch.setitem(sys.modules, "ipykernel", SimpleNamespace())
    monkeypatch.setitem(sys.modules, "IPython.display", SimpleNamespace(display=display))
    tune_saxpy()
    assert len(first) == 1 and "<progress" in first[0]["text/html"]
    assert later[-1]["text/html"] == ""
