"""From a file's cells to a table with headers, labels and typed columns."""

import os
from collections.abc import Collection, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, notify
from ..units import split_headers
from .cells import is_text, to_text
from .columns import Columns
from .delimited import read_delimited
from .labels import COUNTS_ROWS, to_index, why_label
from .layout import Grid, Reading
from .rows import LABEL_COLUMNS, left_out_notices, remarks, summaries
from .values import Decimal, Typed, typed
from .workbook import read_workbook

_OTHER_FORMATS = {".xls", ".xlsb", ".ods", ".numbers", ".parquet", ".json", ".gz", ".zip"}


def read_table(
    path: str | os.PathLike[str],
    *,
    label: str | bool | None = None,
    header_row: int | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    keep_rows: bool = False,
    errors: str | None = None,
) -> pd.DataFrame:
    """Read a table from text (commas, semicolons, tabs or blanks) or from an xlsx workbook.

    Rows that are not samples, such as notes, summaries and hidden rows, are left out with a
    warning that names them. A gap becomes NaN and a doubtful cell among numbers is kept as it is,
    so neither matters until its column is used. A file may hold up to 2 GB.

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
        ``"."`` or ``","``. By default it is found. Once it is given, the other marks thousands.
    sheet
        The name of a workbook's sheet. By default the first is read.
    encoding
        For text that is not in UTF-8, UTF-16 or Windows-1252. It is applied strictly.
    keep_rows
        Take every row below the header for a sample, unless it is blank.
    errors
        The name of a column whose cells are like ``1.67 ± 0.1``. Their errors become a further
        column, named like ``gap_error (eV)``.

    Returns
    -------
    DataFrame
        Indexed by the labels. ``attrs["label"]`` says which column they are and why,
        ``attrs["source"]`` names the file, and ``attrs["encoding"]`` how its text was decoded.
    """
    reading = Reading(header_row, decimal, sheet, encoding, keep_rows)
    table = open_table(path, reading, label=label, errors=[] if errors is None else [errors])
    if errors is not None and f"{table.name(errors, 'errors')}_error" not in table:
        raise InputError(f"{path}: no cell of column {errors!r} has an error, as in 1.67 ± 0.1.")
    return table.frame


def open_table(
    path: str | os.PathLike[str],
    reading: Reading | None = None,
    *,
    label: str | bool | None = None,
    needed: Collection[str] = (),
    errors: Collection[str] = (),
) -> Columns:
    """Like `read_table`, but keep the rows' places in the file.

    A column named in `needed` is never taken for the labels unless `label` says so.
    """
    file, reading = Path(path), reading or Reading()
    if reading.decimal not in (None, ".", ","):
        raise InputError(f"decimal must be '.' or ',', not {reading.decimal!r}.")
    if file.suffix.lower() in _OTHER_FORMATS:
        raise InputError(f"{file}: {file.suffix} files are not read. Save it as CSV or xlsx.")
    read = read_workbook if file.suffix.lower() in (".xlsx", ".xlsm") else read_delimited
    return to_table(str(file), read(file, reading), label, reading.keep_rows, needed, errors)


def to_table(
    source: str,
    grid: Grid,
    label: str | bool | None,
    keep_rows: bool,
    needed: Collection[str] = (),
    errors: Collection[str] = (),
) -> Columns:
    """Give a file's cells their names, labels and types, and warn of what was assumed."""
    body = _Body(source, grid)
    if not keep_rows:
        body.leave_out(remarks(source, body.columns))
        body.leave_out(body.summaries())
    header, reason = _choose_label(source, body.columns, label, needed, grid.decimal)
    index = None if header is None else to_index(header, body.columns[header])
    frame = pd.DataFrame(body.values(header, errors), index=index)
    choice = "No column labels the rows."
    if header is not None:
        choice = f"Column {header or 1!r} labels the rows, as {reason}."
    frame.attrs.update(source=source, label=choice, encoding=grid.encoding)
    for notice in [*grid.notices, *body.notices(), *_label_notices(frame.index, reason)]:
        notify(f"{source}: {notice}")
    return Columns(frame, lines=body.lines.to_numpy())


