"""The right answers: ready ones, or those of a function that `tune` calls through a socket."""

import mmap
import os
import socket
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy

from cudatune import arrays
from cudatune.arguments import Argument, blaming, buffers_of
from cudatune.arrays import Array
from cudatune.dtypes import Bytes, convert
from cudatune.errors import Error

BUFFER_ALIGNMENT = 256  # as in tuner/worker/socket_reference.c
OTHER_INPUTS = (
    "; those were the audit's own inputs, so if an array must keep its values, "
    "wrap it in cudatune.fixed()"
)


def long_axes(array: Array) -> list[int]:
    return [extent for extent in array.shape if extent != 1]


def answer_bytes(answer: Any, argument: Argument, like: Array) -> Bytes:
    with blaming(f"the answer for {argument.label}"):
        library = arrays.library_of(answer.__class__)
        array = arrays.describe(library.contiguous(answer) if library else numpy.array(answer))
        data = convert(array.library.to_host(array), array.dtype, like.dtype)
        are_matrices = min(len(array.shape), len(like.shape)) > 1
        if data.size != like.bytes or (are_matrices and long_axes(array) != long_axes(like)):
            raise TypeError(f"its shape is {array.shape}, and the argument's is {like.shape}")
        return data


def read_answers(answers: object, arguments: Sequence[Argument]) -> dict[str, Bytes]:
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
        found[argument.name] = answer_bytes(answer, argument, like)
    return found


def require_every_answer(answers: Mapping[str, Bytes], arguments: Sequence[Argument]) -> None:
    for each in arguments:
        if each.is_output and each.name not in answers:
            raise Error(
                f"the reference gives no answer for {each.label}; "
                "return a dict of the right outputs by their position in args"
            )


class Server:
    """The function gets the arguments by position, and any symbols by name."""

    def __init__(
        self, function: Callable[..., object], args: Sequence[Argument], symbols: Sequence[Argument]
    ) -> None:
        self.function, self.args, self.symbols = function, args, symbols
        self.calls = 0

    def call(self, memory: Bytes) -> None:
        everything = [*self.args, *self.symbols]
        values: dict[str, Any] = {each.name: each.content for each in everything}
        places, offset = {}, 0
        for argument, array in buffers_of(everything):
            places[argument.name] = memory[offset : offset + array.bytes]
            values[argument.name] = array.library.from_host(array, places[argument.name])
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
        answers = read_answers(returned, everything)
        require_every_answer(answers, everything)
        for name, data in answers.items():
            places[name][:] = data

    def answer(self, connection: socket.socket) -> None:
        """tuner/worker/socket_reference.h has the protocol. A worker may be killed at any point."""
        for file in socket.recv_fds(connection, 1, 1)[1]:
            mapping = mmap.mmap(file, 0, mmap.MAP_SHARED | mmap.MAP_POPULATE)
            os.close(file)
            self.call(numpy.frombuffer(mapping, numpy.uint8))
            with suppress(BrokenPipeError):
                connection.send(b"!", socket.MSG_NOSIGNAL)
