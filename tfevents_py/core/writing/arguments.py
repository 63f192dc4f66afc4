"""Sort the arguments of a logging call into runs and tags, and turn them into events."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, Self

from tfevents_py.core.format.hparams_codec import PluginRecord
from tfevents_py.core.format.messages import event_frame
from tfevents_py.core.format.templates import bare_summary, frame_values
from tfevents_py.core.kinds.extensible import extensible
from tfevents_py.core.kinds.group import SummaryGroup
from tfevents_py.core.kinds.hparams import hparams_summary, without_secrets
from tfevents_py.core.kinds.metadata import warn_of_caveat
from tfevents_py.core.kinds.scalar import as_number
from tfevents_py.errors import IncompatibleTypeError, InputError
from tfevents_py.records import Event, SessionStartInfo, SummaryValue
from tfevents_py.records.base import checked_key, text
from tfevents_py.records.config import HParam, NestingGuard
from tfevents_py.vctrs import as_items

Keys = tuple[str, ...]
_SUMMARIES = SummaryValue, SummaryGroup
_NUMPY_FLOATS: set[type] = set()  # Each is added when it is first met, to spare the import.


@extensible
def as_event(x: Any, step: int, wall_time: float, *, name: str | Sequence[str] = ()) -> list[Event]:
    """Return the events that `log_event` would write for `x`.

    Teach `log_event` a type of your own with `as_event.register`. Your function takes the same
    arguments, and usually calls `as_event` again on something simpler.

    Args:
        x: Anything that `log_event` takes.
        step: The events' step.
        wall_time: Their time, in seconds since 1970, as `time.time()` gives them.
        name: The keys that lead to `x`: run directories, then the tag.

    Returns:
        A list of events, one for each leaf of `x`.

    >>> (event,) = as_event({"train": {"loss": 0.1}}, step=3, wall_time=0.0)
    >>> event.run, event.step, event.summary[0].tag
    ('train', 3, 'loss')
    """
    arguments = Arguments()
    arguments.add(x, tuple(map(checked_key, as_items(name))), builtin=True)
    events = [
        Event(run, wall_time, step, [_summary(tag, leaf)])
        for run, values in arguments.runs.items()
        for tag, leaf in values.items()
    ]
    others = arguments.record_events(wall_time) + arguments.custom_events(step, wall_time)
    return events + [event.replace(run=run_name((event.run,))) for event in others]


def event_leaf(x: Any, tag: str) -> float | str | SummaryValue:
    """Cast what `log_event` is given for a tag."""
    if type(x) is float:
        return x
    if isinstance(x, SummaryValue):
        warn_of_caveat(x.caveat, tag)
        return x
    return text(x, tag) if isinstance(x, str) else as_number(x, tag)


def cast_in_place(values: dict[str, Any], tag: str) -> bool:
    """Cast a tag's value if it is a text or one number, and tell whether it was."""
    x = values[tag]
    kind = type(x)
    if kind in _NUMPY_FLOATS and len(as_event.registry) == 1:  # No user has registered a type.
        values[tag] = float(x)
        return True
    if kind is not str and kind is not int and not hasattr(kind, "item"):
        return False
    if as_event.is_extended_for(kind):
        return False
    if kind.__module__ == "numpy" and kind.__name__ in ("float16", "float32", "float64"):
        _NUMPY_FLOATS.add(kind)
    values[tag] = event_leaf(x, tag)
    return True


