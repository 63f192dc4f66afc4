"""Turn a training config, as people really write one, into flat names and plain values."""

import dataclasses
import enum
import inspect
import os
import re
import sys
from collections.abc import ItemsView, Iterable, Iterator, Mapping, Sequence, Set
from types import ModuleType, SimpleNamespace
from typing import Any, TypeAlias

import attrs

from tfevents_py.errors import IncompatibleTypeError, InputError
from tfevents_py.records.base import identity, text
from tfevents_py.vctrs import as_items, cast_one, is_vector, unwrap

HParam: TypeAlias = "bool | int | float | str | tuple[HParam, ...] | None"

MAX_DEPTH = 32
MAX_ITEMS = 1_000_000
_PLAIN = {type(None), bool, int, float, str}
_VALUES = (int, float, str, bytes, enum.Enum, os.PathLike, ModuleType)


class HParams(Mapping[str, HParam]):
    """A frozen, hashable mapping of names to plain values."""

    __slots__ = ("_values",)

    def __init__(self, values: Mapping[str, HParam]) -> None:
        self._values = dict(values)

    def __getitem__(self, name: str) -> HParam:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def items(self) -> ItemsView[str, HParam]:
        return self._values.items()  # The inherited view is several times slower.

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mapping) and identity(self) == identity(other)

    def __hash__(self) -> int:
        return hash(identity(self))

    def __repr__(self) -> str:
        return repr(self._values)

    def __reduce__(self) -> tuple[Any, ...]:
        return HParams, (self._values,)


class NestingGuard:
    """Stops a walk through a structure that is cyclic, too deep or too large."""

    __slots__ = ("_left",)

    def __init__(self) -> None:
        self._left = MAX_ITEMS

    def enter(self, path: tuple[str, ...], size: int) -> None:
        """Account for a container of `size` items at `path`."""
        self._left -= size
        if len(path) > MAX_DEPTH:
            raise InputError(
                f"`{path[0]}` contains itself, or is nested more than {MAX_DEPTH} deep. "
                "Pass a flatter structure with no cycle."
            )
        if self._left < 0:
            raise InputError(
                f"`{path[0] if path else 'data'}` takes the call past {MAX_ITEMS:,} items. "
                "Pass fewer at a time."
            )


def flatten(configs: Iterable[object], *, is_collected: bool = False) -> HParams:
    """Merge configs into one mapping, in which nested names are joined by dots.

    A config that a framework has collected may hold anything, such as a whole data set, and the
    user has no say in it. There, an object that is no plain value is stored as its class.
    """
    flat: dict[str, HParam] = {}
    guard = NestingGuard()

    def add(members: list[tuple[str, Any]], path: tuple[str, ...]) -> None:
        guard.enter(path, len(members))
        for key, x in members:
            inner, nested = (*path, key), _members(x)
            if nested is None and not is_collected and type(x) not in _PLAIN and _has_no_text(x):
                nested = _attributes(x)
            if nested:
                add(nested, inner)
                continue
            name = text(".".join(inner), "an hparam's name")
            if name in flat:
                raise InputError(f"The hparam `{name}` is given twice. Rename or drop one.")
            flat[name] = _value_or_class(x, inner) if is_collected else plain_value(x, inner, guard)

    for config in configs:
        members = _members(config)
        if members is None and not (members := _attributes(config)):
            raise IncompatibleTypeError(
                "`hparams` must be a mapping, or an object with a field for each setting, not "
                f"<{type(config).__name__}>. Give a single value by name, as in `lr=0.1`."
            )
        add(members, ())
    return HParams(flat)


