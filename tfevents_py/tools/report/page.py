"""Lay a report out as HTML. Whatever comes from the logs passes through `_text`."""

import html
from collections.abc import Iterator, Mapping
from importlib.resources import files
from string import Template
from typing import Any

import pandas as pd

from tfevents_py.core.reading import Values
from tfevents_py.tools.analysis.group_curves import group_labels
from tfevents_py.tools.analysis.grouping import Group, pooled_over
from tfevents_py.tools.analysis.hparam_columns import differing, hparam_names, sort_key
from tfevents_py.tools.analysis.likeliest import likeliest
from tfevents_py.tools.analysis.read_trials import TrialTable
from tfevents_py.tools.export.spelling import Missing, brief, column_cells, printable, spelt
from tfevents_py.tools.plot.palette import COLORS
from tfevents_py.tools.report.chart import chart
from tfevents_py.tools.report.outline import MAX_COLUMNS, Outline

MAX_CHARTS = 48
_COLUMNS_IN_ALL = 200_000  # over all curves, which keeps the charts under 4 MB


def page(
    title: str,
    table: TrialTable,
    hparams: Mapping[str, Values],
    groups: list[Group],
    curves: Mapping[str, Mapping[int, Outline]],
) -> str:
    """Return the page. `curves` has an outline for each metric and group."""
    shown, left_out = likeliest(curves, MAX_CHARTS)
    labels = [_text(label) for label in _labels(groups)]
    rows = list(hparams.values())
    varying = set(differing(rows))
    shared = {name: rows[0][name] for name in hparam_names(rows) if name not in varying}
    frame = table.for_people()
    metrics = likeliest(table.metrics, MAX_CHARTS)[0]
    frame = frame[["trial", *table.varying, *table.progress, *metrics]]
    # Bookkeeping differs too, but would crowd the leaderboard.
    others = [name for name in hparam_names(rows) if name in varying and name not in table.varying]
    details = {"trial": table.frame["trial"], "found in": table.frame["hparams_from"]}
    details |= {
        x: pd.Series([row.get(x, pd.NA) for row in rows], dtype=object)
        for x in others
        if x not in details
    }
    group_of = {trial: number for number, group in enumerate(groups) for trial in group.trials}

    template = Template((files(__package__) / "page.html").read_text(encoding="utf-8"))
    return template.substitute(
        title=_text(title),
        colors="".join(f".g{at}{{--c:{_color(at, len(groups))}}}" for at in range(len(groups))),
        summary=_text(_summary(hparams, groups)),
        leaderboard=_table(frame, group_of),
        legend="".join(f'<li class="g{at}">{x}</li>' for at, x in enumerate(labels[:30])),
        charts="\n".join(_charts({metric: curves[metric] for metric in shown}, labels)),
        left_out=_text(f"There is no room for {', '.join(left_out)}." if left_out else ""),
        shared="".join(f"<dt>{_text(k)}</dt><dd>{_text(spelt(x))}</dd>" for k, x in shared.items()),
        shared_count=f"{len(shared):,}",
        details=_table(pd.DataFrame(details), group_of),
    )


def _text(text: str) -> str:
    return html.escape(printable(text))


def _labels(groups: list[Group]) -> list[str]:
    """Name seeds by their setting, and a trial that stands alone by its own name."""
    settings = group_labels([group.hparams for group in groups])
    return [
        f"{label} ({len(group.trials)} trials)" if group.trials[1:] else group.trials[0]
        for group, label in zip(groups, settings, strict=True)
    ]


def _color(number: int, count: int) -> str:
    return COLORS[number] if count <= len(COLORS) else f"oklch(58% .15 {number * 137.5 % 360:g})"


def _summary(hparams: Mapping[str, Values], groups: list[Group]) -> str:
    count = f"{len(hparams):,} trial{'s' * (len(hparams) != 1)}"
    if len(groups) == len(hparams):
        return f"{count}."
    over = ", ".join(pooled_over(groups, hparams)) or "repeats"
    return (
        f"{count} of {len(groups):,} setting{'s' * (len(groups) > 1)}. A curve is a setting's mean "
        f"over {over}. Its band runs from the lowest trial to the highest."
    )


def _table(frame: pd.DataFrame, group_of: Mapping[str, int]) -> str:
    head = "".join(
        f'<th class="{_alignment(column)}"><button>{_text(str(name))}</button>'
        for name, column in frame.items()
    )
    columns = [_cells(column) for _, column in frame.items()]
    rows = (
        f'<tr class="g{group_of[trial]}">{"".join(cells)}'
        for trial, *cells in zip(frame["trial"], *columns, strict=True)
    )
    return f"<table><thead><tr>{head}<tbody>" + "\n".join(rows) + "</table>"


def _alignment(column: Any) -> str:
    return "n" if column.dtype.kind in "iuf" else "t"


def _cells(column: Any) -> list[str]:
    """Return a column's cells, each with its rank. One without a rank sorts last either way."""
    cells, kind = column_cells(column), _alignment(column)
    keys = [sort_key(x) for x in cells]
    ranks = {key: f" data-rank={at}" for at, key in enumerate(sorted(set(keys))) if key[0] < 4}
    return [
        f"<td class={kind}{ranks.get(key, '')}>{_text(brief(x)) if x is not Missing else ''}"
        for x, key in zip(cells, keys, strict=True)
    ]


def _charts(curves: Mapping[str, Mapping[int, Outline]], labels: list[str]) -> Iterator[str]:
    # A band takes as many points again as its line.
    paths = sum(1 + bool(len(x.low)) for own in curves.values() for x in own.values())
    columns = min(max(_COLUMNS_IN_ALL // max(paths, 1), 8), MAX_COLUMNS)
    for metric, own in curves.items():
        svg, is_log = chart({group: x.thinned(columns) for group, x in own.items()}, labels)
        notes = ["log scale"] * is_log + ["gaps are NaN or infinite"] * any(
            pd.isna(x.y).any() for x in own.values()
        )
        caption = f"{_text(metric)} <small>{', '.join(['by step', *notes])}</small>"
        yield f"<figure><figcaption>{caption}</figcaption>{svg}</figure>"
