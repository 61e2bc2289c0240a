"""`tune init` on the kinds of kernel that people have."""

import json
import re

import pytest
from runner import CASES, ROOT

SAXPY = """
// __global__ void commented_out(int n) {}
__global__ void saxpy(int n, float a, const float *__restrict__ x, float *y, float out[]) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    y[i] = a * x[i] + y[i];
    out[i] = x[i];
}
"""


def init(tune, source, *words):
    (tune.folder / "k.cu").write_bytes(source.encode())
    said = tune("init", "k.cu", *words).stdout
    assert "Fix this first" not in said
    return json.loads((tune.folder / "k.json").read_text()), said


def column(spec, key):
    return {arg["name"]: arg[key] for arg in spec["args"] if key in arg}


@pytest.mark.parametrize("source", [SAXPY, "\ufeff" + SAXPY.replace("\n", "\r\n")])
def test_an_elementwise_kernel(tune, source):
    spec, said = init(tune, source)
    assert spec == {
        "kernel": "saxpy",
        "source": "k.cu",
        "size": {"n": 2**20},
        "args": [
            {"name": "n", "type": "int", "value": "n"},
            {"name": "a", "type": "float", "value": 1},
            {"name": "x", "type": "float", "count": "n"},
            {"name": "y", "type": "float", "count": "n", "role": "inout"},
            {"name": "out", "type": "float", "count": "n", "role": "out"},
        ],
        "threads": ["n"],
    }
    assert "a: its value, 1, is a placeholder" in said


def test_it_runs_as_written(any_tune):
    init(any_tune, SAXPY)
    size = [] if any_tune.is_real else ["--size", 300]
    trials = any_tune("k.json", *size, "--json").json()["trials"]
    assert {trial["status"] for trial in trials} == {"ok"}


INDEX = "blockIdx.x * blockDim.x + threadIdx.x"
ELEMENTWISE = {
    "braces": f"K {{ const int i{{{INDEX}}}; if (i < n) y[i] = x[i] + seed; }}",
    "macro": f"#define EACH(i, n) for (int i = {INDEX}; i < (n); i += blockDim.x * gridDim.x)\n"
    "K { EACH(at, n) y[at] = x[at] + seed; }",
    "helper": f"__device__ int id() {{ return {INDEX}; }}\n"
    "K { int i = id(); if (n > i) y[i] = x[i] + seed; }",
}


@pytest.mark.parametrize("style", ELEMENTWISE)
def test_an_index_that_is_out_of_sight(tune, style):
    signature = "__global__ void k(float *y, const float *x, int seed, int n) {"
    spec, said = init(tune, ELEMENTWISE[style].replace("K {", signature))
    assert column(spec, "count") == {"y": "n", "x": "n"}
    assert column(spec, "value") == {"seed": 1, "n": "n"}
    assert spec["threads"] == ["n"]
    assert "threads: no plain bounds check" in said


def test_constants_count_where_they_are_not_a_tiles_width(tune):
    spec, _ = init(
        tune,
        """
        #define N (1 << 12)
        #define TILE 64
        constexpr int CHANNELS = 3, SPAN = CHANNELS + 2;
        __constant__ float taps[SPAN * SPAN];
        __global__ void gray(float *y, const float *rgb) {
            int tile = blockIdx.x, i = tile * TILE + threadIdx.x;
            if (i < N) y[tile * TILE + threadIdx.x] = rgb[i * CHANNELS + 1] * taps[0];
        }""",
    )
    assert "size" not in spec
    assert spec["threads"] == [4096]
    assert column(spec, "count") == {"y": 4096, "rgb": 3 * 4096}
    assert spec["symbols"][0]["count"] == "(3 + 2) * (3 + 2)"


def test_the_threads_of_a_tiled_kernel_are_called_a_guess(tune):
    _, said = init(tune, (ROOT / "kernels" / "transpose.cu").read_text())
    assert "threads: no plain bounds check" in said


