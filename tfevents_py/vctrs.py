"""The casting rules of R's vctrs, for Python values.

A vector is a sequence, an array or a table's rows, and comes back as a tuple. Anything else is a
single value. `None` is the missing value, and pandas' `NA` counts as None. Types combine as
bool < int < float, and otherwise only with themselves. NumPy's types count as Python's, so
`np.float32` means `float`. A cast succeeds only if it changes nothing.
"""

import math
import reprlib
import sys
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any

import attrs

from tfevents_py.errors import (
    IncompatibleSizeError,
    IncompatibleTypeError,
    InputError,
    LossyCastError,
)

__all__ = [
    "field",
    "vec_c",
    "vec_cast",
    "vec_ptype2",
    "vec_ptype_common",
    "vec_recycle_common",
    "vec_size",
]

_NUMBERS = (bool, int, float)
_ATOMS = (*_NUMBERS, str, bytes)
_BY_DTYPE_KIND = {"b": bool, "i": int, "u": int, "f": float, "U": str, "S": bytes}


def vec_ptype2(x: object, y: object, *, x_arg: str = "x", y_arg: str = "y") -> type | None:
    """Find the type that holds both `x` and `y`.

    Args:
        x: A value, a vector or a type.
        y: Another.
        x_arg: What an error calls `x`.
        y_arg: What an error calls `y`.

    Returns:
        The richer type, or None if both hold only missing values.

    >>> vec_ptype2(True, [1, 2.5])
    <class 'float'>
    """
    return _common([(x_arg, x), (y_arg, y)])


def vec_ptype_common(*args: object) -> type | None:
    """Find the type that holds every argument.

    Args:
        *args: Values, vectors or types.

    Returns:
        The richest type, or None if there are only missing values.

    >>> vec_ptype_common(None, True, 2)
    <class 'int'>
    """
    return _common((f"args[{index}]", arg) for index, arg in enumerate(args))


def vec_cast(x: object, to: object, *, x_arg: str = "x") -> Any:
    """Convert `x` to a type, provided that nothing is lost.

    Args:
        x: A value or a vector.
        to: A type, or a value or an array of that type. The array may be empty.
        x_arg: What an error calls `x`.

    Returns:
        The converted value, or a tuple of them for a vector.

    >>> vec_cast([2.0, None, True], int)
    (2, None, 1)
    """
    target = _common([("to", to)])
    cast = _cast_all(as_items(x), target, x_arg)
    return cast if is_vector(x) else cast[0]


def vec_c(*args: object) -> tuple[Any, ...]:
    """Combine values and vectors into one vector of their common type.

    Args:
        *args: Values, and vectors to splice in.

    Returns:
        A tuple.

    >>> vec_c(1, [2.5, None])
    (1.0, 2.5, None)
    """
    target = vec_ptype_common(*args)
    return tuple(
        item
        for index, arg in enumerate(args)
        for item in vec_cast(as_items(arg), target, x_arg=f"args[{index}]")
    )


def vec_size(x: object) -> int:
    """Count the items of `x`.

    Args:
        x: A value or a vector.

    Returns:
        The length of a vector, the number of a table's rows, or 1 for anything else, even text.

    >>> vec_size("adam"), vec_size([8, 16])
    (1, 2)
    """
    return len(x) if is_vector(x) else 1  # type: ignore[arg-type]


def vec_recycle_common(*args: object) -> tuple[tuple[Any, ...], ...]:
    """Stretch arguments of size 1 to the size of the others.

    Args:
        *args: Values and vectors.

    Returns:
        A tuple for each argument, all of one size.

    >>> vec_recycle_common("loss", [1, 2])
    (('loss', 'loss'), (1, 2))
    """
    vectors = [as_items(arg) for arg in args]
    size = common_size((f"args[{index}]", len(items)) for index, items in enumerate(vectors))
    return tuple(items * size if len(items) == 1 else items for items in vectors)


def field(x: object, name: str) -> Any:
    """Take one field of a record, or of each record in a vector.

    Args:
        x: A record, or a vector of them such as a column of `collect_events`.
        name: The field's name.

    Returns:
        The field, or a tuple of them. A missing record gives None.

    >>> from tfevents_py import MetricName
    >>> field([MetricName(tag="loss"), MetricName(tag="acc")], "tag")
    ('loss', 'acc')
    """
    if is_vector(x):
        return tuple(field(item, name) for item in as_items(x))
    if x is None:
        return None
    kind = type(x)
    if not attrs.has(kind):
        raise IncompatibleTypeError(f"`x` must hold records, not <{type(x).__name__}>.")
    names = [each.name for each in attrs.fields(kind)]
    if name not in names:
        raise InputError(f"{type(x).__name__} has no field {name!r}. It has {', '.join(names)}.")
    return getattr(x, name)


def cast_one(x: object, to: type, arg: str) -> Any:
    """Cast a single value that may not be missing."""
    if type(x) is to:
        return x
    if (cast := _cast_all((x,), to, arg)[0]) is None:
        raise IncompatibleTypeError(f"`{arg}` must be a <{to.__name__}>, not {x}.")
    return cast


