"""What a logdir holds."""

from concurrent.futures import Executor
from functools import lru_cache
from typing import Any

import pandas as pd

from tfevents_py.core.reading import Label, Logs, Patterns, gather
from tfevents_py.core.storage import EventFile, Location
from tfevents_py.errors import OnDamage
from tfevents_py.records import Damage


def list_tags(
    logdir: Location,
    *,
    runs: Patterns = None,
    on_damage: OnDamage = "warn",
    executor: Executor | None = None,
) -> pd.DataFrame:
    """List what was logged in each directory. No restart hides any of it.

    Args:
        logdir: A directory, one event file, or a URL.
        runs, on_damage, executor: As for `read_scalars`.

    Returns:
        A DataFrame of `run`, `tag`, `kind`, `count`, `min_step` and `max_step`. A run with no
        summaries has one row, with the count 0.

    >>> log_series(range(5), loss=0.5)
    >>> list_tags("logs")
      run   tag     kind  count  min_step  max_step
    0   .  loss  scalars      5         0         4
    """
    logs = Logs.raw(logdir, runs=runs, on_damage=on_damage, executor=executor)
    found: dict[str, list[tuple[object, ...]]] = {}
    for more, damage in logs.map(_rows):
        found |= more
        logs.report(damage)
    rows = [row for run in logs.runs for row in found[run] or [(run, "", "", 0, None, None)]]
    types: dict[str, Any] = {"run": str, "tag": str, "kind": str, "count": "int64"}
    types |= {"min_step": "Int64", "max_step": "Int64"}
    return pd.DataFrame(rows, columns=list(types), dtype=object).astype(types)


def _rows(files: list[EventFile]) -> tuple[dict[str, list[tuple[object, ...]]], list[Damage]]:
    catalog, rows = gather(files), dict[str, list[tuple[object, ...]]]()
    for run in catalog.runs:
        tags = catalog.tags(run, key=_name)
        rows[run] = [(run, *name, *tags[name]) for name in sorted(filter(None, tags))]
    return rows, catalog.damage


@lru_cache(maxsize=1 << 16)
def _name(label: Label) -> tuple[str, str] | None:
    return None if label.tag is None else (label.tag, label.kind.name)
