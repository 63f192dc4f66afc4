"""Find the rows that a restart superseded: by tbparse's rules, and by ours after a marker."""

import numpy as np
import pandas as pd

from tfevents_py.core.arrays import NEVER, Array
from tfevents_py.core.reading import SUPERSEDED, Logs, Rows


def superseded(rows: Rows, logs: Logs) -> Array:
    """Tell which rows are superseded."""
    stale, files = np.zeros(len(rows), bool), logs.catalog.files
    versioned, marked = np.zeros((2, len(files)), bool)
    versioned[rows.file[rows.where(lambda label: label.form == "file_version")]] = True
    is_marker = rows.where(lambda label: label.form == "start")
    marked[rows.file[is_marker]] = True
    if versioned.all() and not marked.any():
        return stale

    is_summary = rows.where(lambda label: label.tag is not None)
    bounds = rows.file.searchsorted(np.arange(len(files) + 1, dtype=rows.file.dtype))
    for file in np.flatnonzero(marked | ~versioned).tolist():
        own = slice(bounds[file], bounds[file + 1])
        step = rows.step[own]
        if versioned[file]:
            stale[own] = _restarted(step, is_marker[own])
        elif (step[1:] < step[:-1]).any():
            stale[own] = _turned_back(step, rows.label[own], is_summary[own])
    # These two rules are older than tensor summaries, and leave them alone.
    stale &= rows.where(lambda label: label.form in ("simple_value", "histo", "image", "audio"))

    if marked.any() and (fate := logs.verdict.fate) is not None:
        # Only the series that a run logs again after a marker lose points.
        run: Array = pd.factorize(np.array([file.run for file in files], object))[0][rows.file]
        series: Array = run * len(rows.labels) + rows.label
        is_after: Array = pd.Series(is_marker).groupby(run).cummax().to_numpy(bool)
        stale |= (fate == SUPERSEDED) & np.isin(series, series[is_after])
    return stale


def _restarted(step: Array, is_restart: Array) -> Array:
    """Tell the rows whose step is at or past that of a later restart."""
    later = np.append(np.where(is_restart, step, NEVER)[1:], NEVER)
    lowest = np.minimum.accumulate(later[::-1])[::-1]
    reached: Array = (step >= lowest) & (lowest != NEVER)
    return reached


def _turned_back(step: Array, label: Array, is_summary: Array) -> Array:
    """Take a summary for a restart of its tag if a higher step came since the last other event."""
    back = step < pd.Series(step).groupby((~is_summary).cumsum()).cummax().to_numpy()
    stale = np.zeros(len(step), bool)
    if back.any():
        for own in pd.Series(label).groupby(label).indices.values():
            stale[own] = _restarted(step[own], back[own])
    return stale
