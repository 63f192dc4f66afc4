"""Cut the files of one directory's runs into attempts, and put together those of one job."""

from collections.abc import Iterator, Mapping
from operator import attrgetter

import attrs
import numpy as np

from tfevents_py.core.reading.meaning.directories import conflict
from tfevents_py.core.reading.meaning.timeline import Timeline
from tfevents_py.core.reading.origins import Origin
from tfevents_py.core.reading.sessions import EXPERIMENT, MARKER, PLACEHOLDER, TEXT, Note, Values

DECLARED = "declared"  # the kind of note for a metric that was written with the hparams
_SHARED = b"shared"  # the content of a marker that stands in another file, and is no entry here


@attrs.define(eq=False)
class Stretch:
    """The entries `start:stop` of a timeline: one `note`, or all that lies between two."""

    file: int
    origin: Origin
    group: str  # its run's path below the directory
    start: int
    stop: int
    time: float  # when it was begun, or as near as is known
    note: Note | None


@attrs.define(eq=False)
class Attempt:
    """What one writer logged between markers and changes of hparams."""

    writer: str
    writer_begun: float
    begun: float
    ended: float
    marker: Note | None = None
    hparams: Values = attrs.Factory(dict)
    stretches: list[Stretch] = attrs.Factory(list)
    has_points: bool = False


@attrs.define(eq=False)
class Job:
    """Attempts that are judged together, such as those of Keras's `train/` and `validation/`."""

    attempts: list[Attempt]
    hparams: Values

    @property
    def lead(self) -> Attempt:
        """The attempt that speaks for the others."""
        return max(self.attempts, key=lambda x: (x.marker is not None, x.has_points))

    @property
    def marker(self) -> int | None:
        return marker.step if (marker := self.lead.marker) else None

    @property
    def has_points(self) -> bool:
        return any(attempt.has_points for attempt in self.attempts)

    @property
    def stretches(self) -> list[Stretch]:
        return [stretch for attempt in self.attempts for stretch in attempt.stretches]

    def follows(self, other: "Job") -> bool:
        new, old = self.lead, other.lead
        return new.writer == old.writer or new.writer_begun > old.ended


def find_jobs(
    timeline: Timeline, files: Mapping[int, str], notes: Mapping[int, list[Note]]
) -> tuple[list[Job], bool]:
    """Return the jobs in some files, given with their groups, and whether hparams come first."""
    writers: dict[str, list[Stretch]] = {}
    origins = {file: timeline.origin(file) for file in files}
    marked = [x for x in files if any(note.kind == MARKER for note in notes.get(x, ()))]
    for file, group in files.items():
        origin, own = origins[file], notes.get(file, [])
        for other in marked if origin.writer != timeline.catalog.files[file].path else ():
            if (files[other], origins[other].writer) == (group, origin.writer):
                own = (
                    own if origins[other] == origin else _shared(timeline, file, own, notes[other])
                )
        stretches = writers.setdefault(origin.writer, [])
        # The uploaded parts of one file have one origin, and go on where the last stopped.
        is_part = stretches and (stretches[-1].origin, stretches[-1].group) == (origin, group)
        since = stretches[-1].time if is_part else None
        stretches += _stretches(timeline, file, origin, group, own, since)
    attempts = [x for own in writers.values() if own for x in _attempts(timeline, own)]
    jobs = _jobs(sorted(attempts, key=attrgetter("begun")))
    hparams_lead = _hparams_lead(timeline, [x for job in jobs[:2] for x in job.stretches])
    return _give_hparams(jobs, hparams_lead), hparams_lead


def _shared(timeline: Timeline, file: int, own: list[Note], others: list[Note]) -> list[Note]:
    """Add the markers that a fork or a copy of a file's writer wrote for both, at their times."""
    begun, _, ended = timeline.times[file]
    known = {(note.time, note.step) for note in own if note.kind == MARKER}
    for note in others:
        if (
            note.kind == MARKER
            and begun < note.time <= ended
            and (note.time, note.step) not in known
        ):
            position = int(np.argmax(timeline.wall_times(file) >= note.time))
            shared = note._replace(position=position, content=_SHARED)
            own = sorted([shared, *own], key=attrgetter("position"))
            known.add((note.time, note.step))
    return own


def _stretches(
    timeline: Timeline,
    file: int,
    origin: Origin,
    group: str,
    notes: list[Note],
    since: float | None,
) -> Iterator[Stretch]:
    """Cut a file at its notes. Within a file times only rise, whatever the clock said."""
    base, end = timeline.starts[file : file + 2]
    position = base
    for note in [*notes, None]:
        stop = end if note is None else base + note.position
        if position < stop and (
            timeline.has_scalars(position, stop) or timeline.has_media(position, stop)
        ):
            since = origin.begun if since is None else since
            yield Stretch(file, origin, group, position, stop, since, None)
        if note is not None:
            stated = note.time if note.time > 0 else origin.begun
            since = stated if since is None else max(since, stated)
            position = stop + (note.content != _SHARED and note.kind != TEXT)
            yield Stretch(file, origin, group, stop, position, since, note)


