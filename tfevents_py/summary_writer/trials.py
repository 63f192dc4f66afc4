"""The records that `add_hparams` writes."""

import time
from collections.abc import Mapping
from typing import Any

from tfevents_py.core.kinds.hparams import (
    hparams_hparam,
    hparams_metric,
    hparams_summary,
    session_start,
    summary_hparams_config,
)
from tfevents_py.errors import IncompatibleTypeError, InputError
from tfevents_py.records import HParamInfo, SessionEndInfo, SummaryValue
from tfevents_py.records.base import checked_key
from tfevents_py.records.hparams import EndStatus, HParamType
from tfevents_py.summary_writer.casts import scalar

# TensorBoard shows all else as text.
_TYPES: dict[type, HParamType] = {bool: "bool", int: "float64", float: "float64"}


def finished_trial(config: Any, metrics: Any, domains: Any) -> dict[str, float | SummaryValue]:
    """Return, by tag, a sweep's description, a trial's start and end, and its results."""
    metrics = mapping({} if metrics is None else metrics, "metric_dict")
    domains = mapping({} if domains is None else domains, "hparam_domain_discrete")
    results = {checked_key(tag): scalar(x, tag) for tag, x in metrics.items()}
    # With no id, each trial has its own row in TensorBoard.
    start = session_start([config], "", None)
    for name in domains:
        if name not in start.hparams:
            raise InputError(f"`hparam_domain_discrete` names `{name}`, which is no hparam here.")
    columns = [
        hparams_hparam(name, domains[name], "", "")
        if name in domains
        else HParamInfo(name, type=_TYPES.get(type(x), "string"))
        for name, x in start.hparams.items()
    ]
    sweep = summary_hparams_config(columns, map(hparams_metric, results))
    records = sweep, hparams_summary(start), ending("success", time.time())
    return {**{summary.tag: summary for summary in records}, **results}


def ending(status: EndStatus, when: float) -> SummaryValue:
    """Return the summary that says how a trial ended."""
    return hparams_summary(SessionEndInfo(status, when))


def mapping(x: Any, arg: str) -> Mapping[Any, Any]:
    """Return `x`, which must be a mapping."""
    if not isinstance(x, Mapping):
        raise IncompatibleTypeError(f"`{arg}` must be a dict, not <{type(x).__name__}>.")
    return x
