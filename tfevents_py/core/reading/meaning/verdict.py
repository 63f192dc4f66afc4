"""What a catalog means: its trials, the run that each entry is shown in, and whether it stands."""

import copy
from functools import cached_property
from itertools import compress, groupby
from operator import itemgetter
from typing import Literal, Self, TypeAlias

import numpy as np

from tfevents_py.core.arrays import Array
from tfevents_py.core.reading.catalog import Catalog
from tfevents_py.core.reading.meaning.directories import (
    Directories,
    home,
    is_scalar_group,
    runs_above,
)
from tfevents_py.core.reading.meaning.judgement import LIVE, SUPERSEDED, Judgement
from tfevents_py.core.reading.meaning.timeline import Timeline
from tfevents_py.core.reading.meaning.trials import Trials
from tfevents_py.core.reading.sessions import END, Sessions
from tfevents_py.core.reading.surroundings import Surroundings

Resume: TypeAlias = Literal["latest", "all", "split"]

_TINY = 1500  # entries; in a smaller run, looking at each is quicker than decoding its hparams
_TINY_BESIDE_CONFIG = 20_000  # or than parsing its config file


class Verdict:
    """The entries from `starts[i]` on are shown in the run `runs[i]`, and each has a `fate`.

    Entries are numbered as in a `Timeline`. `fate` is None if all are `LIVE`. The catalog may
    hold only some of the runs that its surroundings know.
    """

    def __init__(
        self, catalog: Catalog, resume: Resume, around: Surroundings | None = None
    ) -> None:
        self.catalog, self._around = catalog, around or Surroundings()
        self.file_starts = catalog.sizes.cumsum() - catalog.sizes
        self.starts, self.runs = self.file_starts, [file.run for file in catalog.files]
        self.fate: Array | None = None
        self.contested: set[int] = set()  # the files that had to be cut into attempts
        self._judgement: Judgement | None = None
        if resume != "all" and not self._is_plain():
            found, split = self.directories, resume == "split"
            twins = found.twins(with_files=self._needs_configs)
            judgement = Judgement(self._timeline, found, twins, self._around, split=split)
            self._judgement, self.contested = judgement, judgement.files
            self.starts = np.array(sorted(judgement.cuts), np.int64)
            self.runs = [judgement.cuts[start] for start in self.starts.tolist()]
            self.fate = judgement.fate if judgement.fate.any() else None

    @property
    def has_doubts(self) -> bool:
        return bool(self._judgement and any(x.doubt for x in self._judgement.trials.values()))

    @property
    def has_joins(self) -> bool:
        """Whether a job went on in a new directory."""
        return bool(self._judgement and self._judgement.joined)

    def look_up(self, entries: Array) -> tuple[Array, Array]:
        """Return the place in `runs`, and the fate, of some entries."""
        fate = np.zeros(len(entries), np.uint8) if self.fate is None else self.fate[entries]
        return self.starts.searchsorted(entries, "right") - 1, fate

    def restarted_runs(self) -> set[str]:
        """Return the runs in which any entry is superseded."""
        if self.fate is None:
            return set()
        has_any = np.logical_or.reduceat(self.fate == SUPERSEDED, self.starts)
        return set(compress(self.runs, has_any))

    def grown(self) -> Self:
        """Return this verdict for a catalog whose files have gained entries that all stand.

        The times in its `trials` stay as they were.
        """
        later, sizes = copy.copy(self), self.catalog.sizes
        vars(later).pop("_timeline", None)
        later.file_starts = sizes.cumsum() - sizes
        shift = later.file_starts - self.file_starts
        later.starts = self.starts + shift[self.file_starts.searchsorted(self.starts, "right") - 1]
        if self.fate is not None:
            ends = np.append(self.file_starts[1:], len(self.fate))
            later.fate = np.insert(self.fate, ends.repeat(sizes - ends + self.file_starts), LIVE)
        return later

    @cached_property
    def followed(self) -> set[int]:
        """The files whose last entries belong to a job that another came after."""
        is_last: dict[int, tuple[int, bool]] = {}
        for trial in self._judgement.trials.values() if self._judgement else ():
            latest = set(trial.jobs[-1].stretches if trial.jobs else ())
            for x in (*trial.discarded, *trial.stretches):
                is_last[x.file] = max(is_last.get(x.file, (0, False)), (x.stop, x in latest))
        return {file for file, (_, is_so) in is_last.items() if not is_so}

    def last_step(self) -> int:
        """Return the highest step that stands, or -1. Trials below the root count their own."""
        trials, timeline = self.trials, self._timeline
        own = {
            name for name in self.directories.runs if name == "." or not trials.records.get(name)
        }
        is_counted = [trials.places[run].trial in own for run in self.runs]
        counts = np.array(is_counted, bool).repeat(np.diff(self.starts, append=len(timeline.step)))
        counts &= (timeline.series > 0) & (self.fate is None or self.fate == LIVE)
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
    def directories(self) -> Directories:
        catalog, hparams = self.catalog, self.sessions.hparams
        grouped = {
            run: above
            for run, above in runs_above(catalog.runs, hparams, self._around.runs).items()
            if is_scalar_group(run, above, {label.tag for label in catalog.tags(run)} - {None})
        }
        return Directories(catalog.runs, self.sessions, grouped, self._around)

    @cached_property
    def trials(self) -> Trials:
        catalog, found, trials = self.catalog, self.directories, Trials()
        plain = {}  # the files of each trial that needed no judging
        for name, runs in found.runs.items():
            files = [file for run in runs for file in catalog.runs[run]]
            if files[0] not in self.contested:
                trials.records[name] = found.hparams[name]
                trials.texts |= {name: texts} if (texts := found.texts(name)) else {}
                plain[name] = files
                trials.places.update((run, found.places[run]) for run in runs)
                notes = (note for file in files for note in catalog.notes.get(file, ()))
                trials.ends.update((name, note) for note in notes if note.kind == END)
        trials.spans = catalog.clocks(plain)
        if judgement := self._judgement:
            spans = catalog.spans()
            trials.places |= judgement.places
            trials.moved |= judgement.directories
            for name, history in judgement.trials.items():
                is_recorded = history.directory in judgement.recorded
                trials.records[name] = history.hparams if is_recorded else {}
                trials.texts[name] = (
                    found.texts(history.directory) if is_recorded else history.hparams
                )
                trials.homes[name] = history.directory
                trials.spans[name] = history.spans(spans)
                notes = (x.note for job in history.latest_jobs for x in job.stretches if x.note)
                trials.ends.update((name, note) for note in notes if note.kind == END)
                trials.doubts |= {name: history.doubt} if history.doubt else {}
        for name in (self.sessions.experiments.keys() | trials.texts.keys()) & found.runs.keys():
            files = [file for run in found.runs[name] for file in catalog.runs[run]]
            if not found.hparams[name] and not catalog.has_scalars[files].any():
                is_above = trials.texts.get(name) and found.is_parent(name)
                if is_above or name in self.sessions.experiments:
                    trials.records.pop(name, None)  # It only describes the sweep.
        return trials

    @cached_property
    def _timeline(self) -> Timeline:
        return Timeline(self.catalog)

    @cached_property
    def _needs_configs(self) -> bool:
        """Whether config files could show that a job went on in a new directory."""
        around, runs = self._around, self.catalog.runs
        filed = (around.configs.keys() | around.digests.keys()) and {
            x for x in map(home, runs) if x in around.configs or x in around.digests
        }
        is_tiny = self.catalog.sizes.sum() < _TINY_BESIDE_CONFIG * len(filed)
        return len(filed) > 1 and not (is_tiny and self._timeline.begins_alike)

    def _is_plain(self) -> bool:
        """Tell, without decoding any hparams, that no rule has anything to do."""
        catalog, noted = self.catalog, self.catalog.note_files
        runs = [catalog.files[file].run for file in noted]
        if (
            len(catalog.files) > len(catalog.runs)
            or len(set(noted)) < len(noted)
            or any(x.form == "start" or x.tag == "hp_metric" for x in catalog.decoder.labels)
            or any("." in run and home(run) != run for run in runs)
            or self._needs_configs
        ):
            return False
        is_tiny = catalog.sizes.sum() < _TINY * len(noted)
        return len(noted) < 2 or (is_tiny and self._timeline.starts_at_once)
