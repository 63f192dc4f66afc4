"""Follow some logdirs, and publish a view of them after each refresh."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from tfevents_py.board.bands import add_bands
from tfevents_py.board.hparams_tab import add_hparams
from tfevents_py.board.layout import Layout
from tfevents_py.board.view import View
from tfevents_py.core.reading import (
    Conditions,
    Found,
    LiveLogs,
    Logs,
    Meaning,
    Result,
    Samples,
    Shown,
    Spots,
    Values,
    Where,
    as_points,
    collecting_seldom,
    find_logs,
    home,
    summarise,
)
from tfevents_py.errors import ResumeWarning, warn

_FIRST_PART = 32 << 20  # bytes of log, after which the page has something to show


class Feed:
    """Only one thread at a time may refresh it, while any may take its `view`.

    `size` is how many points of a curve the page is given, and `options` are those of `Logs`.
    """

    def __init__(
        self, logdirs: Sequence[str], where: Where, size: int, *, seeds: bool, **options: Any
    ) -> None:
        self.logdirs, self._options = list(logdirs), options
        self._conditions, self._has_where, self._seeds = Conditions(where), where is not None, seeds
        self._size = 0 if seeds else size  # The seeds would each be thinned to different steps.
        self._begin()
        self._read(Found([]))

    def load(self, found: Found) -> None:
        """Read the logs for the first time. It is an error if `where` then matches no trial."""
        for part in _growing_parts(found):
            self._read(part)
        if self._has_where and self._logs.hparams and not self.view.layout.chosen:
            self._conditions.choose(self._with_results(self.view.samples))

    def refresh(self) -> None:
        """Catch up. A logdir may be missing, since its writer will make it again."""
        self._read(find_logs(self.logdirs, missing_ok=True))

    def _begin(self) -> None:
        self._logs = LiveLogs(**self._options, report=lambda message: None)
        self._samples = Samples(self._logs, self._size, self._conditions.may_name)
        self._spots = Spots(self._logs)
        self._revision: int | None = None
        self._trace_tags: dict[int, str] = {}

    def _read(self, found: Found) -> None:
        try:
            self._catch_up(found)
        except KeyboardInterrupt:
            self._begin()  # What was on its way from the files is lost, so all is read anew.
            raise

    @collecting_seldom()
    def _catch_up(self, found: Found) -> None:
        logs = self._logs
        has_news = logs.refresh(found, self._samples, self._spots)
        is_same = logs.revision == self._revision
        if is_same and not has_news:
            return
        logs.forget_missing()  # The gatherers are about to drop their rows.
        self._revision, meaning = None, Meaning(logs.verdict)
        samples, spots = (x.shown(meaning, is_same=is_same) for x in (self._samples, self._spots))
        hparams = logs.hparams
        if self._has_where:
            matches = self._with_results(samples)
            hparams = {name: x for name, x in hparams.items() if self._conditions(matches[name])}
        # Even so, new points may have begun a track, or changed which trials match.
        if is_same and samples.by_run is self.view.samples.by_run and [*hparams] == self._chosen:
            layout = self.view.layout
        else:
            layout = self._lay_out(samples, spots, hparams)
        self._chosen: list[str] = [*hparams]
        self.view: View = View(layout, samples, self._samples.top_ranks, spots, self._open)
        self._revision = logs.revision

    def _lay_out(self, samples: Shown, spots: Shown, hparams: dict[str, Values]) -> Layout:
        trials = self._logs.verdict.trials
        # A directory that only describes the sweep is no trial, and has no hparams to match.
        chosen = hparams if self._has_where else {place.trial for place in trials.places.values()}
        layout = Layout(self._logs.verdict, chosen, self._logs.name)
        self._tell_of_restarts(chosen)
        layout.add(samples)
        layout.add(spots)
        layout.name_traces(spots, self._trace_tags)
        add_hparams(layout, hparams)
        if self._seeds:
            add_bands(layout, hparams)
        return layout

    def _tell_of_restarts(self, chosen: Collection[str]) -> None:
        verdict = self._logs.verdict
        if any(verdict.trials.places[run].trial in chosen for run in verdict.restarted_runs()):
            warn(
                ResumeWarning(
                    'The board leaves out the points that a restart superseded. `resume="all"` '
                    "keeps them."
                )
            )

    def _with_results(self, samples: Shown) -> dict[str, Values]:
        trials = self._logs.verdict.trials

        def results(_: list[str], stats: list[str]) -> dict[tuple[str, str], Result]:
            parts: dict[tuple[str, str], list[tuple[str, int]]] = {}
            for run, tracks in samples.by_run.items():
                for track in tracks:
                    if self._conditions.may_name(tag := str(samples.tracks[track].label.tag)):
                        parts.setdefault((run, tag), []).append((run, track))
            points = as_points([(*key, samples.rows(own)) for key, own in parts.items()])
            return summarise(stats, None, points, trials)

        return self._conditions.with_results(self._logs.hparams, trials, results)

    def _open(self, runs: list[str]) -> Logs:
        found = find_logs(self.logdirs, missing_ok=True)
        return Logs(found, runs=runs, **self._options)


def _growing_parts(found: Found) -> Iterator[Found]:
    """Yield more and more of a listing, and at last all. Each is judged anew, so they grow fast."""
    total, size, wanted = sum(file.size for file in found.events), 0, _FIRST_PART
    for count, (file, after) in enumerate(zip(found.events, found.events[1:], strict=False), 1):
        size += file.size
        if wanted <= size < total / 2 and home(file.run) != home(after.run):
            # Whom a config file describes depends on which trials there are.
            yield Found(found.events[:count], [], found.roots)
            wanted = 8 * size
    yield found
