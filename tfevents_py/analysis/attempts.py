"""Keep a trial's earlier attempt, made with other hparams, out of its results."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from tfevents_py.errors import ResumeWarning, warn
from tfevents_py.reading.points import Points
from tfevents_py.reading.sessions import Sessions
from tfevents_py.reading.trials import Trials


def fresh_starts(trials: Trials, sessions: Sessions) -> dict[str, float]:
    """Return, for each run of a trial that began again with other hparams, when that was."""
    times = {run: sessions.replaced.get(place.trial) for run, place in trials.places.items()}
    return {run: time for run, time in times.items() if time is not None}


def since(points: Points, starts: Mapping[str, float]) -> Points:
    """Return the points logged since their run's fresh start."""
    if starts.keys().isdisjoint(points.runs):
        return points
    limits = np.repeat([starts.get(run, -math.inf) for run in points.runs], points.counts)
    return points.keep_points(~(points.wall_time < limits))


def tell_of_attempts(
    trials: Trials, sessions: Sessions, superseded: Mapping[tuple[str, str], int]
) -> None:
    """Say which trials' results leave out an earlier attempt, and which may still hold one."""
    restarted = {trials.places[run].trial for run, _ in superseded}
    if fresh := [run for run, time in sessions.replaced.items() if time is not None]:
        warn(ResumeWarning(f"Left out what had other hparams, before `resume(0)`, in {fresh[:5]}."))
    if unsure := sorted(restarted & sessions.replaced.keys() - set(fresh)):
        warn(
            ResumeWarning(
                f"The hparams of {unsure[:5]} changed at a restart. Any tag or step that it didn't "
                "log again is from the earlier ones. To start afresh, call `resume(0)` first."
            )
        )
