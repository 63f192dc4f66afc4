"""Apply all the rules to a catalog: which run each entry is shown in, and whether it stands."""

from bisect import bisect_left
from collections.abc import Collection
from functools import cached_property
from itertools import count, groupby
from operator import itemgetter

import numpy as np

from tfevents_py.arrays import Array
from tfevents_py.reading.catalog import Catalog
from tfevents_py.reading.meaning import directories
from tfevents_py.reading.meaning.attempts import DECLARED, Stretch, find_jobs
from tfevents_py.reading.meaning.directories import Directories, Place
from tfevents_py.reading.meaning.history import History, into_trials, join_continued
from tfevents_py.reading.meaning.placeholders import judge_declared, with_declared
from tfevents_py.reading.meaning.restarts import superseded
from tfevents_py.reading.meaning.timeline import Timeline
from tfevents_py.reading.meaning.trials import Trials
from tfevents_py.reading.sessions import END, MARKER, PLACEHOLDER, START, Note, Sessions

LIVE, SUPERSEDED, NO_RESULT = range(3)  # what becomes of an entry
_TINY = 1500  # entries; in a smaller run, looking at each is quicker than decoding its hparams


class Verdict:
    """The entries from `starts[i]` on are shown in the run `runs[i]`, and each has a `fate`.

    Entries are numbered as in a `Timeline`. `fate` is None if all are `LIVE`. `known` are all the
    logdir's runs, of which the catalog may hold a part.
    """

    def __init__(self, catalog: Catalog, resume: str, known: Collection[str]) -> None:
        self.catalog, self._known = catalog, known
        self.file_starts = catalog.sizes.cumsum() - catalog.sizes
        self.starts, self.runs = self.file_starts, [file.run for file in catalog.files]
        self.fate: Array | None = None
        self.contested: set[int] = set()  # the files that had to be cut into attempts
        self.is_joined = False  # whether a job went on in a new directory
        self._histories: dict[str, History] = {}
        self._moved: dict[str, tuple[Place, set[str]]] = {}
        if resume != "all" and not self._is_plain():
            self._judge(split=resume == "split")

    @property
    def has_doubts(self) -> bool:
        return any(history.doubt for history in self._histories.values())

    def look_up(self, entries: Array) -> tuple[Array, Array]:
        """Return the place in `runs`, and the fate, of some entries."""
        fate = np.zeros(len(entries), np.uint8) if self.fate is None else self.fate[entries]
        return self.starts.searchsorted(entries, "right") - 1, fate

    def highest_step(self, runs: Collection[str]) -> int:
        """Return the highest step among some runs' points that stand, or -1."""
        timeline = self._timeline
        sizes = np.diff(self.starts, append=len(timeline.step))
        counts = np.repeat([run in runs for run in self.runs], sizes).astype(bool) & (
            timeline.series > 0
        )
        counts &= True if self.fate is None else self.fate == LIVE
        return int(timeline.step.max(initial=-1, where=counts))

    def stretches(self, file: int) -> list[tuple[int, str]]:
        """Return where in a file each run that it is shown in takes over."""
        start = self.file_starts[file]
        low, high = self.starts.searchsorted([start, start + self.catalog.sizes[file]]).tolist()
        pairs = zip((self.starts[low:high] - start).tolist(), self.runs[low:high], strict=True)
        return [next(same) for _, same in groupby(pairs, itemgetter(1))]

    @cached_property
    def files(self) -> dict[str, list[int]]:
        """The files that hold each run, in the order in which they were begun."""
        catalog, names = self.catalog, self.trials.runs_by_name()
        if not self.contested:
            return catalog.runs
        files: dict[str, list[int]] = {}
        for directory, own in catalog.runs.items():
            for file in own:
                runs = [run for _, run in self.stretches(file)] if file in self.contested else []
                for run in dict.fromkeys(runs) or [names[directory]]:
                    files.setdefault(run, []).append(file)
        return {run: sorted(own, key=catalog.times[0].__getitem__) for run, own in files.items()}

    @cached_property
    def sessions(self) -> Sessions:
        return self.catalog.sessions()

    @cached_property
    def grouped(self) -> dict[str, str]:
        """The run above each directory that `add_scalars` made."""
        above = directories.runs_above(self.catalog.runs, self.sessions.hparams, self._known)
        tags = {run: {label.tag for label in self.catalog.tags(run)} - {None} for run in above}
        return {k: x for k, x in above.items() if directories.is_scalar_group(k, x, tags[k])}

    @cached_property
    def directories(self) -> Directories:
        return Directories(self.catalog.runs, self.sessions.hparams, self.grouped)

    @cached_property
    def trials(self) -> Trials:
        catalog, found = self.catalog, self.directories
        trials = Trials(dict(found.hparams), dict(found.places))
        for name, runs in found.runs.items():
            files = [file for run in runs for file in catalog.runs[run]]
            if files[0] in self.contested:
                for run in runs:
                    del trials.places[run]
                del trials.hparams[name]
            else:
                notes = (note for file in files for note in catalog.notes.get(file, ()))
                trials.ends.update((name, note) for note in notes if note.kind == END)
        for run, (place, sources) in self._moved.items():
            trials.places[run], trials.moved[run] = place, sources
        for name, history in self._histories.items():
            trials.hparams[name] = history.hparams
            notes = (x.note for job in history.jobs for x in job.stretches if x.note)
            trials.ends.update((name, note) for note in notes if note.kind == END)
            trials.doubts |= {name: history.doubt} if history.doubt else {}
        for name in self.sessions.experiments.keys() & found.runs.keys():
            files = [file for run in found.runs[name] for file in catalog.runs[run]]
            if not found.hparams[name] and not catalog.has_scalars[files].any():
                trials.hparams.pop(name, None)
        return trials

    @cached_property
    def _timeline(self) -> Timeline:
        return Timeline(self.catalog)

    def _is_plain(self) -> bool:
        """Tell, without decoding any hparams, that no rule has anything to do."""
        catalog, noted = self.catalog, self.catalog.note_files
        if len(catalog.files) > len(catalog.runs) or len(set(noted)) < len(noted):
            return False
        if any(
            label.form == "start" or label.tag == "hp_metric" for label in catalog.decoder.labels
        ):
            return False
        runs = [catalog.files[file].run for file in noted]
        if any("." in run and directories.home(run) != run for run in runs):
            return False
        return len(noted) < 2 or (
            catalog.sizes.sum() < _TINY * len(noted) and self._all_start_at_once
        )

    @cached_property
    def _all_start_at_once(self) -> bool:
        """Tell whether each series that goes past step 1 also has it, so none begins midway."""
        timeline, sizes = self._timeline, self.catalog.sizes
        step, width = timeline.step, len(timeline.labels)
        if step.min(initial=0) < 0 or len(sizes) * width > 8 * len(step):
            return False
        keys = (np.arange(len(sizes)) * width).repeat(sizes) + timeline.label
        has_step_one = np.zeros(len(sizes) * width, bool)
        has_step_one[keys[step == 1]] = True
        return bool((has_step_one[keys] | (step <= 1)).all())

    def _judge(self, *, split: bool) -> None:
        catalog, timeline, found = self.catalog, self._timeline, self.directories
        fate = np.zeros(timeline.starts[-1], np.uint8)
        notes = dict(catalog.notes)
        for file, own in notes.items():
            if len(own) >= 3 or catalog.files[file].run in found.adopted:
                notes[file] = with_declared(
                    timeline, file, own, catalog.files[file].run in found.adopted
                )
        twins = found.twins()
        twins = [] if twins and self._all_start_at_once else twins
        names = {name for own in twins for name in own}
        names.update(name for name, runs in found.runs.items() if self._has_a_history(runs, notes))

        files = {
            name: {
                x: found.places[run].group for run in found.runs[name] for x in catalog.runs[run]
            }
            for name in found.runs
            if name in names
        }
        self.contested = {file for own in files.values() for file in own}
        timeline.learn_origins(file for own in files.values() if len(own) > 1 for file in own)
        histories = {}
        for name, groups in files.items():
            jobs, hparams_lead = find_jobs(timeline, groups, notes)
            histories[name] = into_trials(
                timeline, name, jobs, hparams_lead=hparams_lead, split=split
            )
        shown = self._name(histories, twins)

        fate[superseded(timeline, [x.jobs for x in self._histories.values()])] = SUPERSEDED
        is_live = fate == LIVE
        cuts: dict[int, str] = {}
        for name, history in self._histories.items():
            stretches = [stretch for job in history.jobs for stretch in job.stretches]
            for x in history.discarded:
                fate[x.start : x.stop][timeline.series[x.start : x.stop] > 0] = SUPERSEDED
            for x in (*history.discarded, *stretches):
                if x.start < x.stop:
                    cuts[x.start] = self._show(catalog.files[x.file].run, name)
            placeholders, finals = judge_declared(timeline, stretches, is_live)
            fate[[stretch.start for stretch in placeholders]] = NO_RESULT
            for x in finals:
                cuts[x.start] = self._show_final(x, name)
        for file, own in notes.items():
            for note in own:
                if note.kind == PLACEHOLDER:
                    fate[timeline.starts[file] + note.position] = NO_RESULT
        self.fate = fate if fate.any() else None
        self._cut(cuts, shown)

    def _has_a_history(self, runs: list[str], notes: dict[int, list[Note]]) -> bool:
        """Tell whether some runs may hold more than one attempt, or a declared metric."""
        files = [file for run in runs for file in self.catalog.runs[run]]
        kinds = [note.kind for file in files for note in notes.get(file, ())]
        return (
            len(files) > len(runs) or MARKER in kinds or DECLARED in kinds or kinds.count(START) > 1
        )

    def _name(self, histories: dict[str, list[History]], twins: list[list[str]]) -> dict[str, str]:
        """Name every trial. Return, for each directory, the trial of its latest job."""
        shown = {name: name for name in histories}
        lone = {own[0] for own in histories.values() if len(own) == 1}
        for names in twins:
            latest = [histories[name][-1] for name in names]
            for later, earlier in join_continued(self._timeline, latest, lone).items():
                shown[later.directory], self.is_joined = earlier.directory, True
                del histories[later.directory]
        for name, (*earlier, last) in histories.items():
            free = (x for number in count(1) if (x := f"{name}~{number}") not in self._known)
            self._histories |= {next(free): history for history in earlier} | {name: last}
        return shown

    def _show(self, run: str, trial: str) -> str:
        """Return the name of a directory's run within a trial, and remember its place."""
        place = self.directories.places[run]
        below = "" if run == place.trial else run.removeprefix(f"{place.trial}/")
        name = _joined(trial, below)
        self._moved.setdefault(name, (Place(trial, place.group), set()))[1].add(run)
        return name

    def _show_final(self, stretch: Stretch, trial: str) -> str:
        """Give a final result a run of its own, since it is no point of its tag's curve."""
        group = _joined(stretch.group or ".", "hparams")
        while (name := _joined(trial, group)) in self._known:
            group += "~"
        sources = self._moved.setdefault(name, (Place(trial, group, is_final=True), set()))[1]
        sources.add(self.catalog.files[stretch.file].run)
        return name

    def _cut(self, cuts: dict[int, str], shown: dict[str, str]) -> None:
        """Set `starts` and `runs`. What opens a file goes with what follows it."""
        catalog, starts = self.catalog, self._timeline.starts
        places = sorted(cuts)
        for file, run in enumerate(self.runs):
            at = bisect_left(places, starts[file])
            if at < len(places) and places[at] < starts[file + 1]:
                cuts[starts[file]] = cuts[places[at]]
            elif file in self.contested:
                name = self._show(run, shown[self.directories.places[run].trial])
                cuts |= {starts[file]: name} if catalog.sizes[file] else {}
            elif catalog.sizes[file]:
                cuts[starts[file]] = run
        self.starts = np.array(sorted(cuts), np.int64)
        self.runs = [cuts[start] for start in self.starts.tolist()]


def _joined(trial: str, below: str) -> str:
    return trial if not below else below if trial == "." else f"{trial}/{below}"
