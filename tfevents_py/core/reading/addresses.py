"""Give each entry of a growing log a number that never changes, and find entries by it."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from itertools import count

import attrs
import numpy as np

from tfevents_py.core.arrays import Array, spans
from tfevents_py.core.format.bulk.decode import Entries
from tfevents_py.core.format.bulk.salvage import Cursor
from tfevents_py.core.reading.catalog import Catalog
from tfevents_py.core.reading.following import Bookmark
from tfevents_py.core.reading.stream import stream
from tfevents_py.errors import DamageError

# An entry's address is its file's number, shifted by this, plus its place in that file.
FILE_SHIFT = 40
_MILE = 1 << 18  # bytes, at least, between the places from which a file can be read again


class Addresses:
    """Is told of each window just after the catalog. `marks` has the bookmark of each file."""

    def __init__(self, catalog: Catalog, marks: list[Bookmark]) -> None:
        self._catalog, self._marks = catalog, marks
        self._pieces = np.zeros(0, np.int64), np.zeros(0, np.int64)  # first addresses, and counts
        self._milestones: dict[int, list[tuple[int, int]]] = {}  # by file: an address, its offset

    def add(self, entries: Entries, numbers: Array) -> None:
        starts, counts, files = entries.pieces()
        files = numbers[files]
        firsts = (files << FILE_SHIFT) + self._catalog.sizes[files] - counts
        self._pieces = firsts, counts
        offsets = entries.frames.offsets(entries.record[starts]).tolist()
        for file, address, offset in zip(files.tolist(), firsts.tolist(), offsets, strict=True):
            own = self._milestones.setdefault(file, [])
            if not own or offset - own[-1][1] > _MILE:
                own.append((address, offset))

    def of_window(self) -> Array:
        """Return the address of each entry of the latest window."""
        return spans(*self._pieces)

    def read(self, firsts: Array, lasts: Array) -> Iterator[tuple[Entries, Array]]:
        """Yield windows that cover some ranges of addresses, each with its entries' addresses."""
        miles: dict[int, set[int]] = {}
        for first, last in zip(firsts.tolist(), lasts.tolist(), strict=True):
            file = first >> FILE_SHIFT
            low, high = (bisect_right(self._milestones[file], (x, math.inf)) for x in (first, last))
            miles.setdefault(file, set()).update(range(low - 1, high))
        for file, own in sorted(miles.items()):
            for start in sorted(x for x in own if x - 1 not in own):
                yield from self._read(file, start, next(x for x in count(start) if x not in own))

    def _read(self, file: int, start: int, stop: int) -> Iterator[tuple[Entries, Array]]:
        """Read a file from one of its milestones up to another."""
        mark, size = self._marks[file], int(self._catalog.sizes[file])
        milestones = [*self._milestones[file], ((file << FILE_SHIFT) + size, mark.cursor.offset)]
        (address, offset), (end, end_offset) = milestones[start], milestones[stop]
        part = attrs.evolve(mark.file, size=end_offset)
        for entries in stream([part], [], self._catalog.decoder, [Cursor(offset)]):
            if len(entries):
                yield entries, np.arange(address, address := address + len(entries))
        if address != end:
            raise DamageError(f"{part.path!r} has changed since it was read.")
