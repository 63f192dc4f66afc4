"""Write reductions as one table, with a column for each tag and op."""

from __future__ import annotations

import csv
import errno
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from tfevents_py.errors import InputError, MissingExtraError, WriteError, import_extra, warn
from tfevents_py.export.cells import csv_text, keep_as_text, printable
from tfevents_py.export.tables import EXCEL_COLUMNS, EXCEL_ROWS
from tfevents_py.reducer.events import is_one_run
from tfevents_py.reducer.reduce import Reduced
from tfevents_py.storage.files import Location, is_url, location_text
from tfevents_py.storage.staging import is_data_file, staged

OutPath = TypeVar("OutPath", bound=Location)

_COMPRESSION = re.compile(r"(\.tar)?(\.(gz|gzip|bz2|xz|zip|zst))?$")
_EXCEL_ROWS, _EXCEL_COLUMNS = EXCEL_ROWS - 3, EXCEL_COLUMNS - 1  # less the headings and steps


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


def _write_text(write: Callable[..., object], path: Path, **options: Any) -> None:
    try:
        write(path, compression="gzip" if path.suffix.lower() == ".gzip" else "infer", **options)
    except ImportError as error:
        raise MissingExtraError(f"Can't compress {path.name!r}. {error}") from error


def _write_csv(table: pd.DataFrame, path: Path) -> None:
    # Some spreadsheets split on these too, and would take what follows one for a formula.
    splits = any(re.search(r"[;\t\r]", str(name)) for names in table.columns for name in names)
    quoting = csv.QUOTE_NONNUMERIC if splits else csv.QUOTE_MINIMAL
    _write_text(
        table.rename(columns=lambda name: csv_text(str(name))).to_csv, path, quoting=quoting
    )


def _write_json(table: pd.DataFrame, path: Path) -> None:
    _write_text(table.to_json, path)
    numbers = table.select_dtypes("number")
    sizes = abs(numbers.to_numpy(np.float64, na_value=np.nan))
    # pandas writes ten decimals, and an exponent only below 1e-15.
    if (lost := (np.isinf(sizes) | (sizes >= 1e-15) & (sizes < 5e-11)).any(axis=0)).any():
        warn(
            f"{path.name!r} has 0 for very small values, or null for infinite ones, as in "
            f"{numbers.columns[lost][0]}. Write CSV to keep them."
        )


def _write_excel(table: pd.DataFrame, path: Path) -> None:
    import_extra("openpyxl", "excel")
    if len(table) > _EXCEL_ROWS or not 0 < table.shape[1] <= _EXCEL_COLUMNS:
        raise InputError(
            f"An Excel sheet can't hold {len(table):,} rows of {table.shape[1]:,} columns. "
            "Write CSV."
        )
    with path.open("wb") as file, pd.ExcelWriter(file, engine="openpyxl") as book:
        table.rename(columns=lambda name: printable(str(name))).to_excel(book)
        keep_as_text(book.sheets["Sheet1"])


_WRITERS = {".csv": _write_csv, ".json": _write_json, ".xlsx": _write_excel}
