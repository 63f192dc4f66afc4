"""Write reductions as one table, with a column for each tag and op."""

import errno
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from pandas.io.common import get_handle

from tfevents_py.core.storage.locations import Location, is_url, location_text
from tfevents_py.core.storage.staging import staged
from tfevents_py.core.storage.targets import is_data_file
from tfevents_py.errors import InputError, MissingExtraError, WriteError, warn
from tfevents_py.reducer.event_dirs import is_one_run
from tfevents_py.reducer.reducing import Reduced
from tfevents_py.tools.export.write_table import csv_blocks, write_excel

OutPath = TypeVar("OutPath", bound=Location)

_COMPRESSION = re.compile(r"(\.tar)?(\.(gz|gzip|bz2|xz|zip|zst))?$")


def write_data_file(
    data_to_write: Reduced,
    out_path: OutPath,
    overwrite: bool = False,
    *,
    verbose: bool = False,
    inputs: Iterable[Location] = (),
) -> OutPath:
    """Write a table with a row per step, and tags above ops as its headings.

    The file appears complete or not at all.

    Args:
        data_to_write: From `reduce_events`.
        out_path: A .csv, .json or .xlsx file. The first two are compressed if .gz, .gzip, .bz2,
            .xz, .zip, .zst or .tar follows.
        overwrite: Replace an existing data file.
        verbose: Print the path.
        inputs: Paths that must survive: an output that is or holds one is refused.

    Returns:
        `out_path`.

    >>> import pandas as pd
    >>> path = write_data_file({"mean": {"loss": pd.Series({10: 0.5})}}, "reduced.csv")
    >>> pd.read_csv(path, header=[0, 1], index_col=0).to_dict()
    {('loss', 'mean'): {10: 0.5}}
    """
    path = location_text(out_path, "out_path")
    # The message for a URL comes from `staged`, and doesn't repeat its credentials.
    if not is_url(path) and not os.path.isdir(parent := os.path.dirname(path) or "."):
        raise WriteError(errno.ENOENT, "Can't write into a non-existent directory", parent)
    with staged([path], overwrite=overwrite, replaceable=_is_output, inputs=inputs) as (draft,):
        # The name given decides the format, even if it is a link to a file with another.
        named = draft.with_name(Path(path).name)
        _writer(named.name)(_table(data_to_write), named)
        named.replace(draft)
    if verbose:
        print(f"Created new data file at {path!r}")
    return out_path


def has_data_suffix(path: str) -> bool:
    """Tell whether a path ends as a data file does, compressed or not."""
    return _COMPRESSION.sub("", path.lower()).endswith(tuple(_WRITERS))


def _is_output(path: Path) -> bool:
    named_so = any(suffix in path.name.lower() for suffix in _WRITERS)
    return (named_so and is_data_file(path)) or is_one_run(path)


def _writer(name: str) -> Callable[[pd.DataFrame, Path], None]:
    suffix = max((x for x in _WRITERS if x in name.lower()), key=name.lower().rfind, default=None)
    if suffix is None or (suffix == ".xlsx" and not name.lower().endswith(suffix)):
        raise InputError(
            f"{name!r} has unknown extension, should be one of {tuple(_WRITERS)}. The first two "
            "may be compressed, as in .csv.gz."
        )
    return _WRITERS[suffix]


def _table(reduced: Reduced) -> pd.DataFrame:
    if not reduced:
        raise InputError("There is nothing to write. Reduce with at least one op.")
    tables = {op: pd.DataFrame(dict(curves)) for op, curves in reduced.items()}
    return pd.concat(tables, axis=1).swaplevel(axis=1).rename_axis(index="step")


@contextmanager
def _compressed(path: Path) -> Iterator[Any]:
    """Open a text file that is compressed as its name says, just as pandas' writers do."""
    compression: Any = "gzip" if path.suffix.lower() == ".gzip" else "infer"
    try:
        with get_handle(path, "w", encoding="utf-8", compression=compression) as handles:
            yield handles.handle
    except ImportError as error:
        raise MissingExtraError(f"Can't compress {path.name!r}. {error}") from error


def _laid_out(table: pd.DataFrame) -> tuple[pd.DataFrame, list[list[str]]]:
    """Return the steps and the values, with NaN as empty cells, and pandas' three headings."""
    tags, ops = (["", *table.columns.get_level_values(level)] for level in (0, 1))
    cells = table.set_axis(range(table.shape[1]), axis=1)
    cells = cells.astype(
        {name: "Float64" for name, kind in cells.dtypes.items() if kind == "float64"}
    )
    return cells.reset_index(), [tags, ops, ["step", *[""] * table.shape[1]]]


def _write_csv(table: pd.DataFrame, path: Path) -> None:
    with _compressed(path) as file:
        file.writelines(csv_blocks(*_laid_out(table)))


def _write_json(table: pd.DataFrame, path: Path) -> None:
    with _compressed(path) as file:
        table.to_json(file)
    numbers = table.select_dtypes("number")
    sizes = abs(numbers.to_numpy(np.float64, na_value=np.nan))
    # pandas writes ten decimals, and an exponent only below 1e-15.
    if (lost := (np.isinf(sizes) | (sizes >= 1e-15) & (sizes < 5e-11)).any(axis=0)).any():
        warn(
            f"{path.name!r} has 0 for very small values, or null for infinite ones, as in "
            f"{numbers.columns[lost][0]}. Write CSV to keep them."
        )


def _write_excel(table: pd.DataFrame, path: Path) -> None:
    cells, headings = _laid_out(table)
    write_excel(cells, path, headings, "Sheet1")


_WRITERS = {".csv": _write_csv, ".json": _write_json, ".xlsx": _write_excel}
