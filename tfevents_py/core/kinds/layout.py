"""Layouts for TensorBoard's Custom Scalars tab, which draws several tags in one chart."""

import json
import re
from collections.abc import Mapping
from typing import Any

from google.protobuf.message import DecodeError

from tfevents_py.core.format.schema import LayoutMessage, Message
from tfevents_py.core.kinds.metadata import summary_metadata
from tfevents_py.errors import DamageError, IncompatibleTypeError, InputError
from tfevents_py.records import SummaryValue, Tensor
from tfevents_py.records.base import text
from tfevents_py.vctrs import as_items

TAG = "custom_scalars__config__"
_BAND = ("value", "lower", "upper")
_MAY_BE_WRONG = re.compile(r"[][(){}*+?\\]")


def layout_summary(layout: Mapping[str, Mapping[str, Any]]) -> SummaryValue:
    """Make the summary that `log_layout` writes."""
    message = LayoutMessage()
    for heading, charts in _titled(layout, "layout").items():
        category = message.category.add(title=heading)
        for title, lines in _titled(charts, heading).items():
            _fill_chart(category.chart.add(title=title), as_items(lines), title)
    tensor = Tensor("string", strings=(message.SerializeToString(),))
    return SummaryValue(TAG, tensor=tensor, metadata=summary_metadata("custom_scalars"))


def read(summary: SummaryValue) -> dict[str, dict[str, list[Any]]]:
    try:
        (stored,) = summary.tensor.strings if summary.tensor else ()
        message = LayoutMessage.FromString(stored)
    except (ValueError, DecodeError):
        raise DamageError(f"`{summary.tag}` holds no layout that can be read.") from None
    layout: dict[str, dict[str, list[Any]]] = {}
    for category in message.category:
        for chart in category.chart:
            bands = [{key: getattr(band, key) for key in _BAND} for band in chart.margin.series]
            layout.setdefault(category.title, {})[chart.title] = bands or [*chart.multiline.tag]
    return layout


def files(summary: SummaryValue) -> list[tuple[str, bytes]]:
    return [(".json", json.dumps(read(summary), indent=2).encode())]


def _titled(x: Any, name: str) -> dict[str, Any]:
    if not isinstance(x, Mapping):
        raise IncompatibleTypeError(
            f"`{name}` must be a dict, not <{type(x).__name__}>. "
            'A layout looks like {"Heading": {"Chart": ["tag", "tag"]}}.'
        )
    arg = f"a title in {name}"
    return {text(title, arg): item for title, item in x.items()}


def _fill_chart(chart: Message, lines: tuple[Any, ...], title: str) -> None:
    if all(isinstance(line, str) for line in lines):
        for pattern in filter(_MAY_BE_WRONG.search, lines):  # Compiling is slow.
            try:
                re.compile(pattern)
            except re.error as error:
                raise InputError(
                    f"The chart `{title}` has {pattern!r}, which is no regular expression: "
                    f"{error}. For a plain tag, use `re.escape`."
                ) from None
        multiline = chart.multiline
        multiline.SetInParent()
        multiline.tag.extend([text(pattern, title) for pattern in lines])
    elif all(isinstance(line, Mapping) and set(line) == set(_BAND) for line in lines):
        for band in lines:
            chart.margin.series.add(**{key: text(band[key], title) for key in _BAND})
    else:
        raise InputError(
            f"The chart `{title}` must be a list of tags, or a list of dicts that each give the "
            "tags 'value', 'lower' and 'upper'."
        )
