"""Summaries of any other plugin, which are given back as they are stored."""

from typing import Any

from tfevents_py.core.format.tensors import tensor_array
from tfevents_py.records import SummaryValue


def holds_strings(summary: SummaryValue) -> bool:
    return summary.tensor is not None and summary.tensor.dtype == "string"


def stored_array(summary: SummaryValue) -> Any:
    return tensor_array(summary.tensor) if summary.tensor else None


read = stored_array
