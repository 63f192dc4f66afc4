"""Ordinary files below a logdir, such as the projector's. Other processes may be adding some too.

Each class has the same methods, which take a name such as "a/b.tsv".
"""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

from tfevents_py.core.storage.durable import flush_to_disk, write_errors, write_whole
from tfevents_py.errors import InputError

if TYPE_CHECKING:
    from tfevents_py.core.writing.spool import Spool


class LocalFiles:
    """The files of a directory."""

    def __init__(self, root: str) -> None:
        self._root = root

    def reserve(self, name: str) -> bool:
        """Make an empty file, unless there is one. Of all who try, just one is told True."""
        path = self._path(name)
        with write_errors(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                path.touch(exist_ok=False)
                return True
        return False

    def put(self, name: str, data: bytes) -> None:
        """Make or replace a file."""
        write_whole(self._path(name), data)

    def append(self, name: str, data: bytes) -> None:
        """Add to a file's end in one write, which the system keeps apart from any other."""
        path = self._path(name)
        with write_errors(path), open(path, "ab", buffering=0) as file:
            # A full disk takes only a part. It says why when it is offered the rest.
            written = file.write(data)
            start = file.tell() - written
            try:
                while written < len(data):
                    written += file.write(data[written:])
            finally:
                if written < len(data):
                    file.truncate(start)
            flush_to_disk(file.fileno())

    def _path(self, name: str) -> Path:
        return Path(self._root, _name_below(name))


class SpooledFiles:
    """The files of an object store, which has them at the next upload."""

    def __init__(self, spool: Spool) -> None:
        self._spool = spool

    def reserve(self, name: str) -> bool:
        return self._spool.append_to_file(_name_below(name), b"")

    def put(self, name: str, data: bytes) -> None:
        self._spool.outbox.put(_name_below(name), data)

    def append(self, name: str, data: bytes) -> None:
        self._spool.append_to_file(_name_below(name), data)


class NoFiles:
    """For a writer that is to write nothing."""

    def reserve(self, name: str) -> bool:
        return True

    def put(self, name: str, data: bytes) -> None:
        pass

    append = put


def _name_below(name: str) -> str:
    path = PurePath(name)
    if path.anchor or not path.parts or ".." in path.parts or "\0" in name:
        raise InputError(f"{name!r} isn't a file below the logdir. Give a name such as 'a/b.tsv'.")
    return path.as_posix()
