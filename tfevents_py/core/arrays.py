"""Small moves on NumPy arrays that the whole package uses."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

NEVER = np.iinfo(np.int64).max  # stands for no step
_BLOCK = 1 << 16  # items at a time, so that they stay in the processor's cache


def spans(starts: Array, counts: Array, dtype: Any = np.int64) -> Array:
    """Return the ranges of these starts and lengths, end to end."""
    offsets = starts - (counts.cumsum() - counts)
    positions: Array = offsets.astype(dtype, copy=False).repeat(counts)
    positions += np.arange(len(positions), dtype=dtype)
    return positions


def firsts(*keys: Array) -> Array:
    """Return where each stretch of equal keys starts.

    >>> firsts(np.array([7, 7, 2, 7])).tolist()
    [0, 2, 3]
    """
    changes = np.zeros(len(keys[0]), bool)
    changes[:1] = True
    for key in keys:
        changes[1:] |= key[1:] != key[:-1]
    return np.flatnonzero(changes)


def first_in_each(is_marked: Array, starts: Array) -> Array:
    """Return the first marked row in each stretch that has one, given where the stretches start."""
    rows = np.flatnonzero(is_marked)
    return rows[firsts(starts.searchsorted(rows, "right"))]


def narrow(numbers: Array) -> Array:
    """Return whole numbers in as few bytes as will hold them, which also sort faster."""
    reach = max(int(numbers.max(initial=0)), ~int(numbers.min(initial=0)))
    return numbers.astype(np.min_scalar_type(~reach), copy=False)


def sorting_order(keys: Array, width: int) -> Array:
    """Do a stable `argsort` of keys in `range(width)`, in a third of the memory."""
    order = np.empty(len(keys), np.int32 if len(keys) < 2**31 else np.int64)
    blocks = {start: keys[start : start + _BLOCK] for start in range(0, len(keys), _BLOCK)}
    totals = sum((np.bincount(x, minlength=width) for x in blocks.values()), np.zeros(width, int))
    free = totals.cumsum() - totals
    for start, block in blocks.items():
        counts = np.bincount(block, minlength=width)
        order[spans(free, counts)] = block.argsort(kind="stable") + start
        free += counts
    return order
