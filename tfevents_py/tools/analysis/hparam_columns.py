"""Hyperparameters as columns of a table."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from tfevents_py.core.arrays import Array
from tfevents_py.core.format import hparams_codec
from tfevents_py.core.reading import is_bookkeeping
from tfevents_py.records.base import identity
from tfevents_py.records.config import HParam

Settings = Sequence[Mapping[str, HParam]]

_FEW = 10  # Of more hparams than this, those that differ come first.
_LARGE = 1_000_000  # cells


def hparam_columns(
    rows: Settings, taken: Collection[str], *, masked: bool = False
) -> dict[str, Any]:
    """Return a typed column for each hparam. One with a name in `taken` gains ".hparam"."""
    cells = _by_name(rows)
    names = list(cells)
    if len(names) > _FEW:
        varying = {name for name in names if _differs(cells[name])}
        names.sort(key=lambda name: (name not in varying, is_bookkeeping(name)))
    columns = distinct_names(names, taken, ".hparam")
    return {columns[name]: typed_column(cells[name], masked=masked) for name in names}


def hparams_by_row(rows: Settings, codes: Array, taken: Collection[str]) -> dict[str, Any]:
    """Return the columns of `rows[code]` for each code. A missing hparam is `pd.NA`."""
    columns = hparam_columns(rows, taken, masked=True)
    is_large = len(columns) > _FEW and len(columns) * len(codes) > _LARGE

    def spread(column: pd.Series[Any]) -> Any:
        if is_large and not _differs(column.tolist()):
            # What all rows share is held once. Such a column can be replaced, but not written to.
            first = column.to_numpy()[:1]
            return pd.Series(np.broadcast_to(first, len(codes)), dtype=first.dtype, copy=False)
        return column.take(codes).reset_index(drop=True)

    return {name: spread(column) for name, column in columns.items()}


def hparam_names(rows: Settings) -> list[str]:
    """Return every hparam's name, in the order first met."""
    return list(dict.fromkeys(chain.from_iterable(rows)))


def differing(rows: Settings) -> list[str]:
    """Return the hparams on which the rows don't all agree."""
    return [name for name, cells in _by_name(rows).items() if _differs(cells)]


def _by_name(rows: Settings) -> dict[str, list[Any]]:
    names = hparam_names(rows)
    if all(list(row) == names for row in rows):
        cells = zip(*(row.values() for row in rows), strict=True)
        return dict(zip(names, map(list, cells), strict=True))
    return {name: [row.get(name, pd.NA) for row in rows] for name in names}


def _differs(cells: list[Any]) -> bool:
    # A set is quick, but takes True for 1, also within tuples.
    is_plain = len(kinds := set(map(type, cells))) == 1 and tuple not in kinds
    return len(set(map(identity, set(cells) if is_plain else cells))) > 1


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


def typed_column(cells: list[Any], *, masked: bool) -> pd.Series[Any]:
    """Give a column its values' one type. With several, each value keeps its own.

    A missing cell is given as `pd.NA`. It becomes NaN where pandas usually has that, unless
    `masked` keeps it distinct from a NaN that was logged.
    """
    gaps = np.array([x is pd.NA for x in cells], bool)
    present = [x for x in cells if x is not pd.NA]
    kind = hparams_codec.column_type(present)
    if kind is bool or (kind is int and -(2**63) <= min(present) <= max(present) < 2**63):
        plain, nullable = ("bool", "boolean") if kind is bool else ("int64", "Int64")
        return pd.Series(cells, dtype=nullable if gaps.any() else plain)
    with_nan = [math.nan if x is pd.NA else x for x in cells]
    if kind is float or not present:
        floats = np.array(with_nan, float)
        return pd.Series(pd.arrays.FloatingArray(floats, gaps) if masked and gaps.any() else floats)
    column = pd.Series(np.fromiter(cells if masked else with_nan, object, len(cells)), dtype=object)
    # pandas' own type for text can't hold lone surrogates.
    is_text = kind is str and not re.search("[\ud800-\udfff]", "".join(present))
    return column.infer_objects() if is_text else column
