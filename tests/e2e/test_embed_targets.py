"""Embedded code is labelled by what it was compiled for, and offered to cards that load it."""

import pytest
from production import (
    CUDA_INCLUDE,
    SOURCES,
    STRICT,
    commit,
    covering,
    run,
    write_kernel,
)
from runner import ROOT
from toolkit import TOOLKIT

pytestmark = pytest.mark.toolkit

SOURCE = """__constant__ float weights[4];
extern "C" __global__ void fill(float *out, int n) { out[threadIdx.x] = weights[n]; }
"""
CARDS = [75, 80, 86, 87, 89, 90, 100, 101, 103, 110, 120, 121]
MAIN = """#include <stdio.h>
int main(void) {
    const float weights[4] = {0};
    tune_device device;
    cudaSetDevice(2);
    tune_current_device(&device);
    int match = k_config(&device, 64).match, status = k_set_weights(0, weights);
    printf("%d %d\\n", match, status);
    return 0;
}
"""
OFFERED, NOT_OFFERED = "1 0", "0 209"


def embed(tune, arch, options, **keys):
    symbols = [{"name": "weights", "type": "float", "count": 4}]
    spec = write_kernel(tune.folder, source=SOURCE, options=options, symbols=symbols)
    commit(tune, spec, [covering(64, 32, arch=arch)])
    return tune("header", spec, "--embed", "-o", "k.h", **keys)


def cards_served(folder, headers=("k.h",)):
    (folder / "main.c").write_text("".join(f'#include "{name}"\n' for name in headers) + MAIN)
    run("cc", "-O2", *STRICT, *CUDA_INCLUDE, "-c", "main.c", cwd=folder)
    run("cc", *CUDA_INCLUDE, "main.o", SOURCES / "mock_cuda.c", "-lpthread", cwd=folder)
    answers = {
        card: run("./a.out", cwd=folder, env={"MOCK_ARCH": card}).splitlines()[-1] for card in CARDS
    }
    assert set(answers.values()) == {OFFERED, NOT_OFFERED}
    return [card for card in CARDS if answers[card] == OFFERED]


@pytest.mark.parametrize(
    ("tuned_on", "options", "label", "cards"),
    [
        (90, ["-arch=native"], "sm_90", [90]),
        (90, ["-arch=sm_90a"], "sm_90a", [90]),
        (86, [], "sm_86", [86, 89]),
        (86, ["-arch=sm_80"], "sm_80", [80, 86, 89]),
        (87, ["-arch=sm_80"], "sm_87", [87]),
        (100, [], "sm_100", [100, 103]),
        (100, ["-arch=sm_100a"], "sm_100a", [100]),
        (103, ["-arch=sm_100f"], "sm_100", [100, 103]),
        (120, ["-arch=sm_120f"], "sm_120", [120, 121]),
    ],
)
def test_code_is_offered_to_the_cards_that_load_it(real_tune, tuned_on, options, label, cards):
    if tuned_on >= 100 and "sm_103" not in run(TOOLKIT / "bin/nvcc", "-code-ls", cwd=ROOT):
        pytest.skip("families of architectures came with CUDA 12.9")
    embed(real_tune, tuned_on, options)
    assert f"/* {label} */" in (real_tune.folder / "k.h").read_text()
    assert cards_served(real_tune.folder) == cards


def test_code_that_its_own_card_cannot_load_is_refused(real_tune):
    env = {"NVCC_APPEND_FLAGS": "-arch=sm_80"}
    said = embed(real_tune, 90, ["-Xcompiler=-O3"], env=env, expect=2).stderr
    assert "made code for sm_80, which sm_90 cannot load" in said


@pytest.mark.parametrize("order", [1, -1])
def test_a_released_header_can_share_the_file(real_tune, order):
    embed(real_tune, 86, [])
    headers = [ROOT / "tests/formats/header-1.inc", "k.h"][::order]
    assert cards_served(real_tune.folder, headers) == [86, 89]
