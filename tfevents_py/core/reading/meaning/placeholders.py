"""Tell results from the metrics that torch and Lightning write at step 0, beside their hparams."""

from collections.abc import Iterator

import numpy as np

from tfevents_py.core.arrays import Array
from tfevents_py.core.format import hparams_codec
from tfevents_py.core.reading.meaning.attempts import DECLARED, Stretch
from tfevents_py.core.reading.meaning.timeline import Timeline
from tfevents_py.core.reading.sessions import END, EXPERIMENT, START, Note


def with_declared(timeline: Timeline, file: int, notes: list[Note], is_child: bool) -> list[Note]:
    """Add a note for each such metric. In a timestamp-named child, any scalar at step 0 is one."""
    base, end = timeline.starts[file : file + 2]
    found: dict[int, float] = {}  # the time of each, by its position in the file
    if is_child:
        time = timeline.times[file][0]
        at_zero = np.flatnonzero(timeline.step[base:end] == 0).tolist()
        found = {x: time for x in at_zero if timeline.has_scalars(base + x, base + x + 1)}
    for first, second, third in zip(notes, notes[1:], notes[2:], strict=False):
        kinds = first.kind, second.kind, third.kind
        if kinds == (EXPERIMENT, START, END) and third.position == first.position + 2:
            tags = {x.name.tag for x in hparams_codec.parse(first.content).experiment.metric_infos}
            before = range(base + first.position - 1, base - 1, -1)
            entries = [x for x in _declared(timeline, before, set(tags)) if x - base not in found]
            # Lightning writes them before the three records, and torch after.
            entries = entries or list(
                _declared(timeline, range(base + third.position + 1, end), tags)
            )
            found |= {entry - base: second.time for entry in entries}
    for note in notes:
        found.pop(note.position, None)
    return (
        sorted([*notes, *(Note(x, DECLARED, time, 0) for x, time in found.items())])
        if found
        else notes
    )


def _declared(timeline: Timeline, entries: range, tags: set[str]) -> Iterator[int]:
    for entry in entries:
        label = timeline.labels[timeline.label[entry]]
        if not label.is_scalar or label.tag not in tags or timeline.step[entry]:
            break
        tags.remove(label.tag)
        yield entry


def judge_declared(
    timeline: Timeline, stretches: list[Stretch], is_live: Array
) -> tuple[list[Stretch], list[Stretch]]:
    """Return a trial's placeholders, and its final results for tags that also have a curve."""
    latest: dict[tuple[str, int], Stretch] = {}
    placeholders, finals = list[Stretch](), list[Stretch]()
    for stretch in sorted((x for x in stretches if x.note), key=lambda stretch: stretch.time):
        if stretch.note and stretch.note.kind == DECLARED:
            key = stretch.group, int(timeline.series[stretch.start])
            placeholders += [latest[key]] if key in latest else []
            latest[key] = stretch
    for (group, series), declared in latest.items():
        has_curve = is_placeholder = False
        for x in (x for x in stretches if x.note is None and x.group == group):
            is_own = (timeline.series[x.start : x.stop] == series) & is_live[x.start : x.stop]
            if is_own.any():
                last = x.stop - 1 - int(is_own[::-1].argmax())
                has_curve = True
                is_placeholder = is_placeholder or _is_after(timeline, x.file, last, declared)
        if has_curve:
            (placeholders if is_placeholder else finals).append(declared)
    return placeholders, finals


def _is_after(timeline: Timeline, file: int, entry: int, declared: Stretch) -> bool:
    if file == declared.file:
        return entry > declared.start
    _, second, ended = timeline.times[file]
    if second > declared.time or ended <= declared.time:
        return second > declared.time
    return bool(timeline.wall_times(file)[entry - timeline.starts[file]] > declared.time)
