"""The cells of one sheet of an Excel workbook."""

import io
import re
import zipfile
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import iterparse

import pandas as pd

from ..errors import InputError, require, suggest
from ..units import split_headers
from .cells import Unread, looks_numeric, to_text
from .headings import read_heading
from .layout import HEAD_ROWS, Grid, Reading
from .numerals import find_decimal
from .text import check_size
from .values import Decimal

MAX_CELLS = 50_000_000
_HIDDEN_OR_FORMULA = re.compile(rb"hidden=|<(\w+:)?f[ >/]")
_NO_VALUE = Unread(
    "a formula",
    "holds a formula whose value was never saved. Open the workbook in a spreadsheet, let it "
    "calculate, and save it again.",
)


@dataclass(frozen=True)
class _Sheet:
    """Its values; from 0, the places shown as percentages; from 1, the hidden rows."""

    rows: list[list[Any]]
    percentages: list[tuple[int, int]]
    hidden: list[int]
    notices: tuple[str, ...]


def read_workbook(path: Path, reading: Reading) -> Grid:
    """Read the values, not the formulas, of the named sheet or else the first."""
    sheet = _open_sheet(path, reading.sheet)
    rows, width = sheet.rows, max(map(len, sheet.rows), default=0)
    if len(rows) * width > MAX_CELLS:
        raise InputError(
            f"{path}: the sheet spans {len(rows):,} rows and {width:,} columns, and the limit is "
            f"{MAX_CELLS:,} cells. Delete any stray cell far from the table, or save it as CSV."
        )
    padded = [row + [None] * (width - len(row)) for row in rows]
    top = padded[: (reading.header_row or 0) + HEAD_ROWS]
    head = [["0" if cell is _NO_VALUE else to_text(cell) for cell in row] for row in top]
    heading = read_heading(path, head, reading.header_row, reading.keep_rows)
    headers = heading.headers + [""] * (width - len(heading.headers))
    units = [unit or "" for _, unit in split_headers(headers)]
    for row, column in sheet.percentages:
        if "%" in units[column]:  # The sheet shows 12%, and holds 0.12.
            padded[row][column] = float(f"{padded[row][column] * 100:.15g}")
    cells = pd.DataFrame(padded, index=range(1, len(rows) + 1), dtype=object).iloc[heading.end :]
    texts = (cell for cell in chain.from_iterable(top[heading.end :]) if isinstance(cell, str))
    decimal = Decimal(reading.decimal or find_decimal(texts) or ".", bool(reading.decimal))
    hidden = [] if reading.keep_rows else cells.index.intersection(sheet.hidden)
    notices, left_out = sheet.notices + heading.notices, dict.fromkeys(hidden, "hidden")
    return Grid(headers, heading.row + 1, cells, decimal, notices, left_out)


def _open_sheet(path: Path, name: str | None) -> _Sheet:
    openpyxl = require("openpyxl", "excel")
    check_size(path, path.stat().st_size)
    data = io.BytesIO(path.read_bytes())
    try:
        archive = zipfile.ZipFile(data)
        check_size(path, sum(member.file_size for member in archive.infolist()))
        book = openpyxl.load_workbook(data, read_only=True, data_only=True)
        page, notices = _choose(path, book.worksheets, name)
        rows, percentages = _values(page)
        # Read-only sheets tell neither which rows are hidden nor which cells are formulas.
        hidden, formulas = _markup(archive.read(page._worksheet_path))
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise.
        raise InputError(f"{path} is damaged, or is not an xlsx workbook ({error}).") from error
    for row, column in map(openpyxl.utils.coordinate_to_tuple, formulas):
        rows[row - 1][column - 1] = _NO_VALUE
    shown = [(row, column) for row, column in percentages if rows[row][column] is not _NO_VALUE]
    return _Sheet(rows, shown, hidden, notices)


def _choose(path: Path, pages: list[Any], name: str | None) -> tuple[Any, tuple[str, ...]]:
    """The named sheet, or else the first that is visible, unless the numbers are on another."""
    sheets = {page.title: page for page in pages}
    for page in pages:
        page.reset_dimensions()  # Some programs understate them, which would cut rows off.
    if name is not None and name not in sheets:
        raise InputError(f"{path} has no sheet {name!r}.{suggest(name, sheets)}")
    if name is not None or len(pages) == 1:
        return sheets[name or pages[0].title], ()
    first = min(pages, key=lambda page: page.sheet_state != "visible")
    if not _has_table(first) and (others := [page.title for page in pages if _has_table(page)]):
        raise InputError(
            f"{path}: the first sheet, {first.title!r}, holds no table of numbers. Name the one to "
            f"read (sheet, --sheet): {' or '.join(map(repr, others))}."
        )
    return first, (
        f"read the first of the sheets {list(sheets)}; name another with sheet or --sheet.",
    )


def _has_table(page: Any) -> bool:
    rows = islice(page.iter_rows(values_only=True), HEAD_ROWS)
    return sum(any(map(looks_numeric, row)) for row in rows) > 1


def _values(page: Any) -> tuple[list[list[Any]], list[tuple[int, int]]]:
    rows, percentages = [], []
    for place, cells in enumerate(page.iter_rows()):
        rows.append([cell.value for cell in cells])
        percentages += [
            (place, column)
            for column, cell in enumerate(cells)
            if type(cell.value) in (int, float) and cell.has_style and _is_percentage(cell)
        ]
    return rows, percentages


def _is_percentage(cell: Any) -> bool:
    return "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format)


def _markup(xml: bytes) -> tuple[list[int], list[str]]:
    """The numbers of the hidden rows, and the addresses of the formulas that have no value."""
    hidden, results, line = [], {}, 0
    for _, element in iterparse(io.BytesIO(xml)) if _HIDDEN_OR_FORMULA.search(xml) else ():
        if element.tag.endswith("}row"):
            line = int(element.get("r", line + 1))
            hidden += [line] * (element.get("hidden") in ("1", "true"))
            for cell in element.iterfind("{*}c[@r]"):
                if cell.find("{*}f") is not None and cell.get("t") != "str":
                    results[cell.attrib["r"]] = cell.findtext("{*}v")
            element.clear()
    # Some libraries save a zero for every formula.
    stand_ins = len(results) > 1 and set(results.values()) == {"0"}
    return hidden, [address for address, value in results.items() if not value or stand_ins]
