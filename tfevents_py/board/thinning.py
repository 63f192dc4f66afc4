"""Choose the points of a long curve that the page is given.

The page smooths what it gets. Giving it the highest and lowest point of every stretch would lift
the smoothed curve of skewed noise far above the true one. So most points are an even sample, and
the few others are those that stand out.
"""

import numpy as np
from numpy.typing import ArrayLike

from tfevents_py.core.arrays import Array, first_in_each
from tfevents_py.core.reading import ranks

_STRETCH = 16  # points of the even sample, by which the level and spread near a point are judged
_SPIKE = 3  # times as far out as a stretch's farthest point usually is
_NOISE_ROOM, _SPIKE_ROOM = 0.02, 0.05  # as shares of the limit


def thin(value: Array, rank: Array, is_even: Array, limit: int) -> Array:
    """Return the rows to show: at most `limit`, or all if that is 0.

    The rows that are `is_even` with the lowest `rank` make an even sample of any size.
    """
    if not limit or (len(value) <= limit and is_even.all()):
        return np.arange(len(value))
    even = np.flatnonzero(is_even)
    if len(even) > limit:
        even = even[rank[even].argpartition(limit)[:limit]]
    even = even[rank[even].argsort()]
    landmarks: list[ArrayLike] = [[len(value) - 1, 0]]
    if (is_finite := np.isfinite(value)).all():
        landmarks += [[value.argmax(), value.argmin()], _spikes(value, np.sort(even), limit)]
    else:
        # The start of each of some stretches that are no number, spread over the whole curve.
        breaks = np.flatnonzero(~is_finite & np.append(True, is_finite[:-1]))
        landmarks.append(breaks[evenly(len(breaks), max(int(limit * _SPIKE_ROOM), 1))])
        if len(rows := np.flatnonzero(is_finite)):
            own, sample = value[rows], rows.searchsorted(np.sort(even[is_finite[even]]))
            landmarks += [rows[[own.argmax(), own.argmin()]], rows[_spikes(own, sample, limit)]]
    wanted = np.concatenate([*landmarks, even]).astype(np.int64)
    rows, first = np.unique(wanted, return_index=True)
    return rows if len(rows) <= limit else rows[first <= np.sort(first)[limit - 1]]


def thin_whole(value: Array, limit: int) -> Array:
    """Do as `thin` for a curve of which no point has been left out yet."""
    rank = ranks(np.arange(len(value), dtype=np.uint32))
    return thin(value, rank, np.ones(len(value), bool), limit)


def evenly(count: int, limit: int) -> Array:
    """Return `limit` evenly spaced rows with the last among them, or all if that is 0.

    >>> evenly(10, 4).tolist()
    [0, 3, 6, 9]
    """
    if not 0 < limit < count:
        return np.arange(count)
    return np.linspace(count - 1, 0, limit).round().astype(np.int64)[::-1]


def _spikes(value: Array, sample: Array, limit: int) -> Array:
    """Return the rows that lie far from the `sample` around them, the farthest first."""
    if len(sample) < 4 * _STRETCH:
        return sample[:0]
    stretches = sample[: len(sample) // _STRETCH * _STRETCH].reshape(-1, _STRETCH)
    ordered = np.sort(value[stretches], axis=1)
    level, spread = ordered[:, _STRETCH // 2], ordered[:, -2] / 2 - ordered[:, 1] / 2
    starts = np.append(0, stretches[1:, 0])
    counts = np.diff(starts, append=len(value))
    with np.errstate(over="ignore"):
        # In a flat stretch, whatever differs at all is a spike.
        spread = np.maximum(spread, max(np.abs(level).max() * 1e-9, 1e-150))
        score = np.abs(value / 2 - level.repeat(counts) / 2) / spread.repeat(counts)
    usual = np.sort(np.maximum.reduceat(score, starts))[len(starts) // 2]

    # One row for each gap in the sample, so that a broad spike doesn't take all the room.
    gaps = np.append(0, sample[1:])
    tops = np.maximum.reduceat(score, gaps)
    rows = first_in_each(score == tops.repeat(np.diff(gaps, append=len(score))), gaps)
    rows = rows[np.argsort(-tops)[: int(limit * _SPIKE_ROOM)]]
    # What may be mere noise is shown as far as it moves the mean by a small part of the spread.
    is_harmless = np.minimum(score[rows], limit).cumsum() <= limit * _NOISE_ROOM
    spikes: Array = rows[(score[rows] > _SPIKE * usual) | is_harmless]
    return spikes