def test_counts_follow_the_indices(tune):
    spec, _ = init(
        tune,
        """
        __global__ void gemm(double *c, double *a, const double *b, const double *bias,
                             size_t M, size_t N, size_t K) {
            int col = blockIdx.x * blockDim.x + threadIdx.x;
            int row = blockIdx.y * blockDim.y + threadIdx.y;
            if (row < M && col < N) {
                const double *line = a + (size_t)row * K;
                double sum = bias[col];
                for (int k = 0; k < K; k++) sum += line[k] * b[k * N + col];
                c[row * N + col] = sum;
            }
        }""",
    )
    assert column(spec, "count") == {"c": "M * N", "a": "M * K", "b": "N * K", "bias": "N"}
    assert column(spec, "role") == {"c": "out"}
    assert spec["threads"] == ["N", "M"]


def test_a_grid_stride_reduction(tune):
    spec, _ = init(
        tune,
        """
        __global__ void total(float *partial, unsigned *done, const float *x, int len) {
            extern __shared__ double cells[];
            int step = gridDim.x * blockDim.x;
            for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < len; i += step)
                cells[threadIdx.x] += x[i];
            partial[blockIdx.x] = cells[0];
            atomicAdd(done, 1);
        }
        __global__ void total_reference(float *, unsigned *, const float *, int) {}""",
    )
    assert column(spec, "count") == {"partial": "grid_x", "done": 1, "x": "len"}
    assert column(spec, "compare") == {"partial": "sum"}
    assert column(spec, "fill") == {"done": 0}
    assert (spec["grid"], spec["shared"]) == ("stride", "8 * block_x")
    assert spec["reference"] == {"kernel": "total_reference"}


def test_a_block_for_each_row(tune):
    spec, _ = init(
        tune,
        """
        __global__ void rows(float *y, int width, int height) {
            float *row = y + blockIdx.x * width;
            for (int i = threadIdx.x; i < width; i += blockDim.x) row[i] *= 2;
        }""",
    )
    assert spec["threads"] == ["height * block_x"]
    assert spec["args"][0] == {
        "name": "y",
        "type": "float",
        "count": "width * height",
        "role": "inout",
    }


def test_templates_macros_aliases_and_constant_memory(tune):
    (tune.folder / "types.h").write_text(
        "#ifndef TYPES_H\n#define TYPES_H\n#if defined(LOW)\ntypedef __half real;\n"
        "#else\ntypedef float real;\n#endif\n#endif\n"
    )
    spec, _ = init(
        tune,
        """
        #define LOW
        #include "types.h"
        #ifndef RADIUS
        #define RADIUS 2 // pixels
        #endif
        namespace image {
        constexpr int ROWS = 3, SPAN = 2 * RADIUS + 1;
        __constant__ float taps[ROWS][SPAN], given = 1;
        __constant__ float weights[ROWS][SPAN];
        template <typename T, int TILE>
        __global__ void __launch_bounds__(TILE) blur(T *out, const real *in, int n) {
            int i = blockIdx.x * TILE + threadIdx.x;
            if (i < n) out[i] = in[i] * weights[0][RADIUS];
        }
        }
        int main() { image::blur<double, 64><<<1, 64>>>(); image::blur<double, 128><<<1, 128>>>(); }
        """,
    )
    assert spec["kernel"] == "image::blur<double, TILE>"
    assert spec["params"] == {"RADIUS": [2], "TILE": [64, 128]}
    assert spec["block"] == ["TILE"]
    assert column(spec, "type") == {"out": "double", "in": "half", "n": "int"}
    assert spec["symbols"] == [
        {"name": name, "type": "float", "count": "3 * (2 * RADIUS + 1)"}
        for name in ("taps", "weights")
    ]


def test_a_default_that_only_a_directive_uses_is_a_param(tune):
    defaults = "".join(f"#if !defined({name})\n#define {name} 4\n#endif\n" for name in ("U", "V"))
    source = SAXPY.replace("    y[i]", "#pragma unroll U\n    y[i]") + "__global__ void other() {}"
    assert init(tune, defaults + source, "--kernel", "saxpy")[0]["params"] == {"U": [4]}


