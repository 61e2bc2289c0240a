"""Launches the winner in the caller's process.

A launch has a few microseconds. So all that follows from the arguments' types, shapes and device is
checked once and kept as a Plan, and later launches only see that their arguments are like those.
"""

import ctypes
import struct
import threading
from collections.abc import Callable, Mapping, Sequence
from ctypes import byref, c_int, c_size_t, c_uint, c_uint64, c_void_p
from dataclasses import dataclass
from functools import partial
from typing import Any

from cudatune import arrays, driver
from cudatune.arguments import Argument, blaming, marked
from cudatune.arrays import HOST, VERIFIED_ALIGNMENT, Array, Reader
from cudatune.errors import Error
from cudatune.scalars import as_scalar

ATTRIBUTE_COOPERATIVE, ATTRIBUTE_CLUSTER = 2, 4
FUNCTION_MAX_DYNAMIC_SHARED = 8
CAPTURE_MODE_RELAXED = 2
STREAM_NON_BLOCKING = 1

# struct packs these itself, which is quicker than asking NumPy for their bytes.
PACKED = dict(zip("i1 i2 i4 i8 u1 u2 u4 u8 f4 f8".split(), "bhiqBHIQfd", strict=True))


class Attribute(ctypes.Structure):
    _fields_ = [("id", c_uint), ("padding", c_uint), ("value", c_uint * 16)]


class Config(ctypes.Structure):
    _fields_ = [
        ("grid", c_uint * 3),
        ("block", c_uint * 3),
        ("shared", c_uint),
        ("stream", c_void_p),
        ("attributes", ctypes.POINTER(Attribute)),
        ("attribute_count", c_uint),
    ]


@dataclass(frozen=True)
class Step:
    kernel: str  # its name in the cubin
    positions: Sequence[int]  # of its arguments
    shape: Mapping[str, Any]  # as --json gives it
    is_cooperative: bool


@dataclass(frozen=True)
class Code:
    cubin: bytes
    device: str
    steps: Sequence[Step]
    symbols: Mapping[str, bytes]


@dataclass(frozen=True)
class Parameter:
    """What an argument was when it was tuned. It holds no array, so that the caller can free it."""

    label: str
    dtype: Any
    shape: tuple[int, ...] | None  # None for a scalar

    @staticmethod
    def of(argument: Argument) -> "Parameter":
        content = argument.content
        shape = content.shape if isinstance(content, Array) else None
        return Parameter(argument.label, content.dtype, shape)

    @property
    def format(self) -> str:
        if self.shape is not None:
            return "Q"
        return PACKED.get(self.dtype.str[1:], f"{self.dtype.itemsize}s")

    def check(self, value: object) -> Array | None:
        scalar = as_scalar(value)
        array = arrays.describe(value) if scalar is None else None
        dtype = array.dtype if array else getattr(scalar, "dtype", None)
        given = Parameter(self.label, dtype, array.shape if array else None)
        if str(given) != str(self):
            raise TypeError(f"it is {given}, but the kernel was tuned for {self}")
        if array and array.device == HOST:
            raise TypeError("it is on the host, and launch() copies nothing")
        if array and array.pointer % VERIFIED_ALIGNMENT:
            raise TypeError(f"it is not aligned to {VERIFIED_ALIGNMENT} bytes, as in tuning it was")
        return array

    def reader(self, like: Any) -> Reader:
        """`like` has passed check()."""
        if self.shape is not None:
            return arrays.describe(like).library.address_reader(like)
        kind, dtype = like.__class__, like.dtype
        if dtype.str[1:] in PACKED:  # the class determines the dtype
            return lambda value: value if value.__class__ is kind else None
        return lambda value: (
            value.tobytes() if value.__class__ is kind and value.dtype == dtype else None
        )

    def __str__(self) -> str:
        if self.shape is None:
            return f"a scalar of {self.dtype}"
        return f"an array of {self.dtype} with shape {self.shape}"


def make_config(step: Step) -> Config:
    attributes = [Attribute(ATTRIBUTE_COOPERATIVE, 0, (1,))] if step.is_cooperative else []
    if (cluster := tuple(step.shape.get("cluster", (1, 1, 1)))) != (1, 1, 1):
        attributes.append(Attribute(ATTRIBUTE_CLUSTER, 0, cluster))
    shape = tuple(step.shape["grid"]), tuple(step.shape["block"]), step.shape["shared"]
    return Config(*shape, None, (Attribute * len(attributes))(*attributes), len(attributes))


def set_symbols(module: c_void_p, symbols: Mapping[str, bytes]) -> None:
    """On a stream of its own, since the caller's may be being captured."""
    stream, address, room = c_void_p(), c_uint64(), c_size_t()
    driver.call("cuStreamCreate", byref(stream), STREAM_NON_BLOCKING)
    for name, data in symbols.items():
        driver.call("cuModuleGetGlobal_v2", byref(address), byref(room), module, name.encode())
        driver.call(
            "cuMemcpyHtoDAsync_v2", address, data, c_size_t(min(len(data), room.value)), stream
        )
    driver.call("cuStreamSynchronize", stream)
    driver.call("cuStreamDestroy_v2", stream)


