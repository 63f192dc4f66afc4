"""Scalars as they are logged."""

from __future__ import annotations

import math
import posixpath
import time
from collections.abc import Iterator

import numpy as np
import pandas as pd

from tfevents_py.errors import InputError, StoreError, warn
from tfevents_py.format.bulk.octets import Array
from tfevents_py.reading.connection import Connection
from tfevents_py.reading.events import event_table, joined
from tfevents_py.reading.selection import Names, Patterns, nearest
from tfevents_py.reading.trials import SPLITS
from tfevents_py.records.base import integer, number
from tfevents_py.storage import Location

_BATCH = 1 << 18  # points at a time, so that catching up on a large log takes little memory


def follow_scalars(
    logdir: Location,
    *,
    runs: Patterns = None,
    tags: Patterns = None,
    last: int = 10,
    interval: float = 1.0,
) -> Iterator[pd.DataFrame]:
    """Yield the latest scalars, then new ones as they are logged, without end.

    Args:
        logdir: A directory, one event file, or a URL.
        runs, tags: A name, a glob, or several. They need not exist yet.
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
    return _follow(_Feed(logdir, runs, tags), int(last), interval)


class _Feed:
    """A connection, and the choice among the runs and tags that it has met."""

    def __init__(self, logdir: Location, runs: Patterns, tags: Patterns) -> None:
        self._connection = Connection(logdir)
        self._choices = {"run": Names(runs, "runs"), "tag": Names(tags, "tags")}
        self._met: dict[str, set[str]] = {"run": set(), "tag": set()}

    def news(self) -> Iterator[pd.DataFrame]:
        """Yield at least one table, and as many as it takes to catch up."""
        count = _BATCH
        while count == _BATCH:
            pages = self._connection.take(_BATCH, "scalar")
            self._connection.report_damage()
            frame = event_table(pages, "scalar")[["run", "tag", "step", "value"]]
            frame, count = frame.assign(wall_time=joined(pages, "wall_time", float)), len(frame)
            yield frame[self._chosen(frame)]

    def tell_of_idle_patterns(self) -> None:
        for column, choice in self._choices.items():
            if idle := choice.among(self._met[column])[1]:
                advice = nearest(idle, self._met[column])
                warn(f"`{choice.arg}` matches nothing yet for {idle}. {advice}")

    def _chosen(self, frame: pd.DataFrame) -> Array:
        """Choose rows by run, and by tag or by a metric's name such as "valid/loss"."""
        groups = frame.groupby(["run", "tag"], sort=False)
        codes, series = groups.ngroup().to_numpy(), list(groups.size().index)
        # A glob stays with the tags, or "v*" would match everything in `valid`.
        exact = set(self._choices["tag"].patterns or ())
        names = [{tag} | {_metric(run, tag)} & exact for run, tag in series]
        self._met["run"].update(run for run, _ in series)
        self._met["tag"].update(*names)
        runs, tags = (self._choices[x].among(self._met[x])[0] for x in ("run", "tag"))
        chosen = [
            run in runs and bool(own & tags) for (run, _), own in zip(series, names, strict=True)
        ]
        return np.array(chosen, bool)[codes]


def _follow(feed: _Feed, last: int, interval: float) -> Iterator[pd.DataFrame]:
    latest: list[pd.DataFrame] = []
    for frame in feed.news():
        latest = [_in_time(pd.concat([*latest, frame])).tail(last)]
    feed.tell_of_idle_patterns()
    yield _in_time(latest[0])
    while True:
        time.sleep(interval)
        try:
            yield from (_in_time(frame) for frame in feed.news() if len(frame))
        except StoreError as error:
            warn(f"{error} Trying again.")


def _metric(run: str, tag: str) -> str:
    split = posixpath.basename(run)
    return f"{split}/{tag}" if split in SPLITS else tag


def _in_time(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.sort_values("wall_time", kind="stable", ignore_index=True)
