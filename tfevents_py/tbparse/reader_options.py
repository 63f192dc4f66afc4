"""Check a reader's options, with tbparse's phrases."""

from __future__ import annotations

from collections.abc import Collection, Iterable

import attrs

from tfevents_py.core.reading import Label
from tfevents_py.errors import InputError
from tfevents_py.tbparse.event_types import EVENT_TYPES
from tfevents_py.tbparse.exceptions import UnknownNameError

_EXTRAS = [
    "dir_name",
    "file_name",
    "wall_time",
    *(x for kind in EVENT_TYPES.values() for x in kind.extras),
]


@attrs.frozen
class Options:
    """What a reader and all its children were asked for."""

    pivot: bool
    extras: frozenset[str]
    types: frozenset[str]

    @classmethod
    def check(cls, pivot: bool, extra_columns: object, event_types: object) -> Options:
        extras = _names(extra_columns, "extra_columns", _EXTRAS, "Invalid columns entries")
        types = _names(event_types, "event_types", EVENT_TYPES, "Invalid event types")
        return cls(bool(pivot), extras, types or frozenset(EVENT_TYPES))

    def needs_payload(self, label: Label) -> bool:
        """Tell whether a table that was asked for has to decode this label's records."""
        return any(EVENT_TYPES[name].test(label) for name in self.types - {"scalars"})

    def fields(self, event_type: str) -> list[str]:
        """Return a table's columns that come from its events, in order."""
        kind = EVENT_TYPES[event_type]
        optional = kind.extras if event_type == "hparams" else (*kind.extras, "wall_time")
        return [*kind.fields, *(name for name in optional if name in self.extras)]


def check_event_type(given: object, known: Collection[str]) -> None:
    if not isinstance(given, str) or given not in known:
        raise InputError(f"Unknown event_type: {given!r}. Choose from {', '.join(known)}.")


def _names(given: object, arg: str, known: Collection[str], phrase: str) -> frozenset[str]:
    if given is None:
        return frozenset()
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        example = {next(iter(known))}
        raise InputError(f"`{arg}` should be a set of names, such as {example}, not {given!r}.")
    names = list(given)
    if unknown := [name for name in names if not isinstance(name, str) or name not in known]:
        raise UnknownNameError(f"{phrase} in `{arg}`: {unknown}. Choose from {', '.join(known)}.")
    return frozenset(names)
