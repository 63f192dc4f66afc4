"""Draw scalars, and statistics over seeds."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tfevents_py.core.arrays import Array
from tfevents_py.core.reading import nearest
from tfevents_py.errors import InputError, SelectionError, warn
from tfevents_py.records.base import identity, number
from tfevents_py.tools.analysis.group_curves import Groups
from tfevents_py.tools.analysis.hparam_columns import sort_key
from tfevents_py.tools.analysis.reshaping import check_columns
from tfevents_py.tools.export.spelling import Missing, column_cells, spelt
from tfevents_py.tools.plot.canvas import Canvas

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_scalars(
    frame: pd.DataFrame, *, color: str = "run", smooth: float = 0.0, log: bool = False
) -> Figure:
    """Draw a panel for each tag, and in it a curve for each run. Needs the `plot` extra.

    Args:
        frame: From `read_scalars`.
        color: The column to colour by: "run", or an hparam that `add_hparams` has added.
        smooth: From 0 up to 1, as TensorBoard's slider. The raw curve stays, faintly.
        log: Use a logarithmic y axis.

    Returns:
        A matplotlib figure, to change or to `savefig`.

    >>> log_series(range(3), loss=[0.9, 0.5, 0.3])
    >>> plot_scalars(read_scalars("logs"), log=True).savefig("loss.pdf")
    """
    check_columns(frame, ("run", "tag", "step", "value"), "read_scalars")
    if not 0 <= number(smooth, "smooth") < 1:
        raise InputError(f"`smooth` must be at least 0 and under 1, not {smooth}.")
    if color not in frame:
        raise SelectionError(
            f"There is no column or hparam {color!r} to colour by. "
            f"{nearest([str(color)], list(frame.columns))} `add_hparams` adds hparams to a table."
        )
    curves: Any = frame.groupby(["tag", "run"], observed=True).indices
    keys = column_cells(frame[color].iloc[[rows[0] for rows in curves.values()]])
    legend: dict[Hashable, Any] = {identity(key): key for key in sorted(keys, key=sort_key)}
    canvas = Canvas(sorted(frame["tag"].unique()), list(legend.values()), "step", log)
    colors = dict(zip(legend, canvas.colors, strict=True))
    steps, values = frame["step"].to_numpy(), _drawable(frame["value"].to_numpy(float), log)
    width = 1.5 if len(curves) < 12 * len(canvas.panels) else 0.8
    for ((tag, _), rows), key in zip(curves.items(), keys, strict=True):
        axes, y, shade = canvas.panels[tag], values[rows], colors[identity(key)]
        if smooth:
            axes.plot(steps[rows], y, color=shade, alpha=0.18, linewidth=0.7, zorder=1.9)
            average = pd.Series(y).ewm(alpha=1 - smooth, ignore_na=True).mean()
            y = np.where(np.isnan(y), np.nan, average)
        _line(axes, steps[rows], y, shade, width)
    return canvas.finish(
        color, ["(not set)" if x is Missing else spelt(x) for x in legend.values()]
    )


def plot_aggregate(frame: pd.DataFrame, *, log: bool = False) -> Figure:
    """Draw each group's central curve, with its spread as a band. Needs the `plot` extra.

    The curve is the mean or the median. The band is the first of these that the table has: a
    confidence interval, `sem` or `std` either side; the outer percentiles; `min` to `max`.

    Args:
        frame: From `aggregate`.
        log: Use a logarithmic y axis.

    Returns:
        A matplotlib figure, to change or to `savefig`.

    >>> for seed in (1, 2):
    ...     Logdir(f"logs/{seed}").log_series(range(3), loss=[seed, 0.5, 0.3])
    >>> plot_aggregate(aggregate("logs", by=())).savefig("seeds.png")
    """
    statistics = Groups(frame)
    ops, labels = statistics.ops, [group.label for group in statistics.groups]
    centre = next((op for op in ("mean", "median", "q50", *ops) if op in ops), "n")
    band = _band(ops, centre)
    _drawable(frame[centre].to_numpy(float), log)

    canvas = Canvas(sorted(frame["tag"].unique()), labels, "step", log)
    for group, shade in zip(statistics.groups, canvas.colors, strict=True):
        for tag, curve in group.curves.items():
            axes, y = canvas.panels[tag], curve[centre].to_numpy(float)
            _line(axes, curve["step"].to_numpy(), np.where(log & (y <= 0), np.nan, y), shade, 1.5)
            if band:
                spread = curve[band].to_numpy(float).T
                low, high = spread if band[1:] else (y - spread[0], y + spread[0])
                axes.fill_between(curve["step"], low, high, color=shade, alpha=0.2, linewidth=0)
                if len(curve) == 1:  # One step has no band, so it gets a bar.
                    axes.vlines(curve["step"], low, high, color=shade, alpha=0.5)
    words = ["", f" ± {''.join(band)}", f", {' to '.join(band)}"][len(band)]
    counts = " to ".join(map(str, sorted({frame["n"].min(), frame["n"].max()})))
    return canvas.finish(f"{centre}{words} (n = {counts})", labels)


def _band(ops: list[str], centre: str) -> list[str]:
    """Return the op that is the band's half-width, or the two that are its edges, or none."""
    widths = [op for op in ops if op.startswith("ci")] + [op for op in ("sem", "std") if op in ops]
    if widths and centre not in widths:
        return widths[:1]
    percentiles = sorted((op for op in ops if op[0] == "q"), key=lambda op: float(op[1:]))
    if len(percentiles) > 1:
        return [percentiles[0], percentiles[-1]]
    return ["min", "max"] if "min" in ops and "max" in ops else []


def _drawable(values: Array, log: bool) -> Array:
    """Turn what an axis can't show into gaps, and say so."""
    hidden = ~np.isfinite(values) | (log & (values <= 0))
    if hidden.any():
        what = "not positive and finite" if log else "NaN or infinite"
        warn(f"{hidden.sum():,} points are {what}, and show as gaps.")
    return np.where(hidden, np.nan, values)


def _line(axes: Any, x: Array, y: Array, color: Any, width: float) -> None:
    # A point with no neighbour draws no line, so it gets a dot.
    known = np.pad(np.isfinite(y), 1)
    alone = np.flatnonzero(known[1:-1] & ~known[:-2] & ~known[2:]).tolist()
    dots = {"marker": "o", "markersize": 3.5, "markevery": alone} if alone else {}
    axes.plot(x, y, color=color, linewidth=width, **dots)
