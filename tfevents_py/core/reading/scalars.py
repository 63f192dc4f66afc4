"""Gather scalars into one table, sorted by run, tag and writing order."""

from itertools import accumulate, pairwise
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
from tfevents_py.core.storage.listing import sorted_names

# Points wait in arrays of this many. Only what is used of them takes memory, they get huge pages,
# which saves page faults, and the system has them back as soon as they are freed.
_ROOM = 1 << 23
_SEGMENT, _MAX_BLOCK = 64, 1 << 18  # the points of a tag, and the entries, to sort at a time
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class _Block(NamedTuple):
    """The points among some entries, sorted by file and tag. Each was the entry `first + row`."""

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
        self._spare: list[Array] = [np.empty(0)] * 2
        self._waiting: list[tuple[Array, ...]] = []  # each window's file, tag and columns
        self._filed = self._seen = 0  # entries

    def add(self, entries: Entries) -> None:
        tag = self._number(entries.labels, entries.label)
        if self._steps:
            tag[~self._steps.contains(entries.step)] = -1
        _, counts, files = entries.pieces()
        self._waiting.append((files, counts, tag, entries.step, entries.value, entries.wall_time))
        self._seen += len(entries)
        # With many tags, one window holds too few points of each to be worth sorting by itself.
        if self._seen - self._filed >= min(_SEGMENT * len(self._tags), _MAX_BLOCK):
            self._file_waiting()

    def _file_waiting(self) -> None:
        columns = zip(*self._waiting, strict=True)
        files, counts, tag, step, *floats = (np.concatenate(x) if x[1:] else x[0] for x in columns)
        first, self._filed, self._waiting = self._filed, self._seen, []
        key = tag
        if len(files) and files[0] != files[-1]:
            key = tag + ((files - files[0]) * len(self._tags)).repeat(counts)
        if tag.min(initial=0) >= 0:
            rows = narrow(key).argsort(kind="stable")
        else:
            rows = np.flatnonzero(tag >= 0)
            rows = rows[narrow(key[rows]).argsort(kind="stable")]
        if not len(rows):
            return
        if len(self._spare[0]) < len(rows):
            room = _ROOM if self._blocks and len(rows) > _ROOM >> 11 else 0
            self._spare = [np.empty(max(len(rows), room)) for _ in floats]
        for at, spare in enumerate(self._spare):
            floats[at] = floats[at].take(rows, out=spare[: len(rows)], mode="clip")
            self._spare[at] = spare[len(rows) :]
        whole = narrow(rows), narrow(tag).take(rows), narrow(step).take(rows)
        self._blocks.append(_Block(first, len(tag), *whole, *floats))

    def finish(self, verdict: Verdict) -> Points:
        """Return the points that stand."""
        if self._waiting:
            self._file_waiting()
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
                _changed(series, step.astype(np.int64), value, points, present), return_counts=True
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

        # A column at a time, so that its blocks are freed before the next is begun.
        parts = [[getattr(block, name) for block in self._blocks] for name in _Block._fields[4:]]
        self._blocks, self._spare, table = [], [], list[Array]()
        bounds = list(pairwise(accumulate(sizes, initial=0)))
        for dtype in (np.float64, np.float64, np.int64):
            table.insert(0, column := np.empty(ends[-1], dtype))
            for part, (low, high) in zip(parts.pop(), bounds, strict=True):
                _scatter(part, column, places[low:high], counts[low:high])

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


def _scatter(part: Array, column: Array, starts: Array, counts: Array) -> None:
    """Copy each segment of a part to its start in a column."""
    if len(part) < 256 * len(counts):
        column[spans(starts, counts)] = part
        return
    for start, count, end in zip(
        *(x.tolist() for x in (starts, counts, counts.cumsum())), strict=True
    ):
        column[start : start + count] = part[end - count : end]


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
