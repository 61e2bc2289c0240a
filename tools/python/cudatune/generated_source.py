"""One source for a function that writes a source for each configuration, as Kernel Tuner allows."""

import hashlib
import json
from collections.abc import Callable
from typing import Any

from cudatune.engine import Json
from cudatune.errors import Error
from cudatune.source import Source
from cudatune.tabulate import Branches, Choices, Params, tabulate

LONGEST_BRANCH = 1 << 16  # a longer one gets a file, since a compiler reads even what #if skips


def combine_sources(
    generate: Callable[[Any], str], params: Params
) -> tuple[Source, Json, list[str]]:
    """Returns the source, and the params and the restrictions that it needs added.

    #if compares only integers, so each other param gets one more that holds its value's position.
    """
    positions: Json = {}
    parts: dict[str, str] = {}

    def include_if_long(text: str) -> str:
        if len(text) <= LONGEST_BRANCH:
            return text
        name = f"part-{hashlib.sha256(text.encode()).hexdigest()[:24]}.cuh"
        parts[name] = text
        return f'#include "{name}"'

    def join(name: str, branches: Branches) -> str:
        values = list(params[name])
        is_whole = all(type(value) is int for value in values)
        if not is_whole:
            positions[name] = f"{name}_position"
        lines: list[str] = []
        for text, own in branches.items():
            tests = [
                f"{name} == {value}" if is_whole else f"{positions[name]} == {values.index(value)}"
                for value in own
            ]
            lines += [f"#{'elif' if lines else 'if'} {' || '.join(tests)}", include_if_long(text)]
        return "\n".join([*lines, "#endif"])

    def write(choices: Choices) -> str:
        try:
            text = generate(dict(choices))
        except Exception as failure:  # it is no fault if a restriction rules these params out
            return f"#error {json.dumps(f'kernel_source raised {failure!r}')}"
        if not isinstance(text, str):
            raise Error(f"kernel_source returned a {type(text).__name__}, and not text")
        return f"#line 1\n{text}"

    text = tabulate(write, params, join)
    added = {position: list(range(len(params[name]))) for name, position in positions.items()}
    ties = [f"{name} == {list(params[name])}[{position}]" for name, position in positions.items()]
    return Source(text, parts=parts), added, ties
