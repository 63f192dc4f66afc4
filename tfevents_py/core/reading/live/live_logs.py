"""A logdir that is still being written."""

from collections import defaultdict
from collections.abc import Callable, Iterator

import attrs
import numpy as np

from tfevents_py.core.format.bulk.decode import Entries
from tfevents_py.core.reading.catalog import Catalog, Gatherer
from tfevents_py.core.reading.garbage import collecting_seldom
from tfevents_py.core.reading.listing import Found
from tfevents_py.core.reading.live.addresses import Addresses
from tfevents_py.core.reading.live.following import Bookmark, Follower
from tfevents_py.core.reading.live.growth import Growth
from tfevents_py.core.reading.logs import Logs
from tfevents_py.core.reading.meaning.verdict import Resume
from tfevents_py.core.reading.parts import MAX_PART
from tfevents_py.core.reading.sources.names import HParamsFrom
from tfevents_py.core.reading.windows import Progress, Window, windows
from tfevents_py.errors import OnDamage, warn


class _Held(list[Entries]):
    add = list.append


class LiveLogs(Logs):
    """`Logs` that `refresh` brings up to date, reading only what is new.

    It chooses every run, since what a user wants may not be there yet. `revision` rises with each
    refresh that may have changed the runs, the trials or the meaning of earlier entries.
    """

    def __init__(
        self,
        *,
        resume: Resume = "latest",
        hparams_from: HParamsFrom = None,
        on_damage: OnDamage = "warn",
        report: Callable[[str], None] = warn,
    ) -> None:
        super().__init__(Found([]), resume=resume, hparams_from=hparams_from, on_damage=on_damage)
        self._follower = Follower(report)
        self.catalog = Catalog(self._follower.decoder)
        self._numbers: dict[Bookmark, int] = {}
        self._listed: object = [], []
        self.revision = 0
        self._marks: list[Bookmark] = []  # by number
        self.addresses = Addresses(self.catalog, self._marks)
        self._given = defaultdict[int, Progress](Progress)  # how far `news` has come

    @collecting_seldom()
    def refresh(self, found: Found, *gatherers: Gatherer) -> list[Bookmark]:
        """Catch up with the files that there are now. Return the bookmarks that have moved."""
        catalog, follower = self.catalog, self._follower
        marks = follower.bookmarks(found.events)
        behind, listed = follower.behind(marks), [(mark, mark.file.run) for mark in marks]
        configs = [(x.path, x.size, x.modified) for x in found.configs]
        if not behind and (listed, configs) == self._listed:
            return []
        names = ("verdict", "trials", "description", "chosen_runs")
        known = {name: vars(self).pop(name) for name in names if name in vars(self)}
        is_same_listing = "verdict" in known and (listed, configs) == self._listed
        growth = Growth(known["verdict"]) if is_same_listing else None
        self.revision += 1
        new = [mark for mark in behind if mark not in self._numbers]
        self._numbers |= {mark: number for number, mark in enumerate(new, len(catalog.files))}
        self._marks += new
        catalog.enrol([mark.file for mark in new])
        catalog.runs = {}
        for mark in marks:
            catalog.files[self._numbers[mark]] = mark.file
            catalog.runs.setdefault(mark.file.run, []).append(self._numbers[mark])
        self._listed, earlier = (listed, configs), self._around
        self._take(found)
        self._around.go_on_from(earlier)

        numbers = np.array([self._numbers[mark] for mark in behind], np.int64)
        for entries in follower.follow(behind, catalog.damage):
            catalog.add(entries, numbers)
            self.addresses.add(entries, numbers)
            for gatherer in gatherers:
                gatherer.add(entries)
        for own in catalog.runs.values():
            own.sort(key=catalog.times[0].__getitem__)
        if growth and growth.changes_nothing():
            vars(self).update(known, verdict=known["verdict"].grown())
            self.revision -= 1
        catalog.damage[:] = dict.fromkeys(catalog.damage)  # A read that failed is tried again.
        self.report(catalog.damage)
        return behind

    def forget_missing(self) -> None:
        """Have the files that the last refresh lacked be read anew, if they come back."""
        self._follower.forget_all_but(self.files)

    def news(self, found: Found) -> Iterator[Window]:
        """Refresh, and yield what hasn't been given before. Much of it is read twice, not held."""
        is_small = sum(x.size for x in found.events) - sum(x.size for x in self.files) <= MAX_PART
        held = _Held() if is_small and not self._not_given() else None
        moved = self.refresh(found, *[] if held is None else [held])
        if held:
            numbers = [self._numbers[mark] for mark in moved]
            yield from windows(self.verdict, numbers, self.chosen_runs, self._given, held)
            for number, mark in zip(numbers, moved, strict=True):
                self._given[number].cursor = attrs.evolve(mark.cursor)
        elif numbers := self._not_given():
            yield from self.windows(numbers, self._given)

    def _not_given(self) -> list[int]:
        sizes, runs = self.catalog.sizes.tolist(), self.catalog.runs.values()
        return [file for own in runs for file in own if self._given[file].entries < sizes[file]]
