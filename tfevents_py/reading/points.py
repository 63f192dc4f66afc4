"""Gather scalars from a stream of entries into one sorted table."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import compress
from typing import Protocol

import attrs
import numpy as np
import pandas as pd

from tfevents_py.format.bulk.labels import Label, Labels, PerLabel
from tfevents_py.format.bulk.octets import Array, spans
from tfevents_py.reading.files import Origin
from tfevents_py.reading.restarts import SEGMENT, History, Marker
from tfevents_py.reading.selection import Names, Steps
from tfevents_py.storage import EventFile

_UNWANTED, _MARKER = -1, -2
# Points wait in blocks of this many. NumPy asks for huge pages for those, which saves page faults.
_BLOCK = 1 << 19


@attrs.define(eq=False)
class Points:
    """Series of scalars, end to end. Series `i` is `counts[i]` points of `tags[i]` in `runs[i]`."""

    runs: list[str]
    tags: list[str]
    counts: Array
    step: Array
    value: Array
    wall_time: Array

    @classmethod
    def concatenate(cls, parts: Sequence[Points]) -> Points:
        if len(parts) == 1:
            return parts[0]
        runs = [run for part in parts for run in part.runs]
        tags = [tag for part in parts for tag in part.tags]
        columns = zip(*(attrs.astuple(part, recurse=False)[2:] for part in parts), strict=True)
        return cls(runs, tags, *map(np.concatenate, columns))

    @property
    def starts(self) -> Array:
        starts: Array = self.counts.cumsum() - self.counts
        return starts

    def series(self) -> Iterator[tuple[str, str, slice]]:
        """Yield each series' run, tag and rows."""
        rows = map(slice, self.starts.tolist(), self.counts.cumsum().tolist())
        return zip(self.runs, self.tags, rows, strict=True)

    def keep_series(self, chosen: Sequence[bool]) -> Points:
        """Return some of the series."""
        if all(chosen):
            return self
        return self.keep_points(np.repeat(chosen, self.counts))

    def keep_points(self, chosen: Array) -> Points:
        """Return some of the points. A series left with none goes."""
        counts = np.add.reduceat(chosen, self.starts, dtype=np.int64)
        runs, tags = (list(compress(names, counts)) for names in (self.runs, self.tags))
        columns = (column[chosen] for column in (self.step, self.value, self.wall_time))
        return Points(runs, tags, counts[counts > 0], *columns)

    def to_frame(self) -> pd.DataFrame:
        """Return the long table, which shares these arrays."""
        columns = {
            "run": repeated_names(self.runs, self.counts, list(dict.fromkeys(self.runs))),
            "tag": repeated_names(self.tags, self.counts, sorted(set(self.tags))),
            "step": self.step,
            "value": self.value,
            "wall_time": self.wall_time,
        }
        return pd.DataFrame(columns, copy=False)


def repeated_names(names: list[str], counts: Array, categories: list[str]) -> pd.Categorical:
    """Return a categorical column in which each name stands `counts` times."""
    numbers = {name: number for number, name in enumerate(categories)}
    codes = np.array([numbers[name] for name in names], np.min_scalar_type(-len(numbers) - 2))
    dtype = pd.CategoricalDtype(pd.Index(categories, dtype=str))
    return pd.Categorical.from_codes(codes.repeat(counts), dtype=dtype, validate=False)


class Columns(Protocol):
    """What a collector needs of `Entries`."""

    labels: Labels
    label: Array
    wall_time: Array
    step: Array
    value: Array

    @property
    def file(self) -> Array: ...


