"""Choose the values that the HParams tab is given, so that every column shows and sorts."""

from collections.abc import Mapping

from tfevents_py.core.format import hparams_codec
from tfevents_py.core.reading import Values
from tfevents_py.records.config import HParam


def sortable(trials: Mapping[str, Values]) -> dict[str, Values]:
    """Give each hparam one type: a column that isn't all numbers or all booleans becomes text."""
    columns: dict[str, list[HParam]] = {}
    for values in trials.values():
        for name, x in values.items():
            columns.setdefault(name, []).append(hparams_codec.shown_value(x))
    if not columns:  # TensorBoard draws no table without an hparam.
        return {trial: {"trial": trial} for trial in trials}
    typed = {
        name
        for name, own in columns.items()
        if hparams_codec.column_type(own, shown=True) in (float, bool)
    }
    return {
        trial: {name: x if name in typed else _as_text(x) for name, x in values.items()}
        for trial, values in trials.items()
    }


def _as_text(x: HParam) -> str:
    if isinstance(x, str | tuple):
        return str(hparams_codec.shown_value(x))
    if isinstance(x, int) and x.bit_length() > 1024:
        return hex(x)  # Python refuses to spell very long ints in decimal.
    # Most writers store 32 as 32.0.
    return str(x).removesuffix(".0")
