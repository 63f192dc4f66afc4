"""The records of TensorBoard's HParams plugin: what a sweep varies, and each trial's settings."""

from collections.abc import Mapping
from typing import Any

from tfevents_py.errors import IncompatibleTypeError, InputError
from tfevents_py.records.base import Record, choice, field, number, record, several, text
from tfevents_py.records.config import HParam, HParams, flatten
from tfevents_py.vctrs import as_items, cast_one, vec_cast, vec_ptype2

# A word's position is its number in the file format.
HPARAM_TYPES = ("unset", "string", "bool", "float64")
DATASET_TYPES = ("unknown", "training", "validation")
END_STATUSES = ("unknown", "success", "failure", "running")

_TYPE_OF = {None: "unset", str: "string", bool: "bool", int: "float64", float: "float64"}
_HELD_AS = {"string": str, "bool": bool, "float64": float}


@record
class Interval(Record):
    """The numbers from `min_value` to `max_value`, both included."""

    min_value: float = field(converter=number)
    max_value: float = field(converter=number)

    def __attrs_post_init__(self) -> None:
        if not self.min_value <= self.max_value:
            raise InputError(
                "An interval needs `min_value` <= `max_value` and no NaN, "
                f"not {self.min_value} and {self.max_value}."
            )


def _interval(x: Any, name: str) -> Interval:
    if isinstance(x, Mapping):
        if set(x) != {"min_value", "max_value"}:
            raise InputError(f"`{name}` needs the keys 'min_value' and 'max_value', not {list(x)}.")
        return Interval(**x)
    interval: Interval = cast_one(x, Interval, name)
    return interval


@record
class HParamInfo(Record):
    """One hyperparameter of a sweep, and the values that it may take.

    `type` is "float64", "string", "bool" or "unset". It is inferred from the domain, or, if
    given, casts the domain.
    """

    name: str = field(converter=text)
    display_name: str = field(converter=text, default="")
    description: str = field(converter=text, default="")
    type: str = field(converter=choice(HPARAM_TYPES), default="unset")
    domain_discrete: tuple[bool | float | str | None, ...] | None = field(
        converter=lambda x, _: as_items(x), default=None
    )
    domain_interval: Interval | None = field(converter=_interval, default=None)

    def __attrs_post_init__(self) -> None:
        self._check_at_most_one("domain_discrete", "domain_interval")
        kind, domain, arg = self.type, self.domain_discrete, f"domain of {self.name}"
        if self.domain_interval:
            if kind not in ("unset", "float64"):
                raise IncompatibleTypeError(f"The `{arg}` is an interval, so it can't be {kind}.")
            kind = "float64"
        elif domain:
            common = vec_ptype2(domain, None, x_arg=arg)
            if common not in _TYPE_OF:
                raise IncompatibleTypeError(f"The `{arg}` must hold numbers, text or booleans.")
            kind = _TYPE_OF[common] if kind == "unset" else kind
            domain = vec_cast(domain, _HELD_AS.get(kind), x_arg=arg)
            domain = tuple(text(x, arg) if isinstance(x, str) else x for x in domain)
        object.__setattr__(self, "type", kind)
        object.__setattr__(self, "domain_discrete", domain)


@record
class MetricName(Record):
    """Where a metric is: scalar `tag` in the subdirectory `group` of each trial."""

    group: str = field(converter=text, default="")
    tag: str = field(converter=text, default="")


def _metric_name(x: object, name: str) -> MetricName:
    return MetricName(tag=x) if isinstance(x, str) else cast_one(x, MetricName, name)


@record
class MetricInfo(Record):
    """One metric of a sweep. Text given as `name` is a tag in the trial's own directory."""

    name: MetricName = field(converter=_metric_name)
    display_name: str = field(converter=text, default="")
    description: str = field(converter=text, default="")
    dataset_type: str = field(converter=choice(DATASET_TYPES), default="unknown")


@record
class Experiment(Record):
    """A sweep: the hyperparameters that it varies and the metrics that it compares."""

    name: str = field(converter=text, default="")
    description: str = field(converter=text, default="")
    user: str = field(converter=text, default="")
    time_created_secs: float = field(converter=number, default=0.0)
    hparam_infos: tuple[HParamInfo, ...] = field(converter=several(HParamInfo), default=())
    metric_infos: tuple[MetricInfo, ...] = field(converter=several(MetricInfo), default=())


def _hparams(x: object, name: str) -> HParams:
    return x if isinstance(x, HParams) else flatten([x])


@record
class SessionStartInfo(Record):
    """One trial's settings. Trials with one `group_name` share a row in TensorBoard."""

    group_name: str = field(converter=text, default="")
    start_time_secs: float = field(converter=number, default=0.0)
    hparams: Mapping[str, HParam] = field(converter=_hparams, default=HParams({}))
    model_uri: str = field(converter=text, default="")
    monitor_url: str = field(converter=text, default="")


@record
class SessionEndInfo(Record):
    """How a trial ended: "unknown", "success", "failure" or "running"."""

    status: str = field(converter=choice(END_STATUSES), default="unknown")
    end_time_secs: float = field(converter=number, default=0.0)
