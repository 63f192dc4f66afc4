"""Columns for pandas: above all, one of records that builds each only when it is asked for."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray, ExtensionDtype, register_extension_dtype, take
from pandas.api.indexers import check_array_indexer

from tfevents_py.core.arrays import Array
from tfevents_py.records import Event, SummaryValue
from tfevents_py.records.base import Record
from tfevents_py.records.events import EVENT_CONTENTS, readable_content

_READY = -1


@register_extension_dtype
class RecordDtype(ExtensionDtype):
    """The dtype of a `RecordArray`. A missing record is None."""

    name = "record"
    type = Record
    na_value = None

    @classmethod
    def construct_array_type(cls) -> Any:
        return RecordArray


class RecordArray(ExtensionArray):
    """Item `i` is `sources[i](rows[i])`, or `sources[i]` itself where the row is -1.

    Records have no order of their own, so a column sorts by how they print.
    """

    _readonly = False  # pandas 3 sets it on the arrays that it lends out

    def __init__(self, sources: Array, rows: Array) -> None:
        self._sources, self._rows = sources, rows

    @classmethod
    def lazy(cls, make: Callable[[int], Any], count: int, missing: Array | None = None) -> Self:
        """Return `make(row)` for each row, but for those that are `missing`."""
        sources, rows = _objects([make]).repeat(count), np.arange(count)
        if missing is not None:
            sources[missing], rows[missing] = None, _READY
        return cls(sources, rows)

    @classmethod
    def _from_sequence(cls, scalars: Any, *, dtype: Any = None, copy: bool = False) -> Self:
        if isinstance(scalars, cls):
            return scalars.copy()
        items = [_item(x) for x in scalars]
        return cls(_objects(items), np.full(len(items), _READY, np.int32))

    @classmethod
    def _from_factorized(cls, values: Any, original: Any) -> Self:
        return cls._from_sequence(values)

    @classmethod
    def _concat_same_type(cls, to_concat: Sequence[Self]) -> Self:
        sources = np.concatenate([array._sources for array in to_concat])
        return cls(sources, np.concatenate([array._rows for array in to_concat]))

    @property
    def dtype(self) -> RecordDtype:
        return RecordDtype()

    @property
    def nbytes(self) -> int:
        return self._sources.nbytes + self._rows.nbytes

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, int | np.integer):
            source, row = self._sources[key], self._rows[key]
            return source if row == _READY else source(row)
        key = check_array_indexer(self, key)
        part = type(self)(self._sources[key], self._rows[key])
        part._readonly = self._readonly and np.may_share_memory(part._rows, self._rows)
        return part

    def __setitem__(self, key: Any, value: Any) -> None:
        if self._readonly:
            raise ValueError("Cannot modify read-only array")
        several = isinstance(value, list | np.ndarray | RecordArray | pd.Series)
        new = self._from_sequence(value if several else [value])
        key = check_array_indexer(self, key[0] if isinstance(key, tuple) else key)
        key = [key] if isinstance(key, int | np.integer) else key
        self._sources[key], self._rows[key] = new._sources, new._rows

    def __iter__(self) -> Iterator[Any]:
        for source, row in zip(self._sources, self._rows.tolist(), strict=True):
            yield source if row == _READY else source(row)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        if copy is False:
            raise ValueError("Records are built on demand, so an array of them is always a copy.")
        return _objects(list(self)).astype(dtype or object, copy=False)

    def __eq__(self, other: object) -> Any:
        if isinstance(other, pd.Series | pd.Index | pd.DataFrame):
            return NotImplemented
        others = (
            other if isinstance(other, RecordArray | list | np.ndarray) else [other] * len(self)
        )
        return np.array([a is not None and a == b for a, b in zip(self, others, strict=True)], bool)

    def _formatter(self, boxed: bool = False) -> Callable[[Any], str]:
        # Whole records are so wide that pandas would hide the columns beside them.
        return _cell

    def isna(self) -> Array:
        missing = self._rows == _READY
        missing[missing] = [source is None for source in self._sources[missing]]
        return missing  # type: ignore[no-any-return]

    def fillna(self, value: Any = None, *args: Any, **options: Any) -> Any:
        # `frame.fillna(0)` is meant for the frame's numbers.
        is_for_others = isinstance(value, int | float | str | np.number)
        return self.copy() if is_for_others else super().fillna(value, *args, **options)

    def _pad_or_backfill(self, *, limit_area: Any = None, **options: Any) -> Any:
        # Without this, pandas 2 takes our `fillna` for an outdated way to fill forwards.
        return super()._pad_or_backfill(limit_area=limit_area, **options)  # type: ignore[misc]

    def to_numpy(self, *args: Any, **options: Any) -> Any:
        # It is a new array, which may be written to even if this one may not.
        return ExtensionArray.to_numpy(type(self)(self._sources, self._rows), *args, **options)

    def value_counts(self, dropna: bool = True) -> Any:
        counts = pd.Series(np.asarray(self), dtype=object).value_counts(sort=False, dropna=dropna)
        return counts.set_axis(pd.Index(self._from_sequence(counts.index)))

    def searchsorted(self, value: Any, side: Any = "left", sorter: Any = None) -> Any:
        keys = repr(value) if isinstance(value, Record | tuple) else list(map(repr, value))
        return self._values_for_argsort().searchsorted(keys, side, sorter)

    def _values_for_argsort(self) -> Array:
        return _objects(list(map(repr, self)))

    def take(self, indexer: Any, *, allow_fill: bool = False, fill_value: Any = None) -> Self:
        positions: Any = take(np.arange(len(self)), indexer, allow_fill=allow_fill, fill_value=-1)
        # Position -1 is then the filler.
        padded = self._concat_same_type([self, self._from_sequence([fill_value])])
        return type(self)(padded._sources[positions], padded._rows[positions])

    def copy(self) -> Self:
        return type(self)(self._sources.copy(), self._rows.copy())


class TaggedSummaryArray(RecordArray):
    """Summaries that print with their tags, for a table that has no column of those."""

    def _formatter(self, boxed: bool = False) -> Callable[[Any], str]:
        return lambda x: _cell((x,) if isinstance(x, SummaryValue) else x)


def text_column(names: Sequence[str], codes: Array) -> Any:
    """Return a column of pandas' usual type for text, with the name that each code stands for."""
    return pd.Index(names, dtype=str).array.take(codes)


