"""Add a run for the mean of each setting's seeds, with a band from the lowest to the highest."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
from tensorboard.plugins.custom_scalar import layout_pb2

from tfevents_py.board.layout import SCALAR, TENSOR, About, Layout
from tfevents_py.board.thinning import thin_whole
from tfevents_py.board.view import Curve, View
from tfevents_py.core.reading import Place, Values, as_points
from tfevents_py.core.storage.names import UniqueNames
from tfevents_py.errors import warn
from tfevents_py.tools.analysis.group_curves import group_labels
from tfevents_py.tools.analysis.grouping import group_seeds
from tfevents_py.tools.analysis.pooling import MEAN_AND_RANGE, pool

_Parts = tuple[tuple[str, int], ...]  # of one metric, in all the seeds of a setting


def add_bands(layout: Layout, hparams: Mapping[str, Values]) -> None:
    """Add the means to a layout, and a chart of each metric's bands for the Custom Scalars tab."""
    about, metrics = About("scalars", SCALAR), set()
    unlisted = about._replace(is_listed=False)
    for name, place, tag, parts in list(_pooled_series(layout, hparams)):
        run, metric = f"{name}/{place.group}".removesuffix("/"), place.metric(tag)
        layout.make_up(run, tag, about, partial(_mean, parts))
        # With tags of their own, the single seeds stay out of the chart.
        for column, op in enumerate(MEAN_AND_RANGE.ops):
            layout.make_up(name, f"band/{metric}/{op}", unlisted, partial(_band, parts, column))
        layout.runs |= {name: 0.0, run: 0.0}
        metrics.add(metric)
    if not metrics:
        return
    page = layout_pb2.Layout()
    charts = page.category.add(title="Seeds").chart
    for metric in sorted(metrics):
        mean, low, high = (f"band/{metric}/{op}" for op in MEAN_AND_RANGE.ops)
        charts.add(title=metric).margin.series.add(value=mean, lower=low, upper=high)
    content = np.array(page.SerializeToString(), object)
    layout.make_up(name, "custom_scalars__config__", About("custom_scalars", TENSOR), content)


def _pooled_series(
    layout: Layout, hparams: Mapping[str, Values]
) -> Iterator[tuple[str, Place, str, _Parts]]:
    """Yield each metric of each setting that has several seeds, after that setting's name."""
    settings = group_seeds(hparams)
    labels = group_labels([x.hparams for x in settings if x.hparams or x.trials[1:]])
    names, name_of = UniqueNames(layout.runs), dict[str, str]()
    for setting, label in zip(settings, labels, strict=False):  # Those without hparams come last.
        if setting.trials[1:]:
            name_of |= dict.fromkeys(setting.trials, names.claim(f"mean/{label}"))
    if hparams and not name_of:
        warn("The board shows no means yet, since no two trials differ only in their seed.")
    members: dict[tuple[str, Place, str], list[tuple[str, int]]] = {}
    for tags in layout.series["scalars"].values():
        for tag, series in tags.items():
            trial, group, is_final = layout.trials.places[series.parts[0][0]]
            if trial in name_of and not is_final:
                members.setdefault((name_of[trial], Place("", group), tag), []).extend(series.parts)
    return ((*key, tuple(parts)) for key, parts in members.items())


def _mean(parts: _Parts, view: View, limit: int) -> Curve:
    mean = _statistics(parts, view)[0]
    return mean.take(thin_whole(mean.value, limit))


def _band(parts: _Parts, column: int, view: View, limit: int) -> Curve:
    # The chart needs all three at the same steps. They share their even sample.
    curves, each = _statistics(parts, view), limit - limit // 4
    rows = np.unique(np.concatenate([thin_whole(curve.value, each) for curve in curves]))
    return curves[column].take(rows)


def _statistics(parts: _Parts, view: View) -> list[Curve]:
    """Return the mean, the lowest and the highest. They are worked out when first asked for."""
    if parts not in view.cache:
        seeds = [view.samples.rows([part]) for part in parts]
        points = as_points([(run, "", rows) for (run, _), rows in zip(parts, seeds, strict=True)])
        group_of_run = dict.fromkeys(points.runs, 0)
        (pooled,) = pool(group_of_run, MEAN_AND_RANGE, points, view.layout.trials).values()
        step, _, *statistics = pooled.columns
        # A mean has no times of its own, so it borrows those of its longest seed.
        longest = max(seeds, key=len)
        order = longest["step"].argsort(kind="stable")
        times = np.interp(step, longest["step"][order], longest["wall_time"][order])
        view.cache[parts] = [Curve(times, step, values) for values in statistics]
    curves: list[Curve] = view.cache[parts]
    return curves
