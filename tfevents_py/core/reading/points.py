"""Series of scalars, as a few long arrays."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress

import attrs
import numpy as np
import pandas as pd

from tfevents_py.core.arrays import Array, spans


@attrs.define(eq=False)
class Points:
    """Series `i` is `counts[i]` points of `tags[i]` in `runs[i]`. They lie end to end."""

    runs: list[str]
    tags: list[str]
    counts: Array
    lasts: Array  # the place in each series of the point logged last, which files may hide
    step: Array
    value: Array
    wall_time: Array

    @classmethod
    def concatenate(cls, parts: Sequence[Points]) -> Points:
        runs = [run for part in parts for run in part.runs]
        tags = [tag for part in parts for tag in part.tags]
        empty = *np.zeros((3, 0), np.int64), *np.zeros((2, 0))
        columns = zip(empty, *(attrs.astuple(x, recurse=False)[2:] for x in parts), strict=True)
        return cls(runs, tags, *map(np.concatenate, columns))

    @property
    def starts(self) -> Array:
        starts: Array = self.counts.cumsum() - self.counts
        return starts

    def series(self) -> Iterator[tuple[str, str, slice]]:
        """Yield each series' run, tag and rows."""
        rows = map(slice, self.starts.tolist(), self.counts.cumsum().tolist())
        return zip(self.runs, self.tags, rows, strict=True)

    def keep(self, chosen: Sequence[bool]) -> Points:
        """Return some of the series."""
        if all(chosen):
            return self
        series, rows = np.array(chosen), np.repeat(chosen, self.counts)
        runs, tags = (list(compress(names, chosen)) for names in (self.runs, self.tags))
        columns = (column[rows] for column in (self.step, self.value, self.wall_time))
        return Points(runs, tags, self.counts[series], self.lasts[series], *columns)

    def joined(self, members: Sequence[Sequence[int]]) -> Points:
        """Return a series for each list of these, named as its first, and in the order logged."""
        order = np.array([number for own in members for number in own], np.int64)
        rows = spans(self.starts[order], self.counts[order])
        firsts = np.cumsum([0, *map(len, members)])[:-1]
        counts = np.add.reduceat(self.counts[order], firsts) if len(order) else order
        is_mixed = self.lasts != self.counts - 1
        for own, stop, count in zip(
            members, counts.cumsum().tolist(), counts.tolist(), strict=True
        ):
            if own[1:] or is_mixed[own[0]]:
                part = rows[stop - count : stop]
                part[:] = part[self.wall_time[part].argsort(kind="stable")]
        runs, tags = ([names[own[0]] for own in members] for names in (self.runs, self.tags))
        columns = (column[rows] for column in (self.step, self.value, self.wall_time))
        return Points(runs, tags, counts, counts - 1, *columns)

    def by_run(self) -> dict[str, Points]:
        """Return each run's series, which share these arrays."""
        parts, bounds, first = {}, [0, *self.counts.cumsum().tolist()], 0
        for run, count in Counter(self.runs).items():
            own, rows = slice(first, first + count), slice(bounds[first], bounds[first + count])
            series = self.runs[own], self.tags[own], self.counts[own], self.lasts[own]
            parts[run] = Points(*series, self.step[rows], self.value[rows], self.wall_time[rows])
            first += count
        return parts

    def to_frame(self) -> pd.DataFrame:
        """Return the long table, which shares these arrays."""
        columns = {
            "run": repeated_names(self.runs, self.counts, list(dict.fromkeys(self.runs))),
            "tag": repeated_names(self.tags, self.counts, sorted(set(self.tags))),
            "step": self.step,
            "value": self.value,
            "wall_time": self.wall_time,
        }
        return pd.DataFrame(columns, copy=False)


def repeated_names(names: list[str], counts: Array, categories: list[str]) -> pd.Categorical:
    """Return a categorical column in which each name stands `counts` times."""
    numbers = {name: number for number, name in enumerate(categories)}
    codes = np.array([numbers[name] for name in names], np.min_scalar_type(-len(numbers) - 2))
    dtype = pd.CategoricalDtype(pd.Index(categories, dtype=str))
    return pd.Categorical.from_codes(codes.repeat(counts), dtype=dtype, validate=False)
