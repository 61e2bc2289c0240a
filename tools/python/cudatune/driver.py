"""The few calls that the caller's own process makes of the CUDA driver."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_int, c_uint64, c_void_p
from functools import cache

from cudatune.errors import Error, NoGpu

POINTER_DEVICE_ORDINAL = 9


@cache
def library() -> ctypes.CDLL:
    try:
        cuda = ctypes.CDLL("libcuda.so.1")
    except OSError as failure:
        raise NoGpu(f"NVIDIA's driver cannot be loaded: {failure}") from None
    if status := cuda.cuInit(0):
        raise NoGpu(f"cuInit gave error {status}")
    return cuda


def failure_of(function: str, status: int) -> Error:
    name = c_char_p()
    library().cuGetErrorName(status, byref(name))
    return Error(f"{function} gave {(name.value or b'error').decode()} ({status})")


def call(function: str, *arguments: object) -> None:
    if status := getattr(library(), function)(*arguments):
        raise failure_of(function, status)


def device_of(pointer: int) -> int:
    device = c_int()
    call("cuPointerGetAttribute", byref(device), POINTER_DEVICE_ORDINAL, c_uint64(pointer))
    return device.value


def device_name(device: int) -> str:
    name = ctypes.create_string_buffer(256)
    call("cuDeviceGetName", name, len(name), device)
    return name.value.decode()


def context_for(device: int) -> c_void_p:
    """The thread's own if that is on the device, and else the one that the runtime uses."""
    context, current = c_void_p(), c_int()
    if library().cuCtxGetDevice(byref(current)) == 0 and current.value == device:
        call("cuCtxGetCurrent", byref(context))
    else:
        call("cuDevicePrimaryCtxRetain", byref(context), device)
    return context


@contextmanager
def current_context(context: c_void_p) -> Iterator[None]:
    before = c_void_p()
    call("cuCtxGetCurrent", byref(before))
    call("cuCtxSetCurrent", context)
    try:
        yield
    finally:
        call("cuCtxSetCurrent", before)
