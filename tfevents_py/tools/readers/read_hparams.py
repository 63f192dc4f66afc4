"""A logdir's hparams, sessions and experiment."""

from tfevents_py.core.kinds.hparams import TAGS
from tfevents_py.core.reading import (
    HParamsFrom,
    Logdirs,
    Logs,
    Patterns,
    Values,
    collecting_seldom,
    gather,
)
from tfevents_py.core.storage import Location
from tfevents_py.errors import OnDamage
from tfevents_py.records import Experiment, SessionStartInfo
from tfevents_py.tools.readers.infer_experiment import infer_experiment, merge_experiments


def read_hparams(
    logdir: Logdirs,
    *,
    runs: Patterns = None,
    hparams_from: HParamsFrom = None,
    on_damage: OnDamage = "warn",
) -> dict[str, Values]:
    """Read each run's hyperparameters.

    Several records in one run merge if they agree; otherwise the later replaces the earlier.

    Args:
        logdir: A directory, or one event file.
        runs: Which runs to read: a name, a pattern such as "lr*", or a list. All by default.
        hparams_from: Where else to find hparams, as for `read_scalars`.
        on_damage: What to do about bytes that can't be read: "warn", "raise" or "ignore".

    Returns:
        `{run: {name: value}}`, with `{}` for a run that has none. Other libraries store every
        number as a float.

    >>> with with_logdir("logs/a"):
    ...     summary = log_hparams(lr=0.1, layers=[8, 16], decay=None)
    >>> read_hparams("logs")
    {'a': {'lr': 0.1, 'layers': (8, 16), 'decay': None}}
    """
    logs = Logs(logdir, runs=runs, resume="all", hparams_from=hparams_from, on_damage=on_damage)
    return logs.hparams_by_run()


def read_sessions(
    logdir: Location, *, runs: Patterns = None, on_damage: OnDamage = "warn"
) -> dict[str, SessionStartInfo]:
    """Read each run's hyperparameters with their trial id and start time.

    Args:
        logdir: A directory, or one event file.
        runs: Which runs to read: a name, a pattern such as "lr*", or a list. All by default.
        on_damage: What to do about bytes that can't be read: "warn", "raise" or "ignore".

    Returns:
        `{run: SessionStartInfo}`, for the runs that have hparams.

    >>> summary = log_hparams(lr=0.1, trial_id="first", time_created_secs=1.0)
    >>> read_sessions("logs")
    {'.': SessionStartInfo(group_name='first', start_time_secs=1.0, hparams={'lr': 0.1})}
    """
    sessions = Logs.raw(logdir, runs=runs, on_damage=on_damage).sessions
    return {run: sessions.start(run) for run in sessions.starts}


@collecting_seldom()
def read_experiment(
    logdir: Logdirs,
    *,
    runs: Patterns = None,
    hparams_from: HParamsFrom = None,
    on_damage: OnDamage = "warn",
) -> Experiment:
    """Read the description of a sweep.

    Args:
        logdir: A directory, or one event file.
        runs: Which runs to read: a name, a pattern such as "lr*", or a list. All by default.
        hparams_from: Where else to find hparams, as for `read_scalars`.
        on_damage: What to do about bytes that can't be read: "warn", "raise" or "ignore".

    Returns:
        The `Experiment` that was logged, by `log_event` or `log_hparams_config`. Several are merged
        into one. If there is none, one is worked out from the runs.

    >>> summary = log_hparams(opt="adam")
    >>> read_experiment("logs").hparam_infos
    (HParamInfo(name='opt', type='string', domain_discrete=('adam',)),)
    """
    logs = Logs(logdir, runs=runs, hparams_from=hparams_from, on_damage=on_damage)
    records = gather(logs.files, only_hparams=True)
    logs.report(records.damage)
    is_declared = any(label.tag == TAGS[Experiment] for label in records.decoder.labels)
    if is_declared and (declared := records.sessions().declared()):
        return merge_experiments(declared)
    trials, catalog = logs.verdict.trials, logs.catalog
    metrics = [
        (trials.places[run].group, str(label.tag))
        for run in logs.chosen_runs
        for directory in trials.directories(run)
        for label in catalog.tags(directory)
        if label.is_scalar and not trials.places[run].is_final
    ]
    return infer_experiment([logs.hparams[name] for name in logs.chosen_trials()], metrics)
