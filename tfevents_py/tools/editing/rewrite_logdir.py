"""Make a clean copy of a logdir, or of part of it."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np

from tfevents_py.core.format import version_frame
from tfevents_py.core.reading import (
    Found,
    HParamsFrom,
    Logs,
    Patterns,
    PerLabel,
    Resume,
    StepRange,
    Where,
    is_config_file,
    warn_of_superseded,
)
from tfevents_py.core.storage import Location, list_files
from tfevents_py.core.storage.durable import flush_to_disk, write_errors
from tfevents_py.core.storage.files import FILE_PREFIX
from tfevents_py.core.storage.locations import location_text
from tfevents_py.core.storage.staging import staged
from tfevents_py.core.storage.targets import check_targets, holds_only_logs
from tfevents_py.errors import InputError, OnDamage, warn
from tfevents_py.tools.editing.check_logdir import check_not_empty, warn_of_directories
from tfevents_py.tools.editing.copier import Copier
from tfevents_py.tools.editing.plan import Every, Plan
from tfevents_py.tools.editing.side_files import is_side_file, side_files
from tfevents_py.tools.editing.thinning import Thinning

_BLOCK = 1 << 24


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
    where: Where = None,
    resume: Resume = "latest",
    hparams_from: HParamsFrom = None,
    on_damage: OnDamage = "warn",
    overwrite: bool = False,
) -> None:
    """Make a copy of a logdir without its damaged records, or a smaller copy.

    The source is never changed, and the target appears complete or not at all. Hparams, graphs,
    config files and the projector's data are copied whichever tags and steps you choose.

    If you select or rename anything, the copy holds just what readers show. Points that a restart
    superseded are left out, and each trial gets its own directory.

    Args:
        source: A directory, one event file, or a URL.
        target: A local directory, outside the source.
        runs, tags, where, resume, hparams_from, on_damage: As for `read_scalars`.
        drop: Leave out these tags.
        drop_kinds: Leave out these kinds, such as "images", "histograms" or "graphs".
        rename: A mapping such as `{"old": "new"}`. The other options still use the old tags.
        steps: Keep only this `range` or `slice` of step numbers.
        every: Keep every n-th point of each tag, and its last. To thin only some tags, give a
            mapping such as `{"samples/*": 10}`.
        overwrite: Replace a target that holds nothing but logs.

    >>> log_series(range(10), loss=0.5, lr=0.1)
    >>> rewrite_logdir("logs", "small", drop="lr", every=4)
    >>> read_scalars("small")["step"].tolist()
    [0, 4, 8, 9]
    """
    choices = (
        runs,
        tags,
        drop,
        drop_kinds,
        rename or None,
        steps,
        None if every == {} else every,
        where,
    )
    is_cut = resume == "split" or any(choice is not None for choice in choices)
    plan = Plan(tags, drop, drop_kinds, rename, steps, every, is_cut=is_cut)
    given = [location_text(source, "source")]
    check_targets(
        [target], overwrite=overwrite, replaceable=Path.is_dir, inputs=given, outside=given
    )
    events, others = list_files(source, others=is_side_file)
    check_not_empty(source, events)
    resume = "all" if resume == "latest" and not is_cut else resume
    found = Found(events, [x for x in others if is_config_file(x.name)], {".": Path(given[0]).name})
    logs = Logs(
        found, runs=runs, where=where, resume=resume, hparams_from=hparams_from, on_damage=on_damage
    )
    catalog = logs.verdict.catalog
    if is_cut:
        plan.settle(logs)
    copies = _copy_names(logs)
    sides = side_files(source, others, {run for _, run in copies})

    replaceable = partial(holds_only_logs, beside={file.relative for file in sides})
    inputs = [source, *(file.path for file in events)]
    with staged([target], overwrite=overwrite, replaceable=replaceable, inputs=inputs) as (draft,):
        warn_of_directories(sorted(logs.chosen_runs))
        if catalog.timeless & {file for file, _ in copies}:
            warn("Records whose wall time is NaN get that of the record before, for TensorBoard.")
        paths = {key: _inside(draft, name) for key, name in copies.items()}
        if not _write_logs(logs, plan, paths) and steps is not None:
            warn(f"`steps` matches nothing: no point has a step in {steps}.")
        for file in sides:
            paths[-1, file.relative] = path = _inside(draft, file.relative)
            for offset in range(0, file.size, _BLOCK):
                _append(path, file.read(offset, _BLOCK))
        for path in set(paths.values()):
            _append(path, b"", sync=True)  # Durable, since the source may be deleted next.


def _copy_names(logs: Logs) -> dict[tuple[int, str], str]:
    """Name the copy of each file in each run. Files keep their names if those sort rightly."""
    verdict, places = logs.verdict, logs.trials.places
    runs = {run: own for run, own in verdict.files.items() if not places[run].is_final}
    copies: dict[tuple[int, str], str] = {}
    for run, files in runs.items():
        names = [verdict.catalog.files[file].name for file in files]
        usual = all(name.startswith(FILE_PREFIX) and Path(name).name == name for name in names)
        if (
            not usual
            or names != sorted(set(names))
            or any(x.endswith(".profile-empty") for x in names)
        ):
            names = [f"{FILE_PREFIX}.{index:010}" for index in range(len(files))]
        copies |= {(file, run): f"{run}/{name}" for file, name in zip(files, names, strict=True)}
    # A final result must stay beside its hparams, to be known as one.
    by_trial = {(file, places[run].trial): name for (file, run), name in copies.items()}
    for run in verdict.files.keys() - runs.keys():
        copies |= {(file, run): by_trial[file, places[run].trial] for file in verdict.files[run]}
    return {key: name for key, name in copies.items() if key[1] in logs.chosen_runs}


def _inside(root: Path, name: str) -> Path:
    # Only an object store can have such names.
    if ".." in name.split("/") or not (root / name).is_relative_to(root):
        raise InputError(f"{name!r} can't be a file in a directory. Leave its run out with `runs`.")
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    return root / name


def _write_logs(logs: Logs, plan: Plan, paths: Mapping[tuple[int, str], Path]) -> bool:
    """Copy the event files, and tell whether any point was kept."""
    trials, verdict = logs.trials, logs.verdict
    # What a cut leaves of several attempts could read otherwise. So they become one writer's.
    settled = {path: file for (file, _), path in paths.items() if file in verdict.contested}
    for path, file in settled.items():
        _append(
            path, version_frame(np.nan_to_num(verdict.catalog.times[0, file], neginf=0), "rewrite")
        )
    hparams = {run: trials.records.get(place.trial, {}) for run, place in trials.places.items()}
    copier, thinning = Copier(plan.rename, verdict.contested, hparams), Thinning(logs, plan)
    is_point, has_points = PerLabel(lambda label: label.is_point), False
    for window, series, kept in thinning:
        has_points |= bool((is_point(window.entries.labels, window.entries.label) & kept).any())
        for file, run, records in copier.copy(window, series, kept):
            _append(paths[file, run], records)
    warn_of_superseded(thinning.superseded)
    return has_points


def _append(path: Path, records: bytes, *, sync: bool = False) -> None:
    with write_errors(path), path.open("ab") as file:
        file.write(records)
        if sync:
            file.flush()
            flush_to_disk(file.fileno())
