"""Copy the records of a file that TensorBoard can't be given a link to."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tfevents_py.format.bulk.decode import parse_event
from tfevents_py.format.bulk.scan import Frames
from tfevents_py.format.framing import frame
from tfevents_py.format.messages import tag_of, to_float32
from tfevents_py.format.schema import Message
from tfevents_py.format.tensors import tensor_number
from tfevents_py.monitor.folder import Folder
from tfevents_py.monitor.index import IndexedRun
from tfevents_py.reading.following import Bookmark, read_on
from tfevents_py.summaries.hparams import PLUGIN

_PLUGIN = PLUGIN.encode()


class Log(NamedTuple):
    """An event file of a logdir, and whether TensorBoard can read it as it is."""

    logdir: str
    mark: Bookmark
    run: IndexedRun
    is_linked: bool


class Copies:
    """Adds what is new in some logs to their files in a folder."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._marks: dict[str, Bookmark] = {}

    def catch_up(self, logs: Mapping[str, Log]) -> None:
        """Copy each log's new records to the file of its name."""
        marks = {name: self._marks.get(name) or Bookmark(logs[name].mark.file) for name in logs}
        self._marks = marks
        # The files of one store are fetched together.
        batches: dict[str, list[str]] = {}
        for name, log in logs.items():
            marks[name].file = log.mark.file
            if marks[name].is_behind:
                batches.setdefault(log.logdir, []).append(name)
        for names in batches.values():
            for frames in read_on([marks[name] for name in names], []):
                for file in {piece.file for piece in frames.pieces}:
                    self._folder.append(names[file], _cleaned(frames, file, logs[names[file]].run))


def _cleaned(frames: Frames, file: int, run: IndexedRun) -> Iterator[bytes]:
    """Yield a file's good records without any hparams, and with scalars in the plain form."""
    first, stop = frames.file.searchsorted([file, file + 1]).tolist()
    bounds = zip(frames.begin[first:stop].tolist(), frames.end[first:stop].tolist(), strict=True)
    for record, (begin, end) in enumerate(bounds, first):
        payload = bytes(frames.buffer[begin:end])
        if not run.awkward and _PLUGIN not in payload:
            yield frame(payload)
        elif (event := parse_event(frames, record)) is not None:
            _clean(event.summary.value, run.tags)
            yield frame(event.SerializeToString())


def _clean(values: Message, scalar_tags: set[str]) -> None:
    for slot, value in reversed(list(enumerate(values))):
        is_scalar = value.HasField("tensor") and tag_of(value) in scalar_tags
        if value.metadata.plugin_data.plugin_name == PLUGIN:
            del values[slot]
        elif is_scalar and (number := tensor_number(value.tensor)) is not None:
            value.simple_value = to_float32(number)
