"""What a call of tune() found."""

import html
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cudatune.engine import Json
from cudatune.launching import Launcher
from cudatune.run_files import RunFiles

SHAPE_KEYS = "block", "grid", "cluster", "shared"
FINDING_KEYS = "status", "time_us", "spread", "energy_j", "registers", "occupancy", "reason"
SHOWN_ROWS = 10

StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Trial:
    """One configuration. A pipeline has its first step's shape here, and all of them in `steps`."""

    block: tuple[int, ...]
    grid: tuple[int, ...]
    cluster: tuple[int, ...] | None
    shared: int
    params: dict[str, Any]
    status: str
    time_us: float | None
    reason: str | None
    steps: list[Json]

    @staticmethod
    def of(trial: Json) -> "Trial":
        steps = trial.get("steps", [])
        shape = steps[0] if steps else trial
        return Trial(
            tuple(shape["block"]),
            tuple(shape["grid"]),
            tuple(shape.get("cluster", ())) or None,
            shape["shared"],
            trial["params"],
            trial["status"],
            trial.get("time_us"),
            trial.get("reason"),
            steps,
        )


def row_of(trial: Json) -> Json:
    """It has a column for each param. A pipeline has block_0, block_1 and so on."""
    steps = trial.get("steps")
    shapes = {f"_{at}": step for at, step in enumerate(steps)} if steps else {"": trial}
    row = {
        key + ending: tuple(shape[key]) if isinstance(shape[key], list) else shape[key]
        for ending, shape in shapes.items()
        for key in SHAPE_KEYS
        if key in shape
    }
    findings = {key: trial.get(key) for key in FINDING_KEYS}
    taken = row | findings
    params = {name + "_" * (name in taken): value for name, value in trial["params"].items()}
    return row | params | findings


def cell_text(value: object) -> str:
    if not isinstance(value, tuple):
        return f"{value:g}" if isinstance(value, float) else str(value)
    return "x".join(map(str, value)).removesuffix("x1").removesuffix("x1")


class Result:
    """`best` is the winner, and `trials` has a plain row for every configuration.

    `baseline` and `speedup` are None unless a baseline was named. `reused` tells that an earlier
    call's winner was verified and taken. `json` is all that the command's --json gives.
    """

    def __init__(self, found: Json, files: RunFiles, launcher: Launcher) -> None:
        self.json = found
        self.device: str = found["device"]
        self.best = Trial.of(found["best"])
        self.trials = [row_of(trial) for trial in found["trials"]]
        self.baseline = Trial.of(found["baseline"]) if "baseline" in found else None
        self.speedup: float | None = found.get("speedup")
        self.warnings: list[str] = found["warnings"]
        self.reused: bool = found.get("reused", False)
        self._files, self._launcher = files, launcher

    def launch(self, *args: object, stream: Any = None) -> None:
        """Queues the winner on device arrays of the tuned shapes and types.

        It runs on the current stream of PyTorch or CuPy, or on `stream`, which may be a handle.
        """
        if stream is not None:
            stream = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
        self._launcher.launch(args, stream)

    def write_report(self, path: StrPath) -> Path:
        """One page of HTML that shows why the winner won."""
        self._files.write_report(Path(path))
        return Path(path)

    def write_header(self, path: StrPath, embed: bool = True) -> Path:
        """A C header with the launch and, if `embed`, the compiled kernel."""
        self._files.write_header(Path(path), embed)
        return Path(path)

    def write_config(self, path: StrPath = "configs") -> Path:
        """Writes NAME.json in this folder, or this .json file, and keeps other devices' entries.

        `tune check` and `tune header` also need the spec, which goes in specs/ beside it.
        """
        is_file = Path(path).suffix == ".json"
        file = Path(path) if is_file else Path(path, f"{self._files.name}.json")
        self._files.write_config(file)
        return file

    def _heading(self) -> str:
        passed = sum(row["status"] == "ok" for row in self.trials)
        gain = f"; {self.speedup:.2f} times as fast as the baseline" if self.speedup else ""
        return (
            f"{self.json['kernel']} on {self.device}: {passed} of {len(self.trials)} passed{gain}"
        )

    def _table(self) -> list[list[str]]:
        best = row_of(self.json["best"])
        others = [row for row in self.trials if row["status"] == "ok" and row != best]
        rows = [best, *sorted(others, key=lambda row: row["time_us"])][:SHOWN_ROWS]
        hidden = "status", "spread", "occupancy"
        columns = [key for key in best if key not in hidden and best[key] is not None]
        return [["", *columns]] + [
            ["winner" * (row is best), *(cell_text(row[key]) for key in columns)] for row in rows
        ]

    def __repr__(self) -> str:
        table = self._table()
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = ["  ".join(map(str.rjust, row, widths)) for row in table]
        return "\n".join([self._heading(), *lines, *(f"warning: {each}" for each in self.warnings)])

    def _repr_html_(self) -> str:
        head, *body = self._table()
        rows = [tagged("th", head), *(tagged("td", row) for row in body)]
        table = "".join(f"<tr>{row}</tr>" for row in rows)
        notes = tagged("p", [f"Warning: {each}" for each in self.warnings])
        return f"{tagged('p', [self._heading()])}<table>{table}</table>{notes}"


def tagged(tag: str, texts: Sequence[str]) -> str:
    return "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts)
