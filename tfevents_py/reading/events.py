"""Every record of a logdir, as a table in the manner of R's tfevents."""

from __future__ import annotations

import numpy as np
import pandas as pd

from tfevents_py.errors import InputError, check_choice
from tfevents_py.format.bulk.octets import Array
from tfevents_py.reading.columns import RecordArray, text_column
from tfevents_py.reading.connection import Connection
from tfevents_py.reading.pages import Page
from tfevents_py.records.base import integer
from tfevents_py.storage import Location
from tfevents_py.writing.context import current_logdir


def events_logdir(logdir: Location | None = None) -> Connection:
    """Open a logdir for reading bit by bit, or for following while it is written.

    Args:
        logdir: A directory or one event file. By default, the current logdir.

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
    return Connection(current_logdir() if logdir is None else logdir)


def collect_events(
    logdir: Location | Connection | None = None, n: int | None = None, type: str = "any"
) -> pd.DataFrame:
    """Read records into a table, run by run and in writing order. No restart hides any.

    Args:
        logdir: A directory, one event file, or a connection. By default, the current logdir.
        n: The most rows to read.
        type: "any" for a row per event, "summary" for a row per summary value, or "scalar".

    Returns:
        A DataFrame of `event`, `run`, `step` and `summary`. "summary" adds `tag` and `plugin`,
        and "scalar" also `value`. Give a `summary` to `value` for its content.

    >>> log_event(loss=0.5, note="warm-up")
    >>> collect_events(type="summary")[["run", "step", "tag", "plugin"]]
      run  step   tag   plugin
    0   .     0  loss  scalars
    1   .     0  note     text
    """
    check_choice(type, ("any", "summary", "scalar"), "type")
    if n is not None and (n := integer(n, "n")) < 1:
        raise InputError(f"`n` must be positive, not {n}. Leave it out to read everything.")
    if not isinstance(logdir, Connection):
        logdir = Connection(current_logdir() if logdir is None else logdir, live=False)
    pages = logdir.take(n, type)
    logdir.report_damage()
    return event_table(pages, type)


def joined(pages: list[Page], name: str, dtype: type) -> Array:
    """Return one column of the pages, end to end."""
    return np.concatenate([np.empty(0, dtype), *(getattr(page, name) for page in pages)])


def event_table(pages: list[Page], kind: str) -> pd.DataFrame:
    """Return the table of `collect_events`."""
    counts, labels = list(map(len, pages)), pages[0].labels if pages else []
    label = joined(pages, "label", np.int32)
    run_offsets = np.cumsum([0, *(len(page.runs) for page in pages)])[:-1].repeat(counts)
    runs = [run for page in pages for run in page.runs]
    if kind == "any":
        missing = np.array([each.tag is None for each in labels], bool).take(label)
        summary = RecordArray.lazy([page.summaries for page in pages], counts, missing)
    else:
        summary = RecordArray.lazy([page.summary for page in pages], counts, None)
    columns = {
        "event": RecordArray.lazy([page.event for page in pages], counts, None),
        "run": text_column(runs, joined(pages, "run", np.int32) + run_offsets),
        "step": joined(pages, "step", np.int64),
        "summary": summary,
    }
    if kind != "any":
        columns["tag"] = text_column([each.tag or "" for each in labels], label)
        columns["plugin"] = text_column([each.kind for each in labels], label)
    if kind == "scalar":
        columns["value"] = joined(pages, "value", np.float64)
    return pd.DataFrame(columns, copy=False)
