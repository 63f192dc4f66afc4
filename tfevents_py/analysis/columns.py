"""Hyperparameters as columns of a table."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tfevents_py.records.base import identity
from tfevents_py.records.config import HParam

Rows = Sequence[Mapping[str, HParam]]
_MISSING = object()


def hparam_columns(rows: Rows, taken: Collection[str]) -> dict[str, Any]:
    """Return a typed column for each hparam. One with a name in `taken` gains ".hparam"."""
    names = hparam_names(rows)
    columns = distinct_names(names, taken, ".hparam")
    return {columns[name]: _typed([row.get(name, _MISSING) for row in rows]) for name in names}


def hparam_names(rows: Rows) -> list[str]:
    """Return every hparam's name, in the order first met."""
    return list(dict.fromkeys(name for row in rows for name in row))


def differing(rows: Rows) -> list[str]:
    """Return the hparams on which the rows don't all agree."""
    return [
        name
        for name in hparam_names(rows)
        if len({identity(row.get(name, _MISSING)) for row in rows}) > 1
    ]


def distinct_names(names: Iterable[str], taken: Collection[str], suffix: str) -> dict[str, str]:
    """Map each name to itself, with `suffix` added for as long as it is taken."""
    columns = {name: name for name in names}
    used = {*taken, *columns}
    for name in columns.keys() & set(taken):
        while columns[name] in used:
            columns[name] += suffix
        used.add(columns[name])
    return columns


def sort_key(x: object) -> tuple[int, Any]:
    """Order values of any mixture: numbers, booleans, texts, tuples, then what is missing."""
    if isinstance(x, bool | np.bool_):
        return 1, x
    if isinstance(x, int | float | np.number) and x == x:
        return 0, x
    if isinstance(x, tuple):
        return 3, tuple(map(sort_key, x))
    return (2, x) if isinstance(x, str) else (4, x is not None)


def _typed(cells: list[Any]) -> Any:
    """Give a column its values' one type. With several, each value keeps its own."""
    present = [x for x in cells if x is not _MISSING]
    kinds, whole = set(map(type, present)), len(present) == len(cells)
    filled = cells if whole else [math.nan if x is _MISSING else x for x in cells]
    if kinds == {float}:
        return pd.Series(filled, dtype=float)
    if kinds == {bool} or (kinds == {int} and -(2**63) <= min(present) <= max(present) < 2**63):
        plain, nullable = ("bool", "boolean") if kinds == {bool} else ("int64", "Int64")
        return pd.Series(
            [None if x is _MISSING else x for x in cells], dtype=plain if whole else nullable
        )
    column = pd.Series(np.fromiter(filled, object, len(filled)), dtype=object)
    storable = kinds == {str} and not any(
        "\ud800" <= max(x, default="") <= "\udfff" for x in present
    )
    return column.infer_objects() if storable else column
