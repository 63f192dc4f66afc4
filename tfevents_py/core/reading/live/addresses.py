"""Give each entry of a growing log a number that never changes, and find entries by it."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import count

import attrs
import numpy as np

from tfevents_py.core.arrays import Array, spans
from tfevents_py.core.format.bulk.decode import Entries
from tfevents_py.core.format.bulk.salvage import Cursor
from tfevents_py.core.reading.catalog import Catalog
from tfevents_py.core.reading.live.following import Bookmark
from tfevents_py.core.reading.meaning.judgement import LIVE
from tfevents_py.core.reading.meaning.verdict import Verdict
from tfevents_py.core.reading.stream import stream
from tfevents_py.core.storage import EventFile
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
        parts, cursors, bounds = zip(*self._covering(firsts, lasts), strict=True)
        reached, ends = np.array(bounds).T
        for entries in stream(parts, [], self._catalog.decoder, cursors):
            if len(entries):
                _, counts, own = entries.pieces()
                yield entries, spans(reached[own], counts)
                reached[own] += counts
        if (reached != ends).any():
            path = parts[(reached != ends).argmax()].path
            raise DamageError(f"{path!r} has changed since it was read.")

    def _covering(
        self, firsts: Array, lasts: Array
    ) -> Iterator[tuple[EventFile, Cursor, tuple[int, int]]]:
        """Yield files that end at a milestone, each with a cursor at another, and the addresses."""
        miles: dict[int, set[int]] = {}
        for first, last in zip(firsts.tolist(), lasts.tolist(), strict=True):
            file = first >> FILE_SHIFT
            low, high = (bisect_right(self._milestones[file], (x, math.inf)) for x in (first, last))
            miles.setdefault(file, set()).update(range(low - 1, high))
        for file, own in sorted(miles.items()):
            mark, end = self._marks[file], (file << FILE_SHIFT) + int(self._catalog.sizes[file])
            addresses, offsets = zip(
                *self._milestones[file], (end, mark.cursor.offset), strict=True
            )
            for start in sorted(x for x in own if x - 1 not in own):
                stop = next(x for x in count(start) if x not in own)
                part = attrs.evolve(mark.file, size=offsets[stop])
                yield part, Cursor(offsets[start]), (addresses[start], addresses[stop])


class Meaning:
    """The run in which each address was shown at one moment. Later refreshes leave it as it is.

    A run is given by its place in `runs`. -1 stands for none.
    """

    def __init__(self, verdict: Verdict) -> None:
        self._verdict, catalog = verdict, verdict.catalog
        self.numbers: dict[str, int] = {}
        numbers = [self.numbers.setdefault(run, len(self.numbers)) for run in verdict.runs]
        self._run, self.runs = np.array(numbers, np.int64), list(self.numbers)
        self.files, self.begun = list(catalog.files), np.nan_to_num(catalog.times[0])
        self.is_listed = np.zeros(len(catalog.files), bool)
        self.is_listed[[file for own in catalog.runs.values() for file in own]] = True

    def run_of(self, addresses: Array) -> Array:
        """Return the run in which each of some entries stands."""
        file = addresses >> FILE_SHIFT
        entries = self._verdict.file_starts[file] + (addresses - (file << FILE_SHIFT))
        stretch, fate = self._verdict.look_up(entries)
        return np.where((fate == LIVE) & self.is_listed[file], self._run[stretch], -1)

    @cached_property
    def whole_in(self) -> list[int]:
        """For each file, the run in which all its entries stand, if there is one."""
        verdict, sizes = self._verdict, self._verdict.catalog.sizes
        files = np.flatnonzero(sizes)
        starts, runs = verdict.file_starts[files], np.full(len(sizes), -1)
        if len(files):
            stretches = verdict.starts.searchsorted(starts, "right") - 1
            low, high = (x.reduceat(self._run, stretches) for x in (np.minimum, np.maximum))
            is_whole = (low == high) & self.is_listed[files]
            if verdict.fate is not None:
                is_whole &= np.maximum.reduceat(verdict.fate, starts) == LIVE
            runs[files[is_whole]] = low[is_whole]
        whole_in: list[int] = runs.tolist()
        return whole_in