def plain_value(x: Any, path: tuple[str, ...], guard: NestingGuard) -> HParam:
    """Return the stored form of one value: None, a bool, a number, text, or a tuple of those."""
    if type(x) in _PLAIN or type(x := unwrap(x)) in _PLAIN:
        return x  # type: ignore[no-any-return]
    if isinstance(x, enum.Enum):
        return str(x) if isinstance(x, str) else enum.Enum.__str__(x)
    for kind in (int, float, str):
        if isinstance(x, kind):
            return cast_one(x, kind, ".".join(path))  # type: ignore[no-any-return]
    if inspect.isclass(x) or inspect.isroutine(x):
        module = getattr(x, "__module__", None)
        return x.__qualname__ if module in (None, "builtins") else f"{module}.{x.__qualname__}"
    members = _members(x)
    if members == []:
        return "{}"
    if not members and hasattr(x, "columns"):
        raise IncompatibleTypeError(
            f"Can't store the hparam `{'.'.join(path)}`: it is a table. Pass a mapping or a name."
        )
    if members or (is_vector(x) and (isinstance(x, Sequence | Set) or hasattr(x, "shape"))):
        guard.enter(path, len(members or x))
        items = members or as_items(x)
        return tuple(plain_value(item, (*path, str(i)), guard) for i, item in enumerate(items))
    described = os.fsdecode(x) if isinstance(x, os.PathLike) else str(x)
    if re.search(r"\bat 0x[0-9a-fA-F]{6,}", described):
        raise IncompatibleTypeError(
            f"Can't store the hparam `{'.'.join(path)}` <{type(x).__name__}>: its text holds a "
            "memory address, which differs in every run. Pass a name for it instead."
        )
    return described


def _value_or_class(x: object, path: tuple[str, ...]) -> HParam:
    try:
        return plain_value(x, path, NestingGuard())
    except InputError:
        return plain_value(type(x), path, NestingGuard())


def _has_no_text(x: object) -> bool:
    """Tell an object that would print as its address. One that prints itself is stored as text."""
    kind: Any = type(x)
    is_default = kind.__repr__ is object.__repr__ and kind.__str__ is object.__str__
    return is_default and not isinstance(x, os.PathLike)


def _attributes(x: Any) -> list[tuple[str, Any]]:
    """Return the public settings of a plain object or class, with those of its base classes."""
    is_class = isinstance(x, type)
    if not is_class and (callable(x) or is_vector(x) or isinstance(x, _VALUES)):
        return []
    found: dict[str, Any] = {}
    for base in reversed((x if is_class else type(x)).__mro__):
        for name, item in vars(base).items():
            if inspect.ismemberdescriptor(item) and "__slots__" in vars(base):
                if not is_class and hasattr(x, name):
                    found[name] = getattr(x, name)
            elif not hasattr(type(item), "__get__"):  # Methods and properties are no settings.
                found[name] = item
    if not is_class:
        found |= getattr(x, "__dict__", {})
    return [(name, item) for name, item in found.items() if not name.startswith("_")]


def _key_text(key: object) -> str:
    return str(plain_value(key, ("a key",), NestingGuard()))


def _members(x: Any) -> list[tuple[str, Any]] | None:
    """Return the named parts of a config, or None if `x` is a single value."""
    if type(x) in _PLAIN or isinstance(x, type):
        return None
    if isinstance(x, Mapping):
        return [(key if type(key) is str else _key_text(key), x[key]) for key in x]
    if dataclasses.is_dataclass(x) or attrs.has(type(x)):
        fields = dataclasses.fields(x) if dataclasses.is_dataclass(x) else attrs.fields(type(x))
        return [(each.name, getattr(x, each.name)) for each in fields if hasattr(x, each.name)]
    if hasattr(type(x), "__pydantic_fields__") or hasattr(type(x), "__fields_set__"):
        return list(x)  # A model of pydantic 2 or 1 yields its fields, and any extra ones.
    # A program that never imported argparse has none of its namespaces.
    namespace = getattr(sys.modules.get("argparse"), "Namespace", SimpleNamespace)
    return list(vars(x).items()) if isinstance(x, (SimpleNamespace, namespace)) else None
