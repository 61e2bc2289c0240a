"""The folder that keeps a call's spec, config and journal for later calls. It keeps no arrays."""

import fcntl
import hashlib
import os
import shutil
import socket
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from cudatune.dtypes import Bytes
from cudatune.errors import Error

SOCKET = "given/reference.socket"


def folder_for(key: str) -> Path:
    cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    folder = Path(cache, "cudatune", hashlib.sha256(key.encode()).hexdigest()[:24]).absolute()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as failure:
        raise Error(f"{failure}; set XDG_CACHE_HOME to a folder that you can write") from None
    return folder


def replace_text(path: Path, text: str) -> None:
    """Another process may be reading it."""
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
        draft.write(text.encode())
    os.replace(draft.name, path)


class Given:
    """What one run is given. The folder has only links, to files that end with this process."""

    def __init__(self, folder: Path, resources: ExitStack) -> None:
        self.folder, self.resources = folder, resources

    def add_file(self, name: str, pieces: Iterable[Bytes]) -> None:
        try:
            file = self.resources.enter_context(tempfile.TemporaryFile())
            file.writelines(piece.data for piece in pieces)
            file.flush()
        except OSError as failure:
            raise Error(f"{failure}; set TMPDIR to a folder with room for the arrays") from None
        (self.folder / name).symlink_to(f"/proc/{os.getpid()}/fd/{file.fileno()}")

    def listen(self) -> socket.socket:
        """The folder may be on a file system that has no sockets, and its path is too long."""
        private = self.resources.enter_context(tempfile.TemporaryDirectory(prefix="cudatune-"))
        handle = os.open(private, os.O_PATH)
        self.resources.callback(os.close, handle)
        listener = self.resources.enter_context(socket.socket(socket.AF_UNIX))
        listener.bind(f"/proc/self/fd/{handle}/socket")
        listener.listen()
        (self.folder / SOCKET).symlink_to(Path(private, "socket"))
        return listener


@contextmanager
def giving(folder: Path) -> Iterator[Given]:
    """Calls that share the folder take turns."""
    with ExitStack() as resources:
        fcntl.flock(resources.enter_context((folder / "lock").open("w")), fcntl.LOCK_EX)
        shutil.rmtree(folder / "given", ignore_errors=True)
        (folder / "given").mkdir()
        resources.callback(shutil.rmtree, folder / "given")
        yield Given(folder, resources)
