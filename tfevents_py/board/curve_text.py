"""Spell curves as TensorBoard's routes do. Its own code takes many times as long."""

from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np

from tfevents_py.board.view import Curve
from tfevents_py.core.arrays import Array
from tfevents_py.tools.export.spelling import json_value

_BLOCK = 1 << 14  # points at a time


class _NamedPoint(msgspec.Struct, rename="camel", gc=False):
    wall_time: float | str
    step: int
    value: float | str


def as_rows(curve: Curve) -> msgspec.Raw:
    """Return JSON such as `[[1.5, 0, "NaN"]]`: a time, a step and a value for each point."""
    return msgspec.Raw(msgspec.json.encode(list(zip(*map(_cells, curve), strict=True))))


def as_objects(curve: Curve) -> msgspec.Raw:
    """Return JSON such as `[{"wallTime": 1.5, "step": 0, "value": "NaN"}]`."""
    return msgspec.Raw(msgspec.json.encode(list(map(_NamedPoint, *map(_cells, curve)))))


def json_download(curve: Curve) -> Iterator[bytes]:
    yield b"["
    for number, block in enumerate(_blocks(curve)):
        yield b"," * (number > 0) + bytes(as_rows(block))[1:-1]
    yield b"]"


def csv_download(curve: Curve) -> Iterator[bytes]:
    yield b"Wall time,Step,Value\r\n"
    for block in _blocks(curve):
        rows = zip(*(column.tolist() for column in block), strict=True)
        yield "".join([f"{time!r},{step},{value!r}\r\n" for time, step, value in rows]).encode()


def _cells(column: Array) -> list[Any]:
    """JSON has no NaN or Infinity, so TensorBoard puts their names in quotes."""
    cells: list[Any] = column.tolist()
    return cells if np.isfinite(column).all() else list(map(json_value, cells))


def _blocks(curve: Curve) -> Iterator[Curve]:
    return (curve.take(slice(at, at + _BLOCK)) for at in range(0, len(curve.step), _BLOCK))
