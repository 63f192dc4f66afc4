"""Precision-recall curves: how a binary classifier does at each threshold."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfevents_py.core.format.schema import PrCurveMessage
from tfevents_py.core.kinds.arrays import array_tensor, csv_bytes, real_array
from tfevents_py.core.kinds.metadata import finish_summary, summary_metadata
from tfevents_py.core.kinds.other import stored_array
from tfevents_py.errors import DamageError, IncompatibleSizeError, InputError
from tfevents_py.records import SummaryMetadata, SummaryValue
from tfevents_py.records.base import integer

MAX_THRESHOLDS = 1_000_000
_COLUMNS = ("threshold", "tp", "fp", "tn", "fn", "precision", "recall")


def summary_pr_curve(
    labels: Any,
    predictions: Any,
    *,
    thresholds: int = 127,
    weights: Any = None,
    metadata: SummaryMetadata | None = None,
    tag: str | None = None,
) -> SummaryValue:
    """Make the summary of a precision-recall curve.

    Args:
        labels: The truth for each example: a bool, or a number in 0..1.
        predictions: Each example's probability, in 0..1. It is positive at every threshold that
            it reaches. Examples with NaN are left out, with a warning.
        thresholds: How many, evenly spaced from 0 to 1.
        weights: What each example counts for, or all of them. 1 by default.
        metadata: From `summary_metadata("pr_curves", ...)`.
        tag: Its name, if `log_event` is not to give it one.

    Returns:
        A summary for `log_event`. Its `value` has a column for each threshold, and six rows: true
        and false positives, true and false negatives, precision and recall.

    >>> curve = summary_pr_curve([True, False, True], [0.9, 0.6, 0.2], thresholds=3)
    >>> tp, fp, tn, fn, precision, recall = value(curve)
    >>> recall.tolist()
    [1.0, 0.5, 0.0]
    """
    name, count = tag or "predictions", integer(thresholds, "thresholds")
    if not 2 <= count <= MAX_THRESHOLDS:
        raise InputError(f"`thresholds` must be from 2 to {MAX_THRESHOLDS:,}, not {count}.")
    truth, scores, weight, caveat = _examples(labels, predictions, weights, name)
    # The last threshold that each reaches. Softmax may give a hair over 1, which this forgives.
    reached = scores * (count - 1)
    if reached.size and not (reached.min() >= 0 and reached.max() < count):
        raise InputError(
            f"`{name}` has predictions from {scores.min():g} to {scores.max():g}. "
            "Pass probabilities in 0..1: apply a sigmoid to logits first."
        )
    reached = reached.astype(np.intp)
    positive = truth if weight is None else truth * weight
    hits = np.bincount(reached, positive, count)
    misses = np.bincount(reached, None if weight is None else weight - positive, count)
    if weight is None:
        misses = misses - hits
    tp, fp = hits[::-1].cumsum()[::-1], misses[::-1].cumsum()[::-1]
    # With nothing to divide by, TensorBoard expects 0.
    precision, recall = tp / np.where(tp + fp, tp + fp, 1), tp / (tp[0] or 1)
    rows = np.array([tp, fp, fp[0] - fp, tp[0] - tp, precision, recall])
    return counted_curve(rows, metadata, tag, caveat)


def counted_curve(
    rows: NDArray[Any], metadata: SummaryMetadata | None, tag: str | None, caveat: str = ""
) -> SummaryValue:
    """Make the summary of the six rows that `value` gives."""
    content = PrCurveMessage(num_thresholds=rows.shape[1]).SerializeToString()
    own = summary_metadata("pr_curves", plugin_content=content)
    # As float64, so that counts above 2**24 stay exact.
    return finish_summary(own, metadata, tag, caveat, tensor=array_tensor(rows.astype(float)))


read = stored_array


def files(summary: SummaryValue) -> list[tuple[str, bytes]]:
    rows = np.asarray(stored_array(summary))
    if rows.dtype.kind not in "iuf" or rows.ndim != 2 or len(rows) != 6:
        raise DamageError(f"The curve `{summary.tag}` has the shape {rows.shape}, not (6, n).")
    table = np.vstack([np.linspace(0, 1, rows.shape[1]), rows]).T
    return [(".csv", csv_bytes(_COLUMNS, table.tolist()))]


def _examples(
    labels: Any, predictions: Any, weights: Any, name: str
) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any] | None, str]:
    """Return flat labels, predictions and weights, and what had to be left out."""
    truth, scores = real_array(labels, "labels"), real_array(predictions, name)
    if truth.squeeze().shape != scores.squeeze().shape:
        raise IncompatibleSizeError(
            f"`{name}` has labels of shape {truth.shape} and predictions of shape {scores.shape}. "
            "Give one of each for every example."
        )
    if truth.size and not (truth.min() >= 0 and truth.max() <= 1):
        raise InputError(
            f"`{name}` has labels from {truth.min():g} to {truth.max():g}. Pass 0 or 1 for each "
            "example. With many classes, log a curve for each: `labels == k`."
        )
    weight = None if weights is None else _weights(weights, truth.shape, name)
    truth, scores = truth.ravel(), scores.ravel()
    scores = scores if scores.dtype == np.float32 else scores.astype(float, copy=False)
    if not scores.size or not np.isnan(scores.min()):
        return truth, scores, weight, ""
    known = ~np.isnan(scores)
    caveat = f"left out {len(known) - known.sum():,} NaN predictions of {len(known):,}"
    return truth[known], scores[known], None if weight is None else weight[known], caveat


def _weights(weights: Any, shape: tuple[int, ...], name: str) -> NDArray[Any]:
    weight = real_array(weights, "weights").astype(float, copy=False)
    if weight.size and not (weight.min() >= 0 and weight.max() < np.inf):
        raise InputError(f"The weights of `{name}` must be finite, and not negative.")
    try:
        return np.broadcast_to(weight, shape).ravel()
    except ValueError:
        raise IncompatibleSizeError(
            f"`{name}` has weights of shape {weight.shape} for labels of shape {shape}."
        ) from None
