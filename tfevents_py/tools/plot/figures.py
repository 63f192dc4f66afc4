"""Draw scalars, and statistics over seeds."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tfevents_py.core.arrays import Array
from tfevents_py.core.reading import clocks_in, nearest, places_in, without_split
from tfevents_py.errors import InputError, SelectionError, import_extra, warn
from tfevents_py.records.base import identity
from tfevents_py.tools.analysis.axes import Curve, along, check_smooth, no_such_axis, smoothed
from tfevents_py.tools.analysis.group_curves import Groups
from tfevents_py.tools.analysis.hparam_columns import sort_key
from tfevents_py.tools.analysis.likeliest import likeliest, warn_of_left_out
from tfevents_py.tools.analysis.reshaping import check_columns
from tfevents_py.tools.export.spelling import Missing, column_cells, spelt

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from tfevents_py.tools.plot.canvas import Canvas

MAX_PANELS = 36
MAX_IN_ONE_PANEL = 8


def plot_scalars(
    frame: pd.DataFrame,
    *,
    color: str = "run",
    smooth: float = 0.0,
    x: str = "step",
    log: bool = False,
    log_x: bool = False,
    one_panel: bool = False,
    ax: Axes | None = None,
) -> Figure:
    """Draw a panel for each tag, and in it a curve for each run. Needs the `plot` extra.

    Args:
        frame: From `read_scalars`.
        color: The column to colour by: "run", or an hparam that `add_hparams` has added. A
            trial's runs then share its colour, and differ in their dashes.
        smooth: As TensorBoard's slider, from 0 (none) to below 1. The raw curve stays, faintly.
        x: "step"; a tag in the table, such as "epoch"; or "time", the seconds since the trial
            began, not counting pauses. `read_scalars` notes the pauses in `frame.attrs`. If your
            table has lost those, time runs from its first point, pauses included.
        log, log_x: Use a logarithmic y axis, or x axis.
        one_panel: Draw all tags in one panel, each with its own dashes.
        ax: Draw in this matplotlib `Axes`, as one panel. The figure is then yours, and so are its
            fonts: for a PDF that publishers accept, set `rcParams["pdf.fonttype"] = 42`.

    Returns:
        A matplotlib figure, to change or to `savefig`.

    >>> log_series(range(3), loss=[0.9, 0.5, 0.3])
    >>> plot_scalars(read_scalars("logs"), log=True).savefig("loss.pdf")
    """
    check_columns(
        frame, ("run", "tag", "step", "value", *["wall_time"] * (x == "time")), "read_scalars"
    )
    smooth, is_one = check_smooth(smooth), one_panel or ax is not None
    if color not in frame:
        raise SelectionError(
            f"There is no column or hparam {color!r} to colour by. "
            f"{nearest([str(color)], list(frame.columns))} `add_hparams` adds hparams to a table."
        )
    curves, key_of = _curves(frame, x, color)
    tags = _fitting({curve.tag for curve in curves}, is_one=is_one)
    curves = [curve for curve in curves if curve.tag in tags]
    _warn_of_gaps(((curve.x, curve.y) for curve in curves), log, log_x)

    # Colours that stand for runs tell a trial's runs apart already.
    groups = {curve.run: curve.place.group if color != "run" else "" for curve in curves}
    labels = _panel_labels(curves, is_one=is_one)

    def style(curve: Curve) -> str:
        return "/".join(filter(None, [groups[curve.run], curve.tag * is_one])) or "."

    keys = [key_of[curve.tag, curve.run] for curve in curves]
    legend: dict[Hashable, Any] = {identity(key): key for key in sorted(keys, key=sort_key)}
    families = {labels[tag]: without_split(tag) for tag in tags}
    styles = sorted(set(map(style, curves)))
    canvas = _canvas(families, list(legend.values()), styles, x, log, log_x, ax)
    colors = dict(zip(legend, canvas.colors, strict=True))
    width = 1.5 if len(curves) < 12 * len(canvas.panels) else 0.8
    for curve, key in zip(curves, keys, strict=True):
        axes, y = canvas.panels[labels[curve.tag]], _drawable(curve.x, curve.y, log, log_x)
        look = {"color": colors[identity(key)], "linestyle": canvas.dashes[style(curve)]}
        if smooth:
            axes.plot(curve.x, y, color=look["color"], alpha=0.18, linewidth=0.7, zorder=1.9)
        _line(axes, curve.x, smoothed(y, smooth) if smooth else y, linewidth=width, **look)
    return canvas.finish(
        color, ["(not set)" if y is Missing else spelt(y) for y in legend.values()]
    )


def plot_aggregate(
    frame: pd.DataFrame,
    *,
    log: bool = False,
    log_x: bool = False,
    one_panel: bool = False,
    ax: Axes | None = None,
) -> Figure:
    """Draw each group's central curve, with its spread as a band. Needs the `plot` extra.

    What is drawn depends on the `ops` that you gave to `aggregate`. The curve is the mean, or else
    the median or the `iqm`. The band is the first of these that the table has: a confidence
    interval, `sem`, `std`, the lowest and highest percentile, or `min` and `max`.

    Args:
        frame: From `aggregate`.
        log, log_x, one_panel, ax: As for `plot_scalars`.

    Returns:
        A matplotlib figure, to change or to `savefig`.

    >>> for seed in (1, 2):
    ...     Logdir(f"logs/{seed}").log_series(range(3), loss=[seed, 0.5, 0.3])
    >>> plot_aggregate(aggregate("logs", by=())).savefig("seeds.png")
    """
    statistics, is_one = Groups(frame), one_panel or ax is not None
    ops, names = statistics.ops, [group.label for group in statistics.groups]
    centre = next((op for op in ("mean", "median", "iqm", "q50", *ops) if op in ops), "n")
    band, tags = _band(ops, centre), _fitting(frame["tag"].unique(), is_one=is_one)
    labels = {tag: _common_label(tags) if is_one else tag for tag in tags}
    drawn = frame["tag"].isin(tags).to_numpy()
    _warn_of_gaps(
        [tuple(frame[y].to_numpy(float)[drawn] for y in (statistics.x, centre))], log, log_x
    )

    families = {labels[tag]: without_split(tag) for tag in tags}
    canvas = _canvas(families, names, tags if is_one else [], statistics.x, log, log_x, ax)
    for group, shade in zip(statistics.groups, canvas.colors, strict=True):
        for tag, curve in ((tag, group.curves[tag]) for tag in tags if tag in group.curves):
            axes, x = canvas.panels[labels[tag]], curve[statistics.x].to_numpy()
            y, dashes = curve[centre].to_numpy(float), canvas.dashes.get(tag, "-")
            _line(
                axes, x, _drawable(x, y, log, log_x), color=shade, linestyle=dashes, linewidth=1.5
            )
            if band:
                spread = curve[band].to_numpy(float).T
                edges = spread if band[1:] else (y - spread[0], y + spread[0])
                low, high = (_drawable(x, edge, False, log_x) for edge in edges)
                axes.fill_between(x, low, high, color=shade, alpha=0.2, linewidth=0)
                if len(curve) == 1:  # One step has no band, so it gets a bar.
                    axes.vlines(x, low, high, color=shade, alpha=0.5)
    words = ["", f" ± {''.join(band)}", f", {' to '.join(band)}"][len(band)]
    counts = " to ".join(map(str, sorted({frame["n"].min(), frame["n"].max()})))
    return canvas.finish(f"{centre}{words} (n = {counts})", names)


def _canvas(families: dict[str, str], keys: list[Any], styles: list[str], *options: Any) -> Canvas:
    import_extra("matplotlib", "plot")
    from tfevents_py.tools.plot.canvas import Canvas, PlotOptions

    return Canvas(families, keys, styles, PlotOptions(*options))


def _curves(frame: pd.DataFrame, x: str, color: str) -> tuple[list[Curve], dict[Any, Any]]:
    """Return a table's curves on the x axis, and the value to colour each tag and run by."""
    indices: Any = frame.groupby(["tag", "run"], observed=True).indices
    places = places_in(frame, {run for _, run in indices})
    steps, values = frame["step"].to_numpy(), frame["value"].to_numpy(float)
    times = frame["wall_time"].to_numpy(float) if x == "time" else values
    series = {key: _as_slice(rows) for key, rows in indices.items()}
    curves = [
        Curve(run, tag, places[run], steps[rows], values[rows], times[rows])
        for (tag, run), rows in series.items()
    ]
    moved = list(along(x, curves, clocks_in(frame) if x == "time" else {}))
    if curves and not moved:
        raise no_such_axis(x, (curve.tag for curve in curves))
    if lacking := {y.place.trial for y in curves} - {y.place.trial for y in moved}:
        warn(f"Left out {len(lacking):,} trials that lack {x!r}, such as {min(lacking)!r}.")
    keys = column_cells(frame[color].iloc[[rows[0] for rows in indices.values()]])
    return moved, dict(zip(series, keys, strict=True))


