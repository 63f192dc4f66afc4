"""The table of trials: which settings gave which results."""

from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from functools import partial
from typing import NamedTuple

import pandas as pd

from tfevents_py.core.reading import (
    Best,
    HParamsFrom,
    Logdirs,
    Logs,
    Metrics,
    Patterns,
    Result,
    Resume,
    StepRange,
    Steps,
    Where,
    check_stats,
    is_bookkeeping,
    nearest,
    summarise,
)
from tfevents_py.errors import InputError, OnDamage, SelectionError
from tfevents_py.records.base import several, text
from tfevents_py.tools.analysis.hparam_columns import (
    differing,
    distinct_names,
    hparam_columns,
    sort_key,
    typed_column,
)


class TrialTable(NamedTuple):
    """`read_trials`' table, and which of its columns are what."""

    frame: pd.DataFrame
    varying: list[str]  # the hparams on which its trials differ, other than in name
    metrics: list[str]
    progress: dict[str, list[object]]  # columns that tell of trials which stopped early, if any did
    best: str | None  # the column that `at_min` or `at_max` names

    def for_people(self) -> pd.DataFrame:
        """Return the table with each trial's progress, and with what all share at the end."""
        progress = {name: typed_column(x, masked=True) for name, x in self.progress.items()}
        frame = pd.concat([self.frame, pd.DataFrame(progress)], axis=1)
        order = ["trial", *self.varying, *self.progress, *self.metrics, *self.frame.columns]
        return frame[list(dict.fromkeys(order))]


def read_trials(
    logdir: Logdirs,
    *,
    metrics: Patterns = None,
    stats: str | Iterable[str] = ("last",),
    at_min: str | None = None,
    at_max: str | None = None,
    sources: bool = False,
    runs: Patterns = None,
    steps: StepRange = None,
    where: Where = None,
    resume: Resume = "latest",
    hparams_from: HParamsFrom = None,
    on_damage: OnDamage = "warn",
    executor: Executor | None = None,
) -> pd.DataFrame:
    """Read a row for each trial, with its hyperparameters and its results.

    A trial is one training: usually a directory with hparams, and the runs below it. The tag
    `loss` in its `valid/` directory is the metric "valid/loss".

    Args:
        logdir: A directory, a URL, or a list of those.
        metrics: Only these metrics: a name, a glob, or a list of those.
        stats: How to sum up each curve. One or several of "last" (the point logged last, even a
            NaN), "min" and "max" (which skip NaN), "mean", "last10" (the mean of the last 10
            points, or of any number), "count", and the "step" and "seconds" at its last point.
        at_min, at_max: A metric, to see each trial at its best. The table gains the `step` at
            which that metric was lowest or highest, and has every metric's latest value there.
        sources: Add a column `hparams_from`, which says where each trial's hparams were found.
        runs, steps, where, resume, hparams_from, on_damage, executor: As for `read_scalars`.

    Returns:
        A DataFrame with the column `trial`, then the hparams, then the metrics. If there are more
        than ten hparams, those that differ come first. Every hparam value keeps its type.

        A metric's column is called "loss.min" in place of "loss" if you ask for several stats, or
        if an hparam is called "loss" too. An hparam called "trial" becomes "trial.hparam".

    >>> for lr in (0.1, 0.01):
    ...     with with_logdir(f"logs/lr={lr}"):
    ...         summary = log_hparams(lr=lr)
    ...         log_event(valid={"loss": 5 * lr})
    >>> read_trials("logs")
         trial    lr  valid/loss
    0  lr=0.01  0.01        0.05
    1   lr=0.1  0.10        0.50
    """
    logs = Logs(
        logdir,
        runs=runs,
        where=where,
        resume=resume,
        hparams_from=hparams_from,
        on_damage=on_damage,
        executor=executor,
    )
    return trial_table(logs, metrics, stats, steps, at_min, at_max, sources=sources).frame


def trial_table(
    logs: Logs,
    metrics: Patterns,
    stats: str | Iterable[str],
    steps: StepRange,
    at_min: str | None = None,
    at_max: str | None = None,
    *,
    sources: bool = False,
    masked: bool = False,
) -> TrialTable:
    """Do the work of `read_trials`. With `masked`, a missing cell is distinct from a NaN."""
    check_stats(stats := list(dict.fromkeys(several(str)(stats, "stats"))))
    best = _best(at_min, at_max, stats)
    if best and metrics is not None:
        metrics = [best.metric, *several(str)(metrics, "metrics")]
    choice = Metrics(metrics, "metrics", logs.runs)
    series = logs.reduce(partial(summarise, stats, best), choice, Steps(steps))
    return tabulate(logs, series, stats, best, sources=sources, masked=masked)


