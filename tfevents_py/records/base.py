"""What all records share: comparing by value, printing, and fields that cast."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import repeat
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar, dataclass_transform

import attrs

from tfevents_py.errors import IncompatibleTypeError, InputError, check_choice
from tfevents_py.vctrs import as_items, cast_one, vec_cast

Cast = Callable[[Any, str], Any]
R = TypeVar("R", bound="Record")


def identity(x: object) -> Hashable:
    """Return a key under which NaN equals NaN, and True differs from 1."""
    if isinstance(x, tuple):
        return tuple(map(identity, x))
    if isinstance(x, Mapping):
        return frozenset((name, identity(item)) for name, item in x.items())
    if isinstance(x, bool):
        return bool, x
    return (float, "nan") if isinstance(x, float) and x != x else x


class Record:
    """A value that equals its like field by field, and prints the fields that are set."""

    __slots__ = ()

    if TYPE_CHECKING:
        __attrs_attrs__: ClassVar[Any]

    def replace(self, **changes: Any) -> Self:
        """Return a copy with some fields changed. A record itself never changes.

        Args:
            **changes: The new values, by the fields' names.

        Returns:
            A new record of the same class.

        >>> Interval(0, 1).replace(max_value=5)
        Interval(min_value=0.0, max_value=5.0)
        """
        return attrs.evolve(self, **changes)  # type: ignore[misc]

    def _fields(self) -> list[tuple[attrs.Attribute[Any], Any]]:
        return [(each, getattr(self, each.name)) for each in self.__attrs_attrs__]

    def _key(self) -> Hashable:
        return tuple(identity(item) for each, item in self._fields() if each.eq)

    def _check_at_most_one(self, *names: str) -> None:
        held = ""
        for name in names:
            if getattr(self, name) is not None:
                if held:
                    raise InputError(
                        f"A {type(self).__name__} holds `{held}` or `{name}`, not both."
                    )
                held = name

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, type(self)):
            return NotImplemented
        return self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        shown = (f"{each.name}={_brief(x)}" for each, x in self._fields() if x != each.default)
        return f"{type(self).__name__}({', '.join(shown)})"


def copies(examples: Sequence[R], choice: Sequence[int], **changes: Iterable[Any]) -> list[R]:
    """Make many records at once: each a copy of `examples[i]`, with its items of the `changes`.

    It is many times as fast as `replace`, since nothing is cast or checked.
    """
    kind = type(examples[0])
    records = list(map(kind.__new__, repeat(kind, len(choice))))
    for each in kind.__attrs_attrs__:
        if (items := changes.get(each.name)) is None:
            own = [getattr(example, each.name) for example in examples]
            items = repeat(own[0]) if len(set(map(id, own))) == 1 else map(own.__getitem__, choice)
        deque(map(getattr(kind, each.name).__set__, records, items), 0)
    return records


def _brief(x: object) -> str:
    if isinstance(x, bytes) and len(x) > 40:
        return f"<{len(x):,} bytes>"
    if isinstance(x, tuple):
        items = [*map(_brief, x[:12]), f"<{len(x) - 12:,} more>"] if x[12:] else map(_brief, x)
        return f"({_brief(x[0])},)" if len(x) == 1 else f"({', '.join(items)})"
    return repr(x)


def field(*, converter: Cast, default: Any = attrs.NOTHING, eq: bool = True) -> Any:
    """Declare a field that casts with `converter(value, name)`. None stands for the default."""
    return attrs.field(default=default, eq=eq, metadata={"cast": converter})


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def record(cls: type[R]) -> type[R]:
    """Make a subclass of `Record` a frozen attrs class."""
    return attrs.frozen(cls, eq=False, repr=False, field_transformer=_with_casts)


def _with_casts(cls: type, fields: list[Any]) -> list[Any]:
    def with_cast(each: Any) -> Any:
        cast, name, default = each.metadata["cast"], each.name, each.default
        is_optional = default is not attrs.NOTHING

        def converter(x: Any) -> Any:
            return default if (x is default or x is None) and is_optional else cast(x, name)

        converter.__annotations__["x"] = each.type  # attrs puts this in the signature.
        return each.evolve(converter=converter)

    return list(map(with_cast, fields))


def text(x: object, name: str) -> str:
    """Cast to text that UTF-8 can hold."""
    cast: str = x if type(x) is str else cast_one(x, str, name)
    if not cast.isascii():
        try:
            cast.encode()
        except UnicodeEncodeError as error:
            raise InputError(
                f"`{name}` holds a lone surrogate at position {error.start}, which UTF-8 can't "
                "store. Remove or replace that character."
            ) from None
    return cast


def checked_key(key: object) -> str:
    """Return a key that can name a tag or a run."""
    if type(key) is str and key.isascii() and key:
        return key
    if key == "":
        raise InputError("Each value must have a tag, and an empty key is none.")
    return text(key, f"the key {key!r}")


def number(x: object, name: str) -> float:
    """Cast to a float."""
    cast: float = x if type(x) is float else cast_one(x, float, name)
    return cast


def integer(x: object, name: str, bits: int = 64) -> int:
    """Cast to an int that fits a signed field of the file format."""
    cast: int = x if type(x) is int else cast_one(x, int, name)
    if not -(1 << bits - 1) <= cast < 1 << bits - 1:
        shown = cast if cast.bit_length() < 256 else "a larger number"
        raise InputError(
            f"`{name}` must be in the range -2**{bits - 1} to 2**{bits - 1} - 1, not {shown}."
        )
    return cast


def one(kind: type) -> Cast:
    """Cast to a single value of `kind`."""
    return lambda x, name: x if type(x) is kind else cast_one(x, kind, name)


def several(kind: type) -> Cast:
    """Cast to a tuple of `kind`, with nothing missing. A single value is a tuple of one."""

    def cast(x: object, name: str) -> tuple[Any, ...]:
        items = as_items(x)
        if set(map(type, items)) <= {kind}:
            return items
        if any(item is None for item in items):
            raise IncompatibleTypeError(f"`{name}` can't hold None.")
        return tuple(vec_cast(items, kind, x_arg=name))

    return cast


def choice(choices: tuple[str, ...]) -> Cast:
    """Accept one of a few words."""
    return lambda x, name: check_choice(x, choices, name)
