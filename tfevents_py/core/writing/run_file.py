"""This process's event file in one run directory. Callers hold `LOCK`.

The lock doesn't keep out a signal handler, which may log, close the file or raise wherever Python
enters a function or returns from a built-in one. So the state is whole at all those places.
"""

from __future__ import annotations

import errno
import os
import threading
import time
from contextlib import suppress
from weakref import WeakSet

from tfevents_py.core.format.framing import FRAMING_SIZE
from tfevents_py.core.format.messages import version_frame
from tfevents_py.core.storage.durable import flush_path
from tfevents_py.core.storage.files import BINARY, FILE_PREFIX, MARK
from tfevents_py.errors import WriteError

# One lock for all logdirs, since any may close another's file. It is re-entrant so that a
# signal handler can log.
LOCK = threading.RLock()
MAX_OPEN_FILES = 64
# A write to a deleted file succeeds, so look for the file whenever this many seconds have passed.
_CHECK_INTERVAL = 50e-6
_FLAGS = os.O_WRONLY | os.O_APPEND | BINARY
# What comes of the directory being deleted, or the file closed, while we prepare it.
_RACES = (errno.ENOENT, errno.EEXIST, errno.EBADF)
_ATTEMPTS = 8

EVERY_FILE: WeakSet[RunFile] = WeakSet()
_open_files: dict[RunFile, None] = {}


