"""The table of a logdir's scalars."""

from __future__ import annotations

import pandas as pd

from tfevents_py.errors import warn
from tfevents_py.reading.selection import Names, Patterns, StepRange, Steps
from tfevents_py.reading.stream import check_on_damage
from tfevents_py.reading.survey import Query, survey
from tfevents_py.storage import Location, find_files


def read_scalars(
    logdir: Location,
    *,
    runs: Patterns = None,
    tags: Patterns = None,
    steps: StepRange = None,
    resume: str = "latest",
    on_damage: str = "warn",
) -> pd.DataFrame:
    """Read every scalar, from any writer, with checksums verified. Nothing is sampled.

    Args:
        logdir: A directory, or one event file.
        runs, tags: A name, a glob, or several. The root run is ".".
        steps: A `range` or `slice` of step numbers.
        resume: "latest" leaves out points that a restart superseded, and says how many;
            "all" keeps them.
        on_damage: "warn", "raise" or "ignore". Only damaged records are ever skipped.

    Returns:
        A DataFrame of `run`, `tag`, `step`, `value` and `wall_time`, sorted by run, tag and
        writing order.

    >>> log_series(range(100), loss=0.5, acc=0.9)
    >>> read_scalars("logs", tags="loss", steps=slice(98, None))[["tag", "step", "value"]]
        tag  step  value
    0  loss    98    0.5
    1  loss    99    0.5
    """
    query = Query(Names(tags, "tags"), Steps(steps), resume)
    check_on_damage(on_damage)
    files = find_files(logdir)
    chosen_runs = Names(runs, "runs").choose({file.run for file in files})
    points, findings = survey([file for file in files if file.run in chosen_runs], query)
    findings.report(on_damage)
    chosen_tags = query.tags.choose(findings.tags)
    points = points.keep_series([tag in chosen_tags for tag in points.tags])
    if chosen_tags and not len(points.step):
        warn(f"`steps` matches nothing: no point has a step in {steps}.")
    return points.to_frame()
