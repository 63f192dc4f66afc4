"""What a curve may be put through before it is drawn or pooled: another x axis, and smoothing."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from tfevents_py.core.arrays import Array
from tfevents_py.core.reading import Clock, Patterns, Place, elapsed, nearest
from tfevents_py.errors import InputError, SelectionError
from tfevents_py.records.base import number, several


class Curve(NamedTuple):
    run: str
    tag: str
    place: Place
    x: Array  # steps, until `along` puts something else here
    y: Array
    wall_time: Array


def is_tag(x: str) -> bool:
    return x not in ("step", "time")


def with_axis(tags: Patterns, x: str) -> Patterns:
    """Return the tags to read, so that the x axis is among them."""
    return tags if tags is None or not is_tag(x) else [*several(str)(tags, "tags"), x]


def along(x: str, curves: list[Curve], clocks: Mapping[str, Clock]) -> Iterator[Curve]:
    """Put curves on an x axis. A tag's own curve is left out, as are trials that lack it."""
    if x == "step":
        yield from curves
        return
    trials: dict[str, list[Curve]] = {}
    for curve in curves:
        trials.setdefault(curve.place.trial, []).append(curve)
    for trial, own in trials.items():
        if x == "time":
            first = min(float(np.fmin.reduce(curve.wall_time)) for curve in own)
            clock = clocks.get(trial, ())
            yield from (_known(curve, elapsed(curve.wall_time, first, clock)) for curve in own)
            continue
        rulers = [y for y in own if y.place.metric(y.tag) == x] or [y for y in own if y.tag == x]
        for curve in own if rulers else ():
            ruler = next((y for y in rulers if y.run == curve.run), rulers[0])
            if ruler is not curve:
                yield _known(curve, _value_at(curve.x, ruler))


def no_such_axis(x: str, tags: Iterable[str]) -> SelectionError:
    return SelectionError(
        f'`x` must be "step", "time", or a tag that is logged beside the others, not {x!r}. '
        f"{nearest([x], set(tags))}"
    )


def check_smooth(smooth: float) -> float:
    if not 0 <= (weight := number(smooth, "smooth")) < 1:
        raise InputError(f"`smooth` must be at least 0 and under 1, not {smooth}.")
    return weight


def smoothed(y: Array, weight: float) -> Array:
    """Smooth as TensorBoard does. What isn't finite stays as it is, and spoils nothing after it."""
    is_finite = np.isfinite(y)
    average = pd.Series(np.where(is_finite, y, np.nan)).ewm(alpha=1 - weight, ignore_na=True).mean()
    return np.where(is_finite, average, y)


def _value_at(steps: Array, curve: Curve) -> Array:
    """Return a curve's value at each step, or else at the last before it."""
    order = curve.x.argsort(kind="stable")
    values: Array = np.append(np.nan, curve.y[order])[curve.x[order].searchsorted(steps, "right")]
    return values


def _known(curve: Curve, x: Array) -> Curve:
    kept = np.isfinite(x)
    return curve._replace(x=x[kept], y=curve.y[kept], wall_time=curve.wall_time[kept])
