"""A logdir's rows, grouped into a series for each file and tag, in tbparse's order."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import attrs
import numpy as np
import pandas as pd

from tfevents_py.core.arrays import Array, narrow
from tfevents_py.core.reading import Entries, Found, Label, Logs, PerLabel, Rows
from tfevents_py.core.storage import EventFile
from tfevents_py.core.storage.names import decodable
from tfevents_py.errors import ResumeWarning, warn
from tfevents_py.tbparse.purging import superseded

Test = Callable[[Label], bool]

_ROOM = 64 << 20  # bytes of images and the like to hold; the rest stay in their files
# An axis of length 1, as protobuf spells it in a tensor's shape.
_UNIT_AXIS = b"\x12\x02\x08\x01"


@attrs.frozen(eq=False)
class Series:
    """Series `i` is what `files[i]` holds under `tags[i]`: `rows[bounds[i]:bounds[i + 1]]`."""

    files: Array
    tags: list[str]
    bounds: Array
    rows: Array

    @property
    def counts(self) -> Array:
        return np.diff(self.bounds)

    def within(self, files: range) -> Series:
        """Return the series of some neighbouring files."""
        first, last = self.files.searchsorted([files.start, files.stop])
        bounds = self.bounds[first : last + 1]
        rows = self.rows[bounds[0] : bounds[-1]]
        return Series(self.files[first:last], self.tags[first:last], bounds - bounds[0], rows)


class Log:
    """What some files hold. `paths` lists them as a walk in order of names would meet them."""

    def __init__(self, files: list[EventFile], keep: Test, *, floats: bool = False) -> None:
        """Keep the bytes of some labels: without `floats`, not where a `value` says it all."""
        is_kept, is_number = PerLabel(keep), PerLabel(lambda label: label.form == "number")

        def kept(entries: Entries) -> Array:
            wanted = is_kept(entries.labels, entries.label)
            if not floats and (numbers := wanted & is_number(entries.labels, entries.label)).any():
                has_axis = np.isin(
                    entries.frames.end[entries.record], entries.frames.holding((_UNIT_AXIS,)).end
                )
                wanted &= ~numbers | has_axis | (entries.value == np.floor(entries.value))
            return wanted

        logs, self.rows = Logs(Found(files)), Rows(kept, _ROOM)
        files = logs.gather(self.rows).files
        self.rows.keep = None  # so that a reader can be pickled
        paths = [_path(file) for file in files]
        walk = sorted(range(len(paths)), key=paths.__getitem__)
        self.paths = [paths[file] for file in walk]
        self._names = [file.path for file in files]
        self._places = np.argsort(walk)
        self._stale = superseded(self.rows, logs)
        self._series: dict[Test, Series] = {}
        if lost := np.count_nonzero(self._stale):
            warn(
                ResumeWarning(
                    f"Left out {lost:,} points that a restart superseded, the first of them in "
                    f"{self.path_of(self._stale.argmax())!r}. `collect_events` gives every record."
                )
            )

    def path_of(self, row: int | np.integer) -> str:
        """Return the name by which a message calls a row's file."""
        return self._names[int(self.rows.file[row])]

    def series(self, test: Test) -> Series:
        """Return the series whose labels pass a test: by file, then in the order first seen."""
        if test not in self._series:
            self._series[test] = self._group(test)
        return self._series[test]

    def _group(self, test: Test) -> Series:
        rows = np.flatnonzero(self.rows.where(test))
        tag_of_label, tags = sorted_codes([label.tag or "" for label in self.rows.labels])
        keys = (self._places * len(tags)).take(self.rows.file.take(rows))
        keys += tag_of_label.take(self.rows.label.take(rows))
        codes, keys = pd.factorize(keys)
        files, tag = np.divmod(keys, len(tags))
        if self._stale.any():
            # A series that loses every row still lists its tag.
            fresh = ~self._stale.take(rows)
            rows, codes = rows[fresh], codes[fresh]
        order = files.argsort(kind="stable")
        bounds = np.append(0, np.bincount(codes, minlength=len(keys))[order].cumsum())
        rows = rows.take(narrow(order.argsort()).take(codes).argsort(kind="stable"))
        return Series(files[order], [tags[x] for x in tag[order].tolist()], bounds, rows)


def sorted_codes(keys: Sequence[Any]) -> tuple[Array, list[Any]]:
    """Return each key's place among the distinct keys, and those, sorted."""
    places = {key: place for place, key in enumerate(sorted(set(keys)))}
    return np.array([places[key] for key in keys], np.int64), list(places)


def _path(file: EventFile) -> tuple[str, ...]:
    name = decodable(file.name)
    return (name,) if file.run == "." else (*file.run.split("/"), name)
