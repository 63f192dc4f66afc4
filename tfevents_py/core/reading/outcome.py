"""What reading a part of a logdir gives. It can be sent between processes, and added up."""

from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple, Self

import attrs

from tfevents_py.core.format.bulk.labels import Label
from tfevents_py.core.reading.catalog import gather
from tfevents_py.core.reading.meaning.trials import Trials
from tfevents_py.core.reading.meaning.verdict import Resume, Verdict
from tfevents_py.core.reading.points import Points
from tfevents_py.core.reading.scalars import Scalars
from tfevents_py.core.reading.selection import Metrics, Steps
from tfevents_py.core.reading.sessions import Sessions
from tfevents_py.core.reading.surroundings import Surroundings
from tfevents_py.core.storage import EventFile
from tfevents_py.records import Damage

# Turns whole trials' points into results. Each key is a run, or starts with one.
Reduce = Callable[[Points, Trials], dict[Any, Any]]


class Task(NamedTuple):
    resume: Resume
    around: Surroundings
    reduce: Reduce | None = None
    tags: Metrics | None = None
    steps: Steps | None = None


@attrs.define
class Outcome:
    damage: list[Damage] = attrs.Factory(list)
    sessions: Sessions = attrs.Factory(Sessions)
    grouped: dict[str, str] = attrs.Factory(dict)  # as in `Directories`
    trials: Trials = attrs.Factory(Trials)
    results: dict[Any, Any] = attrs.Factory(dict)
    superseded: dict[tuple[str, str], int] = attrs.Factory(dict)
    labels: dict[str, Collection[Label]] = attrs.Factory(dict)  # by directory

    def update(self, other: Self, without: Collection[str] = ()) -> None:
        """Take in another part, less what concerns the directories `without`."""
        self.damage += other.damage
        self.sessions.update(other.sessions)
        self.grouped |= other.grouped
        self.labels |= other.labels
        kept = self.trials.update(other.trials, without)
        for own, more in ((self.results, other.results), (self.superseded, other.superseded)):
            own.update(x for x in more.items() if (x[0] if type(x[0]) is str else x[0][0]) in kept)


def added(
    outcomes: Iterable[Outcome], total: Outcome | None = None, without: Collection[str] = ()
) -> Outcome:
    total = total or Outcome()
    for outcome in outcomes:
        total.update(outcome, without)
    return total


def read_part(task: Task, files: list[EventFile]) -> Outcome:
    """Read some runs as if they were all that there is."""
    scalars = Scalars(task.tags, task.steps)
    catalog = gather(files, scalars) if task.reduce else gather(files)
    verdict = Verdict(catalog, task.resume, task.around)
    outcome = Outcome(catalog.damage, verdict.sessions, verdict.directories.grouped, verdict.trials)
    if task.reduce:
        outcome.results = task.reduce(scalars.finish(verdict), verdict.trials)
        outcome.superseded = scalars.superseded
    if task.tags and task.tags.patterns is not None:
        outcome.labels = {run: list(catalog.tags(run)) for run in catalog.runs}
    return outcome


def read_sessions(files: list[EventFile]) -> Outcome:
    catalog = gather(files, only_hparams=True)
    return Outcome(catalog.damage, catalog.sessions())