class RunFile:
    """Appends whole records, or nothing."""

    def __init__(self, directory: str, writer_id: str, suffix: str = "") -> None:
        self.directory, self.writer_id, self._suffix = directory, writer_id, suffix
        self.path = ""  # the file to append to, if there is one
        self.paths: list[str] = []  # every file begun
        self.markers = b""  # restart markers, due before the next record
        self._newest = directory  # what an error names
        self._descriptor = -1
        self._inode = self._synced = self._named = 0
        self._checked = self._check_due = self._begun = 0.0
        EVERY_FILE.add(self)

    def append(self, frames: bytes | memoryview, now: float) -> None:
        """Hand records to the operating system in one write."""
        # Written so that a frozen or backward clock always checks.
        if now <= self._checked or now >= self._check_due:
            self.prepare(now)
        descriptor = self._descriptor
        try:
            written = os.write(descriptor, frames)
            if written != len(frames):
                self._finish(frames, written)
        except BaseException as error:
            if descriptor < 0 and isinstance(error, OSError):  # A signal handler has closed it.
                self._check_due = 0.0
                return self.append(frames, now)
            self._fail(error)
            raise

    def ready(self, now: float) -> None:
        """Fail now, before other runs are written to, if the file can't be opened."""
        if self._descriptor < 0:
            self.prepare(now)

    def prepare(self, now: float, attempts: int = _ATTEMPTS) -> None:
        """Make sure that the file is open, and still where readers will look for it."""
        try:
            try:
                replaced = os.stat(self.path).st_ino != self._inode
            except (FileNotFoundError, NotADirectoryError):
                replaced = True
            if replaced:
                self._create()
            elif self._descriptor < 0:
                self._take_up(self.path, self._inode, os.open(self.path, _FLAGS))
            if markers := self.markers:
                if not self._is_marked_by_copy(markers):
                    self._finish(markers, os.write(self._descriptor, markers))
                self.markers = b""
        except BaseException as error:
            if attempts and isinstance(error, OSError) and error.errno in _RACES:
                self.prepare(now, attempts - 1)
                return
            self._fail(error)
            raise
        self._checked, self._check_due = now, now + _CHECK_INTERVAL

    def mark_restart(self, markers: bytes) -> None:
        self.markers, self._check_due = markers, 0.0

    def take_back(self, path: str, size: int, tail: bytes) -> None:
        """Remove the last `size` bytes, if they still end in `tail`.

        The file is then left for good, since a live reader may be past them.
        """
        with suppress(OSError):
            self.leave()
        with suppress(OSError), open(path, "r+b", buffering=0) as file:
            end = file.seek(-len(tail), os.SEEK_END) + len(tail)
            if file.read() == tail:
                file.truncate(end - size)

    def leave(self) -> None:
        """Never append to the present file again."""
        self.path, self._check_due = "", 0.0
        self.close()

    def close(self) -> None:
        descriptor, self._descriptor, self._check_due = self._descriptor, -1, 0.0
        if descriptor >= 0:
            del _open_files[self]
            try:
                os.close(descriptor)
            except OSError as error:
                # Network file systems may report a failed write only now.
                self._fail(error)
                raise

    def forget(self) -> None:
        """Start afresh, now that the files are gone."""
        self.leave()
        self.paths, self._synced, self.markers = [], 0, b""

    def sync(self) -> None:
        """Make everything written so far durable."""
        unsynced = self.paths[self._synced :]
        try:
            for path in {*unsynced, self.path}:
                with suppress(FileNotFoundError):
                    flush_path(path, _FLAGS)
        except OSError as error:
            self._fail(error)
            raise
        self._synced += max(len(unsynced) - 1, 0)  # The last may still grow.

    def _is_marked_by_copy(self, markers: bytes) -> bool:
        """Tell whether a fork or pickled copy of our writer has put these markers here.

        More of them would make TensorBoard erase what has been logged since.
        """
        for name in os.listdir(self.directory):
            path = os.path.join(self.directory, name)
            if name.startswith(FILE_PREFIX) and path not in self.paths:
                with suppress(OSError), open(path, "rb") as file:
                    seen = file.read(256)
                    is_ours = self.writer_id.encode() in seen
                    while is_ours and markers not in seen and (more := file.read(1 << 20)):
                        seen = seen[-len(markers) :] + more
                    if markers in seen:
                        return True
        return False

    def _create(self) -> None:
        self.leave()
        # TensorBoard orders files by name, and we by time. Both must rise if the clock doesn't.
        begun = self._begun = max(time.time(), self._begun)
        self._named = max(int(begun * 1e6), self._named + 1)
        seconds, micros = divmod(self._named, 10**6)
        name = f"{FILE_PREFIX}.{seconds:010}.{micros:06}.{os.getpid()}.{os.urandom(4).hex()}"
        path = self._newest = os.path.join(self.directory, name + self._suffix)
        version = version_frame(begun, self.writer_id)
        os.makedirs(self.directory, exist_ok=True)
        descriptor = os.open(path, _FLAGS | os.O_CREAT | os.O_EXCL, 0o666)
        try:
            while version:
                version = version[os.write(descriptor, version) :]
            inode = os.fstat(descriptor).st_ino
        except BaseException:
            with suppress(OSError):
                os.close(descriptor)
                os.remove(path)
            raise
        self.paths += [path]
        self._take_up(path, inode, descriptor)

    def _take_up(self, path: str, inode: int, descriptor: int) -> None:
        """Append to an open file from now on, unless a signal handler has begun a later one."""
        if path >= self.path:
            self.path, self._inode, _open_files[self] = path, inode, None
            self._descriptor, descriptor = descriptor, self._descriptor
        if descriptor >= 0:
            os.close(descriptor)
        for oldest in [*_open_files][:-MAX_OPEN_FILES]:
            oldest.close()

    def _finish(self, frames: bytes | memoryview, written: int) -> None:
        """Write the rest after a short write. The system then says what stopped it."""
        path = self.path
        try:
            while written < len(frames):
                rest = memoryview(frames)[written:]
                written += os.write(self._descriptor, rest)
        finally:
            if 0 < written < len(frames):
                self.take_back(path, written, tail_of(memoryview(frames)[:written]))

    def _fail(self, error: BaseException) -> None:
        """Make the file safe for the next write. If the system refused this one, say so."""
        refused = isinstance(error, OSError) and error.errno is not None
        with suppress(OSError):
            # After an interruption there is no knowing how much was written. After a refusal,
            # the descriptor may be stale.
            (self.close if refused else self.leave)()
        if isinstance(error, OSError) and refused and not isinstance(error, WriteError):
            where = error.filename or self._newest
            raise WriteError(
                error.errno, f"Can't write the log ({error.strerror})", where
            ) from error


def has_older_files(file: RunFile, time: float) -> bool:
    """Tell whether another process left event files in a file's directory before some time."""
    with suppress(OSError):
        entries = (
            x
            for x in list(os.scandir(file.directory))
            if MARK in x.name and x.path not in file.paths
        )
        return any(entry.is_file() and entry.stat().st_mtime < time for entry in entries)
    return False


def tail_of(frames: bytes | memoryview) -> bytes:
    """Return enough of the last bytes written to know them again."""
    return bytes(frames[-FRAMING_SIZE:])
