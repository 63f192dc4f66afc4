"""This process's event file in one run directory. Callers hold `LOCK`."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from tfevents_py.errors import WriteError
from tfevents_py.storage.files import BINARY

# One lock for all logdirs, since any may close another's file. It is re-entrant so that a
# signal handler can log.
LOCK = threading.RLock()
MAX_OPEN_FILES = 64
# A write to a deleted file succeeds, so look for the file whenever this many seconds have passed.
_CHECK_INTERVAL = 50e-6
_FLAGS = os.O_WRONLY | os.O_APPEND | BINARY

_open_files: dict[RunFile, None] = {}


class RunFile:
    """Appends whole records, or nothing. `begin()` gives a new file's name and first record."""

    def __init__(self, directory: str, begin: Callable[[], tuple[str, bytes]]) -> None:
        self.directory, self._begin = directory, begin
        self.path = ""
        self.markers = b""  # restart markers, due before the next record
        self._descriptor = -1
        self._inode = 0
        self._checked = self._check_due = 0.0
        self._unsynced: set[str] = set()

    def append(self, frames: bytes | memoryview, now: float) -> None:
        """Hand records to the operating system in one write."""
        # Written so that a frozen or backward clock always checks.
        if now <= self._checked or now >= self._check_due:
            self.prepare(now)
        try:
            written = os.write(self._descriptor, frames)
        except OSError as error:
            if self._descriptor >= 0:
                raise self._failure(error) from error
            written = 0  # A signal handler has just closed the file.
        if written != len(frames):
            self._finish(frames, written)

    def ready(self, now: float) -> None:
        """Fail now, before other runs are written to, if the file can't be opened."""
        if self._descriptor < 0:
            self.prepare(now)

    def prepare(self, now: float) -> None:
        """Make sure that the file is open, and still where readers will look for it."""
        try:
            if not self.exists():
                self._create()
            elif self._descriptor < 0:
                self._open(self.path, _FLAGS)
            if self.markers:
                self._finish(self.markers, 0)
                self.markers = b""
        except OSError as error:
            raise self._failure(error) from error
        self._checked, self._check_due = now, now + _CHECK_INTERVAL

    def exists(self) -> bool:
        """Tell whether our file is at its path: not deleted, moved or replaced."""
        try:
            return os.stat(self.path).st_ino == self._inode
        except (FileNotFoundError, NotADirectoryError):
            return False

    def mark_restart(self, markers: bytes) -> None:
        self.markers, self._check_due = markers, 0.0

    def take_back(self, path: str, size: int) -> None:
        """Remove the last bytes written, and leave the file: a live reader may be past them."""
        self.leave()
        with suppress(OSError):
            os.truncate(path, os.stat(path).st_size - size)

    def leave(self) -> None:
        """Never append to the present file again."""
        self.close()
        if self.path:
            self._unsynced.add(self.path)
        self.path = ""

    def close(self) -> None:
        descriptor, self._descriptor, self._check_due = self._descriptor, -1, 0.0
        _open_files.pop(self, None)
        if descriptor >= 0:
            try:
                os.close(descriptor)
            except OSError as error:
                # Network file systems may report a failed write only now.
                raise self._failure(error) from error

    def sync(self) -> None:
        """Make everything written so far durable."""
        try:
            for path in {*self._unsynced, self.path}:
                with suppress(FileNotFoundError):
                    fsync(path, _FLAGS)
        except OSError as error:
            raise self._failure(error) from error
        self._unsynced.clear()

    def _create(self) -> None:
        self.close()
        name, first_record = self._begin()
        os.makedirs(self.directory, exist_ok=True)
        path = os.path.join(self.directory, name)
        self._open(path, _FLAGS | os.O_CREAT | os.O_EXCL)
        self.path, self._inode = path, os.fstat(self._descriptor).st_ino
        try:
            self._finish(first_record, 0)
        except BaseException:
            self.leave()
            with suppress(OSError):
                os.remove(path)
            raise

    def _open(self, path: str, flags: int) -> None:
        self.close()
        if len(_open_files) >= MAX_OPEN_FILES:
            next(iter(_open_files)).close()
        self._descriptor = os.open(path, flags, 0o666)
        _open_files[self] = None

    def _finish(self, frames: bytes | memoryview, written: int) -> None:
        """Write the rest after a short write. The system then says what stopped it."""
        try:
            while written < len(frames):
                if self._descriptor < 0:
                    self.prepare(time.time())
                written += os.write(self._descriptor, memoryview(frames)[written:])
        except OSError as error:
            raise self._failure(error) from error
        finally:
            if 0 < written < len(frames):
                self.take_back(self.path, written)

    def _failure(self, error: OSError) -> WriteError:
        if isinstance(error, WriteError):
            return error
        reason = f"Can't write the log ({error.strerror or error})"
        return WriteError(error.errno, reason, error.filename or self.path)


def fsync(path: str, flags: int) -> None:
    """Flush a file or directory to the disk."""
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
