"""Scalars as they are logged."""

from __future__ import annotations

import time
from collections.abc import Iterator

import pandas as pd

from tfevents_py.errors import StoreError, warn
from tfevents_py.reading.connection import Connection
from tfevents_py.reading.events import event_table, joined
from tfevents_py.reading.selection import Names, Patterns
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
    connection, choices = (
        Connection(logdir),
        {"run": Names(runs, "runs"), "tag": Names(tags, "tags")},
    )
    latest = None
    for frame in _news(connection, choices):
        latest = _in_time(pd.concat([latest, frame])).tail(last)
    if latest is not None:
        yield _in_time(latest)
    while True:
        time.sleep(interval)
        try:
            yield from (_in_time(frame) for frame in _news(connection, choices) if len(frame))
        except StoreError as error:
            warn(f"{error} Trying again.")


def _news(connection: Connection, choices: dict[str, Names]) -> Iterator[pd.DataFrame]:
    """Yield at least one table, and as many as it takes to catch up."""
    count = _BATCH
    while count == _BATCH:
        pages = connection.take(_BATCH, "scalar")
        connection.report_damage()
        frame = event_table(pages, "scalar")[["run", "tag", "step", "value"]]
        frame, count = frame.assign(wall_time=joined(pages, "wall_time", float)), len(frame)
        for column, choice in choices.items():
            frame = frame[
                frame[column].isin(list(filter(choice.may_match, frame[column].unique())))
            ]
        yield frame


def _in_time(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.sort_values("wall_time", kind="stable", ignore_index=True)
