"""The table of trials: which settings gave which results."""

from collections.abc import Iterable
from concurrent.futures import Executor
from posixpath import dirname
from typing import NamedTuple

import numpy as np
import pandas as pd

from tfevents_py.core.reading import (
    Logs,
    Metrics,
    Patterns,
    Points,
    StepRange,
    Steps,
    Trials,
    Where,
    is_bookkeeping,
    nearest,
)
from tfevents_py.core.storage import Location
from tfevents_py.errors import InputError, SelectionError, check_choice
from tfevents_py.records.base import several
from tfevents_py.tools.analysis.hparam_columns import (
    differing,
    distinct_names,
    hparam_columns,
    sort_key,
    typed_column,
)


class _Stats(NamedTuple):
    last_time: float
    last: float
    min: float
    max: float


class TrialTable(NamedTuple):
    """`read_trials`' table, and which of its columns are what."""

    frame: pd.DataFrame
    varying: list[str]  # the hparams on which its trials differ, other than in name
    metrics: list[str]


def read_trials(
    logdir: Location,
    *,
    metrics: Patterns = None,
    stats: str | Iterable[str] = ("last",),
    runs: Patterns = None,
    steps: StepRange = None,
    where: Where = None,
    resume: str = "latest",
    on_damage: str = "warn",
    executor: Executor | None = None,
) -> pd.DataFrame:
    """Read a row for each trial, with its hyperparameters and its results.

    A trial is a run with hparams, together with the runs below it: the tag `loss` in its
    `valid/` is the metric "valid/loss".

    Args:
        logdir: A directory or a URL.
        metrics: As `tags` for `read_scalars`.
        stats: Any of "last", "min" and "max". "last" is the point logged last, even a NaN;
            the others pass over NaN.
        runs, steps, where, resume, on_damage, executor: As for `read_scalars`.

    Returns:
        A DataFrame of `trial`, a column for each hparam, and one for each metric: "loss" for one
        stat, and "loss.min" and so on for several, or if an hparam has the name.

    >>> for lr in (0.1, 0.01):
    ...     with with_logdir(f"logs/lr={lr}"):
    ...         summary = log_hparams(lr=lr)
    ...         log_event(valid={"loss": 5 * lr})
    >>> read_trials("logs")
         trial    lr  valid/loss
    0  lr=0.01  0.01        0.05
    1   lr=0.1  0.10        0.50
    """
    logs = Logs(
        logdir, runs=runs, where=where, resume=resume, on_damage=on_damage, executor=executor
    )
    return trial_table(logs, metrics, stats, steps).frame


def trial_table(
    logs: Logs,
    metrics: Patterns,
    stats: str | Iterable[str],
    steps: StepRange,
    *,
    masked: bool = False,
) -> TrialTable:
    """Do the work of `read_trials`. With `masked`, a missing cell is distinct from a NaN."""
    stats = [
        check_choice(stat, _Stats._fields[1:], "stats") for stat in several(str)(stats, "stats")
    ]
    if not (stats := list(dict.fromkeys(stats))):
        raise InputError("`stats` must name at least one of 'last', 'min' and 'max'.")
    series = logs.reduce(_summarise, Metrics(metrics, "metrics", logs.runs), Steps(steps))
    names = logs.chosen_trials()
    results: dict[str, dict[str, _Stats]] = {name: {} for name in names}
    finals = []
    for (run, tag), own in series.items():
        place = logs.trials.places[run]
        if place.is_final:
            finals.append(
                (place.trial, place._replace(group=dirname(place.group)).metric(tag), own)
            )
        elif logs.is_chosen(run, tag):
            row, metric = results[place.trial], place.metric(tag)
            row[metric] = _merge(row[metric], own) if metric in row else own
    for trial, metric, own in finals if steps is None else ():
        if metric in results.get(trial, ()):
            results[trial][metric] = results[trial][metric]._replace(last=own.last)
    hparams, rows = [logs.trials.hparams[name] for name in names], list(results.values())

    columns = {
        "trial": pd.Series(names, dtype=str),
        **hparam_columns(hparams, ["trial"], masked=masked),
    }
    chosen = sorted({metric for row in rows for metric in row})
    wanted = {f"{m}.{stat}" if stats[1:] else m: (m, stat) for m in chosen for stat in stats}
    labels = distinct_names(wanted, columns, ".metric" if stats[1:] else f".{stats[0]}")
    for label, (metric, stat) in wanted.items():
        cells = [getattr(row[metric], stat) if metric in row else pd.NA for row in rows]
        columns[labels[label]] = typed_column(cells, masked=masked)
    telling = [name for name in differing(hparams) if not is_bookkeeping(name)]
    varying = distinct_names(telling, ["trial"], ".hparam")
    return TrialTable(pd.DataFrame(columns), list(varying.values()), list(labels.values()))


def ranked(frame: pd.DataFrame, column: str, *, descending: bool = False) -> pd.DataFrame:
    """Sort by a column of any mixture of types. NaN and missing cells come last either way."""
    if column not in frame:
        raise SelectionError(
            f"There is no column {column!r}. {nearest([column], list(frame.columns))}"
        )
    keys = list(map(sort_key, frame[column].tolist()))
    order = sorted(range(len(keys)), key=keys.__getitem__, reverse=descending)
    return frame.take(sorted(order, key=lambda row: keys[row][0]))


def _summarise(points: Points, _: Trials) -> dict[tuple[str, str], _Stats]:
    lasts = points.starts + points.lasts
    extremes = (pick.reduceat(points.value, points.starts) for pick in (np.fmin, np.fmax))
    columns = points.wall_time[lasts], points.value[lasts], *extremes
    stats = map(_Stats, *(column.tolist() for column in columns))
    return dict(zip(zip(points.runs, points.tags, strict=True), stats, strict=True))


def _merge(a: _Stats, b: _Stats) -> _Stats:
    """Combine one metric from two runs, such as a trial and the child that PyTorch gave it."""
    later = b if b.last_time >= a.last_time else a
    return later._replace(min=float(np.fmin(a.min, b.min)), max=float(np.fmax(a.max, b.max)))
