"""A logdir's trials, and the choice among them by their hparams."""

from collections.abc import Callable, Collection, Hashable, Mapping
from typing import Any, Self, TypeAlias

import attrs

from tfevents_py.core.reading.meaning.directories import Place
from tfevents_py.core.reading.selection import Names, nearest
from tfevents_py.core.reading.sessions import Note, decoded
from tfevents_py.core.reading.sessions import Values as Values
from tfevents_py.core.storage.files import sorted_names
from tfevents_py.errors import IncompatibleTypeError, SelectionError
from tfevents_py.records import SessionEndInfo
from tfevents_py.records.base import identity
from tfevents_py.records.config import flatten

Where: TypeAlias = "Mapping[str, Any] | Callable[[Values], object] | None"


@attrs.define
class Trials:
    """The `hparams` of each trial, and the place of each run, under the names that users see.

    A sweep's root that only describes the sweep has a place, but is no trial.
    """

    hparams: dict[str, Values] = attrs.Factory(dict)
    places: dict[str, Place] = attrs.Factory(dict)
    moved: dict[str, set[str]] = attrs.Factory(dict)  # the directories of runs like "name~1"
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
        for name in ("hparams", "ends", "doubts"):
            items = getattr(other, name).items()
            getattr(self, name).update(item for item in items if item[0] not in left_out)
        return places

    def matching(self, where: Where) -> list[str]:
        """Return the trials whose hparams satisfy `where`, by name. Matching none is an error."""
        if where is None:
            return sorted_names(self.hparams)
        test = predicate(where)
        if chosen := [trial for trial, values in self.hparams.items() if test(values)]:
            return sorted_names(chosen)
        raise SelectionError(f"`where` matches no trial. {self._explain(where)}".rstrip())

    def _explain(self, where: Where) -> str:
        names = {name for values in self.hparams.values() for name in values}
        if not isinstance(where, Mapping):
            return f"The hparams are {', '.join(sorted(names)[:20])}." if names else ""
        hints = []
        for name in flatten([where]):
            if name not in names:
                return f"No trial has the hparam {name!r}. {nearest([name], names)}"
            seen = dict.fromkeys(repr(each[name]) for each in self.hparams.values() if name in each)
            hints.append(f"`{name}` takes {', '.join(list(seen)[:8])}{', ...' * (len(seen) > 8)}.")
        return " ".join(hints)


def predicate(where: Where) -> Callable[[Values], bool]:
    """Turn `where` into a test. A trial that lacks an hparam which it needs doesn't match."""
    if isinstance(where, Mapping) or where is None:
        wanted: dict[str, Hashable] = {k: identity(x) for k, x in flatten([where or {}]).items()}
        return lambda values: all(k in values and identity(values[k]) == wanted[k] for k in wanted)
    if not callable(where):
        raise IncompatibleTypeError(
            f"`where` must be a mapping such as {{'lr': 0.1}}, or a function, not {where!r}."
        )

    def test(values: Values) -> bool:
        try:
            return bool(where(dict(values)))
        except KeyError:
            return False

    return test
