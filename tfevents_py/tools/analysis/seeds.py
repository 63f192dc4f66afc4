"""Statistics over the seeds of each setting, step by step."""

from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tfevents_py.core.arrays import Array
from tfevents_py.core.reading import (
    Logs,
    Metrics,
    Patterns,
    Points,
    StepRange,
    Steps,
    Trials,
    Where,
    repeated_names,
)
from tfevents_py.core.storage import Location
from tfevents_py.errors import InputError, SelectionError, check_choice, warn
from tfevents_py.records.base import several
from tfevents_py.tools.analysis.grouping import Group, group_trials
from tfevents_py.tools.analysis.hparam_columns import hparams_by_row
from tfevents_py.tools.analysis.reduction import average_repeats, find_op, into_cells, reduce_cells

MAX_INTERPOLATED = 2_000_000_000  # steps times trials, for one tag of one group
_BLOCK = 1 << 22  # interpolated values at a time

Series = tuple[Array, Array]  # steps and values


class _Curve(NamedTuple):
    """One metric of one group, and the trials in it that the user should know of."""

    group: int
    metric: str
    columns: list[Array]  # step, n, then the ops
    repeats: list[str]
    nans: list[tuple[str, int]]


def aggregate(
    logdir: Location,
    *,
    over: Patterns = None,
    by: Patterns = None,
    tags: Patterns = None,
    ops: str | Iterable[str] = ("mean", "std"),
    align: str = "exact",
    runs: Patterns = None,
    steps: StepRange = None,
    where: Where = None,
    resume: str = "latest",
    on_damage: str = "warn",
    executor: Executor | None = None,
) -> pd.DataFrame:
    """Group a sweep's trials by their hyperparameters, and reduce each group's curves.

    A trial counts once at each step: a resumed one by its latest points, and repeats by their
    mean. A NaN makes that step's statistics NaN, with a warning.

    Args:
        logdir: A directory or a URL.
        over: The hparams that may differ within a group, as names or globs. By default, those
            whose last part is "seed", and bookkeeping such as "output_dir".
        by: Instead of `over`, the hparams that a group shares. `()` makes one group of all.
        tags: As for `read_scalars`.
        ops: "mean", "median", "min", "max", "sum", "std", "var" and "sem" (all with n - 1); a
            percentile such as "q25"; or "ci95", the half-width of Student's interval for the mean.
        align: "exact" pools equal steps. "interpolate" gives each trial a value at every step of
            its group, linearly, but never past its own ends.
        runs, steps, where, resume, on_damage, executor: As for `read_scalars`.

    Returns:
        A DataFrame of the grouping hparams, `tag`, `step`, `n` (the number of trials behind the
        row) and a column for each op.

    >>> for seed in (1, 2, 3):
    ...     with with_logdir(f"logs/seed{seed}"):
    ...         summary = log_hparams(lr=0.1, seed=seed)
    ...         log_event(loss=seed)
    >>> aggregate("logs")
        lr   tag  step  n  mean  std
    0  0.1  loss     0  3   2.0  1.0
    """
    ops = tuple(dict.fromkeys(several(str)(ops, "ops")))
    for op in ops:
        find_op(op)
    align = check_choice(align, ("exact", "interpolate"), "align")
    logs = Logs(
        logdir, runs=runs, where=where, resume=resume, on_damage=on_damage, executor=executor
    )
    if not logs.files:
        raise SelectionError("`logdir` holds no event files: those have 'tfevents' in their names.")
    groups: list[Group] = []

    def plan() -> tuple[Any, list[list[str]]]:
        trials = logs.trials
        groups.extend(group_trials({x: trials.hparams[x] for x in logs.chosen_trials()}, over, by))
        numbers = {trial: number for number, group in enumerate(groups) for trial in group.trials}
        places = ((run, trials.places[run].trial) for run in sorted(logs.chosen_runs))
        group_of_run = {run: numbers[trial] for run, trial in places if trial in numbers}
        units: list[list[str]] = [[] for _ in groups]
        for run, number in group_of_run.items():
            units[number].append(run)
        return partial(_reduce, group_of_run, ops, align), units

    results = logs.reduce_together(plan, Metrics(tags, "tags", logs.runs), Steps(steps))
    curves = sorted((x for key, x in results.items() if logs.is_chosen(*key)), key=lambda x: x[:2])
    _warn_of_curves(curves)
    return _table([group.hparams for group in groups], curves, ops)


