"""Find the points that a restart superseded, for every kind of summary and all trials at once."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tfevents_py.core.arrays import NEVER, Array, firsts
from tfevents_py.core.reading.meaning.attempts import Job
from tfevents_py.core.reading.meaning.curves import Curves
from tfevents_py.core.reading.meaning.timeline import Timeline

_NONE_LEFT = -NEVER - 1
_BATCH = 1 << 19  # points at a time, which bounds the memory


def superseded(timeline: Timeline, trials: Sequence[Sequence[Job]]) -> Array:
    """Return the entries that later jobs of their trial went back over."""
    if not (trials := [jobs for jobs in trials if len(jobs) > 1]):
        return np.zeros(0, np.int64)
    rule = _Rule(curves := Curves(timeline, trials))
    trial = curves.trial_of_job

    # Most restarts reach only into the job before, and those can all be judged at once.
    has_next = np.append(trial[1:] == trial[:-1], False)
    rows = np.flatnonzero(has_next[curves.job])
    rule.apply(rows, curves.job[rows] + 1)
    judged = trial.searchsorted(np.arange(len(trials))) + 1  # by trial, the last job that is
    while len(trial) > 2 * len(trials) and (later := rule.next_reaching(judged)).min() != NEVER:
        target = later[trial[curves.job]]
        rows = np.flatnonzero((target != NEVER) & (curves.job < target))
        rule.apply(rows, target[rows])
        judged = later
    rule.drop_lone_results()
    return curves.entry[rule.gone]


class _Rule:
    """Marks points as `gone`. What a job does to another depends on those two alone."""

    def __init__(self, curves: Curves) -> None:
        self._curves = curves
        self.gone = np.zeros(len(curves.step), bool)
        self._top_left = curves.top.copy()  # of each row's points that aren't gone
        self._emptied_by = np.full(len(curves.top), NEVER)  # the job that took the last of them
        leads = [job.lead for job in curves.jobs]
        self._marker = np.array([x.marker.step if x.marker else NEVER for x in leads], np.int64)
        self._begun = np.array([lead.writer_begun for lead in leads])
        self._ended = np.array([attempt.ended for attempt in curves.attempts])
        writers = pd.Series(
            [x.writer for x in (*leads, *curves.attempts)], dtype=object
        ).factorize()[0]
        self._job_writer, self._part_writer = writers[: len(leads)], writers[len(leads) :]

    def apply(self, old: Array, later: Array) -> None:
        """Judge each old row by a later job. The rows of one job come together."""
        curves = self._curves
        follows = self._follows(old, later)
        old, later = old[follows], later[follows]
        new, marker, part = curves.find(old, later), self._marker[later], curves.part[old]
        is_shared = new >= 0
        first, is_curve = curves.without_stray(new, old)
        goes_back = is_shared & is_curve & (first <= curves.top[old])
        is_restart = (marker != NEVER) | _any_in(curves.job[old], goes_back)
        limit = np.where(is_shared & is_restart, first, NEVER)  # Steps from here on go.
        replaces = is_shared & (is_restart | ~curves.is_curve[old])
        replaced = np.where(replaces, curves.first[new], NEVER)  # And so does this one.

        is_marked = (marker != NEVER) & _any_in(part, is_shared)
        rows = np.flatnonzero(is_marked & (limit != NEVER))
        limit[rows] = self._marked_limits(old[rows], new[rows], limit[rows], marker[rows])
        limit = np.where(is_marked & (marker == 0), curves.low[old], limit)

        # A tag that isn't logged again loses what came after the last point that stays.
        is_loose = is_marked & (limit == NEVER) & (self._top_left[old] >= marker)
        last_kept = np.full(len(curves.attempts), -1)
        if is_loose.any():
            rows = np.flatnonzero(_any_in(part, is_loose))
            bound = np.where(limit == NEVER, marker, limit)
            points, is_gone = self._reached(old[rows], bound[rows], replaced[rows])
            kept = np.where(is_gone, -1, curves.entry[points])
            np.maximum.at(last_kept, part[rows], self._maxima(old[rows], kept))

        left = self._top_left[old]
        is_hit = is_loose | (limit <= left) | ((replaced <= left) & (replaced >= curves.low[old]))
        hit = np.flatnonzero(is_hit)
        for rows in np.split(hit, firsts(curves.count[old[hit]].cumsum() // _BATCH)[1:]):
            points, is_gone = self._reached(old[rows], limit[rows], replaced[rows])
            if is_loose.any():
                after = np.where(is_loose, last_kept[part], NEVER)[rows]
                is_gone |= curves.entry[points] > after.repeat(curves.count[old[rows]])
            self._take(old[rows], later[rows], points, is_gone)

    def next_reaching(self, judged: Array) -> Array:
        """Return for each trial the next job that may reach a point that is left, or `NEVER`."""
        curves, trial = self._curves, self._curves.trial_of_job
        tops = np.full(len(trial), _NONE_LEFT)
        np.maximum.at(tops, curves.job, self._top_left)
        reaches = (self._marker != NEVER) & (self._marker <= _highest_before(tops, trial))
        reaches[curves.job[curves.low <= _highest_before(self._top_left, curves.line)]] = True
        jobs = np.flatnonzero(reaches & (np.arange(len(trial)) > judged[trial]))
        later = np.full(len(judged), NEVER)
        np.minimum.at(later, trial[jobs], jobs)
        return later

    def drop_lone_results(self) -> None:
        """Where a job left none of its trial's earlier curves, take the rest too."""
        curves, trial = self._curves, self._curves.trial_of_job
        emptied_by = np.full(len(trial), -1)
        np.maximum.at(emptied_by, curves.job[curves.is_curve], self._emptied_by[curves.is_curve])
        jobs = np.flatnonzero(_highest_before(emptied_by, trial) == np.arange(len(trial)))
        last = np.full(len(trial), -1)
        np.maximum.at(last, trial[jobs], jobs)
        later = last[trial[curves.job]]
        # A picture that was first logged before any curve, say of the data, is no result.
        began = np.full(len(trial), NEVER)
        np.minimum.at(began, trial[curves.job[curves.is_curve]], curves.job[curves.is_curve])
        first_job = curves.job[curves.line_starts][curves.line]
        is_result = curves.is_scalar | (first_job >= began[trial[curves.job]])
        rows = np.flatnonzero((curves.job < later) & (self._top_left != _NONE_LEFT) & is_result)
        self.gone[curves.points(rows[self._follows(rows, later[rows])])] = True

    def _follows(self, old: Array, later: Array) -> Array:
        part = self._curves.part[old]
        is_same_writer = self._job_writer[later] == self._part_writer[part]
        follows: Array = is_same_writer | (self._begun[later] > self._ended[part])
        return follows

    def _marked_limits(self, old: Array, new: Array, first: Array, marker: Array) -> Array:
        """Move each limit back to the marker, unless the tag counts in other units."""
        curves = self._curves
        for at in np.flatnonzero(~curves.is_rising[new]).tolist():
            steps = curves.steps(new[at])
            first[at] = steps[steps >= marker[at]].min(initial=first[at])
        # Several points between the marker and the first new one give other units away.
        low, top, count = curves.low[old], curves.top[old], curves.count[old]
        between = np.where((marker <= low) & (top < first), count, 0)
        rows = np.flatnonzero((between == 0) & (marker < first) & (marker <= top) & (low < first))
        step = curves.step[curves.points(old[rows])]
        inside = (step >= marker[rows].repeat(count[rows])) & (
            step < first[rows].repeat(count[rows])
        )
        between[rows] = np.add.reduceat(inside, count[rows].cumsum() - count[rows], dtype=np.int64)
        has_other_units = between > 1
        # So does one, if in the marker's units the job would have logged the tag again sooner.
        for at in np.flatnonzero(between == 1).tolist():
            steps = curves.steps(old[at])
            lone, before = (
                steps[steps >= marker[at]].min(),
                steps[steps < marker[at]].max(initial=0),
            )
            has_other_units[at] = lone > marker[at] and first[at] - marker[at] > 1.5 * (
                lone - before
            )
        return np.where(has_other_units, first, np.minimum(first, marker))

    def _reached(self, old: Array, limit: Array, replaced: Array) -> tuple[Array, Array]:
        """Return some rows' points, and which are at or past the `limit`, or `replaced`."""
        points, count = self._curves.points(old), self._curves.count[old]
        step = self._curves.step[points]
        is_reached = step > (limit - (limit != NEVER)).repeat(count)
        if (replaced < limit).any():
            is_reached |= step == replaced.repeat(count)
        return points, is_reached

    def _take(self, old: Array, later: Array, points: Array, is_gone: Array) -> None:
        is_gone |= self.gone[points]
        self.gone[points] = is_gone
        left = self._maxima(old, np.where(is_gone, np.int64(_NONE_LEFT), self._curves.step[points]))
        self._top_left[old] = left
        self._emptied_by[old[left == _NONE_LEFT]] = later[left == _NONE_LEFT]

    def _maxima(self, old: Array, by_point: Array) -> Array:
        count = self._curves.count[old]
        return np.maximum.reduceat(by_point, count.cumsum() - count)


def _any_in(groups: Array, flags: Array) -> Array:
    """Tell for each item whether any in its group is flagged."""
    return (np.bincount(groups, flags) > 0)[groups]


def _highest_before(values: Array, groups: Array) -> Array:
    """Return for each item the highest of those before it in its group. Groups lie together."""
    distinct, rank = np.unique(np.append([_NONE_LEFT], values), return_inverse=True)
    # Raising each group above the last lets one running maximum serve them all.
    floor = groups * len(distinct)
    highest = np.maximum.accumulate(np.append(0, floor + rank[1:]))[:-1]
    before: Array = distinct[np.maximum(highest - floor, 0)]
    return before
