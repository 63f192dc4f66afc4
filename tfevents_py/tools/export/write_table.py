"""Write a table as CSV, JSON, Parquet or Excel."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from tfevents_py.core.arrays import Array
from tfevents_py.core.storage import Location
from tfevents_py.core.storage.staging import staged
from tfevents_py.core.storage.targets import check_targets, checked_suffix
from tfevents_py.errors import InputError, import_extra
from tfevents_py.tools.export.spelling import (
    Missing,
    column_cells,
    csv_text,
    json_value,
    printable,
    spelt,
)

_BLOCK = 1 << 16  # cells at a time
_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_TEXT = 1_048_576, 16_384, 32_767
Headings = Sequence[Sequence[str]] | None  # lines above a table, in place of its columns' names
_NEEDS = {".parquet": ("pyarrow.parquet", "parquet"), ".xlsx": ("openpyxl", "excel")}


def write_table(frame: pd.DataFrame, path: Location, *, overwrite: bool = False) -> None:
    """Write a table to a file, which appears complete or not at all.

    Numbers keep every digit, a NaN stays distinct from an empty cell, and no text becomes a
    spreadsheet formula.

    Args:
        frame: Any of this package's tables of numbers and text.
        path: Ending in .csv, .json, .jsonl, .parquet or .xlsx.
        overwrite: Replace an existing file.

    >>> log_event(loss=0.1)
    >>> write_table(read_scalars("logs").drop(columns="wall_time"), "scalars.csv")
    >>> print(open("scalars.csv").read(), end="")
    run,tag,step,value
    .,loss,0,0.1
    """
    write = table_writer(path, overwrite=overwrite)
    with staged([path], overwrite=overwrite) as (draft,):
        write(frame, draft)


def table_writer(
    path: Location, *, overwrite: bool, inputs: Iterable[Location] = ()
) -> Callable[[pd.DataFrame, Path], None]:
    """Return the function that writes this file, or say at once why none can."""
    check_targets([path], overwrite=overwrite, inputs=inputs)
    suffix = checked_suffix(path, WRITERS)
    if suffix in _NEEDS:
        import_extra(*_NEEDS[suffix])
    return WRITERS[suffix]


def csv_blocks(frame: pd.DataFrame, headings: Headings = None) -> Iterator[str]:
    """Yield a table as CSV, many lines at a time."""
    for names in [frame.columns] if headings is None else headings:
        yield ",".join(_csv_field(str(name)) for name in names) + "\n"
    for columns in _spelt_blocks(frame, lambda x: _csv_field(x, guard=isinstance(x, str))):
        yield "\n".join(map(",".join, zip(*columns, strict=True))) + "\n"


def jsonl_blocks(frame: pd.DataFrame) -> Iterator[str]:
    """Yield a table as JSON Lines, many at a time. An empty cell has no key."""
    keys = [f"{json.dumps(str(name))}:" for name in frame.columns]
    for columns in _spelt_blocks(
        frame, lambda x: "" if x is Missing else json.dumps(json_value(x))
    ):
        pairs = ([x and key + x for x in cells] for key, cells in zip(keys, columns, strict=True))
        yield "".join([f"{{{','.join(filter(None, row))}}}\n" for row in zip(*pairs, strict=True)])


def json_blocks(frame: pd.DataFrame) -> Iterator[str]:
    """Yield a table as one JSON array."""
    yield "["
    for number, block in enumerate(jsonl_blocks(frame)):
        yield ("," if number else "") + "\n" + block[:-1].replace("\n", ",\n")
    yield "\n]\n"


TEXT_FORMATS: dict[str, Callable[[pd.DataFrame], Iterator[str]]] = {
    "csv": csv_blocks,
    "json": json_blocks,
    "jsonl": jsonl_blocks,
}


def _spelt_blocks(frame: pd.DataFrame, spell: Callable[[Any], str]) -> Iterator[list[list[str]]]:
    """Yield blocks of rows, as columns of text. Python spells plain numbers as both formats do."""
    remembering = lru_cache(maxsize=1 << 16, typed=True)(spell)
    size = max(_BLOCK // max(frame.shape[1], 1), 1024)
    for start in range(0, len(frame), size):
        columns = []
        for _, column in frame.iloc[start : start + size].items():
            if column.dtype.kind in "iuf":
                plain = column.to_numpy(getattr(column.dtype, "numpy_dtype", None), na_value=0)
                texts = _spelt_numbers(plain)
                gaps = column.isna().to_numpy()
                for row in np.flatnonzero(gaps | ~np.isfinite(plain)).tolist():
                    gap = np.nan if column.dtype == float else Missing
                    texts[row] = remembering(gap if gaps[row] else plain.item(row))
            elif isinstance(column.dtype, pd.CategoricalDtype) and not column.hasnans:
                codes, names = pd.factorize(column)
                texts = np.array(list(map(remembering, names.tolist())), object)[codes].tolist()
            else:
                texts = list(
                    map(spell if column.dtype == object else remembering, column_cells(column))
                )
            columns.append(texts)
        yield columns


def _spelt_numbers(numbers: Array) -> list[str]:
    """Spell finite numbers as `repr` does, many times as fast."""
    texts = msgspec.json.encode(numbers.tolist())[1:-1].decode().split(",")
    if numbers.dtype.kind == "f":  # Only where Python gives an exponent do the two differ.
        size = np.abs(numbers, dtype=float)
        rows = np.flatnonzero((size < 1e-4) & (size != 0) | (size >= 1e16))
        for row, x in zip(rows.tolist(), numbers[rows].tolist(), strict=True):
            texts[row] = repr(x)
    return texts


def _csv_field(x: Any, *, guard: bool = True) -> str:
    text = csv_text(x) if guard else spelt(x)
    # Semicolons and tabs too, since some spreadsheets split on them.
    return '"' + text.replace('"', '""') + '"' if re.search(r'[,;"\t\r\n]', text) else text


def _write_text(form: str, frame: pd.DataFrame, path: Path) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        file.writelines(TEXT_FORMATS[form](frame))


def _write_parquet(frame: pd.DataFrame, path: Path) -> None:
    import pyarrow
    import pyarrow.parquet

    def encodable(text: str) -> str:
        return text.encode(errors="backslashreplace").decode()

    def arrow(column: pd.Series[Any]) -> Any:
        if isinstance(column.dtype, pd.CategoricalDtype):
            names = arrow(column.cat.categories.to_series())
            codes = column.cat.codes.to_numpy()
            return pyarrow.DictionaryArray.from_arrays(codes, names, mask=codes < 0)
        if column.dtype == object:
            # A Parquet column has one type, so a mixed one is spelt as text.
            cells = [None if x is Missing else encodable(spelt(x)) for x in column_cells(column)]
            return pyarrow.array(cells, pyarrow.string())
        # By default pyarrow would turn a logged NaN into a null.
        return pyarrow.array(column.to_numpy() if column.dtype == float else column)

    columns = {encodable(str(name)): arrow(x) for name, x in frame.items()}
    pyarrow.parquet.write_table(pyarrow.table(columns), path)


def write_excel(
    frame: pd.DataFrame, path: Path, headings: Headings = None, title: str = "table"
) -> None:
    openpyxl = import_extra(*_NEEDS[".xlsx"])
    from openpyxl.cell import WriteOnlyCell

    headings = headings or [list(frame.columns)]
    if len(frame) + len(headings) > _EXCEL_ROWS or frame.shape[1] > _EXCEL_COLUMNS:
        raise InputError(
            f"An Excel sheet can't hold {len(frame):,} rows of {frame.shape[1]:,} columns. "
            "Choose fewer runs, tags or steps, or write CSV or Parquet."
        )
    sheet = (book := openpyxl.Workbook(write_only=True)).create_sheet(title)

    def cell(x: Any) -> Any:
        if x is Missing:
            return None
        if isinstance(x, int) and abs(x) < 10**15:  # Excel keeps 15 digits.
            return x
        text = "\n".join(map(printable, spelt(x).split("\n")))
        if len(text) > _EXCEL_TEXT:
            raise InputError(f"An Excel cell can't hold {text[:20]!r}... Write CSV or Parquet.")
        # Typed here: openpyxl would round a float, and take "=" for the start of a formula.
        made = WriteOnlyCell(sheet, text)
        made.data_type = "n" if isinstance(json_value(x), float) else "s"
        return made

    sheet.freeze_panes = f"A{len(headings) + 1}"
    for names in headings:
        sheet.append([cell(str(name) or Missing) for name in names])
    try:
        for row in zip(*(column_cells(column) for _, column in frame.items()), strict=True):
            sheet.append(list(map(cell, row)))
    finally:
        book.save(path)  # Only saving ends a sheet cleanly.


WRITERS: dict[str, Callable[[pd.DataFrame, Path], None]] = {
    **{f".{form}": partial(_write_text, form) for form in TEXT_FORMATS},
    ".parquet": _write_parquet,
    ".xlsx": write_excel,
}
