"""A logdir, listed once: its files, its trials, and those that the user chose."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from functools import cached_property, partial
from typing import Any, Self, TypeVar, get_args

from tfevents_py.core.format.bulk.decode import Entries
from tfevents_py.core.format.bulk.labels import Label
from tfevents_py.core.reading import division
from tfevents_py.core.reading.catalog import Catalog, Gatherer, gather
from tfevents_py.core.reading.conditions import Conditions, Where
from tfevents_py.core.reading.garbage import collecting_seldom
from tfevents_py.core.reading.listing import Found, Logdirs, find_logs
from tfevents_py.core.reading.meaning.description import Description
from tfevents_py.core.reading.meaning.directories import config_digest
from tfevents_py.core.reading.meaning.trials import Trials, Values
from tfevents_py.core.reading.meaning.verdict import Resume, Verdict
from tfevents_py.core.reading.origins import by_run, in_reading_order
from tfevents_py.core.reading.outcome import Outcome, Task, added, read_part, read_sessions
from tfevents_py.core.reading.parts import check_executor, map_parts
from tfevents_py.core.reading.results import summarise
from tfevents_py.core.reading.selection import Metrics, Names, Patterns, Series
from tfevents_py.core.reading.sessions import Sessions
from tfevents_py.core.reading.sources.names import HParamsFrom, from_user
from tfevents_py.core.reading.stream import RunDecoder, report_damage, stream
from tfevents_py.core.reading.surroundings import Surroundings
from tfevents_py.core.reading.windows import Progress, Window, windows
from tfevents_py.core.storage import EventFile, Location, find_files
from tfevents_py.core.storage.listing import sorted_names
from tfevents_py.errors import OnDamage, ResumeWarning, check_choice, warn
from tfevents_py.records import Damage

R = TypeVar("R")
Labels = Callable[[str], Iterable[Label]]  # gives those of a directory


class OpenedLogs:
    """A logdir under the options that every reader takes. Each problem is reported once.

    Nothing is read until it is asked for. `sessions` and `trials` read as little as they can.
    `gather` makes one pass and keeps its `catalog`, after which `windows` can go over the entries
    again.
    """

    @collecting_seldom()
    def __init__(
        self,
        logdir: "Logdirs | Found",
        *,
        runs: Patterns = None,
        where: Where = None,
        resume: Resume = "latest",
        hparams_from: HParamsFrom = None,
        on_damage: OnDamage = "warn",
        executor: Executor | None = None,
    ) -> None:
        self._choice, self._where, self._executor = Names(runs, "runs"), where, executor
        self._resume: Resume = check_choice(resume, get_args(Resume), "resume")
        self._on_damage: OnDamage = on_damage
        report_damage([], on_damage)  # Bad options are refused before the long read.
        self.conditions, self._from_user = Conditions(where), from_user(hparams_from)
        self._has_sources = hparams_from != "records"
        check_executor(executor)
        self.is_whole = runs is None and where is None  # whether every run is chosen
        self._told: set[str] = set()
        self._take(logdir if isinstance(logdir, Found) else find_logs(logdir))
        if self._choice.patterns is not None:
            self._narrow()

    @classmethod
    @collecting_seldom()
    def raw(cls, logdir: Location, *, runs: Patterns, **options: Any) -> Self:
        """Open a logdir for what lies in each directory, whatever it means."""
        files = find_files(logdir)
        chosen = Names(runs, "runs").choose({file.run for file in files})
        return cls(Found([file for file in files if file.run in chosen]), resume="all", **options)

    @property
    def name(self) -> str:
        """The last part of each logdir's path."""
        return ", ".join(self._found.roots.values())

    @property
    def inputs(self) -> list[str]:
        """The paths of all files that were listed, which no output may replace."""
        return [file.path for file in (*self._found.events, *self._found.configs)]

    @cached_property
    @collecting_seldom()
    def sessions(self) -> Sessions:
        """The hparams records as they lie in each directory."""
        total = added(self.map(read_sessions))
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
        found = division.likely_directories(self.runs, self.sessions, self._around)
        units = division.in_doubt(self.runs, self.sessions, found, split=self._resume == "split")
        clear = Outcome(trials=Trials(found.hparams, found.places))
        clear.trials.texts = {x: texts for x in found.runs if (texts := found.texts(x))}
        return (self._read_again([clear], units, self._task()) if units else clear).trials

    @cached_property
    def catalog(self) -> Catalog:
        return self.gather()

    @cached_property
    @collecting_seldom()
    def verdict(self) -> Verdict:
        return Verdict(self.catalog, self._resume, self._around)

    @cached_property
    @collecting_seldom()
    def description(self) -> Description:
        """What all sources say of the trials that `runs` chooses."""
        trials = self.trials
        runs = trials.among(self._choice)[0] if self._choice.patterns else trials.places
        wanted = {trials.places[run].trial for run in runs}
        return self._describe([name for name in trials.records if name in wanted], trials)

    @property
    def hparams(self) -> dict[str, Values]:
        """The hparams of each trial that `runs` chooses."""
        return self.description.hparams

    @collecting_seldom()
    def hparams_by_run(self) -> dict[str, Values]:
        """Return each directory's records, and for a trial's what all sources say."""
        records, runs = self.sessions.hparams, self._choice.choose(self._around.runs)
        found = division.likely_directories(self.runs, self.sessions, self._around)
        own = {name: records.get(name, {}) for name in found.runs}
        trials = Trials(own, found.places, texts={name: found.texts(name) for name in found.runs})
        owners = {run: found.places[run].trial for run in self.runs if run in runs}
        # Above Keras's `train` and `validation`, the trial's directory is no run. They stand in.
        shown = {
            run: name
            for run, name in owners.items()
            if name == run or (name not in self._around.runs and run not in records)
        }
        described = self._describe(dict.fromkeys(shown.values()), trials).hparams
        return {x: dict(described[shown[x]]) if x in shown else records.get(x, {}) for x in owners}

    @cached_property
    def chosen_runs(self) -> set[str]:
        """The runs that `runs` and `where` choose, under the names that users see."""
        trials = self.trials
        chosen, idle = trials.among(self._choice)
        self._choice.complain(idle, {*trials.places, *self._around.runs}, is_error=not chosen)
        if self._where is not None:
            matching = self.conditions.choose(self._with_results())
            chosen = {run for run in chosen if trials.places[run].trial in matching}
        for trial, doubt in trials.doubts.items():
            if doubt not in self._told and any(trials.places[run].trial == trial for run in chosen):
                self._told.add(doubt)
                warn(ResumeWarning(doubt))
        return chosen

    def chosen_trials(self) -> list[str]:
        """Return the trials that have a chosen run, by name."""
        names = {self.trials.places[run].trial for run in self.chosen_runs}
        return sorted_names(names & self.trials.records.keys())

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
        units = division.by_home(self.runs) if units is None else units
        files = ([file for run in unit for file in self.runs[run]] for unit in units)
        return map_parts(read, files, self._executor)

    @collecting_seldom()
    def series(self, runs: Iterable[str] | None = None, labels: Labels | None = None) -> Series:
        """Return the points' labels in the chosen or given runs, each with its name as a metric."""
        labels, trials = labels or self.verdict.catalog.tags, self.trials
        groups: dict[str, tuple[Any, set[Label]]] = {}
        for run in self.chosen_runs if runs is None else runs:
            _, own = groups.setdefault(trials.places[run].group, (trials.places[run], set()))
            own.update(*map(labels, trials.directories(run)))
        return {
            (place.metric(x.tag), x) for place, own in groups.values() for x in own if x.is_point
        }

    def windows(
        self, files: Sequence[int] | None = None, since: Mapping[int, Progress] | None = None
    ) -> Iterator[Window]:
        """Go over the files of the chosen runs again, or just some, or go on `since` before."""
        verdict = self.verdict
        if files is None:
            own = (verdict.files.get(run, ()) for run in sorted_names(self.chosen_runs))
            files = list({file: None for files in own for file in files})
        return windows(verdict, files, self.chosen_runs, since)

    def report(self, damage: Iterable[Damage]) -> None:
        """Tell the user of damaged files, unless they have been told."""
        if news := [stretch for stretch in dict.fromkeys(damage) if stretch.file not in self._told]:
            self._told.update(stretch.file for stretch in news)
            paths = {file.path for run in self._reported for file in self.runs[run]}
            report_damage([x for x in news if x.file in paths], self._on_damage)

    def _describe(self, names: Iterable[str], trials: Trials) -> Description:
        description = Description(names, trials, self._around, self._from_user)
        for problem in description.problems:
            if problem not in self._told:
                self._told.add(problem)
                warn(problem)
        return description

    def _task(self, *more: Any) -> Task:
        around = self._around
        if self._executor and around.configs:
            around.read_ahead(around.configs)
            for directory in around.configs:
                config_digest(around, directory)
        return Task(self._resume, around.without_files() if self._executor else around, *more)

    def _take(self, found: Found) -> None:
        self._found, self.files = found, found.events
        self.runs = by_run(self.files)  # the files of each directory that is read
        self._reported: Collection[str] = self.runs
        self._around = Surroundings(self.runs, *found[1:], has_sources=self._has_sources)

    def _with_results(self) -> dict[str, Values]:
        def read(metrics: list[str], stats: list[str]) -> dict[Any, Any]:
            task = self._task(partial(summarise, stats, None), Metrics(metrics, "where", ()))
            return self._read_in_parts(task).results

        return self.conditions.with_results(self.hparams, self.trials, read)

    def _read_in_parts(self, task: Task) -> Outcome:
        total, *others = outcomes = list(self.map(partial(read_part, task)))
        if others:
            units = division.parted(self.runs, outcomes, self._around)
            total = self._read_again(outcomes, units, task)
        return total

    def _read_again(self, outcomes: list[Outcome], units: list[list[str]], task: Task) -> Outcome:
        """Add up some outcomes, with what they say of some runs replaced by a reading of those."""
        total = added(outcomes, without={run for runs in units for run in runs})
        return added(self.map(partial(read_part, task), units), total) if units else total

    def _narrow(self) -> None:
        """Keep only the chosen directories, and those that bear on their meaning."""
        chosen = self._reported = division.may_be_chosen(self.runs, self._choice)
        if len(chosen) < len(self.runs):
            wanted, heads = division.bearing_on(chosen, self.runs, self._around)
            self.runs = {run: files for run, files in self.runs.items() if run in wanted}
            self.files = [file for files in self.runs.values() for file in files]
            if all(file.size <= division.HEAD for file in self.files):
                self.sessions = heads.sessions.of(self.runs)
                self.report(heads.damage)
