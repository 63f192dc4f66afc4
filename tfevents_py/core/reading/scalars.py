"""Gather scalars into one table, sorted by run, tag and writing order."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from tfevents_py.core.arrays import Array, firsts, narrow, spans
from tfevents_py.core.format.bulk.decode import Entries
from tfevents_py.core.format.bulk.labels import Label, PerLabel
from tfevents_py.core.reading.meaning.judgement import LIVE, SUPERSEDED
from tfevents_py.core.reading.meaning.verdict import Verdict
from tfevents_py.core.reading.points import Points
from tfevents_py.core.reading.selection import Metrics, Steps
from tfevents_py.core.storage.files import sorted_names

# Points wait in arrays of this many. NumPy asks for huge pages for those, which saves page faults.
_ROOM = 1 << 19
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class _Block(NamedTuple):
    """One window's points, sorted by file and tag. Each was the entry `first + row`."""

    first: int
    size: int
    row: Array
    tag: Array
    step: Array
    value: Array
    wall_time: Array

    def take(self, chosen: Array) -> "_Block":
        return _Block(self.first, self.size, *(column[chosen] for column in self[2:]))


class Scalars:
    """Sorts each window's points while they are in the cache, then copies each to its place.

    After `finish`, `superseded` counts the points left out of each run's tag, other than those
    that were logged again with the same value.
    """

    def __init__(self, tags: Metrics | None = None, steps: Steps | None = None) -> None:
        self.superseded = dict[tuple[str, str], int]()
        self._choice, self._steps = tags, steps if steps and steps.given is not None else None
        self._tags: dict[str, int] = {}
        self._number = PerLabel(self._number_of, np.int32)
        self._blocks: list[_Block] = []
        self._spare: Array = np.empty((3, 0))
        self._seen = 0

    def add(self, entries: Entries) -> None:
        first, self._seen = self._seen, self._seen + len(entries)
        tag = self._number(entries.labels, entries.label)
        is_wanted = tag >= 0
        if self._steps:
            is_wanted &= self._steps.contains(entries.step)
        key, counts = tag, entries.pieces()[1]
        if len(counts) > 1:
            key = tag + (np.arange(len(counts)) * len(self._tags)).repeat(counts)
        if is_wanted.all():
            rows = narrow(key).argsort(kind="stable")
        else:
            rows = np.flatnonzero(is_wanted)
            rows = rows[narrow(key[rows]).argsort(kind="stable")]
        if not len(rows):
            return
        if self._spare.shape[1] < len(rows):
            is_large = self._blocks and len(rows) > _ROOM >> 7
            self._spare = np.empty((3, max(len(rows), _ROOM if is_large else 0)))
        room, self._spare = self._spare[:, : len(rows)], self._spare[:, len(rows) :]
        pairs = zip((entries.step, entries.value, entries.wall_time), room, strict=True)
        columns = (x.take(rows, out=out.view(x.dtype), mode="clip") for x, out in pairs)
        self._blocks.append(
            _Block(first, len(entries), narrow(rows), narrow(tag).take(rows), *columns)
        )

    def finish(self, verdict: Verdict) -> Points:
        """Return the points that stand."""
        # A series is numbered by the rank of its run, times the number of tags, plus its tag's.
        runs, tags = sorted_names(set(verdict.runs)), sorted(self._tags)
        ranks = {run: rank * len(tags) for rank, run in enumerate(runs)}
        run_rank = np.array([ranks[run] for run in verdict.runs], np.int64)
        tag_rank = np.argsort([self._tags[tag] for tag in tags])

        def names(series: Array) -> tuple[list[str], list[str]]:
            run, tag = (x.tolist() for x in np.divmod(series, len(tags)))
            return [runs[x] for x in run], [tags[x] for x in tag]

        lost = self._leave_out(verdict)
        self._blocks = [block for block in self._blocks if len(block.row)]
        points, present = Points.concatenate([]), np.zeros(0, np.int64)
        if self._blocks:
            segments = [_segments(verdict, block) for block in self._blocks]
            stretch, tag, counts = map(np.concatenate, zip(*segments, strict=True))
            sizes = [len(own[0]) for own in segments]
            present, columns = self._place(
                verdict, run_rank[stretch] + tag_rank[tag], stretch, counts, sizes
            )
            points = Points(*names(present), *columns)
        if lost:
            series = np.concatenate(
                [run_rank[_stretches(verdict, x)] + tag_rank[x.tag] for x in lost]
            )
            step, value = (np.concatenate([x[at] for x in lost]) for at in (4, 5))
            series, counts = np.unique(
                _changed(series, step, value, points, present), return_counts=True
            )
            self.superseded = dict(
                zip(zip(*names(series), strict=True), counts.tolist(), strict=True)
            )
        return points

    def _leave_out(self, verdict: Verdict) -> list[_Block]:
        """Take from the blocks what doesn't stand. Return the superseded points."""
        lost = []
        for number, block in enumerate(self._blocks):
            if (
                verdict.fate is not None
                and (fate := verdict.fate[block.first :][: block.size]).any()
            ):
                lost.append(block.take(fate[block.row] == SUPERSEDED))
                self._blocks[number] = block.take(fate[block.row] == LIVE)
        return [block for block in lost if len(block.row)]

    def _place(
        self, verdict: Verdict, series: Array, stretch: Array, counts: Array, sizes: list[int]
    ) -> tuple[Array, list[Array]]:
        """Sort the segments, of which each block has `sizes[i]`. Return the series and columns."""
        file = (verdict.file_starts.searchsorted(verdict.starts, "right") - 1)[stretch]
        begun = np.nan_to_num(verdict.catalog.times[0])[file]
        # A job may have gone on in a directory whose name sorts first.
        order = (
            np.lexsort((begun, series))
            if verdict.has_joins
            else narrow(series).argsort(kind="stable")
        )
        ends, places = counts[order].cumsum(), np.empty(len(order), np.int64)
        places[order] = ends - counts[order]

        table = [np.empty(ends[-1], dtype) for dtype in (np.int64, np.float64, np.float64)]
        done = len(places)
        for size in reversed(sizes):
            # Popped, so that each window's memory is freed as the table fills.
            block, own, done = self._blocks.pop(), slice(done - size, done), done - size
            rows = spans(places[own], counts[own])
            for target, column in zip(table, block[4:], strict=True):
                target[rows] = column

        series, starts = series[order], firsts(series[order])
        lengths = np.add.reduceat(counts[order], starts)
        # Within a file, order tells which point was logged last. Between files, time does.
        last = _lasts(series, file[order])
        times = np.fmax(table[2][ends[last] - 1], begun[order[last]])
        last = last[np.lexsort((times, series[last]))][_lasts(series[last])]
        return series[starts], [lengths, ends[last] - 1 - (lengths.cumsum() - lengths), *table]

    def _number_of(self, label: Label) -> int:
        if not label.is_scalar or (self._choice and not self._choice.may_match(str(label.tag))):
            return -1
        return self._tags.setdefault(str(label.tag), len(self._tags))


