"""The HParams plugin's records, to and from the bytes that a summary's metadata carries.

TensorBoard gets only values that it can show and sort. The values as given travel beside
them, as JSON in our extra field.
"""

import json
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, TypeAlias

from google.protobuf.message import DecodeError

from tfevents_py.core.format.messages import enum_word, fill_fields, read_record
from tfevents_py.core.format.schema import HParamsMessage, Message
from tfevents_py.errors import DamageError, InputError
from tfevents_py.records import (
    Experiment,
    HParamInfo,
    Interval,
    MetricInfo,
    MetricName,
    SessionEndInfo,
    SessionStartInfo,
)
from tfevents_py.records.base import text
from tfevents_py.records.config import MAX_DEPTH, HParam, HParams
from tfevents_py.records.events import CONTENT_READERS
from tfevents_py.records.hparams import DATASET_TYPES, END_STATUSES, HPARAM_TYPES

PluginRecord: TypeAlias = Experiment | SessionStartInfo | SessionEndInfo
_VALUE_FIELDS = {bool: "bool_value", float: "number_value", str: "string_value"}


def shown_value(x: HParam) -> bool | float | str | None:
    """Return what TensorBoard is given for a value. None means that it is left out."""
    if x is None or isinstance(x, bool):
        return x
    if isinstance(x, str):
        return x.encode(errors="replace").decode()
    if not isinstance(x, tuple):
        # NaN and the infinities would spoil the column's range, and any text its sorting.
        return float(x) if abs(x) <= sys.float_info.max else None
    return shown_value(json.dumps(_to_json(x), ensure_ascii=False))


def column_type(values: Iterable[object], *, shown: bool = False) -> type | None:
    """Return the one type of some values, or None if they have several, or there are none.

    As TensorBoard is `shown` them, every number is a float, a tuple is text, and None is no value.
    """
    kinds = set(map(type, values))
    if shown:
        kinds = {{int: float, tuple: str}.get(kind, kind) for kind in kinds - {type(None)}}
    return kinds.pop() if len(kinds) == 1 else None


def exact_json(hparams: Mapping[str, HParam], *, sort_keys: bool = False) -> bytes:
    """Spell hparams so that every value and type can be had back."""
    spelt = {name: _to_json(x) for name, x in hparams.items()}
    return json.dumps(spelt, separators=(",", ":"), sort_keys=sort_keys).encode()


def encode(record: PluginRecord) -> bytes:
    """Return the plugin content for a record."""
    message = HParamsMessage()
    if isinstance(record, Experiment):
        _fill_experiment(message.experiment, record)
    elif isinstance(record, SessionEndInfo):
        fill_fields(message.session_end_info, record, status=END_STATUSES.index(record.status))
    else:
        fill_fields(message.session_start_info, record, skip=("hparams",))
        for name, shown in _shown_values(record.hparams).items():
            _fill_value(message.session_start_info.hparams.add(key=name).value, shown)
        message.exact = exact_json(record.hparams)
    return bytes(message.SerializeToString())


def parse(content: bytes) -> Message:
    """Return the message in plugin content."""
    try:
        return HParamsMessage.FromString(content)
    except (DecodeError, UnicodeDecodeError):
        raise DamageError("An hparams summary holds bytes that are no hparams record.") from None


def decode(message: Message) -> PluginRecord | None:
    """Build the record that a message holds, if any."""
    match message.WhichOneof("data"):
        case "experiment":
            experiment = message.experiment
            return read_record(
                Experiment,
                experiment,
                hparam_infos=[_read_hparam_info(info) for info in experiment.hparam_infos],
                metric_infos=[_read_metric_info(info) for info in experiment.metric_infos],
            )
        case "session_start_info":
            hparams = HParams(session_values(message))
            return read_record(SessionStartInfo, message.session_start_info, hparams=hparams)
        case "session_end_info":
            status = enum_word(END_STATUSES, message.session_end_info.status)
            return read_record(SessionEndInfo, message.session_end_info, status=status)
    return None


def read_content(content: bytes) -> PluginRecord | None:
    """Build the record that plugin content holds, if any."""
    return decode(parse(content))


