"""Take apart the table that `aggregate` gives, for a plot or a log of each group."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tfevents_py.analysis.columns import differing
from tfevents_py.analysis.curves import check_columns
from tfevents_py.analysis.reduction import is_op
from tfevents_py.records.base import identity


class GroupCurves(NamedTuple):
    """One group of `aggregate`. Its label names the hparams that tell it from the others."""

    label: str
    hparams: dict[str, Any]
    curves: dict[str, pd.DataFrame]


class Statistics:
    """The table that `aggregate` gives, taken apart into its `ops` and `groups`."""

    def __init__(self, frame: pd.DataFrame) -> None:
        check_columns(frame, ("tag", "step", "n"), "aggregate")
        names = list(frame.columns)
        self.ops = [name for name in names[names.index("n") + 1 :] if is_op(name)]
        keys = frame[names[: names.index("tag")]]
        changes = np.arange(len(frame)) == 0
        for _, column in [*keys.items(), ("tag", frame["tag"])]:
            # pandas takes True for 1 and None for NaN, and a group doesn't.
            cells = column.map(lambda x: repr(identity(x))) if column.dtype == object else column
            codes = pd.factorize(cells)[0]
            changes[1:] |= codes[1:] != codes[:-1]
        starts = np.flatnonzero(changes).tolist()
        settings = keys.iloc[starts].astype(object).to_numpy().tolist()
        found: dict[Any, tuple[dict[str, Any], dict[str, list[pd.DataFrame]]]] = {}
        for start, stop, cells in zip(starts, [*starts[1:], len(frame)], settings, strict=False):
            hparams = {k: x for k, x in zip(keys, cells, strict=True) if x is not pd.NA and x == x}
            curves = found.setdefault(identity(hparams), (hparams, {}))[1]  # type: ignore[arg-type]
            curves.setdefault(frame["tag"].iloc[start], []).append(frame.iloc[start:stop])
        varying = differing([hparams for hparams, _ in found.values()])
        self.groups = [
            GroupCurves(
                ", ".join(f"{name}={hparams[name]}" for name in varying if name in hparams)
                or "all",
                hparams,
                {tag: pd.concat(parts) if parts[1:] else parts[0] for tag, parts in curves.items()},
            )
            for hparams, curves in found.values()
        ]
