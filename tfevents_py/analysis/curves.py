"""Reshape tables of curves: a column for each tag, hparams beside the points, metrics as tags."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from tfevents_py.analysis.columns import distinct_names, hparams_by_row
from tfevents_py.errors import InputError
from tfevents_py.reading.hparams import find_trials
from tfevents_py.reading.points import repeated_names
from tfevents_py.reading.scalars import read_scalars
from tfevents_py.reading.selection import Names, Patterns
from tfevents_py.reading.trials import Trials
from tfevents_py.storage import Location


def check_columns(frame: pd.DataFrame, needed: tuple[str, ...], source: str) -> None:
    if not isinstance(frame, pd.DataFrame) or not set(needed) <= set(frame.columns):
        raise InputError(f"`frame` must have the columns {', '.join(needed)}, as `{source}` gives.")


def to_wide(frame: pd.DataFrame) -> pd.DataFrame:
    """Give each tag a column. Nothing is averaged or lost.

    Args:
        frame: From `read_scalars`.

    Returns:
        A row for each run and step, and one more each time a tag repeats that step. A step with
        no point is `pd.NA`, and a logged NaN is NaN. A tag named "run" or "step" gains ".tag".

    >>> log_event(loss=0.5, acc=0.75)
    >>> log_event(loss=0.25)
    >>> to_wide(read_scalars("logs"))
      run  step   acc  loss
    0   .     0  0.75   0.5
    1   .     1  <NA>  0.25
    """
    check_columns(frame, ("run", "tag", "step", "value"), "read_scalars")
    (run, _), (tag, tags) = pd.factorize(frame["run"]), pd.factorize(frame["tag"], sort=True)
    step, value = frame["step"].to_numpy(), frame["value"].to_numpy(float)
    step_rank, steps = pd.factorize(step, sort=True)
    row, keys = pd.factorize(run * len(steps) + step_rank, sort=True)
    cell = pd.Series(row * len(tags) + tag)
    if not cell.is_unique:
        repeat = cell.groupby(cell).cumcount().to_numpy()
        row, keys = pd.factorize(row * (repeat.max() + 1) + repeat, sort=True)
    values, gaps = np.zeros((len(tags), len(keys))), np.ones((len(tags), len(keys)), bool)
    values[tag, row], gaps[tag, row] = value, False
    source = np.empty(len(keys), np.int64)
    source[row] = np.arange(len(row))
    columns: dict[str, Any] = {"run": frame["run"].array.take(source), "step": step[source]}
    names = distinct_names(map(str, tags), columns, ".tag").values()
    columns |= dict(zip(names, map(pd.arrays.FloatingArray, values, gaps), strict=True))
    return pd.DataFrame(columns, copy=False)


def add_hparams(frame: pd.DataFrame, logdir: Location) -> pd.DataFrame:
    """Put beside each row the hparams of the trial that its run belongs to.

    Args:
        frame: Any table with a `run` column.
        logdir: Where its runs are.

    Returns:
        The table with a column for each hparam, which is `pd.NA` where a trial lacks it. One
        whose name is taken gains ".hparam".

    >>> summary = log_hparams(lr=0.1)
    >>> log_event(valid={"loss": 0.5})
    >>> add_hparams(read_scalars("logs"), "logs")[["run", "tag", "lr"]]
         run   tag   lr
    0  valid  loss  0.1
    """
    check_columns(frame, ("run",), "read_scalars")
    return _with_hparams(frame, find_trials(logdir))


def _with_hparams(frame: pd.DataFrame, trials: Trials) -> pd.DataFrame:
    codes, runs = pd.factorize(frame["run"])
    if strangers := set(runs) - trials.places.keys():
        raise InputError(f"`logdir` has no run {min(strangers)!r}. Give the one that was read.")
    rows = [trials.hparams[trials.places[run].trial] for run in runs]
    hparams = hparams_by_row(rows, codes, frame.columns)
    return pd.concat([frame, hparams.set_axis(frame.index)], axis=1)


def read_metrics(logdir: Location, *, tags: Patterns, by_trial: bool, **query: Any) -> pd.DataFrame:
    """Read scalars chosen by tag or by metric name.

    With `by_trial`, `tag` holds the metric names, and each row has its trial's hparams.
    """
    choice, frame = Names(tags, "tags"), read_scalars(logdir, **query)
    trials = find_trials(logdir)
    series = frame.groupby(["run", "tag"], observed=True).size()
    pairs = [(tag, trials.places[run].metric(tag)) for run, tag in series.index]
    chosen = choice.choose({name for pair in pairs for name in pair})
    names = [metric if by_trial or tag not in chosen else tag for tag, metric in pairs]
    frame["tag"] = repeated_names(names, series.to_numpy(), sorted(set(names)))
    frame = frame[np.array([bool(chosen & set(pair)) for pair in pairs], bool).repeat(series)]
    return _with_hparams(frame, trials) if by_trial else frame
