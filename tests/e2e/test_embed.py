"""NAME_launch() and NAME_set_SYMBOL(), over a mock of CUDA and on a card."""

import ctypes
import shutil

import numpy as np
import pytest
from production import CUDA_INCLUDE, CUDART, SOURCES, STRICT, commit, entry, run, shape
from runner import REAL, Tune

pytestmark = pytest.mark.toolkit

SMALL = "_Z5blendILi2EEvPfPKfi6__halfif"
LARGE = "_Z5blendILi4EEvPfPKfi6__halfif"
OUT_OF_MEMORY, INVALID_CONFIGURATION, NO_CODE_FOR_DEVICE = "error 2", "error 9", "error 209"
SYMBOL_NOT_SET = "error 13"


COPY = "copy 16 bytes in stream 7"
SETTING_WEIGHTS = ["load 0", COPY, "load 1", COPY]


def write_header(tune, **on):
    for name in ["blend.cu", "blend.json"]:
        shutil.copy(SOURCES / name, tune.folder)
    small, large = {"ITEMS": 2, "BIAS": 10}, {"ITEMS": 4, "BIAS": 20}
    entries = [
        entry(1000, shape([64], [8], 256), params=small, **on),
        entry(20000, shape([128], [40], 80512), params=large, **on),
    ]
    commit(tune, "blend.json", entries)
    steps = {"steps": [shape([128], [8]), shape([256], [4])]}
    commit(tune, "add_then_increment", [entry(1024, steps, **on)])
    tune("header", "blend.json", "add_then_increment", "--embed", "-o", "tuned.h")


