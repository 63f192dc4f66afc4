"""Send a local logdir's new records to an object store, as parts that never change.

Stores can't append. So the write engine writes an ordinary logdir, the spool, and each part is
a file's version event followed by the whole records that are new since the last part. All
processes on a machine share one spool for each URL, and whichever uploads sends everything.
"""

import os
import posixpath
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import xxhash

from tfevents_py.core.format.framing import HEADER_SIZE, record_end
from tfevents_py.core.storage import EventFile, find_files
from tfevents_py.core.storage.files import FILE_PREFIX
from tfevents_py.core.storage.urls import open_store, redact, store_errors
from tfevents_py.core.writing.outbox import Outbox
from tfevents_py.errors import StoreError, import_extra

_MAX_PART = 64 << 20
_RETRY_WAITS = (0.5, 2.0)
# Another process may still be appending to a file that has been sent, but hardly after this long.
_KEEP_SECONDS = 7 * 86400
# One URL names different places under different settings.
_SETTINGS = ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_PROFILE", "AZURE_STORAGE_ACCOUNT_NAME")


class _Part(NamedTuple):
    file: EventFile
    start: int
    stop: int
    data: bytes


class Spool:
    """The local directory for one URL."""

    def __init__(self, url: str) -> None:
        self.url = url
        options = open_store(url)[0].storage_options
        endpoint = options.get("endpoint_url") or (options.get("client_kwargs") or {}).get(
            "endpoint_url"
        )
        place = repr([url, endpoint, *map(os.environ.get, _SETTINGS)])
        self._home = (
            Path(os.environ.get("TFEVENTS_SPOOL") or "~/.tf-events-spool").expanduser().absolute()
        )
        self.directory = self._home / xxhash.xxh3_128_hexdigest(place.encode())
        self.outbox = Outbox(self.directory)
        self._filelock = import_extra("filelock", "remote")

    def prepare(self) -> None:
        """Make the directory, which other users of the machine can't read."""
        self.directory.mkdir(0o700, parents=True, exist_ok=True)

    def send(self) -> int:
        """Upload every whole record that hasn't been, and return the number of bytes."""
        if not self.directory.exists():
            return 0
        total = 0
        with self._filelock.FileLock(self.directory / "lock"):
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

    def get_file(self, name: str) -> bytes | None:
        """Return an ordinary file as the store will have it after the next upload."""
        if (data := self.outbox.get(name)) is None:
            store, root = open_store(self.url)
            with store_errors(self.url, "read", store), suppress(FileNotFoundError):
                data = store.cat_file(f"{root}/{name}")
        return data

    def own_files(self) -> list[EventFile]:
        """Return the files that this process wrote."""
        files = find_files(self.directory) if self.directory.exists() else []
        return [file for file in files if file.name.split(".")[-2] == str(os.getpid())]

    def has_unsent(self, files: list[EventFile]) -> bool:
        return any(_progress(file)[0] < file.size for file in files)

    def tidy(self, finished: list[EventFile]) -> None:
        """Remove the files that have been sent whole, and that are `finished` or long idle."""
        idle = [x for x in find_files(self._home) if x.modified < time.time() - _KEEP_SECONDS]
        for file in finished + idle:
            with suppress(OSError):
                if _progress(file)[0] == os.stat(file.path).st_size:
                    os.remove(file.path)
                    os.remove(_ledger(file))

    def _next_parts(self) -> Iterator[_Part]:
        room = _MAX_PART
        for file in find_files(self.directory):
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

    def _put(self, files: dict[str, bytes]) -> None:
        for wait in (*_RETRY_WAITS, None):
            try:
                store, root = open_store(self.url)
                objects = {f"{root}/{name}": data for name, data in files.items()}
                with store_errors(self.url, "upload to", store):
                    # On object stores, which are the asynchronous ones, this would make buckets.
                    for folder in (
                        set() if store.async_impl else set(map(posixpath.dirname, objects))
                    ):
                        store.makedirs(folder, exist_ok=True)
                    store.pipe(objects)
                return
            except StoreError as error:
                if wait is None:
                    raise StoreError(
                        f"{error}\nNothing is lost: the records are in {str(self.directory)!r}. "
                        f"The next upload sends them, as does `tfevents upload {redact(self.url)}`."
                    ) from None
                time.sleep(wait)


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
    draft = Path(file.path).with_name(".draft")
    with draft.open("w") as ledger:
        ledger.write(f"{sent} {planned}")
        ledger.flush()
        os.fsync(ledger.fileno())
    draft.replace(_ledger(file))
