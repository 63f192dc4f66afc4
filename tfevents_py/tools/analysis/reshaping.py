"""Reshape tables of curves: a column for each tag, or hparams beside the points."""

from typing import Any

import numpy as np
import pandas as pd

from tfevents_py.core.reading import HParamsFrom, Logdirs, Logs, Resume, nearest, remember_places
from tfevents_py.errors import InputError, SelectionError
from tfevents_py.tools.analysis.hparam_columns import distinct_names, hparam_names, hparams_by_row

MAX_WIDE_CELLS = 250_000_000  # unless the points fill a tenth of them


def check_columns(frame: pd.DataFrame, needed: tuple[str, ...], source: str) -> None:
    if not isinstance(frame, pd.DataFrame) or not set(needed) <= set(frame.columns):
        raise InputError(f"`frame` must have the columns {', '.join(needed)}, as `{source}` gives.")


def to_wide(frame: pd.DataFrame) -> pd.DataFrame:
    """Reshape a table of scalars, so that each tag has a column. No value is averaged or lost.

    Args:
        frame: From `read_scalars`.

    Returns:
        A DataFrame with a row for each run and step. If a tag has two points at one step, that
        step gets two rows. A cell with no point is `pd.NA`, and a logged NaN is NaN. The column of
        a tag called "run" or "step" is "run.tag" or "step.tag".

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
    if len(tags) * len(keys) > max(MAX_WIDE_CELLS, 10 * len(frame)):
        raise InputError(
            f"These {len(tags):,} tags share so few steps that a column for each would take "
            f"{len(keys):,} rows, nearly empty. Choose fewer tags, or keep the long table."
        )
    values, gaps = np.zeros((len(tags), len(keys))), np.ones((len(tags), len(keys)), bool)
    values[tag, row], gaps[tag, row] = value, False
    source = np.empty(len(keys), np.int64)
    source[row] = np.arange(len(row))
    columns: dict[str, Any] = {"run": frame["run"].array.take(source), "step": step[source]}
    names = distinct_names(map(str, tags), columns, ".tag").values()
    columns |= dict(zip(names, map(pd.arrays.FloatingArray, values, gaps), strict=True))
    return pd.DataFrame(columns, copy=False)


def add_hparams(
    frame: pd.DataFrame,
    logdir: Logdirs,
    *,
    resume: Resume = "latest",
    hparams_from: HParamsFrom = None,
) -> pd.DataFrame:
    """Add a column for each hparam to a table, so that you can filter, group or colour by it.

    Args:
        frame: Any table with a `run` column.
        logdir: The logdir that the table was read from.
        resume: The same value that you gave to `read_scalars`.
        hparams_from: As for `read_scalars`.

    Returns:
        The table, with each row's trial's hparams. An hparam that a trial lacks is `pd.NA`. If the
        table has a column of that name already, the new one ends in ".hparam".

        With over ten hparams and a million new cells, an hparam that all rows share is stored
        only once. You can replace such a column, but not change its cells.

    >>> summary = log_hparams(lr=0.1)
    >>> log_event(valid={"loss": 0.5})
    >>> add_hparams(read_scalars("logs"), "logs")[["run", "tag", "lr"]]
         run   tag   lr
    0  valid  loss  0.1
    """
    check_columns(frame, ("run",), "read_scalars")
    # Whoever read the table has been told of any damage.
    runs = list(map(str, frame["run"].unique())) or None
    logs = Logs(logdir, runs=runs, resume=resume, hparams_from=hparams_from, on_damage="ignore")
    return with_hparams(frame, logs)


def with_hparams(frame: pd.DataFrame, logs: Logs, only: str | None = None) -> pd.DataFrame:
    """Do the work of `add_hparams`, perhaps for `only` one of them."""
    (codes, runs), names = pd.factorize(frame["run"]), logs.trials.runs_by_name()
    if strangers := set(runs) - names.keys():
        raise InputError(
            f"`logdir` has no run {min(strangers)!r}. Give the one that was read, and its `resume`."
        )
    places = {run: logs.trials.places[names[run]] for run in runs}
    rows = [logs.hparams.get(place.trial, {}) for place in places.values()]
    if only is not None:
        if only not in (known := hparam_names(rows)):
            raise SelectionError(f"There is no hparam {only!r}. {nearest([only], known)}")
        rows = [{only: row[only]} if only in row else {} for row in rows]
    own: dict[Any, Any] = {
        at: frame.iloc[:, at].reset_index(drop=True) for at in range(frame.shape[1])
    }
    hparams = hparams_by_row(rows, codes, frame.columns)
    table = pd.DataFrame({**own, **hparams}, copy=False)
    table.index, table.columns = frame.index, pd.Index([*frame.columns, *hparams])
    table.attrs = frame.attrs
    remember_places(table, places)
    return table
