"""Read files again, now that it is known what each entry means."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import attrs
import numpy as np

from tfevents_py.core.arrays import Array, spans
from tfevents_py.core.format.bulk.decode import Entries
from tfevents_py.core.format.bulk.labels import Label, PerLabel
from tfevents_py.core.format.bulk.salvage import Cursor
from tfevents_py.core.reading.meaning.directories import Place
from tfevents_py.core.reading.meaning.verdict import Verdict
from tfevents_py.core.reading.stream import stream
from tfevents_py.errors import DamageError

Test = Callable[[str, Label], bool]  # is given a series' name as a metric, and its label


@attrs.define
class Progress:
    """How far the windows of a growing file have been given."""

    cursor: Cursor = attrs.Factory(Cursor)
    entries: int = 0


class Window(NamedTuple):
    """Some entries. Each has its number of `file`, is shown in `runs[run]`, and has a `fate`."""

    entries: Entries
    file: Array
    run: Array
    runs: Sequence[str]
    fate: Array
    group: Array  # its run's place in `groups`, or -1 if that run isn't chosen
    groups: Sequence[str]
    answers: dict[tuple[Test, int], PerLabel]

    def where(self, test: Test) -> Array:
        """Tell which entries of the chosen runs pass a test. It is asked once of each series."""
        passes = np.zeros(len(self.entries), bool)
        for number in np.flatnonzero(np.bincount(self.group + 1)[1:]).tolist():
            if (test, number) not in self.answers:
                place = Place("", self.groups[number])
                self.answers[test, number] = PerLabel(partial(_ask, test, place))
            answers = self.answers[test, number](self.entries.labels, self.entries.label)
            passes |= answers & (self.group == number)
        return passes


def windows(
    verdict: Verdict,
    files: Sequence[int],
    chosen: Collection[str],
    since: Mapping[int, Progress] | None,
    held: Iterable[Entries] | None = None,
) -> Iterator[Window]:
    """Yield the windows of some files, in which only some runs are `chosen`.

    If their entries are still `held`, they aren't read again.
    """
    catalog, numbers = verdict.catalog, np.array(files, np.int64)
    runs, places = list(dict.fromkeys(verdict.runs)), verdict.trials.places
    groups = list({places[run].group for run in chosen})
    run_of_stretch = _positions(verdict.runs, runs)
    group_of_run = _positions(
        [places[run].group if run in chosen else None for run in runs], groups
    )
    progress = [Progress() if since is None else since[file] for file in files]
    cursors = None if since is None else [x.cursor for x in progress]
    answers: dict[tuple[Test, int], PerLabel] = {}
    for entries in held or stream([catalog.files[x] for x in files], [], catalog.decoder, cursors):
        if not len(entries):
            continue
        _, counts, own = entries.pieces()
        done = np.array([progress[x].entries for x in own.tolist()])
        if (done + counts > catalog.sizes[numbers[own]]).any():
            break
        for at, total in zip(own.tolist(), (done + counts).tolist(), strict=True):
            progress[at].entries = total
        stretch, fate = verdict.look_up(spans(verdict.file_starts[numbers[own]] + done, counts))
        file, run = numbers[own].repeat(counts), run_of_stretch[stretch]
        yield Window(entries, file, run, runs, fate, group_of_run[run], groups, answers)
    for number, own_progress in zip(files, progress, strict=True):
        if since is None and own_progress.entries != catalog.sizes[number]:
            path = catalog.files[number].path
            raise DamageError(f"{path!r} was removed or replaced while it was read. Try again.")


def _ask(test: Test, place: Place, label: Label) -> bool:
    return test(place.metric(label.tag or ""), label)


def _positions(items: Collection[str | None], among: Sequence[str]) -> Array:
    positions: dict[str | None, int] = {name: at for at, name in enumerate(among)}
    return np.array([positions.get(item, -1) for item in items], np.int64)
