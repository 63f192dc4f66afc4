"""Frame a whole series of numbers at once."""

from collections.abc import Iterator

import numpy as np

from tfevents_py.core.arrays import Array
from tfevents_py.core.format.bulk.byte_arrays import STEP_KEY, WALL_TIME_KEY, at_any_byte, checksums
from tfevents_py.core.format.framing import (
    FOOTER_SIZE,
    FRAMING_SIZE,
    HEADER_SIZE,
    check_size,
    header,
)
from tfevents_py.core.format.templates import NumberBytes, layout

_BLOCK = 1 << 14  # points at a time, so that the work stays in the processor's cache
_VARINT_LIMITS = np.uint64(1) << np.arange(7, 64, 7, dtype=np.uint64)
_STEP_AT = 10


def frame_series(tag: str, steps: Array, values: Array, wall_times: Array) -> Iterator[memoryview]:
    """Return a record for each point, in order, in blocks that are made as they are asked for."""
    layouts = layout(tag, exact=False), layout(tag, exact=True)
    check_size(len(layouts[1].head) + 64, tag[:40])
    blocks = (slice(start, start + _BLOCK) for start in range(0, len(steps), _BLOCK))
    return (_frame_block(layouts, steps[at], values[at], wall_times[at]) for at in blocks)


def _frame_block(
    layouts: tuple[NumberBytes, NumberBytes], steps: Array, values: Array, wall_times: Array
) -> memoryview:
    with np.errstate(over="ignore"):
        simple = values.astype("<f4")
    exact = (simple != values) & ~np.isnan(values)
    steps = steps.view(np.uint64)
    widths = _VARINT_LIMITS.searchsorted(steps, "right") + 1
    plain_size, exact_size = (len(head + middle) + 4 for head, middle in layouts)
    sizes = FRAMING_SIZE + _STEP_AT + widths + np.where(exact, exact_size + 8, plain_size)
    starts = sizes.cumsum() - sizes
    block = np.empty(sizes.sum(), np.uint8)

    # Records with the same width of step, and the same need for a float64, are laid out alike.
    kinds = widths * 2 + exact
    for kind in np.flatnonzero(np.bincount(kinds)).tolist():
        rows = np.flatnonzero(kinds == kind)
        width, (head, middle) = kind // 2, layouts[kind % 2]
        simple_at = _STEP_AT + width + len(head)
        fields = {1: wall_times[rows].astype("<f8"), simple_at: simple[rows]}
        if kind % 2:
            fields[simple_at + 4 + len(middle)] = values[rows].astype("<f8")
        own_steps = steps[rows]
        for index in range(width):
            more = np.uint8(128 * (index < width - 1))
            fields[_STEP_AT + index] = (own_steps >> np.uint64(7 * index)).astype(
                np.uint8
            ) & 127 | more
        stamp = bytes([WALL_TIME_KEY, *bytes(8), STEP_KEY, *bytes(width)])
        records = _fill(stamp + head + bytes(4) + middle + bytes(8 * (kind % 2)), fields, len(rows))
        at_any_byte(block, records.dtype.str)[starts[rows]] = records
    return block.data


def _fill(template: bytes, fields: dict[int, Array], count: int) -> Array:
    """Return copies of a payload as whole records, with each field at its position."""
    payload, varying = bytearray(template), {}
    columns: dict[int, Array] = {}
    for position, field in fields.items():
        raw = field.view(np.uint8).reshape(count, -1)
        if (field.view(f"u{field.itemsize}") == field[:1].view(f"u{field.itemsize}")).all():
            payload[position : position + field.itemsize] = raw[0].tobytes()
        else:
            varying[HEADER_SIZE + position] = field
            columns |= {position + index: raw[:, index] for index in range(field.itemsize)}
    varying[HEADER_SIZE + len(payload)] = checksums(bytes(payload), columns).astype("<u4")

    record = header(len(payload)) + payload + bytes(FOOTER_SIZE)
    records = bytearray(record) * count
    for position, field in varying.items():
        np.ndarray(count, field.dtype, records, position, (len(record),))[:] = field
    return np.frombuffer(records, f"V{len(record)}")
