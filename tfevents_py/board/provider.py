"""Answer the questions of TensorBoard's plugins from the latest view."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from tensorboard import errors

from tfevents_py.board.feed import Feed
from tfevents_py.board.layout import BLOBS, SCALAR, TENSOR, Series
from tfevents_py.board.projector import embedding_runs
from tfevents_py.board.thinning import evenly
from tfevents_py.board.upstream import provider
from tfevents_py.board.view import Curve, View
from tfevents_py.core.arrays import Array
from tfevents_py.core.storage.locations import is_url
from tfevents_py.core.storage.urls import redact
from tfevents_py.errors import DamageError

ByRunAndTag = dict[str, dict[str, Any]]
_BLOB_KEY = re.compile(r"([0-9]{1,9})-([0-9]{1,18})-([0-9]{1,9})")  # track, address and index


class _Point(NamedTuple):
    """What the plugins use of a `ScalarDatum`. It is made several times as fast."""

    wall_time: float
    step: int
    value: float


class Provider(provider.DataProvider):
    """Each method takes the view once, so that its answer is of one moment."""

    def __init__(self, feed: Feed) -> None:
        self._feed = feed

    def experiment_metadata(self, ctx: Any = None, **_: Any) -> Any:
        names = (redact(x) if is_url(x) else x for x in self._feed.logdirs)
        return provider.ExperimentMetadata(data_location=", ".join(names))

    def list_plugins(self, ctx: Any = None, **_: Any) -> list[str]:
        plugins = [name for name, runs in self._feed.view.layout.series.items() if runs]
        return plugins + ["projector"] * bool(embedding_runs(self._feed))

    def list_runs(self, ctx: Any = None, **_: Any) -> list[Any]:
        return [provider.Run(x, x, time) for x, time in self._feed.view.layout.runs.items()]

    def list_scalars(self, ctx: Any = None, **query: Any) -> ByRunAndTag:
        return self._each(SCALAR, lambda _, x: provider.ScalarTimeSeries(**_about(x)), **query)

    def list_tensors(self, ctx: Any = None, **query: Any) -> ByRunAndTag:
        return self._each(TENSOR, lambda _, x: provider.TensorTimeSeries(**_about(x)), **query)

    def list_blob_sequences(self, ctx: Any = None, **query: Any) -> ByRunAndTag:
        def describe(view: View, series: Series) -> Any:
            longest = int(view.spots_of(series)["length"].max())
            return provider.BlobSequenceTimeSeries(max_length=longest, **_about(series))

        return self._each(BLOBS, describe, **query)

    def read_scalars(self, ctx: Any = None, *, downsample: int, **query: Any) -> ByRunAndTag:
        return self._each(SCALAR, lambda view, x: _points(view.curve(x, downsample)), **query)

    def read_last_scalars(self, ctx: Any = None, **query: Any) -> ByRunAndTag:
        def last(view: View, series: Series) -> _Point:
            (point,) = _points(view.last(series))
            # The HParams tab holds a step in 32 bits, and fails as a whole on a larger one.
            return point._replace(step=max(min(point.step, 2**31 - 1), -(2**31)))

        return self._each(SCALAR, last, **query)

    def read_tensors(self, ctx: Any = None, *, downsample: int, **query: Any) -> ByRunAndTag:
        def read(view: View, series: Series) -> list[Any]:
            if not series.parts:
                return [provider.TensorDatum(0, 0.0, series.made)]
            spots = _some(view.spots_of(series), downsample)
            with _as_not_found():
                stamps = spots["step"].tolist(), spots["wall_time"].tolist()
                return list(map(provider.TensorDatum, *stamps, view.tensors(spots)))

        return self._each(TENSOR, read, **query)

    def read_blob_sequences(self, ctx: Any = None, *, downsample: int, **query: Any) -> ByRunAndTag:
        def datum(step: int, wall_time: float, track: int, address: int, length: int) -> Any:
            keys = (f"{track}-{address}-{index}" for index in range(length))
            return provider.BlobSequenceDatum(
                step, wall_time, tuple(map(provider.BlobReference, keys))
            )

        def read(view: View, series: Series) -> list[Any]:
            spots = _some(view.spots_of(series), downsample)
            columns = spots[["step", "wall_time", "track", "address", "length"]]
            return [datum(*row) for row in columns.tolist()]

        return self._each(BLOBS, read, **query)

    def read_blob(self, ctx: Any = None, *, blob_key: str) -> bytes:
        """A key only names a row of the view, so a made-up one leads to no file."""
        view = self._feed.view
        if key := _BLOB_KEY.fullmatch(blob_key):
            track, address, index = map(int, key.groups())
            with _as_not_found():
                for tensor in view.tensors(view.spot_at(track, address)):
                    if index < tensor.size and isinstance(blob := tensor.flat[index], bytes):
                        return blob
        raise errors.NotFoundError("There is no such picture, clip or graph.")

    def _each(
        self,
        data_class: int,
        answer: Callable[[View, Series], Any],
        plugin_name: str,
        run_tag_filter: Any = None,
        **_: Any,
    ) -> ByRunAndTag:
        view, wanted = self._feed.view, run_tag_filter or provider.RunTagFilter()
        found: ByRunAndTag = {}
        for run, tag, series in view.layout.find(plugin_name, data_class, wanted.runs, wanted.tags):
            found.setdefault(run, {})[tag] = answer(view, series)
        return found


def _about(series: Series) -> dict[str, Any]:
    return {
        "max_step": 0,  # No plugin looks at these two.
        "max_wall_time": 0.0,
        "plugin_content": series.about.content,
        "description": series.about.description,
        "display_name": series.about.display_name,
    }


def _points(curve: Curve) -> list[_Point]:
    rows = zip(*(column.tolist() for column in curve), strict=True)
    return list(map(partial(tuple.__new__, _Point), rows))


def _some(spots: Array, limit: int) -> Array:
    return np.take(spots, evenly(len(spots), limit))


@contextmanager
def _as_not_found() -> Iterator[None]:
    """A file may have gone or been replaced since the last refresh."""
    try:
        yield
    except (DamageError, FileNotFoundError):
        raise errors.NotFoundError("The log has changed. Reload in a moment.") from None
