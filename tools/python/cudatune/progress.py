"""The progress bar, on a terminal and in a notebook."""

import html
import shutil
import sys
from collections.abc import Mapping
from typing import Any

CELLS = 24


class ProgressBar:
    def __init__(self) -> None:
        self.in_notebook = "ipykernel" in sys.modules
        self.on_terminal = not self.in_notebook and sys.stderr is not None and sys.stderr.isatty()
        self.display: Any = None

    def show(self, step: Mapping[str, Any]) -> None:
        done, planned = step["done"], step["planned"]
        counts = f"{done:,} of {planned:,}" if planned else f"{done:,}"
        best = f", best {step['best_us']:g} µs" if step["best_us"] else ""
        filled = CELLS * min(done, planned) // planned if planned else 0
        text = f"{step['progress']} {'━' * filled:·<{CELLS}} {counts}{best}"
        words = html.escape(f"{step['progress']} {counts}{best}")
        self.draw(text, f'<progress value="{filled}" max="{CELLS}"></progress> {words}')

    def clear(self) -> None:
        self.draw("", "")

    def draw(self, text: str, markup: str) -> None:
        forms = {"text/plain": text, "text/html": markup}
        if self.on_terminal:
            width = shutil.get_terminal_size().columns - 1
            print(f"\r{text[:width]}\033[K", end="", file=sys.stderr, flush=True)
        elif self.display:
            self.display.update(forms, raw=True)
        elif self.in_notebook and text:
            self.display = sys.modules["IPython.display"].display(forms, raw=True, display_id=True)
