"""Reads what an array's __dlpack__() says of it, without taking it over."""

import ctypes
from ctypes import POINTER, c_int32, c_int64, c_uint8, c_uint16, c_uint64
from typing import Any, NamedTuple

ON_HOST, ON_CUDA = (1, 3), (2, 13)  # plain and pinned; plain and managed
TYPE_STEMS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
SMALL_TYPES = {6: "bool", 10: "float8_e4m3fn", 12: "float8_e5m2"}


class Tensor(ctypes.Structure):
    _fields_ = [
        ("data", c_uint64),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    ]


class Description(NamedTuple):
    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...] | None  # in elements
    device: int  # -1 for the host
    pointer: int


capsule_contents = ctypes.PYFUNCTYPE(POINTER(Tensor), ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def describe(value: Any) -> Description:
    capsule = value.__dlpack__()
    tensor = capsule_contents(capsule, b"dltensor").contents
    if tensor.device_type not in ON_HOST + ON_CUDA:
        raise TypeError("it is neither on the host nor on a CUDA device")
    stem = TYPE_STEMS.get(tensor.code, f"DLPack type {tensor.code} of ")
    return Description(
        SMALL_TYPES.get(tensor.code, f"{stem}{tensor.bits}"),
        tuple(tensor.shape[: tensor.ndim]),
        tuple(tensor.strides[: tensor.ndim]) if tensor.strides else None,
        tensor.device_id if tensor.device_type in ON_CUDA else -1,
        tensor.data + tensor.byte_offset,
    )
