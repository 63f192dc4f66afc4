"""A table with a row for each series that each attempt logged, for the rules to work on."""

from collections.abc import Sequence
from operator import attrgetter

import numpy as np
import pandas as pd

from tfevents_py.core.arrays import NEVER, Array, firsts, narrow, sorting_order, spans
from tfevents_py.core.format.bulk.labels import PerLabel
from tfevents_py.core.reading.meaning.attempts import DECLARED, Attempt, Job
from tfevents_py.core.reading.meaning.timeline import Timeline


class Curves:
    """The points of some trials' jobs, which are numbered from 0 through all the trials.

    If job 0 logs `loss` at steps 0, 1, 2 and `val` at 2, and job 1 logs `loss` at 2, 3:

        row  line  job  start  count  first  top      step   0 1 2 | 2 3 | 2
          0     0    0      0      3      0    2      entry  0 1 2 | 4 5 | 3
          1     0    1      3      2      2    3
          2     1    0      5      1      2    2

    A *line* is one tag of one run of one trial, and its rows are neighbours. A *part* is what
    one attempt logged in one run. The entries `without` are left out.
    """

    def __init__(
        self, timeline: Timeline, trials: Sequence[Sequence[Job]], without: Array | None = None
    ) -> None:
        self.jobs = [job for jobs in trials for job in jobs]
        self.trial_of_job = np.arange(len(trials)).repeat(list(map(len, trials)))
        place, job, part, start, stop = self._stretches()
        entry = spans(start, stop - start, np.int32 if timeline.starts[-1] < 2**31 else np.int64)
        stretch = narrow(np.arange(len(start))).repeat(stop - start)
        series = timeline.series[entry]
        if without is not None:
            series[np.isin(entry, without)] = 0
        order = sorting_order(series, int(series.max(initial=0)) + 1)
        order = order[len(series) - np.count_nonzero(series) :]
        self.entry, series, stretch = entry[order], series[order], stretch[order]
        del entry, order  # They are as long as the logs.
        self.step = timeline.step[self.entry]

        starts = firsts(series, stretch)
        self.start = starts[firsts(series[starts], part[stretch[starts]])]
        self.count = np.diff(self.start, append=len(self.step))
        stretch, series = stretch[self.start], series[self.start]
        self.job, self.part = job[stretch], part[stretch]
        self.line_starts = firsts(series, place[stretch])
        self.line = self.line_starts.searchsorted(np.arange(len(self.start)), "right") - 1
        self.first = self.step[self.start].astype(np.int64)
        self.low = np.minimum.reduceat(self.step, self.start).astype(np.int64)
        self.top = np.maximum.reduceat(self.step, self.start).astype(np.int64)
        self.is_curve = self.low < self.top
        self.is_scalar = PerLabel(attrgetter("is_scalar"))(
            timeline.labels, timeline.label[self.entry[self.start]]
        )
        self._find_midpoints()
        self._find_strays()

    def steps(self, row: int) -> Array:
        return self.step[self.start[row] : self.start[row] + self.count[row]].astype(np.int64)

    def points(self, rows: Array) -> Array:
        """Return the places of some rows' points in `step` and `entry`."""
        return spans(self.start[rows], self.count[rows])

    def find(self, rows: Array, jobs: Array | int) -> Array:
        """Return the row of another job in each row's line, or -1."""
        keys, wanted = (
            self.line * len(self.jobs) + self.job,
            self.line[rows] * len(self.jobs) + jobs,
        )
        found = keys.searchsorted(wanted).clip(max=len(keys) - 1)
        return np.where(keys[found] == wanted, found, -1)

    def without_stray(self, new: Array, old: Array) -> tuple[Array, Array]:
        """Return the first step of each new row, and whether it is a curve, less any stray.

        Frameworks log at step 0 when they have no step yet. So a first point there is a stray if
        it stands alone (the step is then `NEVER`), or before a jump to midway in the old row.
        """
        first, second, gap = self.first[new], self.second[new], self._gap[new]
        is_stray = (second != NEVER) & (second > self._stray_bound[old])
        for at in np.flatnonzero(is_stray & np.isnan(gap)).tolist():
            gaps = np.diff(self.steps(old[at]))
            gap[at] = np.median(gaps[gaps > 0]) if (gaps > 0).any() else np.inf
        is_stray &= second > 1.5 * gap
        is_curve = self.is_curve[new] & ~(is_stray & np.isnan(self._gap[new]))
        first[(first == 0) & ~self.is_curve[new]] = NEVER
        return np.where(is_stray, second, first), is_curve

    def _stretches(self) -> Array:
        """Return the place, job, part, start and stop of each stretch that holds points."""
        places: dict[tuple[int, str | None], int] = {}
        parts: dict[tuple[Attempt, int], int] = {}
        rows = []
        trials = self.trial_of_job.tolist()
        for number, job in enumerate(self.jobs):
            for attempt in job.attempts:
                for x in attempt.stretches:
                    if x.note is None or x.note.kind == DECLARED:
                        key = trials[number], None if x.note else x.group
                        place = places.setdefault(key, len(places))
                        part = parts.setdefault((attempt, place), len(parts))
                        rows.append((place, number, part, x.start, x.stop))
        self.attempts = [attempt for attempt, _ in parts]  # by part
        rows.sort(key=lambda row: row[:3])
        return np.array(rows, np.int64).reshape(-1, 5).T

    def _find_midpoints(self) -> None:
        """A step past a row's midpoint has three of its points, and a tenth of them, before it."""
        rank = np.maximum(3, -(-self.count // 10)) - 1
        self.midpoint = self.step.take(self.start + rank, mode="clip").astype(np.int64)
        falls = np.flatnonzero(self.step[1:] < self.step[:-1]) + 1
        rows = self.start.searchsorted(falls, "right") - 1
        self.is_rising = np.ones(len(self.start), bool)
        self.is_rising[rows[self.start[rows] != falls]] = False
        for row in np.flatnonzero(~self.is_rising & (self.count >= 3)).tolist():
            self.midpoint[row] = np.partition(self.steps(row), rank[row])[rank[row]]
        self.midpoint[self.count < 3] = NEVER
        self.lowest_midpoint = np.minimum.reduceat(self.midpoint, self.line_starts)[self.line]

    def _find_strays(self) -> None:
        """Where a curve may jump from step 0, note its `second` step and the gap after that."""
        second, third = (self.step.take(self.start + x, mode="clip").astype(float) for x in (1, 2))
        is_steady = (self.count >= 3) & (second > 0) & (second <= 1.5 * (third - second))
        may_jump = (
            (self.first == 0) & self.is_curve & ~is_steady & (self.top > self.lowest_midpoint)
        )
        may_jump[self.line_starts] = False
        self.second, self._gap = np.full(len(second), NEVER), np.full(len(second), np.nan)
        for row in np.flatnonzero(may_jump).tolist():
            _, step, *after = pd.unique(self.steps(row))[:3].tolist()
            if not after or step > 1.5 * (after[0] - step):
                self.second[row], self._gap[row] = step, after[0] - step if after else np.nan

        # A curve that was itself resumed is only the end of a longer one.
        bounds = self._stray_bound = self.midpoint.copy()
        begins = np.where(self.second != NEVER, self.second, self.first)
        rows = np.flatnonzero(np.isin(self.line, self.line[self.second != NEVER]) & self.is_curve)
        for before, row in zip(rows.tolist(), rows[1:].tolist(), strict=False):
            if self.line[before] == self.line[row] and begins[row] > bounds[before]:
                bounds[row] = min(bounds[row], bounds[before])