def test_several_kernels_are_listed(tune):
    source = SAXPY + 'extern "C" { __global__ void clear(int *p) { p[threadIdx.x] = 0; } }'
    (tune.folder / "k.cu").write_text(source)
    assert "--kernel:\n  saxpy\n  clear\n" in tune("init", "k.cu", expect=2).stderr
    assert "did you mean 'clear'" in tune("init", "k.cu", "--kernel", "claer", expect=2).stderr
    assert init(tune, source, "--kernel", "clear")[0]["threads"] == ["size_x"]


def test_it_never_overwrites(tune):
    (tune.folder / "k.cu").write_text(SAXPY)
    (tune.folder / "k.json").write_text("mine")
    assert "k.json exists" in tune("init", "k.cu", expect=2).stderr
    assert (tune.folder / "k.json").read_text() == "mine"


def test_the_spec_goes_beside_a_source_with_an_awkward_name(tune):
    folder = tune.folder / "mes noyaux"
    folder.mkdir()
    (folder / 'é "1".cu').write_text(SAXPY)
    said = tune("init", 'mes noyaux/é "1".cu').stdout
    assert json.loads((folder / 'é "1".json').read_text())["source"] == 'é "1".cu'
    assert """tune 'mes noyaux/é "1".json'""" in said


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("int main() {}", "no __global__ function"),
        ("struct P { int a : 3; }; __global__ void k(P p) {}", "no plain field"),
        ("struct P { float a[M]; }; __global__ void k(P p) {}", "no plain constant"),
        ("struct P : Q { int a; }; __global__ void k(P p) {}", "base class"),
        ("struct P { P *a, *b, *c; }; __global__ void k(P p) {}", "too many other structs"),
        ("__global__ void k(float *p) {" + "p[0] = 1;" * 10000 + "}", "longer than the limit"),
    ],
    ids=["no kernel", "bit field", "length", "base", "recursive", "too long"],
)
def test_what_it_cannot_draft_is_refused(tune, source, reason):
    (tune.folder / "k.cu").write_text(source)
    assert reason in tune("init", "k.cu", expect=2).stderr
    assert not (tune.folder / "k.json").exists()


STRUCTS = """
#include <cuda_fp8.h>
#define TAPS 3
enum class Mode : unsigned char { PLAIN, FANCY };
namespace image {
struct __align__(16) Weights {
    float taps[TAPS], bias = 0;
    short spare{0};
    static constexpr int UNUSED = 4;
    __device__ float first() const { return taps[0]; }
    __device__ float operator()(int k) const { return taps[k]; }
};
}
typedef struct { int width, height; const float *pixels; } Plane;
struct Job {
  public:
    Mode mode;
    Plane planes[2], main;
    image::Weights weights;
    float *out, *sums;
};
struct Point { float x, y; };
struct Mixed { float x; char c; };
__global__ void k(const __grid_constant__ Job job, const Plane *extra, const float *const *rows,
                  const Point *points, __nv_fp8_e4m3 *small, const Mixed *mixed) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= job.main.width || y >= job.main.height) return;
    int at = y * job.main.width + x;
    job.out[at] = job.main.pixels[at] + job.planes[x % 2].pixels[y] + extra->pixels[x] +
                  rows[x % 4][y] + points[x].y + job.weights(1);
    atomicAdd(&job.sums[y], 1);
    small[x] = __nv_fp8_e4m3(mixed[x].x);
}
"""


