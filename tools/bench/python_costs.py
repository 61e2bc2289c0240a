"""Prints what a call of cudatune.tune() adds to the command, and the host's time for a launch."""

import importlib.util
import json
import os
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import cupy
import numpy as np

import cudatune
from cudatune import driver

SOURCE = """
__global__ void saxpy(float *y, const float *x, float a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}
__global__ void plain(float *y, const float *x, float a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = fmaf(a, x[i], y[i]);
}
"""
BATCH, BATCHES = 256, 41


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def command(n: int) -> None:
    """It draws its own inputs, and so has no data to move."""
    Path("saxpy.cu").write_text(SOURCE)
    args = [
        {"name": "y", "type": "float", "count": n, "role": "inout"},
        {"name": "x", "type": "float", "count": n},
        {"name": "a", "type": "float", "value": 2},
        {"name": "n", "type": "int", "value": n},
    ]
    spec = {"kernel": "saxpy", "threads": [n], "args": args, "reference": {"kernel": "plain"}}
    Path("saxpy.json").write_text(json.dumps(spec))
    words = [os.environ["CUDATUNE_PROGRAM"], "saxpy.json", "--fresh"]
    subprocess.run(words, check=True, capture_output=True)


def call(y: Any, x: Any, reference: object) -> cudatune.Result:
    args = [cudatune.inout(y), x, np.float32(2), np.int32(len(x))]
    return cudatune.tune(SOURCE, "saxpy", args, threads=len(x), reference=reference, fresh=True)


def compare_with_command(n: int) -> None:
    y, x = cupy.random.uniform(-1, 1, (2, n), dtype=np.float32)
    own = seconds_of(lambda: command(n))
    references = {"a kernel": {"kernel": "plain"}, "a function": lambda y, x, a, n: y + a * x}
    _ = y + np.float32(2) * x  # CuPy compiles its own kernels at their first use
    print(f"{8 * n / 1e9:.3f} GB of CuPy's arrays: the command takes {own:.2f} s")
    for name, reference in references.items():
        added = seconds_of(partial(call, y, x, reference)) - own
        print(f"  a call with {name} as its reference adds {added:.2f} s")


def launch_us(launch: Callable[..., object], *arguments: object) -> float:
    def batch() -> None:
        for _ in range(BATCH):
            launch(*arguments)

    samples = []
    for _ in range(BATCHES):
        samples.append(seconds_of(batch) / BATCH)
        cupy.cuda.Device().synchronize()
    return 1e6 * median(samples)


def time_launch(name: str, y: Any, x: Any) -> None:
    result = call(y, x, {"kernel": "plain"})
    a, n = np.float32(0), np.int32(len(x))

    whole = launch_us(result.launch, y, x, a, n)
    [(_, arguments)] = result._launcher.plans[0].calls
    bare = launch_us(driver.library().cuLaunchKernelEx, *arguments)
    print(
        f"result.launch() on {name}'s arrays: {whole:.1f} us, of which the driver's call {bare:.1f}"
    )


time_launch("CuPy", *cupy.random.uniform(-1, 1, (2, 4096), dtype=np.float32))
if importlib.util.find_spec("torch"):
    time_launch("PyTorch", *importlib.import_module("torch").rand(2, 4096, device="cuda"))
for count in 2**12, 2**27:
    compare_with_command(count)
