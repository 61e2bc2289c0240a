"""Each library's arrays, behind one interface. No library but NumPy is ever imported."""

import ctypes
import math
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy

from cudatune import dlpack, driver
from cudatune.dtypes import Bytes, DType, convert, normalise, size_of, values_of

HOST = -1
VERIFIED_ALIGNMENT = 16
PIECE_BYTES = 8 << 20
Form = tuple[Any, tuple[int, ...], bool, int]  # the type, the shape, whether contiguous, the device
# Gives what a launch passes for a value, or None unless the value is like one that was checked.
Reader = Callable[[Any], object]


@dataclass(frozen=True)
class Array:
    value: Any
    library: "Library"
    dtype: DType
    shape: tuple[int, ...]
    device: int
    pointer: int

    @property
    def bytes(self) -> int:
        return math.prod(self.shape) * size_of(self.dtype)


def is_contiguous(shape: Sequence[int], strides: Sequence[int] | None, unit: int) -> bool:
    return strides is None or all(
        extent == 1 or strides[axis] == unit * math.prod(shape[axis + 1 :])
        for axis, extent in enumerate(shape)
    )


def download(array: Array, offset: int, to: Bytes) -> Bytes:
    address, source = ctypes.c_void_p(to.ctypes.data), ctypes.c_uint64(array.pointer + offset)
    with driver.current_context(driver.context_for(array.device)):
        driver.call("cuCtxSynchronize")
        driver.call("cuMemcpyDtoH_v2", address, source, ctypes.c_size_t(to.size))
    return to


def pieces_of(array: Array) -> Iterator[Bytes]:
    """Its bytes in order. Each piece overwrites the last: new pages cost more than the copy."""
    if array.device == HOST:
        yield array.library.to_host(array)
        return
    piece = numpy.empty(PIECE_BYTES, numpy.uint8)
    for offset in range(0, array.bytes, PIECE_BYTES):
        yield download(array, offset, piece[: array.bytes - offset])


