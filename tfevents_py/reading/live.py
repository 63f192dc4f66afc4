"""A logdir that is still being written."""

from collections.abc import Callable, Sequence

import numpy as np

from tfevents_py.errors import warn
from tfevents_py.reading.catalog import Catalog, Gatherer
from tfevents_py.reading.following import Bookmark, Follower
from tfevents_py.reading.logs import Logs
from tfevents_py.reading.origins import by_run
from tfevents_py.storage import EventFile


class LiveLogs(Logs):
    """`Logs` that `refresh` brings up to date, reading only what is new.

    It chooses every run, since what a user wants may not be there yet.
    """

    def __init__(
        self,
        *,
        resume: str = "latest",
        on_damage: str = "warn",
        report: Callable[[str], None] = warn,
    ) -> None:
        super().__init__([], resume=resume, on_damage=on_damage)
        self._follower = Follower(report)
        self.catalog = Catalog(self._follower.decoder)
        self._numbers: dict[Bookmark, int] = {}

    def refresh(self, files: Sequence[EventFile], *gatherers: Gatherer) -> None:
        """Catch up with the files that there are now."""
        catalog, follower = self.catalog, self._follower
        marks = follower.bookmarks(files)
        behind = follower.behind(marks)
        listed = [(mark, mark.file.run) for mark in marks]
        if not behind and listed == vars(self).get("_listed"):
            return
        for name in ("verdict", "trials", "chosen_runs"):
            vars(self).pop(name, None)
        new = [mark for mark in behind if mark not in self._numbers]
        self._numbers |= {mark: number for number, mark in enumerate(new, len(catalog.files))}
        catalog.enrol([mark.file for mark in new])
        catalog.runs = {}
        for mark in marks:
            catalog.files[self._numbers[mark]] = mark.file
            catalog.runs.setdefault(mark.file.run, []).append(self._numbers[mark])
        self._listed, self.files = listed, list(files)
        self.runs = self._known = self._reported = by_run(files)

        numbers = np.array([self._numbers[mark] for mark in behind], np.int64)
        for entries in follower.follow(behind, catalog.damage):
            catalog.add(entries, numbers)
            for gatherer in gatherers:
                gatherer.add(entries)
        for own in catalog.runs.values():
            own.sort(key=catalog.times[0].__getitem__)
        catalog.damage[:] = dict.fromkeys(catalog.damage)  # A read that failed is tried again.
        self.report(catalog.damage)
