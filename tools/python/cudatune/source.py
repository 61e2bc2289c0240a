"""A kernel's source, given as text or as a path."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from cudatune import store
from cudatune.errors import Error


@dataclass(frozen=True)
class Source:
    text: str
    path: Path | None = None
    parts: Mapping[str, str] = field(default_factory=dict)  # files that the text includes, by name

    @staticmethod
    def read(source: str | os.PathLike[str]) -> "Source":
        if isinstance(source, str) and re.search(r"\n|__global__|#\s*include", source):
            return Source(source)
        try:
            return Source(Path(source).read_text(errors="replace"), Path(source).absolute())
        except (OSError, TypeError) as failure:
            raise Error(f"the source is neither CUDA text nor a file: {failure}") from None

    def file(self, name: str) -> Path:
        """The same text has the same path, so that its compiles are cached."""
        if self.path:
            return self.path
        path = store.folder_for(self.text) / f"{name}.cu"
        for file, text in {**self.parts, path.name: self.text}.items():
            store.replace_text(path.with_name(file), text)
        return path

    def options(self) -> list[str]:
        """Text has no folder of its own, so it includes from the current one."""
        includes = not self.path and re.search(r'#\s*include\s*"', self.text)
        return [f"-I{Path.cwd()}"] if includes else []
