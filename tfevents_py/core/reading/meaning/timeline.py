"""The order in which things were logged, and their steps."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from tfevents_py.core.arrays import NEVER, Array, narrow
from tfevents_py.core.reading.catalog import Catalog
from tfevents_py.core.reading.origins import Origin, read_origins
from tfevents_py.core.reading.stream import RunDecoder, stream


class Timeline:
    """A catalog's entries, numbered file after file. The file `n` starts at `starts[n]`."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog, self.labels = catalog, catalog.decoder.labels
        self.starts: list[int] = [0, *catalog.sizes.cumsum().tolist()]
        self.times: list[list[float]] = np.nan_to_num(catalog.times, neginf=0.0).T.tolist()
        self._wall_times: dict[int, Array] = {}

    @cached_property
    def _columns(self) -> tuple[Array, Array]:
        return self.catalog.columns()

    @cached_property
    def label(self) -> Array:
        return self._columns[0]

    @cached_property
    def step(self) -> Array:
        return self._columns[1]

    @cached_property
    def series(self) -> Array:
        """For each entry a number for its tag and kind, or 0 if it is no point."""
        numbers: dict[object, int] = {None: 0}
        keys = ((x.tag, x.kind.name) if x.is_point else None for x in self.labels)
        by_label = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)
        return narrow(by_label)[self.label]

    @cached_property
    def _contents(self) -> bytes:
        # As bytes, since `find` stops at the first hit and costs almost nothing to call.
        codes = np.array([x.is_scalar + x.is_point for x in self.labels], np.uint8)
        return bytes(codes[self.label].data)

    @cached_property
    def starts_at_once(self) -> bool:
        """Whether each series that goes past step 1 also has it, so that none begins midway."""
        step, sizes, width = self.step, self.catalog.sizes, len(self.labels)
        if step.min(initial=0) < 0 or len(sizes) * width > 8 * len(step):
            return False
        keys = (np.arange(len(sizes)) * width).repeat(sizes) + self.label
        has_step_one = np.zeros(len(sizes) * width, bool)
        has_step_one[keys[step == 1]] = True
        return bool((has_step_one[keys] | (step <= 1)).all())

    @cached_property
    def begins_alike(self) -> bool:
        """Whether a tag has the same two lowest steps in each file, so that none begins midway."""
        sizes, width = self.catalog.sizes, len(self.labels)
        if len(sizes) * width > 8 * len(self.step):
            return False
        keys, step = (np.arange(len(sizes)) * width).repeat(sizes) + self.label, self.step
        for _ in range(2):
            lowest = np.full(len(sizes) * width, NEVER)
            np.minimum.at(lowest, keys, step.astype(np.int64))
            table = lowest.reshape(-1, width)
            if ((table != NEVER) & (table != table.min(axis=0))).any():
                return False
            keys, step = keys[later := step > lowest[keys]], step[later]
        return True

    def has_scalars(self, start: int, stop: int) -> bool:
        return self._contents.find(2, start, stop) >= 0

    def has_media(self, start: int, stop: int) -> bool:
        return self._contents.find(1, start, stop) >= 0

    def learn_origins(self, files: Iterable[int]) -> None:
        """Look up who wrote some files, all at once."""
        catalog = self.catalog
        unknown = [x for x in files if x not in catalog.origins and catalog.sizes[x]]
        found = read_origins([catalog.files[number] for number in unknown])
        catalog.origins |= {number: found[catalog.files[number]] for number in unknown}

    def origin(self, number: int) -> Origin:
        file, (begun, second, _) = self.catalog.files[number], self.times[number]
        origin = self.catalog.origins.get(number) or Origin(begun, file.path)
        if file.name.endswith(".v2") and begun.is_integer() and second > begun:
            # TensorFlow 2 and R round this time down, so that a rerun would seem to overlap.
            return origin._replace(begun=min(second, begun + 1))
        return origin

    def wall_times(self, number: int) -> Array:
        """Return the time of each of a file's entries. So few are needed that it is read again."""
        if number not in self._wall_times:
            windows = stream([self.catalog.files[number]], [], RunDecoder())
            times = np.concatenate([np.zeros(0), *(entries.wall_time for entries in windows)])
            self._wall_times[number] = np.resize(times, self.catalog.sizes[number])
        return self._wall_times[number]
