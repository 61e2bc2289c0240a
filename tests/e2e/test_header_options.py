"""`tune header --no-embed` and `--allow-stale`."""

import json

import pytest
from production import STRICT, commit, covering, run, write_kernel

TEMPLATE = """template <int STEP> __global__ void fill(float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = i + 1;
}
"""
MAIN = """#include <stdio.h>
#include "k.h"
int main(void) {
    tune_device device = {"GPU A", 90, 132};
    k_config_t k = k_config(&device, 4000);
    printf("%u %u %d", k.grid[0], k.block[0], k.STEP);
    return 0;
}
"""


def commit_variants(tune, note="plain"):
    params = {"STEP": [1, 2, 4], "NOTE": [note]}
    spec = write_kernel(
        tune.folder, source=TEMPLATE + "#ifdef NOTE\n#endif\n", kernel="fill<STEP>", params=params
    )
    tuned = [(64, 32, 1), (512, 64, 1), (4096, 256, 4)]
    entries = [covering(n, block, params={"STEP": step, "NOTE": note}) for n, block, step in tuned]
    commit(tune, spec, entries)


def edit_source(tune, old, new):
    source = tune.folder / "k.cu"
    assert old in source.read_text()
    source.write_text(source.read_text().replace(old, new))


def edit_spec(tune, **keys):
    spec = tune.folder / "k.json"
    spec.write_text(json.dumps(json.loads(spec.read_text()) | keys))


def test_no_embed_gives_shapes_and_params_without_cuda(tune):
    commit_variants(tune, note="a*/b")
    tune("header", "k.json", "--no-embed", "-o", "k.h")
    header = (tune.folder / "k.h").read_text()
    assert "k_launch" not in header
    assert [header.count(f" STEP={step} ") for step in (1, 2, 4)] == [1, 0, 1]
    (tune.folder / "main.c").write_text(MAIN)
    run("cc", "-std=c99", *STRICT, "main.c", "-o", "main", cwd=tune.folder)
    assert run("./main", cwd=tune.folder) == "16 256 4"


def test_variants_are_embedded_by_default(tune):
    commit_variants(tune)
    assert "k_launch(" in tune("header", "k.json").stdout
    assert "give one" in tune("header", "k.json", "--embed", "--no-embed", expect=2).stderr


@pytest.mark.parametrize("embedding", ["--no-embed", "--embed"])
def test_allow_stale_warns_of_each_entry_and_goes_on(tune, embedding):
    commit_variants(tune)
    before = tune("header", "k.json", embedding, "--allow-stale")
    assert before.stderr == ""
    edit_source(tune, "i + 1", "i + 2")
    assert "--allow-stale" in tune("header", "k.json", embedding, expect=1).stderr
    after = tune("header", "k.json", embedding, "--allow-stale")
    assert after.stderr.count("warning: ") == after.stderr.count("is stale") == 3
    assert "tune k.json --size 512" in after.stderr
    assert (after.stdout == before.stdout) == (embedding == "--no-embed")
    tune("check", expect=1)


FAULTS = {
    "is illegal": lambda tune: commit(tune, "k.json", [covering(64, 2048)]),
    "is missing": lambda tune: (tune.folder / "configs/k.json").unlink(),
    "does not allow block": lambda tune: edit_spec(tune, block=[[32, 64]]),
    "is stale": lambda tune: edit_spec(tune, size={"n": 64, "m": 1}),
    "launch_bounds": lambda tune: edit_source(tune, "void", "void __launch_bounds__(128)"),
    "8 in the kernel": lambda tune: edit_source(tune, "int n", "long n"),
    "does not compile": lambda tune: edit_source(tune, "i + 1", "i + unknown"),
}


@pytest.mark.parametrize("reason", FAULTS)
def test_allow_stale_still_refuses_what_cannot_be_launched(tune, reason):
    commit(tune, write_kernel(tune.folder), [covering(1024, 256)])
    (tune.folder / "k.h").write_text("old")
    FAULTS[reason](tune)
    said = tune("header", "k.json", "--embed", "--allow-stale", "-o", "k.h", expect=1).stderr
    assert reason in said and "--allow-stale" not in said
    assert (tune.folder / "k.h").read_text() == "old"
