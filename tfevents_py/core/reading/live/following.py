"""Follow files as they grow, giving each record once."""

from collections.abc import Callable, Hashable, Iterator, Sequence

import attrs

from tfevents_py.core.format.bulk.decode import Entries
from tfevents_py.core.format.bulk.salvage import Cursor
from tfevents_py.core.format.bulk.scan import Frames
from tfevents_py.core.reading.origins import in_reading_order
from tfevents_py.core.reading.stream import RunDecoder, stream
from tfevents_py.core.storage import EventFile
from tfevents_py.errors import StoreError, warn
from tfevents_py.records import Damage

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


class Follower:
    """Keeps a bookmark in each of some files. A file that hasn't changed is not opened."""

    def __init__(self, report: Callable[[str], None] = warn) -> None:
        self.decoder = RunDecoder()
        self._marks: dict[str, Bookmark] = {}
        self._report = report

    def bookmarks(self, files: Sequence[EventFile]) -> list[Bookmark]:
        """Return the bookmark of each file, as they are listed now. A replaced one gets a new."""
        paths = {file.path for file in files}
        gone = {mark.file.identity: mark for path, mark in self._marks.items() if path not in paths}
        for file in files:
            self._marks[file.path] = mark = self._bookmark(file, gone)
            mark.file = file
        return [self._marks[file.path] for file in files]

    def forget_all_but(self, files: Sequence[EventFile]) -> None:
        """Drop the bookmarks of all other files. One that comes back is read from its start."""
        self._marks = {file.path: self._marks[file.path] for file in files}

    def behind(self, marks: Sequence[Bookmark]) -> list[Bookmark]:
        """Return the bookmarks with more to read, in reading order."""
        files, _ = in_reading_order(mark.file for mark in marks if mark.is_behind)
        return [self._marks[file.path] for file in files]

    def follow(self, marks: Sequence[Bookmark], damage: list[Damage]) -> Iterator[Entries]:
        """Yield the entries after each bookmark. An unfinished last record is left for later."""
        files, cursors = [mark.file for mark in marks], [mark.cursor for mark in marks]
        unread = set()
        for entries in stream(files, damage, self.decoder, cursors):
            frames = entries.frames
            if not frames.pieces:
                unread |= {stretch.file for stretch in frames.damage}
            bounds = frames.begin.searchsorted([0, *(x.stop for x in frames.pieces)]).tolist()
            for piece, first, stop in zip(frames.pieces, bounds, bounds[1:], strict=False):
                if first < stop:
                    mark, shift = marks[piece.file], piece.offset - piece.start
                    mark.first = mark.first or _sample(frames, first, shift)
                    mark.last = _sample(frames, stop - 1, shift)
            yield entries
        for mark in marks:
            if mark.file.path not in unread:  # A read that failed is tried again.
                mark.read = _version(mark.file)

    def _bookmark(self, file: EventFile, gone: dict[Hashable, Bookmark]) -> Bookmark:
        if (mark := self._marks.get(file.path)) is None:
            moved = gone.pop(file.identity, None)
            is_moved = moved and moved.is_continued_by(file)
            return self._marks.pop(moved.file.path) if moved and is_moved else Bookmark(file)
        if _version(file) == mark.read or mark.is_continued_by(file):
            return mark
        if file.size < mark.cursor.offset and _holds(file, mark.first):
            if mark.file.size >= mark.cursor.offset:
                self._report(
                    f"{file.path!r} has become shorter. It is read on once it has grown back."
                )
            return mark
        self._report(
            f"{file.path!r} was replaced by a different file, which is read from its start."
        )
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
