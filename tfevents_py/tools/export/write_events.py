"""Write statistics over seeds as logs, for TensorBoard."""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import pandas as pd

from tfevents_py.core.logdir.handle import Logdir
from tfevents_py.core.storage import Location
from tfevents_py.core.storage.names import UniqueNames, portable_name
from tfevents_py.core.storage.staging import staged
from tfevents_py.core.storage.targets import contents, holds_only_logs
from tfevents_py.errors import InputError
from tfevents_py.tools.analysis.group_curves import Groups
from tfevents_py.tools.analysis.reduction import is_op


def write_events(
    frame: pd.DataFrame,
    directory: Location,
    *,
    overwrite: bool = False,
    inputs: Iterable[Location] = (),
) -> None:
    """Write the result of `aggregate` as a trial for each group, with a run for `n` and each op.

    Args:
        frame: From `aggregate`.
        directory: Where to write. It appears complete or not at all.
        overwrite: Replace an earlier output of this function.
        inputs: The logs that were read. The directory may neither hold one nor lie inside one.

    >>> for seed in (1, 2):
    ...     with with_logdir(f"logs/{seed}"):
    ...         summary = log_hparams(lr=0.1, seed=seed)
    ...         log_event(loss=seed)
    >>> write_events(aggregate("logs", ops="mean"), "reduced")
    >>> read_scalars("reduced")[["run", "tag", "value"]]
            run   tag  value
    0  all/mean  loss    1.5
    1     all/n  loss    2.0
    """
    inputs = list(inputs)
    statistics, names = Groups(frame), UniqueNames()
    if statistics.x != "step":
        raise InputError(f"Logs need steps, not {statistics.x!r}. Leave out `x`, or write a table.")
    with staged(
        [directory],
        overwrite=overwrite,
        replaceable=_is_earlier_output,
        inputs=inputs,
        outside=inputs,
    ) as (draft,):
        draft.mkdir()
        for group in statistics.groups:
            name = names.claim(portable_name(group.label.replace(", ", ",")))
            with closing(Logdir(draft / name)) as logdir:
                if group.hparams:
                    logdir.log_hparams(group.hparams)
                for tag, curve in group.curves.items():
                    columns = {op: {tag: curve[op]} for op in ("n", *statistics.ops)}
                    logdir.log_series(curve["step"], columns)


def _is_earlier_output(path: Path) -> bool:
    """Tell a directory of groups, each with a run for `n` and for some ops, from anyone's logs."""

    def is_group(group: Path) -> bool:
        runs = {run.name for run in group.iterdir() if run.is_dir()}
        return "n" in runs and all(map(is_op, runs - {"n"}))

    return holds_only_logs(path) and all(
        x.is_dir() and is_group(x) for x in contents(path) if x.parent == path
    )
