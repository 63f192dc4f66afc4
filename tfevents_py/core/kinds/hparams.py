"""Hyperparameters: a sweep's description, and each trial's settings."""

import time
from collections.abc import Iterable, Mapping
from typing import Any, cast

import xxhash

from tfevents_py.core.format import hparams_codec
from tfevents_py.errors import IncompatibleTypeError, InputError, warn
from tfevents_py.records import (
    Experiment,
    HParamInfo,
    Interval,
    MetricInfo,
    MetricName,
    SessionEndInfo,
    SessionStartInfo,
    SummaryMetadata,
    SummaryValue,
    Tensor,
)
from tfevents_py.records.base import Record, identity, number, several, text
from tfevents_py.records.config import HParam, HParams, NestingGuard, flatten, plain_value
from tfevents_py.records.hparams import DatasetType, listed
from tfevents_py.records.secrets import HIDDEN, hide_secrets

PLUGIN = "hparams"
TAGS = {
    Experiment: "_hparams_/experiment",
    SessionStartInfo: "_hparams_/session_start_info",
    SessionEndInfo: "_hparams_/session_end_info",
}
_NO_TENSOR = Tensor("float32", (0,))


def hparams_hparam(
    name: str, domain: Any = None, display_name: str | None = None, description: str | None = None
) -> HParamInfo:
    """Describe one hyperparameter of a sweep.

    Args:
        name: The name that `log_hparams` is given.
        domain: The values that it may take. Either list them, or give a range as an `Interval` or
            as `{"min_value": a, "max_value": b}`. A tuple of two is two values, not a range.
        display_name: A title for TensorBoard to show. By default it is `name`.
        description: What it means. By default it is `name`.

    Returns:
        A record for `log_hparams_config`, with its type inferred from the domain.

    >>> hparams_hparam("opt", ["adam", "sgd"]).type
    'string'
    """
    title, about = (name if label is None else label for label in (display_name, description))
    if domain is None or isinstance(domain, Interval | Mapping):
        return HParamInfo(name, title, about, domain_interval=cast("Interval | None", domain))
    guard = NestingGuard()
    values = [plain_value(x, (str(name),), guard) for x in listed(domain, f"domain of {name}")]
    values = _hidden_domain(str(name), values)
    shown = [hparams_codec.shown_value(x) if isinstance(x, tuple) else x for x in values]
    return HParamInfo(name, title, about, domain_discrete=shown)


def hparams_metric(
    tag: str,
    group: str | None = None,
    display_name: str | None = None,
    description: str | None = None,
    dataset_type: DatasetType | None = None,
) -> MetricInfo:
    """Describe one metric of a sweep.

    Args:
        tag: The scalar's tag.
        group: The subdirectory of each trial that holds it, such as "valid".
        display_name: A title for TensorBoard to show.
        description: What it means.
        dataset_type: The data that it was measured on: "training", "validation" or "unknown".

    Returns:
        A record for `log_hparams_config`.

    >>> hparams_metric("loss", group="valid")
    MetricInfo(name=MetricName(group='valid', tag='loss'))
    """
    name = MetricName(group or "", text(tag, "tag"))
    return MetricInfo(name, display_name or "", description or "", dataset_type or "unknown")


def summary_hparams_config(
    hparams: HParamInfo | Iterable[HParamInfo],
    metrics: MetricInfo | Iterable[MetricInfo],
    time_created_secs: float | None = None,
) -> SummaryValue:
    """Make the summary that `log_hparams_config` writes.

    Args:
        hparams: The settings that the sweep varies, each from `hparams_hparam`.
        metrics: The results that it compares, each from `hparams_metric`.
        time_created_secs: When the sweep began, in seconds since 1970. Now by default.

    Returns:
        A summary whose `value` is an `Experiment`.

    >>> summary_hparams_config(hparams_hparam("lr"), hparams_metric("loss")).tag
    '_hparams_/experiment'
    """
    experiment = Experiment(
        time_created_secs=_time(time_created_secs),
        hparam_infos=_infos(hparams, HParamInfo, "hparams"),
        metric_infos=_infos(metrics, MetricInfo, "metrics"),
    )
    return hparams_summary(experiment)


