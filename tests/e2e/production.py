"""Made-up configs, and the compilers that a user's build would run on the header."""

import json
import os
import platform
import subprocess
from pathlib import Path

from runner import ROOT
from toolkit import TOOLKIT

SOURCES = ROOT / "tests" / "production"
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Wshadow", "-Werror"]
TARGET = next(TOOLKIT.glob(f"targets/{platform.machine()}-linux"), TOOLKIT)
CUDA_INCLUDE = ["-isystem", TARGET / "include"]
CUDART = [f"-L{TARGET}/lib64", f"-L{TARGET}/lib", "-lcudart_static", "-ldl", "-lpthread", "-lrt"]


def run(*words, cwd, env=None, expect=0):
    # The make that started the tests must not pass its flags to the ones that they start.
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("MAKE", "MFLAGS"))}
    variables = inherited | {name: str(value) for name, value in (env or {}).items()}
    done = subprocess.run(
        list(map(str, words)), cwd=cwd, env=variables, capture_output=True, text=True
    )
    assert done.returncode == expect, f"{words}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
    return done.stdout + done.stderr


def shape(block, grid, shared=0):
    return {"block": [*block, 1, 1][:3], "grid": [*grid, 1, 1][:3], "shared": shared}


def entry(n, launch, device="GPU A", arch=90, **more):
    size = n if isinstance(n, dict) else {"n": n}
    fields = {"device": device, "arch": f"sm_{arch}", "sm_count": 132, "size": size}
    return fields | launch | {"params": {}, "time_us": 2.5, "any_size": True, "audit": 2} | more


def covering(n, block, axes=1, **more):
    return entry(n, shape([block] + [1] * (axes - 1), [-(-n // block)] + [n] * (axes - 1)), **more)


def commit(tune, kernel, entries, folder="configs"):
    """Writes a config whose fingerprints are current, and returns its path."""
    name = Path(kernel).name.removesuffix(".json")
    path = tune.folder / folder / f"{name}.json"
    path.parent.mkdir(exist_ok=True)
    spec = os.path.relpath(tune.folder / kernel, path.parent) if name != str(kernel) else name
    config = {"format": 1, "kernel": name, "spec": spec, "entries": entries}
    path.write_text(json.dumps(config))
    found = tune("check", "--configs", folder, "--json", "--", kernel, expect=(0, 1)).json()
    for each in entries:
        each["fingerprint"] = found["entries"][0]["fingerprint"]
    path.write_text(json.dumps(config, indent=1))
    return path


def write_kernel(folder, name="k", source="", **keys):
    spec = {
        "kernel": "fill",
        "size": {"n": 1024},
        "args": [
            {"name": "out", "type": "float", "count": "n", "role": "out"},
            {"name": "n", "type": "int", "value": "n"},
        ],
        "threads": ["n"],
    }
    plain = """extern "C" __global__ void fill(float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = i + 1;
}
"""
    (folder / f"{name}.cu").write_text(source or plain)
    (folder / f"{name}.json").write_text(json.dumps(spec | keys))
    return f"{name}.json"


def commit_products(tune):
    """Configs for the example, at n=256. Returns the path of matmul's."""
    space = tune("space", "sgemm", "--size", 256, "--device", "h100", "--list", "--json").json()
    first = space["configurations"][0]
    commit(tune, "sgemm", [entry(256, first, params=first["params"])])
    return commit(tune, "matmul", [covering(256, 64, axes=2)])


NONE, OTHER_DEVICE, NEAREST_SIZE, EXACT = range(4)
A = '"GPU A", 90, 132'
TUNED_CARD = '"NVIDIA H100 80GB HBM3", 90, 132'


def look_up(tune, queries, *options):
    """For each (device, sizes...), k_config()'s (match, block x, grid x, shared)."""
    tune("header", "k.json", "-o", "k.h", *options)
    calls = "".join(
        f"show(k_config(&(tune_device){{{device}}}, {', '.join(map(str, sizes))}));\n"
        for device, *sizes in queries
    )
    (tune.folder / "main.c").write_text(f"""#include <stdio.h>
        #include "k.h"
        static void show(k_config_t c) {{
            printf("%d %u %u %zu\\n", c.match, c.block[0], c.grid[0], c.shared);
        }}
        int main(void) {{ {calls} }}""")
    run("cc", "-std=c99", *STRICT, *CUDA_INCLUDE, "main.c", "-o", "main", cwd=tune.folder)
    return [tuple(map(int, line.split())) for line in run("./main", cwd=tune.folder).splitlines()]


def check_look_ups(tune, expected, *options):
    assert dict(zip(expected, look_up(tune, expected, *options), strict=True)) == expected
