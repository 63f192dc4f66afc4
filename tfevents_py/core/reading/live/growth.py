"""Tell when more points can't change what a log means, so that it needn't be judged again.

The rules of `meaning` look at how each curve begins, and at how far the earlier attempts got.
A curve that is well under way, in an attempt that nothing follows, changes neither.
"""

import numpy as np

from tfevents_py.core.arrays import Array
from tfevents_py.core.reading.meaning.verdict import Verdict
from tfevents_py.core.reading.sessions import MARKER

_UNDER_WAY = 3  # points; the rules look no further into a curve's beginning
_LOOK_BACK = 1 << 8, 1 << 14, 1 << 20  # entries, in which to look for those points


class Growth:
    """Remembers a verdict's catalog as it is now, before its files are read on."""

    def __init__(self, verdict: Verdict) -> None:
        self._verdict, self._catalog = verdict, verdict.catalog
        self._sizes, self._ended = self._catalog.sizes.copy(), self._catalog.times[2].copy()
        self._notes = len(self._catalog.note_files)

    def changes_nothing(self) -> bool:
        """Tell whether the verdict holds for what has been read since, all of which stands."""
        catalog = self._catalog
        if len(catalog.sizes) > len(self._sizes) or len(catalog.note_files) > self._notes:
            return False
        gained = catalog.sizes - self._sizes
        files, count = np.flatnonzero(gained), int(gained.sum())
        notes = [note for own in catalog.notes.values() for note in own]
        # Whatever began after a file's last point may have been taken to follow it.
        newest = max([catalog.times[:2].max(initial=0), *(note.time for note in notes)])
        if not (self._ended[files] >= newest).all() or self._verdict.followed & {*files.tolist()}:
            return False
        markers = np.unique([note.step for note in notes if note.kind == MARKER])
        return any(self._are_under_way(files, count + x, markers) for x in _LOOK_BACK)

    def _are_under_way(self, files: Array, count: int, markers: Array) -> bool:
        """Tell whether each new entry goes on from some rising steps, and passes no marker."""
        verdict, catalog = self._verdict, self._catalog
        file, index, label, step = catalog.latest(files, count)
        ends = verdict.file_starts + self._sizes
        last_cut = (
            verdict.starts[verdict.starts.searchsorted(ends - 1, "right") - 1] - verdict.file_starts
        )
        rows = np.flatnonzero(index >= last_cut[file])
        curve = file[rows] * len(catalog.decoder.labels) + label[rows]
        order = curve.argsort(kind="stable")
        rows, curve, step = rows[order], curve[order], step[rows[order]]
        new = np.flatnonzero(index[rows] >= self._sizes[file[rows]])
        if (new < _UNDER_WAY).any():
            return False
        goes_on = (curve[new - _UNDER_WAY] == curve[new]) & (step[new - _UNDER_WAY] > 0)
        for back in range(_UNDER_WAY):
            goes_on &= step[new - back - 1] < step[new - back]
        passed = (
            markers.searchsorted(step[new], "right"),
            markers.searchsorted(step[new - 1], "right"),
        )
        return bool(goes_on.all() and np.array_equal(*passed))
