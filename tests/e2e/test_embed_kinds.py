"""The header for structs, tables, textures, fp8, clusters and cooperative launches."""

import ctypes
import json
import shutil

import numpy as np
import pytest
from production import CUDA_INCLUDE, CUDART, SOURCES, STRICT, commit, entry, run, shape
from runner import CASES, REAL, ROOT, Tune
from toolkit import TOOLKIT
from tuning import buffer, output, scalar

pytestmark = pytest.mark.toolkit

N = scalar("n", "int64")
JOB = [
    buffer("in"),
    scalar("scale", "int16", 2),
    scalar("widths", "int", "block_x + i") | {"length": 2},
    output("out"),
    scalar("n"),
]
SPECS = {
    "by_struct": {"args": [{"name": "job", "struct": JOB}, scalar("gain", "fp8_e4m3", 0.5)]},
    "by_table": {"args": [output("out"), {"name": "rows", "table": [buffer("x", length=2)]}, N]},
    "by_texture": {
        "args": [output("out"), {"name": "in", "type": "float", "texture": {"width": "n"}}, N]
    },
    "in_clusters": {
        "args": [output("out"), buffer("in"), N],
        "cluster": [[1, 4]],
        "grid": "stride",
    },
    "grid_sync": {
        "source": "grid_sync.cu",
        "kernel": "reverse",
        "args": [output("y"), buffer("staged", role="scratch"), buffer("x"), scalar("n")],
        "cooperative": True,
    },
}
LANGUAGES = [["cc", "-std=gnu99"], ["c++", "-x", "c++", "-std=c++11"]]


def write_spec(tune, name, entries, **keys):
    for path in [SOURCES / "kinds.cu", SOURCES / "job.h", CASES / "grid_sync.cu"]:
        shutil.copy(path, tune.folder)
    spec = {"source": "kinds.cu", "kernel": name, "size": {"n": 1024}, "threads": ["n"]}
    spec = {key: value for key, value in (spec | SPECS[name] | keys).items() if value}
    (tune.folder / f"{name}.json").write_text(json.dumps(spec))
    commit(tune, f"{name}.json", entries)
    return f"{name}.json"


def clustered(blocks, block=64, grid=16):
    return shape([block], [grid]) | {"cluster": [blocks, 1, 1]}


def write_header(tune, **on):
    launches = dict.fromkeys(SPECS, shape([64], [16])) | {"in_clusters": clustered(4)}
    specs = [write_spec(tune, name, [entry(1024, launches[name], **on)]) for name in SPECS]
    tune("header", *specs, "--embed", "-o", "tuned.h")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kinds")
    write_header(Tune(REAL, folder, {"XDG_CACHE_HOME": folder / "cache"}))
    return folder


