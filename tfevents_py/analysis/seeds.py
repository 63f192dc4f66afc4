"""Statistics over the seeds of each setting, step by step."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor
from functools import partial
from typing import Any, NamedTuple

import attrs
import numpy as np
import pandas as pd

from tfevents_py.analysis.attempts import fresh_starts, since, tell_of_attempts
from tfevents_py.analysis.columns import hparams_by_row
from tfevents_py.analysis.grouping import group_trials
from tfevents_py.analysis.reduction import average_repeats, find_op, into_cells, reduce_cells
from tfevents_py.errors import InputError, SelectionError, check_choice, warn
from tfevents_py.format.bulk.octets import Array
from tfevents_py.reading.files import by_run
from tfevents_py.reading.parts import Part, map_parts
from tfevents_py.reading.points import repeated_names
from tfevents_py.reading.selection import Names, Patterns
from tfevents_py.reading.survey import Findings, Query, survey, survey_sessions
from tfevents_py.reading.trials import Place, Trials, Where
from tfevents_py.records.base import several
from tfevents_py.storage import Location, find_files

MAX_INTERPOLATED = 2_000_000_000  # steps times trials, for one tag of one group
_BLOCK = 1 << 22  # interpolated values at a time

Series = tuple[Array, Array]  # steps and values


class _Job(NamedTuple):
    places: Mapping[str, tuple[int, Place]]  # each run's group and trial
    fresh_starts: Mapping[str, float]
    tags: Names
    ops: tuple[str, ...]
    align: str


@attrs.define
class _Result:
    """Each group's and tag's columns (step, n, then the ops), and what the user should know."""

    findings: Findings
    curves: dict[tuple[int, str], list[Array]] = attrs.Factory(dict)
    metrics: set[str] = attrs.Factory(set)
    repeats: list[tuple[str, str]] = attrs.Factory(list)
    nans: list[tuple[str, str, int]] = attrs.Factory(list)


def aggregate(
    logdir: Location,
    *,
    over: Patterns = None,
    by: Patterns = None,
    tags: Patterns = None,
    ops: str | Iterable[str] = ("mean", "std"),
    align: str = "exact",
    where: Where = None,
    executor: Executor | None = None,
) -> pd.DataFrame:
    """Group a sweep's trials by their hyperparameters, and reduce each group's curves.

    A trial counts once at each step: a resumed one by its latest points, and repeats by their
    mean. A NaN makes that step's statistics NaN, with a warning.

    Args:
        logdir: A directory or a URL.
        over: The hparams that may differ within a group, as names or globs. By default, those
            whose last part is "seed", and "logging_dir", "output_dir" and "run_name".
        by: Instead of `over`, the hparams that a group shares. `()` makes one group of all.
        tags: Metrics, named as in `read_trials`: a name, a glob, or several.
        ops: "mean", "median", "min", "max", "sum", "std", "var" and "sem" (all with n - 1); a
            percentile such as "q25"; or "ci95", the half-width of Student's interval for the mean.
        align: "exact" pools equal steps. "interpolate" gives each trial a value at every step of
            its group, linearly, but never past its own ends.
        where: A mapping of hparams to values, or a function of a trial's hparams.
        executor: Any `concurrent.futures.Executor`, to spread the groups over.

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
    choice, align = Names(tags, "tags"), check_choice(align, ("exact", "interpolate"), "align")
    files = find_files(logdir)
    if not files:
        raise SelectionError("`logdir` holds no event files: those have 'tfevents' in their names.")
    first_pass = survey_sessions(files, executor)
    first_pass.report()
    runs, sessions = by_run(files), first_pass.sessions
    trials = Trials(runs, sessions.hparams)
    chosen = {name: trials.hparams[name] for name in trials.matching(where)}
    if by is None or by:
        # A sweep's root holds its description, and is no trial left out.
        chosen = {
            k: values for k, values in chosen.items() if values or k not in sessions.experiments
        }
    groups = group_trials(chosen, over, by)

    numbers = {trial: number for number, group in enumerate(groups) for trial in group.trials}
    places = {run: (numbers[p.trial], p) for run, p in trials.places.items() if p.trial in numbers}
    units: list[Part] = [[] for _ in groups]
    for run, (number, _) in places.items():
        units[number] += runs[run]
    total = _Result(Findings())
    job = _Job(places, fresh_starts(trials, sessions), choice, ops, align)
    for part in map_parts(partial(_reduce, job), units, executor):
        total.findings.update(part.findings)
        total.curves |= part.curves
        total.metrics |= part.metrics
        total.repeats += part.repeats
        total.nans += part.nans
    total.findings.report(told=first_pass)
    tell_of_attempts(trials, sessions, total.findings.superseded)
    metrics = choice.choose(total.metrics)
    _tell(total, metrics)
    curves = {key: total.curves[key] for key in sorted(total.curves) if key[1] in metrics}
    return _table([group.hparams for group in groups], curves, ops)