def _stretches(verdict: Verdict, block: _Block) -> Array:
    """Return each point's place in the verdict's `runs`."""
    stop = block.first + block.size
    low, high = verdict.starts.searchsorted([block.first, stop - 1], "right") - 1
    if low == high:
        return np.broadcast_to(low, len(block.row))
    bounds = np.concatenate([[block.first], verdict.starts[low + 1 : high + 1], [stop]])
    by_entry: Array = np.arange(low, high + 1).repeat(np.diff(bounds))
    return by_entry.take(block.row)


def _segments(verdict: Verdict, block: _Block) -> tuple[Array, Array, Array]:
    """Return the stretch, the tag and the count, for each row of points that share the two."""
    stretch = _stretches(verdict, block)
    starts = firsts(block.tag, stretch) if stretch.strides[0] else firsts(block.tag)
    return stretch[starts], block.tag[starts], np.append(starts[1:], len(stretch)) - starts


def _lasts(*keys: Array) -> Array:
    return np.append(firsts(*keys)[1:] - 1, len(keys[0]) - 1)


def _changed(series: Array, step: Array, value: Array, points: Points, present: Array) -> Array:
    """Return the series of each lost point that has no equal among those that stand."""
    rows = np.flatnonzero((points.step >= step.min()) & (points.step <= step.max()))
    rows = rows[np.isin(points.step[rows], step)] if len(rows) > 2 * len(step) else rows
    own = present[points.starts.searchsorted(rows, "right") - 1]
    lost, standing = (
        _hashes(series, step, value),
        _hashes(own, points.step[rows], points.value[rows]),
    )
    # Sorting is several times as fast as looking each up, and usually finds none.
    both = np.sort(np.append(lost, standing))
    is_any = (both[1:] == both[:-1]).any()
    return series[~pd.Index(lost).isin(standing)] if is_any else series


def _hashes(series: Array, step: Array, value: Array) -> Array:
    mixed: Array = (series.view(np.uint64) + _MIXER) * _MIXER + step.view(np.uint64)
    mixed ^= mixed >> np.uint64(29)
    mixed *= _MIXER
    mixed += value.view(np.uint64)
    return mixed