class _Body:
    """The cells below the heading by column, less the rows that have been left out."""

    def __init__(self, source: str, grid: Grid) -> None:
        self._source, self._grid = source, grid
        cells = _without_blank_rows(grid.cells)
        self.columns, self.lines = _name_columns(source, grid, cells), cells.index
        self._parts = dict(zip(self.columns, split_headers(list(self.columns)), strict=True))
        self._typed: dict[str, Typed] = {}
        self._left_out: dict[int, tuple[str, str]] = {}
        self.leave_out(grid.left_out)

    def leave_out(self, reasons: Mapping[int, str]) -> None:
        """Drop the rows with these numbers."""
        first: Any = next(iter(self.columns.values()), {})
        self._left_out |= {k: (to_text(first.get(k))[:30], why) for k, why in reasons.items()}
        if reasons:
            kept = ~self.lines.isin(list(reasons))
            self.columns = {header: column[kept] for header, column in self.columns.items()}
            self.lines, self._typed = self.lines[kept], {}
        if self.lines.empty:
            raise InputError(
                f"{self._source} has a header in row {self._grid.header_row}, but no data below it."
                + "".join(f" It {notice}" for notice in self.notices())
            )

    def summaries(self) -> dict[int, str]:
        numeric = {
            h: self._read(h).values for h, cells in self.columns.items() if not is_text(cells)
        }
        first = islice(self.columns.items(), LABEL_COLUMNS)
        found = summaries(numeric, [numeric.get(h, cells.to_numpy()) for h, cells in first])
        return {self.lines[row]: reason for row, reason in found.items()}

    def values(self, label: str | None, errors: Collection[str]) -> dict[str, np.ndarray]:
        """Each column but the labels under its final header, and the errors that are asked for."""
        data = {}
        for header in (header for header in self.columns if header != label):
            (name, unit), read = self._parts[header], self._read(header)
            data[f"{name} ({read.unit})" if read.unit else header or "unnamed_1"] = read.values
            if read.errors is not None and (name in errors or header in errors):
                unit = unit or read.unit
                data[f"{name}_error" + (f" ({unit})" if unit else "")] = read.errors
        return data

    def notices(self) -> list[str]:
        reasons = {
            f"{line} ({label})" if label else str(line): reason
            for line, (label, reason) in sorted(self._left_out.items())
        }
        notices = left_out_notices(reasons)
        hint = " To keep every row, say so (keep_rows, --keep-rows)."
        return [*notices[:-1], notices[-1] + hint] if notices else []

    def _read(self, header: str) -> Typed:
        if header not in self._typed:
            column = self.columns[header]
            self._typed[header] = typed(column, self._grid.decimal, *self._parts[header])
        return self._typed[header]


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
    if {"Ų", "ų"} & set(split_headers([header])[0][1] or ""):
        raise InputError(
            f"{source}: the unit in {header!r} looks like a garbled Å² or Å³. Write AA^2 or AA^3, "
            "or give the encoding cp1252 (encoding, --encoding)."
        )


def _choose_label(
    source: str,
    columns: dict[str, pd.Series],
    label: str | bool | None,
    needed: Collection[str],
    decimal: Decimal,
) -> tuple[str | None, str | None]:
    first = next(iter(columns))
    if label is True:
        return first, "you asked"
    if isinstance(label, str):
        return Columns(columns).header(label, source), "you asked"
    name = split_headers(list(columns))[0][0]
    if label is False or len(columns) == 1 or first in needed or name in needed:
        return None, None
    reason = why_label(first, columns[first], decimal)
    return first if reason else None, reason


def _label_notices(index: pd.Index, reason: str | None) -> tuple[str, ...]:
    if reason == COUNTS_ROWS:
        return (
            f"column {index.name!r} counts the rows, so it labels them and is no feature. "
            "To keep it, ask for no labels (label=False, --no-label).",
        )
    return ()