class Arguments:
    """What one call logs. `runs` maps each run to its tags, and each tag to `cast(value, tag)`."""

    __slots__ = ("_cast", "_guard", "custom", "hparams", "records", "runs")

    def __init__(self, cast: Callable[[Any, str], Any] = event_leaf) -> None:
        self.runs: dict[str, dict[str, Any]] = {}
        self.custom: list[tuple[Any, Keys]] = []  # values of types that users registered
        self.records: list[Event | PluginRecord] = []  # which take no step
        self.hparams: list[Mapping[str, HParam]] = []  # those in the records
        self._cast, self._guard = cast, NestingGuard()

    @classmethod
    def of(cls, data: tuple[Any, ...], named: dict[str, Any]) -> Self:
        """Sort the arguments of `log_event`."""
        arguments = cls()
        for item in data:
            arguments.add(item, ())
        arguments.add_mapping(named)
        return arguments

    @property
    def needs_step(self) -> bool:
        return bool(self.runs or self.custom or not self.records)

    @property
    def has_points(self) -> bool:
        return self.needs_step or any(isinstance(x, Event) and x.summary for x in self.records)

    def frames(self, step: int, wall_time: float) -> dict[str, list[bytes]]:
        """Return what to write to each run, as one block."""
        blocks = {run: [frame_values(x, step, wall_time)] for run, x in self.runs.items()}
        if not self.records and not self.custom:
            return blocks
        # Records come first, so that hparams stand before the points that they label.
        parts: dict[str, list[bytes]] = {}
        for event in self.record_events(wall_time):
            parts.setdefault(run_name((event.run,)), []).append(event_frame(event))
        for run, block in blocks.items():
            parts.setdefault(run, []).extend(block)
        for event in self.custom_events(step, wall_time):
            parts.setdefault(run_name((event.run,)), []).append(event_frame(event))
        return {run: [b"".join(frames)] for run, frames in parts.items()}

    def add(self, x: Any, path: Keys, *, builtin: bool = False) -> None:
        """Add `x`, which the keys in `path` lead to."""
        kind = type(x)
        if not builtin and as_event.is_extended_for(kind):
            self.custom.append((x, path))
        elif isinstance(x, Mapping):
            self.add_mapping(x, path)
        elif isinstance(x, Event | PluginRecord):
            if path:
                raise InputError(
                    f"Can't log `{path[-1]}`: this <{kind.__name__}> takes no name. Pass it by "
                    "position, as in `log_event(record)`."
                )
            self.records.append(record := x if isinstance(x, Event) else without_secrets(x))
            if isinstance(record, SessionStartInfo):
                self.hparams.append(record.hparams)
        elif isinstance(x, list | tuple) and _is_list_to_log(x, path):
            self._guard.enter(path, len(x))
            for item in x:
                if isinstance(item, _SUMMARIES) and item.tag:
                    self._add_leaf(item, path, item.tag)
                else:
                    self.add(item, path)
        else:
            own_tag = x.tag if isinstance(x, _SUMMARIES) else ""
            if path and own_tag:
                raise InputError(
                    f"Two tags for one summary: the name `{path[-1]}` and tag={own_tag!r}. "
                    "Keep one of them."
                )
            if not path and not own_tag:
                raise InputError(
                    f"Each value must have a tag, and this <{kind.__name__}> has none. "
                    "Name it, as in `log_event(loss=0.1)`."
                )
            self._add_leaf(x, path[:-1], own_tag or path[-1])

    def record_events(self, wall_time: float) -> list[Event]:
        """Return the records as events. Those that describe the run stand at step 0."""
        return [
            x if isinstance(x, Event) else Event(wall_time=wall_time, summary=[hparams_summary(x)])
            for x in self.records
        ]

    def custom_events(self, step: int, wall_time: float) -> list[Event]:
        """Call the functions that users registered."""
        events = []
        for x, path in self.custom:
            for event in as_items(as_event(x, step, wall_time, name=path)):
                if not isinstance(event, Event):
                    raise IncompatibleTypeError(
                        f"`as_event` for <{type(x).__name__}> must return a list of events, "
                        f"not <{type(event).__name__}>."
                    )
                events.append(event)
        return events

    def add_mapping(self, mapping: Mapping[Any, Any], path: Keys = ()) -> None:
        """Add each item of a mapping."""
        self._guard.enter(path, len(mapping))
        for key, x in mapping.items():
            key = checked_key(key)
            if type(x) is dict:
                self.add_mapping(x, (*path, key))
            elif type(x) is float or type(x) is int:
                self._put(path, key, x)
            else:
                self.add(x, (*path, key))

    def _add_leaf(self, x: Any, path: Keys, tag: str) -> None:
        for each, leaf in (x.parts(tag) if isinstance(x, SummaryGroup) else {tag: x}).items():
            self._put(path, each, leaf)

    def _put(self, path: Keys, tag: str, x: Any) -> None:
        run = run_name(path)
        values = self.runs.setdefault(run, {})
        if tag in values:
            raise InputError(f"`{tag}` is given twice for the run {run!r}. Rename or drop one.")
        values[tag] = self._cast(x, tag)


def _is_list_to_log(items: Sequence[Any], path: Keys) -> bool:
    """Tell a list of things to log from one value. A name before such a list is its run."""
    are_tagged = bool(items) and all(isinstance(x, _SUMMARIES) and x.tag for x in items)
    return are_tagged or not (path or any(isinstance(x, list | tuple) for x in items))


@lru_cache(maxsize=1024)
def run_name(keys: Keys) -> str:
    """Join keys into the path of a run directory that lies inside the logdir."""
    for key in keys:
        leaves_logdir = key.startswith(("/", "\\")) or os.path.splitdrive(key)[0]
        if leaves_logdir or ".." in re.split(r"[/\\]", key) or "\0" in key:
            raise InputError(
                f"Can't log into the run {key!r}: a run must be a relative path that stays inside "
                "the logdir. Use `with_logdir` to log elsewhere."
            )
    parts = [part for key in keys for part in key.replace(os.sep, "/").split("/")]
    return "/".join(part for part in parts if part not in ("", ".")) or "."


def _summary(tag: str, leaf: float | str | SummaryValue) -> SummaryValue:
    if isinstance(leaf, SummaryValue):
        return leaf.replace(tag=tag, caveat="")
    return bare_summary(leaf, tag)