def tabulate(
    logs: Logs,
    series: Mapping[tuple[str, str], Result],
    stats: list[str],
    best: Best | None = None,
    *,
    sources: bool,
    masked: bool,
) -> TrialTable:
    """Make the table from what `summarise` gave."""
    names = logs.chosen_trials()
    results: dict[str, dict[str, Result]] = {name: {} for name in names}
    for (run, tag), own in series.items():
        if logs.is_chosen(run, tag):
            place = logs.trials.places[run]
            results[place.trial][place.metric(tag)] = own
    hparams, rows = [logs.hparams[name] for name in names], list(results.values())
    chosen = sorted({metric for row in rows for metric in row})
    if best and best.metric not in chosen:
        raise SelectionError(
            f"There is no metric {best.metric!r}. {nearest([best.metric], chosen)}"
        )

    taken = ["trial", *["step"] * bool(best), *["hparams_from"] * sources]
    columns = {
        "trial": pd.Series(names, dtype=str),
        **hparam_columns(hparams, taken, masked=masked),
    }
    if best:
        found = [row[best.metric].best_step if best.metric in row else None for row in rows]
        columns["step"] = pd.Series(found, dtype="Int64" if None in found else "int64")
    wanted = {f"{m}.{x}" if stats[1:] else m: (m, at) for m in chosen for at, x in enumerate(stats)}
    labels = distinct_names(wanted, {*columns, *taken}, ".metric" if stats[1:] else f".{stats[0]}")
    for label, (metric, at) in wanted.items():
        cells = [x.stats[at] if (x := row.get(metric)) and x.stats else pd.NA for row in rows]
        columns[labels[label]] = typed_column(cells, masked=masked)
    if sources:
        found_in = [", ".join(logs.description.sources[name]) for name in names]
        columns["hparams_from"] = pd.Series(found_in, dtype=str)
    telling = [name for name in differing(hparams) if not is_bookkeeping(name)]
    return TrialTable(
        pd.DataFrame(columns),
        list(distinct_names(telling, taken, ".hparam").values()),
        ["step"] * bool(best) + list(labels.values()),
        _progress(logs, results, columns),
        best and labels[best.metric],
    )


def ranked(frame: pd.DataFrame, column: str, *, descending: bool = False) -> pd.DataFrame:
    """Sort by a column of any mixture of types. NaN and missing cells come last either way."""
    if column not in frame:
        raise SelectionError(
            f"There is no column {column!r}. {nearest([column], list(frame.columns))}"
        )
    keys = list(map(sort_key, frame[column].tolist()))
    order = sorted(range(len(keys)), key=keys.__getitem__, reverse=descending)
    return frame.take(sorted(order, key=lambda row: keys[row][0]))


def _best(at_min: str | None, at_max: str | None, stats: list[str]) -> Best | None:
    if at_min is None and at_max is None:
        return None
    if (at_min is not None and at_max is not None) or stats != ["last"]:
        raise InputError("Give only one of `at_min`, `at_max` and `stats`.")
    return Best(text(at_max, "at_max"), -1) if at_min is None else Best(text(at_min, "at_min"), 1)


def _progress(
    logs: Logs, results: Mapping[str, Mapping[str, Result]], taken: Iterable[str]
) -> dict[str, list[object]]:
    """Return each trial's last step if those differ, and its status if any didn't succeed."""
    columns: dict[str, list[object]] = {}
    reached = [max((x.reached for x in row.values()), default=pd.NA) for row in results.values()]
    if len(set(reached)) > 1:
        columns["last step"] = [*reached]
    ends = [logs.trials.end(name) for name in results]
    statuses = [end.status if end and end.status != "unknown" else None for end in ends]
    if set(statuses) - {"success"} and any(statuses):
        columns["status"] = [status or pd.NA for status in statuses]
    names = distinct_names(columns, set(taken), ".trial")
    return {names[name]: cells for name, cells in columns.items()}
