"""Hyperparameters: a sweep's description, and each trial's settings."""

import time
from collections.abc import Iterable, Mapping
from typing import Any

import xxhash

from tfevents_py.core.format import hparams_codec
from tfevents_py.errors import warn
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
from tfevents_py.records.base import identity, number, several, text
from tfevents_py.records.config import HParam, NestingGuard, flatten, plain_value
from tfevents_py.records.secrets import HIDDEN, hide_secrets
from tfevents_py.vctrs import as_items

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
        domain: A sequence of values, an `Interval`, or `{"min_value": a, "max_value": b}`.
            A tuple of two is two values.
        display_name, description: What TensorBoard shows. Both default to `name`.

    Returns:
        A record for `log_hparams_config`, with its type inferred from the domain.

    >>> hparams_hparam("opt", ["adam", "sgd"]).type
    'string'
    """
    labels = [name if label is None else label for label in (display_name, description)]
    if domain is None or isinstance(domain, Interval | Mapping):
        return HParamInfo(name, *labels, domain_interval=domain)
    guard = NestingGuard()
    values = [plain_value(x, (str(name),), guard) for x in as_items(domain)]
    values = [hide_secrets({str(name): x})[str(name)] for x in values]
    shown = [hparams_codec.shown_value(x) if isinstance(x, tuple) else x for x in values]
    return HParamInfo(name, *labels, domain_discrete=shown)


def hparams_metric(
    tag: str,
    group: str | None = None,
    display_name: str | None = None,
    description: str | None = None,
    dataset_type: str | None = None,
) -> MetricInfo:
    """Describe one metric of a sweep.

    Args:
        tag: The scalar's tag.
        group: The subdirectory of each trial that holds it, such as "valid".
        display_name, description: What TensorBoard shows.
        dataset_type: "training", "validation" or "unknown".

    Returns:
        A record for `log_hparams_config`.

    >>> hparams_metric("loss", group="valid")
    MetricInfo(name=MetricName(group='valid', tag='loss'))
    """
    return MetricInfo(MetricName(group, text(tag, "tag")), display_name, description, dataset_type)


def summary_hparams_config(
    hparams: HParamInfo | Iterable[HParamInfo],
    metrics: MetricInfo | Iterable[MetricInfo],
    time_created_secs: float | None = None,
) -> SummaryValue:
    """Make the summary that `log_hparams_config` writes.

    Args:
        hparams: From `hparams_hparam`.
        metrics: From `hparams_metric`.
        time_created_secs: Seconds since the epoch; now by default.

    Returns:
        A summary whose `value` is an `Experiment`.

    >>> summary_hparams_config(hparams_hparam("lr"), hparams_metric("loss")).tag
    '_hparams_/experiment'
    """
    experiment = Experiment(
        time_created_secs=_time(time_created_secs),
        hparam_infos=several(HParamInfo)(_listed(hparams), "hparams"),
        metric_infos=several(MetricInfo)(_listed(metrics), "metrics"),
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
        *hparams, trial_id, time_created_secs, **named: As for `log_hparams`.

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
    given = flatten(configs)
    values = hide_secrets(given)
    if hidden := [f"`{name}`" for name in changed_names(given, values)]:
        warn(
            f"Logs get published, so the secret in {', '.join(hidden)} is stored as {HIDDEN}. "
            "If it is no secret, give it another name."
        )
    if trial_id is None:
        trial_id = xxhash.xxh3_128_hexdigest(hparams_codec.exact_json(values, sort_keys=True))
    return SessionStartInfo(text(trial_id, "trial_id"), _time(time_created_secs), values)


def hparams_summary(record: hparams_codec.PluginRecord) -> SummaryValue:
    """Wrap any of the plugin's three records as a summary."""
    metadata = SummaryMetadata(PLUGIN, plugin_content=hparams_codec.encode(record))
    return SummaryValue(TAGS[type(record)], tensor=_NO_TENSOR, metadata=metadata)


def read(summary: SummaryValue) -> Any:
    """Return the record that an hparams summary carries."""
    return summary.metadata and hparams_codec.decode(
        hparams_codec.parse(summary.metadata.plugin_content)
    )


def changed_names(old: Mapping[str, HParam], new: Mapping[str, HParam]) -> list[str]:
    """Return the names to which two sets of hparams give different values."""
    return [name for name in new if name in old and identity(old[name]) != identity(new[name])]


def combine(old: Mapping[str, HParam], new: Mapping[str, HParam]) -> dict[str, HParam]:
    """Merge a run's hparams records if they agree. Otherwise the later one stands alone."""
    return dict(new) if changed_names(old, new) else {**old, **new}


def _time(given: float | None) -> float:
    return time.time() if given is None else number(given, "time_created_secs")


def _listed(x: Any) -> Any:
    return [] if x is None else list(x) if hasattr(x, "__next__") else x
