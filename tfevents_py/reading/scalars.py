"""Gather scalars into one table, sorted by run, tag and writing order."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd

from tfevents_py.arrays import Array, firsts, narrow, spans
from tfevents_py.format.bulk.decode import Entries
from tfevents_py.format.bulk.labels import Label, PerLabel
from tfevents_py.reading.meaning.verdict import LIVE, SUPERSEDED, Verdict
from tfevents_py.reading.points import Points
from tfevents_py.reading.selection import Metrics, Steps
from tfevents_py.storage.files import sorted_names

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
        self.superseded = Counter[tuple[str, str]]()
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
        counts = entries.pieces()[1]
        key = (
            tag + (np.arange(len(counts)) * len(self._tags)).repeat(counts)
            if counts[1:].any()
            else tag
        )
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
        runs, tags = sorted_names(dict.fromkeys(verdict.runs)), sorted(self._tags)
        ranks = {run: rank * len(tags) for rank, run in enumerate(runs)}
        run_rank = np.array([ranks[run] for run in verdict.runs], np.int64)
        tag_rank = np.argsort([self._tags[tag] for tag in tags])

        # A segment is a block's points of one tag in one stretch of the verdict.
        segments: list[tuple[Array, Array, Array]] = []
        lost = [(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))]
        for number, block in enumerate(self._blocks):
            fate = None if verdict.fate is None else verdict.fate[block.first :][: block.size]
            if fate is not None and fate.any():
                gone = block.take(fate[block.row] == SUPERSEDED)
                series = run_rank[_stretches(verdict, gone)] + tag_rank[gone.tag]
                lost.append((series, gone.step, gone.value))
                self._blocks[number] = block = block.take(fate[block.row] == LIVE)
            stretch = _stretches(verdict, block)
            starts = firsts(block.tag, stretch) if stretch.strides[0] else firsts(block.tag)
            counts = np.append(starts[1:], len(block.tag))[: len(starts)] - starts
            segments.append((stretch[starts], block.tag[starts], counts))
        if not any(len(block.tag) for block in self._blocks):
            points, present = Points.concatenate([]), np.zeros(0, np.int64)
        else:
            stretch, tag, counts = map(np.concatenate, zip(*segments, strict=True))
            series = run_rank[stretch] + tag_rank[tag]
            file = verdict.file_starts.searchsorted(verdict.starts, "right") - 1
            begun = np.nan_to_num(verdict.catalog.times[0])
            # A job may have gone on in a directory whose name sorts first.
            rank = (
                begun[file].argsort(kind="stable").argsort()
                if verdict.is_joined
                else np.zeros(1, int)
            )
            order = narrow(series * len(rank) + rank.take(stretch, mode="clip")).argsort(
                kind="stable"
            )
            places = np.empty(len(order), np.int64)
            places[order] = counts[order].cumsum() - counts[order]
            columns = self._place(places, counts, [len(x) for x, _, _ in segments])
            series, file, counts = series[order], file[stretch[order]], counts[order]
            starts = firsts(series)
            present, sizes = series[starts], np.add.reduceat(counts, starts)
            lasts = _lasts(series, file, counts.cumsum() - 1, columns[2], begun)
            run, tag = (x.tolist() for x in np.divmod(present, len(tags)))
            names = [runs[x] for x in run], [tags[x] for x in tag]
            points = Points(*names, sizes, lasts - (sizes.cumsum() - sizes), *columns)

        series = _not_repeated(*map(np.concatenate, zip(*lost, strict=True)), points, present)
        for number, count in zip(
            *(x.tolist() for x in np.unique(series, return_counts=True)), strict=True
        ):
            self.superseded[runs[number // len(tags)], tags[number % len(tags)]] = count
        return points

    def _place(self, places: Array, counts: Array, by_block: list[int]) -> list[Array]:
        table = [np.empty(counts.sum(), dtype) for dtype in (np.int64, np.float64, np.float64)]
        done = len(places)
        for size in reversed(by_block):
            # Popped, so that each window's memory is freed as the table fills.
            block, rows = (
                self._blocks.pop(),
                spans(places[done - size : done], counts[done - size : done]),
            )
            done -= size
            for target, column in zip(
                table, (block.step, block.value, block.wall_time), strict=True
            ):
                target[rows] = column
        return table

    def _number_of(self, label: Label) -> int:
        if not label.is_scalar or (self._choice and not self._choice.may_match(str(label.tag))):
            return -1
        return self._tags.setdefault(str(label.tag), len(self._tags))


def _stretches(verdict: Verdict, block: _Block) -> Array:
    """Return each point's place in the verdict's `runs`."""
    low, high = (
        verdict.starts.searchsorted([block.first, block.first + block.size - 1], "right") - 1
    )
    if low == high:
        return np.broadcast_to(low, len(block.row))
    sizes = np.diff(
        verdict.starts[low + 1 : high + 1], prepend=block.first, append=block.first + block.size
    )
    return np.arange(low, high + 1).repeat(sizes)[block.row]


def _lasts(series: Array, file: Array, ends: Array, wall_time: Array, begun: Array) -> Array:
    """Return the row that each series logged last: by order in a file, and between files by time."""
    is_last = np.append(firsts(series, file)[1:], len(series)) - 1
    series, ends = series[is_last], ends[is_last]
    order = np.lexsort((np.fmax(wall_time[ends], begun[file[is_last]]), series))
    return ends[order][np.append(firsts(series)[1:], len(series)) - 1]


def _not_repeated(
    series: Array, step: Array, value: Array, points: Points, present: Array
) -> Array:
    """Return the series of each lost point that has no equal among those that stand."""
    if not len(series):
        return series
    rows = np.flatnonzero((points.step >= step.min()) & (points.step <= step.max()))
    rows = rows[np.isin(points.step[rows], step)] if len(rows) > 2 * len(step) else rows
    own = present[points.starts.searchsorted(rows, "right") - 1]
    standing = np.sort(_fingerprints(own, points.step[rows], points.value[rows]))
    lost = _fingerprints(series, step, value)
    ordered = np.sort(lost)
    repeated = ordered[np.append(standing, 0 * lost[:1])[standing.searchsorted(ordered)] == ordered]
    return series[~pd.Index(lost).isin(repeated)] if len(repeated) else series


def _fingerprints(series: Array, step: Array, value: Array) -> Array:
    mixed = (series.view(np.uint64) + _MIXER) * _MIXER + step.view(np.uint64)
    mixed ^= mixed >> np.uint64(29)
    return mixed * _MIXER + value.view(np.uint64)