class Library:
    """This base serves any that has DLPack or an array interface."""

    def locate(self, value: Any) -> tuple[Form, int]:
        """Its form and its address."""
        if hasattr(value, "__dlpack__"):
            dtype, shape, strides, device, pointer = dlpack.describe(value)
            return (dtype, shape, is_contiguous(shape, strides, 1), device), pointer
        on_device = hasattr(value, "__cuda_array_interface__")
        told = value.__cuda_array_interface__ if on_device else value.__array_interface__
        element = numpy.dtype(told["descr"] if "V" in told["typestr"] else told["typestr"])
        shape = tuple(told["shape"])
        pointer = told["data"][0] if on_device else 0
        device = driver.device_of(pointer) if pointer else HOST
        whole = is_contiguous(shape, told.get("strides"), element.itemsize)
        return (element, shape, whole, device), pointer

    def address_reader(self, like: Any) -> Reader:
        """It runs at every launch, so it must be quick. It does not keep `like` alive."""
        kind, (form, _) = like.__class__, self.locate(like)

        def read(value: Any) -> int | None:
            with suppress(AttributeError, BufferError, RuntimeError, TypeError, ValueError):
                if value.__class__ is kind and (found := self.locate(value))[0] == form:
                    return None if found[1] % VERIFIED_ALIGNMENT else found[1]
            return None

        return read

    def contiguous(self, value: Any) -> Any:
        return value

    def to_host(self, array: Array) -> Bytes:
        """It may be a view, which must not be written."""
        if array.device == HOST and not array.pointer:
            return numpy.asarray(array.value).reshape(-1).view(numpy.uint8)
        data = numpy.empty(array.bytes, numpy.uint8)
        if array.device != HOST:
            return download(array, 0, data)
        ctypes.memmove(data.ctypes.data, array.pointer, array.bytes)
        return data

    def from_host(self, like: Array, data: Bytes) -> Any:
        """A copy, as an array of the same kind."""
        values = values_of(data.copy(), like.dtype).reshape(like.shape)
        if hasattr(like.value, "__array_namespace__"):
            return like.value.__array_namespace__().asarray(values, dtype=like.value.dtype)
        return values

    def empty_like(self, like: Array) -> Any:
        """None if the library cannot make one on the device."""
        return None

    def converted(self, array: Array, like: Array) -> Array:
        """With the other's type. Raises TypeError if that would lose more than rounding does."""
        if str(array.dtype) == str(like.dtype):
            return array
        data = convert(self.to_host(array), array.dtype, like.dtype)
        return replace(describe(data), dtype=like.dtype, shape=(data.size // size_of(like.dtype),))

    def stream_finder(self) -> Callable[[int], int] | None:
        """A function that gives a device's current stream, if the library has such a thing."""
        return None


class NumPy(Library):
    def locate(self, value: Any) -> tuple[Form, int]:
        return (value.dtype, value.shape, value.flags.c_contiguous, HOST), value.ctypes.data

    def contiguous(self, value: Any) -> Any:
        return numpy.ascontiguousarray(value)

    def to_host(self, array: Array) -> Bytes:
        return numpy.asarray(array.value).reshape(-1).view(numpy.uint8)

    def from_host(self, like: Array, data: Bytes) -> Any:
        return data.copy().view(like.value.dtype).reshape(like.shape)


class PyTorch(Library):
    def __init__(self) -> None:
        self.torch = sys.modules["torch"]

    def locate(self, value: Any) -> tuple[Form, int]:
        whole = value.is_contiguous() and not value.is_conj()
        return (value.dtype, value.shape, whole, value.get_device()), value.data_ptr()

    def address_reader(self, like: Any) -> Reader:
        kind, dtype, shape, device = like.__class__, like.dtype, like.shape, like.get_device()
        is_complex = dtype.is_complex

        def read(value: Any) -> object:
            try:
                is_alike = (
                    value.__class__ is kind
                    and value.dtype is dtype
                    and value.shape == shape
                    and value.get_device() == device
                    and value.is_contiguous()
                    and not (is_complex and value.is_conj())
                    and not (address := value.data_ptr()) % VERIFIED_ALIGNMENT
                )
            except RuntimeError:  # as for a sparse tensor
                return None
            return address if is_alike else None

        return read

    def contiguous(self, value: Any) -> Any:
        return value.resolve_conj().contiguous()

    def to_host(self, array: Array) -> Bytes:
        flat = array.value.detach().as_strided([array.value.numel()], [1])
        data: Bytes = flat.view(self.torch.uint8).cpu().numpy()
        return data

    def from_host(self, like: Array, data: Bytes) -> Any:
        tensor = self.torch.from_numpy(data).to(like.value.device, copy=True)
        return tensor.view(like.value.dtype).reshape(like.shape)

    def empty_like(self, like: Array) -> Any:
        return like.value.new_empty(like.shape)

    def converted(self, array: Array, like: Array) -> Array:
        is_own = isinstance(like.library, PyTorch)
        if is_own and array.value.is_floating_point() and like.value.is_floating_point():
            return describe(array.value.to(like.value.dtype))
        return super().converted(array, like)

    def stream_finder(self) -> Callable[[int], int]:
        # Triton calls this too. torch.cuda.current_stream() takes longer than a launch.
        finder: Callable[[int], int] = self.torch._C._cuda_getCurrentRawStream
        return finder


class CuPy(Library):
    def __init__(self) -> None:
        self.cupy = sys.modules["cupy"]

    def locate(self, value: Any) -> tuple[Form, int]:
        memory = value.data
        return (value.dtype, value.shape, value.flags.c_contiguous, memory.device_id), memory.ptr

    def address_reader(self, like: Any) -> Reader:
        kind, dtype, shape, device = like.__class__, like.dtype, like.shape, like.data.device_id

        def read(value: Any) -> object:
            is_alike = (
                value.__class__ is kind
                and (value.dtype is dtype or value.dtype == dtype)
                and value.shape == shape
                and value._c_contiguous  # `flags` makes an object at each use
                and (memory := value.data).device_id == device
                and not (address := memory.ptr) % VERIFIED_ALIGNMENT
            )
            return address if is_alike else None

        return read

    def contiguous(self, value: Any) -> Any:
        return self.cupy.ascontiguousarray(value)

    def from_host(self, like: Array, data: Bytes) -> Any:
        with like.value.device:
            return self.cupy.asarray(data).view(like.value.dtype).reshape(like.shape)

    def empty_like(self, like: Array) -> Any:
        with like.value.device:
            return self.cupy.empty(like.shape, like.value.dtype)

    def converted(self, array: Array, like: Array) -> Array:
        if (
            isinstance(like.library, CuPy)
            and array.value.dtype.kind == like.value.dtype.kind == "f"
        ):
            with array.value.device:
                return describe(array.value.astype(like.value.dtype, copy=False))
        return super().converted(array, like)

    def stream_finder(self) -> Callable[[int], int]:
        current = self.cupy.cuda.get_current_stream
        return lambda device: current(device).ptr


@cache
def library_of(kind: type) -> Library | None:
    """None for a type that is certainly no array."""
    if issubclass(kind, numpy.generic | int | float | complex | str | list | tuple | dict):
        return None
    for module, name, library in [
        ("numpy", "ndarray", NumPy),
        ("torch", "Tensor", PyTorch),
        ("cupy", "ndarray", CuPy),
    ]:
        if issubclass(kind, getattr(sys.modules.get(module), name, ())):
            return library()
    return Library()


def describe(value: Any) -> Array:
    """Raises TypeError with the reason if a kernel cannot take it."""
    protocols = "__dlpack__", "__cuda_array_interface__", "__array_interface__"
    library = library_of(value.__class__)
    if not library or not any(hasattr(value, protocol) for protocol in protocols):
        raise TypeError(f"a {type(value).__name__} is neither an array nor a NumPy scalar")
    try:
        (dtype, shape, whole, device), pointer = library.locate(value)
    except (BufferError, RuntimeError) as failure:  # as for a sparse tensor
        raise TypeError(str(failure)) from None
    if not whole:
        raise TypeError("it is not contiguous; pass x.contiguous(), or ascontiguousarray(x)")
    return Array(value, library, normalise(dtype), tuple(shape), device, pointer)