CONTENT_READERS["hparams"] = read_content


def session_values(message: Message) -> dict[str, HParam]:
    """Return the hparams of a session's message: the exact ones, if it has them."""
    shown = {entry.key: _read_value(entry.value) for entry in message.session_start_info.hparams}
    # Another writer may have its own use for the field's number.
    with suppress(ValueError, RecursionError):
        if message.exact and isinstance(spelt := json.loads(message.exact.decode()), dict):
            if spelt == shown:
                return spelt
            exact = {text(name, "name"): _from_json(x) for name, x in spelt.items()}
            # A tool that edits hparams may leave our extra field stale.
            if _shown_values(exact) == shown:
                return exact
    # Protobuf writes a map in no fixed order.
    return dict(sorted(shown.items()))


def _shown_values(hparams: Mapping[str, HParam]) -> dict[str, bool | float | str]:
    return {name: shown for name, x in hparams.items() if (shown := shown_value(x)) is not None}


def _to_json(x: HParam) -> object:
    if isinstance(x, tuple):
        return [_to_json(item) for item in x]
    # Python refuses to spell very long ints in decimal.
    return {"int": hex(x)} if isinstance(x, int) and x.bit_length() > 1024 else x


def _from_json(x: Any, depth: int = 0) -> HParam:
    if type(x) is list and depth <= MAX_DEPTH:
        return tuple(_from_json(item, depth + 1) for item in x)
    if type(x) in (list, dict):
        if type(x) is list or not isinstance(x.get("int"), str):
            raise ValueError("not an hparam")
        return int(x["int"], 16)
    return x  # type: ignore[no-any-return]


def _fill_value(message: Message, x: bool | float | str | None) -> None:
    if x is None:
        message.null_value = 0
    else:
        setattr(message, _VALUE_FIELDS[type(x)], x)


def _read_value(message: Message) -> HParam:
    kind = message.WhichOneof("kind")
    if kind == "list_value":
        return tuple(map(_read_value, message.list_value.values))
    if kind == "struct_value":
        entries = sorted(message.struct_value.fields, key=lambda entry: entry.key)
        return tuple((entry.key, _read_value(entry.value)) for entry in entries)
    return None if kind in (None, "null_value") else getattr(message, kind)


def _fill_experiment(message: Message, experiment: Experiment) -> None:
    fill_fields(message, experiment, skip=("hparam_infos", "metric_infos"))
    for info in experiment.hparam_infos:
        target = message.hparam_infos.add()
        domains = ("domain_discrete", "domain_interval")
        fill_fields(target, info, skip=domains, type=HPARAM_TYPES.index(info.type))
        if info.domain_interval:
            fill_fields(target.domain_interval, info.domain_interval)
        elif info.domain_discrete is not None:
            target.domain_discrete.SetInParent()
            for x in info.domain_discrete:
                _fill_value(target.domain_discrete.values.add(), x)
    for metric in experiment.metric_infos:
        target = message.metric_infos.add()
        dataset_type = DATASET_TYPES.index(metric.dataset_type)
        fill_fields(target, metric, skip=("name",), dataset_type=dataset_type)
        fill_fields(target.name, metric.name)


def _read_hparam_info(message: Message) -> HParamInfo:
    names = message.name, message.display_name, message.description
    kind = enum_word(HPARAM_TYPES, message.type)
    try:
        if message.HasField("domain_interval"):
            return HParamInfo(*names, kind, None, read_record(Interval, message.domain_interval))
        if message.HasField("domain_discrete"):
            values: list[Any] = [_read_value(x) for x in message.domain_discrete.values]
            return HParamInfo(*names, kind, values)
    except InputError:
        pass  # Other writers allow a domain that contradicts its type. The name still counts.
    return HParamInfo(*names, kind)


def _read_metric_info(message: Message) -> MetricInfo:
    name = read_record(MetricName, message.name)
    dataset_type = enum_word(DATASET_TYPES, message.dataset_type)
    return read_record(MetricInfo, message, name=name, dataset_type=dataset_type)
