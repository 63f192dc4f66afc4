"""Make a clean copy of a logdir, or of part of it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from tfevents_py.editing.check import warn_of_directories
from tfevents_py.editing.copier import Copier
from tfevents_py.editing.inventory import take_inventory
from tfevents_py.editing.plan import Every, Plan, is_point
from tfevents_py.editing.sieve import Sieve
from tfevents_py.errors import InputError, WriteError, warn
from tfevents_py.format.bulk.labels import PerLabel
from tfevents_py.reading.files import by_run
from tfevents_py.reading.selection import Names, Patterns, StepRange
from tfevents_py.reading.stream import report_damage
from tfevents_py.storage import EventFile, Location
from tfevents_py.storage.files import FILE_PREFIX, location_text
from tfevents_py.storage.staging import check_outside, check_targets, holds_only_logs, staged


def rewrite_logdir(
    source: Location,
    target: Location,
    *,
    runs: Patterns = None,
    tags: Patterns = None,
    drop: Patterns = None,
    drop_kinds: Patterns = None,
    rename: Mapping[str, str] | None = None,
    steps: StepRange = None,
    every: Every = None,
    overwrite: bool = False,
) -> None:
    """Copy a logdir's good records, or some of them, to a new one that TensorBoard reads whole.

    The source is never changed, and the target appears complete or not at all. Hparams, graphs
    and records of unknown kinds stay, whatever the choice of tags and steps. A `DamageWarning`
    tells of any damage that was left behind.

    Args:
        source: A directory, one event file, or a URL.
        target: A local directory, outside the source.
        runs, tags: Keep only these. A name, a glob, or several.
        drop: Leave out these tags.
        drop_kinds: Leave out these kinds, such as "images", "histograms" or "graphs".
        rename: New tags by old ones. The other options go by the old ones.
        steps: Keep only this `range` or `slice` of step numbers.
        every: Keep every n-th point of each tag, and its last. A mapping of names or globs to n
            thins only those tags.
        overwrite: Replace a target that holds nothing but event files.

    >>> log_series(range(10), loss=0.5, lr=0.1)
    >>> rewrite_logdir("logs", "small", drop="lr", every=4)
    >>> read_scalars("small")["step"].tolist()
    [0, 4, 8, 9]
    """
    run_names, plan = Names(runs, "runs"), Plan(tags, drop, drop_kinds, rename, steps, every)
    _check_target(location_text(source, "source"), location_text(target, "target"), overwrite)
    found = take_inventory(source)
    chosen = run_names.choose(found.counts)
    plan.settle({run: counts for run, counts in found.counts.items() if run in chosen})
    files = [file for file in found.files if file.run in chosen]
    paths = {file.path for file in files}
    inputs = [source, *(file.path for file in found.files)]

    with staged(
        [target], overwrite=overwrite, replaceable=holds_only_logs, inputs=inputs
    ) as drafts:
        report_damage(stretch for stretch in found.damage if stretch.file in paths)
        warn_of_directories(sorted(chosen))
        if found.timeless & paths:
            warn("Records whose wall time is NaN get that of the record before, for TensorBoard.")
        has_points = False
        for run, own in by_run(files).items():
            sieve = Sieve({file: found.files[file] for file in own}, found.counts[run], plan)
            has_points |= _write_run(_copy_paths(drafts[0], own), sieve, plan)
        if steps is not None and not has_points:
            warn(f"`steps` matches nothing: no point has a step in {steps}.")


def _check_target(source: str, target: str, overwrite: bool) -> None:
    check_targets([target], overwrite=overwrite, replaceable=holds_only_logs, inputs=[source])
    check_outside(target, source)


def _copy_paths(root: Path, files: list[EventFile]) -> list[Path]:
    """Keep the names of a run's files, if TensorBoard reads them in the right order."""
    directory, names = root / files[0].run, [file.name for file in files]
    # Only an object store can have such names.
    if ".." in directory.parts or not directory.is_relative_to(root):
        raise InputError(
            f"The run {files[0].run!r} can't be a directory. Leave it out with `runs`."
        )
    usual = all(name.startswith(FILE_PREFIX) and Path(name).name == name for name in names)
    if not usual or names != sorted(names) or any(x.endswith(".profile-empty") for x in names):
        names = [f"{FILE_PREFIX}.{index:010}" for index in range(len(files))]
    return [directory / name for name in names]


def _write_run(paths: list[Path], sieve: Sieve, plan: Plan) -> bool:
    """Copy a run's files, and tell whether any point was kept."""
    copier, points = Copier(plan.rename, len(paths), len(sieve.series)), PerLabel(is_point)
    has_points = False
    paths[0].parent.mkdir(parents=True, exist_ok=True)
    for entries, series, kept in sieve:
        has_points = has_points or bool((points(entries.labels, entries.label) & kept).any())
        for index, records in copier.copy(entries, series, kept):
            _append(paths[index], records)
    for index, path in enumerate(paths):
        # Durable, since the source may be deleted next.
        _append(path, copier.closing(index), sync=True)
    return has_points


def _append(path: Path, records: bytes, *, sync: bool = False) -> None:
    try:
        with path.open("ab") as file:
            file.write(records)
            if sync:
                file.flush()
                os.fsync(file.fileno())
    except OSError as error:
        reason = f"Can't write the copy ({error.strerror})"
        raise WriteError(error.errno, reason, str(path)) from error
