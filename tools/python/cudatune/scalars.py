"""NumPy's scalars and structured scalars, as a spec writes them."""

import math
from typing import Any

import numpy

from cudatune.dtypes import element_of, normalise

EXACT_IN_JSON = 2**53


def as_scalar(value: object) -> numpy.generic | None:
    """None if it is no scalar. Raises TypeError for a number that does not say its type."""
    if isinstance(value, numpy.ndarray) and not value.ndim:
        value = value[()]
    if isinstance(value, numpy.generic):
        return value
    if isinstance(value, bool):
        return numpy.bool_(value)
    for kind, example in (int, "int32"), (float, "float32"), (complex, "complex64"):
        if isinstance(value, kind):
            raise TypeError(
                f"a Python {kind.__name__} does not say its C type; "
                f"write it like numpy.{example}({value})"
            )
    return None


def is_plain(number: int | float) -> bool:
    """Whether JSON carries it exactly."""
    if isinstance(number, int):
        return abs(number) < EXACT_IN_JSON
    return math.isfinite(number) and str(number) != "-0.0"


def number_entry(values: numpy.ndarray[Any, Any]) -> dict[str, Any]:
    entry: dict[str, Any] = {"type": element_of(normalise(values.dtype)).spec_name}
    lanes = values.reshape(-1)
    if lanes.dtype.kind == "c":
        lanes = lanes.view(lanes.real.dtype)
    numbers: list[Any] = [int(n) if lanes.dtype.kind in "biu" else float(n) for n in lanes]
    if not all(map(is_plain, numbers)):
        # The least int64 has no literal of its own.
        bits = lanes.view(f"i{lanes.itemsize}").tolist()
        numbers = [f"{each + 1} - 1" if each < 0 else str(each) for each in bits]
        entry["as_bits"] = True
    return entry | {"value": numbers if len(numbers) > 1 else numbers[0]}


def laid_out_as_in_c(dtype: numpy.dtype[Any]) -> numpy.dtype[Any]:
    if dtype.subdtype:
        return numpy.dtype((laid_out_as_in_c(dtype.base), dtype.shape))
    fields = [(name, laid_out_as_in_c(dtype[name])) for name in dtype.names or ()]
    return numpy.dtype(fields, align=True) if fields else dtype


def field_entries(name: str, values: numpy.ndarray[Any, Any]) -> list[dict[str, Any]]:
    if not values.dtype.names:
        length = {"length": values.size} if values.ndim else {}
        return [{"name": name} | number_entry(values) | length]
    names = [f"{name}_{i}" for i in range(values.size)] if values.ndim else [name]
    return [
        {"name": own, "struct": struct_entries(item)}
        for own, item in zip(names, values.reshape(-1), strict=True)
    ]


def struct_entries(struct: Any) -> list[dict[str, Any]]:
    return [
        entry
        for name in struct.dtype.names
        for entry in field_entries(name, numpy.asarray(struct[name]))
    ]


def scalar_entry(scalar: numpy.generic) -> dict[str, Any]:
    if not scalar.dtype.names:
        return number_entry(numpy.asarray(scalar))
    if scalar.dtype != laid_out_as_in_c(scalar.dtype):
        raise TypeError("its fields do not lie where C puts them; give its dtype align=True")
    return {"struct": struct_entries(scalar)}
