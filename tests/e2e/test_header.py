"""`tune header`: the look-up, and what it refuses."""

import json
import os
import random
import shutil
from fractions import Fraction

import pytest
from production import (
    CUDA_INCLUDE,
    EXACT,
    NEAREST_SIZE,
    NONE,
    OTHER_DEVICE,
    STRICT,
    A,
    check_look_ups,
    commit,
    covering,
    entry,
    look_up,
    run,
    shape,
    write_kernel,
)
from toolkit import TOOLKIT


def test_order_is_device_then_size_by_ratio_then_architecture(tune):
    entries = [
        covering(4096, 128),
        covering(64, 32),
        covering(600, 96, any_size=False),
        covering(500, 256, device="GPU B", arch=80),
        covering(500, 512, device="GPU C", arch=120),
    ]
    args = [{"name": "out", "type": "float", "count": 1, "role": "out"}]  # short at every size
    commit(tune, write_kernel(tune.folder, args=args), entries)
    expected = {
        (A, 64): (EXACT, 32, 2, 0),
        (A, 600): (EXACT, 96, 7, 0),
        (A, 500): (NEAREST_SIZE, 32, 16, 0),
        (A, 601): (NEAREST_SIZE, 128, 5, 0),
        (A, 512): (NEAREST_SIZE, 128, 4, 0),
        (A, 2**37): (NEAREST_SIZE, 128, 2**30, 0),
        (A, 2**38): (OTHER_DEVICE, 256, 2**30, 0),
        (A, 2**63 - 1): (NONE, 0, 0, 0),
        (A, 0): (NONE, 0, 0, 0),
        (A, -5): (NONE, 0, 0, 0),
        ('"GPU", 90, 100', 64): (OTHER_DEVICE, 32, 2, 0),
        ("NULL, 86, 100", 64): (OTHER_DEVICE, 32, 2, 0),
        ('"X", 85, 100', 64): (OTHER_DEVICE, 256, 1, 0),
        ('"X", 110, 100', 64): (OTHER_DEVICE, 512, 1, 0),
    }
    check_look_ups(tune, expected)


def test_the_look_up_agrees_with_trying_every_entry_in_order(tune):
    draw = random.Random(5)
    cards = {"GPU A": 90, "GPU B": 90, "GPU C": 86, "GPU D": 100}
    entries = []
    for card, arch in cards.items():
        for blocks in sorted(draw.sample(range(1, 60), 12)):
            block = draw.choice([size for size in range(32, 1025, 32) if blocks * 32 % size == 0])
            tuned = {"device": card, "arch": arch, "any_size": draw.random() < 0.7}
            entries.append(covering(blocks * 32, block, **tuned))
    commit(tune, write_kernel(tune.folder, restrict=["n % block_x == 0"]), entries)

    def answer(card, arch, n):
        def rank(each):
            tuned, gap = each["size"]["n"], cards[each["device"]] - arch
            tier = () if each["device"] == card else (abs(gap), gap)
            return tier, Fraction(max(n, tuned), min(n, tuned)), -entries.index(each)

        for each in sorted(entries, key=rank):
            block, is_own_size = each["block"][0], each["size"]["n"] == n
            if n % block == 0 and (each["any_size"] or is_own_size):
                own = EXACT if is_own_size else NEAREST_SIZE
                return own if each["device"] == card else OTHER_DEVICE, block, n // block, 0
        return NONE, 0, 0, 0

    callers = [*cards.items(), ("X", 88), ("X", 95)]
    expected = {
        (f'"{card}", {arch}, 9', n): answer(card, arch, n)
        for card, arch in callers
        for n in [8, *range(32, 2100, 32)]
    }
    assert {match for match, *_ in expected.values()} == set(range(4))
    check_look_ups(tune, expected)


def test_an_entry_that_does_not_fit_is_passed_over(tune):
    kernel = write_kernel(tune.folder, restrict=["n % block_x == 0"], shared="n * 4")
    entries = [entry(64, shape([32], [2], 256)), entry(4096, shape([128], [32], 16384))]
    commit(tune, kernel, entries)
    expected = {
        (A, 4128): (NEAREST_SIZE, 32, 129, 16512),
        (A, 4097): (NONE, 0, 0, 0),
        (A, 58112): (NEAREST_SIZE, 128, 454, 232448),
        (A, 58240): (NONE, 0, 0, 0),
        ('"T4", 75, 40', 16384): (OTHER_DEVICE, 128, 128, 65536),
        ('"T4", 75, 40', 16512): (NONE, 0, 0, 0),
        ('"Future", 200, 40', 16384): (NONE, 0, 0, 0),
    }
    check_look_ups(tune, expected)


