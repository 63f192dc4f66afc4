"""How long a trial had been at work, at some wall times."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

# When each of its processes began and ended.
Clock: TypeAlias = Sequence[Sequence[float]]


def working_times(spans: Iterable[Sequence[float]]) -> list[list[float]]:
    """Merge the spans that overlap. What lies between those left are pauses."""
    merged: list[list[float]] = []
    for begun, ended in sorted(map(tuple, spans)):
        if merged and begun <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], ended)
        else:
            merged.append([begun, max(begun, ended)])
    return merged


def elapsed(times: Any, first: float, clock: Clock) -> Any:
    """Return seconds since the clock began, or since `first` if that is earlier, less pauses.

    >>> elapsed(np.array([105.0, 204.0]), 105.0, [[100, 110], [200, 210]]).tolist()
    [5.0, 14.0]
    """
    begun, ended = np.array(working_times(clock) or [[first, first]], float).T
    paused = np.append(0.0, begun[1:] - ended[:-1]).cumsum()
    return times - min(first, begun[0]) - paused[begun[1:].searchsorted(times, "right")]