def _reduce(
    group_of_run: Mapping[str, int], ops: Iterable[str], align: str, points: Points, trials: Trials
) -> dict[tuple[str, str], _Curve]:
    """Return each group's curves, under the run and tag of their first series."""
    members: dict[tuple[int, str], tuple[tuple[str, str], dict[str, list[slice]]]] = {}
    for run, tag, rows in points.series():
        if run in group_of_run:
            place = trials.places[run]
            _, by_trial = members.setdefault(
                (group_of_run[run], place.metric(tag)), ((run, tag), {})
            )
            by_trial.setdefault(place.trial, []).append(rows)

    functions, curves = list(map(find_op, ops)), {}
    for (group, metric), (first, by_trial) in members.items():
        curves[first] = curve = _Curve(group, metric, [], [], [])
        series = []
        for trial, parts in by_trial.items():
            given = [
                np.concatenate([x[rows] for rows in parts]) for x in (points.step, points.value)
            ]
            steps, values = average_repeats(*given)
            if len(steps) < len(given[0]):
                curve.repeats.append(trial)
            if (nans := np.isnan(values)).any():
                curve.nans.append((trial, int(steps[nans.argmax()])))
            series.append((steps, values))
        blocks = []
        for block in _interpolated(series, metric) if align == "interpolate" else [series]:
            steps, cells, counts = into_cells(*zip(*block, strict=True))
            blocks.append([steps, counts, *reduce_cells(cells, counts, functions)])
        curve.columns.extend(map(np.concatenate, zip(*blocks, strict=True)))
    return curves


def _interpolated(series: list[Series], metric: str) -> Iterator[list[Series]]:
    """Yield the series on the union of their steps, a stretch of steps at a time."""
    grid = np.unique(np.concatenate([steps for steps, _ in series]))
    if len(grid) * len(series) > MAX_INTERPOLATED:
        raise InputError(
            f"Interpolating `{metric}` would take {len(series):,} trials at {len(grid):,} steps, "
            f"past the limit of {MAX_INTERPOLATED:,} values. Use smaller groups, or align='exact'."
        )
    size = max(_BLOCK // len(series), 1)
    for start in range(0, len(grid), size):
        stretch, block = grid[start : start + size], []
        for steps, values in series:
            own = stretch[stretch.searchsorted(steps[0]) : stretch.searchsorted(steps[-1], "right")]
            # Counted from the first step, since a float can't tell very large steps apart.
            wanted, known = ((each - steps[0]).view(np.uint64) for each in (own, steps))
            block.append((own, np.interp(wanted, known, values)))
        yield block


def _warn_of_curves(curves: list[_Curve]) -> None:
    if repeats := [(trial, x.metric) for x in curves for trial in x.repeats]:
        warn(
            f"Averaged the values at repeated steps in {len(repeats):,} curves, such as "
            f"{repeats[0][1]!r} of the trial {repeats[0][0]!r}."
        )
    if nans := [(trial, x.metric, step) for x in curves for trial, step in x.nans]:
        named = "; ".join(f"{tag!r} of {trial!r} from step {step}" for trial, tag, step in nans[:5])
        warn(
            f"{len(nans):,} curves hold NaN, which makes their group's statistics NaN there: "
            f"{named}. Use `where` to leave a trial out."
        )


def _table(
    hparams: list[dict[str, Any]], curves: list[_Curve], ops: tuple[str, ...]
) -> pd.DataFrame:
    names = ["step", "n", *ops]
    counts = np.array([len(curve.columns[0]) for curve in curves], np.int64)
    group = np.array([curve.group for curve in curves], np.int64).repeat(counts)
    tags = [curve.metric for curve in curves]
    frame = hparams_by_row(hparams, group, ["tag", *names])
    columns: dict[str, Any] = {"tag": repeated_names(tags, counts, sorted(set(tags)))}
    for index, name in enumerate(names):
        empty = np.empty(0, np.int64 if index < 2 else float)
        columns[name] = np.concatenate([empty, *(curve.columns[index] for curve in curves)])
    return pd.concat([frame, pd.DataFrame(columns, copy=False)], axis=1)
