"""Hparams in the config files that lie beside logs."""

import json
import posixpath
from collections.abc import Callable
from typing import Any

from tfevents_py.core.reading.sources.values import MAX_BYTES, Values, as_hparams
from tfevents_py.core.storage import EventFile

_STEMS = ("hparams", "params", "args", "config", "configuration", "opt")


def _yaml(data: bytes) -> Any:
    from tfevents_py.core.reading.sources.plain_yaml import read_yaml

    return read_yaml(data)


def _toml(data: bytes) -> Any:
    import tomllib

    return tomllib.loads(data.decode("utf-8-sig"))


PARSERS: dict[str, Callable[[bytes], Any]] = {
    ".yaml": _yaml,
    ".yml": _yaml,
    ".json": json.loads,
    ".toml": _toml,
}
_NAMES = frozenset(stem + suffix for stem in _STEMS for suffix in PARSERS)


def is_config_file(name: str, _: bool = False) -> bool:
    return name.lower() in _NAMES


def described_directory(file: EventFile) -> str:
    """Return the directory that a config file speaks of. Hydra keeps its own one level down."""
    above, _, name = file.run.rpartition("/")
    return (above or ".") if name == ".hydra" else file.run


def from_file(file: EventFile) -> Values:
    """Return a file's hparams, or raise an error that says why it has none."""
    if file.size > MAX_BYTES:
        raise ValueError(f"it is larger than {MAX_BYTES >> 20} MiB")
    data = file.read(0, file.size)
    is_empty = not data.strip(b"\xef\xbb\xbf \t\r\n")
    config = None if is_empty else PARSERS[posixpath.splitext(file.name.lower())[1]](data)
    if config is not None and not isinstance(config, dict):
        raise ValueError("it holds no mapping of names to values")
    return as_hparams(config or {})
