from collections.abc import Sequence
from typing import Any


class Error(Exception):
    """Whatever keeps a kernel from being tuned or launched."""


class NoGpu(Error):
    """There is no usable GPU."""


class NoWinner(Error):
    """No configuration passed. `trials` has a row for each, with its reason."""

    def __init__(self, message: str, trials: Sequence[dict[str, Any]] = ()) -> None:
        super().__init__(message)
        self.trials = list(trials)
