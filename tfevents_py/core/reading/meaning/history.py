"""Sort the jobs of a directory into trials, and join a job that went on in a new directory."""

from collections.abc import Iterable
from typing import NamedTuple

import attrs
import numpy as np

from tfevents_py.core.arrays import NEVER
from tfevents_py.core.reading.meaning.attempts import Job, Stretch
from tfevents_py.core.reading.meaning.curves import Curves
from tfevents_py.core.reading.meaning.directories import (
    conflict,
    is_bookkeeping,
    names_a_checkpoint,
)
from tfevents_py.core.reading.meaning.restarts import superseded
from tfevents_py.core.reading.meaning.timeline import Timeline
from tfevents_py.core.reading.sessions import Values


@attrs.define(eq=False)
class History:
    """One trial's jobs, oldest first, and what a marker at step 0 discarded before them."""

    directory: str
    jobs: list[Job] = attrs.Factory(list)
    hparams: Values = attrs.Factory(dict)
    discarded: list[Stretch] = attrs.Factory(list)
    begun: float = np.inf
    ended: float = -np.inf
    doubt: str = ""

    @property
    def stretches(self) -> list[Stretch]:
        return [stretch for job in self.jobs for stretch in job.stretches]

    @property
    def latest_jobs(self) -> list[Job]:
        """The jobs since the training last began or resumed. Only they can say how it ended."""
        starts = (at for at, job in enumerate(self.jobs) if job.hparams or job.marker is not None)
        return self.jobs[max(starts, default=0) :]

    def spans(self, of_files: list[list[float]]) -> list[list[float]]:
        """Return when it was at work, given when each file was written."""
        return [
            [max(attempt.begun, begun) if attempt.begun > attempt.writer_begun else begun, end]
            for job in self.jobs
            for attempt in job.attempts
            for begun, ended in (of_files[file] for file in {x.file for x in attempt.stretches})
            if 0 < begun <= (end := min(ended, attempt.ended))
        ]

    def add(self, jobs: Iterable[Job], *, goes_on: bool) -> None:
        for job in jobs:
            self.jobs.append(job)
            # Which checkpoint was loaded is no setting, and would part a trial from its seeds.
            self.hparams |= {
                name: x
                for name, x in job.hparams.items()
                if not (goes_on and names_a_checkpoint(name))
            }
            for attempt in job.attempts:
                self.begun, self.ended = (
                    min(self.begun, attempt.begun),
                    max(self.ended, attempt.ended),
                )


class _Beginning(NamedTuple):
    """How a job begins, beside what is left of a trial."""

    shares_a_curve: bool
    is_midway: bool
    starts_over: bool


def into_trials(
    timeline: Timeline, directory: str, jobs: list[Job], *, hparams_lead: bool, split: bool
) -> list[History]:
    """Return a directory's trials, oldest first."""
    trials = [History(directory)]
    for job in jobs:
        # Of trials that ran side by side, a job belongs to the one with its hparams.
        rivals = [trial for trial in trials if trial.ended >= trials[-1].begun and job.hparams]
        trial = next((x for x in rivals[::-1] if not conflict(x.hparams, job.hparams)), trials[-1])
        # Where hparams are logged at the end, those of a job that has none yet are unknown.
        is_unknown = bool(trial.hparams and not job.hparams and not hparams_lead)
        relation = _relation(timeline, trial, job, keep_apart=split or is_unknown)
        if relation == "another":
            discards = job.marker == 0 and not split and job.follows(trial.jobs[-1])
            trials.append(History(directory))
            if discards:
                trials.remove(trial)
                trials[-1].discarded = trial.discarded + trial.stretches
            trial = trials[-1]
        trial.add([job], goes_on=relation == "goes on")
    return trials