def load(code: Code) -> list[c_void_p]:
    """The module is never unloaded, since a graph may hold its kernels."""
    module, functions = c_void_p(), [c_void_p() for _ in code.steps]
    mode = c_int(CAPTURE_MODE_RELAXED)
    driver.call("cuThreadExchangeStreamCaptureMode", byref(mode))
    try:
        driver.call("cuModuleLoadData", byref(module), code.cubin)
        for step, function in zip(code.steps, functions, strict=True):
            driver.call("cuModuleGetFunction", byref(function), module, step.kernel.encode())
            shared = step.shape["shared"]
            driver.call("cuFuncSetAttribute", function, FUNCTION_MAX_DYNAMIC_SHARED, shared)
        if code.symbols:
            set_symbols(module, code.symbols)
    finally:
        driver.call("cuThreadExchangeStreamCaptureMode", byref(mode))
    return functions


@dataclass(frozen=True)
class Plan:
    readers: Sequence[Reader]
    thread_context: int | None  # the one that was current
    context: c_void_p | None  # the arrays', if that is another
    device: int
    find_stream: Callable[[int], int] | None
    calls: list[tuple[Config, tuple[object, ...]]]  # with the arguments of cuLaunchKernelEx


class Launcher:
    def __init__(self, code: Code, parameters: Sequence[Parameter]) -> None:
        self.code, self.parameters = code, parameters
        self.lock = threading.Lock()
        self.context = c_void_p()
        self.context_pointer = byref(self.context)
        self.functions: dict[int | None, list[c_void_p]] = {}  # by context
        self.plans: list[Plan] = []

        padded = [f"{each.format}{-struct.calcsize(each.format) % 16}x" for each in parameters]
        self.offsets = [struct.calcsize("=" + "".join(padded[:i])) for i in range(len(padded))]
        packing = struct.Struct("=" + "".join(padded))
        self.packed = ctypes.create_string_buffer(packing.size)
        self.pack = partial(packing.pack_into, self.packed, 0)

    def check(self, values: Sequence[object]) -> list[Array]:
        if len(values) != len(self.parameters):
            raise Error(f"the kernel takes {len(self.parameters)} arguments, not {len(values)}")
        found = []
        for parameter, value in zip(self.parameters, values, strict=True):
            with blaming(parameter.label):
                found.append(parameter.check(value))
        return [array for array in found if array]

    def make_plan(self, values: Sequence[object]) -> Plan:
        buffers = self.check(values)
        devices = {array.device for array in buffers} or {0}
        if len(devices) > 1:
            raise Error(f"the arrays are on several devices: {sorted(devices)}")
        [device] = devices
        if (name := driver.device_name(device)) != self.code.device:
            raise Error(f"the arrays are on an {name}, but it was tuned on an {self.code.device}")

        context = driver.context_for(device)
        if context.value not in self.functions:
            with driver.current_context(context):
                self.functions[context.value] = load(self.code)
        calls: list[tuple[Config, tuple[object, ...]]] = []
        for step, function in zip(self.code.steps, self.functions[context.value], strict=True):
            config = make_config(step)
            places = [ctypes.addressof(self.packed) + self.offsets[at] for at in step.positions]
            calls.append(
                (config, (byref(config), function, (c_void_p * len(places))(*places), None))
            )
        finders = [finder for array in buffers if (finder := array.library.stream_finder())]
        other = None if context.value == self.context.value else context
        readers = list(map(Parameter.reader, self.parameters, values))
        finder = finders[0] if finders else None
        return Plan(readers, self.context.value, other, device, finder, calls)

    def pack_by_known_plan(self, values: Sequence[object]) -> Plan | None:
        for plan in self.plans:
            if plan.thread_context == self.context.value and len(values) == len(plan.readers):
                try:
                    # No `strict`: passing a keyword takes longer than comparing the lengths.
                    self.pack(*[read(value) for read, value in zip(plan.readers, values)])  # noqa: B905
                    return plan
                except struct.error:  # a reader gave None
                    continue
        return None

    def check_and_pack(self, values: Sequence[object]) -> Plan:
        """For all that no plan takes as it is. It says what is wrong."""
        bare = [marked(value).value for value in values]
        self.check(bare)
        bare = [value if (scalar := as_scalar(value)) is None else scalar for value in bare]
        if plan := self.pack_by_known_plan(bare):
            return plan
        self.plans.append(plan := self.make_plan(bare))
        self.pack(*[read(value) for read, value in zip(plan.readers, bare, strict=True)])
        return plan

    def launch(self, values: Sequence[object], stream: int | None) -> None:
        cuda = driver.library()
        with self.lock:
            cuda.cuCtxGetCurrent(self.context_pointer)
            plan = self.pack_by_known_plan(values) or self.check_and_pack(values)
            if stream is None and plan.find_stream:
                stream = plan.find_stream(plan.device)
            if plan.context is None:
                return run(cuda, plan, stream)
            with driver.current_context(plan.context):
                run(cuda, plan, stream)


def run(cuda: ctypes.CDLL, plan: Plan, stream: int | None) -> None:
    for config, arguments in plan.calls:
        config.stream = stream
        if status := cuda.cuLaunchKernelEx(*arguments):
            raise driver.failure_of("cuLaunchKernelEx", status)
