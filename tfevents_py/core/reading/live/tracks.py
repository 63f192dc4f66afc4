"""Keep rows for some entries of a growing log, and find those that stand in each run.

Rows are kept before it is known what they mean, and that may change with every refresh. So they
are filed by *track*, which is one label in one directory, and judged when they are asked for.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tfevents_py.core.arrays import Array, firsts, narrow
from tfevents_py.core.format.bulk.decode import Entries
from tfevents_py.core.format.bulk.labels import Label, PerLabel
from tfevents_py.core.reading.live.addresses import FILE_SHIFT, Meaning
from tfevents_py.core.reading.live.live_logs import LiveLogs

COLUMNS = [("track", "i4"), ("address", "i8"), ("step", "i8"), ("wall_time", "f8")]
_BATCH = 3  # windows that are filed together
_PAGE = 1 << 21  # bytes of rows that are worked on together
_MAX_PIECES = 32

Pieces = tuple[bytes, ...]  # a track's rows, in the order in which they were read


class Track(NamedTuple):
    label: Label
    metadata: bytes  # of its first summary


class Shown(NamedTuple):
    """The rows as they were at one moment. Any thread may ask for them."""

    meaning: Meaning
    tracks: list[Track]
    by_run: dict[str, list[int]]  # the tracks that have standing rows in each
    pieces: list[Pieces]
    dtype: Any

    def rows(self, wanted: Iterable[tuple[str, int]]) -> Array:
        """Return the rows that stand in some pairs of a run and a track, in reading order."""
        parts = []
        for run, track in wanted:
            own = np.frombuffer(b"".join(self.pieces[track]), self.dtype)
            stands = self.meaning.run_of(own["address"]) == self.meaning.numbers[run]
            parts.append(own if stands.all() else own.take(np.flatnonzero(stands)))
        rows = parts[0] if len(parts) == 1 else np.concatenate([np.zeros(0, self.dtype), *parts])
        address = rows["address"]
        if len(firsts(address >> FILE_SHIFT)) < 2 and (address[1:] > address[:-1]).all():
            return rows
        address, once = np.unique(address, return_index=True)
        order: Array = once[self.meaning.begun[address >> FILE_SHIFT].argsort(kind="stable")]
        return rows.take(order)


class Batch(NamedTuple):
    """The chosen `rows` of some windows, end to end."""

    windows: list[Entries]
    rows: list[Array]
    address: Array

    def column(self, name: str) -> Array:
        columns = (getattr(entries, name) for entries in self.windows)
        pairs = zip(columns, self.rows, strict=True)
        return np.concatenate([x if len(x) == len(rows) else x.take(rows) for x, rows in pairs])


class Tracks(ABC):
    """A gatherer for `LiveLogs.refresh`. A subclass says what it keeps of a batch."""

    def __init__(self, logs: LiveLogs, is_wanted: Callable[[Label], bool], dtype: Any) -> None:
        self._logs, self._is_wanted, self._dtype = logs, PerLabel(is_wanted), dtype
        self._tracks: list[Track] = []
        self._pieces: list[Pieces] = []
        self._files: list[set[int]] = []  # in which each track's rows lie
        self._current: dict[tuple[str, Label], int] = {}  # the track that new entries join
        self._ended: set[int] = set()  # tracks that are joined no more
        self._waiting: list[tuple[Entries, Array, Array]] = []
        self._shown: Shown | None = None

    def add(self, entries: Entries) -> None:
        if len(rows := np.flatnonzero(self._is_wanted(entries.labels, entries.label))):
            self._waiting.append((entries, rows, self._logs.addresses.of_window().take(rows)))
        if len(self._waiting) >= _BATCH:
            self._file_waiting()

    def shown(self, meaning: Meaning, *, is_same: bool) -> Shown:
        """Return what stands now. If the meaning `is_same`, only new tracks are looked at."""
        self._file_waiting()
        tracks, by_run = self._shown[1:3] if is_same and self._shown else ([], {})
        if (known := len(tracks)) < len(self._tracks):
            self._mend(self._sort_out(meaning, known)[1], meaning)
            tracks, by_run = list(self._tracks), {run: list(x) for run, x in by_run.items()}
            for run, track in self._standing(meaning, known):
                by_run.setdefault(meaning.runs[run], []).append(track)
        self._shown = Shown(meaning, tracks, by_run, list(self._pieces), self._dtype)
        return self._shown

    @abstractmethod
    def _keep(self, batch: Batch, order: Array, track: Array) -> Array:
        """Return the rows to keep of a batch, given the `order` that sorts it by `track`."""

    def _reduce(self, page: Array) -> Array:
        """Return the rows of some whole tracks that are still worth keeping."""
        return page

    def _mend(self, tracks: list[int], meaning: Meaning) -> None:
        """Bring some tracks into line with a meaning. The rows of files that have gone go too."""
        for page in self._pages(tracks) if not meaning.is_listed.all() else ():
            self._replace(page, meaning.is_listed[page["address"] >> FILE_SHIFT])

    def _begin(self, track: Track) -> int:
        self._tracks.append(track)
        self._pieces.append(())
        self._files.append(set())
        return len(self._tracks) - 1

    def _file_waiting(self) -> None:
        if self._waiting:
            windows, rows, addresses = map(list, zip(*self._waiting, strict=True))
            batch, self._waiting = Batch(windows, rows, np.concatenate(addresses)), []
            self._file(batch, self._track_of(batch))

    def _file(self, batch: Batch, track: Array) -> None:
        order = narrow(track).argsort(kind="stable")
        due = []
        for number, piece in _by_track(self._keep(batch, order, track.take(order))):
            first, *later = self._pieces[number] = (*self._pieces[number], piece)
            # Waiting until a track has doubled keeps the work in proportion to its rows.
            if len(later) >= _MAX_PIECES or (later[1:] and sum(map(len, later)) > len(first)):
                due.append(number)
        for page in self._pages(due):
            for number, piece in _by_track(self._reduce(page)):
                self._pieces[number] = (piece,)

    def _replace(self, page: Array, is_kept: Array) -> None:
        """Keep only some of the rows of some whole tracks."""
        if not is_kept.all():
            for number in np.unique(page["track"]).tolist():
                self._pieces[number] = ()
            for number, piece in _by_track(page[is_kept]):
                self._pieces[number] = (piece,)

    def _pages(self, tracks: list[int]) -> Iterator[Array]:
        """Yield the rows of some tracks, many whole tracks at a time."""
        page = bytearray()
        for number in tracks:
            page += b"".join(self._pieces[number])
            if page and (len(page) > _PAGE or number == tracks[-1]):
                yield np.frombuffer(page, self._dtype)
                page = bytearray()

    def _track_of(self, batch: Batch) -> Array:
        """Return the track of each row, and begin those that are new."""
        files, labels = self._logs.catalog.files, batch.windows[-1].labels
        codes, keys = pd.factorize(
            (batch.address >> FILE_SHIFT) * len(labels) + batch.column("label")
        )
        file, label = (x.tolist() for x in np.divmod(keys, len(labels)))
        names = [(files[x].run, labels[y]) for x, y in zip(file, label, strict=True)]
        if new := [code for code, name in enumerate(names) if self._is_new(name)]:
            # `factorize` numbers things as it meets them, so each is first where the top rises.
            first_rows = firsts(np.maximum.accumulate(codes))[new]
            for code, metadata in zip(new, _metadata(batch, first_rows), strict=True):
                if self._is_new(name := names[code]):
                    self._current[name] = self._begin(Track(name[1], metadata))
        tracks = [self._current[name] for name in names]
        for track, number in zip(tracks, file, strict=True):
            self._files[track].add(number)
        return narrow(np.array(tracks)).take(codes)

    def _is_new(self, name: tuple[str, Label]) -> bool:
        return name not in self._current or self._current[name] in self._ended

    def _sort_out(self, meaning: Meaning, first: int) -> tuple[list[tuple[int, int]], list[int]]:
        """Return the run and track of those whose files stand whole in one run; and the rest."""
        plain, others = [], []
        for track, files in enumerate(self._files[first:], first):
            run, *more = {meaning.whole_in[file] for file in files}
            if run < 0 or more:
                others.append(track)
            elif self._pieces[track]:
                plain.append((run, track))
        return plain, others

    def _standing(self, meaning: Meaning, first: int) -> list[tuple[int, int]]:
        """Return each run and track, from the `first` track on, in which any rows stand."""
        pairs, others = self._sort_out(meaning, first)
        for page in self._pages(others):
            run, track = meaning.run_of(page["address"]), page["track"]
            starts = firsts(track, run)
            pairs += zip(run[starts].tolist(), track[starts].tolist(), strict=True)
        return sorted({(run, track) for run, track in pairs if run >= 0})


def _by_track(rows: Array) -> Iterator[tuple[int, bytes]]:
    """Cut rows into a piece for each track. As bytes, many small ones cost least."""
    starts, data = firsts(rows["track"]), rows.view(np.uint8).data
    bounds = (np.append(starts, len(rows)) * rows.itemsize).tolist()
    pieces = (bytes(data[start:stop]) for start, stop in pairwise(bounds))
    return zip(rows["track"][starts].tolist(), pieces, strict=True)


def _metadata(batch: Batch, wanted: Array) -> Iterator[bytes]:
    """Yield the metadata of some of a batch's rows, which are in order."""
    done = 0
    for entries, rows in zip(batch.windows, batch.rows, strict=True):
        low, high = wanted.searchsorted([done, done + len(rows)])
        record, values = -1, []
        for row in rows[wanted[low:high] - done].tolist():
            if entries.record[row] != record:  # One event may hold thousands of values.
                record, values = entries.record[row], entries.message(row).summary.value
            yield values[entries.slot[row]].metadata.SerializeToString() if values else b""
        done += len(rows)
