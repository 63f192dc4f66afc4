"""Give hparams that were kept as text their natural types, and the form of logged ones."""

import ast
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, TypeAlias

from tfevents_py.errors import TfeventsError
from tfevents_py.records.config import HParam, flatten
from tfevents_py.records.secrets import hide_secrets

Values: TypeAlias = dict[str, HParam]

MAX_BYTES = 1 << 20  # of a config file or text
# What the parsers raise for bad input. The last is for brackets nested beyond all reason.
UNREADABLE = ValueError, TfeventsError, RecursionError

_WORDS = {"true": True, "false": False, "none": None, "null": None}
_INT = re.compile(r"[-+]?(0|[1-9][0-9]{0,400})")
_FLOAT = re.compile(r"[-+]?(((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?|inf|nan)")


@lru_cache(maxsize=4096)
def natural(text: str) -> Any:
    """Return what a text looks like.

    >>> [natural(x) for x in ("1e-4", "True", "None", "[8, 16]", "007", "adam")]
    [0.0001, True, None, [8, 16], '007', 'adam']
    """
    if _INT.fullmatch(text):
        return int(text)
    if _FLOAT.fullmatch(text):
        return float(text)
    if text.startswith(("[", "(", "{", "'", '"')) and len(text) < 10_000:
        try:
            return ast.literal_eval(text)
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return text
    return _WORDS.get(text.lower(), text)


def as_hparams(config: Mapping[Any, Any]) -> Values:
    """Return a config as `log_hparams` would store it: with dotted names, and without secrets."""
    return hide_secrets(flatten([config]))
