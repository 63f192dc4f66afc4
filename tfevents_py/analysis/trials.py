"""The table of trials: which settings gave which results."""

from __future__ import annotations

from collections.abc import Iterable
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np
import pandas as pd

from tfevents_py.analysis.attempts import fresh_starts, since, tell_of_attempts
from tfevents_py.analysis.columns import (
    differing,
    distinct_names,
    hparam_columns,
    sort_key,
    typed_column,
)
from tfevents_py.errors import InputError, SelectionError, check_choice
from tfevents_py.reading.files import by_run
from tfevents_py.reading.parts import Part, map_parts
from tfevents_py.reading.selection import Names, Patterns, nearest
from tfevents_py.reading.survey import Findings, Query, survey
from tfevents_py.reading.trials import BOOKKEEPING, Trials, Where, predicate
from tfevents_py.records.base import several
from tfevents_py.storage import Location, find_files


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
    where: Where = None,
    executor: Executor | None = None,
) -> pd.DataFrame:
    """Read a row for each trial, with its hyperparameters and its results.

    A trial is a run with hparams, together with the runs below it: the tag `loss` in its
    `valid/` is the metric "valid/loss".

    Args:
        logdir: A directory or a URL.
        metrics: A name, a glob, or several.
        stats: Any of "last", "min" and "max". "last" is the last point written, even a NaN;
            the others pass over NaN.
        where: A mapping of hparams to values, or a function of a trial's hparams.
        executor: Any `concurrent.futures.Executor`, to spread the runs over.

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
    return trial_table(logdir, metrics, stats, where, executor).frame


def trial_table(
    logdir: Location,
    metrics: Patterns,
    stats: str | Iterable[str],
    where: Where,
    executor: Executor | None,
    *,
    masked: bool = False,
) -> TrialTable:
    """Do the work of `read_trials`. With `masked`, a missing cell is distinct from a NaN."""
    choice = Names(metrics, "metrics")
    stats = [
        check_choice(stat, _Stats._fields[1:], "stats") for stat in several(str)(stats, "stats")
    ]
    if not (stats := list(dict.fromkeys(stats))):
        raise InputError("`stats` must name at least one of 'last', 'min' and 'max'.")
    predicate(where)  # A bad one is refused before the long read.
    runs, findings = by_run(find_files(logdir)), Findings()
    series: dict[tuple[str, str], _Stats] = {}
    for found, more in map_parts(_summarise, runs.values(), executor):
        series |= found
        findings.update(more)
    findings.report()

    trials = Trials(runs, findings.sessions.hparams)
    tell_of_attempts(trials, findings.sessions, findings.superseded)
    if starts := fresh_starts(trials, findings.sessions):
        series = {key: own for key, own in series.items() if key[0] not in starts}
        series |= _summarise([file for run in starts for file in runs[run]], starts)[0]
    results: dict[str, dict[str, _Stats]] = {}
    for (run, tag), own in series.items():
        place = trials.places[run]
        row, metric = results.setdefault(place.trial, {}), place.metric(tag)
        row[metric] = _merge(row[metric], own) if metric in row else own
    # A sweep's root often holds its description and nothing else.
    idle = findings.sessions.experiments.keys() - results.keys()
    names = [name for name in trials.matching(where) if trials.hparams[name] or name not in idle]
    hparams, rows = (
        [trials.hparams[name] for name in names],
        [results.get(name, {}) for name in names],
    )

    columns = {
        "trial": pd.Series(names, dtype=str),
        **hparam_columns(hparams, ["trial"], masked=masked),
    }
    chosen = sorted(choice.choose({metric for row in rows for metric in row}))
    wanted = {f"{m}.{stat}" if stats[1:] else m: (m, stat) for m in chosen for stat in stats}
    labels = distinct_names(wanted, columns, ".metric" if stats[1:] else f".{stats[0]}")
    for label, (metric, stat) in wanted.items():
        cells = [getattr(row[metric], stat) if metric in row else pd.NA for row in rows]
        columns[labels[label]] = typed_column(cells, masked=masked)
    telling = [name for name in differing(hparams) if name not in BOOKKEEPING]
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


def _summarise(
    files: Part, starts: dict[str, float] | None = None
) -> tuple[dict[tuple[str, str], _Stats], Findings]:
    points, findings = survey(files, Query(), sessions=True)
    points = since(points, starts or {})
    lasts = points.counts.cumsum() - 1
    extremes = (pick.reduceat(points.value, points.starts) for pick in (np.fmin, np.fmax))
    columns = points.wall_time[lasts], points.value[lasts], *extremes
    stats = map(_Stats, *(column.tolist() for column in columns))
    return dict(zip(zip(points.runs, points.tags, strict=True), stats, strict=True)), findings


def _merge(a: _Stats, b: _Stats) -> _Stats:
    """Combine one metric from two runs, such as a trial and the child that PyTorch gave it."""
    later = b if b.last_time >= a.last_time else a
    return later._replace(min=float(np.fmin(a.min, b.min)), max=float(np.fmax(a.max, b.max)))
