"""Read the plain data of a YAML file. A Python tag is only ever a hint about its shape."""

import base64
import posixpath
import re
from functools import lru_cache
from typing import Any

import numpy as np
import yaml

from tfevents_py.core.reading.sources.values import natural
from tfevents_py.records.config import MAX_DEPTH

MAX_VALUES = 100_000  # in a file, once its aliases are expanded

_WORDS: dict[str, Any] = {"": None, "~": None, "yes": True, "on": True, "no": False, "off": False}
_WORDS |= {".inf": np.inf, "+.inf": np.inf, "-.inf": -np.inf, ".nan": np.nan}
_CORE, _PYTHON = "tag:yaml.org,2002:", "tag:yaml.org,2002:python/"


def read_yaml(data: bytes) -> Any:
    """Return the last document of a file.

    >>> read_yaml(b"lr: 1e-4\\nsize: !!python/tuple [8, 16]\\nact: !!python/name:nn.ReLU ''")
    {'lr': 0.0001, 'size': [8, 16], 'act': 'nn.ReLU'}
    """
    builder, document = _Builder(data), None
    try:
        while (event := builder.next()) is not None:
            if isinstance(event, yaml.NodeEvent):
                document = builder.build(event, 0) or document
    except yaml.YAMLError as error:
        # Not its whole text, which quotes the line, and that may hold a secret.
        mark = getattr(error, "problem_mark", None)
        cause = f"{error.problem} in line {mark.line + 1}" if mark else error.reason  # type: ignore[attr-defined]
        raise ValueError(cause) from None
    return document


class _Builder:
    """Builds from the parser's events, which is several times as fast as PyYAML's own loaders."""

    def __init__(self, data: bytes) -> None:
        self.next = getattr(yaml, "CBaseLoader", yaml.BaseLoader)(data).get_event
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._size = 0

    def build(self, event: Any, depth: int) -> Any:
        kind, before = type(event), self._size
        self._size += 1
        if kind is yaml.ScalarEvent:
            x = _scalar(event.value, event.tag, bool(event.style))
        elif kind is yaml.AliasEvent:
            # An object that refers to one around it finds nothing yet.
            x, size = self._anchors.get(event.anchor, (None, 0))
            self._size += size
        elif depth > MAX_DEPTH:
            raise ValueError(f"it is nested more than {MAX_DEPTH} deep")
        else:
            x = (
                self._mapping(depth + 1)
                if kind is yaml.MappingStartEvent
                else self._list(depth + 1)
            )
            x = _untagged(x, event.tag) if event.tag else x
        if self._size > MAX_VALUES:
            raise ValueError(f"it expands to more than {MAX_VALUES:,} values")
        if event.anchor and kind is not yaml.AliasEvent:
            self._anchors[event.anchor] = x, self._size - before
        return x

    def _list(self, depth: int) -> list[Any]:
        items = []
        while type(event := self.next()) is not yaml.SequenceEndEvent:
            items.append(self.build(event, depth))
        return items

    def _mapping(self, depth: int) -> dict[str, Any]:
        own, merged = dict[str, Any](), dict[str, Any]()
        while type(event := self.next()) is not yaml.MappingEndEvent:
            is_word = type(event) is yaml.ScalarEvent and not event.anchor
            key = event.value if is_word else str(self.build(event, depth))
            own[key] = self.build(self.next(), depth)
        if "<<" in own:
            bases = own.pop("<<")
            for base in reversed(bases) if isinstance(bases, list) else [bases]:
                merged |= base if isinstance(base, dict) else {}
        return merged | own if merged else own


@lru_cache(maxsize=4096)
def _scalar(text: str, tag: str | None, is_quoted: bool) -> Any:
    if tag and tag.startswith((f"{_PYTHON}name:", f"{_PYTHON}module:")):
        return tag.rpartition(":")[2]
    if tag in (f"{_CORE}str", f"{_CORE}binary") or (is_quoted and not tag):
        return text
    if re.fullmatch(r"[-+]?[1-9][0-9]{0,2}(_[0-9]{3})+", text):
        return int(text)
    return _WORDS[text.lower()] if text.lower() in _WORDS else natural(text)


def _untagged(x: Any, tag: str) -> Any:
    """Return the data of an object that PyYAML dumped as it would be pickled."""
    match tag.rpartition(".")[2], x:
        case "OrderedDict", [list(pairs)] if all(type(y) is list and len(y) == 2 for y in pairs):
            return {str(key): item for key, item in pairs}
        case "PosixPath" | "WindowsPath" | "PurePosixPath" | "Path", [_, *_]:
            return posixpath.join(*map(str, x))
        case "dtype", {"args": [str(code), *_], "state": [_, str(order), *_]}:
            return order + code
        case "scalar", [str(code), str(data)] if re.fullmatch(r"[<>|]([iu][1248]|f[248]|b1)", code):
            return np.frombuffer(base64.b64decode(data), code).item()
        case _, [item] if tag.startswith(f"{_PYTHON}object"):
            return item  # such as an enum's value
        case _, {"dictitems": items} | {"listitems": items} | {"state": items}:
            return items
        case _, [*items] if tag == f"{_CORE}omap" and all(type(y) is dict for y in items):
            return {key: item for pair in items for key, item in pair.items()}
    return x
