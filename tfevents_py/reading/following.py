"""Follow a logdir as it grows, giving each record once."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

import attrs
import numpy as np

from tfevents_py.errors import LogdirNotFoundError, StoreError, warn
from tfevents_py.format.bulk.salvage import Cursor
from tfevents_py.format.bulk.scan import Frames
from tfevents_py.reading.files import in_reading_order
from tfevents_py.reading.stream import windows
from tfevents_py.records import Damage
from tfevents_py.storage import EventFile, Location, find_files

_SAMPLE_SIZE = 64


@attrs.define
class _Followed:
    """How far a file is read, and samples by which to know it again: (offset, bytes)."""

    cursor: Cursor = attrs.Factory(Cursor)
    identity: Hashable = None
    seen: tuple[Hashable, int, float] | None = None
    first: tuple[int, bytes] | None = None
    last: tuple[int, bytes] | None = None


class Follower:
    """Remembers each file's place between polls. A file that hasn't changed is not opened."""

    def __init__(self, logdir: Location) -> None:
        self._logdir = logdir
        self._files: dict[str, _Followed] = {}

    def poll(self, damage: list[Damage]) -> Iterator[Frames]:
        """Yield the records that are new."""
        try:
            files = find_files(self._logdir)
        except LogdirNotFoundError:
            return  # It was there at first, and its writer will make it again.
        paths = {file.path for file in files}
        gone = {each.identity: path for path, each in self._files.items() if path not in paths}
        changed = [file for file in files if self._has_news(file, gone)]
        changed = list(in_reading_order(changed))
        followed = [self._files[file.path] for file in changed]
        for frames in windows(changed, damage, [each.cursor for each in followed]):
            _take_samples(frames, followed)
            yield frames
        for file, each in zip(changed, followed, strict=True):
            each.seen = _version(file)

    def _has_news(self, file: EventFile, gone: dict[Hashable, str]) -> bool:
        followed = self._files.get(file.path)
        if followed and followed.seen == _version(file):
            return False
        if followed is None:
            old_path = gone.pop(file.identity, None)
            moved = old_path and _holds(file, self._files[old_path].last)
            followed = self._files.pop(old_path) if old_path and moved else _Followed()
        elif file.size < followed.cursor.offset and _holds(file, followed.first):
            if not followed.seen or followed.seen[1] >= followed.cursor.offset:
                warn(f"{file.path!r} has become shorter. It is read on once it has grown back.")
        elif file.size < followed.cursor.offset or not _holds(file, followed.last):
            warn(f"{file.path!r} was replaced by a different file, which is read from its start.")
            followed = _Followed()
        followed.identity = file.identity
        self._files[file.path] = followed
        return True


def _version(file: EventFile) -> tuple[Hashable, int, float]:
    return file.identity, file.size, file.modified


def _holds(file: EventFile, sample: tuple[int, bytes] | None) -> bool:
    try:
        return sample is None or file.read(sample[0], len(sample[1])) == sample[1]
    except StoreError:
        raise
    except OSError:
        return True  # Reading it will report this.


def _take_samples(frames: Frames, followed: list[_Followed]) -> None:
    for piece in frames.pieces:
        first, stop = np.searchsorted(frames.begin, [piece.start, piece.stop]).tolist()
        if first < stop:
            samples = []
            for record in (first, stop - 1):
                begin = int(frames.begin[record])
                end = min(int(frames.end[record]), begin + _SAMPLE_SIZE)
                samples.append(
                    (piece.offset + begin - piece.start, bytes(frames.buffer[begin:end]))
                )
            each = followed[piece.file]
            each.first, each.last = each.first or samples[0], samples[1]
