"""Histograms: how an array's values are spread, step by step."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from tfevents_py.core.format.tensors import tensor_array
from tfevents_py.core.kinds.arrays import csv_bytes, real_array
from tfevents_py.core.kinds.extensible import extensible
from tfevents_py.core.kinds.metadata import finish_summary, summary_metadata
from tfevents_py.errors import DamageError, InputError, check_choice
from tfevents_py.records import Histogram, SummaryMetadata, SummaryValue
from tfevents_py.records.base import integer
from tfevents_py.vctrs import is_vector

if TYPE_CHECKING:
    import pandas as pd

MAX_BUCKETS = 1_000_000
_METADATA = summary_metadata("histograms")
_ROW_BYTES = 1 << 15  # of values at a time, so that they stay in the processor's first cache
_FEW_EDGES = 64
_BLOCK = 1 << 16  # values to sum at a time, or to sort where there are more edges than that


@extensible
def summary_histogram(
    data: Any,
    *,
    buckets: int | Sequence[float] | NDArray[Any] | Literal["tensorflow"] = 30,
    metadata: SummaryMetadata | None = None,
    tag: str | None = None,
) -> SummaryValue:
    """Count an array's values in buckets.

    Every finite value is counted. NaN and infinities are left out, with a warning. Teach it a
    type of your own with `summary_histogram.register`.

    Args:
        data: An array, tensor or list of numbers, of any shape.
        buckets: How many, of equal width from the minimum to the maximum. Or their edges, rising:
            values beyond those get a bucket more at that end. Or "tensorflow", for edges that
            grow by a tenth each, away from 0, and so keep the shape of values that have outliers.
        metadata: From `summary_metadata("histograms", ...)`.
        tag: Its name, if `log_event` is not to give it one.

    Returns:
        A summary for `log_event`.

    >>> value(summary_histogram([1, 2, 2, 5], buckets=2))
       lower  upper  count
    0    1.0    3.0    3.0
    1    3.0    5.0    1.0
    """
    values = real_array(data, tag or "data").ravel("K")
    values = values if values.dtype == np.float32 else values.astype(np.float64, copy=False)
    given = len(values)
    low, high = _extremes(values)
    if not (math.isfinite(low) and math.isfinite(high)):
        values = values[np.isfinite(values)]
        low, high = _extremes(values)
    edges = _edges(buckets, low, high)
    counts = _counts(values, edges)
    if isinstance(buckets, str):
        edges, counts = _trim(edges, counts)
    totals = low, high, float(len(values)), *_sums(values)
    histo = Histogram(*totals, tuple(edges.tolist()), tuple(counts.tolist()))
    left_out = given - len(values)
    caveat = f"left out {left_out:,} NaN or infinite values of {given:,}" if left_out else ""
    return finish_summary(_METADATA, metadata, tag, caveat, histo=histo)


@cache
def log_spaced_edges() -> NDArray[np.float64]:
    """Return the edges of TensorFlow's histograms: 0, and ±1e-12 times each power of 1.1."""
    positive = np.cumprod([1e-12, *[1.1] * 773])  # The last is just under 1e20.
    return np.concatenate([-positive[::-1], [0], positive])


def without_empty_ends(histo: Histogram) -> Histogram:
    """Drop the buckets before the first value and after the last."""
    edges, counts = _trim(np.array(histo.bucket_limit), np.array(histo.bucket))
    return histo.replace(bucket_limit=edges.tolist(), bucket=counts.tolist())


def read(summary: SummaryValue) -> pd.DataFrame | None:
    import pandas as pd

    is_empty = not summary.tensor and not summary.histo
    return (
        None if is_empty else pd.DataFrame(_buckets(summary), columns=["lower", "upper", "count"])
    )


def files(summary: SummaryValue) -> list[tuple[str, bytes]]:
    return [(".csv", csv_bytes(("lower", "upper", "count"), _buckets(summary).tolist()))]


def _buckets(summary: SummaryValue) -> NDArray[Any]:
    """Return the edges and the count of each bucket, of a histogram in either form."""
    if summary.tensor:
        rows = tensor_array(summary.tensor)
        if rows.dtype.kind not in "iuf" or (rows.size and rows.shape[1:] != (3,)):
            raise DamageError(
                f"The histogram `{summary.tag}` has the shape {rows.shape}, not (n, 3)."
            )
    else:
        rows = _rows(summary.histo or Histogram(), summary.tag)
    return rows.reshape(-1, 3).astype(float)


