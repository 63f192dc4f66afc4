"""The table of a logdir's scalars."""

from concurrent.futures import Executor

import pandas as pd

from tfevents_py.core.reading import HParamsFrom, Logdirs, Logs, Patterns, Resume, StepRange, Where
from tfevents_py.errors import OnDamage


def read_scalars(
    logdir: Logdirs,
    *,
    runs: Patterns = None,
    tags: Patterns = None,
    steps: StepRange = None,
    where: Where = None,
    resume: Resume = "latest",
    hparams_from: HParamsFrom = None,
    on_damage: OnDamage = "warn",
    executor: Executor | None = None,
) -> pd.DataFrame:
    """Read every scalar, from any writer, with checksums verified. Nothing is sampled.

    Args:
        logdir: A directory, one event file, a URL, or a list of those.
        runs: A name, a glob, or several. The root run is ".".
        tags: The same, each a metric's name such as "valid/loss", or a bare tag such as "loss".
        steps: A `range` or `slice` of step numbers.
        where: Only the trials whose hparams match this mapping or satisfy this function, or that
            meet conditions such as `["lr>0.01", "valid/loss<0.2"]`.
        resume: "latest" leaves out points that a restart superseded, and says how many;
            "all" keeps them; "split" keeps each attempt that was started over, as a trial.
        hparams_from: Hparams are found in records, names, texts and config files. "records" takes
            only the first. A pattern such as "{algo}_{seed}", or a function of a trial's name,
            adds its own.
        on_damage: "warn", "raise" or "ignore". Only damaged records are ever skipped.
        executor: Any `concurrent.futures.Executor`, to spread the runs over.

    Returns:
        A DataFrame of `run`, `tag`, `step`, `value` and `wall_time`, sorted by run, tag and
        writing order.

    >>> log_series(range(100), loss=0.5, acc=0.9)
    >>> read_scalars("logs", tags="loss", steps=slice(98, None))[["tag", "step", "value"]]
        tag  step  value
    0  loss    98    0.5
    1  loss    99    0.5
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
    return logs.table(tags, steps)
