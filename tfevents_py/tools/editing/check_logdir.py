"""Find the damage in a logdir, and what in it will mislead TensorBoard."""

from collections import Counter
from collections.abc import Iterable

from tfevents_py.core.reading import Catalog, Label, Logs, Patterns
from tfevents_py.core.storage import EventFile, Location
from tfevents_py.core.storage.files import MARK, MARK_HINT
from tfevents_py.core.storage.locations import location_text
from tfevents_py.core.storage.urls import redact
from tfevents_py.errors import InputError, warn
from tfevents_py.records import Damage, Experiment
from tfevents_py.records.config import HParams

_EXAMPLES = 5


def check_logdir(logdir: Location, *, runs: Patterns = None) -> tuple[Damage, ...]:
    """Find the damaged parts of a log, by verifying every record.

    You also get a warning for anything that is sound, but that TensorBoard would show wrongly.

    Args:
        logdir: A directory, one event file, or a URL.
        runs: As for `read_scalars`.

    Returns:
        A `Damage` for each damaged stretch of bytes, sorted by file and offset.

    >>> log_event(loss=0.5)
    >>> check_logdir("logs")
    ()
    """
    logs = Logs.raw(logdir, runs=runs, on_damage="ignore")
    check_not_empty(logdir, logs.files)
    catalog, sessions = logs.catalog, logs.catalog.sessions()
    later = [
        run
        for run, own in sessions.starts.items()
        if own[1:] and HParams(own[0].values or {}) != sessions.hparams[run]
    ]
    _point_out(
        "TensorBoard shows only a run's first hparams, and later ones differ in",
        map(repr, later),
        "`tfevents board` shows them as `read_hparams` does.",
    )
    _point_out(
        "TensorBoard obeys one experiment record and hides the others' columns. They compete in",
        map(repr, sessions.experiments if _are_rivals(sessions.declared()) else ()),
        "`tfevents board` merges them.",
    )
    _point_out(
        "TensorBoard shows only one kind of value for a tag, and there are several for",
        _mixed_tags(catalog),
        "Log each kind under its own tag.",
    )
    _point_out(
        "TensorBoard stops reading a file at a wall time of NaN, as in",
        (repr(catalog.files[file].path) for file in sorted(catalog.timeless)),
        "`tfevents rewrite` mends it.",
    )
    warn_of_directories(catalog.runs)
    return tuple(sorted(catalog.damage, key=lambda stretch: (stretch.file, stretch.offset)))


def check_not_empty(logdir: Location, files: list[EventFile]) -> None:
    if not files:
        shown = redact(location_text(logdir))
        raise InputError(f"There are no event files in {shown!r}: {MARK_HINT}.")


def warn_of_directories(runs: Iterable[str]) -> None:
    """Warn of the directories that TensorBoard would open as event files."""
    paths = [run.split("/") for run in runs if MARK in run]
    marked = ("/".join(path[: at + 1]) for path in paths for at, x in enumerate(path) if MARK in x)
    _point_out(
        f"TensorBoard's Python loader fails on a directory with {MARK!r} in its name, such as",
        map(repr, dict.fromkeys(marked)),
        "Rename it.",
    )


def _point_out(problem: str, places: Iterable[str], advice: str) -> None:
    if places := list(places):
        more = f" and {len(places) - _EXAMPLES:,} more" if places[_EXAMPLES:] else ""
        warn(f"{problem} {', '.join(places[:_EXAMPLES])}{more}. {advice}")


def _are_rivals(experiments: list[Experiment]) -> bool:
    return len({(frozenset(x.hparam_infos), frozenset(x.metric_infos)) for x in experiments}) > 1


def _mixed_tags(catalog: Catalog) -> Iterable[str]:
    def mixed(labels: Iterable[Label]) -> list[str]:
        kinds = {(label.tag, label.kind.name) for label in labels if label.tag is not None}
        return sorted(tag for tag, count in Counter(tag for tag, _ in kinds).items() if count > 1)

    # Most logdirs have none, which saves looking into each run.
    for run in catalog.runs if mixed(catalog.decoder.labels) else ():
        yield from (f"{tag!r} in the run {run!r}" for tag in mixed(catalog.tags(run)))
