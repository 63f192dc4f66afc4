"""Hparams in the names of directories."""

import re
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from tfevents_py.core.reading.sources.values import Values, as_hparams, natural
from tfevents_py.errors import IncompatibleTypeError, InputError

HParamsFrom: TypeAlias = "str | Callable[[str], Mapping[str, Any] | None] | None"

_KEY = r"\+{0,2}([^\W\d][\w.-]*)="
# A comma in brackets, as in `layers=[8,16]`, parts no pairs.
_PAIR = re.compile(rf"{_KEY}((?:[^,=\[(]|\[[^=\]]*\]+|\([^=)]*\)+)*)(?:, ?|$)")
_FIELD = re.compile(r"\{([^{}]*)\}")


def from_name(name: str) -> Values:
    """Return the hparams in a name that is nothing but pairs.

    >>> from_name("lr=1e-4,layers=[8,16],id=007"), from_name("best lr=0.1")
    ({'lr': 0.0001, 'layers': (8, 16), 'id': '007'}, {})
    """
    pairs, done = {}, 0
    while done < len(name) and (pair := _PAIR.match(name, done)):
        pairs[pair[1]], done = natural(pair[2]), pair.end()
    return as_hparams(pairs) if pairs and done == len(name) else {}


def from_user(given: HParamsFrom) -> Callable[[str], Values | None] | None:
    """Turn a pattern or a function into one that gives a trial's hparams, or None if it can't.

    >>> from_user("{algo}_{seed}")("sweep/ppo_lstm_3")
    {'algo': 'ppo_lstm', 'seed': 3}
    """
    if given is None or given == "records":
        return None
    function = given if callable(given) else _from_pattern(given)

    def hparams(name: str) -> Values | None:
        found = function(name)
        if not isinstance(found, Mapping | None):
            raise IncompatibleTypeError(
                f"`hparams_from` must return a mapping or None, but for {name!r} gave {found!r}."
            )
        return None if found is None else as_hparams(found)

    return hparams


def _from_pattern(pattern: object) -> Callable[[str], Mapping[str, Any] | None]:
    parts = _FIELD.split(pattern) if isinstance(pattern, str) else []
    if not any(fields := parts[1::2]) or not all(parts[2:-1:2]) or len(fields) > 12:
        raise InputError(
            '`hparams_from` must be "records", a function, or a pattern such as "{algo}_{seed}" '
            f"with something between its fields, not {pattern!r}."
        )
    regex = re.compile("(?:.*/)?" + "([^/]+)".join(map(re.escape, parts[::2])))

    def hparams(name: str) -> Mapping[str, Any] | None:
        match = regex.fullmatch(name)
        texts = zip(fields, match.groups(), strict=True) if match else ()
        return {field: natural(text) for field, text in texts if field} if match else None

    return hparams
