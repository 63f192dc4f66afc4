"""Keep rows for some entries of a growing log, and find those that stand in each run.

Rows are kept before it is known what they mean, and that may change with every refresh. So they
are filed by *track*, which is one label in one directory, and judged when they are asked for.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tfevents_py.core.arrays import Array, firsts, narrow
from tfevents_py.core.format.bulk.decode import Entries
from tfevents_py.core.format.bulk.labels import Label, PerLabel
from tfevents_py.core.format.schema import EventMessage
from tfevents_py.core.reading.addresses import FILE_SHIFT
from tfevents_py.core.reading.live import LiveLogs
from tfevents_py.core.reading.meaning.judgement import LIVE

COLUMNS = [("track", "i4"), ("address", "i8"), ("step", "i8"), ("wall_time", "f8")]
_BATCH = 12  # windows that are filed together, which bounds the memory


class Track(NamedTuple):
    label: Label
    metadata: bytes  # of its first summary


class Meaning:
    """Where each entry was shown at one moment. Later refreshes leave it as it is."""

    def __init__(self, logs: LiveLogs) -> None:
        self._verdict, catalog = logs.verdict, logs.catalog
        numbers: dict[str, int] = {}
        self._run = np.array([numbers.setdefault(x, len(numbers)) for x in self._verdict.runs], int)
        self.runs, self.numbers = list(numbers), numbers
        self.is_listed = np.zeros(len(catalog.files), bool)
        self.is_listed[[file for own in catalog.runs.values() for file in own]] = True
        self.files = list(catalog.files)
        self.begun = np.nan_to_num(catalog.times[0])

    def run_of(self, addresses: Array) -> Array:
        """Return each entry's place in `runs`, or -1 if it doesn't stand."""
        file = addresses >> FILE_SHIFT
        entries = self._verdict.file_starts[file] + (addresses - (file << FILE_SHIFT))
        stretch, fate = self._verdict.look_up(entries)
        return np.where((fate == LIVE) & self.is_listed[file], self._run[stretch], -1)


class Shown(NamedTuple):
    """The rows as they were at one moment. Any thread may ask for them."""

    meaning: Meaning
    tracks: list[Track]
    by_run: dict[str, list[int]]  # the tracks that have standing rows in each
    tables: tuple[Array, ...]  # each sorted by track

    def rows(self, wanted: list[tuple[str, int]]) -> Array:
        """Return the rows that stand in some pairs of a run and a track, in reading order."""
        parts = []
        for run, track in wanted:
            for table in self.tables:
                # `searchsorted` would copy the column first.
                low, high = (bisect_left(table["track"], x) for x in (track, track + 1))
                if len(own := table[low:high]):
                    stands = self.meaning.run_of(own["address"]) == self.meaning.numbers[run]
                    parts.append(own if stands.all() else own.take(np.flatnonzero(stands)))
        rows = joined(parts)
        address = rows["address"]
        if address[0] >> FILE_SHIFT == address[-1] >> FILE_SHIFT and (np.diff(address) > 0).all():
            return rows
        address, once = np.unique(address, return_index=True)
        order: Array = once[self.meaning.begun[address >> FILE_SHIFT].argsort(kind="stable")]
        return rows.take(order)


class Batch(NamedTuple):
    """The chosen `rows` of some windows, end to end."""

    windows: list[Entries]
    rows: list[Array | slice]
    address: Array

    def column(self, name: str) -> Array:
        pairs = zip(self.windows, self.rows, strict=True)
        return np.concatenate([getattr(entries, name)[rows] for entries, rows in pairs])

    def each(self) -> Iterator[tuple[Entries, Array]]:
        for entries, rows in zip(self.windows, self.rows, strict=True):
            yield entries, np.arange(len(entries))[rows]


class Tracks:
    """A gatherer for `LiveLogs.refresh`. A subclass says what it keeps of a batch."""

    def __init__(self, logs: LiveLogs, is_wanted: Callable[[Label], bool], dtype: Any) -> None:
        self._logs, self._is_wanted = logs, PerLabel(is_wanted)
        self.tracks: list[Track] = []
        self._current: dict[tuple[str, Label], int] = {}  # the track that new entries join
        self._waiting: list[tuple[Entries, Array | slice, Array]] = []
        # The first table is the large one. The others are merged into it now and then.
        self._tables = [np.zeros(0, dtype)]
        self._shown: Shown | None = None

    def add(self, entries: Entries) -> None:
        is_wanted = self._is_wanted(entries.labels, entries.label)
        if is_wanted.any():
            rows = slice(None) if is_wanted.all() else np.flatnonzero(is_wanted)
            self._waiting.append((entries, rows, self._logs.addresses.of_window()[rows]))
        if len(self._waiting) >= _BATCH:
            self._file_waiting()

    def shown(self, meaning: Meaning, *, is_same: bool) -> Shown:
        """Return what stands now. If the meaning `is_same` as before, less is worked out."""
        self._file_waiting()
        if is_same and self._shown and len(self._shown.tracks) == len(self.tracks):
            self._merge(1)
            by_run = self._shown.by_run
        else:
            self._merge(0)
            is_listed = meaning.is_listed[self._tables[0]["address"] >> FILE_SHIFT]
            if not is_listed.all():
                self._tables = [self._tables[0][is_listed]]
            self._mend(meaning)
            by_run = self._by_run(meaning)
        self._shown = Shown(meaning, list(self.tracks), by_run, tuple(self._tables))
        return self._shown

    def _keep(self, batch: Batch, order: Array, track: Array) -> Array:
        """Return the rows to keep of a batch, given the `order` that sorts it by `track`."""
        raise NotImplementedError

    def _reduce(self, table: Array) -> Array:
        """Return the rows of a merged table that are still worth keeping."""
        return table

    def _mend(self, meaning: Meaning) -> None:
        """Make up for what was left out before this meaning was known."""

    def _file_waiting(self) -> None:
        if not self._waiting:
            return
        windows, rows, addresses = map(list, zip(*self._waiting, strict=True))
        batch, self._waiting = Batch(windows, rows, np.concatenate(addresses)), []
        self._tables.append(self._sorted(batch, self._track_of(batch)))
        if sum(map(len, self._tables[1:])) > max(len(self._tables[0]), 1 << 18):
            self._merge(0)

    def _sorted(self, batch: Batch, track: Array) -> Array:
        order = narrow(track).argsort(kind="stable")
        return self._keep(batch, order, track.take(order))

    def _merge(self, first: int) -> None:
        if len(self._tables) > first + 1:
            table = joined(self._tables[first:])
            del self._tables[first:]
            table = table.take(narrow(table["track"]).argsort(kind="stable"))
            self._tables.append(self._reduce(table))

    def _track_of(self, batch: Batch) -> Array:
        """Return the track of each row, and begin those that are new."""
        files, labels = self._logs.catalog.files, batch.windows[-1].labels
        codes, keys = pd.factorize(
            (batch.address >> FILE_SHIFT) * len(labels) + batch.column("label")
        )
        file, label = (x.tolist() for x in np.divmod(keys, len(labels)))
        names = [(files[x].run, labels[y]) for x, y in zip(file, label, strict=True)]
        if new := [code for code, name in enumerate(names) if name not in self._current]:
            # `factorize` numbers things as it meets them, so each is first where the top rises.
            first_rows = firsts(np.maximum.accumulate(codes))[new]
            for code, metadata in zip(new, _metadata(batch, first_rows), strict=True):
                if self._current.setdefault(names[code], len(self.tracks)) == len(self.tracks):
                    self.tracks.append(Track(names[code][1], metadata))
        return narrow(np.array([self._current[name] for name in names])).take(codes)

    def _by_run(self, meaning: Meaning) -> dict[str, list[int]]:
        by_run: dict[str, dict[int, None]] = {}
        for table in self._tables:
            run, track = meaning.run_of(table["address"]), table["track"]
            starts = firsts(track, run)
            for number, own in zip(run[starts].tolist(), track[starts].tolist(), strict=True):
                if number >= 0:
                    by_run.setdefault(meaning.runs[number], {})[own] = None
        return {run: list(tracks) for run, tracks in by_run.items()}


def joined(tables: list[Array]) -> Array:
    """Concatenate rows as plain bytes, which is several times as fast as field by field."""
    if len(tables) == 1:
        return tables[0]
    dtype = tables[0].dtype
    return np.concatenate([x.view(f"V{dtype.itemsize}") for x in tables]).view(dtype)


def _metadata(batch: Batch, wanted: Array) -> Iterator[bytes]:
    """Yield the metadata of some of a batch's rows, which are in order."""
    done = 0
    for entries, rows in batch.each():
        low, high = wanted.searchsorted([done, done + len(rows)])
        record, event = -1, EventMessage()
        for row in rows[wanted[low:high] - done].tolist():
            if entries.record[row] != record:  # One event may hold thousands of values.
                record, event = entries.record[row], entries.message(row)
            values = event.summary.value
            yield values[entries.slot[row]].metadata.SerializeToString() if values else b""
        done += len(rows)