def common_size(sizes: Iterable[tuple[str, int]]) -> int:
    """Return the size to which named vectors of these sizes recycle."""
    owner, common = "", 1
    for name, size in sizes:
        if common == 1:
            owner, common = name, size
        elif size not in (1, common):
            raise IncompatibleSizeError(
                f"Can't recycle `{owner}` (size {common}) to match `{name}` (size {size}). "
                "Sizes must be equal, or 1."
            )
    return common


def is_vector(x: object) -> bool:
    """Tell a collection of values from a single one."""
    if isinstance(x, str | bytes | bytearray | Mapping | type):
        return False
    is_iterable = hasattr(x, "__iter__") or hasattr(x, "__getitem__")
    return is_iterable and hasattr(x, "__len__") and getattr(x, "shape", None) != ()


def unwrap(x: Any) -> Any:
    """Return the Python value in a NumPy scalar or a 0-d tensor, and anything else as it is."""
    if hasattr(type(x), "shape") and not isinstance(x, type) and x.shape == ():
        return only_item(x)
    if x is getattr(sys.modules.get("pandas"), "NA", None):
        return None
    return bytes(x) if isinstance(x, bytearray) else x


def only_item(array: Any) -> Any:
    """Return the Python value in an array or tensor of one element, from any framework."""
    array = array if hasattr(array, "item") or not hasattr(array, "numpy") else array.numpy()
    if getattr(getattr(array, "dtype", None), "kind", None) in ("m", "M"):
        return array  # `item` would give a bare count of nanoseconds.
    if hasattr(array, "filled") and array.mask.any():
        return math.nan
    return array.item() if hasattr(array, "item") else array


def as_items(x: Any) -> tuple[Any, ...]:
    """Return the items of a vector, or a single value as a vector of one."""
    if type(x) is tuple or type(x) is list:
        return tuple(x)
    if isinstance(x, Set):
        # A set's own order differs from one process to the next.
        try:
            return tuple(sorted(x))
        except TypeError:
            return tuple(sorted(x, key=repr))
    if not is_vector(x):
        return (x,)
    if hasattr(type(x), "itertuples"):  # Iterating a DataFrame would give its columns' names.
        return tuple(x.itertuples(index=False, name=None))
    if hasattr(getattr(x, "dtype", None), "na_value"):  # pandas has several missing values.
        return tuple(None if gap else item for item, gap in zip(x, x.isna(), strict=True))
    return tuple(x)


def _ptype(x: object) -> type:
    return next((atom for atom in _ATOMS if isinstance(x, atom)), type(x))


def _declared_ptype(x: object) -> type | None:
    """Return the type that `x` is, or that its dtype stands for, whatever its items."""
    numpy = sys.modules.get("numpy")
    if isinstance(x, type):
        if not numpy or not issubclass(x, numpy.generic):
            return x
        return _BY_DTYPE_KIND.get(numpy.dtype(x).kind, x)
    dtype = x if numpy and isinstance(x, numpy.dtype) else getattr(x, "dtype", None)
    return _BY_DTYPE_KIND.get(getattr(dtype, "kind", ""))


def _ptypes(x: object, name: str) -> Iterator[tuple[str, type]]:
    """Yield each type in `x`, with a name for the first item that has it."""
    if declared := _declared_ptype(x):
        yield name, declared
        return
    items, seen = as_items(x), set()
    for position, item in enumerate(map(unwrap, items)):
        if item is not None and type(item) not in seen:
            seen.add(type(item))
            yield f"{name}[{position}]" if len(items) > 1 else name, _ptype(item)


def _common(named: Iterable[tuple[str, object]]) -> type | None:
    owner, common = "", None
    for arg, x in named:
        for name, ptype in _ptypes(x, arg):
            if common is None:
                owner, common = name, ptype
            elif common in _NUMBERS and ptype in _NUMBERS:
                common = max(common, ptype, key=_NUMBERS.index)
            elif ptype is not common:
                raise IncompatibleTypeError(
                    f"Can't combine `{owner}` <{common.__name__}> and `{name}` <{ptype.__name__}>: "
                    "the types are incompatible."
                )
    return common


def _cast_all(items: tuple[Any, ...], to: type | None, arg: str) -> tuple[Any, ...]:
    cast, lossy = [], []
    for position, item in enumerate(map(unwrap, items)):
        source = _ptype(item)
        if item is None or to is None or type(item) is to:
            cast.append(item)
        elif source in _NUMBERS and to in _NUMBERS:
            try:
                cast.append(to(item))
                if cast[-1] != item and source is not to:
                    lossy.append(position)
            except (OverflowError, ValueError):
                lossy.append(position)
        elif source is to:
            # Calling `str` on a text enum would give its name, not its text.
            cast.append(str.__str__(item) if to is str else to(item))
        else:
            raise IncompatibleTypeError(
                f"Can't convert `{arg}` <{source.__name__}> to <{to.__name__}>: "
                "the types are incompatible."
            )
    if lossy and to:
        first = unwrap(items[lossy[0]])
        shown = "its value" if isinstance(first, int) and abs(first) > 1e300 else repr(first)
        raise LossyCastError(
            f"Can't convert `{arg}` to <{to.__name__}> without changing {shown}: lossy cast at "
            f"positions {reprlib.repr(lossy)}. Use {to.__name__}() first if rounding is fine.",
            arg,
            tuple(lossy),
        )
    return tuple(cast)
