"""A logdir's trials, as its event files tell of them."""

from collections.abc import Collection
from typing import Self

import attrs

from tfevents_py.core.reading.clocks import Clock
from tfevents_py.core.reading.meaning.directories import Place
from tfevents_py.core.reading.selection import Names
from tfevents_py.core.reading.sessions import Note, decoded
from tfevents_py.core.reading.sessions import Values as Values
from tfevents_py.records import SessionEndInfo


@attrs.define
class Trials:
    """The hparams in each trial's `records`, and each run's place, under the names users see.

    A sweep's root that only describes the sweep has a place, but is no trial.
    """

    records: dict[str, Values] = attrs.Factory(dict)
    places: dict[str, Place] = attrs.Factory(dict)
    moved: dict[str, set[str]] = attrs.Factory(dict)  # the directories of runs like "name~1"
    homes: dict[str, str] = attrs.Factory(dict)  # the directory of a trial like "name~1"
    texts: dict[str, Values] = attrs.Factory(dict)  # the hparams in a trial's texts
    spans: dict[str, Clock] = attrs.Factory(dict)  # when a trial was at work
    ends: dict[str, Note] = attrs.Factory(dict)
    doubts: dict[str, str] = attrs.Factory(dict)  # what the user should know of a trial

    def directories(self, run: str) -> Collection[str]:
        """Return the directories in which a run's points lie."""
        return self.moved.get(run, (run,))

    def among(self, choice: Names) -> tuple[set[str], list[str]]:
        """Return the runs chosen, and the patterns that chose none."""
        # A directory in which a job went on stands for the run that it became part of.
        names = self.runs_by_name()
        chosen, idle = choice.among(names)
        return {names[name] for name in chosen}, idle

    def runs_by_name(self) -> dict[str, str]:
        """Return the run that each name stands for, be it a run's or only a directory's."""
        moved = {name: run for run, names in self.moved.items() for name in names}
        return moved | {run: run for run in self.places}

    def end(self, trial: str) -> SessionEndInfo | None:
        return decoded(self.ends[trial].content) if trial in self.ends else None

    def update(self, other: Self, without: Collection[str] = ()) -> Collection[str]:
        """Take in other trials, but none that lie in the directories `without`. Return the runs."""
        touched = (x for x in other.places if any(y in without for y in other.directories(x)))
        left_out = {other.places[run].trial for run in touched} if without else ()
        places = {run: place for run, place in other.places.items() if place.trial not in left_out}
        self.places |= places
        self.moved.update(item for item in other.moved.items() if item[0] in places)
        for name in ("records", "homes", "texts", "spans", "ends", "doubts"):
            items = getattr(other, name).items()
            getattr(self, name).update(item for item in items if item[0] not in left_out)
        return places
