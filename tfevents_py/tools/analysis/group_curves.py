"""Take apart the table that `aggregate` gives, for a plot or a log of each group."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tfevents_py.records.base import identity
from tfevents_py.tools.analysis.hparam_columns import differing
from tfevents_py.tools.analysis.reduction import is_op
from tfevents_py.tools.analysis.reshaping import check_columns


class GroupCurves(NamedTuple):
    """One group of `aggregate`. Its label names the hparams that tell it from the others."""

    label: str
    hparams: dict[str, Any]
    curves: dict[str, pd.DataFrame]


class Groups:
    """The table that `aggregate` gives, taken apart into the names `x` and `ops`, and `groups`."""

    def __init__(self, frame: pd.DataFrame) -> None:
        check_columns(frame, ("tag", "n"), "aggregate")
        names = list(frame.columns)
        self.x = "step" if "step" in names else names[names.index("n") - 1]
        self.ops = [name for name in names[names.index("n") + 1 :] if is_op(name)]
        keys = names[: names.index("tag")]
        others = [x for x in names if x not in (*keys, "tag", self.x, "n", *self.ops)]
        keys += _moved_hparams(frame, keys, others, self.x)
        starts = _changes(frame, [*keys, "tag"])
        settings = zip(*(_cells(frame[key].iloc[starts]) for key in keys), strict=True)
        frame = pd.DataFrame({x: frame[x] for x in ("tag", self.x, "n", *self.ops)}, copy=False)
        found: dict[Any, tuple[dict[str, Any], dict[str, list[pd.DataFrame]]]] = {}
        for start, stop in pairwise([*starts, len(frame)]):
            cells = zip(keys, next(settings, ()), strict=True)
            hparams = {name: x for name, x in cells if x is not pd.NA}
            curves = found.setdefault(identity(hparams), (hparams, {}))[1]
            curves.setdefault(frame["tag"].iloc[start], []).append(frame.iloc[start:stop])
        labels = group_labels([hparams for hparams, _ in found.values()])
        self.groups = [
            GroupCurves(label, hparams, {tag: _joined(parts) for tag, parts in curves.items()})
            for label, (hparams, curves) in zip(labels, found.values(), strict=True)
        ]


def without_constants(frame: pd.DataFrame) -> pd.DataFrame:
    """Drop the hparams that all groups share."""
    names = list(frame.columns)
    constant = {name for name in names[: names.index("tag")] if len(_changes(frame, [name])) < 2}
    return pd.DataFrame({x: frame[x] for x in names if x not in constant}, copy=False)


def _moved_hparams(frame: pd.DataFrame, keys: list[str], others: list[str], x: str) -> list[str]:
    """Tell, among the columns after `tag`, hparams from statistics that the user has added."""
    if not others:
        return []
    falls = np.flatnonzero(np.diff(frame[x].to_numpy()) <= 0) + 1
    starts = {*_changes(frame, [*keys, "tag"]), *falls.tolist()}
    rows = frame[["tag", x]].assign(
        group=np.isin(range(len(frame)), _changes(frame, keys)).cumsum()
    )
    # An hparam is needed to tell rows apart, and stays the same along each curve.
    if not rows.duplicated().any():
        return []
    return [name for name in others if starts.issuperset(_changes(frame, [name]))]


def _changes(frame: pd.DataFrame, names: list[str]) -> list[int]:
    """Return the rows that differ from the row before, and the first."""
    changes = np.arange(len(frame)) == 0
    for column in map(frame.__getitem__, names):
        if isinstance(column.dtype, np.dtype) and column.to_numpy().strides == (0,):
            continue  # It holds one value, however long it is.
        # pandas takes True for 1, and None for NaN for missing. A group doesn't.
        is_loose = column.dtype == object or column.hasnans
        keys = pd.Series([repr(identity(x)) for x in _cells(column)]) if is_loose else column
        codes = pd.factorize(keys)[0]
        changes[1:] |= codes[1:] != codes[:-1]
    return np.flatnonzero(changes).tolist()


def _cells(column: pd.Series[Any]) -> list[Any]:
    """Return a column's values, with `pd.NA` for a missing one. A column of text has NaN there."""
    is_text = column.dtype.kind == "O" and column.dtype != object
    return [pd.NA if is_text and not isinstance(x, str) else x for x in column.tolist()]


def _joined(parts: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(parts) if len(parts) > 1 else parts[0]


def group_labels(groups: list[dict[str, Any]]) -> list[str]:
    """Name each group by the hparams on which the groups differ."""
    words: list[list[str]] = [[] for _ in groups]
    for name in differing(groups):
        spell = _speller([hparams[name] for hparams in groups if name in hparams])
        for own, hparams in zip(words, groups, strict=True):
            if name in hparams:
                own.append(f"{name}={spell(hparams[name])}")
    return [", ".join(own) or "all" for own in words]


def _speller(values: list[Any]) -> Callable[[Any], str]:
    """Return the briefest spelling that keeps these values apart."""

    def brief(x: Any) -> str:
        return f"{x:.4g}" if isinstance(x, float) else str(x)

    return brief if len(set(map(brief, values))) == len(set(map(identity, values))) else repr
