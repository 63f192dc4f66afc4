"""Every record of a logdir, as a table in the manner of R's tfevents."""

from __future__ import annotations

from typing import Literal

import pandas as pd

from tfevents_py.core.logdir.context import current_logdir
from tfevents_py.core.storage import Location
from tfevents_py.errors import InputError, OnDamage, check_choice
from tfevents_py.records.base import integer
from tfevents_py.tools.readers.connection import Connection
from tfevents_py.tools.readers.record_array import RecordArray, TaggedSummaryArray, text_column


def events_logdir(logdir: Location | None = None, *, on_damage: OnDamage = "warn") -> Connection:
    """Open a logdir for reading bit by bit, or for following while it is written.

    Args:
        logdir: A directory or one event file. By default, the current logdir.
        on_damage: What to do about bytes that can't be read: "warn", "raise" or "ignore".

    Returns:
        A connection. Each `collect_events` on it goes on where the last stopped, and sees new
        records, files and runs. It is also an iterator of `Event`s, and a context manager.

    >>> log_event(loss=0.5)
    >>> connection = events_logdir()
    >>> collect_events(connection, type="scalar")["value"].tolist()
    [0.5]
    >>> log_event(loss=0.4)
    >>> collect_events(connection, type="scalar")["value"].tolist()
    [0.4]
    """
    return Connection(current_logdir() if logdir is None else logdir, on_damage)


def collect_events(
    logdir: Location | Connection | None = None,
    n: int | None = None,
    type: Literal["any", "summary", "scalar"] = "any",
    *,
    on_damage: OnDamage | None = None,
) -> pd.DataFrame:
    """Read records into a table, run by run and in writing order. No restart hides any.

    Args:
        logdir: A directory, one event file, or a connection. By default, the current logdir.
        n: The most rows to read.
        type: "any" for a row per event, "summary" for a row per summary value, or "scalar".
        on_damage: What to do about bytes that can't be read: "warn", "raise" or "ignore". By
            default it is "warn", or what the connection was given.

    Returns:
        A DataFrame of `event`, `run`, `step` and `summary`. "summary" adds `tag` and `plugin`,
        and "scalar" also `value`. Give a `summary` to `value` for its content.

    >>> log_event(loss=0.5, note="warm-up")
    >>> collect_events(type="summary")
           event run  step      summary   tag   plugin
    0  <summary>   .     0        <0.5>  loss  scalars
    1  <summary>   .     0  <'warm-up'>  note     text
    """
    check_choice(type, ("any", "summary", "scalar"), "type")
    if n is not None and (n := integer(n, "n")) < 1:
        raise InputError(f"`n` must be positive, not {n}. Leave it out to read everything.")
    if not isinstance(logdir, Connection):
        logdir = Connection(current_logdir() if logdir is None else logdir, live=False)
    rows = logdir.take(n, type)
    logdir.report_damage(on_damage)
    labels, count = rows.labels, len(rows)
    if type == "any":
        missing = rows.where(lambda x: x.tag is None)
        summary: RecordArray = TaggedSummaryArray.lazy(rows.summaries, count, missing)
    else:
        summary = RecordArray.lazy(rows.summary, count)
    columns = {
        "event": RecordArray.lazy(rows.event, count),
        "run": text_column(rows.runs, rows.file),
        "step": rows.step,
        "summary": summary,
    }
    if type != "any":
        columns["tag"] = text_column([x.tag or "" for x in labels], rows.label)
        plugins = [x.kind.name if x.form in x.kind.old_forms else x.plugin for x in labels]
        columns["plugin"] = text_column(plugins, rows.label)
    if type == "scalar":
        columns["value"] = rows.value
    return pd.DataFrame(columns, copy=False)
