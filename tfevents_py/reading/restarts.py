"""Find the points that a restart superseded.

A restart is a START marker, or a writer that began after another had ended. For each tag that
it logs again, it supersedes the earlier points from its first new step on.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tfevents_py.format.bulk.octets import Array
from tfevents_py.reading.files import Origin

# Consecutive points of one tag in one file, with no marker among them. `marker` is the last
# one read before them, in any file. The steps are those before any selection.
SEGMENT = np.dtype(
    [(name, np.int64) for name in ("tag", "file", "marker", "count", "first_step", "top_step")]
)
NEVER = np.iinfo(np.int64).max


class Marker(NamedTuple):
    file: int
    wall_time: float


class History:
    """When each file's writer was at work, and where the markers are."""

    def __init__(self, origins: Sequence[Origin], ended: Array, markers: list[Marker]) -> None:
        self._origins, self._ended, self._markers = origins, ended, markers

    def superseded(
        self, segments: Array, firsts: Array, step: Array, wall_time: Array, runs: Array
    ) -> Array | None:
        """Tell which points are superseded, or return None if none is.

        `segments` are sorted by series, `firsts` is where each series starts among them, and
        `runs` numbers each file's run.
        """
        file, marker = segments["file"], segments["marker"]
        inner = np.ones(len(segments), bool)
        inner[firsts] = False
        # Only a series that crosses a file or a marker can hold a restart, and without a
        # marker its steps must also turn back.
        crosses = inner & ((file != np.roll(file, 1)) | (marker != np.roll(marker, 1)))
        if not crosses.any():
            return None
        turns = inner & (segments["first_step"] <= np.roll(segments["top_step"], 1))
        marked = np.isin(runs[file], runs[[marker.file for marker in self._markers]])
        suspect = np.logical_or.reduceat(crosses, firsts)
        suspect &= np.logical_or.reduceat(turns | marked, firsts)

        stale = np.zeros(len(step), bool)
        spans = self._writer_spans(runs)
        bounds = np.append(firsts, len(segments))
        offsets = np.append(0, segments["count"].cumsum())
        for series in np.flatnonzero(suspect).tolist():
            first, last = bounds[series], bounds[series + 1]
            own, rows = segments[first:last], slice(offsets[first], offsets[last])
            stale[rows] = reached(step[rows], _writer_limits(own, spans))
            if marked[first]:
                stale[rows] |= reached(step[rows], self._marker_limits(own, wall_time[rows]))
        return stale if stale.any() else None

    def _writer_spans(self, runs: Array) -> Array:
        """Return, for each file, its writer's number, first time and last time in that run."""
        numbers: dict[tuple[int, str], int] = {}
        keys = zip(runs.tolist(), (origin.writer for origin in self._origins), strict=True)
        writer = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
        begun, ended = np.full(len(numbers), np.inf), np.full(len(numbers), -np.inf)
        np.minimum.at(begun, writer, [origin.begun for origin in self._origins])
        np.maximum.at(ended, writer, self._ended)
        return np.array([writer, begun[writer], np.maximum(begun, ended)[writer]])

    def _marker_limits(self, segments: Array, wall_time: Array) -> Array:
        """Return, for each point, the lowest step from which a later marker's restart logs.

        Within a file, later means further on. Between files it means later in time, so that
        what another process logged meanwhile stays.
        """
        moments: list[ArrayLike] = []
        limits: list[ArrayLike] = []
        is_point: list[ArrayLike] = []
        used, previous, clock, done = set(), None, -np.inf, 0
        for _, file, marker, count, first_step, _ in segments.tolist():
            begun = self._origins[file].begun
            # The uploaded parts of one file have one origin.
            if self._origins[file] != previous:
                previous, clock = self._origins[file], -np.inf
            if marker not in used and self._governs(marker, file):
                used.add(marker)
                stated = self._markers[marker].wall_time
                clock = max(clock, stated if stated > 0 else begun)
                moments.append([clock])
                limits.append([first_step])
                is_point.append([False])
            if count:
                times = np.fmax(wall_time[done : done + count], max(clock, begun))
                moments.append(np.maximum.accumulate(times))
                limits.append(np.full(count, NEVER))
                is_point.append(np.ones(count, bool))
                clock, done = times.max(), done + count
        if not done:
            return np.empty(0, np.int64)
        backwards = np.concatenate(moments).argsort(kind="stable")[::-1]
        lowest = np.empty(len(backwards), np.int64)
        lowest[backwards] = np.minimum.accumulate(np.concatenate(limits)[backwards])
        return lowest[np.concatenate(is_point)]

    def _governs(self, marker: int, file: int) -> bool:
        """Tell whether a file's points follow a marker: its own, or its writer's just before."""
        if marker < 0:
            return False
        source, stated = self._markers[marker]
        origin = self._origins[file]
        same_writer = self._origins[source].writer == origin.writer
        return self._origins[source] == origin or (same_writer and stated <= origin.begun)


def _writer_limits(segments: Array, spans: Array) -> Array:
    """Return, for each point, the lowest step from which a writer begun after its own logs."""
    writer, begun, ended = spans[:, segments["file"]]
    openers = np.unique(writer, return_index=True)[1]
    openers = openers[begun[openers].argsort()]
    lowest = np.minimum.accumulate(np.append(segments["first_step"][openers], NEVER)[::-1])[::-1]
    limits: Array = lowest[begun[openers].searchsorted(ended, "right")].repeat(segments["count"])
    return limits


def reached(step: Array, limits: Array) -> Array:
    """Tell which steps are at or past their limit. `NEVER` is no limit."""
    past: Array = (step >= limits) & (limits != NEVER)
    return past