def _attempts(timeline: Timeline, stretches: list[Stretch]) -> list[Attempt]:
    """Cut what one writer logged, in any of the runs."""
    stretches.sort(key=attrgetter("time"))
    begun = min(stretch.origin.begun for stretch in stretches)
    ended = max(begun, *(timeline.times[stretch.file][2] for stretch in stretches))
    attempts = [attempt := Attempt(stretches[0].origin.writer, begun, begun, ended)]
    hparams_lead = _hparams_lead(timeline, stretches)
    used: set[tuple[Origin, str]] = set()  # the files in which this attempt has points

    def begin(time: float, carried: int = 0) -> Attempt:
        attempt.ended, kept = time, len(attempt.stretches) - carried
        new = Attempt(
            attempt.writer, begun, time, max(time, ended), None, {}, attempt.stretches[kept:]
        )
        new.has_points = any(x.note is None for x in new.stretches)
        del attempt.stretches[kept:]
        attempts.append(new)
        used.clear()
        return new

    for stretch in stretches:
        note = stretch.note
        if note is None:
            attempt.has_points = True
            used.add((stretch.origin, stretch.group))
        elif note.kind == MARKER:
            # One `resume` marks each run, so the same marker comes several times.
            is_same = attempt.marker and attempt.marker[2:4] == note[2:4]
            if not is_same or (stretch.origin, stretch.group) in used:
                attempt = begin(stretch.time) if attempt.stretches else attempt
                attempt.marker = note
        elif note.values is not None:
            if conflict(attempt.hparams, note.values):
                if any(x.note is None or x.note.kind == DECLARED for x in attempt.stretches):
                    attempt = begin(
                        stretch.time, _described_by_next(attempt.stretches, hparams_lead)
                    )
                attempt.hparams = {}
            attempt.hparams |= note.values
        attempt.stretches.append(stretch)
    return attempts


def _described_by_next(own: list[Stretch], hparams_lead: bool) -> int:
    """Count the last stretches of an attempt which belong with the hparams that come next."""
    if not hparams_lead:
        last = max(at for at, x in enumerate(own) if x.note and x.note.values is not None)
        return len(own) - next((at for at in range(last, len(own)) if not own[at].note), len(own))
    # Lightning writes the metrics that it declares just before the hparams.
    count = 0
    while (note := own[-1 - count].note) and note.kind in (DECLARED, EXPERIMENT, PLACEHOLDER):
        count += 1
    return count if note is None else 0


def _hparams_lead(timeline: Timeline, stretches: list[Stretch]) -> bool:
    """Tell whether the first hparams come before any scalar."""
    for stretch in sorted(stretches, key=attrgetter("time")):
        if stretch.note is None and timeline.has_scalars(stretch.start, stretch.stop):
            return False
        if stretch.note and stretch.note.values is not None:
            break
    return True


def _jobs(attempts: list[Attempt]) -> list[Job]:
    """Put together the attempts that ran at the same time, unless their hparams disagree."""
    jobs: list[Job] = []
    for attempt in attempts:
        others = jobs[-1].attempts if jobs else []
        at_work = [x for x in others if x.has_points] or others
        overlaps = at_work and all(attempt.begun <= x.ended for x in at_work)
        is_apart = any(x.writer == attempt.writer for x in others)
        if overlaps and not is_apart and not conflict(jobs[-1].hparams, attempt.hparams):
            others.append(attempt)
            jobs[-1].hparams |= attempt.hparams
        else:
            jobs.append(Job([attempt], dict(attempt.hparams)))
    return jobs


def _give_hparams(jobs: list[Job], hparams_lead: bool) -> list[Job]:
    """Give hparams that were logged on their own to the jobs that they describe."""
    given: list[Job] = []
    for job in jobs:
        last = given[-1] if given else None
        if hparams_lead and last and last.hparams and not last.has_points:
            is_free = not job.hparams or job.lead.writer == last.lead.writer
            if is_free and not conflict(last.hparams, job.hparams):
                job = Job(given.pop().attempts + job.attempts, last.hparams | job.hparams)
        elif not hparams_lead and job.hparams and not job.has_points:
            for earlier in reversed(given):
                if earlier.hparams:
                    break
                earlier.hparams = job.hparams
        given.append(job)
    return given
