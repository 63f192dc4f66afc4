"""Thin a curve to what a small chart can show. Its spikes and gaps stay."""

from typing import NamedTuple, Self

import numpy as np

from tfevents_py.core.arrays import Array, first_in_each

MAX_COLUMNS = 300


class Outline(NamedTuple):
    """A line through `x` and `y`, and a band of `low` to `high` at `band_x`. NaN is a gap."""

    x: Array
    y: Array
    band_x: Array
    low: Array
    high: Array

    @classmethod
    def of(cls, x: Array, y: Array, low: Array, high: Array) -> Self:
        x = x.astype(float)
        band = slice(0 if np.array_equal(low, high, equal_nan=True) else None)
        y, low, high = (np.where(np.isfinite(z), z, np.nan) for z in (y, low[band], high[band]))
        return cls(x, y, x[band], low, high).thinned(MAX_COLUMNS)

    def thinned(self, columns: int) -> Self:
        """Keep the lowest and the highest point in each of some columns of equal width."""
        line, band = self[:2], self[2:]
        if len(self.x) > 2 * columns:
            starts = _starts(self.x, columns)
            counts = np.diff(starts, append=len(self.x))
            extremes = (pick.reduceat(self.y, starts).repeat(counts) for pick in (np.fmin, np.fmax))
            marks = (np.isnan(self.y), *(self.y == extreme for extreme in extremes))
            rows = [first_in_each(mark, starts) for mark in marks]
            kept = np.unique(np.concatenate([[0, len(self.x) - 1], *rows]))
            line = self.x[kept], self.y[kept]
        if len(self.band_x) > columns:
            starts = _starts(self.band_x, columns)
            x = (self.band_x[starts] + self.band_x[np.append(starts[1:], 0) - 1]) / 2
            x[[0, -1]] = self.band_x[[0, -1]]
            band = x, np.fmin.reduceat(self.low, starts), np.fmax.reduceat(self.high, starts)
        return type(self)(*line, *band)


def _starts(x: Array, columns: int) -> Array:
    edges = np.linspace(x[0], x[-1], columns, endpoint=False)
    return np.unique(x.searchsorted(edges))
