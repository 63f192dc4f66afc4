"""A logdir's hparams, sessions and experiment."""

from __future__ import annotations

from tfevents_py.reading.experiment import infer_experiment, merge_experiments
from tfevents_py.reading.sessions import Sessions
from tfevents_py.reading.survey import Query, survey, survey_sessions
from tfevents_py.reading.trials import Trials, Values
from tfevents_py.records import Experiment, SessionStartInfo
from tfevents_py.storage import EventFile, Location, find_files


def read_hparams(logdir: Location) -> dict[str, Values]:
    """Read each run's hyperparameters.

    Several records in one run merge if they agree; otherwise the later replaces the earlier.

    Args:
        logdir: A directory, or one event file.

    Returns:
        `{run: {name: value}}`, with `{}` for a run that has none. Other libraries store every
        number as a float.

    >>> with with_logdir("logs/a"):
    ...     summary = log_hparams(lr=0.1, layers=[8, 16], decay=None)
    >>> read_hparams("logs")
    {'a': {'lr': 0.1, 'layers': (8, 16), 'decay': None}}
    """
    files = find_files(logdir)
    hparams = _sessions(files).hparams
    return {file.run: hparams.get(file.run, {}) for file in files}


def read_sessions(logdir: Location) -> dict[str, SessionStartInfo]:
    """Read each run's hyperparameters with their trial id and start time.

    Args:
        logdir: A directory, or one event file.

    Returns:
        `{run: SessionStartInfo}`, for the runs that have hparams.

    >>> summary = log_hparams(lr=0.1, trial_id="first", time_created_secs=1.0)
    >>> read_sessions("logs")
    {'.': SessionStartInfo(group_name='first', start_time_secs=1.0, hparams={'lr': 0.1})}
    """
    sessions = _sessions(find_files(logdir))
    return {run: sessions.start(run) for run in sessions.starts}


def read_experiment(logdir: Location) -> Experiment:
    """Read the description of a sweep.

    Args:
        logdir: A directory, or one event file.

    Returns:
        The experiment that `log_hparams_config` declared, with several merged into one. If none
        was declared, one inferred from the runs.

    >>> summary = log_hparams(opt="adam")
    >>> read_experiment("logs").hparam_infos
    (HParamInfo(name='opt', type='string', domain_discrete=('adam',)),)
    """
    files = find_files(logdir)
    sessions = _sessions(files)
    if declared := sessions.declared():
        return merge_experiments(declared)
    trials = Trials({file.run for file in files}, sessions.hparams)
    points, _ = survey(files, Query(resume="all"))
    series = zip(points.runs, points.tags, strict=True)
    metrics = [(trials.places[run].group, tag) for run, tag in series]
    return infer_experiment(trials.hparams.values(), metrics)


def find_trials(logdir: Location) -> Trials:
    """Find a logdir's trials, for a caller whose own reading reports any damage."""
    files = find_files(logdir)
    return Trials({file.run for file in files}, survey_sessions(files).sessions.hparams)


def _sessions(files: list[EventFile]) -> Sessions:
    findings = survey_sessions(files)
    findings.report()
    return findings.sessions
