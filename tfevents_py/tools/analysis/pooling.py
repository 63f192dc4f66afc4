"""Pool the curves of each group's trials into statistics."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from tfevents_py.core.arrays import Array, firsts
from tfevents_py.core.reading import Points, Trials
from tfevents_py.tools.analysis.axes import Curve, along, smoothed
from tfevents_py.tools.analysis.reduction import average_repeats, find_op, into_cells, reduce_cells

# Interpolating at every step of every trial grows with the square of their number.
_FREELY_INTERPOLATED = 4_000_000  # values, for one tag of one group
_BLOCK = 1 << 18  # interpolated values at a time

Align: TypeAlias = Literal["exact", "interpolate"]
Series = tuple[Array, Array]  # rising x, and values


class Recipe(NamedTuple):
    """The options of `aggregate` that say how."""

    ops: tuple[str, ...]
    align: Align = "exact"
    x: str = "step"
    smooth: float = 0.0
    points: int | None = None


# How seeds are shown where the user is not asked.
MEAN_AND_RANGE = Recipe(("mean", "min", "max"), "interpolate")


class Pooled(NamedTuple):
    """One metric of one group, and what the user should know of it."""

    group: int
    metric: str
    columns: list[Array]  # x, n, then the ops
    repeats: list[str]  # trials
    nans: list[tuple[str, float]]
    is_thinned: bool


def pool(
    group_of_run: Mapping[str, int], recipe: Recipe, points: Points, trials: Trials
) -> dict[tuple[str, str], Pooled]:
    """Return each group's curves, under the run and tag of their first series."""
    columns = points.step, points.value, points.wall_time
    curves = [
        Curve(run, tag, trials.places[run], *(column[rows] for column in columns))
        for run, tag, rows in points.series()
        if run in group_of_run
    ]
    members: dict[tuple[int, str], list[Curve]] = {}
    for curve in along(recipe.x, curves, trials.spans):
        if len(curve.x):
            key = group_of_run[curve.run], curve.place.metric(curve.tag)
            members.setdefault(key, []).append(curve)
    return {(own[0].run, own[0].tag): _pooled(*key, own, recipe) for key, own in members.items()}


def _pooled(group: int, metric: str, curves: list[Curve], recipe: Recipe) -> Pooled:
    by_trial: dict[str, list[Curve]] = {}
    for curve in curves:
        by_trial.setdefault(curve.place.trial, []).append(curve)
    series, repeats, nans = [], [], []
    for trial, own in by_trial.items():
        logged_x, logged_y = _end_to_end(own)
        x, y = average_repeats(logged_x, logged_y)
        # Many steps share an epoch, and frameworks log some values twice. Neither is a surprise.
        if len(x) < len(logged_x) and recipe.x == "step":
            means = y[x.searchsorted(logged_x)]
            repeats += [] if np.allclose(means, logged_y, 1e-12, 0, equal_nan=True) else [trial]
        if (is_nan := np.isnan(y)).any():
            nans.append((trial, x[is_nan.argmax()].item()))
        series.append((x, smoothed(y, recipe.smooth) if recipe.smooth else y))

    is_even = all(np.array_equal(x, series[0][0]) for x, _ in series[1:])
    is_thinned = False
    cells: Iterator[tuple[Array, Array, Array]]
    if is_even and recipe.points is None:
        x, values = series[0][0], np.stack([y for _, y in series], axis=1).ravel()
        cells = iter([(x.copy(), values, np.full(len(x), len(series)))])
    elif recipe.align == "exact":
        cells = iter([into_cells(*zip(*series, strict=True))])
    else:
        grid, is_thinned = _grid(series, recipe)
        cells = _interpolated(series, grid)
    ops = list(map(find_op, recipe.ops))
    blocks = [[x, counts, *reduce_cells(values, counts, ops)] for x, values, counts in cells]
    columns = list(map(np.concatenate, zip(*blocks, strict=True)))
    return Pooled(group, metric, columns, repeats, nans, is_thinned)


def _end_to_end(curves: list[Curve]) -> tuple[Array, Array]:
    if len(curves) == 1:
        return curves[0].x, curves[0].y  # Most trials have one, which needs no copy.
    return np.concatenate([one.x for one in curves]), np.concatenate([one.y for one in curves])


def _grid(series: list[Series], recipe: Recipe) -> tuple[Array, bool]:
    """Return where to interpolate, and whether that is at fewer steps than the trials have."""
    low, high = min(x[0] for x, _ in series), max(x[-1] for x, _ in series)
    longest = max(len(x) for x, _ in series)
    if count := recipe.points or (longest if recipe.x == "time" else 0):
        if recipe.x != "step":
            return np.unique(np.linspace(low, high, count)), False
        # In whole numbers, since a float can't tell very large steps apart.
        low, span = int(low), int(high) - int(low)
        count = min(count, span + 1)
        gaps = max(count - 1, 1)
        return np.array([low + (span * at + gaps // 2) // gaps for at in range(count)]), False
    steps = np.sort(np.concatenate([x for x, _ in series]))
    steps = steps[firsts(steps)]
    most = max(_FREELY_INTERPOLATED // len(series), 2 * longest)
    if len(steps) <= most:
        return steps, False
    return steps[np.linspace(0, len(steps) - 1, most).round().astype(int)], True


def _interpolated(series: list[Series], grid: Array) -> Iterator[tuple[Array, Array, Array]]:
    """Yield the cells of a stretch of the grid at a time. No series goes past its own ends."""
    size = max(_BLOCK // len(series), 256)
    for start in range(0, len(grid), size):
        stretch = grid[start : start + size]
        values = np.empty((len(series), len(stretch)))
        is_known = np.zeros(values.shape, bool)
        for row, (x, y) in enumerate(series):
            own = slice(stretch.searchsorted(x[0]), stretch.searchsorted(x[-1], "right"))
            near = slice(max(x.searchsorted(stretch[0]) - 1, 0), x.searchsorted(stretch[-1]) + 1)
            wanted, known = (_since(each, x[0]) for each in (stretch[own], x[near]))
            values[row, own], is_known[row, own] = np.interp(wanted, known, y[near]), True
        counts = is_known.sum(axis=0)
        yield stretch[counts > 0], values.T[is_known.T], counts[counts > 0]


def _since(x: Array, first: float) -> Array:
    """Count steps from the first, since a float can't tell very large ones apart."""
    return (x - first).view(np.uint64) if x.dtype.kind == "i" else x
