"""Scalars: one number a step."""

import math
from collections.abc import Sequence
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, overload

from tfevents_py.core.format.templates import SCALAR_METADATA
from tfevents_py.core.kinds.metadata import finish_summary
from tfevents_py.core.kinds.other import stored_array
from tfevents_py.errors import IncompatibleTypeError
from tfevents_py.records import SummaryMetadata, SummaryValue
from tfevents_py.vctrs import as_items, cast_one, common_size, is_vector, only_item


@overload
def summary_scalar(
    value: Any, *, metadata: SummaryMetadata | None = None, tag: str | None = None
) -> SummaryValue: ...
@overload
def summary_scalar(
    value: Any, *, metadata: SummaryMetadata | None = None, tag: list[str] | tuple[str, ...]
) -> tuple[SummaryValue, ...]: ...
def summary_scalar(
    value: Any, *, metadata: SummaryMetadata | None = None, tag: str | Sequence[str] | None = None
) -> SummaryValue | tuple[SummaryValue, ...]:
    """Make the summary of one number. `log_event` does this for you, unless you need metadata.

    Args:
        value: A number, a bool, or a list, array or tensor of one. With several tags, a number
            for each.
        metadata: From `summary_metadata("scalars", ...)`.
        tag: Its name, if `log_event` is not to give it one. Or a list of names.

    Returns:
        A summary for `log_event`. It reads back exactly, as a float64. For a list of tags, a
        tuple of summaries, which `log_event` takes too.

    >>> summary_scalar(0.1, tag="loss").value
    0.1
    >>> log_event(summary_scalar([0.1, 0.9], tag=["loss", "accuracy"]))
    """

    def summary(x: Any, name: Any) -> SummaryValue:
        number = as_number(x, str(name or "value"))
        return finish_summary(SCALAR_METADATA, metadata, name, value=number)

    if not is_vector(tag):
        return summary(value, tag)
    values, tags = as_items(value), as_items(tag)
    if len(values) == 1 or len(tags) == 1:
        values = (value,) * len(tags)  # One tag can't take several numbers, as `as_number` says.
    common_size([("value", len(values)), ("tag", len(tags))])
    return tuple(map(summary, values, tags))


def read(summary: SummaryValue) -> Any:
    array = stored_array(summary)
    if array is None:
        return math.nan  # R writes a NaN as a scalar with no value.
    return float(array.item()) if array.size == 1 and array.dtype.kind in "biuf" else array


def as_number(x: Any, name: str) -> float:
    """Return the one real number that `x` is or holds."""
    if isinstance(x, float) or (type(x) is int and abs(x) <= 1 << 53):
        return float(x)
    if isinstance(x, list | tuple) and len(x) == 1 and not isinstance(x[0], list | tuple):
        return as_number(x[0], name)
    if not isinstance(x, int):
        if (shape := getattr(x, "shape", ())) and math.prod(shape) != 1:
            raise _not_a_number(name, f"an array of shape {tuple(shape)}")
        x = only_item(x)
        if isinstance(x, float) or _is_other_real(x):
            return float(x)
        if not isinstance(x, int):
            kind = f"<{type(x).__name__}>"
            raise _not_a_number(name, f"a {kind} of {len(x)}" if is_vector(x) else kind)
    number: float = cast_one(x, float, name)
    return number


def _is_other_real(x: object) -> bool:
    # NumPy counts its durations as integers.
    return isinstance(x, Real | Decimal) and not isinstance(x, Integral)


def _not_a_number(name: str, what: str) -> IncompatibleTypeError:
    return IncompatibleTypeError(
        f"Can't log `{name}`: it is {what}, where one number belongs. For many numbers use "
        "`log_series` or `summary_histogram`; for a type of your own, `as_event.register`."
    )