def _relation(timeline: Timeline, trial: History, job: Job, *, keep_apart: bool) -> str:
    """Say whether a job is "another" trial, "goes on" from a checkpoint, or is just the "same"."""
    if not trial.jobs:
        return "same"
    is_changed = conflict(trial.hparams, job.hparams)
    names = trial.hparams.keys() ^ job.hparams.keys() if job.hparams else ()
    is_renamed = not all(map(is_bookkeeping, names))
    if not job.follows(trial.jobs[-1]):
        return "another" if is_changed else "same"
    if job.marker:
        return "goes on"
    if not (is_changed or is_renamed or keep_apart):
        return "same"
    beginning = _beginning(timeline, trial.jobs, job)
    if beginning.is_midway and job.marker is None:
        return "goes on"
    is_renamed = is_renamed and bool(trial.hparams) and beginning.shares_a_curve
    return (
        "another" if is_changed or is_renamed or (keep_apart and beginning.starts_over) else "same"
    )


def _beginning(timeline: Timeline, earlier: list[Job], job: Job) -> _Beginning:
    whole = attrs.evolve(earlier[0].lead, stretches=[x for y in earlier for x in y.stretches])
    curves = Curves(timeline, [[Job([whole], {}), job]], superseded(timeline, [earlier]))
    new = np.flatnonzero(curves.job == 1)
    old = curves.find(new, 0)
    new, old = new[old >= 0], old[old >= 0]
    first, is_curve = curves.without_stray(new, old)
    if curves.is_curve[curves.job == 0].any():
        goes_back = is_curve & (first <= curves.top[old])
    else:
        goes_back = curves.first[new] <= curves.top[old]
    starts_over = bool(goes_back.any() or (job.marker == 0 and len(old)))
    shared = np.flatnonzero(curves.is_curve[old] & (first != NEVER))
    if not len(shared):
        return _Beginning(False, False, starts_over)
    order = curves.entry[curves.start[new[shared]]], -curves.count[old[shared]]
    longest = shared[np.lexsort(order)[0]]
    return _Beginning(True, bool(first[longest] > curves.midpoint[old[longest]]), starts_over)


def join_continued(
    timeline: Timeline, trials: list[History], lone: set[History]
) -> dict[History, History]:
    """Among trials with equal hparams, join each that goes on from another. Return to which.

    Only one that is `lone` in its directory can go on from another directory.
    """
    trials = sorted((trial for trial in trials if trial.jobs), key=lambda trial: trial.begun)
    openers = {next((x for x in trial.jobs if x.has_points), None): trial for trial in trials}
    owners = [trial for trial in trials for _ in trial.jobs]
    curves = Curves(timeline, [[job for trial in trials for job in trial.jobs]])
    # A quick look first, since repeats of one setting may be many and few go on from another.
    begins = np.where(curves.second != NEVER, curves.second, curves.first)
    suspects: dict[int, set[int]] = {}
    for row in np.flatnonzero(begins > curves.lowest_midpoint).tolist():
        earlier = slice(curves.line_starts[curves.line[row]], row)
        found = curves.job[earlier][curves.midpoint[earlier] < begins[row]]
        suspects.setdefault(int(curves.job[row]), set()).update(found.tolist())

    joined: dict[History, History] = {}
    for number in sorted(suspects):
        job = curves.jobs[number]
        if (trial := openers.get(job)) not in lone or trial is None:
            continue
        chains = {joined.get(owners[x], owners[x]) for x in suspects[number]}
        fits = [
            chain
            for chain in chains
            if trial.begun > chain.ended and _beginning(timeline, chain.jobs, job).is_midway
        ]
        if len(fits) == 1:
            fits[0].add(trial.jobs, goes_on=True)
            joined[trial] = fits[0]
        elif fits:
            names = " or ".join(sorted(repr(chain.directory) for chain in fits)[:5])
            trial.doubt = (
                f"{trial.directory!r} goes on from a checkpoint, perhaps of {names}, which have "
                "equal hparams. It counts as a trial of its own. Log the seed to tell them apart."
            )
    return joined
