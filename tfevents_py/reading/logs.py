"""The front door: a logdir, listed once, and understood in one way by every tool."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from functools import cached_property, partial
from itertools import chain
from typing import Any, TypeVar

import attrs

from tfevents_py.errors import ResumeWarning, SelectionError, check_choice, warn
from tfevents_py.format.bulk.decode import Entries
from tfevents_py.format.bulk.labels import Label
from tfevents_py.reading.catalog import Catalog, Gatherer, gather
from tfevents_py.reading.garbage import collecting_seldom
from tfevents_py.reading.meaning.directories import (
    Directories,
    Place,
    conflict,
    home,
    parent,
    runs_above,
)
from tfevents_py.reading.meaning.trials import Trials, Where, predicate
from tfevents_py.reading.meaning.verdict import Verdict
from tfevents_py.reading.origins import by_run, in_reading_order
from tfevents_py.reading.outcome import Outcome, Reduce, Task, read_part, read_sessions
from tfevents_py.reading.parts import MAX_PART, check_executor, map_parts
from tfevents_py.reading.points import Points
from tfevents_py.reading.scalars import Scalars
from tfevents_py.reading.selection import Metrics, Names, Patterns, Series, StepRange, Steps
from tfevents_py.reading.sessions import Sessions
from tfevents_py.reading.stream import RunDecoder, report_damage, stream
from tfevents_py.reading.windows import Progress, Window, windows
from tfevents_py.records import Damage
from tfevents_py.storage import EventFile, Location, find_files
from tfevents_py.storage.files import sorted_names

R = TypeVar("R")
_HEAD = 1 << 16  # bytes of a file, in which to look for hparams that tie it to a chosen run


class Logs:
    """A logdir under the options that every reader takes. Each problem is reported once.

    Nothing is read until it is asked for. `sessions` and `trials` read as little as they can.
    `scalars` and `reduce` make one pass, in parts if there is an `executor`. `gather` makes one
    in this process and keeps its `catalog`, after which `windows` can go over the entries again.
    """

    @collecting_seldom()
    def __init__(
        self,
        logdir: "Location | list[EventFile]",
        *,
        runs: Patterns = None,
        where: Where = None,
        resume: str = "latest",
        on_damage: str = "warn",
        executor: Executor | None = None,
    ) -> None:
        self._choice, self._where, self._executor = Names(runs, "runs"), where, executor
        self._resume = check_choice(resume, ("latest", "all", "split"), "resume")
        self._on_damage = on_damage
        report_damage([], on_damage)  # Bad options are refused before the long read.
        predicate(where)
        check_executor(executor)
        self.is_whole = runs is None and where is None  # whether every run is chosen
        self._told: set[str] = set()
        self.files = logdir if isinstance(logdir, list) else find_files(logdir)
        self.runs = self._known = by_run(self.files)  # the files of each directory that is read
        self._reported: Collection[str] = self.runs
        if self._choice.patterns is not None:
            self._narrow()

    @classmethod
    @collecting_seldom()
    def raw(cls, logdir: Location, *, runs: Patterns, **options: Any) -> "Logs":
        """Open a logdir for what lies in each directory, whatever it means."""
        files = by_run(find_files(logdir))
        chosen = Names(runs, "runs").choose(files)
        return cls(
            [x for run in files if run in chosen for x in files[run]], resume="all", **options
        )

    @cached_property
    @collecting_seldom()
    def sessions(self) -> Sessions:
        """The hparams records as they lie in each directory."""
        total = _added(self.map(read_sessions))
        self.report(total.damage)
        return total.sessions

    @cached_property
    @collecting_seldom()
    def trials(self) -> Trials:
        """All the trials. Only directories whose hparams records leave a doubt are read whole."""
        if "verdict" in vars(self):
            trials = self.verdict.trials
            self.report(self.catalog.damage)  # Some hparams are decoded only now.
            return trials
        sessions, possible = self.sessions, runs_above(self.runs, self.sessions.hparams, self.runs)
        found = Directories(self.runs, sessions.hparams, possible)
        units = []
        for runs in found.related():
            starts = [note.values for run in runs for note in sessions.starts.get(run, ())]
            is_clear = self._resume != "split" and len({found.places[x].trial for x in runs}) == 1
            is_clear &= all(
                not conflict(starts[0], x) and x.keys() == starts[0].keys() for x in starts[1:]
            )
            is_clear &= not starts or len(starts) >= max(len(self.runs[run]) for run in runs)
            is_clear &= not any(x in possible or x in found.adopted for x in runs)
            if not is_clear or not (starts or sessions.experiments.keys().isdisjoint(runs)):
                units.append(runs)
        clear = Outcome(trials=Trials(found.hparams, found.places))
        if not units:
            return clear.trials
        total = _added([clear], without={run for runs in units for run in runs})
        return _added(self.map(partial(read_part, self._task()), units), total).trials

    @cached_property
    def catalog(self) -> Catalog:
        return self.gather()

    @cached_property
    @collecting_seldom()
    def verdict(self) -> Verdict:
        return Verdict(self.catalog, self._resume, self._known)

    @cached_property
    def chosen_runs(self) -> set[str]:
        """The runs that `runs` and `where` choose, under the names that users see."""
        trials = self.trials
        chosen, idle = trials.among(self._choice)
        self._choice.complain(idle, {*trials.places, *self._known}, is_error=not chosen)
        if self._where is not None:
            matching = set(trials.matching(self._where))
            if not (chosen := {run for run in chosen if trials.places[run].trial in matching}):
                raise SelectionError("`where` matches none of the trials that `runs` chose.")
        for trial, doubt in trials.doubts.items():
            if doubt not in self._told and any(trials.places[run].trial == trial for run in chosen):
                self._told.add(doubt)
                warn(ResumeWarning(doubt))
        return chosen

    def chosen_trials(self) -> list[str]:
        """Return the trials that have a chosen run, by name."""
        names = {self.trials.places[run].trial for run in self.chosen_runs}
        return sorted_names(names & self.trials.hparams.keys())

    @collecting_seldom()
    def gather(self, *gatherers: Gatherer) -> Catalog:
        """Read everything once, for the catalog and any gatherers."""
        self.catalog = gather(self.files, *gatherers)
        self.report(self.catalog.damage)
        return self.catalog

    def stream(self, damage: list[Damage]) -> Iterator[Entries]:
        """Yield every entry as it is, and note any damage for the caller to report."""
        return stream(in_reading_order(self.files)[0], damage, RunDecoder())

    def map(
        self, read: Callable[[list[EventFile]], R], units: Iterable[Iterable[str]] | None = None
    ) -> Iterator[R]:
        """Apply `read` to parts of the files, never parting the runs of a unit."""
        if units is None:
            homes: dict[str, list[str]] = {}
            for run in self.runs:
                homes.setdefault(home(run), []).append(run)
            units = homes.values()
        files = ([file for run in unit for file in self.runs[run]] for unit in units)
        return map_parts(read, files, self._executor)

    @collecting_seldom()
    def scalars(self, tags: Patterns = None, steps: StepRange = None) -> Points:
        """Return the chosen points."""
        choice = Metrics(tags, "tags", self.runs)
        if self._executor or self._where is not None:
            parts = self.reduce(_by_run, choice, Steps(steps))
            points = Points.concatenate([parts[run] for run in sorted_names(parts)])
        else:
            points = self._gather_scalars(choice, Steps(steps))
        if tags is not None or not self.is_whole:
            points = points.keep(list(map(self.is_chosen, points.runs, points.tags)))
        if steps is not None and not len(points.step):
            warn(f"`steps` matches nothing: no point has a step in {steps}.")
        return points

    @collecting_seldom()
    def reduce(self, reduce: Reduce, tags: Metrics, steps: Steps) -> dict[Any, Any]:
        """Reduce whole trials, a part at a time. `is_chosen` then tells which results count."""
        if self._where is not None:
            return self.reduce_together(
                lambda: (reduce, [[x] for x in self.chosen_runs]), tags, steps
            )
        read = partial(read_part, self._task(reduce, tags, steps))
        total, *others = outcomes = list(self.map(read))
        if others:
            # Only now is it known which runs belong together. Those parted are read again.
            parted = self._parted(outcomes)
            total = _added(outcomes, without={run for runs in parted for run in runs})
            total = _added(self.map(read, parted), total=total) if parted else total
        self.trials = total.trials
        return self._results(total, tags)

    @collecting_seldom()
    def reduce_together(
        self, plan: Callable[[], tuple[Reduce, list[list[str]]]], tags: Metrics, steps: Steps
    ) -> dict[Any, Any]:
        """Do as `reduce`. Once `trials` are known, `plan` says how, and which runs not to part."""
        if self._executor is None and sum(file.size for file in self.files) <= MAX_PART:
            points = self._gather_scalars(tags, steps)
            return plan()[0](points, self.trials)
        reduce, units = plan()
        sets = [{x for run in unit for x in self.trials.directories(run)} for unit in units]
        read = partial(read_part, self._task(reduce, tags, steps))
        return self._results(
            _added(self.map(read, _merged(sets, self._related(self.sessions)))), tags
        )

    @collecting_seldom()
    def series(
        self,
        runs: Iterable[str] | None = None,
        labels: Callable[[str], Iterable[Label]] | None = None,
    ) -> Series:
        """Return the points' labels in the chosen or given runs, each with its name as a metric."""
        labels = labels or self.verdict.catalog.tags
        trials, runs = self.trials, self.chosen_runs if runs is None else runs
        pairs = {
            (trials.places[run].group, label)
            for run in runs
            for directory in trials.directories(run)
            for label in labels(directory)
        }
        return {
            (Place("", group).metric(x.tag), x)
            for group, x in pairs
            if x.tag is not None and x.is_point
        }

    def is_chosen(self, run: str, tag: str) -> bool:
        """Tell whether the last read of scalars chose a series."""
        metrics = self._metrics
        return run in self.chosen_runs and (
            metrics is None or self.trials.places[run].metric(tag) in metrics
        )

    def windows(
        self, files: Sequence[int] | None = None, since: Mapping[int, Progress] | None = None
    ) -> Iterator[Window]:
        """Go over the files of the chosen runs again, or just some, or go on `since` before."""
        verdict = self.verdict
        if files is None:
            own = (verdict.files.get(run, ()) for run in sorted_names(self.chosen_runs))
            files = list(dict.fromkeys(chain.from_iterable(own)))
        return windows(verdict, files, self.chosen_runs, since)

    def last_step(self) -> int:
        """Return the highest step that stands in what this logdir's own counter counts, or -1."""
        trials, directories = self.verdict.trials, self.verdict.directories.runs
        own = {
            x
            for x, values in trials.hparams.items()
            if x == "." or (x in directories and not values)
        }
        return self.verdict.highest_step(
            {run for run, x in trials.places.items() if x.trial in own}
        )

    def report(self, damage: Iterable[Damage]) -> None:
        """Tell the user of damaged files, unless they have been told."""
        if news := [stretch for stretch in dict.fromkeys(damage) if stretch.file not in self._told]:
            self._told.update(stretch.file for stretch in news)
            paths = {file.path for run in self._reported for file in self.runs[run]}
            report_damage([x for x in news if x.file in paths], self._on_damage)

    def _gather_scalars(self, tags: Metrics, steps: Steps) -> Points:
        self.gather(scalars := Scalars(tags, steps))
        points = scalars.finish(self.verdict)
        self._settle(tags, scalars.superseded, self.catalog.tags)
        return points

    def _results(self, total: Outcome, tags: Metrics) -> dict[Any, Any]:
        self.report(total.damage)
        self._settle(tags, total.superseded, lambda run: total.labels.get(run, ()))
        return total.results

    def _task(self, *more: Any) -> Task:
        return Task(self._resume, frozenset(self._known), *more)

    def _settle(
        self,
        tags: Metrics,
        superseded: Mapping[tuple[str, str], int],
        labels: Callable[[str], Iterable[Label]],
    ) -> None:
        """Choose among the scalars now that all are known, and tell of those left out."""
        self._metrics = None
        if tags.patterns is not None:
            self._metrics = tags.choose_series(
                self.series(None, labels), lambda x: x.is_scalar, "scalars"
            )
        # Most reads choose everything, and needn't work out the trials.
        if not self.is_whole or "verdict" not in vars(self) or self.verdict.has_doubts:
            _ = self.chosen_runs
        is_all = self.is_whole and self._metrics is None
        tell_of_superseded({x: n for x, n in superseded.items() if is_all or self.is_chosen(*x)})

    def _narrow(self) -> None:
        """Keep only the chosen directories, and those that bear on their meaning."""
        patterns = self._choice.patterns or ()
        # A run such as "name~1/valid" lies in "name/valid", and "name/hparams" in "name".
        bare = [re.sub(r"~[^/]*", "", pattern).removeprefix("./") for pattern in patterns]
        bare += [parent(pattern) for pattern in bare if pattern.rpartition("/")[2] == "hparams"]
        chosen = Names([*patterns, *bare], "runs").among(self.runs)[0]
        chosen |= {run for run in self.runs if home(run) in bare}
        if not chosen:
            self._choice.choose(self.runs)
        self._reported, wanted = chosen, set(chosen)
        heads = None
        if len(chosen) < len(self.runs):
            heads = read_sessions(
                [x if x.size <= _HEAD else attrs.evolve(x, size=_HEAD) for x in self.files]
            )
            for runs in self._related(heads.sessions):
                wanted.update(() if chosen.isdisjoint(runs) else runs)
            for run in chosen:
                while run != ".":
                    wanted.add(run := parent(run))
        self.runs = {run: files for run, files in self.runs.items() if run in wanted}
        self.files = [file for files in self.runs.values() for file in files]
        if heads and all(file.size <= _HEAD for file in self.files):
            self.sessions = heads.sessions.of(self.runs)
            self.report(heads.damage)

    def _related(
        self, sessions: Sessions, grouped: Mapping[str, str] | None = None
    ) -> list[list[str]]:
        if grouped is None:
            grouped = runs_above(self.runs, sessions.hparams, self.runs)
        return Directories(self.runs, sessions.hparams, grouped).related()

    def _parted(self, outcomes: list[Outcome]) -> list[list[str]]:
        sessions, grouped, parts = Sessions(), dict[str, str](), dict[str, int]()
        for number, outcome in enumerate(outcomes):
            sessions.update(outcome.sessions)
            grouped |= outcome.grouped
            trials = outcome.trials
            parts |= {x: number for run in trials.places for x in trials.directories(run)}
        return [
            runs for runs in self._related(sessions, grouped) if len({parts[x] for x in runs}) > 1
        ]


