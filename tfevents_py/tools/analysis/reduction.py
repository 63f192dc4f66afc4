"""The one reduction core: statistics of the values that several runs have at each step.

A *cell* is one step's values. Cells lie end to end in one array, and `counts` gives their sizes.
"""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from typing import TypeAlias

import numpy as np

from tfevents_py.core.arrays import Array, firsts
from tfevents_py.errors import InputError

# Reduces each row of a matrix, which has at least one column.
Op: TypeAlias = Callable[[Array], Array]
_WITH_SHARE = re.compile(r"(q|ci)(\d{1,3}(\.\d+)?)")


def _var(rows: Array) -> Array:
    return rows.var(axis=1, ddof=1) if rows.shape[1] > 1 else np.full(len(rows), np.nan)


def _std(rows: Array) -> Array:
    return np.sqrt(_var(rows))


def _sem(rows: Array) -> Array:
    return _std(rows) / math.sqrt(rows.shape[1])


def _quantile(share: float, rows: Array) -> Array:
    """As `np.quantile`, which gives NaN beside an infinity."""
    ordered, place = np.sort(rows, axis=1), share * (rows.shape[1] - 1)
    low, high = ordered[:, math.floor(place)], ordered[:, math.ceil(place)]
    between = np.where(low == high, low, low * (1 - place % 1) + high * (place % 1))
    return np.where(np.isnan(ordered[:, -1]), np.nan, between)


def _iqm(rows: Array) -> Array:
    """Return the mean of the middle half, with the quarter at each end rounded down."""
    ordered, cut = np.sort(rows, axis=1), rows.shape[1] // 4
    middle = ordered[:, cut : rows.shape[1] - cut].mean(axis=1)
    return np.where(np.isnan(ordered[:, -1]), np.nan, middle)


def _half_width(level: float, rows: Array) -> Array:
    return _sem(rows) * _student(level, max(rows.shape[1] - 1, 1))


OPS: dict[str, Op] = {
    **{
        name: partial(getattr(np, name), axis=1) for name in ("mean", "median", "min", "max", "sum")
    },
    "std": _std,
    "var": _var,
    "sem": _sem,
    "iqm": _iqm,
}


def is_op(name: str) -> bool:
    return name in OPS or _WITH_SHARE.fullmatch(str(name)) is not None


def find_op(name: str) -> Op:
    """Return the statistic of this name: one of `OPS`, a quantile or a confidence interval."""
    if name in OPS:
        return OPS[name]
    if match := _WITH_SHARE.fullmatch(name):
        share = float(match[2]) / 100
        if match[1] == "q" and share <= 1:
            return partial(_quantile, share)
        if 0 < share < 1:
            return partial(_half_width, share)
    raise InputError(
        f"Each of `ops` must be one of {', '.join(OPS)}, a percentile such as q25, or a "
        f"confidence level such as ci95, not {name!r}."
    )


def reduce_cells(values: Array, counts: Array, ops: Iterable[Op]) -> list[Array]:
    """Apply each op to each cell. An empty cell gives NaN, and a NaN in a cell is not skipped."""
    results = [(op, np.full(len(counts), np.nan)) for op in ops]
    starts, order = counts.cumsum() - counts, counts.argsort(kind="stable")
    # Cells of one size make a matrix, so the work is linear however uneven the runs are.
    for cells in np.split(order, firsts(counts[order])[1:]):
        if len(cells) and (size := counts[cells[0]]):
            rows = values.take(starts[cells] + np.arange(size)[:, None]).T
            with np.errstate(invalid="ignore", over="ignore"):
                for op, result in results:
                    result[cells] = op(rows)
    return [result for _, result in results]


def into_cells(steps: Sequence[Array], values: Sequence[Array]) -> tuple[Array, Array, Array]:
    """Pool some series by step. Return the distinct steps, and their cells' values and counts."""
    pooled = np.concatenate(steps)
    order = pooled.argsort(kind="stable")
    pooled = pooled[order]
    starts = firsts(pooled)
    return pooled[starts], np.concatenate(values)[order], np.diff(starts, append=len(pooled))


def average_repeats(steps: Array, values: Array) -> tuple[Array, Array]:
    """Return a series with rising steps, in which a repeated step has the mean of its values."""
    if (steps[1:] > steps[:-1]).all():
        return steps, values
    distinct, cells, counts = into_cells([steps], [values])
    return distinct, reduce_cells(cells, counts, [OPS["mean"]])[0]


@lru_cache(maxsize=4096)
def _student(level: float, freedom: int) -> float:
    """Return the t within ± which Student's distribution has the share `level`.

    With t = sqrt(freedom) * tan(angle), that share is a finite series in cos(angle).
    """
    odd = freedom % 2
    powers = np.arange(odd, freedom - 1, 2)
    weights = np.cumprod(np.append(1.0, (powers[1:] - 1) / powers[1:]))[: len(powers)]
    low, high = 0.0, math.pi / 2
    for _ in range(60):
        angle = (low + high) / 2
        series = math.sin(angle) * float(weights @ math.cos(angle) ** powers)
        share = (angle + series) * 2 / math.pi if odd else series
        low, high = (angle, high) if share < level else (low, angle)
    return math.sqrt(freedom) * math.tan(low)
