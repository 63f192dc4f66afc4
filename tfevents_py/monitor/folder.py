"""Make links and small files in a directory, and remove only those."""

from __future__ import annotations

import os
from collections.abc import Container, Iterable
from contextlib import suppress
from typing import TypeAlias

from tfevents_py.core.storage.files import BINARY
from tfevents_py.errors import WriteError

# The target of a link, or the records of a file.
Content: TypeAlias = "str | tuple[bytes, ...]"

_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | BINARY
_APPEND = os.O_WRONLY | os.O_APPEND | BINARY | getattr(os, "O_NOFOLLOW", 0)


class Folder:
    """A directory, made on demand, and what was `made` in it, by relative path with slashes."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.made: dict[str, Content] = {}
        self._directories: set[str] = set()

    def put(self, name: str, content: Content) -> None:
        """Make a link or a file, or bring one of ours up to date. Others' files stay."""
        if name in self.made and not _extends(self.made[name], content):
            self.remove(name)
        if (old := self.made.get(name)) is not None:
            if isinstance(content, tuple) and old != content:
                self.append(name, content[len(old) :])
        else:
            self.make_directory(name.rpartition("/")[0])
            if isinstance(content, str):
                os.symlink(content, self._path(name))
            else:
                descriptor = os.open(self._path(name), _CREATE, 0o666)
                self.made[name] = ()
                self._write(name, descriptor, content)
        self.made[name] = content

    def append(self, name: str, records: Iterable[bytes]) -> None:
        """Add to a file of ours, without remembering what."""
        self._write(name, os.open(self._path(name), _APPEND), records)

    def make_directory(self, name: str = "") -> None:
        if name not in self._directories:
            if name:
                self.make_directory(name.rpartition("/")[0])
            os.mkdir(self._path(name))
            self._directories.add(name)

    def remove(self, name: str) -> None:
        path = self._path(name)
        # Someone may have put a file of their own in place of a link.
        if isinstance(self.made.pop(name), tuple) or os.path.islink(path):
            with suppress(FileNotFoundError):
                os.unlink(path)

    def keep_only(self, names: Container[str]) -> None:
        """Remove the rest of what was made, and the directories that this leaves empty."""
        for name in [name for name in self.made if name not in names]:
            self.remove(name)
            while (name := name.rpartition("/")[0]) and self._prune(name):
                pass

    def delete(self) -> None:
        """Remove all that was made, the directory too unless others have put something there."""
        self.keep_only(())
        for name in sorted(self._directories, reverse=True):
            self._prune(name)

    def _prune(self, directory: str) -> bool:
        try:
            os.rmdir(self._path(directory))
        except FileNotFoundError:
            pass
        except OSError:
            return False
        self._directories.discard(directory)
        return True

    def _path(self, name: str) -> str:
        return f"{self.path}/{name}"

    def _write(self, name: str, descriptor: int, records: Iterable[bytes]) -> None:
        try:
            try:
                data = memoryview(b"".join(records))
                while data:
                    data = data[os.write(descriptor, data) :]
            finally:
                os.close(descriptor)
        except OSError as error:
            self.remove(name)  # A torn record would hide all that follows it.
            raise WriteError(error.errno, error.strerror, self._path(name)) from None


def _extends(old: Content, new: Content) -> bool:
    """Tell whether new content takes back nothing that a reader may have seen."""
    return old == (new[: len(old)] if isinstance(old, tuple) else new)
