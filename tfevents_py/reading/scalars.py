"""The table of a logdir's scalars."""

from __future__ import annotations

from concurrent.futures import Executor
from functools import partial

import pandas as pd

from tfevents_py.errors import warn
from tfevents_py.reading.files import by_run
from tfevents_py.reading.parts import map_parts
from tfevents_py.reading.points import Points
from tfevents_py.reading.selection import Names, Patterns, StepRange, Steps
from tfevents_py.reading.stream import check_on_damage
from tfevents_py.reading.survey import Findings, Query, survey, survey_sessions
from tfevents_py.reading.trials import Trials, Where
from tfevents_py.storage import EventFile, Location, find_files


def read_scalars(
    logdir: Location,
    *,
    runs: Patterns = None,
    tags: Patterns = None,
    steps: StepRange = None,
    where: Where = None,
    resume: str = "latest",
    on_damage: str = "warn",
    executor: Executor | None = None,
) -> pd.DataFrame:
    """Read every scalar, from any writer, with checksums verified. Nothing is sampled.

    Args:
        logdir: A directory, one event file, or a URL.
        runs, tags: A name, a glob, or several. The root run is ".".
        steps: A `range` or `slice` of step numbers.
        where: Only the trials whose hparams match this mapping, or satisfy this function.
        resume: "latest" leaves out points that a restart superseded, and says how many;
            "all" keeps them.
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
    query = Query(Names(tags, "tags"), Steps(steps), resume)
    check_on_damage(on_damage)
    files, first_pass = chosen_files(logdir, runs, where, executor)
    first_pass.report(on_damage)
    # Without workers, one part saves joining the parts' tables.
    units = by_run(files).values() if executor else [files]
    tables, findings = [], Findings()
    for table, more in map_parts(partial(survey, query=query), units, executor):
        tables.append(table)
        findings.update(more)
    findings.report(on_damage, told=first_pass)
    points = Points.concatenate(tables)
    chosen_tags = query.tags.choose(findings.tags)
    points = points.keep_series([tag in chosen_tags for tag in points.tags])
    if chosen_tags and not len(points.step):
        warn(f"`steps` matches nothing: no point has a step in {steps}.")
    return points.to_frame()


def chosen_files(
    logdir: Location, runs: Patterns, where: Where, executor: Executor | None = None
) -> tuple[list[EventFile], Findings]:
    """List the files of the runs chosen, and what was met while reading hparams for `where`."""
    files, findings = find_files(logdir), Findings()
    all_runs = by_run(files)
    chosen = Names(runs, "runs").choose(all_runs)
    if where is not None:
        findings = survey_sessions(files, executor)
        chosen = Trials(all_runs, findings.sessions.hparams).runs_matching(where, chosen)
    return [file for file in files if file.run in chosen], findings
