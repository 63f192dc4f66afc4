"""What a logdir holds."""

from __future__ import annotations

from concurrent.futures import Executor
from typing import Any

import numpy as np
import pandas as pd

from tfevents_py.reading.files import by_run, in_reading_order
from tfevents_py.reading.parts import Part, map_parts
from tfevents_py.reading.stream import read_entries, report_damage
from tfevents_py.records import Damage
from tfevents_py.storage import Location, find_files

# By run, then by tag and kind: the count, the lowest step and the highest.
_Tallies = dict[str, dict[tuple[str, str], tuple[int, int, int]]]


def list_tags(logdir: Location, *, executor: Executor | None = None) -> pd.DataFrame:
    """List what was logged, without keeping any of it in memory.

    Args:
        logdir: A directory, one event file, or a URL.
        executor: Any `concurrent.futures.Executor`, to spread the runs over.

    Returns:
        A DataFrame of `run`, `tag`, `kind`, `count`, `min_step` and `max_step`. A run with no
        summaries has one row, with the count 0.

    >>> log_series(range(5), loss=0.5)
    >>> list_tags("logs")
      run   tag     kind  count  min_step  max_step
    0   .  loss  scalars      5         0         4
    """
    runs, damage = by_run(find_files(logdir)), list[Damage]()
    rows: list[tuple[object, ...]] = []
    for tallies, more in map_parts(_tally, runs.values(), executor):
        damage += more
        for run, tags in tallies.items():
            rows += [(run, *key, *tags[key]) for key in sorted(tags)] or [
                (run, "", "", 0, None, None)
            ]
    report_damage(damage)
    types: dict[str, Any] = {"run": str, "tag": str, "kind": str, "count": "int64"}
    types |= {"min_step": "Int64", "max_step": "Int64"}
    return pd.DataFrame(rows, columns=list(types), dtype=object).astype(types)


def _tally(files: Part) -> tuple[_Tallies, list[Damage]]:
    files, damage = list(in_reading_order(files)), list[Damage]()
    tallies: _Tallies = {file.run: {} for file in files}
    for entries in read_entries(files, damage):
        codes, pairs = entries.groups()
        lows, highs = np.full(len(pairs), 2**63 - 1), np.full(len(pairs), -(2**63))
        np.minimum.at(lows, codes, entries.step)
        np.maximum.at(highs, codes, entries.step)
        columns = (column.tolist() for column in (np.bincount(codes), lows, highs))
        for (file, label), count, low, high in zip(pairs, *columns, strict=True):
            if label.tag is not None:
                tags, name = tallies[files[file].run], (label.tag, label.kind or "tensors")
                before = tags.get(name, (0, low, high))
                tags[name] = before[0] + count, min(before[1], low), max(before[2], high)
    return tallies, damage
