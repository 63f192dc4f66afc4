"""Thin a growing log's scalars as they are read, so that any length of log fits in memory.

Of each track there stay an even sample, and the landmarks of each *cell* of 256 points: its first
and last point, its lowest and highest, and its first that is no finite number. A restart may then
take back a part of a cell, or most of a track. Only those cells are read again.

Say that a job logs steps 0 to 999, and then goes on from step 600:

    cell      0-255    256-511    512-767                 768-999
    its rows  stand    stand      some stand, some don't  don't stand

The third cell is *cut*. Its highest point may be among those that are gone, and so have hidden a
spike that stands. It is read again, and becomes a track of its own, which is kept whole.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from tfevents_py.core.arrays import NEVER, Array, first_in_each, firsts, spans
from tfevents_py.core.format.bulk.labels import Label
from tfevents_py.core.reading.live.addresses import FILE_SHIFT, Meaning
from tfevents_py.core.reading.live.live_logs import LiveLogs
from tfevents_py.core.reading.live.tracks import COLUMNS, Batch, Tracks
from tfevents_py.core.reading.points import Points
from tfevents_py.errors import DamageError, StoreError, warn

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


class _Stale(NamedTuple):
    """The cells of a page that must be read again."""

    rows: Array  # whether each row of the page is in one
    first: Array  # the first row of each
    last: Array  # the last address of each
    parts: Array  # equal for those that will share a track


class Samples(Tracks):
    """Keeps at least `size` evenly spread points of each track, or all of them if that is 0.

    It also keeps all points of the tags that `needs_all` names.

    A row's `place` counts the points of its track. It is one of the even sample if its rank is at
    most its track's item of `top_ranks`.
    """

    def __init__(self, logs: LiveLogs, size: int, needs_all: Callable[[str], bool]) -> None:
        super().__init__(logs, _is_scalar, SAMPLE)
        self._size, self._needs_all = size and max(size, CELL), needs_all
        self._is_thinned = np.zeros(0, bool)
        self._counts = np.zeros(0, np.int64)
        self.top_ranks = np.zeros(0, np.uint32)

    def _keep(self, batch: Batch, order: Array, track: Array) -> Array:
        starts = firsts(track)
        own, counts = track[starts], np.diff(starts, append=len(track))
        self._make_room()
        place = spans(self._counts[own], counts, np.uint32)
        self._counts[own] += counts
        own = own[self._is_thinned[own]]
        size = max(self._size, _SHARED_ROOM // len(self._tracks))
        share = np.minimum(size / self._counts[own], 1)
        self.top_ranks[own] = np.minimum(self.top_ranks[own], share * TOP_RANK)

        columns = {"track": track, "place": place, "address": batch.address.take(order)}
        columns |= {name: batch.column(name).take(order) for name in ("step", "value")}
        kept = self._worth_keeping(**columns)
        rows = np.empty(len(kept), SAMPLE)
        rows["wall_time"] = batch.column("wall_time").take(order.take(kept))
        for name, column in columns.items():
            rows[name] = column.take(kept)
        return rows

    def _make_room(self) -> None:
        """Extend the arrays to all tracks. They are copied, since a view may hold the old ones."""
        new = self._tracks[len(self._counts) :]
        is_thinned = [self._size and not self._needs_all(str(x.label.tag)) for x in new]
        self._is_thinned = np.append(self._is_thinned, np.array(is_thinned, bool))
        self._counts = np.append(self._counts, np.zeros(len(new), np.int64))
        self.top_ranks = np.append(self.top_ranks, np.full(len(new), TOP_RANK, np.uint32))

    def _reduce(self, page: Array) -> Array:
        columns = (page[name].copy() for name in ("track", "place", "address", "step", "value"))
        return page.take(self._worth_keeping(*columns))

    def _worth_keeping(
        self, track: Array, place: Array, address: Array, step: Array, value: Array
    ) -> Array:
        is_kept = ranks(place) <= self.top_ranks.take(track)
        if is_kept.all():
            return np.arange(len(is_kept))
        cells = _cells(track, place, address)
        counts = np.diff(cells, append=len(value))
        is_kept[cells] = is_kept[cells + counts - 1] = True
        if not (is_finite := np.isfinite(value)).all():
            is_kept[first_in_each(~is_finite, cells)] = True
            value = np.where(is_finite, value, np.nan)
        extremes = [(np.fmin, value), (np.fmax, value)]
        # A restart takes the steps from some step on, and perhaps a stray at 0. So these points
        # show whether it cuts a cell. Where steps rise, they are just the first and the last.
        is_rising = np.append(True, (step[1:] >= step[:-1]) & (step[:-1] != 0))
        is_rising[cells] = True
        if not is_rising.all():
            extremes += [(np.fmin, step), (np.fmax, step), (np.fmin, np.where(step, step, NEVER))]
        for pick, x in extremes:
            is_kept[first_in_each(x == pick.reduceat(x, cells).repeat(counts), cells)] = True
        return np.flatnonzero(is_kept)

    def _mend(self, tracks: list[int], meaning: Meaning) -> None:
        """Read again the cells that were cut, and what is left of tracks that were cut short."""
        found = [self._find_stale(page, meaning) for page in self._pages(tracks) if self._size]
        if any(len(x.first) for x in found):
            count = len(self._tracks)
            try:
                self._sample_again(*map(np.concatenate, list(zip(*found, strict=True))[1:]))
            except (DamageError, StoreError) as error:
                self._pieces[count:] = [()] * (len(self._tracks) - count)
                warn(f"Some curves may lack a few points before a restart. {error}")
            else:
                for page, stale in zip(self._pages(tracks), found, strict=True):
                    self._replace(page, ~stale.rows)
        super()._mend(tracks, meaning)

    def _find_stale(self, page: Array, meaning: Meaning) -> _Stale:
        cells = _cells(page["track"], page["place"], page["address"])
        counts = np.diff(cells, append=len(page))
        first, last = page.take(cells), page.take(cells + counts - 1)
        runs = meaning.run_of(page["address"])
        run, track = np.maximum.reduceat(runs, cells), first["track"].astype(np.int64)
        is_cut = run != np.minimum.reduceat(runs, cells)
        # A *part* is what stands of one track in one run. `left` counts the points of a cell's.
        part = track * (len(meaning.runs) + 1) + run + 1
        _, codes = np.unique(part, return_inverse=True)
        sizes = (last["place"] - first["place"] + 1) * ~is_cut * (run >= 0)
        left = np.bincount(codes, sizes)[codes]

        # Points that are gone must not count against those to come, which so begin a new track.
        self._ended.update(track[left < self._counts[track]].tolist())

        share = self.top_ranks[track] / TOP_RANK
        is_scarce = (run >= 0) & ((left <= self._size) | (left * share < self._size / 2))
        is_stale = (share < 1) & (is_cut | is_scarce)
        # Each cut cell becomes a track of its own, which is short enough to stay whole.
        parts = np.where(is_cut, ~first["address"], part)
        return _Stale(
            is_stale.repeat(counts), *(x[is_stale] for x in (first, last["address"], parts))
        )

    def _sample_again(self, first: Array, last: Array, parts: Array) -> None:
        """Sample some cells, given their `first` rows and `last` addresses, as a track per part."""
        _, examples, part = np.unique(parts, return_index=True, return_inverse=True)
        olds = first["track"][examples].tolist()
        track = np.array([self._begin(self._tracks[x]) for x in olds])[part]
        for number, address in zip(track.tolist(), last.tolist(), strict=True):
            self._files[number].add(address >> FILE_SHIFT)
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


def as_points(series: Sequence[tuple[str, str, Array]]) -> Points:
    """Put some series end to end. Each is given as its run, its tag and its rows."""
    runs, tags, rows = [x[0] for x in series], [x[1] for x in series], [x[2] for x in series]
    counts, lasts = (np.array(list(map(x, rows)), np.int64) for x in (len, last_logged))
    table = np.concatenate([np.zeros(0, SAMPLE), *rows])
    return Points(
        runs, tags, counts, lasts, *(table[x].copy() for x in ("step", "value", "wall_time"))
    )


def last_logged(rows: Array) -> int:
    """Return the row that was logged last. Within a file order tells, and between files time."""
    lasts = np.append(firsts(rows["address"] >> FILE_SHIFT)[1:], len(rows)) - 1
    return int(lasts[np.nan_to_num(rows["wall_time"][lasts]).argsort(kind="stable")[-1]])


def _is_scalar(label: Label) -> bool:
    return label.is_scalar


def _cells(track: Array, place: Array, address: Array) -> Array:
    """Return the first row of each cell. None spans two files."""
    return firsts(track, place // CELL, address >> FILE_SHIFT)
