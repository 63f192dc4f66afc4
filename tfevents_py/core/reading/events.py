"""Build the `Event` records of a window's entries."""

import numpy as np

from tfevents_py.core.arrays import Array
from tfevents_py.core.format.bulk.decode import Entries
from tfevents_py.core.format.messages import read_event
from tfevents_py.core.reading.garbage import collecting_seldom
from tfevents_py.records import Event, SummaryValue, Tensor
from tfevents_py.records.base import copies


def event_at(entries: Entries, row: int) -> Event:
    """Return the event that a row comes from."""
    frames = entries.frames
    return read_event(entries.message(row), frames.files[frames.file[entries.record[row]]].run)


@collecting_seldom()
def plain_events(entries: Entries, within: slice) -> dict[int, Event]:
    """Return, by row, those of some rows' events that hold one number and have a shape.

    Only one of each shape is decoded. The others are copies, with their own time, step and value.
    """
    rows = np.arange(len(entries))[within]
    shapes = entries.shapes()[entries.record[rows]]
    is_first = np.append(entries.slot == 0, True)  # in its event
    is_alone = is_first[rows] & is_first[rows + 1]
    is_plain = is_alone & (shapes >= 0) & ~np.isnan(entries.value[rows])
    rows, events = rows[is_plain], dict[int, Event]()
    _, firsts, choice = np.unique(shapes[is_plain], return_index=True, return_inverse=True)
    examples = [event_at(entries, row) for row in rows[firsts].tolist()]
    values = [value for event in examples for value in event.summary or ()]
    dtypes = np.array([value.tensor.dtype if value.tensor else "" for value in values])
    for dtype in set(dtypes.tolist()):
        own = np.flatnonzero((dtypes == dtype)[choice])
        new_values = _with_numbers(values, choice[own].tolist(), entries.value[rows[own]], dtype)
        files = entries.frames.file[entries.record[rows[own]]]
        runs = np.array([x.run for x in entries.frames.files[files[0] : files[-1] + 1]], object)
        made = copies(
            examples,
            choice[own].tolist(),
            run=runs[files - files[0]].tolist(),
            wall_time=entries.wall_time[rows[own]].tolist(),
            step=entries.step[rows[own]].tolist(),
            summary=zip(new_values),
        )
        events.update(zip(rows[own].tolist(), made, strict=True))
    return events


def _with_numbers(
    values: list[SummaryValue], choice: list[int], numbers: Array, dtype: str
) -> list[SummaryValue]:
    """Copy some values with other numbers. TensorFlow 2 keeps each in a tensor of `dtype`."""
    if not dtype:
        return copies(values, choice, value=numbers.tolist())
    stored = numbers.astype(np.dtype(dtype).newbyteorder("<"))
    tensors = [value.tensor or Tensor(dtype) for value in values]
    contents = stored.view(f"V{stored.itemsize}").tolist()
    return copies(values, choice, tensor=copies(tensors, choice, content=contents))
