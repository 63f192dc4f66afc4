"""Hparams in a text summary, as transformers, CleanRL and ML-Agents log them."""

import json
import re
from contextlib import suppress
from typing import Any

from tfevents_py.core.format.bulk.labels import Label
from tfevents_py.core.reading.sources.values import (
    MAX_BYTES,
    UNREADABLE,
    Values,
    as_hparams,
    natural,
)

_TAG = re.compile(r"(args|config|hparams|hyperparameters)(/text_summary)?", re.IGNORECASE)
_RULER = re.compile(r"[|: ]*-[-|: ]*")


def is_config_text(label: Label) -> bool:
    return label.plugin == "text" and _TAG.fullmatch(label.tag or "") is not None


def from_text(text: str) -> Values:
    """Return the hparams in a text. Prose has none.

    >>> from_text("|param|value|\\n|-|-|\\n|lr|1e-4|\\n|anneal|True|")
    {'lr': 0.0001, 'anneal': True}
    """
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith("```")]
    for form in FORMS if lines and len(text) <= MAX_BYTES else ():
        with suppress(*UNREADABLE):
            if isinstance(config := form(lines), dict) and config:
                return as_hparams(config)
    return {}


def _json(lines: list[str]) -> Any:
    return json.loads("\n".join(lines))


def _table(lines: list[str]) -> Any:
    rulers = [at for at, line in enumerate(lines) if "|" in line and _RULER.fullmatch(line)]
    if not rulers or lines[rulers[0]].strip().strip("|").count("|") != 1:
        return None
    rows = (x.strip().removeprefix("|").removesuffix("|") for x in lines[rulers[0] + 1 :])
    cells = (row.partition("|") for row in rows)
    return {key.strip(): natural(text.strip()) for key, bar, text in cells if bar}


def _indented(lines: list[str]) -> Any:
    sections: list[tuple[int, dict[str, Any]]] = [(-1, {})]
    depths = [len(line) - len(line.lstrip()) for line in lines]
    for line, depth, next_depth in zip(lines, depths, [*depths[1:], 0], strict=True):
        key, colon, text = line.lstrip().partition(":\t")
        if not colon:
            return None
        while sections[-1][0] >= depth:
            sections.pop()
        if next_depth > depth and not text.strip():
            sections.append((depth, sections[-1][1].setdefault(key, {})))
        else:
            sections[-1][1][key] = natural(text.strip())
        if not isinstance(sections[-1][1], dict):
            return None
    return sections[0][1]


FORMS = _json, _table, _indented
