"""An event file, and reading its bytes."""

import os
from collections.abc import Hashable, Iterator, Sequence
from typing import TYPE_CHECKING

import attrs

from tfevents_py.core.storage.locations import Location

if TYPE_CHECKING:
    from tfevents_py.core.storage.store import Store

MARK = "tfevents"
MARK_HINT = f"those have {MARK!r} in their names"  # for a message that finds no event files
FILE_PREFIX = f"events.out.{MARK}"
PROJECTOR_CONFIG = "projector_config.pbtxt"  # lists a logdir's embeddings
# Unfinished outputs lie in directories with this prefix, which readers pass over.
STAGE_PREFIX = ".unfinished-output-"
BINARY = getattr(os, "O_BINARY", 0)


@attrs.define(eq=False)
class EventFile:
    """A file of run `run`, as it was when listed. `identity` survives a rename."""

    run: str
    name: str
    path: str
    size: int
    identity: Hashable
    modified: float
    store: "Store | None" = attrs.field(default=None, kw_only=True, repr=False)

    def read(self, offset: int, size: int) -> bytes:
        """Return up to `size` bytes. No file stays open, so any number can be read."""
        descriptor = os.open(self.path, os.O_RDONLY | BINARY)
        try:
            if offset:
                os.lseek(descriptor, offset, os.SEEK_SET)
            data = os.read(descriptor, size)
            while len(data) < size and (more := os.read(descriptor, size - len(data))):
                data += more
            return data
        finally:
            os.close(descriptor)

    @property
    def relative(self) -> str:
        """Its path below the logdir, with slashes."""
        return self.name if self.run == "." else f"{self.run}/{self.name}"


def anchored(file: EventFile) -> EventFile:
    """Return a file that can be read whatever the working directory is."""
    return file if file.store else attrs.evolve(file, path=os.path.abspath(file.path))


def read_ahead(files: Sequence[EventFile], offsets: Sequence[int] | None = None) -> None:
    """Say that these files are about to be read, in order. A disk needs no warning."""
    if any(file.store for file in files):
        from tfevents_py.core.storage.remote import plan_reads

        plan_reads(files, offsets or [0] * len(files))


def fetch_heads(files: Sequence[EventFile], size: int) -> None:
    """Say that the first bytes of these files are about to be read."""
    if any(file.store for file in files):
        from tfevents_py.core.storage.remote import keep_heads

        keep_heads(files, size)


def read_whole(files: Sequence[EventFile]) -> list[bytes]:
    """Return the bytes of many small files. A store is asked for many at once."""
    read_ahead(files)
    return [file.read(0, file.size) for file in files]


def read_ranges(file: EventFile, ranges: Sequence[tuple[int, int]]) -> Iterator[bytes]:
    """Yield the bytes at some offsets and sizes, which are in order. Any thread may ask."""
    if file.store:
        from tfevents_py.core.storage.remote import fetch_ranges

        return fetch_ranges(file, ranges)
    return (file.read(*each) for each in ranges)


def file_identity(path: Location, status: os.stat_result) -> Hashable:
    # Some network file systems give every file the inode 0.
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)