def build(folder, main, *more, flags=()):
    common = [*STRICT, *CUDA_INCLUDE, "-I.", "-c", *flags]
    second = ["-x", "c++", "-std=c++11", "-DSECOND_FILE", SOURCES / "on_a_card.c"]
    run("c++", *common, *second, "-o", "second.o", cwd=folder)
    run("cc", *common, "-std=gnu99", SOURCES / main, "-o", "first.o", cwd=folder)
    run(
        "cc",
        *CUDA_INCLUDE,
        *flags,
        "first.o",
        "second.o",
        *more,
        "-lstdc++",
        "-o",
        "program",
        cwd=folder,
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("embed")
    write_header(Tune(REAL, folder, {"XDG_CACHE_HOME": folder / "cache"}))
    sanitize = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    build(folder, "over_the_mock.c", SOURCES / "mock_cuda.c", "-lpthread", flags=sanitize)
    return folder


def calls(folder, words, fail=""):
    return run("./program", *words.split(), cwd=folder, env={"MOCK_FAIL": fail}).splitlines()


def test_each_size_gets_its_variant_loaded_once_for_both_files(folder):
    assert calls(folder, "w0 b1000 +777 b4999 +5001 b20000") == [
        *SETTING_WEIGHTS,
        f"{SMALL} on 0: <<<8, 64, 256, 7>>>(1, 2, 1000, 0x4000, 128, 0.5) weight 0",
        f"{SMALL} on 0: <<<7, 64, 256, 7>>>(1, 2, 777, 0x4000, 128, 0.5) weight 0",
        f"{LARGE} on 0: <<<10, 128, 512, 7>>>(1, 2, 4999, 0x4000, 512, 0.25) weight 0",
        "opt in 1 on 0",
        f"{LARGE} on 0: <<<10, 128, 80512, 7>>>(1, 2, 5001, 0x4000, 512, 0.25) weight 0",
        f"{LARGE} on 0: <<<40, 128, 80512, 7>>>(1, 2, 20000, 0x4000, 512, 0.25) weight 0",
    ]


def test_a_symbol_is_set_in_every_variant_on_the_current_device(folder):
    lines = calls(folder, "w5 d1 w6 +1000 b20000 d0 b1000 +20000")
    assert [line.split()[-1] for line in lines if "weight" in line] == ["6", "6", "5", "5"]
    assert lines.count(COPY) == 4
    setup = [line for line in lines if line.startswith(("load", "opt in"))]
    assert setup == ["load 0", "load 1", "opt in 1 on 1", "opt in 1 on 0"]


def test_a_launch_fails_until_its_device_has_the_symbol(folder):
    assert calls(folder, "b1000 +20000") == [SYMBOL_NOT_SET] * 2
    lines = calls(folder, "w5 d1 b1000 +1000 w6 +1000 d0 b1000")
    launches = [line.split()[-1] for line in lines if line.startswith((SMALL, "error"))]
    assert launches == ["13", "13", "6", "5"]
    assert calls(folder, "w5 b1000", fail="global")[-2:] == [OUT_OF_MEMORY, SYMBOL_NOT_SET]


def test_a_size_of_zero_needs_no_symbol_and_no_entry(folder):
    assert calls(folder, "b0 +0 p0 d2 b0") == []


def test_a_pipeline_launches_its_steps_in_order(folder):
    assert calls(folder, "p300") == [
        "load 0",
        "add on 0: <<<3, 128, 0, 7>>>(2, 3, 4)",
        "increment on 0: <<<2, 256, 0, 7>>>(1, 2, 300)",
    ]


def test_threads_that_start_together_load_once(folder):
    lines = calls(folder, "t")
    assert [line for line in lines if line.startswith(("load", "opt in"))] == [
        "load 0",
        "load 1",
        "opt in 1 on 0",
    ]
    assert [line.split()[0] for line in lines if "copy" not in line][3:] == [LARGE] * 16


def test_with_no_entry_nothing_is_launched(folder):
    expected = [INVALID_CONFIGURATION, INVALID_CONFIGURATION, NO_CODE_FOR_DEVICE]
    assert calls(folder, "b-1 d2 b1000 w1") == expected


def test_a_failure_is_returned_and_the_next_call_tries_again(folder):
    loading = ["device", "properties", "entry point", "load", "kernel", "function", "global"]
    for call in [*loading, "get attribute", "set attribute", "launch"]:
        lines = calls(folder, "w1 w1 b20000 b20000", fail=call)
        assert lines.count(OUT_OF_MEMORY) == 1 and lines.count("load 0") == 1, call
        assert "load 2" not in lines and lines[-1].startswith(LARGE), call
    assert calls(folder, "p300", fail="launch") == ["load 0", OUT_OF_MEMORY]


def test_halves_round_as_numpy_does(folder):
    (folder / "narrow.c").write_text(
        '#include "tuned.h"\nint narrow(double x, int bits) { return tune_narrow(x, bits); }\n'
    )
    run("cc", *CUDA_INCLUDE, "-shared", "-fPIC", "narrow.c", "-o", "narrow.so", cwd=folder)
    narrow = ctypes.CDLL(folder / "narrow.so").narrow
    narrow.argtypes = [ctypes.c_double, ctypes.c_int]
    halves = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(float)
    ties = (halves[1:] + halves[:-1]) / 2
    values = np.concatenate([-halves, ties, ties * (1 + 1e-12), [65520, 1e300, 1e-300, np.inf]])
    with np.errstate(over="ignore"):
        assert [narrow(x, 10) for x in values] == values.astype(np.float16).view(np.uint16).tolist()
    bfloats = [narrow(x, 7) for x in [1, -2.5, 1 + 2**-8, 1 + 3 * 2**-8, 1e39, np.nan]]
    assert bfloats == [0x3F80, 0xC020, 0x3F80, 0x3F82, 0x7F80, 0x7FC0]


def test_with_no_driver_the_program_starts_and_gets_an_error(folder, tmp_path):
    shutil.copy(folder / "tuned.h", tmp_path)
    build(tmp_path, "on_a_card.c", *CUDART)
    output = run("./program", cwd=tmp_path, env={"CUDA_VISIBLE_DEVICES": ""}, expect=1)
    assert "cudaError" in output


@pytest.mark.gpu
def test_on_a_card(gpu_tune):
    card = gpu_tune("device", "--json").json_lines()[0]
    write_header(gpu_tune, device=card["name"], arch=str(card["arch"]).removeprefix("sm_"))
    for flags in [[], ["-DCUDA_API_PER_THREAD_DEFAULT_STREAM"]]:
        build(gpu_tune.folder, "on_a_card.c", *CUDART, flags=flags)
        for mode in ["threads", "capture"]:
            assert run("./program", mode, cwd=gpu_tune.folder) == "right\n"
