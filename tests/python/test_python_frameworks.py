"""PyTorch's and CuPy's arrays, on a card. Each test is skipped where its package is missing."""

import importlib.util
import sys

import pytest
from calls import run_script
from runner import ROOT

pytestmark = pytest.mark.gpu


def run_with(package, script):
    if not importlib.util.find_spec(package):
        pytest.skip(f"{sys.executable} has no {package}")
    return run_script(f"import pytest, {package}\na, n = np.float32(2), np.int32(N)\n{script}")


@pytest.mark.parametrize(
    ("dtype", "c_type"), [("float16", "__half"), ("bfloat16", "__nv_bfloat16")]
)
def test_pytorch(gpu_python_tune, dtype, c_type):
    script = """
source = "#include <cuda_fp16.h>\\n#include <cuda_bf16.h>" + SAXPY.replace("float *", "C_TYPE *")
source = source.replace("y[i] += a * x[i]", "y[i] = (float)y[i] + a * (float)x[i] * GAIN")
y, x = torch.randn(2, N, device="cuda").to(torch.DTYPE)
before = y.clone()

def reference(y, x, a, n):
    assert y.is_cuda and y.dtype == x.dtype == torch.DTYPE
    return y.float() + a.item() * x.float()

result = tune_saxpy(source, y, x.requires_grad_(), reference=reference, params={"GAIN": [1.05, 1]})
assert result.best.params == {"GAIN": 1} and not own_warnings(result) and torch.equal(y, before)
assert {row["status"] for row in result.trials if row["GAIN"] != 1} == {"wrong"}

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    result.launch(y, x, a, n)
assert torch.equal(y, before)
graph.replay()
torch.testing.assert_close(y, reference(before, x, a, n).to(y.dtype))

with torch.cuda.stream(torch.cuda.Stream()):
    torch.cuda.synchronize()
    torch.cuda._sleep(10**8)
    y.zero_()
    result.launch(y, x, a, n)
    assert torch.equal(y, 2 * x)
for other in x.float(), x[1:], x.cpu(), x.repeat(2)[::2], x.repeat(2)[1 : N + 1], x.to_sparse():
    with pytest.raises(cudatune.Error, match="args.1. .x."):
        result.launch(y, other, a, n)
"""
    run_with("torch", script.replace("C_TYPE", c_type).replace("DTYPE", dtype))


@pytest.mark.parametrize(
    ("package", "upload"), [("cupy", "cupy.asarray"), ("torch", "torch.as_tensor")]
)
def test_device_arrays_and_answers_are_handed_over_in_pieces(gpu_python_tune, package, upload):
    place = ", device='cuda'" * (package == "torch")
    script = f"""
cudatune.arrays.PIECE_BYTES = 4 * N // 3 - 1
y, x, right = ({upload}(each{place}) for each in (noise(1), noise(2), noise(1) + a * noise(2)))
pieces = cudatune.arrays.pieces_of(cudatune.arrays.describe(x))
assert b"".join(map(bytes, pieces)) == noise(2).tobytes()
assert tune_saxpy(SAXPY, y, x, reference=right).best
right[-1] += 1
with pytest.raises(cudatune.NoWinner):
    tune_saxpy(SAXPY, y, x, reference=right)
"""
    run_with(package, script)


def test_cupy(gpu_python_tune):
    script = """
y, x = cupy.asarray(noise(1)), cupy.asarray(noise(2))

def reference(y, x, a, n):
    assert isinstance(y, cupy.ndarray)
    return {0: y + a * x}

result = tune_saxpy(y=y, x=x, reference=reference)
assert (y.get() == noise(1)).all()
with cupy.cuda.Stream(non_blocking=True) as stream:
    stream.begin_capture()
    result.launch(y, x, a, n)
    graph = stream.end_capture()
    assert (y.get() == noise(1)).all()
    graph.launch()
    np.testing.assert_allclose(y.get(), noise(1) + 2 * noise(2), atol=1e-5)
for other in x.view("i4"), x[1:], x.get(), x.repeat(2)[::2], x.repeat(2)[1 : N + 1]:
    with pytest.raises(cudatune.Error, match="args.1. .x."):
        result.launch(y, other, a, n)

class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__

assert tune_saxpy(y=OnlyDLPack(y), x=OnlyDLPack(x)).reused
result.launch(OnlyDLPack(y), OnlyDLPack(x), -a, n)
np.testing.assert_allclose(y.get(), noise(1), atol=1e-5)
"""
    run_with("cupy", script)


def test_the_example(gpu_python_tune):
    script = f"import runpy; runpy.run_path({str(ROOT / 'examples/pytorch/swiglu.py')!r})"
    output = run_with("torch", script)
    assert "times as fast as the baseline" in output and "agrees with PyTorch" in output
