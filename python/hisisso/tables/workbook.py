"""The cells of one sheet of an Excel workbook."""

import io
import zipfile
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from ..errors import InputError, require, suggest
from . import layout
from .cells import find_decimal, to_text
from .layout import HEAD_ROWS, Grid
from .text import check_size

MAX_CELLS = 50_000_000


def read_workbook(
    path: Path, header_row: int | None, decimal: str | None, sheet: str | None
) -> Grid:
    """Read the values, not the formulas, of the named sheet or else the first."""
    rows, notices = _sheet_rows(path, sheet)
    width = max(map(len, rows), default=0)
    if len(rows) * width > MAX_CELLS:
        raise InputError(
            f"{path}: the sheet spans {len(rows):,} rows and {width:,} columns, and the limit is "
            f"{MAX_CELLS:,} cells. Delete any stray cell far from the table, or save it as CSV."
        )
    padded = [row + [None] * (width - len(row)) for row in rows]
    cells = pd.DataFrame(padded, index=range(1, len(rows) + 1), dtype=object)
    top = cells.iloc[: (header_row or 0) + HEAD_ROWS].to_numpy().tolist()
    head = [[to_text(cell) for cell in row] for row in top]
    header = layout.require_header_row(path, head, header_row)
    texts = (cell for cell in chain.from_iterable(top[header + 1 :]) if isinstance(cell, str))
    return Grid(
        layout.tidy_headers(head[header]),
        header + 1,
        cells.iloc[header + 1 :],
        decimal or find_decimal(texts, None),
        notices + layout.skipped_notice(head, header),
    )


def _sheet_rows(path: Path, sheet: str | None) -> tuple[list[Any], tuple[str, ...]]:
    openpyxl = require("openpyxl", "excel")
    check_size(path, path.stat().st_size)
    data = io.BytesIO(path.read_bytes())
    try:
        check_size(path, sum(member.file_size for member in zipfile.ZipFile(data).infolist()))
        book = openpyxl.load_workbook(data, read_only=True, data_only=True)
        sheets = {page.title: page for page in book.worksheets}
        name = next(iter(sheets)) if sheet is None else sheet
        if name not in sheets:
            raise InputError(f"{path} has no sheet {name!r}.{suggest(name, sheets)}")
        sheets[name].reset_dimensions()  # Some programs understate them, which would cut rows off.
        rows = [list(row) for row in sheets[name].iter_rows(values_only=True)]
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise.
        raise InputError(f"{path} is damaged, or is not an xlsx workbook ({error}).") from error
    notice = f"read the first of the sheets {list(sheets)}; name another with sheet or --sheet."
    return rows, (notice,) if sheet is None and len(sheets) > 1 else ()
