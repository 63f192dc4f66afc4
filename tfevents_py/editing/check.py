"""Find the damage in a logdir, and what in it will mislead TensorBoard."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from tfevents_py.editing.inventory import Inventory, kind_of, take_inventory
from tfevents_py.errors import warn
from tfevents_py.format import hparams as codec
from tfevents_py.records import Damage
from tfevents_py.records.config import HParams
from tfevents_py.storage import Location
from tfevents_py.storage.files import MARK

_EXAMPLES = 5


def check_logdir(logdir: Location) -> tuple[Damage, ...]:
    """Verify every record, and warn of what will mislead TensorBoard though it is no damage.

    Args:
        logdir: A directory, one event file, or a URL.

    Returns:
        Each damaged stretch, by file and offset. A sound logdir has none.

    >>> log_event(loss=0.5)
    >>> check_logdir("logs")
    ()
    """
    found = take_inventory(logdir)
    _point_out(
        "TensorBoard shows only a run's first hparams, and later ones differ in",
        (repr(run) for run in found.sessions.starts if _has_later_hparams(found, run)),
        "`tfevents board` shows them as `read_hparams` does.",
    )
    _point_out(
        "TensorBoard obeys one experiment record and hides the others' columns. They compete in",
        map(repr, _rival_experiments(found)),
        "`tfevents board` merges them.",
    )
    _point_out(
        "TensorBoard shows only one kind of value for a tag, and there are several for",
        _mixed_tags(found),
        "Log each kind under its own tag.",
    )
    _point_out(
        "TensorBoard stops reading a file at a wall time of NaN, as in",
        map(repr, sorted(found.timeless)),
        "`tfevents rewrite` mends it.",
    )
    warn_of_directories(found.counts)
    return tuple(found.damage)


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


def _has_later_hparams(found: Inventory, run: str) -> bool:
    first, *later = found.sessions.starts[run]
    read = found.sessions.hparams[run]
    return bool(later) and HParams(codec.session_values(codec.parse(first))) != read


def _rival_experiments(found: Inventory) -> list[str]:
    """Return the runs with experiment records, unless all declare the same columns."""
    declared = {
        (frozenset(each.hparam_infos), frozenset(each.metric_infos))
        for each in found.sessions.declared()
    }
    return list(found.sessions.experiments) if len(declared) > 1 else []


def _mixed_tags(found: Inventory) -> Iterable[str]:
    for run, labels in found.counts.items():
        kinds = sorted({(label.tag, kind_of(label)) for label in labels if label.tag is not None})
        for tag, count in Counter(tag for tag, _ in kinds).items():
            if count > 1:
                yield f"{tag!r} in the run {run!r}"