def test_an_entry_stays_on_its_side_of_each_index_limit(tune):
    args = [
        {"name": "out", "type": "uint8", "count": "2 * n", "role": "out"},
        {"name": "n", "type": "int64", "value": "n"},
    ]
    kernel = write_kernel(tune.folder, args=args)
    sizes = [2**30, 2**30 + 1, 2**31, 2**31 + 1]
    for tuned, served in (2**30, 1), (2**30 + 256, 3), (2**31 + 256, 4):
        commit(tune, kernel, [covering(tuned, 256)])
        found = look_up(tune, [(A, n) for n in sizes])
        assert [match != NONE for match, *_ in found] == [i < served for i in range(4)]


def test_what_must_be_refilled_is_said_in_the_header_and_beside_it(tune):
    commit(tune, write_kernel(tune.folder), [covering(64, 32, refill="queue */ x")])
    assert "queue */ x is refilled before each launch" in tune("header", "k.json").stderr
    assert look_up(tune, [(A, 64)])[0][0] == EXACT
    assert 'Warning: entry 0 is right only if "queue' in (tune.folder / "k.h").read_text()


def test_sizes_that_no_entry_serves(tune):
    kernel = write_kernel(tune.folder, threads=["32", "n"], restrict=["n % 2 == 0"])
    commit(tune, kernel, [entry(8, shape([32, 4], [1, 2])), entry(64, shape([16, 2], [2, 32]))])
    expected = {
        (A, 63): (NONE, 0, 0, 0),
        (A, 2 * 65535): (NEAREST_SIZE, 16, 2, 0),
        (A, 4 * 65535): (NEAREST_SIZE, 32, 1, 0),
        (A, 4 * 65535 + 2): (NONE, 0, 0, 0),
    }
    check_look_ups(tune, expected)


def test_a_listed_grid_follows_the_callers_device(tune):
    kernel = write_kernel(tune.folder, grid=["[sm_count * k for k in [1, 2, 4]]"])
    commit(tune, kernel, [entry(1024, shape([64], [264]))])
    check_look_ups(tune, {('"X", 90, 100', 7): (OTHER_DEVICE, 64, 200, 0)})


