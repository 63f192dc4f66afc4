"""Follow files as they grow, giving each record once."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence

import attrs

from tfevents_py.errors import LogdirNotFoundError, StoreError, warn
from tfevents_py.format.bulk.salvage import Cursor
from tfevents_py.format.bulk.scan import Frames
from tfevents_py.reading.files import in_reading_order
from tfevents_py.reading.stream import windows
from tfevents_py.records import Damage
from tfevents_py.storage import EventFile, Location, find_files

_Sample = tuple[int, bytes]  # some bytes of a file, after their offset
_SAMPLE_SIZE = 64


@attrs.define(eq=False)
class Bookmark:
    """How far a file has been read, with samples of its first and last record to know it by."""

    file: EventFile
    cursor: Cursor = attrs.Factory(Cursor)
    read: tuple[Hashable, int, float] | None = None  # the file's version when it was last read
    first: _Sample | None = None
    last: _Sample | None = None

    @property
    def is_behind(self) -> bool:
        return self.read != _version(self.file)

    def is_continued_by(self, file: EventFile | None) -> bool:
        """Tell the same log, perhaps grown, from another one."""
        if file is None or file.size < self.cursor.offset:
            return False
        return _version(file) == self.read or _holds(file, self.last)


def read_on(bookmarks: Sequence[Bookmark], damage: list[Damage]) -> Iterator[Frames]:
    """Yield the records after each bookmark. An unfinished last one is left for later."""
    files, cursors = [mark.file for mark in bookmarks], [mark.cursor for mark in bookmarks]
    unread = set()
    for frames in windows(files, damage, cursors):
        if not frames.pieces:
            unread |= {stretch.file for stretch in frames.damage}
        bounds = frames.begin.searchsorted([0, *(piece.stop for piece in frames.pieces)]).tolist()
        for piece, first, stop in zip(frames.pieces, bounds, bounds[1:], strict=False):
            if first < stop:
                mark, shift = bookmarks[piece.file], piece.offset - piece.start
                mark.first = mark.first or _sample(frames, first, shift)
                mark.last = _sample(frames, stop - 1, shift)
        yield frames
    for mark in bookmarks:
        if mark.file.path not in unread:  # A read that failed is tried again.
            mark.read = _version(mark.file)


class Follower:
    """Keeps a bookmark in each file of a logdir. A file that hasn't changed is not opened."""

    def __init__(self, logdir: Location) -> None:
        self._logdir = logdir
        self._marks: dict[str, Bookmark] = {}

    def poll(self, damage: list[Damage]) -> Iterator[Frames]:
        """Yield the records that are new."""
        try:
            files = find_files(self._logdir)
        except LogdirNotFoundError:
            return  # It was there at first, and its writer will make it again.
        paths = {file.path for file in files}
        gone = {mark.file.identity: mark for path, mark in self._marks.items() if path not in paths}
        for file in files:
            self._marks[file.path] = mark = self._bookmark(file, gone)
            mark.file = file
        behind = in_reading_order(file for file in files if self._marks[file.path].is_behind)
        yield from read_on([self._marks[file.path] for file in behind], damage)

    def _bookmark(self, file: EventFile, gone: dict[Hashable, Bookmark]) -> Bookmark:
        if (mark := self._marks.get(file.path)) is None:
            moved = gone.pop(file.identity, None)
            is_moved = moved and moved.is_continued_by(file)
            return self._marks.pop(moved.file.path) if moved and is_moved else Bookmark(file)
        if _version(file) == mark.read or mark.is_continued_by(file):
            return mark
        if file.size < mark.cursor.offset and _holds(file, mark.first):
            if mark.file.size >= mark.cursor.offset:
                warn(f"{file.path!r} has become shorter. It is read on once it has grown back.")
            return mark
        warn(f"{file.path!r} was replaced by a different file, which is read from its start.")
        return Bookmark(file)


def _version(file: EventFile) -> tuple[Hashable, int, float]:
    return file.identity, file.size, file.modified


def _sample(frames: Frames, record: int, shift: int) -> _Sample:
    begin = frames.begin.item(record)
    end = min(frames.end.item(record), begin + _SAMPLE_SIZE)
    return begin + shift, bytes(frames.buffer[begin:end])


def _holds(file: EventFile, sample: _Sample | None) -> bool:
    """Tell whether a file agrees with a sample, as far as it reaches."""
    try:
        return sample is None or sample[1].startswith(file.read(sample[0], len(sample[1])))
    except StoreError:
        raise
    except OSError:
        return True  # Reading it will report this.
