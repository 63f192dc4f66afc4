"""Decode one event type's series into columns of cells, ready to be laid out."""

from operator import itemgetter
from typing import Any, NamedTuple

import attrs
import numpy as np

from tfevents_py.core.arrays import Array
from tfevents_py.errors import DamageError, DamageWarning, warn
from tfevents_py.tbparse.event_types import EVENT_TYPES
from tfevents_py.tbparse.log import Log, Series


class Cells(NamedTuple):
    """Series, and the columns that their `rows` point into. Hparams have no step or time."""

    series: Series
    columns: dict[str, Array]


def read_cells(log: Log, event_type: str, files: range) -> Cells:
    """Return an event type's cells in some of a log's files."""
    kind, rows = EVENT_TYPES[event_type], log.rows
    series = log.series(kind.test).within(files)
    if event_type == "scalars":
        return Cells(series, {"step": rows.step, "wall_time": rows.wall_time, "value": rows.value})
    if event_type == "hparams":
        return _hparams(log, series)

    columns = {"step": rows.step.take(series.rows), "wall_time": rows.wall_time.take(series.rows)}
    kept = rows.is_kept.take(series.rows)
    decoded = _decode(log, event_type, series.rows[kept])
    columns |= zip(kind.fields + kind.extras, decoded, strict=True)
    if not kept.all():
        columns["value"] = _among_floats(rows.value.take(series.rows), kept, decoded[0])
    tags = series.tags
    if event_type == "text":
        tags = [tag.removesuffix("/text_summary") for tag in tags]
    return Cells(attrs.evolve(series, tags=tags, rows=np.arange(len(series.rows))), columns)


def _decode(log: Log, event_type: str, rows: Array) -> list[Array]:
    """Return a column of objects for each field. What can't be decoded is None."""
    kind = EVENT_TYPES[event_type]
    table: list[tuple[Any, ...]] = [(None,) * len(kind.fields + kind.extras)] * len(rows)
    failures = []
    for position, value, payload in log.rows.values(rows):
        try:
            table[position] = kind.cells(value, payload)
        except DamageError as error:
            failures.append((position, value.tag, str(error)))
    if failures:
        position, tag, cause = failures[0]
        row = rows[position]
        warn(
            DamageWarning(
                f"Can't decode {len(failures):,} of the values in `{event_type}`. The first is "
                f"{tag!r} at step {log.rows.step[row]} in {log.path_of(row)!r}. {cause}"
            )
        )
    fields = map(itemgetter, range(len(kind.fields + kind.extras)))
    return [np.fromiter(map(field, table), object, len(table)) for field in fields]


def _among_floats(floats: Array, kept: Array, cells: Array) -> Array:
    """Put the cells that were decoded among the floats that needed no decoding."""
    column = floats if set(map(type, cells)) <= {float} else floats.astype(object)
    column[kept] = cells
    return column


def _hparams(log: Log, series: Series) -> Cells:
    """Make a series of one row for each hparam in each file's first session."""
    (firsts,) = _decode(log, "hparams", series.rows[series.bounds[:-1]])
    sessions = [session or {} for session in firsts]
    names = [name for session in sessions for name in session]
    values = np.fromiter((x for session in sessions for x in session.values()), object, len(names))
    sizes = np.array(list(map(len, sessions)), np.int64)
    files, bounds = series.files.repeat(sizes), np.arange(len(names) + 1)
    return Cells(Series(files, names, bounds, bounds[:-1]), {"value": values})
