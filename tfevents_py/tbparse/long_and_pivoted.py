"""Lay cells out as tbparse's long and pivoted tables."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from tfevents_py.core.arrays import Array, narrow, spans
from tfevents_py.core.format import hparams_codec
from tfevents_py.tbparse.log import sorted_codes
from tfevents_py.tbparse.read_cells import Cells
from tfevents_py.tools.analysis.hparam_columns import distinct_names, typed_column
from tfevents_py.tools.readers.record_array import text_column

# `dir_name` and `file_name`, as far as they were asked for, each with an item for each series.
Places = Mapping[str, Sequence[str]]


def long_table(cells: Cells, fields: Sequence[str], places: Places) -> pd.DataFrame:
    """Return a row for each value, by place, tag and step."""
    series, columns = cells
    group, keys = sorted_codes(list(zip(*places.values(), series.tags, strict=True)))
    order, counts = group.argsort(kind="stable"), series.counts
    rows = series.rows.take(spans(series.bounds[order], counts[order]))
    group = narrow(group[order]).repeat(counts[order])
    table: dict[str, Any] = {}
    if "step" in columns:
        step = columns["step"].take(rows)
        if ((step[1:] < step[:-1]) & (group[1:] == group[:-1])).any():
            by_step = np.lexsort((narrow(step), group))
            rows, step = rows.take(by_step), step.take(by_step)
        table["step"] = step
    *names, table["tag"] = (text_column(part, group) for part in zip(*keys, strict=True))
    table |= {field: _typed(columns[field].take(rows)) for field in fields}
    return pd.DataFrame(table | dict(zip(places, names, strict=True)), copy=False)


def pivoted_table(cells: Cells, fields: Sequence[str], places: Places) -> pd.DataFrame:
    """Return a row for each place and step, and a column for each tag and field."""
    series, columns = cells
    counts = series.counts
    place, keys = sorted_codes(list(zip(*places.values(), strict=True)) or [()] * len(counts))
    code, steps = np.zeros(len(series.rows), np.int64), np.zeros(1, np.int64)
    if "step" in columns:
        code, steps = pd.factorize(columns["step"].take(series.rows), sort=True)
    row, pairs = pd.factorize((place * len(steps)).repeat(counts) + code, sort=True)
    place, code = np.divmod(pairs, len(steps))

    def gathered(field: str, chosen: Array | slice) -> Any:
        return _gather(columns[field].take(series.rows[chosen]), row[chosen], len(pairs))

    first = {"step": steps.take(code)} if "step" in columns else {}
    last = {"wall_time": gathered("wall_time", slice(None))} if "wall_time" in fields else {}
    last |= zip(places, (text_column(part, place) for part in zip(*keys, strict=True)), strict=True)
    members: dict[str, list[int]] = {}
    for number in np.flatnonzero(counts).tolist():
        members.setdefault(series.tags[number], []).append(number)
    values, others = {}, {}
    for tag, numbers in members.items():
        chosen = spans(series.bounds[numbers], counts[numbers])
        for field in fields:
            if field == "value":
                values[tag] = gathered(field, chosen)
            elif field != "wall_time":
                others[f"{tag}/{field}"] = gathered(field, chosen)
    names = distinct_names(values, {*first, *others, *last}, ".tag")
    others |= {names[tag]: column for tag, column in values.items()}
    return pd.DataFrame(first | {name: others[name] for name in sorted(others)} | last)


def _gather(cells: Array, row: Array, size: int) -> Any:
    """Return a column with each row's one cell, a list of its several, or NaN for none."""
    if cells.dtype == object:
        present = np.array([x == x if type(x) is float else True for x in cells], bool)
    else:
        present = ~np.isnan(cells)
    if not present.all():
        cells, row = cells[present], row[present]
    counts = np.bincount(row, minlength=size)
    if counts.max() <= 1:
        column = np.empty(size, cells.dtype)
        column.fill(math.nan)
        column[row] = cells
        return _typed(column)
    items = cells.take(narrow(row).argsort(kind="stable")).tolist()
    lists = (
        items[start:stop] if stop - start > 1 else items[start] if stop > start else math.nan
        for start, stop in pairwise([0, *counts.cumsum().tolist()])
    )
    return pd.Series(np.fromiter(lists, object, size), dtype=object)


def _typed(cells: Array) -> Any:
    """Give cells the dtype that pandas infers, unless that would round one or lose a None."""
    if cells.dtype != object:
        return cells
    is_exact = all(type(x) is float or (type(x) is int and abs(x) <= 2**53) for x in cells)
    if is_exact and hparams_codec.column_type(cells) is None:
        return cells.astype(float)
    texts = [pd.NA if x is math.nan else x for x in cells]
    is_text = hparams_codec.column_type(x for x in texts if x is not pd.NA) is str
    return typed_column(texts if is_text else list(cells), masked=False)
