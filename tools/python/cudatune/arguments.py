"""A kernel's arguments and symbols: what the caller marks, and what the spec says of each."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import numpy

from cudatune import arrays
from cudatune.arrays import Array
from cudatune.dtypes import element_of, is_padded
from cudatune.errors import Error
from cudatune.keywords import plain
from cudatune.scalars import as_scalar, scalar_entry


@dataclass(frozen=True)
class Marked:
    value: object
    role: str = "in"
    is_fixed: bool = False
    keys: Mapping[str, object] = field(default_factory=dict)


def marked(value: object) -> Marked:
    return value if isinstance(value, Marked) else Marked(value)


def out(array: object, **keys: object) -> Marked:
    """The kernel writes all of it. `compare` and `tolerance` are as in a spec."""
    return replace(marked(array), role="out", keys=keys)


def inout(array: object, **keys: object) -> Marked:
    """The kernel changes it in place, or writes a part. It takes the keywords of out()."""
    return replace(marked(array), role="inout", keys=keys)


def scratch(array: object) -> Marked:
    """Working space, which starts as the array is and is not checked."""
    return replace(marked(array), role="scratch")


def fixed(array: object) -> Marked:
    """Its values have a structure, so the audit may not draw others in their place."""
    return replace(marked(array), is_fixed=True)


@dataclass(frozen=True)
class Argument:
    name: str
    label: str  # for messages
    mark: Marked
    content: Array | numpy.generic

    @property
    def is_output(self) -> bool:
        return self.mark.role in ("out", "inout")

    @property
    def data_file(self) -> str:
        return f"given/{self.name}"

    @property
    def answer_file(self) -> str:
        return f"given/{self.name}.answer"


@contextmanager
def blaming(label: str) -> Iterator[None]:
    """The modules that read a value raise TypeError, and do not know whose it is."""
    try:
        yield
    except (TypeError, ValueError) as failure:
        raise Error(f"{label}: {failure}") from None


def read_argument(name: str, label: str, value: object, is_symbol: bool = False) -> Argument:
    mark = marked(value)
    with blaming(label):
        scalar = as_scalar(mark.value)
        if scalar is not None and not is_symbol:
            if mark.role != "in":
                raise TypeError(f"a scalar cannot be {mark.role}; pass an array of one element")
            return Argument(name, label, mark, scalar)
        array = arrays.describe(mark.value if scalar is None else numpy.asarray(scalar))
        if not array.bytes:
            raise TypeError("it has no elements; for a null pointer, pass numpy.uint64(0)")
        if mark.role == "out" and is_padded(array.dtype):
            raise TypeError(
                "a kernel does not write the padding of its structs, so make it inout()"
            )
        return Argument(name, label, mark, array)


def declared_parameters(source: str, kernel: str, count: int) -> list[str]:
    """As the source writes them, or blank where that is not plain to see.

    Several definitions may differ in their types, as long as the names and `const` agree.
    """
    name = re.escape(kernel.split("<")[0].split("::")[-1].strip())
    code = re.sub(r"//.*|/\*(?s:.*?)\*/", " ", source)
    found = re.findall(rf"__global__[^;{{]*?\b{name}\s*\(([^;{{]*)\)\s*{{", code)
    signatures = {tuple(re.findall(r"\bconst\b|\*|\w*\s*(?:,|$)", each)) for each in set(found)}
    parameters = found[0].split(",") if len(signatures) == 1 else []
    return parameters if len(parameters) == count else [""] * count


def choose_names(declared: Sequence[str], taken: Sequence[str]) -> list[str]:
    found = [re.search(r"[\s*&](\w+)\s*(\[.*)?$", each.strip(), re.A) for each in declared]
    names = [each[1] for each in found if each]
    if len({*names, *taken}) == len(declared) + len(taken):
        return names
    return [f"arg{position}" for position in range(len(declared))]


def read_arguments(names: Sequence[str], values: Sequence[object]) -> list[Argument]:
    return [
        read_argument(name, f"args[{position}] ({name})", value)
        for position, (name, value) in enumerate(zip(names, values, strict=True))
    ]


def read_symbols(symbols: Mapping[str, object]) -> list[Argument]:
    return [read_argument(name, f"symbol {name}", value, True) for name, value in symbols.items()]


def buffers_of(arguments: Sequence[Argument]) -> list[tuple[Argument, Array]]:
    return [(each, each.content) for each in arguments if isinstance(each.content, Array)]


def refuse_overlap(arguments: Sequence[Argument]) -> None:
    """Each array is tuned in memory of its own, where a fault of the overlap would not show."""
    for (first, a), (second, b) in combinations(buffers_of(arguments), 2):
        overlap = a.pointer < b.pointer + b.bytes and b.pointer < a.pointer + a.bytes
        if a.pointer and overlap and (first.mark.role, second.mark.role) != ("in", "in"):
            raise Error(
                f"{first.label} and {second.label} share memory that the kernel writes, "
                "which cannot be verified; pass a copy for one of them"
            )


def spec_entry(argument: Argument) -> dict[str, Any]:
    content, mark = argument.content, argument.mark
    with blaming(argument.label):
        if not isinstance(content, Array):
            return {"name": argument.name} | scalar_entry(content)
        element = element_of(content.dtype)
    entry = {
        "name": argument.name,
        "type": element.spec_name,
        "count": content.bytes // element.size,
        "role": mark.role,
        **plain(mark.keys, argument.label),
    }
    fill = {"given": argument.data_file, "fixed": mark.is_fixed or mark.role == "scratch"}
    return entry if mark.role == "out" else entry | {"fill": fill}
