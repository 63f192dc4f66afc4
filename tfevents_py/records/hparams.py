"""The records of TensorBoard's HParams plugin: what a sweep varies, and each trial's settings."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias, get_args

from tfevents_py.errors import IncompatibleTypeError, InputError
from tfevents_py.records.base import Record, choice, field, number, record, several, text
from tfevents_py.records.config import MAX_ITEMS, HParams, NestingGuard, flatten
from tfevents_py.vctrs import as_items, cast_one, vec_cast, vec_ptype2

# A word's position is its number in the file format.
HParamType: TypeAlias = Literal["unset", "string", "bool", "float64"]
DatasetType: TypeAlias = Literal["unknown", "training", "validation"]
EndStatus: TypeAlias = Literal["unknown", "success", "failure", "running"]
HPARAM_TYPES: tuple[HParamType, ...] = get_args(HParamType)
DATASET_TYPES: tuple[DatasetType, ...] = get_args(DatasetType)
END_STATUSES: tuple[EndStatus, ...] = get_args(EndStatus)

_TYPE_OF: dict[type | None, HParamType]
_TYPE_OF = {None: "unset", str: "string", bool: "bool", int: "float64", float: "float64"}
_HELD_AS = {"string": str, "bool": bool, "float64": float}


def listed(x: object, name: str) -> tuple[Any, ...]:
    """Return the items of a vector or of a generator. An endless one is refused."""
    if not isinstance(x, Iterator):
        return as_items(x)
    items = tuple(islice(x, MAX_ITEMS + 1))
    NestingGuard().enter((name,), len(items))
    return items


@record
class Interval(Record):
    """The numbers from `min_value` to `max_value`, both included.

    Attributes:
        min_value: The lowest number.
        max_value: The highest number.

    >>> hparams_hparam("dropout", Interval(0, 0.5)).domain_interval
    Interval(min_value=0.0, max_value=0.5)
    """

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

    Those values are its *domain*: either a list or an interval. `hparams_hparam` makes this record
    from either.

    Attributes:
        name: The name that `log_hparams` is given.
        display_name: A title for TensorBoard to show in its place.
        description: What it means.
        type: The type of its values. Left out, it follows from the domain. If you give it, the
            domain is converted to it. TensorBoard's only type of number is "float64".
        domain_discrete: The values that it may take, as a tuple.
        domain_interval: The range in which it lies.

    >>> HParamInfo("units", domain_discrete=[8, 16])
    HParamInfo(name='units', type='float64', domain_discrete=(8.0, 16.0))
    """

    name: str = field(converter=text)
    display_name: str = field(converter=text, default="")
    description: str = field(converter=text, default="")
    type: HParamType = field(converter=choice(HPARAM_TYPES), default="unset")
    domain_discrete: Sequence[bool | float | str | None] | None = field(
        converter=listed, default=None
    )
    domain_interval: Interval | None = field(converter=_interval, default=None)

    def __attrs_post_init__(self) -> None:
        if self.domain_discrete is None and self.domain_interval is None:
            return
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

    def replace(self, **changes: Any) -> Self:
        """Return a copy with some fields changed. A new domain brings its own type.

        Args:
            **changes: The new values, by the fields' names.

        Returns:
            A new record.

        >>> HParamInfo("x", domain_discrete=[8, 16]).replace(domain_discrete=[True, False])
        HParamInfo(name='x', type='bool', domain_discrete=(True, False))
        """
        has_domain = self.domain_discrete or self.domain_interval
        if has_domain and "type" not in changes:
            copy = Record.replace(self, type="unset", **changes)
            return Record.replace(copy, type=self.type) if copy.type == "unset" else copy
        return Record.replace(self, **changes)


@record
class MetricName(Record):
    """Where to find a metric in each trial of a sweep.

    Attributes:
        group: The trial's subdirectory that holds it, such as "valid". "" is the trial's own.
        tag: The scalar's tag, such as "loss".
    """

    group: str = field(converter=text, default="")
    tag: str = field(converter=text, default="")


