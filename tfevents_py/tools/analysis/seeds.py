"""Statistics over the seeds of each setting, step by step."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from functools import partial
from typing import Any, get_args

import numpy as np
import pandas as pd

from tfevents_py.core.reading import (
    HParamsFrom,
    Logdirs,
    Logs,
    Metrics,
    Patterns,
    Resume,
    StepRange,
    Steps,
    Values,
    Where,
    repeated_names,
)
from tfevents_py.core.storage.files import MARK_HINT
from tfevents_py.errors import InputError, OnDamage, SelectionError, check_choice, warn
from tfevents_py.records.base import integer, several, text
from tfevents_py.tools.analysis.axes import check_smooth, is_tag, no_such_axis, with_axis
from tfevents_py.tools.analysis.grouping import Group, group_trials
from tfevents_py.tools.analysis.hparam_columns import distinct_names, hparams_by_row
from tfevents_py.tools.analysis.pooling import Align, Pooled, Recipe, pool
from tfevents_py.tools.analysis.reduction import find_op

MAX_POINTS = 10_000_000


def aggregate(
    logdir: Logdirs,
    *,
    over: Patterns = None,
    by: Patterns = None,
    tags: Patterns = None,
    ops: str | Iterable[str] = ("mean", "std"),
    align: Align = "exact",
    x: str = "step",
    smooth: float = 0.0,
    points: int | None = None,
    runs: Patterns = None,
    steps: StepRange = None,
    where: Where = None,
    resume: Resume = "latest",
    hparams_from: HParamsFrom = None,
    on_damage: OnDamage = "warn",
    executor: Executor | None = None,
) -> pd.DataFrame:
    """Compute statistics, such as a mean curve and its spread, over the seeds of each setting.

    Trials whose hparams differ only in the seed form a group. Each trial counts once at each
    step: if it logged a step several times, its values there are averaged first. If a trial has a
    NaN, that step's statistics are NaN, and a warning names the trial.

    Args:
        logdir: A directory, a URL, or a list of those.
        over: The hparams that may differ within a group, as names or globs. By default, seeds
            and bookkeeping such as "output_dir".
        by: Instead of `over`, the hparams that a group shares. `()` makes one group of all.
        tags: As for `read_scalars`.
        ops: The statistics. Any of "mean", "median", "min", "max" and "sum"; "std", "var" and
            "sem" (the standard error), which divide by n - 1; "iqm", the mean of the middle half;
            a percentile such as "q25"; or "ci95", for which the 95% confidence interval of the
            mean (Student's) is `mean ± ci95`.
        align: "exact" combines only values that have the same step. If the trials log at different
            steps, choose "interpolate". It joins each trial's points by straight lines, but never
            extends a trial past its first or last point.
        x: What to compare the trials by: "step"; a tag such as "epoch"; or "time", the seconds
            since the trial began, not counting pauses. Times are always interpolated.
        smooth: Smooth each trial first, as TensorBoard's slider does. From 0 (none) to below 1.
        points: Interpolate onto this many evenly spaced steps.
        runs, steps, where, resume, hparams_from, on_damage, executor: As for `read_scalars`.

    Returns:
        A DataFrame of the grouping hparams, `tag`, `step` (or what `x` names), `n` (the number of
        trials behind the row) and a column for each op.

    >>> for seed in (1, 2, 3):
    ...     with with_logdir(f"logs/seed{seed}"):
    ...         summary = log_hparams(lr=0.1, seed=seed)
    ...         log_event(loss=seed)
    >>> aggregate("logs")
        lr   tag  step  n  mean  std
    0  0.1  loss     0  3   2.0  1.0
    """
    recipe = checked_recipe(ops, align, x, smooth, points)
    logs = Logs(
        logdir,
        runs=runs,
        where=where,
        resume=resume,
        hparams_from=hparams_from,
        on_damage=on_damage,
        executor=executor,
    )
    return seed_table(logs, recipe, over, by, tags, steps)[0]


def checked_recipe(
    ops: str | Iterable[str], align: Align, x: str, smooth: float, points: int | None
) -> Recipe:
    ops = tuple(dict.fromkeys(several(str)(ops, "ops")))
    for op in ops:
        find_op(op)
    align = check_choice(align, get_args(Align), "align")
    if points is not None and not 2 <= (points := integer(points, "points")) <= MAX_POINTS:
        raise InputError(f"`points` must be from 2 to {MAX_POINTS:,}, not {points}.")
    align = "interpolate" if points or x == "time" else align
    return Recipe(ops, align, text(x, "x"), check_smooth(smooth), points)


def seed_table(
    logs: Logs, recipe: Recipe, over: Patterns, by: Patterns, tags: Patterns, steps: StepRange
) -> tuple[pd.DataFrame, list[Group]]:
    """Do the work of `aggregate`. Return its groups too."""
    groups, results = reduce_groups(
        logs,
        partial(group_trials, over=over, by=by),
        lambda group_of_run: partial(pool, group_of_run, recipe),
        with_axis(tags, recipe.x),
        steps,
    )
    curves = sorted((x for key, x in results.items() if logs.is_chosen(*key)), key=lambda x: x[:2])
    if is_tag(recipe.x) and not curves:
        raise no_such_axis(recipe.x, (x for x, label in logs.series() if label.is_scalar))
    _warn_of_curves(curves)
    return _table([group.hparams for group in groups], curves, recipe), groups


def reduce_groups(
    logs: Logs,
    group: Callable[[Mapping[str, Values]], list[Group]],
    reducer: Callable[[dict[str, int]], Any],
    tags: Patterns,
    steps: StepRange,
) -> tuple[list[Group], dict[Any, Any]]:
    """Group the chosen trials, and reduce them, given the number of each run's group."""
    if not logs.files:
        raise SelectionError(f"`logdir` holds no event files: {MARK_HINT}.")
    groups: list[Group] = []

    def plan() -> tuple[Any, list[list[str]]]:
        groups.extend(group({name: logs.hparams[name] for name in logs.chosen_trials()}))
        numbers = {trial: number for number, own in enumerate(groups) for trial in own.trials}
        places = ((run, logs.trials.places[run].trial) for run in sorted(logs.chosen_runs))
        group_of_run = {run: numbers[trial] for run, trial in places if trial in numbers}
        units: list[list[str]] = [[] for _ in groups]
        for run, number in group_of_run.items():
            units[number].append(run)
        return reducer(group_of_run), units

    return groups, logs.reduce_together(plan, Metrics(tags, "tags", logs.runs), Steps(steps))


def _warn_of_curves(curves: list[Pooled]) -> None:
    if thinned := [curve for curve in curves if curve.is_thinned]:
        warn(
            f"The trials share so few steps that {thinned[0].metric!r} is given at only "
            f"{len(thinned[0].columns[0]):,} of them. `points` chooses the number."
        )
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


def _table(hparams: list[Values], curves: list[Pooled], recipe: Recipe) -> pd.DataFrame:
    (x,) = distinct_names([recipe.x], ["tag", "n", *recipe.ops], ".tag").values()
    names = [x, "n", *recipe.ops]
    counts = np.array([len(curve.columns[0]) for curve in curves], np.int64)
    group = np.array([curve.group for curve in curves], np.int64).repeat(counts)
    tags = [curve.metric for curve in curves]
    columns = hparams_by_row(hparams, group, ["tag", "step", *names])
    columns["tag"] = repeated_names(tags, counts, sorted(set(tags)))
    for index, name in enumerate(names):
        empty = np.empty(0, np.int64 if name in ("step", "n") else float)
        columns[name] = np.concatenate([empty, *(curve.columns[index] for curve in curves)])
    return pd.DataFrame(columns, copy=False)