def summary_hparams(
    *hparams: Any,
    trial_id: str | None = None,
    time_created_secs: float | None = None,
    **named: Any,
) -> SummaryValue:
    """Make the summary that `log_hparams` writes.

    Args:
        *hparams: Configs, in any form that `log_hparams` takes.
        trial_id: Trials with one id share a row in TensorBoard. By default, a hash of the hparams.
        time_created_secs: When the trial began, in seconds since 1970. Now by default.
        **named: Settings by name.

    Returns:
        A summary whose `value` is a `SessionStartInfo`.

    >>> value(summary_hparams({"opt": {"lr": 0.1}}, layers=[8, 16])).hparams
    {'opt.lr': 0.1, 'layers': (8, 16)}
    """
    return hparams_summary(session_start([*hparams, named], trial_id, time_created_secs))


def session_start(
    configs: list[Any], trial_id: str | None, time_created_secs: float | None
) -> SessionStartInfo:
    """Return the record of a trial with these configs."""
    starts = [x for x in configs if isinstance(x, SessionStartInfo)]
    if len(starts) > 1:
        raise InputError(f"A trial has one SessionStartInfo, not {len(starts)}.")
    for x in configs:
        if isinstance(x, Record) and not isinstance(x, SessionStartInfo):
            raise IncompatibleTypeError(
                f"This <{type(x).__name__}> holds no hparams. `log_event` writes an Event, an "
                "Experiment or a SessionEndInfo."
            )
    given = flatten(x.hparams if isinstance(x, SessionStartInfo) else x for x in configs)
    values = hide_secrets(given)
    if hidden := [f"`{name}`" for name in changed_names(values, given)]:
        warn(
            f"Logs get published, so the secret in {', '.join(hidden)} is stored as {HIDDEN}. "
            "If it is no secret, give it another name."
        )
    if starts:
        start = starts[0]
        trial_id = start.group_name if trial_id is None else trial_id
        time_created_secs = (
            start.start_time_secs if time_created_secs is None else time_created_secs
        )
    else:
        start = SessionStartInfo()
    if trial_id is None:
        trial_id = xxhash.xxh3_128_hexdigest(hparams_codec.exact_json(values, sort_keys=True))
    return start.replace(
        group_name=text(trial_id, "trial_id"),
        start_time_secs=_time(time_created_secs),
        hparams=HParams(values),
    )


def without_secrets(record: hparams_codec.PluginRecord) -> hparams_codec.PluginRecord:
    """Return a record that the user made, fit to be published."""
    if isinstance(record, SessionStartInfo):
        return session_start([record], None, None)
    if isinstance(record, SessionEndInfo):
        return record
    infos = [
        x.replace(domain_discrete=_hidden_domain(x.name, x.domain_discrete))
        if x.domain_discrete
        else x
        for x in record.hparam_infos
    ]
    return record.replace(hparam_infos=infos)


def hparams_summary(record: hparams_codec.PluginRecord) -> SummaryValue:
    """Wrap any of the plugin's three records as a summary."""
    metadata = SummaryMetadata(PLUGIN, plugin_content=hparams_codec.encode(record))
    return SummaryValue(TAGS[type(record)], tensor=_NO_TENSOR, metadata=metadata)


def read(summary: SummaryValue) -> Any:
    """Return the record that an hparams summary carries."""
    return summary.metadata and hparams_codec.read_content(summary.metadata.plugin_content)


def changed_names(old: Mapping[str, HParam], new: Mapping[str, HParam]) -> list[str]:
    """Return the names to which two sets of hparams give different values."""
    others = (name for name, x in new.items() if old.get(name, x) is not x)
    return [name for name in others if identity(old[name]) != identity(new[name])]


def combine(old: Mapping[str, HParam], new: Mapping[str, HParam]) -> dict[str, HParam]:
    """Merge a run's hparams records if they agree. Otherwise the later one stands alone."""
    return dict(new) if changed_names(old, new) else {**old, **new}


def _time(given: float | None) -> float:
    return time.time() if given is None else number(given, "time_created_secs")


def _infos(x: object, kind: type, name: str) -> Any:
    return () if x is None else several(kind)(listed(x, name), name)


def _hidden_domain(name: str, values: Iterable[HParam]) -> list[Any]:
    return [hide_secrets({name: x})[name] for x in values]
