"""Send a local logdir's new records to an object store, as parts that never change.

Stores can't append. So the write engine writes an ordinary logdir, the spool, and each part is
a file's version event followed by the whole records that are new since the last part. All
processes on a machine share one spool for each URL, and whichever uploads sends everything.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import xxhash

from tfevents_py.core.format.framing import HEADER_SIZE, record_end
from tfevents_py.core.storage import EventFile, find_files
from tfevents_py.core.storage.durable import write_errors, write_whole
from tfevents_py.core.storage.files import FILE_PREFIX, STAGE_PREFIX
from tfevents_py.core.storage.helper import is_exiting
from tfevents_py.core.storage.store import SilentStoreError, Store, time_limit
from tfevents_py.core.storage.urls import redact
from tfevents_py.core.writing.outbox import Outbox
from tfevents_py.errors import LogdirNotFoundError, StoreError, import_extra

_MAX_PART = 64 << 20
_RETRY_WAITS = (0.5, 2.0)
# Another process may still be appending to a file that has been sent, but hardly after this long.
_KEEP_SECONDS = 7 * 86400
_CLAIM, _LOCK = ".used-by-", "lock"
# One URL names different places under different settings.
_SETTINGS = ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_PROFILE", "AZURE_STORAGE_ACCOUNT_NAME")


class _Part(NamedTuple):
    file: EventFile
    start: int
    stop: int
    data: bytes


class Spool:
    """The local directory for one URL, as `process` opened it."""

    def __init__(self, url: str) -> None:
        self.url, self.store, self.process = url, Store(url), os.getpid()
        place = repr([url, self.store.endpoint, *map(os.environ.get, _SETTINGS)])
        home = Path(os.environ.get("TFEVENTS_SPOOL") or "~/.tf-events-spool").expanduser()
        self.directory = home.absolute() / xxhash.xxh3_128_hexdigest(place.encode())
        self.outbox = Outbox(self.directory)
        self._claim = self.directory / f"{_CLAIM}{os.urandom(8).hex()}"
        if not is_exiting():
            import_extra("filelock", "remote")

    @property
    def advice(self) -> str:
        return (
            f"Nothing is lost: the records are in {str(self.directory)!r}. "
            f"The next upload sends them, as does `tfevents upload {redact(self.url)}`."
        )

    def claim(self) -> None:
        """Make the directory, which other users can't read, and keep others from removing it."""
        with write_errors(self._claim):
            while True:
                self.directory.mkdir(0o700, parents=True, exist_ok=True)
                with suppress(FileNotFoundError):  # Its last user has just removed it.
                    return self._claim.touch()

    def is_claimed(self) -> bool:
        return self._claim.exists()

    def release(self, process: int) -> None:
        """Remove what a process that has ended logged, if it has been sent, and its claim."""
        _remove_sent(self.files_of(process))
        if process == self.process:
            with suppress(OSError):
                self._claim.unlink()
        _remove_if_unused(self.directory)

    def files_of(self, process: int) -> list[EventFile]:
        return [x for x in _files(self.directory) if x.name.split(".")[5:6] == [str(process)]]

    def has_unsent(self) -> bool:
        files = _files(self.directory)
        return bool(self.outbox.waiting()) or any(_progress(x)[0] < x.size for x in files)

    def get_file(self, name: str) -> bytes | None:
        """Return an ordinary file as the store will have it after the next upload."""
        data = self.outbox.get(name)
        return self.store.get(name) if data is None else data

    def append_to_file(self, name: str, data: bytes) -> bool:
        """Add to an ordinary file's end, with other processes kept out. Tell whether it is new."""
        if self.store.needs_helper:
            return self.store.helper().call(partial(self.append_to_file, name, data))
        with self._locked():
            before = self.get_file(name)
            if data or before is None:
                self.outbox.put(name, (before or b"") + data)
        return before is None

    def send(self) -> int:
        """Upload every whole record and file that hasn't been, and return the number of bytes."""
        if not self.has_unsent():
            return 0
        if self.store.needs_helper:
            return self.store.helper().call(self.send)
        total = 0
        with self._locked():
            if versions := self.outbox.waiting():
                self._put(files := self.outbox.contents(versions))
                for path in versions:
                    path.unlink()
                total += sum(map(len, files.values()))
            while batch := list(self._next_parts()):
                self._put({f"{x.file.relative}.{x.start:015}": x.data for x in batch})
                for part in batch:
                    _note(part.file, part.stop, part.stop)
                total += sum(len(part.data) for part in batch)
        return total

    @contextmanager
    def _locked(self) -> Iterator[None]:
        lock = import_extra("filelock", "remote").FileLock(self.directory / _LOCK)
        seconds = 5 * time_limit()
        with write_errors(lock.lock_file), suppress(TimeoutError):
            lock.acquire(timeout=seconds)
        if not lock.is_locked:
            raise SilentStoreError(
                f"Another upload to {redact(self.url)!r} hasn't ended in {seconds:.0f} s.\n"
                + self.advice
            )
        try:
            yield
        finally:
            lock.release()

    def _next_parts(self) -> Iterator[_Part]:
        room = _MAX_PART
        for file in _files(self.directory):
            sent, planned = _progress(file)
            if room <= 0 or sent >= file.size:
                continue
            records = (
                file.read(sent, planned - sent) if planned > sent else _whole_records(file, sent)
            )
            if records:
                # Noted first, so that a part sent again after any failure is the same part.
                _note(file, sent, sent + len(records))
                version = _whole_records(file, 0, HEADER_SIZE) if sent else b""
                room -= len(records)
                yield _Part(file, sent, sent + len(records), version + records)

    def _put(self, objects: dict[str, bytes]) -> None:
        for wait in (*_RETRY_WAITS, None):
            try:
                self.store.put(objects)
                return
            except StoreError as error:
                if wait is None or isinstance(error, SilentStoreError):
                    error.args = (f"{error}\n{self.advice}",)
                    raise
            time.sleep(wait)