def _cell(x: Any) -> str:
    """Say in a few characters what a record holds."""
    if isinstance(x, Event):
        held = (name for name in EVENT_CONTENTS if getattr(x, name) is not None)
        return f"<{next(held, 'event')}>"
    if isinstance(x, SummaryValue):
        return f"<{_shorten(_gist(x), 16)}>"
    if isinstance(x, tuple) and all(isinstance(each, SummaryValue) for each in x):
        gists = (f"{repr(each.tag)[1:-1]}: {_gist(each)}" for each in x)
        return f"<{_shorten(', '.join(gists), 36)}>"
    return repr(x)


def _gist(summary: SummaryValue) -> str:
    if summary.value is not None:
        return f"{summary.value:.6g}"
    if image := summary.image:
        return f"image {image.width}x{image.height}"
    if summary.histo or summary.audio:
        return "histogram" if summary.histo else "audio"
    if (content := readable_content(summary)) is not None:
        return repr(content[:40]) if isinstance(content, str) else type(content).__name__
    return f"tensor {'x'.join(map(str, summary.tensor.shape))}".strip() if summary.tensor else ""


def _shorten(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."


def _objects(items: Sequence[Any]) -> Array:
    return np.fromiter(items, object, len(items))


def _item(x: Any) -> Any:
    if isinstance(x, Record | tuple):
        return x
    if pd.isna(x) is not True:
        raise TypeError(f"A column of records can't hold <{type(x).__name__}>.")
    return None
