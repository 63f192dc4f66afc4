"""Take the directories that may hold several attempts through all the rules."""

from bisect import bisect_left
from itertools import count

import numpy as np

from tfevents_py.core.arrays import Array
from tfevents_py.core.reading.meaning.attempts import DECLARED, Stretch, find_jobs
from tfevents_py.core.reading.meaning.directories import Directories, Place
from tfevents_py.core.reading.meaning.history import History, into_trials, join_continued
from tfevents_py.core.reading.meaning.placeholders import judge_declared, with_declared
from tfevents_py.core.reading.meaning.restarts import superseded
from tfevents_py.core.reading.meaning.timeline import Timeline
from tfevents_py.core.reading.sessions import MARKER, PLACEHOLDER, START, TEXT
from tfevents_py.core.reading.surroundings import Surroundings

LIVE, SUPERSEDED, NO_RESULT = range(3)  # what becomes of an entry


class Judgement:
    """The `fate` of each entry, and in `cuts` each entry from which on a run is shown.

    `trials`, `places` and `directories` are those of the `files` that had to be judged.
    """

    def __init__(
        self,
        timeline: Timeline,
        found: Directories,
        twins: list[list[str]],
        around: Surroundings,
        *,
        split: bool,
    ) -> None:
        self._timeline, self._catalog = timeline, timeline.catalog
        self._found, self._known = found, around.runs
        self.recorded = {name for name, hparams in found.hparams.items() if hparams}
        self.fate = np.zeros(timeline.starts[-1], np.uint8)
        self.cuts: dict[int, str] = {}
        self.files: set[int] = set()
        self.trials: dict[str, History] = {}
        self.joined: dict[str, str] = {}  # for a directory in which a job went on, the first
        self.places: dict[str, Place] = {}
        self.directories: dict[str, set[str]] = {}  # in which each run's entries lie

        self._notes = dict(self._catalog.notes)
        for file, notes in self._catalog.notes.items():
            run = self._catalog.files[file].run
            is_child = run in found.adopted
            # Texts tell jobs apart only where no records do.
            if not around.has_sources or (
                run in found.places and found.places[run].trial in self.recorded
            ):
                self._notes[file] = notes = [note for note in notes if note.kind != TEXT]
            if is_child or len(notes) >= 3:
                self._notes[file] = with_declared(timeline, file, notes, is_child)
        self._find_trials(twins, split)
        if self.trials:
            self.fate[superseded(timeline, [x.jobs for x in self.trials.values()])] = SUPERSEDED
            is_live = self.fate == LIVE
            for name, trial in self.trials.items():
                self._show_trial(name, trial, is_live)
        for file, notes in self._notes.items():
            for note in notes:
                if note.kind == PLACEHOLDER:
                    self.fate[timeline.starts[file] + note.position] = NO_RESULT
        self._show_beginnings()

    def _find_trials(self, twins: list[list[str]], split: bool) -> None:
        timeline, found = self._timeline, self._found
        twins = [] if twins and timeline.starts_at_once else twins
        paired = {name for names in twins for name in names}
        groups = {}  # by directory, then by file
        for name, runs in found.runs.items():
            own = {
                file: found.places[run].group for run in runs for file in self._catalog.runs[run]
            }
            kinds = [note.kind for file in own for note in self._notes.get(file, ())]
            is_cut = (
                MARKER in kinds or DECLARED in kinds or kinds.count(START) + kinds.count(TEXT) > 1
            )
            if is_cut or len(own) > len(runs) or name in paired:
                groups[name] = own
                self.files.update(own)
        timeline.learn_origins(file for own in groups.values() if len(own) > 1 for file in own)

        trials = {}
        for name, own in groups.items():
            jobs, hparams_lead = find_jobs(timeline, own, self._notes)
            trials[name] = into_trials(timeline, name, jobs, hparams_lead=hparams_lead, split=split)
        lone = {own[0] for own in trials.values() if len(own) == 1}
        for names in twins:
            for later, first in join_continued(
                timeline, [trials[x][-1] for x in names], lone
            ).items():
                self.joined[later.directory] = first.directory
                del trials[later.directory]
        for name, (*earlier, latest) in trials.items():
            free = (x for number in count(1) if (x := f"{name}~{number}") not in self._known)
            self.trials |= {next(free): trial for trial in earlier} | {name: latest}

    def _show_trial(self, name: str, trial: History, is_live: Array) -> None:
        stretches = trial.stretches
        for x in trial.discarded:
            self.fate[x.start : x.stop][self._timeline.series[x.start : x.stop] > 0] = SUPERSEDED
        runs: dict[int, str] = {}
        for x in (*trial.discarded, *stretches):
            if x.start < x.stop:
                self.cuts[x.start] = runs[x.file] = runs.get(x.file) or self._show(x.file, name)
        placeholders, finals = judge_declared(self._timeline, stretches, is_live)
        for x in placeholders:
            self.fate[x.start] = NO_RESULT
        for x in finals:
            self.cuts[x.start] = self._show_final(x, name)

    def _show_beginnings(self) -> None:
        """Cut at the start of every file. What opens a file goes with what follows it."""
        starts, cuts = self._timeline.starts, sorted(self.cuts)
        for number, file in enumerate(self._catalog.files):
            start, stop, run = starts[number], starts[number + 1], file.run
            if (at := bisect_left(cuts, start)) < len(cuts) and cuts[at] < stop:
                run = self.cuts[cuts[at]]
            elif number in self.files:
                name = self._found.places[run].trial
                run = self._show(number, self.joined.get(name, name))
            if start < stop:
                self.cuts[start] = run

    def _show(self, file: int, trial: str) -> str:
        """Return the name of a file's run within a trial, and remember its place."""
        run = self._catalog.files[file].run
        directory, group, _ = self._found.places[run]
        name = _joined(trial, "" if run == directory else run.removeprefix(f"{directory}/"))
        self.places[name] = Place(trial, group)
        self.directories.setdefault(name, set()).add(run)
        return name

    def _show_final(self, stretch: Stretch, trial: str) -> str:
        """Give a final result a run of its own, since it is no point of its tag's curve."""
        group = _joined(stretch.group or ".", "hparams")
        while (name := _joined(trial, group)) in self._known:
            group += "~"
        self.places[name] = Place(trial, group, is_final=True)
        self.directories.setdefault(name, set()).add(self._catalog.files[stretch.file].run)
        return name


def _joined(trial: str, below: str) -> str:
    return trial if not below else below if trial == "." else f"{trial}/{below}"
