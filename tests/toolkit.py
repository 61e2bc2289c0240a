"""The CUDA Toolkit that the tests compile with."""

import os
import shutil
from pathlib import Path

from runner import ROOT


def find_toolkit():
    nvcc = shutil.which("nvcc")
    homes = [os.environ.get("CUDA_HOME"), nvcc and Path(nvcc).resolve().parent.parent]
    homes += ["/usr/local/cuda", ROOT / ".deps" / "cuda"]
    return next(Path(home) for home in homes if home and Path(home, "bin", "nvcc").exists())


TOOLKIT = find_toolkit()