def _rows(histo: Histogram, tag: str) -> NDArray[Any]:
    upper, counts = list(histo.bucket_limit), histo.bucket
    if len(upper) != len(counts):
        raise DamageError(f"The histogram `{tag}` has {len(upper)} edges for {len(counts)} counts.")
    if not upper:
        return np.empty((0, 3))
    lower = [min(histo.min, upper[0]), *upper[:-1]]
    if upper[-1] > max(1e308, histo.max):
        # TensorFlow 1 leaves the last bucket open.
        upper[-1] = max(histo.max, lower[-1])
    only_an_edge = len(upper) > 1 and not counts[0] and upper[0] <= histo.min
    return np.array([lower, upper, counts]).T[only_an_edge:]


def _edges(buckets: Any, low: float, high: float) -> NDArray[Any]:
    """Return rising edges that reach from `low` to `high`, or further."""
    if isinstance(buckets, str):
        check_choice(buckets, ("tensorflow",), "buckets")
        edges = log_spaced_edges()
        # Only those around the values, and one more above, since a bucket is open on the right.
        first, last = edges.searchsorted([low, high], "right").tolist()
        edges = edges[max(min(first - 1, len(edges) - 2), 0) : last + 1]
    elif is_vector(buckets):
        edges = real_array(buckets, "buckets").astype(float)
        is_rising = edges.ndim == 1 and (edges[1:] >= edges[:-1]).all()
        if not is_rising or not 1 < len(edges) <= MAX_BUCKETS + 1:
            raise InputError(f"The buckets' edges must be 2 to {MAX_BUCKETS:,} rising numbers.")
        # TensorBoard can't draw an endless bucket.
        finite = edges[np.isfinite(edges)]
        edges = edges.clip(finite.min(initial=low), finite.max(initial=high))
    else:
        if not 0 <= (count := integer(buckets, "buckets")) <= MAX_BUCKETS:
            raise InputError(f"`buckets` must be from 0 to {MAX_BUCKETS:,}, not {count}.")
        if not count:
            return np.empty(0)
        scale = 1 if math.isfinite(high - low) else 2  # The range itself may overflow.
        return np.linspace(low / scale, high / scale, count + 1) * scale
    if low < edges[0]:
        edges = np.append(low, edges)
    return np.append(edges, high) if high > edges[-1] else edges


def _trim(edges: NDArray[Any], counts: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    filled = counts.nonzero()[0]
    kept = slice(filled[0] - 1, filled[-1] + 1) if len(filled) else slice(2)
    return edges[kept], counts[kept]


def _extremes(values: NDArray[Any]) -> tuple[float, float]:
    return (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)


def _sums(values: NDArray[Any]) -> tuple[float, float]:
    """Return the sum, and the sum of squares, both in float64."""
    total = squares = 0.0
    for first in range(0, len(values), _BLOCK):
        block = values[first : first + _BLOCK].astype(float, copy=False)
        # Not `dot`, whose threads would compete with the training's.
        total += float(np.einsum("i->", block))
        squares += float(np.einsum("i,i->", block, block))
    return total, squares


def _counts(values: NDArray[Any], edges: NDArray[Any]) -> NDArray[Any]:
    """Return a count for each edge, of the bucket that ends there.

    So the first is 0. That bucket carries the first left edge, which the format has no place for.
    """
    counts = np.zeros(len(edges))
    if len(edges):
        below = _count_below(values, edges[1:-1])
        counts[1:-1], counts[-1] = below, len(values)
        counts[2:] -= below
    return counts


def _count_below(values: NDArray[Any], edges: NDArray[Any]) -> NDArray[Any]:
    """Return how many values lie below each edge. Comparing is exact, and quicker than dividing."""
    # Rounding the edges up to the values' own type changes no comparison.
    with np.errstate(over="ignore"):
        narrow = edges.astype(values.dtype)
    narrow = np.where(narrow < edges, np.nextafter(narrow, narrow.dtype.type(np.inf)), narrow)
    width = _ROW_BYTES // values.itemsize
    whole = len(values) // width * width if len(edges) <= _FEW_EDGES else 0
    rows, below = values[:whole].reshape(-1, width), np.zeros(len(edges), np.intp)
    for first in range(whole, len(values), _BLOCK):
        below += np.sort(values[first : first + _BLOCK]).searchsorted(narrow)
    for first in range(0, len(rows), 255):  # as many as a byte can count
        tallies = np.zeros((len(edges), width), np.uint8)
        for row in rows[first : first + 255]:
            tallies += (row < narrow[:, None]).view(np.uint8)
        below += tallies.sum(axis=1, dtype=np.uint32)
    return below
