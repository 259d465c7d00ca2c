"""Writing a table that is safe to open in a spreadsheet."""

import io
import os
from pathlib import Path
from typing import Any

import pandas as pd

from .._files import write_atomically
from ..errors import InputError, require
from .cells import guard

_SHEET_ROWS = 2**20 - 1


def write_table(table: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write a table in full precision, replacing the file only once the new one is complete.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, which `read_table`
    takes off again.

    Parameters
    ----------
    table
        Its index is written as the first column, unless it is the default numbering.
    path
        Ending in ``.xlsx`` for a workbook, ``.tsv`` for tabs, and anything else for commas.
    """
    file = Path(path)
    if file.suffix.lower() == ".xlsx":
        write_atomically(file, _workbook(_safe(table), file))
        return
    text = to_csv(table, "\t" if file.suffix.lower() == ".tsv" else ",")
    # Excel takes a file without a byte-order mark for the local code page.
    write_atomically(file, text.encode("utf-8" if text.isascii() else "utf-8-sig"))


def to_csv(table: pd.DataFrame, separator: str = ",") -> str:
    """The text that `write_table` writes."""
    return str(_safe(table).to_csv(sep=separator, index=False, lineterminator="\n"))


def _safe(table: pd.DataFrame) -> pd.DataFrame:
    """The table with its labels as a column, and all of its text guarded."""
    if not isinstance(table.index, pd.RangeIndex) or table.index.name is not None:
        names = [name or "" for name in table.index.names]
        table = table.reset_index(names=names, allow_duplicates=True)
    columns = [_guarded(column.reset_index(drop=True)) for _, column in table.items()]
    return pd.concat(columns, axis=1).set_axis([guard(str(h)) for h in table.columns], axis=1)


def _guarded(column: pd.Series) -> pd.Series:
    def cell(value: Any) -> Any:
        is_number = not isinstance(value, str) and pd.api.types.is_number(value)
        return value if is_number else guard(str(value))

    return column if column.dtype.kind in "biuf" else column.map(cell, na_action="ignore")


def _workbook(table: pd.DataFrame, file: Path) -> bytes:
    refusal = require("openpyxl.utils.exceptions", "excel").IllegalCharacterError
    if len(table) > _SHEET_ROWS:
        raise InputError(f"{file}: a sheet holds {_SHEET_ROWS:,} rows at most. Write a .csv file.")
    data = io.BytesIO()
    try:
        with pd.ExcelWriter(data, engine="openpyxl") as writer:
            table.to_excel(writer, index=False)
            _keep_all_digits(writer.book.active)
    except refusal as error:
        raise InputError(
            f"{file}: a sheet cannot hold control characters. Write a .csv."
        ) from error
    return data.getvalue()


def _keep_all_digits(sheet: Any) -> None:
    """openpyxl writes a float with 16 digits, where some need 17, but text as it is."""
    for row in sheet.iter_rows():
        for cell in row:
            if isinstance(cell.value, float):
                cell.value = repr(float(cell.value))
                cell.data_type = "n"