def _reduce(job: _Job, files: Part) -> _Result:
    points, findings = survey(files, Query())
    points, result = since(points, job.fresh_starts), _Result(findings)
    members: dict[tuple[int, str], dict[str, list[slice]]] = {}
    logged = set(zip(points.runs, points.tags, strict=True))
    for run, tag, rows in points.series():
        group, place = job.places[run]
        # PyTorch's child repeats a final result at step 0, which is no point of the curve.
        is_aside = place.adopts(run) and (place.trial, tag) in logged
        result.metrics.add(metric := f"hparams/{tag}" if is_aside else place.metric(tag))
        if job.tags.may_match(metric):
            trials = members.setdefault((group, metric), {})
            trials.setdefault(place.trial, []).append(rows)

    ops = list(map(find_op, job.ops))
    for (group, metric), trials in members.items():
        series = []
        for trial, parts in trials.items():
            given = [
                np.concatenate([x[rows] for rows in parts]) for x in (points.step, points.value)
            ]
            steps, values = average_repeats(*given)
            if len(steps) < len(given[0]):
                result.repeats.append((trial, metric))
            if (nans := np.isnan(values)).any():
                result.nans.append((trial, metric, int(steps[nans.argmax()])))
            series.append((steps, values))
        blocks = []
        for block in _interpolated(series, metric) if job.align == "interpolate" else [series]:
            steps, cells, counts = into_cells(*zip(*block, strict=True))
            blocks.append([steps, counts, *reduce_cells(cells, counts, ops)])
        result.curves[group, metric] = list(map(np.concatenate, zip(*blocks, strict=True)))
    return result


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


def _tell(result: _Result, metrics: set[str]) -> None:
    if repeats := [each for each in result.repeats if each[1] in metrics]:
        warn(
            f"Averaged the values at repeated steps in {len(repeats):,} curves, such as "
            f"{repeats[0][1]!r} of the trial {repeats[0][0]!r}."
        )
    if nans := [each for each in result.nans if each[1] in metrics]:
        named = "; ".join(f"{tag!r} of {trial!r} from step {step}" for trial, tag, step in nans[:5])
        warn(
            f"{len(nans):,} curves hold NaN, which makes their group's statistics NaN there: "
            f"{named}. Use `where` to leave a trial out."
        )


def _table(
    hparams: list[dict[str, Any]], curves: dict[tuple[int, str], list[Array]], ops: tuple[str, ...]
) -> pd.DataFrame:
    names = ["step", "n", *ops]
    counts = np.array([len(curve[0]) for curve in curves.values()], np.int64)
    group = np.array([number for number, _ in curves], np.int64).repeat(counts)
    tags = [tag for _, tag in curves]
    frame = hparams_by_row(hparams, group, ["tag", *names])
    columns: dict[str, Any] = {"tag": repeated_names(tags, counts, sorted(set(tags)))}
    for index, name in enumerate(names):
        empty = np.empty(0, np.int64 if index < 2 else float)
        columns[name] = np.concatenate([empty, *(curve[index] for curve in curves.values())])
    return pd.concat([frame, pd.DataFrame(columns, copy=False)], axis=1)