class PointCollector:
    """Sorts each window's scalars into segments, then copies each once, to its final place."""

    def __init__(
        self,
        files: Mapping[EventFile, Origin],
        tags: Names,
        steps: Steps,
        tag_of: Callable[[Label], str | None] = lambda x: x.tag if x.is_scalar else None,
    ) -> None:
        self._tag_of = tag_of
        self.tags_seen: set[str] = set()
        self._files, self._choice, self._steps = files, tags, steps
        self._tags: dict[str, int] = {}
        self._role = PerLabel(self._role_of, np.int32)
        self._ended = np.full(len(files), -np.inf)
        self._markers: list[Marker] = []
        self._segments = [np.empty(0, SEGMENT)]
        self._columns: list[list[Array]] = []
        self._spare: Array = np.empty((3, 0))

    def add(self, entries: Columns) -> None:
        if not len(entries.label):
            return
        role, file = self._role(entries.labels, entries.label), entries.file
        firsts = _firsts(file)
        latest = np.fmax.reduceat(entries.wall_time, firsts)
        self._ended[file[firsts]] = np.fmax(self._ended[file[firsts]], latest)

        # A stretch is the entries between one file's or marker's start and the next.
        markers = np.flatnonzero(role == _MARKER)
        firsts = np.union1d(firsts, markers) if len(markers) else firsts
        last_marker = len(self._markers) - 1 + markers.searchsorted(firsts, "right")
        self._markers += map(Marker, file[markers].tolist(), entries.wall_time[markers].tolist())
        width = len(self._tags) + 2
        key = role + 2
        if len(firsts) > 1:
            key = key + (np.arange(len(firsts)) * width).repeat(np.diff(firsts, append=len(role)))
        order = key.astype(np.min_scalar_type(len(firsts) * width)).argsort(kind="stable")
        if role.min() < 0:
            order = order[role.take(order) >= 0]
        if not len(order):
            return

        key, step = key.take(order), entries.step.take(order)
        starts = _firsts(key)
        stretch, tag = np.divmod(key[starts], width)
        segments = np.empty(len(starts), SEGMENT)
        segments["tag"], segments["file"] = tag - 2, file[firsts[stretch]]
        segments["marker"] = last_marker[stretch]
        segments["first_step"] = step[starts]
        segments["top_step"] = np.maximum.reduceat(step, starts)
        segments["count"] = np.diff(starts, append=len(key))
        if self._steps.given is not None:
            chosen = self._steps.contains(step)
            segments["count"] = np.add.reduceat(chosen, starts, dtype=np.int64)
            order = order[chosen]
        self._segments.append(segments)
        self._keep([entries.step, entries.value, entries.wall_time], order)

    def _keep(self, columns: list[Array], rows: Array) -> None:
        if self._spare.shape[1] < len(rows):
            is_large = self._columns and len(rows) > _BLOCK >> 7
            self._spare = np.empty((len(columns), max(len(rows), _BLOCK if is_large else 0)))
        kept, self._spare = self._spare[:, : len(rows)], self._spare[:, len(rows) :]
        pairs = zip(columns, kept, strict=True)
        self._columns.append(
            [x.take(rows, out=room.view(x.dtype), mode="clip") for x, room in pairs]
        )

    def finish(self, resume: str) -> tuple[Points, dict[tuple[str, str], int]]:
        """Return the points, and how many were left out of each run's tag as superseded.

        `resume` may also be "marked", which takes nothing but a marker for a restart.
        """
        run_numbers: dict[str, int] = {}
        run_of_file = np.array(
            [run_numbers.setdefault(file.run, len(run_numbers)) for file in self._files], np.int64
        )
        runs, tags = list(run_numbers), sorted(self._tags)
        tag_rank = np.argsort([self._tags[tag] for tag in tags])
        segments = np.concatenate(self._segments)
        series = run_of_file[segments["file"]] * len(tags) + tag_rank[segments["tag"]]
        order = series.argsort(kind="stable")
        segments, series = segments[order], series[order]
        places = np.empty(len(order), np.int64)
        places[order] = segments["count"].cumsum() - segments["count"]
        columns = self._place(places, int(segments["count"].sum()))

        firsts = _firsts(series)
        counts = np.add.reduceat(segments["count"], firsts)
        present = series[firsts[counts > 0]].tolist()
        points = Points(
            [runs[number // len(tags)] for number in present],
            [tags[number % len(tags)] for number in present],
            counts[counts > 0],
            *columns,
        )
        if resume == "all":
            return points, {}
        ended = np.full_like(self._ended, np.inf) if resume == "marked" else self._ended
        history = History(list(self._files.values()), ended, self._markers)
        stale = history.superseded(segments, firsts, points.step, points.wall_time, run_of_file)
        if stale is None:
            return points, {}
        losses = np.add.reduceat(stale, points.starts, dtype=np.int64).tolist()
        names = zip(points.runs, points.tags, strict=True)
        dropped = {name: lost for name, lost in zip(names, losses, strict=True) if lost}
        return points.keep_points(~stale), dropped

    def _place(self, places: Array, total: int) -> list[Array]:
        table = [np.empty(total, dtype) for dtype in (np.int64, np.float64, np.float64)]
        done = len(places)
        while self._columns:
            # Popped, so that each window's memory is freed as the table fills.
            columns, counts = self._columns.pop(), self._segments.pop()["count"]
            rows = spans(places[done - len(counts) : done], counts)
            done -= len(counts)
            for target, column in zip(table, columns, strict=True):
                target[rows] = column
        return table

    def _role_of(self, label: Label) -> int:
        if (tag := self._tag_of(label)) is None:
            return _MARKER if label.form == "start" else _UNWANTED
        self.tags_seen.add(tag)
        if not self._choice.may_match(tag):
            return _UNWANTED
        return self._tags.setdefault(tag, len(self._tags))


def _firsts(keys: Array) -> Array:
    """Return where each stretch of equal keys starts."""
    changes = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=changes[1:])
    return np.flatnonzero(changes)