def _as_slice(rows: Array) -> Array | slice:
    """Rows that lie together need no copy."""
    return slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] < len(rows) else rows


def _fitting(tags: Iterable[str], *, is_one: bool) -> list[str]:
    chosen, left_out = likeliest(tags, MAX_IN_ONE_PANEL if is_one else MAX_PANELS)
    if not chosen:
        raise InputError("There are no points to plot.")
    warn_of_left_out(left_out)
    return chosen


def _panel_labels(curves: list[Curve], *, is_one: bool) -> dict[str, str]:
    """Return the label of each tag's panel: the metric's name, if there is but one."""
    metrics: dict[str, set[str]] = {}
    for curve in curves:
        metrics.setdefault(curve.tag, set()).add(curve.place.metric(curve.tag))
    labels = {
        x: min(own) if len(own) == 1 and min(own) not in metrics else x
        for x, own in metrics.items()
    }
    return dict.fromkeys(labels, _common_label(labels.values())) if is_one else labels


def _common_label(tags: Iterable[str]) -> str:
    names = set(tags)
    names = set(map(without_split, names)) if len(names) > 1 else names
    return names.pop() if len(names) == 1 else "value"


def _band(ops: list[str], centre: str) -> list[str]:
    """Return the op that is the band's half-width, or the two that are its edges, or none."""
    widths = [op for op in ops if op.startswith("ci")] + [op for op in ("sem", "std") if op in ops]
    if widths and centre not in widths:
        return widths[:1]
    percentiles = sorted((op for op in ops if op[0] == "q"), key=lambda op: float(op[1:]))
    if len(percentiles) > 1:
        return [percentiles[0], percentiles[-1]]
    return ["min", "max"] if "min" in ops and "max" in ops else []


def _drawable(x: Array, y: Array, log: bool, log_x: bool) -> Array:
    """Turn what the axes can't show into gaps."""
    return np.where(~np.isfinite(y) | (log & (y <= 0)) | (log_x & (x <= 0)), np.nan, y)


def _warn_of_gaps(curves: Iterable[tuple[Array, ...]], log: bool, log_x: bool) -> None:
    # Step 0 is missing from every logarithmic x axis, which surprises nobody.
    hidden = (np.isnan(_drawable(x, y, log, False)) | (log_x & (x < 0)) for x, y in curves)
    if count := sum(int(each.sum()) for each in hidden):
        what = "not positive and finite" if log or log_x else "NaN or infinite"
        warn(f"{count:,} points are {what}, and show as gaps.")


def _line(axes: Any, x: Array, y: Array, **look: Any) -> None:
    # A point with no neighbour draws no line, so it gets a dot.
    known = np.pad(np.isfinite(y), 1)
    alone = np.flatnonzero(known[1:-1] & ~known[:-2] & ~known[2:]).tolist()
    dots = {"marker": "o", "markersize": 3.5, "markevery": alone} if alone else {}
    axes.plot(x, y, **look, **dots)
