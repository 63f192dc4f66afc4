"""One pass over some runs' files, for their scalars, their hparams, or both."""

from __future__ import annotations

from collections.abc import Iterable
from concurrent.futures import Executor

import attrs

from tfevents_py.errors import ResumeWarning, check_choice, warn
from tfevents_py.reading.files import by_run, in_reading_order
from tfevents_py.reading.parts import Part, map_parts
from tfevents_py.reading.points import PointCollector, Points
from tfevents_py.reading.selection import Names, Steps
from tfevents_py.reading.sessions import Sessions
from tfevents_py.reading.stream import RunDecoder, report_damage, windows
from tfevents_py.records import Damage
from tfevents_py.storage import EventFile

ALL_TAGS, ALL_STEPS = Names(None, "tags"), Steps(None)


@attrs.frozen
class Query:
    """Which scalars to read."""

    tags: Names = ALL_TAGS
    steps: Steps = ALL_STEPS
    resume: str = "latest"

    def __attrs_post_init__(self) -> None:
        check_choice(self.resume, ("latest", "all"), "resume")


@attrs.define
class Findings:
    """What a pass met beside the points. It can be sent between processes, and added up."""

    sessions: Sessions = attrs.Factory(Sessions)
    tags: set[str] = attrs.Factory(set)  # every scalar tag, chosen or not
    damage: list[Damage] = attrs.Factory(list)
    superseded: dict[tuple[str, str], int] = attrs.Factory(dict)

    def update(self, other: Findings) -> None:
        self.sessions.update(other.sessions)
        self.tags |= other.tags
        self.damage += other.damage
        self.superseded |= other.superseded

    def report(self, on_damage: str = "warn", told: Findings | None = None) -> None:
        """Tell the user of points left out, and of damaged files that weren't `told` of."""
        known = {stretch.file for stretch in told.damage} if told else set()
        report_damage([stretch for stretch in self.damage if stretch.file not in known], on_damage)
        if self.superseded:
            runs = list(dict.fromkeys(run for run, _ in self.superseded))
            where = repr(runs[0]) + (f" and {len(runs) - 1:,} more" if runs[1:] else "")
            warn(
                ResumeWarning(
                    f"Left out {sum(self.superseded.values()):,} points that a restart superseded, "
                    f'in the run {where}. `read_scalars(..., resume="all")` keeps them.'
                )
            )


def survey(
    files: Iterable[EventFile], query: Query, *, sessions: bool = False
) -> tuple[Points, Findings]:
    """Read the scalars of whole runs, and their hparams too if asked."""
    ordered, findings, decoder = in_reading_order(files), Findings(), RunDecoder()
    collector = PointCollector(ordered, query.tags, query.steps)
    for frames in windows(list(ordered), findings.damage):
        collector.add(decoder.decode(frames))
        if sessions:
            findings.sessions.add(frames)
    points, findings.superseded = collector.finish(query.resume)
    findings.tags = collector.tags_seen
    return points, findings


def survey_sessions(files: Iterable[EventFile], executor: Executor | None = None) -> Findings:
    """Read only the hparams of whole runs."""
    findings = Findings()
    for part in map_parts(_read_sessions, by_run(files).values(), executor):
        findings.update(part)
    return findings


def _read_sessions(files: Part) -> Findings:
    findings = Findings()
    for frames in windows(list(in_reading_order(files)), findings.damage):
        findings.sessions.add(frames)
    return findings
