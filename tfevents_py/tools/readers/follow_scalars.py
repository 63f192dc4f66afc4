"""Scalars as they are logged."""

import math
import time
from collections.abc import Iterator

import numpy as np
import pandas as pd

from tfevents_py.core.arrays import Array
from tfevents_py.core.reading import (
    LIVE,
    Conditions,
    Found,
    HParamsFrom,
    Label,
    LiveLogs,
    Metrics,
    Names,
    Patterns,
    Resume,
    StepRange,
    Steps,
    Where,
    find_logs,
    nearest,
)
from tfevents_py.core.storage import Location
from tfevents_py.core.storage.locations import absolute
from tfevents_py.errors import InputError, LogdirNotFoundError, OnDamage, StoreError, warn
from tfevents_py.records.base import integer, number
from tfevents_py.tools.readers.record_array import text_column


def follow_scalars(
    logdir: Location,
    *,
    runs: Patterns = None,
    tags: Patterns = None,
    steps: StepRange = None,
    where: Where = None,
    resume: Resume = "latest",
    hparams_from: HParamsFrom = None,
    on_damage: OnDamage = "warn",
    last: int = 10,
    interval: float = 1.0,
) -> Iterator[pd.DataFrame]:
    """Yield the latest scalars, then new ones as they are logged, without end.

    Args:
        logdir: A directory, one event file, or a URL.
        runs, tags, steps, where, resume, hparams_from, on_damage: As for `read_scalars`. What they
            choose need not exist yet. A point that has been given is never taken back.
        last: How many of the points already there to begin with.
        interval: Seconds between looks.

    Returns:
        An iterator of tables with the columns of `read_scalars`, each in order of time.

    >>> log_series(range(100), loss=0.5)
    >>> next(follow_scalars("logs", last=2))["step"].tolist()
    [98, 99]
    """
    if integer(last, "last") < 0 or not 0 < number(interval, "interval") < math.inf:
        raise InputError("`last` must not be negative, and `interval` must be positive.")
    feed = _Feed(
        LiveLogs(resume=resume, hparams_from=hparams_from, on_damage=on_damage),
        runs,
        tags,
        steps,
        where,
    )
    return _follow(feed, absolute(logdir), find_logs(logdir), int(last), interval)


class _Feed:
    """The chosen points that a logdir has gained."""

    def __init__(
        self, logs: LiveLogs, runs: Patterns, tags: Patterns, steps: StepRange, where: Where
    ) -> None:
        self._logs, self._steps, self._matches = logs, Steps(steps), Conditions(where)
        self._has_where = where is not None
        self._runs, self._tags = Names(runs, "runs"), Metrics(tags, "tags", ())

    def news(self, files: Found, last: int | None = None) -> Iterator[pd.DataFrame]:
        """Yield a table for each window that is new, of no more than its `last` points."""
        runs: Array | None = None

        def is_chosen(metric: str, label: Label) -> bool:
            return label.is_scalar and (metrics is None or metric in metrics)

        for window in self._logs.news(files):
            if runs is None:
                chosen, metrics, _ = self.choose()
                runs = np.array([run in chosen for run in window.runs])
            entries = window.entries
            is_new = (
                window.where(is_chosen) & (window.fate == LIVE) & self._steps.contains(entries.step)
            )
            rows = np.flatnonzero(is_new & runs[window.run])
            if last is not None and last < len(rows):
                rows = rows[entries.wall_time[rows].argsort(kind="stable")[len(rows) - last :]]
            if len(rows):
                tags = [label.tag or "" for label in entries.labels]
                names = (
                    text_column(window.runs, window.run[rows]),
                    text_column(tags, entries.label[rows]),
                )
                yield _table(
                    *names, entries.step[rows], entries.value[rows], entries.wall_time[rows]
                )

    def choose(self) -> tuple[set[str], set[str] | None, list[str]]:
        """Return the runs and metrics chosen so far, and a message for patterns that chose none."""
        trials, metrics = self._logs.verdict.trials, None
        runs, idle = trials.among(self._runs)
        if self._has_where:
            hparams = self._logs.hparams
            runs = {x for x in runs if self._matches(hparams.get(trials.places[x].trial, {}))}
        lacks = [(self._runs, idle, list(trials.places))]
        if self._tags.patterns is not None:
            tags = {metric: str(x.tag) for metric, x in self._logs.series(runs) if x.is_scalar}
            metrics, idle = self._tags.among_series(tags)
            lacks.append((self._tags, idle, list({*tags, *tags.values()})))
        messages = [
            f"`{x.arg}` matches nothing yet for {y}. {nearest(y, z)}" for x, y, z in lacks if y
        ]
        if self._has_where and not runs:
            messages.append("`where` matches no trial yet. Here it sees hparams, but no metrics.")
        return runs, metrics, messages


def _follow(
    feed: _Feed, logdir: str, files: Found, last: int, interval: float
) -> Iterator[pd.DataFrame]:
    none = np.zeros(0, np.int64)
    tables = [_table(text_column([], none), text_column([], none), none, np.zeros(0), np.zeros(0))]
    for frame in feed.news(files, last):
        tables = [_in_time([*tables, frame]).tail(last)] if tables[64:] else [*tables, frame]
    for message in feed.choose()[2]:
        warn(message)
    yield _in_time(tables).tail(last).reset_index(drop=True)
    while True:
        time.sleep(interval)
        tables = []
        try:
            for frame in feed.news(find_logs(logdir)):
                tables.append(frame)
                if tables[16:]:  # So that catching up on much takes little memory.
                    yield _in_time(tables)
                    tables = []
        except LogdirNotFoundError:
            pass  # Its writer will make it again.
        except StoreError as error:
            warn(f"{error} Trying again.")
        if tables:
            yield _in_time(tables)


def _table(*columns: object) -> pd.DataFrame:
    return pd.DataFrame(
        dict(zip(("run", "tag", "step", "value", "wall_time"), columns, strict=True))
    )


def _in_time(tables: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables).sort_values("wall_time", kind="stable", ignore_index=True)