def _metric_name(x: object, name: str) -> MetricName:
    return MetricName(tag=x) if isinstance(x, str) else cast_one(x, MetricName, name)


@record
class MetricInfo(Record):
    """One result by which a sweep compares its trials. `hparams_metric` makes one for you.

    Attributes:
        name: Where to find it. You may give just a tag, which is then in the trial's own directory.
        display_name: A title for TensorBoard to show in its place.
        description: What it means.
        dataset_type: The data that it was measured on.

    >>> MetricInfo("loss", dataset_type="training")
    MetricInfo(name=MetricName(tag='loss'), dataset_type='training')
    """

    name: MetricName = field(converter=_metric_name)
    display_name: str = field(converter=text, default="")
    description: str = field(converter=text, default="")
    dataset_type: DatasetType = field(converter=choice(DATASET_TYPES), default="unknown")

    if TYPE_CHECKING:  # The constructor takes more for `name` than the field holds.

        def __init__(
            self,
            name: MetricName | str,
            display_name: str = "",
            description: str = "",
            dataset_type: DatasetType = "unknown",
        ) -> None: ...


@record
class Experiment(Record):
    """A sweep: the hyperparameters that it varies and the metrics that it compares.

    Write it into the sweep's top directory with `log_event`. `read_experiment` gives it back.

    Attributes:
        name: The sweep's title.
        description: What it is for, in Markdown.
        user: Who ran it.
        time_created_secs: When it began, in seconds since 1970, as `time.time()` gives them.
        hparam_infos: Its hyperparameters, as a tuple.
        metric_infos: Its metrics, as a tuple.

    >>> sweep = Experiment("widths", "Does a wider net help?", metric_infos=[MetricInfo("loss")])
    >>> log_event(sweep)
    >>> read_experiment("logs") == sweep
    True
    """

    name: str = field(converter=text, default="")
    description: str = field(converter=text, default="")
    user: str = field(converter=text, default="")
    time_created_secs: float = field(converter=number, default=0.0)
    hparam_infos: Sequence[HParamInfo] = field(converter=several(HParamInfo), default=())
    metric_infos: Sequence[MetricInfo] = field(converter=several(MetricInfo), default=())


def _hparams(x: object, name: str) -> HParams:
    return x if isinstance(x, HParams) else flatten([x])


@record
class SessionStartInfo(Record):
    """One trial's settings. `log_hparams` writes this record, and `read_sessions` gives it back.

    Attributes:
        group_name: The trial's id. Trials with one id share a row in TensorBoard.
        start_time_secs: When it began, in seconds since 1970, as `time.time()` gives them.
        hparams: Its settings by name, read-only. Nested ones get dotted names, and lists become
            tuples.
        model_uri: Where its checkpoints are.
        monitor_url: A page on which to watch the job.

    >>> start = SessionStartInfo("first", hparams={"lr": 0.1}, model_uri="checkpoints/first")
    >>> log_event(start)
    >>> read_sessions("logs") == {".": start}
    True
    """

    group_name: str = field(converter=text, default="")
    start_time_secs: float = field(converter=number, default=0.0)
    hparams: Mapping[str, Any] = field(converter=_hparams, default=HParams({}))
    model_uri: str = field(converter=text, default="")
    monitor_url: str = field(converter=text, default="")


@record
class SessionEndInfo(Record):
    """How a trial ended. Write it with `log_event`, and TensorBoard shows the status.

    Attributes:
        status: "success", "failure", "running" or "unknown".
        end_time_secs: When it ended, in seconds since 1970, as `time.time()` gives them.

    >>> log_event(SessionEndInfo("success"))
    >>> value(collect_events("logs", type="summary")["summary"])
    SessionEndInfo(status='success')
    """

    status: EndStatus = field(converter=choice(END_STATUSES), default="unknown")
    end_time_secs: float = field(converter=number, default=0.0)
