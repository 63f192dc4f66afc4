"""What kind of thing a summary value is, and its number if it is one."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tfevents_py.core.arrays import Array
from tfevents_py.core.format.messages import simple_number, tag_of
from tfevents_py.core.format.schema import Message
from tfevents_py.core.format.tensors import tensor_number
from tfevents_py.core.kinds.table import Kind, find_kind


class Label(NamedTuple):
    """What many entries have in common.

    For a summary value, `form` is the field that holds it, with "number" for a tensor of one
    real number and "" for none. For any other event `tag` is None, and `form` is the event's
    field, with "start" for a restart marker.
    """

    tag: str | None
    plugin: str
    form: str

    @property
    def is_scalar(self) -> bool:
        # R writes a NaN as a scalar with no value.
        return self.form == "simple_value" or (
            self.form in ("number", "") and self.plugin == "scalars"
        )

    @property
    def kind(self) -> Kind:
        return find_kind(self.plugin, self.form)

    @property
    def is_point(self) -> bool:
        """Tell a value in a tag's series from a record that describes the run or the file."""
        return self.tag is not None and self.kind.is_series


class Labels(list[Label]):
    """The labels met so far. Entries refer to them by position."""

    def __init__(self) -> None:
        super().__init__()
        self._positions: dict[tuple[str | None, str, str], int] = {}

    def number(self, tag: str | None, plugin: str, form: str) -> int:
        """Return a label's position, adding it if it is new."""
        position = self._positions.setdefault((tag, plugin, form), len(self))
        if position == len(self):
            self.append(Label(tag, plugin, form))
        return position

    def describe(self, value: Message) -> tuple[int, float]:
        """Return a summary value's label, and its number or NaN."""
        form, number = value.WhichOneof("form") or "", None
        if form == "simple_value":
            number = simple_number(value)
        elif form == "tensor" and (number := tensor_number(value.tensor)) is not None:
            form = "number"
        label = self.number(tag_of(value), value.metadata.plugin_data.plugin_name, form)
        return label, math.nan if number is None else number


class PerLabel:
    """Applies a function to a column of labels, calling it once for each label."""

    def __init__(self, function: Callable[[Label], object], dtype: type = bool) -> None:
        self._function = function
        self._results: Array = np.empty(0, dtype)

    def __call__(self, labels: Labels, column: Array) -> Array:
        if new := labels[len(self._results) :]:
            results = np.array(list(map(self._function, new)), self._results.dtype)
            self._results = np.concatenate([self._results, results])
        return self._results.take(column)
