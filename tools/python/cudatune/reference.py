"""The right answers: ready ones, or those of a function that `tune` calls through a socket."""

import socket
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy

from cudatune import arrays
from cudatune.arguments import Argument, blaming, buffers_of
from cudatune.arrays import Array
from cudatune.buffer_copies import Copy, requested_copy
from cudatune.errors import Error

BUFFER_ALIGNMENT = 256  # as in tuner/worker/socket_reference.c
OTHER_INPUTS = (
    "; those were the audit's own inputs, so if an array must keep its values, "
    "wrap it in cudatune.fixed()"
)


def long_axes(array: Array) -> list[int]:
    return [extent for extent in array.shape if extent != 1]


def answer_array(answer: Any, argument: Argument, like: Array) -> Array:
    """It has the argument's type and shape."""
    with blaming(f"the answer for {argument.label}"):
        library = arrays.library_of(answer.__class__)
        array = arrays.describe(library.contiguous(answer) if library else numpy.array(answer))
        converted = array.library.converted(array, like)
        are_matrices = min(len(array.shape), len(like.shape)) > 1
        if converted.bytes != like.bytes or (are_matrices and long_axes(array) != long_axes(like)):
            raise TypeError(f"its shape is {array.shape}, and the argument's is {like.shape}")
        return converted


def find_answers(answers: object, arguments: Sequence[Argument]) -> dict[str, Array]:
    """By name. They come by position or name in a dict, as a list with None for the inputs, or
    bare if there is one output."""
    outputs = [each.name for each in arguments if each.is_output]
    if isinstance(answers, list | tuple):
        answers = dict(enumerate(answers))
    if not isinstance(answers, Mapping):
        answers = dict.fromkeys(outputs, answers) if len(outputs) == 1 else {}
    found = {}
    for key, answer in answers.items():
        named = [each for at, each in enumerate(arguments) if key in (at, each.name)]
        if answer is None:
            continue
        if not named or not named[0].is_output:
            raise Error(
                f"the reference has an answer for {named[0].label if named else repr(key)}, "
                "which is no output; wrap outputs in cudatune.out() or cudatune.inout()"
            )
        [(argument, like)] = buffers_of(named[:1])
        found[argument.name] = answer_array(answer, argument, like)
    return found


def require_every_answer(answers: Mapping[str, object], arguments: Sequence[Argument]) -> None:
    for each in arguments:
        if each.is_output and each.name not in answers:
            raise Error(
                f"the reference gives no answer for {each.label}; "
                "return a dict of the right outputs by their position in args"
            )


@dataclass
class Server:
    """The function gets the arguments by position, and any symbols by name."""

    function: Callable[..., object]
    args: Sequence[Argument]
    symbols: Sequence[Argument]
    device: int | None  # if the worker is on the one that holds the arrays
    calls: int = 0

    def call(self, copy: Copy) -> None:
        everything = [*self.args, *self.symbols]
        values: dict[str, Any] = {each.name: each.content for each in everything}
        offsets, offset = {}, 0
        for argument, array in buffers_of(everything):
            offsets[argument.name] = offset
            values[argument.name] = copy.read(offset, array)
            offset += -(-array.bytes // BUFFER_ALIGNMENT) * BUFFER_ALIGNMENT

        self.calls += 1
        try:
            returned = self.function(
                *(values[each.name] for each in self.args),
                **{each.name: values[each.name] for each in self.symbols},
            )
        except Exception as failure:
            advice = OTHER_INPUTS if self.calls > 1 else ""
            raise Error(f"the reference raised {failure!r}{advice}") from failure
        answers = find_answers(returned, everything)
        require_every_answer(answers, everything)
        for name, answer in answers.items():
            copy.write(offsets[name], answer)

    def answer(self, connection: socket.socket) -> None:
        """A worker may be killed at any point."""
        with suppress(ConnectionError):
            with requested_copy(connection, self.device) as copy:
                self.call(copy)
            connection.send(b"!", socket.MSG_NOSIGNAL)
