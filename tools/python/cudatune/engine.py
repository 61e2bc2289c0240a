"""Runs the `tune` program. A kernel that crashes or hangs does so in its processes, not in ours."""

import json
import os
import selectors
import signal
import socket
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import cudatune_command
from cudatune.errors import Error, NoGpu
from cudatune.progress import ProgressBar

EXIT_NO, EXIT_NO_GPU, EXIT_INTERRUPTED = 1, 3, 130
SECONDS_TO_STOP = 5

Json = dict[str, Any]
Listener = tuple[socket.socket, Callable[[socket.socket], None]]


@contextmanager
def running(
    folder: Path, words: Sequence[str], errors: IO[bytes]
) -> Iterator[subprocess.Popen[bytes]]:
    program = os.path.abspath(cudatune_command.program())
    try:
        process = subprocess.Popen(
            [program, *words],
            cwd=folder,
            env=cudatune_command.environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
        )
    except OSError as failure:
        raise Error(f"the tune program cannot be run: {failure}") from None
    try:
        yield process
    finally:
        # On this signal it ends its own children.
        process.send_signal(signal.SIGINT)
        try:
            process.communicate(timeout=SECONDS_TO_STOP)
        finally:
            process.kill()
            process.wait()


def read_lines(output: IO[bytes], listener: Listener | None) -> Iterator[bytes]:
    """It serves the listener meanwhile, on this thread, which has the caller's stream."""
    with selectors.DefaultSelector() as selector:
        selector.register(output, selectors.EVENT_READ)
        if listener:
            selector.register(listener[0], selectors.EVENT_READ)
        unfinished = bytearray()
        while True:
            for ready, _ in selector.select():
                if listener and ready.fileobj is listener[0]:
                    with listener[0].accept()[0] as connection:
                        listener[1](connection)
                elif chunk := os.read(output.fileno(), 1 << 20):
                    unfinished += chunk
                    if b"\n" in chunk:
                        *lines, unfinished = unfinished.split(b"\n")
                        yield from map(bytes, lines)
                else:
                    return


def failure_of(status: int, errors: IO[bytes], spec: str) -> BaseException:
    errors.seek(0)
    said = "\n" + errors.read().decode(errors="replace")
    # Warnings come before the error, and the spec's name means nothing to the caller.
    message = said.rpartition("\ntune: ")[2].replace(f"{spec}: ", "").strip()
    if status == EXIT_INTERRUPTED:
        return KeyboardInterrupt()
    return (NoGpu if status == EXIT_NO_GPU else Error)(message or f"tune ended with {status}")


def tune(folder: Path, spec: str, words: Sequence[str], listener: Listener | None) -> Json:
    """The result of --json, in which `best` is null if nothing passed."""
    bar, results = ProgressBar(), []
    with tempfile.TemporaryFile() as errors:
        try:
            with running(folder, [spec, "--client", *words], errors) as process:
                assert process.stdout
                for line in map(json.loads, read_lines(process.stdout, listener)):
                    if "progress" in line:
                        bar.show(line)
                    else:
                        results.append(line)
                status = process.wait()
        finally:
            bar.clear()
        if status not in (0, EXIT_NO) or not results:
            raise failure_of(status, errors, spec)
    first: Json = results[0]
    return first


def command(folder: Path, *words: str) -> None:
    with tempfile.TemporaryFile() as errors, running(folder, words, errors) as process:
        process.communicate()
        if process.returncode:
            raise failure_of(process.returncode, errors, words[1])
