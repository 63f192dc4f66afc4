"""Read what a report shows, in one pass, and write it."""

from collections.abc import Mapping
from concurrent.futures import Executor
from functools import partial

from tfevents_py.core.reading import (
    HParamsFrom,
    Logdirs,
    Logs,
    Patterns,
    Points,
    Result,
    Resume,
    StepRange,
    Trials,
    Where,
    summarise,
)
from tfevents_py.core.storage import Location
from tfevents_py.core.storage.staging import staged
from tfevents_py.core.storage.targets import check_targets, checked_suffix
from tfevents_py.errors import OnDamage
from tfevents_py.tools.analysis.grouping import group_seeds
from tfevents_py.tools.analysis.pooling import MEAN_AND_RANGE, pool
from tfevents_py.tools.analysis.read_trials import tabulate
from tfevents_py.tools.analysis.seeds import reduce_groups
from tfevents_py.tools.report.outline import Outline
from tfevents_py.tools.report.page import page

_Found = tuple[Result | None, tuple[int, str, Outline] | None]


def write_report(
    logdir: Logdirs,
    path: Location,
    *,
    title: str | None = None,
    runs: Patterns = None,
    tags: Patterns = None,
    steps: StepRange = None,
    where: Where = None,
    resume: Resume = "latest",
    hparams_from: HParamsFrom = None,
    on_damage: OnDamage = "warn",
    executor: Executor | None = None,
    overwrite: bool = False,
) -> None:
    """Write one HTML page with a sweep's leaderboard, curves and hparams. It needs no network.

    The seeds of a setting are drawn as their mean, in a band from the lowest to the highest.

    Args:
        logdir: A directory, a URL, or a list of those.
        path: The file to write, ending in .html. It appears complete or not at all.
        title: The page's heading. By default it is the logdir's name.
        runs, tags, steps, where, resume, hparams_from, on_damage, executor: As for `read_scalars`.
        overwrite: Replace an existing file.

    >>> log_series(range(3), loss=[0.9, 0.5, 0.3])
    >>> write_report("logs", "report.html")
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
    check_targets([path], overwrite=overwrite, inputs=logs.inputs)
    checked_suffix(path, (".html", ".htm"))
    groups, found = reduce_groups(logs, group_seeds, partial(partial, _reduce), tags, steps)

    results = {key: result for key, (result, _) in found.items() if result}
    table = tabulate(logs, results, ["last"], sources=True, masked=True)
    curves: dict[str, dict[int, Outline]] = {}
    for group, metric, outline in (
        x for key, (_, x) in found.items() if x and logs.is_chosen(*key)
    ):
        curves.setdefault(metric, {})[group] = outline
    hparams = {name: logs.hparams[name] for name in logs.chosen_trials()}
    with staged([path], overwrite=overwrite) as (draft,):
        html = page(logs.name if title is None else title, table, hparams, groups, curves)
        draft.write_text(html, encoding="utf-8")


def _reduce(
    group_of_run: Mapping[str, int], points: Points, trials: Trials
) -> dict[tuple[str, str], _Found]:
    results = summarise(["last"], None, points, trials)
    # A lone result is in the leaderboard. Several, at different steps, would look like a curve.
    points = points.keep((points.counts > 1).tolist())
    curves = {
        key: (curve.group, curve.metric, Outline.of(curve.columns[0], *curve.columns[2:]))
        for key, curve in pool(group_of_run, MEAN_AND_RANGE, points, trials).items()
    }
    return {key: (results.get(key), curves.get(key)) for key in {**results, **curves}}
