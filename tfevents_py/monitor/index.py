"""Keep track of the tags and hparams in growing event files, reading each byte once."""

from __future__ import annotations

from collections.abc import Iterable

import attrs
import numpy as np

from tfevents_py.format.bulk.decode import Entries
from tfevents_py.format.bulk.scan import Frames
from tfevents_py.reading.files import by_run, in_reading_order
from tfevents_py.reading.following import Bookmark, read_on
from tfevents_py.reading.sessions import Sessions
from tfevents_py.reading.stream import RunDecoder
from tfevents_py.reading.trials import Trials
from tfevents_py.records import Damage
from tfevents_py.storage import EventFile

_FLOAT32 = 1


@attrs.define(eq=False)
class IndexedRun:
    """One directory's files, by path and in reading order, and its scalar tags.

    It is `awkward` if TensorBoard would miss some of its points: after damage, in a file that
    was swapped for a longer copy, or in a tensor that is no plain float32.
    """

    bookmarks: dict[str, Bookmark] = attrs.Factory(dict)
    tags: set[str] = attrs.Factory(set)
    awkward: bool = False


class Index:
    """What some files hold. A run that loses or replaces a file is read again from its start."""

    def __init__(self) -> None:
        self.runs: dict[str, IndexedRun] = {}
        self._decoder = RunDecoder()
        self._reported: set[str] = set()

    def update(self, files: Iterable[EventFile]) -> list[Damage]:
        """Catch up with these files, sorted by run. Return the damage in newly damaged ones."""
        listed = {file.path: file for file in files}
        for name, run in list(self.runs.items()):
            marks = run.bookmarks.items()
            if not all(mark.is_continued_by(listed.get(path)) for path, mark in marks):
                self._forget(name)
        behind: list[Bookmark] = []
        for name, own in by_run(listed.values()).items():
            run = self.runs.get(name) or self.runs.setdefault(name, IndexedRun())
            new = [file for file in own if file.path not in run.bookmarks]
            for file in in_reading_order(new) if new[1:] else new:
                run.bookmarks[file.path] = Bookmark(file)
            for path, mark in run.bookmarks.items():
                run.awkward |= mark.file.identity != listed[path].identity
                mark.file = listed[path]
                if mark.is_behind:
                    behind.append(mark)
        damage: list[Damage] = []
        for frames in read_on(behind, damage):
            self._take_in(frames)
            for stretch in frames.damage:
                self.runs[listed[stretch.file].run].awkward = True
        news = [stretch for stretch in damage if stretch.file not in self._reported]
        self._reported.update(stretch.file for stretch in news)
        return news

    def _take_in(self, frames: Frames) -> None:
        entries = self._decoder.decode(frames)
        codes, pairs = entries.groups()
        rows = np.unique(codes, return_index=True)[1]
        for (file, label), row in zip(pairs, rows.tolist(), strict=True):
            if label.tag is not None and label.is_scalar:
                run = self.runs[frames.files[file].run]
                run.tags.add(label.tag)
                run.awkward |= label.form == "number" and not _is_plain(entries, row)

    def _forget(self, name: str) -> None:
        del self.runs[name]


class TrialIndex(Index):
    """An index of one logdir, which also knows its hparams."""

    def __init__(self) -> None:
        super().__init__()
        self.sessions = Sessions()

    def trials(self) -> Trials:
        """Return the trials. A directory that only describes the sweep is none."""
        hparams = self.sessions.hparams
        idle = {name for name in self.sessions.experiments if not self.runs[name].tags}
        return Trials(self.runs.keys() - (idle - hparams.keys()), hparams)

    def _take_in(self, frames: Frames) -> None:
        super()._take_in(frames)
        self.sessions.add(frames)

    def _forget(self, name: str) -> None:
        super()._forget(name)
        for by_name in attrs.astuple(self.sessions, recurse=False):
            by_name.pop(name, None)


def _is_plain(entries: Entries, row: int) -> bool:
    tensor = entries.summary(row).tensor
    return bool(tensor.dtype == _FLOAT32 and not tensor.tensor_shape.dim)
