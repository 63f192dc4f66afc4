"""Sum up each metric of each trial in a few numbers."""

import re
from collections.abc import Callable, Sequence
from posixpath import dirname
from typing import NamedTuple

import numpy as np

from tfevents_py.core.arrays import Array, spans
from tfevents_py.core.reading.clocks import elapsed
from tfevents_py.core.reading.meaning.trials import Trials
from tfevents_py.core.reading.points import Points
from tfevents_py.errors import InputError


class Best(NamedTuple):
    """Asks for the step at which a metric was lowest, or highest."""

    metric: str
    sign: int  # 1 for the lowest


class Result(NamedTuple):
    """A metric's `stats`, and the highest step that it reached."""

    stats: tuple[float, ...]
    reached: int
    best_step: int | None = None  # only for the metric that `Best` names


def _last_rows(points: Points) -> Array:
    rows: Array = points.starts + points.lasts
    return rows


def _mean_of_last(count: int, points: Points) -> Array:
    counts = np.minimum(points.counts, count)
    values = points.value[spans(points.starts + points.counts - counts, counts)]
    with np.errstate(invalid="ignore", over="ignore"):
        means: Array = np.add.reduceat(values, counts.cumsum() - counts) / counts
    return means


STATS: dict[str, Callable[[Points, Trials], Array]] = {
    "last": lambda points, _: points.value[_last_rows(points)],
    "min": lambda points, _: np.fmin.reduceat(points.value, points.starts),
    "max": lambda points, _: np.fmax.reduceat(points.value, points.starts),
    "mean": lambda points, _: _mean_of_last(2**62, points),
    "step": lambda points, _: points.step[_last_rows(points)],
    "count": lambda points, _: points.counts,
    "seconds": lambda points, trials: _seconds(points, trials),
}


def is_stat(name: str) -> bool:
    return name in STATS or re.fullmatch(r"last[1-9][0-9]{0,17}", name) is not None


def check_stats(stats: Sequence[str]) -> None:
    if not stats or not all(map(is_stat, stats)):
        raise InputError(
            f"`stats` must be one of {', '.join(map(repr, STATS))} and 'last10' (with any "
            f"number), or several, not {list(stats)}."
        )


def summarise(
    stats: Sequence[str], best: Best | None, points: Points, trials: Trials
) -> dict[tuple[str, str], Result]:
    """Return the result of each trial's metrics, under the run and tag of their first series."""
    points, finals = _by_metric(points, trials)
    if not len(points.step):
        return {}
    columns = [
        (STATS[x](points, trials) if x in STATS else _mean_of_last(int(x[4:]), points)).tolist()
        for x in stats
    ]
    for number, value in finals.items() if "last" in stats else ():
        columns[stats.index("last")][number] = value
    keys = list(zip(points.runs, points.tags, strict=True))
    reached = np.maximum.reduceat(points.step, points.starts).tolist()
    results = dict(zip(keys, map(Result, zip(*columns, strict=True), reached), strict=True))
    return _at_best(results, best, points, trials) if best else results


def _by_metric(points: Points, trials: Trials) -> tuple[Points, dict[int, float]]:
    """Return a series for each metric, in the order logged, and the final results of some."""
    places = [trials.places[run] for run in set(points.runs)]
    is_simple = len(set(places)) == len(places) and not any(place.is_final for place in places)
    # Only a tag with a slash can make one name in two runs, as "valid/loss" and `valid`'s "loss".
    if is_simple and (points.lasts == points.counts - 1).all():
        groups = tuple({f"{x.group.rpartition('/')[2]}/" for x in places if x.group})
        if not any(group in tag for tag in set(points.tags) for group in groups):
            return points, {}
    series: dict[tuple[str, str], list[int]] = {}
    declared = {}
    for number, (run, tag, rows) in enumerate(points.series()):
        place = trials.places[run]
        if place.is_final:
            metric = place._replace(group=dirname(place.group)).metric(tag)
            declared[place.trial, metric] = float(points.value[rows][-1])
        else:
            series.setdefault((place.trial, place.metric(tag)), []).append(number)
    finals = {at: declared[key] for at, key in enumerate(series) if key in declared}
    return points.joined(list(series.values())), finals


def _seconds(points: Points, trials: Trials) -> Array:
    times = points.wall_time[_last_rows(points)]
    firsts = np.fmin.reduceat(points.wall_time, points.starts)
    own = (trials.spans.get(trials.places[run].trial, ()) for run in points.runs)
    return np.array([elapsed(*each) for each in zip(times, firsts, own, strict=True)])


def _at_best(
    results: dict[tuple[str, str], Result], best: Best, points: Points, trials: Trials
) -> dict[tuple[str, str], Result]:
    """Give each metric's value at its trial's best step, or else at the last before it."""
    steps = {}
    for run, tag, rows in points.series():
        place, values = trials.places[run], points.value[rows]
        if place.metric(tag) == best.metric and not np.isnan(values).all():
            at = int(np.nanargmin(best.sign * values))
            steps[place.trial] = int(points.step[rows][at]), float(values[at])
    for run, tag, rows in points.series():
        place = trials.places[run]
        found: tuple[float, ...] = ()
        step, value = steps.get(place.trial, (None, None))
        own = points.step[rows]
        if value is not None and place.metric(tag) == best.metric:
            found = (value,)
        elif step is not None and (own <= step).any():
            found = (float(points.value[rows][own == own[own <= step].max()][-1]),)
        results[run, tag] = Result(found, results[run, tag].reached, step)
    return results