@pytest.mark.toolkit
def test_embedded_code_serves_only_devices_that_load_it_and_counts_static_shared(tune):
    source = """extern "C" __global__ void fill(float *out, int n) {
        __shared__ float fixed[8192];
        fixed[threadIdx.x] = n;
        __syncthreads();
        out[threadIdx.x] = fixed[n];
    }"""
    kernel = write_kernel(tune.folder, source=source, shared="n")
    commit(tune, kernel, [entry(64, shape([32], [2], 64), arch=86)])
    room = (99 - 32) * 1024
    expected = {
        ('"X", 89, 9', room): (OTHER_DEVICE, 32, room // 32, room),
        ('"X", 89, 9', room + 1): (NONE, 0, 0, 0),
        ('"X", 80, 9', 64): (NONE, 0, 0, 0),
        ('"X", 90, 9', 64): (NONE, 0, 0, 0),
    }
    check_look_ups(tune, expected, "--embed")


def test_awkward_names_stay_text_and_compile_everywhere(tune):
    name, device = "2 é'\"k*", 'G"\\ */ ??/ /* \n#error é\\'
    args = [
        ("new", "int64", {"count": 1, "role": "out"}),
        ("stream", "half2", {"value": 1}),
        ("float4", "double4", {"count": 1}),
        ("N", "float4", {"value": 1}),
        ("tune_size", "uint8", {"value": "block_x"}),
        ("errno", "bfloat16", {"value": "N / block_x"}),
        ("pair", "int2", {"value": "[grid_x, -N]"}),
    ]
    params = {"grid": [1, 2], "class": ['"*/"'], "TILE": [0.5, 2], "match": [2**40]}
    source = """#include <cuda_fp16.h>
        extern "C" __global__ void fill(long *, __half2, void *, float4 x, char, short, int2) {}"""
    kernel = write_kernel(
        tune.folder,
        name,
        source,
        size={"N": 64, "device": 1},
        args=[{"name": name, "type": kind} | more for name, kind, more in args],
        threads=["N * device"],
        params=params,
    )
    chosen = {name: values[0] for name, values in params.items()}
    tuned = entry({"N": 64, "device": 1}, shape([32], [2]), device=device, params=chosen)
    commit(tune, kernel, [tuned])
    commit(tune, "matmul", [covering(64, 32, axes=2)])
    tune("header", kernel, "matmul", "--embed", "-o", "both.h")
    tune("header", "matmul", "--embed", "-o", "one.h")
    literal = "".join(f"\\{byte:03o}" for byte in device.encode())
    (tune.folder / "main.c").write_text(f"""#define N 3
        #define TILE 16
        #include <errno.h>
        #include "both.h"
        #include "both.h"
        #include "one.h"
        int main(void) {{
            tune_device device = {{"{literal}", 90, 1}};
            _2_____k__config_t c = _2_____k__config(&device, 64, 1);
            return !(c.match == TUNE_MATCH_EXACT && c.grid_ == 1 && c.match_ == 1LL << 40 &&
                     !strcmp(c.class_, "\\"*/\\"") && c.time_us == 2.5 && N + TILE == 19);
        }}""")
    for compiler, language, standard in [("cc", "c", "c99"), ("c++", "c++", "c++11")]:
        flags = [compiler, "-x", language, f"-std={standard}", *STRICT, *CUDA_INCLUDE]
        run(*flags, "-fsyntax-only", "both.h", cwd=tune.folder)
        run(*flags, "main.c", "-o", "main", cwd=tune.folder)
        run("./main", cwd=tune.folder)
    nvcc = [
        TOOLKIT / "bin" / "nvcc",
        "-Werror",
        "all-warnings",
        "-Xcompiler",
        "-Wall,-Wextra,-Werror",
    ]
    assert run(*nvcc, "-x", "cu", "-c", "both.h", "-o", "both.o", cwd=tune.folder) == ""


def test_the_plain_header_needs_no_toolkit_and_no_library(tune):
    commit(tune, "matmul", [covering(64, 32, axes=2)])
    tune("header", "matmul", "-o", "k.h")
    (tune.folder / "k.c").write_text(
        '#include "k.h"\nint f(tune_device *d, int n) { return matmul_config(d, n).match; }\n'
    )
    run("cc", "-std=c99", "-O2", *STRICT, "-Wconversion", "-c", "k.c", cwd=tune.folder)
    needed = run("nm", "-u", "--format=just-symbols", "k.o", cwd=tune.folder).split()
    assert set(needed) <= {"strcmp", "__stack_chk_fail"}


def test_output_is_the_same_from_any_folder_order_or_line_ending(tune):
    entries = [covering(64, 32), covering(128, 64), covering(64, 64, device="GPU B")]
    commit(tune, write_kernel(tune.folder), entries)
    first = tune("header", "k.json", "--embed").stdout
    config = commit(tune, "k.json", entries[::-1])
    config.write_bytes(b"\xef\xbb\xbf" + config.read_bytes().replace(b"\n", b"\r\n"))
    moved = tune.folder / "é b"
    moved.mkdir()
    for name in ["k.json", "k.cu", "configs"]:
        shutil.move(tune.folder / name, moved)
    tune.use_own_cache()
    assert tune("header", "é b/k.json", "--embed", "--configs", "é b/configs").stdout == first
    assert tune("header", "k", "--embed", "--configs", "é b/configs").stdout == first


@pytest.mark.parametrize("fault", ["stale", "illegal", "missing"])
def test_an_unsound_config_is_refused_and_the_old_header_stays(tune, fault):
    config = commit(tune, write_kernel(tune.folder), [covering(64, 32)])
    (tune.folder / "k.h").write_text("old")
    if fault == "stale":
        (tune.folder / "k.cu").write_text("// edited")
    elif fault == "illegal":
        commit(tune, "k.json", [covering(64, 2048)])
    else:
        config.unlink()
    message = tune("header", "k.json", "-o", "k.h", expect=1).stderr
    assert fault in message and "tune k.json" in message
    assert (tune.folder / "k.h").read_text() == "old"


@pytest.mark.toolkit
def test_an_architecture_that_the_toolkit_lacks_is_named(tune):
    commit(tune, write_kernel(tune.folder), [covering(64, 32, arch=30)])
    assert "sm_30" in tune("header", "k.json", "--embed", expect=1).stderr


def test_bad_command_lines(tune):
    config = commit(tune, write_kernel(tune.folder), [covering(64, 32)])
    assert "inputs" in tune("header", "k.json", "-o", config, expect=2).stderr
    assert json.loads(config.read_text())["format"] == 1
    assert tune("header", "k.json", "-o", "/dev/stdout").stdout == tune("header", "k.json").stdout
    assert "directory" in tune("header", "k.json", "-o", "configs", expect=2).stderr
    assert "needs -o" in tune("header", "k.json", "--depfile", "k.d", expect=2).stderr
    for name in ["a-b", "a_b"]:
        commit(tune, write_kernel(tune.folder, name), [covering(64, 32)])
    assert "a_b_config" in tune("header", "a-b.json", "a_b.json", expect=2).stderr


def test_make_follows_the_depfile_to_an_included_header(tune):
    folder = tune.folder / "a $b #c"
    folder.mkdir()
    (folder / "part.cuh").write_text("")
    write_kernel(folder, source='#include "part.cuh"\n')
    commit(tune, "a $b #c/k.json", [covering(64, 32)])
    tune("header", "k", "-o", "k.h", "--depfile", "k.d")
    (tune.folder / "Makefile").write_text("k.h:\n\ttrue\ninclude k.d\n")
    run("make", "-q", cwd=tune.folder)
    later = (tune.folder / "k.h").stat().st_mtime + 1
    os.utime(folder / "part.cuh", (later, later))
    run("make", "-q", cwd=tune.folder, expect=1)
