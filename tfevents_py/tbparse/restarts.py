"""Find the rows that a restart superseded: by tbparse's rules in a file, and by ours in a run."""

from __future__ import annotations

from collections.abc import Mapping

import attrs
import numpy as np
import pandas as pd

from tfevents_py.format.bulk.labels import Label
from tfevents_py.format.bulk.octets import Array
from tfevents_py.reading.files import Origin
from tfevents_py.reading.points import PointCollector
from tfevents_py.reading.restarts import NEVER, reached
from tfevents_py.reading.survey import ALL_STEPS, ALL_TAGS
from tfevents_py.storage import EventFile
from tfevents_py.summaries.hparams import PLUGIN
from tfevents_py.tbparse.rows import Rows


def superseded(rows: Rows, files: Mapping[EventFile, Origin]) -> Array:
    """Tell which rows are superseded."""
    stale = np.zeros(len(rows.file), bool)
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

    if marked.any():
        # Each point's value is its row, so the points that are left name the rows that stay.
        numbered = attrs.evolve(rows, value=np.arange(len(stale), dtype=float))
        collector = PointCollector(files, ALL_TAGS, ALL_STEPS, _series_name)
        collector.add(numbered)
        lost = rows.where(lambda label: _series_name(label) is not None)
        lost[collector.finish("marked")[0].value.astype(np.int64)] = False
        stale |= lost
    return stale


def _series_name(label: Label) -> str | None:
    return None if label.tag is None or label.plugin == PLUGIN else f"{label.kind}:{label.tag}"


def _restarted(step: Array, is_restart: Array) -> Array:
    """Tell the rows whose step is at or past that of a later restart."""
    later = np.append(np.where(is_restart, step, NEVER)[1:], NEVER)
    lowest = np.minimum.accumulate(later[::-1])[::-1]
    return reached(step, lowest)


def _turned_back(step: Array, label: Array, is_summary: Array) -> Array:
    """Take a summary for a restart of its tag if a higher step came since the last other event."""
    back = step < pd.Series(step).groupby((~is_summary).cumsum()).cummax().to_numpy()
    stale = np.zeros(len(step), bool)
    if back.any():
        for own in pd.Series(label).groupby(label).indices.values():
            stale[own] = _restarted(step[own], back[own])
    return stale
