"""Libraries: headers that are reached through -isystem, or are too many to copy."""

import json

import pytest
from tuning import (
    Log,
    all_ok,
    config_path,
    edit,
    entry,
    journals,
    whole_lines,
    write_spec,
)

TWICE = """#include <library.h>
extern "C" __global__ void twice(float *dst, const float *src, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) dst[i] = src[i] * factor();
}
extern "C" __global__ void twice_reference(float *dst, const float *src, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) dst[i] = src[i] * 2;
}
"""
FACTOR = "__device__ inline float factor() { return 2; }\n"
# What version 0.1.0 wrote for write_project(folder), in the config and in the journal.
RELEASED_FINGERPRINT = "64508705e6936220c525fce2b1bd3cc7"


def write_project(folder, factor=FACTOR, code=TWICE, **keys):
    (folder / "lib" / "detail").mkdir(parents=True, exist_ok=True)
    (folder / "lib" / "library.h").write_text('#include "detail/factor.h"\n')
    (folder / "lib" / "detail" / "factor.h").write_text(factor)
    return write_spec(folder, code=code, **{"options": ["-isystem", "lib"], "block": [128]} | keys)


def compiles(tune, spec, *words):
    said = tune("try", spec, "--device", "h100", *words, expect=(0, 1)).stdout
    return "legal, but not run" in said


def test_a_changed_library_is_compiled_again_but_leaves_the_config_fresh(tune):
    spec = write_project(tune.folder)
    assert all_ok(tune(spec, "--json").json()) == 1
    log = Log(tune)
    tune(spec, "--fresh")
    assert not log.events("compile")

    edit(tune.folder / "lib/detail/factor.h", "2", "3")
    tune("check", spec)
    assert tune(spec, "--json", expect=1).json()["best"] is None  # neither cached nor resumed


def test_a_config_and_a_journal_of_0_1_0_stay_fresh(tune):
    spec = write_project(tune.folder)
    tune(spec)
    (journal,) = journals(tune.folder)
    assert whole_lines(journal)[0]["fingerprint"] == RELEASED_FINGERPRINT
    assert entry(tune.folder)["fingerprint"] != RELEASED_FINGERPRINT

    edit(config_path(tune.folder), entry(tune.folder)["fingerprint"], RELEASED_FINGERPRINT)
    tune("check", spec)
    tune("header", spec)
    assert "than the committed best" in tune("try", spec, "--block", 64).stdout
    edit(tune.folder / "twice.cu", "* 2", "* 2 /* any edit counts */")
    assert "stale" in tune("check", spec, expect=1).text


@pytest.mark.parametrize("words", [["check", "--refresh"], ["twice.json"]])
def test_an_entry_of_0_1_0_moves_to_todays_rule(tune, words):
    tune(write_project(tune.folder))
    edit(config_path(tune.folder), entry(tune.folder)["fingerprint"], RELEASED_FINGERPRINT)
    tune(*words)
    edit(tune.folder / "twice.cu", "* 2", "* 2 /* no longer counts */")
    tune("check")


def test_a_moved_spec_is_found_by_a_fingerprint_of_0_1_0(tune):
    spec = write_project(tune.folder)
    tune(spec)
    edit(config_path(tune.folder), entry(tune.folder)["fingerprint"], RELEASED_FINGERPRINT)
    (tune.folder / spec).rename(tune.folder / "doubled.json")
    assert "it seems to be doubled.json now" in tune("check", expect=1).text


@pytest.mark.parametrize("compiler", ["nvrtc", "nvcc"])
def test_a_library_sees_the_params_that_it_uses_but_not_those_that_it_declares(real_tune, compiler):
    library = """#ifndef ROWS
#define ROWS 1
#endif
template <typename T> __device__ T same(T value) { return value; }
__device__ inline float factor() {
    float sum = 0;
#pragma unroll ROWS
    for (int i = 0; i < 2; i++) sum += same(1);
    return sum;
}
static_assert(ROWS == 3 && COLUMNS == 4, "");
"""
    code = "#include <cuda_fp16.h>\n" + TWICE + 'static_assert(T == 5 && ROWS == 3, "");\n'
    params = {"ROWS": [3], "COLUMNS": [4], "T": [5]}
    spec = write_project(real_tune.folder, library, code, params=params, compiler=compiler)
    assert compiles(real_tune, spec)


@pytest.mark.parametrize("compiler", ["nvrtc", "nvcc"])
def test_a_header_that_a_library_includes_too_is_included_once(real_tune, compiler):
    (real_tune.folder / "mine.h").write_text("#pragma once\n" + FACTOR)
    code = '#include "mine.h"\n' + TWICE
    spec = write_project(real_tune.folder, "#include <mine.h>\n", code, compiler=compiler)
    assert compiles(real_tune, spec)


def test_every_folder_of_a_list_is_searched(real_tune):
    spec = write_project(real_tune.folder, options=["-isystem=none,lib"], compiler="nvrtc")
    assert compiles(real_tune, spec)


def test_an_include_in_a_raw_string_is_left_as_it_is(real_tune):
    code = TWICE + 'static_assert(sizeof R"(\n#include <a.h>\n)" == 17, "");\n'
    assert compiles(real_tune, write_project(real_tune.folder, code=code))


def write_many_headers(folder):
    """Returns a header that includes them, and that the compiler need not follow."""
    folder.mkdir(parents=True)
    for number in range(4100):
        (folder / f"{number}.h").write_text("")
    lines = "".join(f'#include "many/{number}.h"\n' for number in range(4100))
    return f"#if 0\n{lines}#endif\n"


@pytest.mark.parametrize(("option", "status"), [("-isystem", "ok"), ("-I", "stale")])
def test_a_large_library_works_and_counts_only_under_plain_i(tune, option, status):
    many = write_many_headers(tune.folder / "lib/detail/many")
    spec = write_project(tune.folder, many + FACTOR, options=[option, "lib"])
    tune(spec)
    (tune.folder / "lib/detail/many/4099.h").write_text("int changed;")
    assert json.dumps(status) in tune("check", spec, "--json", expect=(0, 1)).stdout


def test_a_folder_within_a_large_library_is_part_of_it(real_tune):
    many = write_many_headers(real_tune.folder / "lib/detail/many")
    (real_tune.folder / "lib/api").mkdir()
    (real_tune.folder / "lib/api/api.h").write_text("template <typename T> struct Box {};\n")
    code = "#include <api.h>\n" + TWICE
    keys = {"options": ["-Ilib", "-Ilib/api"], "params": {"T": [1]}}
    assert compiles(real_tune, write_project(real_tune.folder, many + FACTOR, code, **keys))


def test_too_many_headers_beside_the_source_are_refused(real_tune):
    spec = write_project(real_tune.folder, code=write_many_headers(real_tune.folder / "many"))
    said = real_tune("space", spec, "--device", "h100", expect=2).stderr
    assert "past the limit of 4,096 files" in said and "-isystem" in said
