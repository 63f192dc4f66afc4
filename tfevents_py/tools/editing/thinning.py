"""Choose which entries a rewrite keeps."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from tfevents_py.core.arrays import Array, spans
from tfevents_py.core.reading import LIVE, SUPERSEDED, Label, Logs, PerLabel, Window
from tfevents_py.tools.editing.plan import Plan


class Thinning:
    """Reads the logs as often as it must, so as to hold little of them."""

    def __init__(self, logs: Logs, plan: Plan) -> None:
        self._logs, self._plan = logs, plan
        self.superseded: dict[tuple[str, str], int] = {}  # as far as they were asked for
        numbers: dict[tuple[str | None, str], int] = {}
        self._tag = PerLabel(
            lambda x: numbers.setdefault((x.tag, x.kind.name), len(numbers)), np.int64
        )
        self._is_point = PerLabel(lambda label: label.is_point)
        self._series = pd.Index(np.zeros(0, np.int64))

    def __iter__(self) -> Iterator[tuple[Window, Array, Array]]:
        """Yield each window, the number of each entry's series, and which entries are kept."""
        plan, totals = self._plan, np.zeros(0, np.int64)
        for _, series, kept in self._unthinned() if plan.strides else ():
            totals = np.pad(totals, (0, len(self._series) - len(totals)))
            totals += np.bincount(series[kept], minlength=len(totals))
        tests = {n: partial(self._has_stride, n) for n in set(plan.strides.values()) - {1}}
        seen, self.superseded = np.zeros_like(totals), {}
        for window, series, kept in self._unthinned():
            for stride, test in tests.items():
                rows = np.flatnonzero(kept & window.where(test))
                rows = rows[series[rows].argsort(kind="stable")]
                counts = np.bincount(series[rows], minlength=len(seen))
                rank = spans(seen, counts)
                kept[rows] = (rank % stride == 0) | (rank == totals[series[rows]] - 1)
                seen += counts
            yield window, series, kept

    def _has_stride(self, stride: int, metric: str, label: Label) -> bool:
        return label.is_point and self._plan.strides.get(metric) == stride

    def _unthinned(self) -> Iterator[tuple[Window, Array, Array]]:
        for window in self._logs.windows():
            entries, series = window.entries, np.zeros(len(window.entries), np.int64)
            kept = window.where(self._plan.keeps)
            if self._plan.is_cut:
                labels = entries.labels, entries.label
                kept &= self._plan.steps.contains(entries.step) | ~self._is_point(*labels)
                for run, count in enumerate(
                    np.bincount(window.run[kept & (window.fate == SUPERSEDED)])
                ):
                    if count:
                        key = window.runs[run], ""
                        self.superseded[key] = self.superseded.get(key, 0) + int(count)
                kept &= window.fate == LIVE
                codes, keys = pd.factorize(window.run << 32 | self._tag(*labels))
                if len(new := keys[self._series.get_indexer(keys) < 0]):
                    self._series = self._series.append(pd.Index(new))
                series = self._series.get_indexer(keys)[codes]
            yield window, series, kept
