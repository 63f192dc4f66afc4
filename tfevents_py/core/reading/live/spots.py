"""Note where each image, histogram or other summary lies, and read it when it is asked for."""

from collections.abc import Iterator

import numpy as np

from tfevents_py.core.arrays import Array, firsts
from tfevents_py.core.format.bulk.labels import Label, PerLabel
from tfevents_py.core.format.framing import FRAMING_SIZE
from tfevents_py.core.kinds.table import HPARAMS
from tfevents_py.core.reading.live.addresses import FILE_SHIFT
from tfevents_py.core.reading.live.live_logs import LiveLogs
from tfevents_py.core.reading.live.tracks import COLUMNS, Batch, Shown, Tracks
from tfevents_py.core.reading.stream import read_payloads

# `length` is that of a tensor's first axis, where that counts pictures, clips or the like.
SPOT = np.dtype([*COLUMNS, ("offset", "i8"), ("size", "i4"), ("slot", "i4"), ("length", "i4")])


class Spots(Tracks):
    """Keeps a row for every summary that is neither a scalar nor an hparams record."""

    def __init__(self, logs: LiveLogs) -> None:
        super().__init__(logs, _is_spot, SPOT)
        self._has_length = PerLabel(lambda x: x.form == "tensor" and x.kind.data_class != "tensor")
        self._is_image = PerLabel(lambda label: label.form == "image")

    def _keep(self, batch: Batch, order: Array, track: Array) -> Array:
        spots, done = np.ones(len(order), SPOT), 0
        for entries, rows in zip(batch.windows, batch.rows, strict=True):
            own, done = spots[done : done + len(rows)], done + len(rows)
            frames, records = entries.frames, entries.record[rows]
            own["offset"] = frames.offsets(records)
            own["size"] = frames.end[records] - frames.begin[records] + FRAMING_SIZE
            for at in np.flatnonzero(self._has_length(entries.labels, entries.label[rows])):
                shape = entries.summary(rows[at]).tensor.tensor_shape.dim
                own["length"][at] = min(shape[0].size, own["size"][at]) if shape else 1
        spots["address"] = batch.address
        for name in ("step", "wall_time", "slot"):
            spots[name] = batch.column(name)
        # An old-style image is served as its width, its height and its bytes.
        spots["length"][self._is_image(batch.windows[-1].labels, batch.column("label"))] = 3
        spots = spots.take(order)
        spots["track"] = track
        return spots


def read_spots(shown: Shown, spots: Array) -> Iterator[bytes]:
    """Yield the event at each spot. Any thread may ask."""
    numbers = spots["address"] >> FILE_SHIFT
    for own in np.split(spots, firsts(numbers)[1:]) if len(spots) else ():
        file = shown.meaning.files[own["address"][0] >> FILE_SHIFT]
        yield from read_payloads(file, own[["offset", "size"]].tolist())


def _is_spot(label: Label) -> bool:
    is_summary = label.tag is not None or label.kind.name == "graphs"
    return is_summary and not label.is_scalar and label.kind is not HPARAMS