def tell_of_superseded(counts: Mapping[tuple[str, str], int]) -> None:
    """Say how many points were left out, given their number by run and tag."""
    if runs := list(dict.fromkeys(run for run, _ in counts)):
        where = repr(runs[0]) + (f" and {len(runs) - 1:,} more" if runs[1:] else "")
        warn(
            ResumeWarning(
                f"Left out {sum(counts.values()):,} points that a restart superseded, in the run "
                f'{where}. `resume="all"` keeps them.'
            )
        )


def _added(
    outcomes: Iterable[Outcome], total: Outcome | None = None, without: Collection[str] = ()
) -> Outcome:
    total = total or Outcome()
    for outcome in outcomes:
        total.update(outcome, without)
    return total


def _by_run(points: Points, _: Trials) -> dict[str, Points]:
    return points.by_run()


def _merged(units: list[set[str]], related: list[list[str]]) -> list[list[str]]:
    """Add to each unit the runs related to its own, and merge the units that then overlap."""
    sets = {run: runs for runs in map(set, related) for run in runs}
    for unit in units:
        whole, *others = {id(sets[run]): sets[run] for run in unit}.values()
        for other in others:
            whole |= other
            sets |= dict.fromkeys(other, whole)
    chosen = {id(sets[run]): sets[run] for unit in units for run in unit}
    return [sorted(runs) for runs in chosen.values()]
