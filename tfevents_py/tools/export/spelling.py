"""Spell a table's cells so that text stays text and numbers stay exact."""

import json
import math
import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

_FORMULA = re.compile(r"'*(\s*[=+@-]|[\t\r])")
# Control characters, those that reorder or break lines, and what XML can't hold.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


class Missing:
    """The value of an empty cell, which is neither None nor NaN: both can be logged."""


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey, or that a document can't hold."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def csv_text(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def column_cells(column: Any) -> list[Any]:
    """Return a column as Python values. NaN means `Missing` only where it can't be a value."""
    import pandas as pd

    cells: list[Any] = column.tolist()
    if column.dtype == object:
        return [Missing if x is pd.NA else x for x in cells]
    if column.dtype != float and column.hasnans:
        return [Missing if gap else x for x, gap in zip(cells, column.isna().tolist(), strict=True)]
    return cells


def json_value(x: Any) -> Any:
    """Return a value that strict JSON can hold. NaN and the infinities become their names."""
    if isinstance(x, tuple):
        return list(map(json_value, x))
    return json.dumps(x) if isinstance(x, float) and not math.isfinite(x) else x


def spelt(x: Any) -> str:
    """Spell a cell as text, with every digit."""
    if x is Missing:
        return ""
    if x is None or isinstance(x, tuple):
        return json.dumps(x, ensure_ascii=False)
    return str(json_value(x))


def brief(x: Any) -> str:
    """Spell a cell for reading."""
    if isinstance(x, float) and abs(x) < 1e308:
        return f"{x:.0f}" if x.is_integer() and abs(x) < 1e15 else f"{x:.6g}"
    return "-" if x is Missing else printable(spelt(x))


def without_common_ends(labels: Sequence[str], width: int) -> list[str]:
    """If some labels are too long, put an ellipsis for the start and the end that all share."""
    if len(set(labels)) < 2 or max(map(len, labels)) <= width:
        return list(labels)
    # Cut only at the edge of a word or number, so that what is left still reads.
    start = re.sub(r"[^\W_]*$", "", _common_start(labels))
    rests = [label[len(start) :] for label in labels]
    end = re.sub(r"^[^\W_]*", "", _common_start([rest[::-1] for rest in rests])[::-1])
    rests = [rest[: len(rest) - len(end)] + "…" for rest in rests] if end else rests
    return ["…" + rest for rest in rests] if start else rests


def _common_start(texts: Sequence[str]) -> str:
    pairs = takewhile(lambda pair: pair[0] == pair[1], zip(min(texts), max(texts), strict=False))
    return "".join(letter for letter, _ in pairs)
