"""The front door: a logdir, listed once, and understood in one way by every tool."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import pandas as pd

from tfevents_py.core.reading import division
from tfevents_py.core.reading.garbage import collecting_seldom
from tfevents_py.core.reading.meaning.trials import Trials
from tfevents_py.core.reading.opened import Labels, OpenedLogs
from tfevents_py.core.reading.outcome import Outcome, Reduce, added, read_part
from tfevents_py.core.reading.parts import MAX_PART
from tfevents_py.core.reading.points import Points
from tfevents_py.core.reading.scalars import Scalars
from tfevents_py.core.reading.selection import Metrics, Patterns, StepRange, Steps
from tfevents_py.core.reading.table_facts import remember_clocks
from tfevents_py.core.storage.listing import sorted_names
from tfevents_py.errors import ResumeWarning, warn


class Logs(OpenedLogs):
    """An opened logdir, with the reading of its scalars.

    `scalars` and `reduce` each make one pass, in parts if the logs are large or there is an
    `executor`.
    """

    @collecting_seldom()
    def scalars(self, tags: Patterns = None, steps: StepRange = None) -> Points:
        """Return the chosen points."""
        choice = Metrics(tags, "tags", self.runs)
        if self._executor or self._where is not None or (choice.is_by_name and self._is_large):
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
    def table(self, tags: Patterns = None, steps: StepRange = None) -> pd.DataFrame:
        """Return the chosen points as the table of `read_scalars`."""
        points = self.scalars(tags, steps)
        frame, runs = points.to_frame(), dict.fromkeys(points.runs)
        if "verdict" in vars(self) and not self.verdict.contested:
            remember_clocks(frame, self.catalog.clocks({x: self.catalog.runs[x] for x in runs}))
        else:
            trials = self.trials
            remember_clocks(frame, {x: trials.spans.get(trials.places[x].trial, ()) for x in runs})
        return frame

    @collecting_seldom()
    def reduce(self, reduce: Reduce, tags: Metrics, steps: Steps) -> dict[Any, Any]:
        """Reduce whole trials, a part at a time. `is_chosen` then tells which results count."""
        if self._where is not None:
            return self.reduce_together(
                lambda: (reduce, [[x] for x in self.chosen_runs]), tags, steps
            )
        total = self._read_in_parts(self._task(reduce, tags, steps))
        self.trials = total.trials
        return self._results(total, tags)

    @collecting_seldom()
    def reduce_together(
        self, plan: Callable[[], tuple[Reduce, list[list[str]]]], tags: Metrics, steps: Steps
    ) -> dict[Any, Any]:
        """Do as `reduce`. Once `trials` are known, `plan` says how, and which runs not to part."""
        if self._executor is None and not self._is_large:
            points = self._gather_scalars(tags, steps)
            return plan()[0](points, self.trials)
        if self._executor is None and self._where is None and tags.is_by_name:
            # A few tags' points take less room than the catalog of all that is read beside them.
            gathered = self.reduce(_by_run, tags, steps)
            reduce, units = plan()
            parts = ([gathered.pop(run) for run in unit if run in gathered] for unit in units)
            results = (reduce(Points.concatenate(own), self.trials) for own in parts)
            return {key: result for own in results for key, result in own.items()}
        reduce, units = plan()
        sets = [{x for run in unit for x in self.trials.directories(run)} for unit in units]
        related = division.likely_directories(self.runs, self.sessions, self._around).related()
        read = partial(read_part, self._task(reduce, tags, steps))
        return self._results(added(self.map(read, division.with_related(sets, related))), tags)

    def is_chosen(self, run: str, tag: str) -> bool:
        """Tell whether the last read of scalars chose a series."""
        if run not in self.chosen_runs:
            return False
        return self._metrics is None or self.trials.places[run].metric(tag) in self._metrics

    @property
    def _is_large(self) -> bool:
        return sum(file.size for file in self.files) > MAX_PART

    def _gather_scalars(self, tags: Metrics, steps: Steps) -> Points:
        self.gather(scalars := Scalars(tags, steps))
        points = scalars.finish(self.verdict)
        self._settle(tags, scalars.superseded, self.catalog.tags)
        return points

    def _results(self, total: Outcome, tags: Metrics) -> dict[Any, Any]:
        self.report(total.damage)
        self.trials.spans |= total.trials.spans
        self.trials.ends |= total.trials.ends
        self._settle(tags, total.superseded, lambda run: total.labels.get(run, ()))
        return total.results

    def _settle(
        self, tags: Metrics, superseded: Mapping[tuple[str, str], int], labels: Labels
    ) -> None:
        """Choose among the scalars now that all are known, and tell of those left out."""
        self._metrics = None
        if tags.patterns is not None:
            series = self.series(None, labels)
            self._metrics = tags.choose_series(series, lambda label: label.is_scalar, "scalars")
        # Most reads choose everything, and needn't work out the trials.
        if not self.is_whole or "verdict" not in vars(self) or self.verdict.has_doubts:
            _ = self.chosen_runs
        is_all = self.is_whole and self._metrics is None
        warn_of_superseded({x: n for x, n in superseded.items() if is_all or self.is_chosen(*x)})


def warn_of_superseded(counts: Mapping[tuple[str, str], int]) -> None:
    """Say how many points were left out, given their number by run and tag."""
    if runs := list(dict.fromkeys(run for run, _ in counts)):
        where = repr(runs[0]) + (f" and {len(runs) - 1:,} more" if runs[1:] else "")
        warn(
            ResumeWarning(
                f"Left out {sum(counts.values()):,} points that a restart superseded, in the run "
                f'{where}. `resume="all"` keeps them.'
            )
        )


def _by_run(points: Points, _: Trials) -> dict[str, Points]:
    return points.by_run()
