"""Thin a growing log's scalars as they are read, so that any length of log fits in memory.

Of each track there stay an even sample, and the landmarks of each *cell* of 256 points: its first
and last point, its lowest and highest, and its first that is no finite number. A restart may then
take back a part of a cell, or most of a track. Only those cells are read again.
"""

import numpy as np

from tfevents_py.core.arrays import Array, first_in_each, firsts, spans
from tfevents_py.core.format.bulk.labels import Label
from tfevents_py.core.reading.addresses import FILE_SHIFT, Meaning
from tfevents_py.core.reading.live import LiveLogs
from tfevents_py.core.reading.tracks import COLUMNS, Batch, Tracks

SAMPLE = np.dtype([*COLUMNS, ("value", "f8"), ("place", "u4")])
CELL = 256
TOP_RANK = 2**32 - 1
_SHARED_ROOM = 100_000  # points; with few tracks, each keeps more than is shown
_GOLDEN = np.uint32(0x9E3779B9)  # 2**32 divided by the golden ratio


def ranks(places: Array) -> Array:
    """Give each place a rank below 2**32, so that those below any bound are evenly spread.

    Every 2nd or 64th point would follow any rhythm in the values, and so bend their mean.

    >>> np.flatnonzero(ranks(np.arange(30, dtype="u4")) < 2**32 / 5).tolist()
    [0, 5, 10, 13, 18, 26]
    """
    spread: Array = places * _GOLDEN
    return spread


class Samples(Tracks):
    """Keeps at least `size` evenly spread points of each track, or all of them if that is 0.

    A row's `place` counts the points of its track. It is one of the even sample if its rank is at
    most its track's item of `top_ranks`.
    """

    def __init__(self, logs: LiveLogs, size: int) -> None:
        super().__init__(logs, _is_scalar, SAMPLE)
        self._size = size and max(size, CELL)
        self._counts = np.zeros(0, np.int64)
        self.top_ranks = np.zeros(0, np.uint32)

    def _keep(self, batch: Batch, order: Array, track: Array) -> Array:
        starts = firsts(track)
        own, counts = track[starts], np.diff(starts, append=len(track))
        more = len(self._tracks) - len(self._counts)
        self._counts = np.append(self._counts, np.zeros(more, np.int64))
        place = spans(self._counts[own], counts, np.uint32)
        self._counts[own] += counts
        self.top_ranks = np.append(self.top_ranks, np.full(more, TOP_RANK, np.uint32))
        if self._size:
            size = max(self._size, _SHARED_ROOM // len(self._tracks))
            share = np.minimum(size / self._counts[own], 1)
            self.top_ranks[own] = np.minimum(self.top_ranks[own], share * TOP_RANK)

        address, value = batch.address.take(order), batch.column("value").take(order)
        kept = self._worth_keeping(track, place, address, value)
        rows, order = np.empty(len(kept), SAMPLE), order.take(kept)
        for name, x in {"track": track, "place": place, "address": address, "value": value}.items():
            rows[name] = x.take(kept)
        for name in ("step", "wall_time"):
            rows[name] = batch.column(name).take(order)
        return rows

    def _reduce(self, page: Array) -> Array:
        columns = (page[name].copy() for name in ("track", "place", "address", "value"))
        return page.take(self._worth_keeping(*columns))

    def _worth_keeping(self, track: Array, place: Array, address: Array, value: Array) -> Array:
        is_kept = ranks(place) <= self.top_ranks.take(track)
        if not is_kept.all():
            cells = _cells(track, place, address)
            counts = np.diff(cells, append=len(value))
            is_kept[cells] = is_kept[cells + counts - 1] = True
            if not (is_finite := np.isfinite(value)).all():
                is_kept[first_in_each(~is_finite, cells)] = True
                value = np.where(is_finite, value, np.nan)
            for pick in (np.fmin, np.fmax):
                is_extreme = value == pick.reduceat(value, cells).repeat(counts)
                is_kept[first_in_each(is_extreme, cells)] = True
        return np.flatnonzero(is_kept)

    def _mend(self, page: Array, meaning: Meaning) -> None:
        """Read again the cells that were cut, and what is left of tracks that were cut short."""
        cells = _cells(page["track"], page["place"], page["address"])
        counts = np.diff(cells, append=len(page))
        first, last = page.take(cells), page.take(cells + counts - 1)
        runs = meaning.run_of(page["address"])
        run, track = np.maximum.reduceat(runs, cells), first["track"].astype(np.int64)
        is_cut = run != np.minimum.reduceat(runs, cells)
        # A *part* is what stands of one track in one run. `left` counts the points of a cell's.
        _, part = np.unique(track * (len(meaning.runs) + 1) + run, return_inverse=True)
        left = np.bincount(part, (last["place"] - first["place"] + 1) * ~is_cut * (run >= 0))[part]

        # Points that are gone must not count against those to come, which so begin a new track.
        if self._size:
            self._ended.update(track[left < self._counts[track]].tolist())

        share = self.top_ranks[track] / TOP_RANK
        is_scarce = (run >= 0) & ((left <= self._size) | (left * share < self._size / 2))
        if (is_stale := (share < 1) & (is_cut | is_scarce)).any():
            # Each cut cell becomes a track of its own, which is short enough to stay whole.
            parts = np.where(is_cut, -1 - np.arange(len(cells)), part)
            self._sample_again(first[is_stale], last["address"][is_stale], parts[is_stale])
        is_listed = meaning.is_listed[first["address"] >> FILE_SHIFT]
        self._replace(page, (is_listed & ~is_stale).repeat(counts))

    def _sample_again(self, first: Array, last: Array, parts: Array) -> None:
        """Sample some cells, given their `first` rows and `last` addresses, as a track per part."""
        _, examples, part = np.unique(parts, return_index=True, return_inverse=True)
        olds = first["track"][examples].tolist()
        track = np.array([self._begin(self._tracks[x], self._files[x]) for x in olds])[part]
        labels = self._logs.catalog.decoder.labels
        label = np.array([labels.number(*self._tracks[x].label) for x in olds])[part]
        for entries, address in self._logs.addresses.read(first["address"], last):
            # Sorted by label, a cell's entries in this window lie together.
            near = np.flatnonzero((first["address"] <= address[-1]) & (last >= address[0]))
            keys = np.sort(entries.label * len(entries) + np.arange(len(entries)))
            low, high = (
                keys.searchsorted(label[near] * len(entries) + address.searchsorted(x[near]))
                for x in (first["address"], last + 1)
            )
            if len(rows := keys[spans(low, high - low)] % len(entries)):
                batch = Batch([entries.take(rows)], [np.arange(len(rows))], address[rows])
                self._file(batch, track[near].repeat(high - low))


def last_logged(rows: Array) -> int:
    """Return the row that was logged last. Within a file order tells, and between files time."""
    lasts = np.append(firsts(rows["address"] >> FILE_SHIFT)[1:], len(rows)) - 1
    return int(lasts[np.nan_to_num(rows["wall_time"][lasts]).argsort(kind="stable")[-1]])


def _is_scalar(label: Label) -> bool:
    return label.is_scalar


def _cells(track: Array, place: Array, address: Array) -> Array:
    """Return the first row of each cell. None spans two files."""
    return firsts(track, place // CELL, address >> FILE_SHIFT)