def sweep(home: Path) -> None:
    """Remove what killed processes left in the spools long ago, but nothing that is unsent."""
    long_ago = time.time() - _KEEP_SECONDS
    for directory in home.glob("[0-9a-f]" * 32):
        with suppress(OSError):
            _remove_sent([file for file in _files(directory) if file.modified < long_ago])
            for path in [*directory.glob(f"{_CLAIM}*"), *directory.rglob(f"{STAGE_PREFIX}*")]:
                if path.stat().st_mtime < long_ago:
                    path.unlink()
            _remove_if_unused(directory)


def _files(directory: Path) -> list[EventFile]:
    with suppress(LogdirNotFoundError, FileNotFoundError):
        return find_files(directory)
    return []


def _remove_sent(files: list[EventFile]) -> None:
    for file in files:
        with suppress(OSError):
            if _progress(file)[0] == os.stat(file.path).st_size:
                os.remove(file.path)
                os.remove(_ledger(file))


def _remove_if_unused(directory: Path) -> None:
    with suppress(OSError):
        paths = sorted(directory.rglob("*"), reverse=True)
        if all(path.is_dir() or path == directory / _LOCK for path in paths):
            for path in (*paths, directory):
                (path.rmdir if path.is_dir() else path.unlink)()


def _whole_records(file: EventFile, offset: int, limit: int = _MAX_PART) -> bytes:
    """Return the whole records from `offset` on: up to `limit` bytes, or one that is larger."""
    first = record_end(file.read(offset, HEADER_SIZE), 0, min(file.size - offset, HEADER_SIZE)) or 0
    data, position = file.read(offset, min(max(first, limit), file.size - offset)), 0
    while (end := record_end(data, position, len(data))) and end <= len(data):
        position = end
    return data[:position]


def _ledger(file: EventFile) -> Path:
    """Return where a file's progress is noted. The name must not look like a log's."""
    return Path(file.path).with_name(file.name.replace(FILE_PREFIX, ".sent"))


def _progress(file: EventFile) -> tuple[int, int]:
    """Return how many bytes have been sent, and where the part under way ends."""
    try:
        sent, planned = map(int, _ledger(file).read_text().split())
    except FileNotFoundError:
        return 0, 0
    return sent, planned


def _note(file: EventFile, sent: int, planned: int) -> None:
    write_whole(_ledger(file), f"{sent} {planned}".encode(), is_alone=True)
