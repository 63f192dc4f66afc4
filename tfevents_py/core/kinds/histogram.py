"""Histograms: how an array's values are spread, step by step."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tfevents_py.core.format.tensors import tensor_array
from tfevents_py.core.kinds.arrays import real_array
from tfevents_py.core.kinds.metadata import finish_summary, summary_metadata
from tfevents_py.errors import DamageError, InputError
from tfevents_py.records import Histogram, SummaryMetadata, SummaryValue
from tfevents_py.records.base import integer

if TYPE_CHECKING:
    import pandas as pd

MAX_BUCKETS = 1_000_000
_METADATA = summary_metadata("histograms")
_ROW_BYTES = 1 << 15  # of values at a time, so that they stay in the processor's first cache
_FEW_EDGES = 64


def summary_histogram(
    data: Any,
    *,
    buckets: int = 30,
    metadata: SummaryMetadata | None = None,
    tag: str | None = None,
) -> SummaryValue:
    """Count an array's values in buckets of equal width, from its minimum to its maximum.

    Every finite value is counted. NaN and infinities are left out, with a warning.

    Args:
        data: An array, tensor or list of numbers, of any shape.
        buckets: How many buckets.
        metadata: From `summary_metadata("histograms", ...)`.
        tag: Its name, if `log_event` is not to give it one.

    Returns:
        A summary for `log_event`.

    >>> value(summary_histogram([1, 2, 2, 5], buckets=2))
       lower  upper  count
    0    1.0    3.0    3.0
    1    3.0    5.0    1.0
    """
    buckets = integer(buckets, "buckets")
    if not 0 < buckets <= MAX_BUCKETS:
        raise InputError(f"`buckets` must be positive and at most {MAX_BUCKETS:,}, not {buckets}.")
    values = real_array(data, tag or "data").ravel("K")
    values = values if values.dtype == np.float32 else values.astype(np.float64, copy=False)
    given = len(values)
    low, high = _extremes(values)
    if not (math.isfinite(low) and math.isfinite(high)):
        values = values[np.isfinite(values)]
        low, high = _extremes(values)
    scale = 1 if math.isfinite(high - low) else 2  # The range itself may overflow.
    edges = np.linspace(low / scale, high / scale, buckets + 1) * scale
    below = _count_below(values, edges[1:-1])
    total = np.einsum("i->", values, dtype=float)
    squares = np.einsum("i,i->", values, values, dtype=float)
    # A leading empty bucket carries the first left edge, which the format has no place for.
    counts = np.diff([0, 0, *below.tolist(), len(values)]).astype(float)
    histo = Histogram(low, high, len(values), total, squares, edges.tolist(), counts.tolist())
    left_out = given - len(values)
    caveat = f"left out {left_out:,} NaN or infinite values of {given:,}" if left_out else ""
    return finish_summary(_METADATA, metadata, tag, caveat, histo=histo)


def read(summary: SummaryValue) -> pd.DataFrame | None:
    import pandas as pd

    is_empty = not summary.tensor and not summary.histo
    return (
        None if is_empty else pd.DataFrame(_buckets(summary), columns=["lower", "upper", "count"])
    )


def files(summary: SummaryValue) -> list[tuple[str, bytes]]:
    lines = (",".join(map(repr, row)) + "\n" for row in _buckets(summary).tolist())
    return [(".csv", "".join(["lower,upper,count\n", *lines]).encode())]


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


def _extremes(values: NDArray[Any]) -> tuple[float, float]:
    return (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)


def _count_below(values: NDArray[Any], edges: NDArray[Any]) -> NDArray[Any]:
    """Return how many values lie below each edge. Comparing is exact, and quicker than dividing."""
    # Rounding the edges up to the values' own type changes no comparison.
    narrow = edges.astype(values.dtype)
    narrow = np.where(narrow < edges, np.nextafter(narrow, narrow.dtype.type(np.inf)), narrow)
    width = _ROW_BYTES // values.itemsize
    whole = len(values) // width * width if len(edges) <= _FEW_EDGES else 0
    rows, below = values[:whole].reshape(-1, width), np.sort(values[whole:]).searchsorted(narrow)
    for first in range(0, len(rows), 255):  # as many as a byte can count
        tallies = np.zeros((len(edges), width), np.uint8)
        for row in rows[first : first + 255]:
            tallies += (row < narrow[:, None]).view(np.uint8)
        below += tallies.sum(axis=1, dtype=np.uint32)
    return below
