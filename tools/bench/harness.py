"""Runs a program with cold caches and a time cap, and measures it from outside."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent

Json = dict[str, Any]


class Failure(Exception):
    """Ends one part of the benchmark; the others still run."""


@dataclass(frozen=True)
class Run:
    folder: Path
    seconds: float
    peak_mb: float
    output: str

    def json_lines(self) -> list[Json]:
        return [json.loads(line) for line in self.output.splitlines() if line.startswith("{")]

    def json(self) -> Json:
        """The last line. A script's own output may come before it."""
        last: Json = json.loads(self.output.splitlines()[-1])
        return last


def spec_of(kernel: str) -> Path:
    return ROOT / "kernels" / f"{kernel}.json"


def own_peak_mb(pid: int) -> float | None:
    """Unlike the figure from wait4(), this leaves out the process's children."""
    try:
        found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    except OSError:
        return None
    return int(found[1]) / 1024 if found else None


def caches_in(folder: Path) -> dict[str, str]:
    return {
        "XDG_CACHE_HOME": str(folder / "cache"),
        "CUPY_CACHE_DIR": str(folder / "cache" / "cupy"),
        "CUDA_CACHE_PATH": str(folder / "cache" / "driver"),
        "CUDA_CACHE_DISABLE": "1",
    }


@dataclass(frozen=True)
class Bench:
    program: Path
    referee: Path
    work: Path
    t1: Path | None
    right: Path | None
    programs: Path | None
    scripts: Path | None
    runs: int
    cap: float  # seconds for any one process
    peer_seconds: float
    search_seconds: float
    sample_seconds: float

    def new_folder(self, name: str) -> Path:
        return Path(tempfile.mkdtemp(prefix=f"{name}-", dir=self.work))

    def run(
        self,
        folder: Path,
        *words: object,
        extra_seconds: float = 0,
        statuses: tuple[int, ...] = (0,),
    ) -> Run:
        """Caches, configs and results all live in `folder`, so a new folder is a cold start."""
        command = [str(word) for word in words]
        cap = self.cap + extra_seconds
        peak_mb = 0.0
        with (folder / "stdout").open("w") as out, (folder / "stderr").open("w") as err:
            start = time.monotonic()
            process = subprocess.Popen(
                command, cwd=folder, env=os.environ | caches_in(folder), stdout=out, stderr=err
            )
            while process.poll() is None and time.monotonic() - start < cap:
                peak_mb = own_peak_mb(process.pid) or peak_mb
                time.sleep(0.002)
            seconds = time.monotonic() - start

        status = process.returncode
        if status not in statuses:
            process.kill()
            process.wait()
            ending = f"passed its cap of {cap:g} s" if status is None else f"ended with {status}"
            said = (folder / "stderr").read_text()[-1500:] + (folder / "stdout").read_text()[-500:]
            raise Failure(f"`{' '.join(command)}` {ending}\n{said}")
        return Run(folder, seconds, peak_mb, (folder / "stdout").read_text())

    def tune(self, folder: Path, *words: object, extra_seconds: float = 0) -> Run:
        return self.run(folder, self.program, *words, "--json", extra_seconds=extra_seconds)

    def tune_program(self, folder: Path, words: Sequence[str], command: Sequence[object]) -> Run:
        """Exit 1, for a program in which nothing could be tuned, is a result too."""
        run = self.run(folder, self.program, *words, "--json", "--", *command, statuses=(0, 1))
        if not run.output or run.json().get("exit") != 0 or run.json().get("tuned_exit"):
            raise Failure((folder / "stderr").read_text()[-1500:])
        return run

    def cold_tune(self, spec: Path, *words: object) -> Run:
        return self.tune(self.new_folder(spec.stem), spec, *words)

    def script(self, name: str, *words: object, extra_seconds: float = 0) -> Run:
        folder = self.new_folder(name)
        script = HERE / f"{name}.py"
        return self.run(folder, sys.executable, script, *words, extra_seconds=extra_seconds)


def passed(result: Json) -> list[Json]:
    return [trial for trial in result["trials"] if trial["status"] == "ok"]


def tally(result: Json) -> str:
    return f"{len(passed(result))} of {len(result['trials'])} verified"


def describe(trial: Json) -> str:
    params = "".join(f" {name}={value}" for name, value in trial["params"].items())
    return "{}x{}".format(*trial["block"]) + params
