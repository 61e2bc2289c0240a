"""Tunes a CUDA kernel on your own arrays, against a Python reference.

    result = cudatune.tune(source, "saxpy", args=[cudatune.inout(y), x, a, n], threads=n,
                           reference=lambda y, x, a, n: {0: y + a * x})
    result.launch(y, x, a, n)

The tuning is done by the `tune` program, in processes of its own.
"""

from cudatune.arguments import fixed, inout, out, scratch
from cudatune.errors import Error, NoGpu, NoWinner
from cudatune.kernel_tuner import tune_kernel
from cudatune.result import Result, Trial
from cudatune.tuning import tune

__all__ = [
    "Error",
    "NoGpu",
    "NoWinner",
    "Result",
    "Trial",
    "fixed",
    "inout",
    "out",
    "scratch",
    "tune",
    "tune_kernel",
]
