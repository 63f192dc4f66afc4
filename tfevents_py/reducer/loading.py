"""Check that some runs agree, and put each tag's curves side by side."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from numbers import Integral

import numpy as np
import pandas as pd

from tfevents_py.core.storage import Location
from tfevents_py.errors import InputError, LogdirNotFoundError, warn
from tfevents_py.reducer.progress import progress
from tfevents_py.reducer.read_runs import Curve, input_name, read_runs
from tfevents_py.reducer.reducing import skipping_nan
from tfevents_py.tools.analysis.reduction import OPS, into_cells
from tfevents_py.tools.export.spelling import printable

_HANDLINGS = ("keep-first", "keep-last", "mean", None)
_MOST_TAGS_SHOWN, _MOST_NANS_SHOWN = 50, 10


class DuplicateStepsError(InputError, AssertionError):
    """A run has a step twice. Releases of tensorboard-reducer raise one base or the other."""


def load_tb_events(
    input_dirs: Location | Iterable[Location],
    *,
    strict_tags: bool = True,
    strict_steps: bool = True,
    handle_dup_steps: str | None = None,
    min_runs_per_step: int | None = None,
    verbose: bool = False,
) -> dict[str, pd.DataFrame]:
    """Read every scalar point of some runs. A logged NaN gives a warning.

    Args:
        input_dirs: A directory or URL for each run. Subdirectories are not read.
        strict_tags: Refuse runs whose tags differ. Otherwise a tag has the runs that log it.
        strict_steps: Refuse runs whose steps differ. Otherwise their common steps remain.
        handle_dup_steps: What to do with a step that a run repeats: "keep-first", "keep-last"
            or "mean". By default it is an error.
        min_runs_per_step: Keep each step at which this many runs have a number, with NaN for
            the others.
        verbose: Show progress, and print what was loaded.

    Returns:
        For each tag, a table with a row per step and a column, named "value", per run.

    >>> for seed in (1, 3):
    ...     Logdir(f"seed{seed}").log_series([0, 10], loss=[seed, seed / 2])
    >>> table = load_tb_events(["seed1", "seed3"])["loss"]
    >>> table.index.tolist(), table.to_numpy().tolist()
    ([0, 10], [[1.0, 3.0], [0.5, 1.5]])
    """
    directories = [input_dirs] if isinstance(input_dirs, str | os.PathLike) else input_dirs
    if directories is None or not (directories := list(directories)):
        raise InputError(f"Expected non-empty list of input directories, got {input_dirs!r}.")
    if handle_dup_steps not in _HANDLINGS:
        raise InputError(f"unexpected {handle_dup_steps=}: it must be one of {_HANDLINGS}.")

    runs = read_runs(progress(directories, "Loading runs", verbose))
    curves: dict[str, list[Curve]] = {tag: [] for run in runs for tag in run}
    if strict_tags:
        _check_tags(list(curves), directories, runs)
    nans: list[str] = []
    for run in progress(runs, "Reading tags", verbose):
        for tag, curve in run.items():
            kept = _without_repeats(tag, curve, handle_dup_steps)
            curves[tag].append(kept)
            # A NaN that a repeat replaced is gone by request, but one in a mean is skipped.
            _, steps, values = curve if handle_dup_steps == "mean" else kept
            if len(bad := steps[np.isnan(values)]):
                nans.append(f"{tag!r} of {curve.run!r}, first at step {bad[0]}")
    for tag in curves if strict_steps else ():
        _check_steps(tag, curves[tag])
    if not curves:
        raise LogdirNotFoundError(
            f"Got {len(runs)} input directories but no TensorBoard event files found with scalars "
            f"directly in them, such as {input_name(directories[0])!r}. Name each run's own "
            "directory, as in logs/*."
        )
    if min_runs_per_step is not None and (
        not isinstance(min_runs_per_step, Integral) or min_runs_per_step < 1
    ):
        raise InputError(f"Expected positive integer or None, got {min_runs_per_step=}.")

    if nans:
        more = len(nans) - _MOST_NANS_SHOWN
        warn(
            f"NaN was logged in {'; '.join(nans[:_MOST_NANS_SHOWN])}"
            f"{f'; and {more:,} more curves' if more > 0 else ''}. "
            "The statistics skip it, so at those steps they cover fewer runs."
        )
    tables = {tag: _side_by_side(each, min_runs_per_step) for tag, each in curves.items()}
    if verbose:
        _describe(tables, strict=strict_tags and strict_steps)
    return tables


def _check_tags(
    tags: list[str], directories: Sequence[Location], runs: Sequence[dict[str, Curve]]
) -> None:
    report = "".join(
        f"- {printable(input_name(directory))} missing tags: "
        f"{', '.join(printable(tag) for tag in tags if tag not in run)}\n"
        for directory, run in zip(directories, runs, strict=True)
        if len(run) < len(tags)
    )
    if report:
        raise InputError(
            f"Some tags are in some logs but not others:\n{report}"
            "To reduce each tag over the runs that have it, pass --lax-tags or strict_tags=False."
        )


def _without_repeats(tag: str, curve: Curve, handling: str | None) -> Curve:
    run, steps, values = curve
    if (steps[1:] > steps[:-1]).all():
        return curve
    if handling == "mean":
        distinct, cells, counts = into_cells([steps], [values])
        return Curve(run, distinct, skipping_nan(cells, counts, [OPS["mean"]])[0])
    repeated = pd.Index(steps).duplicated("last" if handling == "keep-last" else "first")
    if handling is None and repeated.any():
        raise DuplicateStepsError(
            f"Tag {tag!r} from run directory {run!r} contains duplicate steps, such as "
            f"{steps[repeated][0]}. Choose 'keep-first', 'keep-last' or 'mean' with "
            "--handle-dup-steps or handle_dup_steps."
        )
    return Curve(run, steps[~repeated], values[~repeated])


def _check_steps(tag: str, curves: Sequence[Curve]) -> None:
    first = curves[0]
    for other in curves[1:]:
        if np.array_equal(first.steps, other.steps):
            continue
        if len(odd := np.setxor1d(first.steps, other.steps, assume_unique=True)):
            has, lacks = (first, other) if odd[0] in first.steps else (other, first)
            raise InputError(
                f"Unequal number of steps {[len(curve.steps) for curve in curves]}, or different "
                f"steps, for the tag {tag!r}: {has.run!r} has step {odd[0]} and {lacks.run!r} "
                "doesn't. To keep only the common steps, pass --lax-steps or strict_steps=False."
            )


def _side_by_side(curves: Sequence[Curve], min_runs: int | None) -> pd.DataFrame:
    steps = curves[0].steps
    if all(np.array_equal(steps, curve.steps) for curve in curves[1:]):
        values = np.stack([curve.values for curve in curves]).T
        index = pd.Index(steps, name="step", copy=True)
        table = pd.DataFrame(values, index, ["value"] * len(curves), copy=False)
    else:
        columns = [pd.Series(x, pd.Index(at, name="step"), name="value") for _, at, x in curves]
        table = pd.concat(columns, axis=1, join="outer" if min_runs else "inner", sort=False)
    return table[table.count(axis=1) >= min_runs] if min_runs else table


def _describe(tables: dict[str, pd.DataFrame], *, strict: bool) -> None:
    if strict:
        steps, runs = next(iter(tables.values())).shape
        print(f"Loaded {runs} TensorBoard runs with {len(tables)} scalars and {steps} steps each")
        return
    print(f"Loaded data for {len(tables)} tags into arrays of shape (n_steps, n_runs):")
    for tag in list(tables)[:_MOST_TAGS_SHOWN]:
        print(f"- '{printable(tag)}': {tables[tag].shape}")
    if len(tables) > _MOST_TAGS_SHOWN:
        print("...")
