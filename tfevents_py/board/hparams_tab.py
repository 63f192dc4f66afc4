"""Make up the HParams tab's records: a row for each trial, and columns that all show and sort.

TensorBoard could be given hparams in another way, but then it can't sort by a metric, and has no
status.
"""

from collections.abc import Mapping
from typing import Any

from tensorboard.plugins.hparams import api_pb2
from tensorboard.plugins.hparams.plugin_data_pb2 import HParamsPluginData

from tfevents_py.board.layout import TENSOR, About, Layout
from tfevents_py.core.format import hparams_codec
from tfevents_py.core.reading import Values
from tfevents_py.records.config import HParam

_FIELDS = {bool: "bool_value", float: "number_value", str: "string_value"}
_TYPES = {bool: "DATA_TYPE_BOOL", float: "DATA_TYPE_FLOAT64", str: "DATA_TYPE_STRING"}


def add_hparams(layout: Layout, hparams: Mapping[str, Values]) -> None:
    """Add the records of some trials to a layout, whose metrics are known by now."""

    def add(trial: str, kind: str, content: bytes) -> None:
        layout.make_up(layout.name(trial), f"_hparams_/{kind}", About("hparams", TENSOR, content))

    columns: dict[str, set[Any]] = {}
    for trial, values in _sortable(hparams, layout).items():
        record = HParamsPluginData()
        start = record.session_start_info
        start.group_name, start.start_time_secs = layout.name(trial), layout.begun(trial)
        for key, given in values.items():
            if (x := hparams_codec.shown_value(given)) is not None:
                setattr(start.hparams[key], _FIELDS[type(x)], x)
                columns.setdefault(key, set()).add(x)
        add(trial, "session_start_info", record.SerializeToString())
        if end := layout.trials.end(trial):
            add(trial, "session_end_info", hparams_codec.encode(end))
    if hparams:
        add(next(iter(hparams)), "experiment", _experiment(columns, layout))


def _experiment(columns: Mapping[str, set[Any]], layout: Layout) -> bytes:
    record = HParamsPluginData()
    for name, values in columns.items():
        kind = type(next(iter(values)))
        info = record.experiment.hparam_infos.add(
            name=name, type=_TYPES[kind], differs=len(values) > 1
        )
        if kind is float:
            info.domain_interval.min_value, info.domain_interval.max_value = (
                min(values),
                max(values),
            )
        else:
            info.domain_discrete.extend(sorted(values))
    for group, tag in sorted(layout.metrics):
        record.experiment.metric_infos.add(name=api_pb2.MetricName(group=group, tag=tag))
    return bytes(record.SerializeToString())


def _sortable(trials: Mapping[str, Values], layout: Layout) -> dict[str, Values]:
    """Give each hparam one type: a column that isn't all numbers or all booleans becomes text."""
    columns: dict[str, list[HParam]] = {}
    for values in trials.values():
        for name, x in values.items():
            columns.setdefault(name, []).append(hparams_codec.shown_value(x))
    if not columns:  # TensorBoard draws no table without an hparam.
        return {trial: {"trial": layout.name(trial)} for trial in trials}
    typed = {
        name
        for name, own in columns.items()
        if hparams_codec.column_type(own, shown=True) in (float, bool)
    }
    return {
        trial: {name: x if name in typed else _as_text(x) for name, x in values.items()}
        for trial, values in trials.items()
    }


def _as_text(x: HParam) -> str:
    if isinstance(x, str | tuple):
        return str(hparams_codec.shown_value(x))
    if isinstance(x, int) and x.bit_length() > 1024:
        return hex(x)  # Python refuses to spell very long ints in decimal.
    # Most writers store 32 as 32.0.
    return str(x).removesuffix(".0")