def over_the_mock(folder, body, headers=("tuned.h",), language=LANGUAGES[0], env=None):
    includes = "".join(f'#include "{name}"\n' for name in [*headers, "job.h"])
    (folder / "main.c").write_text(f"#include <stdio.h>\n{includes}int main(void) {{ {body} }}\n")
    flags = [*CUDA_INCLUDE, "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    run(*language, *STRICT, *flags, "-c", "main.c", cwd=folder)
    run("cc", *flags, "main.o", SOURCES / "mock_cuda.c", "-lpthread", "-lstdc++", cwd=folder)
    lines = run("./a.out", cwd=folder, env=env).splitlines()
    return [line for line in lines if not line.startswith("load")]


CALLS = """float *out = (float *)1, *in = (float *)2;
    const Job job = {in, 3, {0, 0}, out, 777};
    by_struct_launch(0, 777, &job, 0.52f);
    by_table_launch(0, 777, out, (float **)3, 777);
    by_texture_launch(0, 777, out, (cudaTextureObject_t)4, 777);
    in_clusters_launch(0, 300, out, in, 300);
    grid_sync_launch(0, 132 * 64, out, out, in, 5);
    printf("%d\\n", grid_sync_launch(0, 132 * 64 + 1, out, out, in, 5));"""


@pytest.mark.parametrize(("order", "language"), [(1, LANGUAGES[0]), (-1, LANGUAGES[1])])
def test_each_kind_reaches_the_driver_beside_a_released_header(folder, order, language):
    headers = [ROOT / "tests/formats/header-1.inc", "tuned.h"][::order]
    assert over_the_mock(folder, CALLS, headers, language) == [
        "by_struct on 0: <<<13, 64, 0, 0>>>({2, 3, {64, 65}, 1, 777}, 0x30)",
        "by_table on 0: <<<13, 64, 0, 0>>>(1, 3, 777)",
        "by_texture on 0: <<<13, 64, 0, 0>>>(1, 4, 777)",
        "cluster 4x1x1: in_clusters on 0: <<<8, 64, 0, 0>>>(1, 2, 300)",
        "cooperative: reverse on 0: <<<132, 64, 0, 0>>>(1, 1, 2)",
        "9",
    ]


def test_a_cluster_of_one_block_is_a_plain_launch_on_an_older_card(real_tune):
    spec = write_spec(real_tune, "in_clusters", [entry(1024, clustered(1), arch=80)])
    real_tune("header", spec, "--embed", "-o", "tuned.h")
    body = "cudaSetDevice(2); in_clusters_launch(0, 64, NULL, NULL, 64);"
    lines = over_the_mock(real_tune.folder, body, env={"MOCK_ARCH": 80})
    assert lines == ["in_clusters on 2: <<<1, 64, 0, 0>>>(0, 0, 64)"]


def look_ups(name, calls, field):
    return "".join(
        f"""{{ tune_device device = {{"Some GPU", {arch}, 132}};
        {name}_config_t k = {name}_config(&device, {n});
        printf("%d %u\\n", k.match, k.{field}); }}"""
        for arch, n in calls
    )


@pytest.mark.parametrize("is_pipeline", [False, True])
def test_a_look_up_gives_only_whole_clusters_on_its_own_architecture(real_tune, is_pipeline):
    launch, keys, field = clustered(4), {"grid": "cover"}, "cluster[0]"
    if is_pipeline:
        first = {"kernel": "in_clusters", "threads": ["n"]}
        keys = dict.fromkeys(["kernel", "threads", "cluster", "grid"])
        keys["steps"] = [first, first | {"cluster": [4]}]
        launch, field = {"steps": [shape([64], [16]), launch]}, "steps[1].cluster[0]"
    real_tune(
        "header",
        write_spec(real_tune, "in_clusters", [entry(1024, launch)], **keys),
        "-o",
        "tuned.h",
    )
    body = look_ups("in_clusters", [(90, 512), (90, 513), (80, 512)], field)
    assert over_the_mock(real_tune.folder, body) == ["1 4", "0 0", "0 0"]


def test_embedded_code_keeps_to_its_cluster_dims(real_tune):
    shutil.copy(CASES / "cluster.cu", real_tune.folder)
    shutil.copy(CASES / "cluster.json", real_tune.folder)
    shutil.copy(SOURCES / "job.h", real_tune.folder)
    commit(real_tune, "cluster.json", [entry(1024, shape([128], [8]))])
    real_tune("header", "cluster.json", "--embed", "-o", "tuned.h")
    body = look_ups("cluster", [(90, 512), (90, 513)], "grid[0]")
    assert over_the_mock(real_tune.folder, body) == ["1 4", "0 0"]


@pytest.mark.parametrize(("fraction_bits", "kind"), [(3, "__NV_E4M3"), (2, "__NV_E5M2")])
def test_fp8_rounds_as_cuda_does(folder, fraction_bits, kind):
    (folder / "fp8.cpp").write_text(f"""#include <cuda_fp8.h>\n#include "tuned.h"
    extern "C" int ours(double x) {{ return tune_fp8(x, {fraction_bits}); }}
    extern "C" int cudas(double x) {{
        return __nv_cvt_double_to_fp8(x, __NV_SATFINITE, {kind});
    }}""")
    run("c++", *CUDA_INCLUDE, "-shared", "-fPIC", "fp8.cpp", "-o", f"{kind}.so", cwd=folder)
    library = ctypes.CDLL(folder / f"{kind}.so")
    steps = np.outer(2.0 ** np.arange(-20, 18), np.arange(32, 64) / 32).ravel()
    values = [ctypes.c_double(x) for x in [0, np.inf, np.nan, *steps, *-steps * (1 + 1e-9)]]
    assert list(map(library.ours, values)) == list(map(library.cudas, values))


def build_for_a_card(folder, language):
    source = SOURCES / "kinds_on_a_card.c"
    run(*language, *STRICT, *CUDA_INCLUDE, "-I.", "-c", source, "-o", "card.o", cwd=folder)
    run("c++", "card.o", *CUDART, "-o", "program", cwd=folder)


def test_the_program_for_a_card_builds_as_c_cpp_and_cuda(folder):
    for language in LANGUAGES:
        build_for_a_card(folder, language)
    assert "cudaError" in run("./program", cwd=folder, env={"CUDA_VISIBLE_DEVICES": ""}, expect=1)
    source = SOURCES / "kinds_on_a_card.c"
    words = "-x", "cu", "-arch=sm_90", "-Werror=all-warnings", "-I.", "-c", source
    run(TOOLKIT / "bin/nvcc", *words, cwd=folder)


@pytest.mark.gpu
def test_on_a_card(gpu_tune):
    card = gpu_tune("device", "--json").json_lines()[0]
    write_header(gpu_tune, device=card["name"], arch=str(card["arch"]).removeprefix("sm_"))
    for language, words in zip(LANGUAGES, [[], ["capture"]], strict=True):
        build_for_a_card(gpu_tune.folder, language)
        assert run("./program", *words, cwd=gpu_tune.folder) == "right\n"
