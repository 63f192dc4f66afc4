"""What the board shows between two refreshes. It never changes, so any thread may read it."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import attrs
import numpy as np
from tensorboard.util import tensor_util

from tfevents_py.board.layout import Layout, Series
from tfevents_py.board.thinning import thin
from tfevents_py.board.upstream import modern
from tfevents_py.core.arrays import Array
from tfevents_py.core.reading import TOP_RANK, Logs, Shown, last_logged, ranks, read_spots


class Curve(NamedTuple):
    wall_time: Array
    step: Array
    value: Array

    @classmethod
    def of(cls, rows: Array) -> "Curve":
        return cls(*(rows[name] for name in cls._fields))

    def take(self, rows: Array | slice) -> "Curve":
        return Curve(*(column[rows] for column in self))


@attrs.frozen
class View:
    """`open_logs` is given some runs, and opens the logs anew to read those."""

    layout: Layout
    samples: Shown
    top_ranks: Array
    spots: Shown
    open_logs: Callable[[list[str]], Logs]
    cache: dict[Any, Any] = attrs.field(factory=dict, init=False)

    def curve(self, series: Series, limit: int) -> Curve:
        """Return at most `limit` points of a series of scalars, or all if that is 0."""
        if series.made:
            curve: Curve = series.made(self, limit)
            return curve
        rows = self.samples.rows(series.parts)
        rank = ranks(rows["place"])
        is_even = rank <= self.top_ranks[rows["track"]]
        return Curve.of(rows.take(thin(rows["value"].copy(), rank, is_even, limit)))

    def last(self, series: Series) -> Curve:
        """Return the point that was logged last."""
        if series.made:
            return self.curve(series, 1)
        rows = self.samples.rows(series.parts)
        return Curve.of(rows[last_logged(rows) :][:1])

    def every_point(self, series: Series, tag: str) -> Curve:
        """Return the whole of a series of scalars, which may mean reading it again."""
        if series.made or all(self.top_ranks[track] == TOP_RANK for _, track in series.parts):
            return self.curve(series, 0)
        runs = list(dict.fromkeys(run for run, _ in series.parts))
        points = self.open_logs(runs).scalars(self.layout.trials.places[runs[0]].metric(tag))
        points = points.keep([x == tag for x in points.tags])
        return Curve(points.wall_time, points.step, points.value)

    def spots_of(self, series: Series) -> Array:
        """Return where a series of any other kind lies."""
        spots: Array = self.spots.rows(series.parts) if series.made is None else series.made
        return spots

    def spot_at(self, track: int, address: int) -> Array:
        """Return the one spot of a picture, clip or graph that is shown, or else none."""
        spots = self.spots.rows((run, track) for run in self.layout.blob_runs.get(track, ()))
        found: Array = spots[spots["address"] == address]
        return found

    def tensors(self, spots: Array) -> Iterator[Array]:
        """Read the summaries at some rows of `spots` from their files."""
        payloads = read_spots(self.spots, spots)
        for payload, (track, slot) in zip(payloads, spots[["track", "slot"]].tolist(), strict=True):
            value = modern(payload, slot, self.spots.tracks[track].label.plugin)
            yield np.asarray(tensor_util.make_ndarray(value.tensor))
