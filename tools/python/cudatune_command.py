"""The `tune` command of the Python package. It stands apart so that it starts without NumPy."""

import os
import signal
import sys
from importlib.util import find_spec


def program() -> str:
    """The one that CUDATUNE_PROGRAM names, or else the package's own."""
    here = os.path.dirname(os.path.abspath(__file__))
    return os.environ.get("CUDATUNE_PROGRAM") or os.path.join(here, "cudatune/install/bin/tune")


def environment() -> dict[str, str]:
    """It names the folder in which pip puts NVIDIA's packages, for want of a toolkit."""
    found = find_spec("nvidia")
    folders = list(found.submodule_search_locations or []) if found else []
    return ({"TUNE_NVIDIA_PACKAGES": folders[0]} if folders else {}) | dict(os.environ)


def main() -> None:
    # Python ignores these, and the programs that tune runs would inherit that.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    os.execve(program(), [program(), *sys.argv[1:]], environment())
