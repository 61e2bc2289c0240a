"""A result's own copy of its run's spec, config and journal, which a later call may replace."""

import json
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from cudatune import engine
from cudatune.engine import Json
from cudatune.errors import Error
from cudatune.source import Source


def read_json(path: Path) -> Json:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, TypeError, ValueError) as failure:
        raise Error(f"{path} cannot be read: {failure}") from None


def write_json(path: Path, contents: Json) -> None:
    path.write_text(json.dumps(contents, indent=2) + "\n")


@dataclass(frozen=True)
class RunFiles:
    name: str
    source: Source
    spec: Json
    config: Json  # with this device's entry alone
    journal: bytes

    @staticmethod
    def read(folder: Path, spec: Json, source: Source, found: Json) -> "RunFiles":
        config = read_json(folder / found["config"])
        config["entries"] = [
            each for each in config["entries"] if each["device"] == found["device"]
        ]
        return RunFiles(
            found["kernel"], source, spec, config, (folder / found["journal"]).read_bytes()
        )

    def write_config(self, path: Path) -> None:
        own = {"kernel": path.stem, "spec": f"specs/{path.name}", "format": self.config["format"]}
        old = read_json(path) if path.exists() else own | {"entries": []}
        if any(old.get(key) != value for key, value in own.items()):
            raise Error(f"{path} is not a config that write_config() wrote; choose another path")
        [entry] = self.config["entries"]
        entries = [entry, *(each for each in old["entries"] if each["device"] != entry["device"])]

        spec = path.parent / own["spec"]
        spec.parent.mkdir(parents=True, exist_ok=True)
        source = self.source.path or spec.with_suffix(".cu")
        if not self.source.path:
            source.write_bytes(self.source.text.encode())
        write_json(spec, self.spec | {"source": os.path.relpath(source, spec.parent)})
        write_json(
            path, self.config | old | {"entries": sorted(entries, key=lambda e: e["device"])}
        )

    def write_header(self, path: Path, embeds: bool) -> None:
        with tempfile.TemporaryDirectory() as folder:
            self.write_config(Path(folder, "configs", f"{self.name}.json"))
            words = f"configs/specs/{self.name}.json", "--embed" if embeds else "--no-embed"
            engine.command(Path(folder), "header", *words, "-o", str(path.absolute()))

    def write_report(self, path: Path) -> None:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "run.jsonl").write_bytes(self.journal)
            engine.command(Path(folder), "report", "run.jsonl", "-o", str(path.absolute()))
