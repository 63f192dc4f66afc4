"""Reduce tables of runs with the reduction core, skipping NaN as pandas does."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from tfevents_py.core.arrays import Array
from tfevents_py.errors import InputError
from tfevents_py.tools.analysis.reduction import OPS, Op, find_op, reduce_cells

Reduced: TypeAlias = "Mapping[str, Mapping[str, pd.Series[Any]]]"


class UnknownOpError(InputError, AttributeError):
    """A name is no reduction."""


def reduce_events(
    events_dict: Mapping[str, pd.DataFrame],
    reduce_ops: str | Iterable[str],
    *,
    verbose: bool = False,
) -> dict[str, dict[str, pd.Series[Any]]]:
    """Reduce each tag's runs to one curve for each op.

    Args:
        events_dict: For each tag, a table with a column per run, as from `load_tb_events`.
        reduce_ops: One name or several: an op of `aggregate` ("mean", "std", "q25", "ci95"), a
            DataFrame method ("skew") or a NumPy function ("ptp"), looked for in that order.
            "std" and "var" divide by n - 1. All but NumPy's functions skip NaN.
        verbose: Print what was done.

    Returns:
        `{op: {tag: Series}}`, each with its table's index.

    >>> import pandas as pd
    >>> reduced = reduce_events({"loss": pd.DataFrame([[1.0, 3.0]])}, ["mean", "var", "ptp"])
    >>> {op: curves["loss"].tolist() for op, curves in reduced.items()}
    {'mean': [2.0], 'var': [2.0], 'ptp': [2.0]}
    """
    names = [reduce_ops] if isinstance(reduce_ops, str) else list(reduce_ops)
    core: dict[str, Op] = {}
    for name in names:
        with suppress(InputError):
            core[name] = find_op(name)

    reduced: dict[str, dict[str, pd.Series[Any]]] = {name: {} for name in names}
    for tag, table in events_dict.items():
        # The core works in float64, and pandas' methods keep other types as they are.
        floats = all(dtype == np.float64 for dtype in table.dtypes.tolist())
        ops = {name: op for name, op in core.items() if floats or name not in OPS}
        results = _with_core(table, ops) if ops else {}
        for name, curves in reduced.items():
            curves[tag] = results[name] if name in results else _with_library(table, name, tag)
    if verbose:
        print(
            f"Reduced {len(events_dict)} scalars with {len(names)} operations: ({', '.join(names)})"
        )
    return reduced


def skipping_nan(values: Array, counts: Array, ops: Sequence[Op]) -> list[Array]:
    """Do as `reduce_cells` does, without the NaNs. The sum of nothing is then 0."""
    if (gaps := np.isnan(values)).any():
        counts = counts - np.add.reduceat(gaps, counts.cumsum() - counts, dtype=np.int64)
        values = values[~gaps]
    results = reduce_cells(values, counts, ops)
    for op, result in zip(ops, results, strict=True):
        if op is OPS["sum"]:
            result[counts == 0] = 0
    return results


def _with_core(table: pd.DataFrame, ops: dict[str, Op]) -> dict[str, pd.Series[Any]]:
    values = table.to_numpy(np.float64, na_value=np.nan).ravel()
    results = skipping_nan(values, np.full(len(table), table.shape[1]), list(ops.values()))
    return {name: pd.Series(x, table.index) for name, x in zip(ops, results, strict=True)}


def _with_library(table: pd.DataFrame, name: str, tag: str) -> pd.Series[Any]:
    for library, data in ((pd.DataFrame, table), (np, table.to_numpy())):
        try:
            function = getattr(library, name)
            # Without this, any function at all would be called, such as `to_clipboard`.
            if "axis" not in inspect.signature(function).parameters:
                continue
        except (AttributeError, TypeError, ValueError):
            continue
        try:
            result = function(data, axis=1)
        except (TypeError, ValueError) as error:
            raise InputError(f"Can't reduce {tag!r} with {name!r}: {error}") from error
        if np.shape(result) == (len(table),):
            return pd.Series(result, table.index).rename(None)
    raise UnknownOpError(
        f"{name!r} is no reduction. Use one of {', '.join(OPS)}, a percentile such as q25, a "
        "confidence level such as ci95, or a DataFrame method or NumPy function that gives one "
        "value per row."
    )