def test_structs_and_tables_are_laid_out_as_the_compiler_does(tune):
    spec, said = init(tune, STRUCTS)
    job, extra, rows, points, small, mixed = spec["args"]
    fields = {field["name"]: field for field in job["struct"]}
    assert list(fields) == ["mode", "planes", "main", "weights", "out", "sums"]
    assert spec["threads"] == ["width", "height"] == list(spec["size"])
    assert (fields["mode"]["type"], fields["weights"]["align"]) == ("uint8", 16)
    assert fields["planes"]["length"] == 2 and fields["planes"]["struct"][2]["count"] == "height"
    assert [each.get("value") for each in fields["main"]["struct"]] == ["width", "height", None]
    assert (fields["out"]["count"], fields["out"]["role"]) == ("width * height", "out")
    assert (fields["sums"]["count"], fields["sums"]["fill"]) == ("height", 0)
    assert extra["table"][0]["struct"][2]["count"] == "width"
    assert rows["table"] == [{"length": 4, "type": "float", "count": "height"}]
    assert "rows: its length, 4, is a placeholder" in said
    assert (points["type"], small["type"]) == ("float2", "fp8_e4m3")
    assert mixed["type"] == "uint8" and "mixed: an array of structs, given as bytes" in said
    tune("try", "k.json", "--device", "h100")


def test_a_texture_is_drafted_from_its_reads_and_the_host_code(tune):
    source = """
__global__ void k(float *out, int w, int h, cudaTextureObject_t image, cudaTextureObject_t ids) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < w && y < h) out[y * w + x] = tex2D<float4>(image, x, y).x + tex1Dfetch<int>(ids, y);
}
void describe(cudaTextureDesc &desc) {
    desc.filterMode = cudaFilterModeLinear;
    desc.addressMode[0] = cudaAddressModeMirror;
    desc.normalizedCoords = 1;
}"""
    image, ids = init(tune, source)[0]["args"][3:]
    sampling = {"filter": "linear", "address": "mirror", "normalized": True}
    assert (image["type"], image["texture"]) == ("float4", {"width": "w", "height": "h"} | sampling)
    assert (ids["type"], ids["texture"]) == ("int", {"width": "h"})


def test_a_kernel_that_syncs_its_grid_is_cooperative(tune):
    source = """
namespace cg = cooperative_groups;
__global__ void k(double *y, unsigned n) {
    cg::grid_group grid = cg::this_grid();
    extern double __shared__ staged[];
    for (int i = grid.thread_rank(); i < n; i += grid.size()) y[i] = 1;
    SYNC;
}"""
    for sync in ["grid.sync()", "cg::sync(grid)", "cg::this_grid().sync()", "__syncthreads()"]:
        spec, _ = init(tune, source.replace("SYNC", sync))
        assert spec.get("cooperative", False) == ("grid" in sync)
        assert (spec["threads"], spec["grid"], spec["shared"]) == (["n"], "stride", "8 * block_x")
        (tune.folder / "k.json").unlink()


@pytest.mark.parametrize(
    ("dims", "cluster"), [("__cluster_dims__(2 * 2, 1, 1)", ["2 * 2"]), ("", [[1, 2, 4, 8]])]
)
def test_clusters(tune, dims, cluster):
    source = (CASES / "cluster.cu").read_text().replace("__cluster_dims__(4, 1, 1)", dims)
    assert init(tune, source)[0]["cluster"] == cluster


def test_the_tutorial_works(tune):
    page = (ROOT / "docs" / "tutorial.md").read_text()
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL))
    (tune.folder / "scale_rows.cu").write_text(blocks["cuda"])
    (tune.folder / "reference.c").write_text(blocks["c"])
    tune("init", "scale_rows.cu")
    drafted = json.loads((tune.folder / "scale_rows.json").read_text())
    assert drafted["args"] == json.loads(blocks["json"])["args"]

    (tune.folder / "scale_rows.json").write_text(blocks["json"])
    found = tune(
        "scale_rows.json", "--size", "9x40", "--param", "UNROLL=2", "--budget", 3, "--json"
    )
    assert found.json()["best"]["status"] == "ok"
    tune("header", "scale_rows.json", "-o", "scale_rows_tuned.h")
    tune("check", "scale_rows.json")
