"""The kinds of array and scalar that cudatune takes, and those that it refuses."""

import numpy as np
import pytest
from calls import SAXPY, N, noise, tune_saxpy

import cudatune
from cudatune.dtypes import convert, values_of

COPY = "{}\n__global__ void copy(unsigned char *to, {} from) {{ memcpy(to, &from, sizeof from); }}"
INNER = np.dtype([("flag", "?"), ("weight", "f8")], align=True)
OUTER = np.dtype([("n", "i4"), ("taps", "f4", 3), ("inner", INNER, 2), ("z", "c8")], align=True)
STRUCTS = """struct Inner { bool flag; double weight; };
struct Outer { int n; float taps[3]; Inner inner[2]; float2 z; };"""


def outer():
    value = np.zeros((), OUTER)
    value[...] = -5, [0.1, -np.inf, 3], [(True, 1 / 3), (False, -0.0)], 1 + 2j
    return value


@pytest.mark.parametrize(
    ("c_type", "value"),
    [
        ("float", np.float32(0.1)),
        ("float", np.float32("-inf")),
        ("double", np.float64(-0.0)),
        ("double", np.float64(1 / 3)),
        ("unsigned long long", np.uint64(2**64 - 3)),
        ("long long", np.int64(-(2**63))),
        ("bool", True),
        ("float2", np.complex64(1 - 2j)),
        ("Outer", outer()),
    ],
    ids=str,
)
def test_a_scalar_arrives_bit_for_bit(python_tune, c_type, value):
    right = np.frombuffer(np.asarray(value).tobytes(), np.uint8)
    args = [cudatune.out(np.empty_like(right)), value]
    source = COPY.format(STRUCTS, c_type)
    assert cudatune.tune(source, "copy", args, grid=1, block=1, reference=right).best


class OnlyDLPack:
    def __init__(self, values):
        self.__dlpack__ = values.__dlpack__


class OnlyInterface:
    def __init__(self, values):
        self.values, self.__array_interface__ = values, values.__array_interface__


@pytest.mark.parametrize("kind", [OnlyDLPack, OnlyInterface])
def test_any_array_with_a_protocol(python_tune, kind):
    assert tune_saxpy(x=kind(noise(5)), reference=noise(1) + 2 * noise(5)).best
    with pytest.raises(cudatune.Error, match=r"args\[1\] \(x\): it is not contiguous"):
        tune_saxpy(x=kind(noise(5, 2 * N)[::2]))


def test_the_reference_gets_the_callers_types_and_shapes(any_python_tune):
    source = """#include <cuda_fp16.h>
    struct Point { float x, y; };
    __constant__ float scale;
    __global__ void lengths(__half *out, const Point *points, const bool *wanted) {
        Point p = points[threadIdx.x];
        out[threadIdx.x] = __float2half(wanted[threadIdx.x] * scale * hypotf(p.x, p.y));
    }"""
    points = noise(1, 128).view([("x", "f4"), ("y", "f4")]).reshape(8, 8)

    def reference(out, points, wanted, scale):
        assert (out.dtype, out.shape, wanted.dtype) == (np.float16, (8, 8), bool)
        return wanted * scale * np.hypot(points["x"], points["y"])

    args = [cudatune.out(np.empty((8, 8), np.float16)), points, points["x"] > 0]
    keywords = {"grid": 1, "block": 64, "symbols": {"scale": np.float32(3)}}
    assert cudatune.tune(source, "lengths", args, reference=reference, **keywords).best


def test_an_answer_is_rounded_to_the_nearest_bfloat16():
    values = np.float32([1 + 2**-8, 1 + 3 * 2**-8, 1 + 2**-8 + 2**-20, np.nan, -np.inf])
    rounded = values_of(convert(values.view(np.uint8), "float32", "bfloat16"), "bfloat16")
    np.testing.assert_array_equal(rounded, [1, 1 + 2**-6, 1 + 2**-7, np.nan, -np.inf])


def test_an_answer_that_would_wrap_round_is_refused():
    with pytest.raises(TypeError, match="values that int32 cannot hold"):
        convert(np.int64([2**31]).view(np.uint8), "int64", "int32")


Y = noise(1)
PACKED = np.zeros((), [("flag", "?"), ("weight", "f8")])


@pytest.mark.parametrize(
    ("position", "value", "words"),
    [
        (1, np.ones((10, 100), np.float32).T, r"args\[1\] \(x\): it is not contiguous"),
        (1, [1.0, 2.0], r"\(x\): a list is neither"),
        (1, np.ones(N, ">f4"), r"\(x\): a kernel cannot take its type, >f4"),
        (1, np.ones(0, np.float32), r"\(x\): it has no elements"),
        (1, noise(2, dtype=np.float64), "'x' is double in the spec and float in the kernel"),
        (0, cudatune.out(np.zeros(N, INNER)), r"\(y\): .* padding"),
        (1, Y, r"\(y\) and args\[1\] \(x\) share memory"),
        (2, 2.0, r"args\[2\] \(a\): a Python float .* numpy.float32\(2.0\)"),
        (2, cudatune.out(np.float32(2)), r"\(a\): a scalar cannot be out"),
        (2, PACKED, r"\(a\): .* align=True"),
        (3, N, r"args\[3\] \(n\): a Python int"),
        (3, np.int64(N), "'n' is 8 bytes in the spec and 4 in the kernel"),
        (0, Y, "no array is an output"),
    ],
)
def test_a_bad_argument_is_named(python_tune, position, value, words):
    args = [cudatune.inout(Y), noise(2), np.float32(2), np.int32(N)]
    args[position] = value
    with pytest.raises(cudatune.Error, match=words):
        cudatune.tune(SAXPY, "saxpy", args, threads=N, block=64)
