"""The cells of a text table, whether separated by tabs, semicolons, commas or blanks."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import pandas as pd

from ..errors import InputError
from . import layout
from .cells import find_decimal
from .layout import HEAD_ROWS, Grid, filled_width
from .text import read_lines

# The rarer a sign is inside cells, the earlier it is tried.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "blanks"}
_UNIT_AFTER_BLANK = re.compile(r"\S+(?: \((?:[^()]|\([^()]*\))*\)(?!\S))?")
# Older pandas drops digits unless told not to; newer pandas is exact and deprecates the option.
_PANDAS = tuple(map(int, pd.__version__.split(".")[:2]))
_EXACT_FLOATS = {"float_precision": "round_trip"} if _PANDAS < (3, 1) else {}


def read_delimited(
    path: Path, header_row: int | None, decimal: str | None, encoding: str | None
) -> Grid:
    """Split a text file into headers and cells. The first column is left as text."""
    lines = read_lines(path, encoding)
    try:
        return _split(path, lines, header_row, decimal)
    except (csv.Error, pd.errors.ParserError) as error:
        raise InputError(
            f"{path} cannot be split into cells. Is a quotation mark left open? ({error})"
        ) from error


def _split(path: Path, lines: list[str], header_row: int | None, decimal: str | None) -> Grid:
    top = lines[: (header_row or 0) + HEAD_ROWS]
    present = [sign for sign in _SEPARATORS if any(sign in line for line in top)] or [","]
    tried = dict.fromkeys([*present, " "])
    separator = max(tried, key=lambda sign: _agreement(top, sign, header_row))
    head = _head(top, separator)
    header = layout.require_header_row(path, head, header_row)
    records = _records(lines, separator)
    for _ in range(header + 1):
        next(records)
    start = records.line_num  # type: ignore[attr-defined]
    headers = layout.tidy_headers(head[header])
    width = filled_width(head[header])
    count = _check_widths(path, records, width, header + 2, separator)
    notices = layout.skipped_notice(head, header)
    if count < len(lines) - start:
        notices += ("some quoted cells run over several lines, which count as one row.",)
    decimal = decimal or find_decimal(chain.from_iterable(head[header + 1 :]), separator)
    cells = _parse(lines[start:], separator, width, decimal)
    cells.index += header + 2
    return Grid(headers[:width], header + 1, cells, decimal, notices)


def _records(lines: Sequence[str], separator: str) -> Iterator[list[str]]:
    spaced = (line.replace("\t", " ").strip() for line in lines) if separator == " " else lines
    return csv.reader(spaced, delimiter=separator, skipinitialspace=True)


def _head(lines: Sequence[str], separator: str) -> list[list[str]]:
    """The first rows. Between blanks, a header keeps its unit and loses its comment sign."""
    rows = list(_records(lines, separator))
    if separator != " ":
        return rows
    width = layout.usual_width(rows)
    for position, row in enumerate(rows[: layout.first_data_row(rows)]):
        joined = _UNIT_AFTER_BLANK.findall(" ".join(row).lstrip("# "))
        if len(row) > width == len(joined):
            rows[position] = joined
    return rows


def _agreement(lines: Sequence[str], separator: str, header_row: int | None) -> tuple[int, ...]:
    """How well a separator explains the rows: it frees numbers, and header and data line up."""
    try:
        rows = _head(lines, separator)
    except csv.Error:  # A long line without this separator exceeds the limit on a cell's length.
        return ()
    header = header_row - 1 if header_row else layout.find_header_row(rows)
    width = layout.usual_width(rows)
    if header is None or header >= len(rows):
        return False, False, False, width > 1
    named = filled_width(rows[header])
    numeric = layout.first_data_row(rows) is not None
    lined_up = named <= width <= len(rows[header]) + 1
    # Tabs that only align the columns leave rows of unequal length, and are blanks.
    even = separator not in "\t " or all(_fits(row, named) for row in rows[header:])
    return numeric and named > 1, lined_up, even, numeric or named > 1, -header


def _fits(row: Sequence[str], width: int) -> bool:
    used = filled_width(row)
    return not used or used <= width <= len(row)


def _check_widths(
    path: Path, records: Iterator[list[str]], width: int, first: int, separator: str
) -> int:
    """Count the rows, refusing one with too few or too many cells: its values would be shifted."""
    number = first - 1
    for number, row in enumerate(records, first):
        if len(row) != width and not _fits(row, width):
            cells = min(len(row), max(filled_width(row), width))
            raise InputError(
                f"{path}, row {number} has {cells} cells separated by "
                f"{_SEPARATORS[separator]}, but the header in row {first - 1} names {width} "
                "columns. Every column needs a name, and every row a cell for each."
            )
    return number - first + 1


def _parse(lines: Sequence[str], separator: str, width: int, decimal: str) -> pd.DataFrame:
    # The stand-in header fixes the width, whatever the first row of data looks like.
    text = "\n".join([separator.join(map(str, range(width))), *lines])
    return pd.read_csv(
        io.BytesIO(text.encode()),
        sep=r"\s+" if separator == " " else separator,
        usecols=range(width),
        index_col=False,
        dtype={"0": object},
        decimal=decimal,
        keep_default_na=False,
        na_values=[""],
        skip_blank_lines=False,
        skipinitialspace=True,
        low_memory=False,
        **_EXACT_FLOATS,
    )
