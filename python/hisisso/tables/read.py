"""From a file's cells to a table with headers, labels and typed columns."""

import encodings
import os
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import InputError, notify
from ..units import split_header
from .cells import is_gap, looks_numeric, to_text, typed
from .columns import Columns
from .delimited import read_delimited
from .labels import COUNTS_ROWS, to_index, why_label
from .layout import Grid
from .workbook import read_workbook

_OTHER_FORMATS = {".xls", ".xlsb", ".ods", ".numbers", ".parquet", ".json", ".gz", ".zip"}
_SUMMARY_LABELS = {"total", "totals", "sum", "mean", "average"}


def read_table(
    path: str | os.PathLike[str],
    *,
    label: str | bool | None = None,
    header_row: int | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a table from text (commas, semicolons, tabs or blanks) or from an xlsx workbook.

    Only blank rows are dropped. Text above the header is skipped with a warning. A gap becomes
    NaN and a word among numbers is kept as it is, so neither matters until its column is used.
    A file may hold up to 2 GB.

    Parameters
    ----------
    path
        The file. Headers may carry units, as in ``a0 (AA)``.
    label
        The name of the column that labels the rows, True for the first, or False for none. By
        default the first column does if it holds text, if its header is empty or says so (ID,
        index, sample and the like), or if it counts the rows.
    header_row
        The header's row number, from 1. By default it is found.
    decimal
        ``"."`` or ``","``. By default it is found.
    sheet
        The name of a workbook's sheet. By default the first is read.
    encoding
        For text that is not in UTF-8, UTF-16 or Windows-1252.

    Returns
    -------
    DataFrame
        Indexed by the labels. ``attrs["label"]`` says which column they are and why, and
        ``attrs["source"]`` names the file.
    """
    return open_table(
        path, label=label, header_row=header_row, decimal=decimal, sheet=sheet, encoding=encoding
    ).frame


def open_table(
    path: str | os.PathLike[str],
    *,
    label: str | bool | None = None,
    needed: Collection[str] = (),
    header_row: int | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Columns:
    """Like `read_table`, but keep the rows' places in the file.

    A column named in `needed` is never taken for the labels unless `label` says so.
    """
    file = Path(path)
    if decimal not in (None, ".", ","):
        raise InputError(f"decimal must be '.' or ',', not {decimal!r}.")
    if encoding and not encodings.search_function(encoding.lower()):
        raise InputError(f"There is no encoding called {encoding!r}.")
    if file.suffix.lower() in _OTHER_FORMATS:
        raise InputError(f"{file}: {file.suffix} files are not read. Save it as CSV or xlsx.")
    if file.suffix.lower() in (".xlsx", ".xlsm"):
        grid = read_workbook(file, header_row, decimal, sheet)
    else:
        grid = read_delimited(file, header_row, decimal, encoding)
    return to_table(str(file), grid, label, needed)


def to_table(
    source: str, grid: Grid, label: str | bool | None, needed: Collection[str] = ()
) -> Columns:
    """Give a file's cells their names, labels and types, and warn of what was assumed."""
    cells = _without_blank_rows(grid.cells)
    if cells.empty:
        raise InputError(f"{source} has a header in row {grid.header_row}, but no data below it.")
    columns = _name_columns(source, grid, cells)
    header, reason = _choose_label(source, columns, label, needed, grid.decimal)
    index = None if header is None else to_index(header, columns.pop(header))
    data = {name or "unnamed_1": typed(column, grid.decimal) for name, column in columns.items()}
    frame = pd.DataFrame(data, index=index)
    choice = "No column labels the rows."
    if header is not None:
        choice = f"Column {header or 1!r} labels the rows, as {reason}."
    frame.attrs.update(source=source, label=choice)
    notices = _label_notices(frame.index, reason) + _units_row_notice(frame, cells.index[0])
    for notice in grid.notices + notices:
        notify(f"{source}: {notice}")
    return Columns(frame, lines=cells.index.to_numpy())


def _without_blank_rows(cells: pd.DataFrame) -> pd.DataFrame:
    blank = np.ones(len(cells), dtype=bool)
    for _, column in reversed(list(cells.items())):
        blank &= _is_empty(column, blank)
        if not blank.any():
            return cells
    return cells[~blank]


def _is_empty(column: pd.Series, among: np.ndarray) -> np.ndarray:
    empty: np.ndarray = column.isna().to_numpy(copy=True)
    if column.dtype.kind not in "iuf":
        unsure = among & ~empty
        empty[unsure] = [not str(cell).strip() for cell in column[unsure].tolist()]
    return empty


def _name_columns(source: str, grid: Grid, cells: pd.DataFrame) -> dict[str, pd.Series]:
    """The columns by header. Only the first may stay nameless; a nameless empty one is dropped."""
    columns: dict[str, pd.Series] = {}
    places: dict[str, int] = {}
    for place, (header, (_, column)) in enumerate(zip(grid.headers, cells.items(), strict=True), 1):
        if not header and not any(map(to_text, column.dropna())):
            continue
        _check_unit(source, header)
        name = header or (f"unnamed_{place}" if columns else "")
        if name in columns:
            raise InputError(
                f"{source}, row {grid.header_row}: columns {places[name]} and {place} are both "
                f"called {name!r}. Rename one of them."
            )
        columns[name], places[name] = column, place
    return columns


def _check_unit(source: str, header: str) -> None:
    # The Windows-1252 bytes of Å² and Å³ are also valid UTF-8, for two letters that no unit has.
    if {"Ų", "ų"} & set(split_header(header)[1] or ""):
        raise InputError(
            f"{source}: the unit in {header!r} looks like a garbled Å² or Å³. Write AA^2 or AA^3, "
            "or give the encoding cp1252 (encoding, --encoding)."
        )


def _choose_label(
    source: str,
    columns: dict[str, pd.Series],
    label: str | bool | None,
    needed: Collection[str],
    decimal: str,
) -> tuple[str | None, str | None]:
    first = next(iter(columns))
    if label is True:
        return first, "you asked"
    if isinstance(label, str):
        return Columns(columns).header(label, source), "you asked"
    if label is False or len(columns) == 1 or first in needed or split_header(first)[0] in needed:
        return None, None
    reason = why_label(first, columns[first], decimal)
    return first if reason else None, reason


def _units_row_notice(frame: pd.DataFrame, first_row: int) -> tuple[str, ...]:
    first, last = frame.iloc[[0, -1]].to_numpy(dtype=object).tolist()
    if any(map(looks_numeric, first)) or all(map(is_gap, first)):
        return ()
    notice = (
        f"row {first_row} has no numbers, but is read as a sample. If it holds units or names, "
        "move them into the header, as in 'a0 (AA)'."
    )
    return (notice,) if any(map(looks_numeric, last)) else ()


def _label_notices(index: pd.Index, reason: str | None) -> tuple[str, ...]:
    if reason == COUNTS_ROWS:
        return (
            f"column {index.name!r} counts the rows, so it labels them and is no feature. "
            "To keep it, ask for no labels (label=False, --no-label).",
        )
    if str(index[-1]).casefold().rstrip(":") in _SUMMARY_LABELS:
        return (
            f"the last row, {index[-1]!r}, is read as a sample. Delete it if it sums up others.",
        )
    return ()
