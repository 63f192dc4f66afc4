"""Describe a sweep: infer its scheme from its trials, or merge the ones declared."""

import math
from collections.abc import Iterable, Mapping, Sequence

from tfevents_py.core.format import hparams_codec
from tfevents_py.records import Experiment, HParamInfo, Interval, MetricInfo, MetricName
from tfevents_py.records.config import HParam
from tfevents_py.vctrs import field


def infer_experiment(
    trials: Iterable[Mapping[str, HParam]], metrics: Iterable[tuple[str, str]]
) -> Experiment:
    """Infer the scheme of these trials' hparams and of these (group, tag) metrics, by name.

    Numbers get an unbounded interval, texts their set, booleans both values, and a mixture
    no domain. None says nothing about a type.
    """
    columns: dict[str, list[HParam]] = {}
    for hparams in trials:
        for name, x in hparams.items():
            columns.setdefault(name, []).append(x)
    return Experiment(
        hparam_infos=[_infer_hparam(name, columns[name]) for name in sorted(columns)],
        metric_infos=[MetricInfo(MetricName(*metric)) for metric in sorted(set(metrics))],
    )


def merge_experiments(experiments: Sequence[Experiment]) -> Experiment:
    """Keep the first name, description and user, with every hparam, value and metric."""
    hparams: dict[str, HParamInfo] = {}
    metrics: dict[MetricName, MetricInfo] = {}
    for experiment in experiments:
        for info in experiment.hparam_infos:
            hparams[info.name] = _widen(hparams.get(info.name, info), info)
        for metric in experiment.metric_infos:
            metrics.setdefault(metric.name, metric)
    labels = {
        name: next(filter(None, field(experiments, name)), "")
        for name in ("name", "description", "user")
    }
    infos = {"hparam_infos": hparams.values(), "metric_infos": metrics.values()}
    return experiments[0].replace(**labels, **infos)


def _infer_hparam(name: str, values: list[HParam]) -> HParamInfo:
    kind = hparams_codec.column_type(values, shown=True)
    if kind is float:
        return HParamInfo(name, domain_interval=Interval(-math.inf, math.inf))
    if kind is bool:
        return HParamInfo(name, domain_discrete=(False, True))
    if kind is str:
        texts = {str(hparams_codec.shown_value(x)) for x in values if x is not None}
        return HParamInfo(name, domain_discrete=sorted(texts))
    return HParamInfo(name)


def _widen(old: HParamInfo, new: HParamInfo) -> HParamInfo:
    if old == new:
        return old
    if old.type == new.type and old.domain_discrete and new.domain_discrete:
        values = dict.fromkeys([*old.domain_discrete, *new.domain_discrete])
        return old.replace(domain_discrete=list(values))
    if (first := old.domain_interval) and (second := new.domain_interval):
        hull = Interval(
            min(first.min_value, second.min_value), max(first.max_value, second.max_value)
        )
        return old.replace(domain_interval=hull)
    kind = old.type if old.type == new.type else "unset"
    return HParamInfo(old.name, old.display_name, old.description, kind)
