"""The cells of a text table, whether separated by tabs, semicolons, commas or blanks."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice, repeat, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..errors import InputError
from . import layout
from .cells import looks_numeric
from .headings import Heading, are_units, read_heading
from .layout import HEAD_ROWS, Grid, Head, Reading, filled_width
from .numerals import find_decimal, is_ambiguous, numeral
from .rows import why_no_sample
from .text import decode_lines
from .values import Decimal

# The rarer a sign is inside cells, the earlier it is tried.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "blanks"}
_UNIT_AFTER_BLANK = re.compile(r"\S+(?: (?:\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\])(?!\S))?")
# Older pandas drops digits unless told not to; newer pandas is exact and deprecates the option.
_PANDAS = tuple(map(int, pd.__version__.split(".")[:2]))
_EXACT_FLOATS = {"float_precision": "round_trip"} if _PANDAS < (3, 1) else {}


def read_delimited(path: Path, reading: Reading) -> Grid:
    """Split a text file into headers and cells. The first column is left as text."""
    lines, encoding = decode_lines(path, reading.encoding)
    try:
        return replace(_split(path, lines, reading), encoding=encoding)
    except (csv.Error, pd.errors.ParserError) as error:
        raise InputError(
            f"{path} cannot be split into cells. Is a quotation mark left open? ({error})"
        ) from error


def _split(path: Path, lines: list[str], reading: Reading) -> Grid:
    top = lines[: (reading.header_row or 0) + HEAD_ROWS]
    present = [sign for sign in _SEPARATORS if any(sign in line for line in top)] or [","]
    tried = dict.fromkeys([*present, " "])
    separator = max(tried, key=lambda sign: _agreement(top, sign, reading.header_row))
    head = _head(top, separator)
    heading = read_heading(path, head, reading.header_row, reading.keep_rows)
    records = _records(top, separator)
    list(islice(records, heading.end))
    body, width = lines[records.line_num :], filled_width(heading.headers) or 1
    count, left_out = _set_misfits_aside(path, body, separator, heading, reading.keep_rows)
    notices = heading.notices
    if count < len(body):
        notices += ("some quoted cells run over several lines, which count as one row.",)
    mark = reading.decimal or _decimal_mark(head[heading.end :], body, separator)
    cells = _parse(body, separator, width, mark)
    cells.index += heading.end + 1
    decimal = Decimal(mark, bool(reading.decimal))
    return Grid(heading.headers[:width], heading.row + 1, cells, decimal, notices, left_out)


def _decimal_mark(head: Head, body: list[str], separator: str) -> str | None:
    """None if cells such as 1.480 may hold thousands, and no other cell settles the matter."""
    if mark := find_decimal(chain.from_iterable(head)):
        return mark
    digits = [
        [each.digits for each in map(numeral, c) if each] for c in zip_longest(*head, fillvalue="")
    ]
    doubtful = [column for column in digits if any(map(is_ambiguous, column))]
    if not doubtful:
        return "."
    if mark := find_decimal(chain.from_iterable(_records(body, separator))):
        return mark
    beside_whole = any(cell.isdigit() for column in doubtful for cell in column)
    return None if separator == ";" or (beside_whole and separator != ",") else "."


def _records(lines: Sequence[str], separator: str) -> Any:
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
        elif len(joined) == width - 1 and position and are_units(joined):
            rows[position] = ["", *joined]  # The labels have no unit.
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
    numeric = layout.first_data_row(rows) is not None or any(
        any(map(looks_numeric, row)) for row in rows[header + 1 :][:3]
    )
    lined_up = named <= width <= len(rows[header]) + 1
    # Tabs that only align the columns leave rows of unequal length, and are blanks.
    even = separator not in "\t " or all(
        _fits(row, named) or why_no_sample(row) for row in rows[header:]
    )
    return numeric and named > 1, lined_up, even, numeric or named > 1, -header


def _fits(row: Sequence[str], width: int) -> bool:
    used = filled_width(row)
    return not used or used <= width <= len(row)


class _Misfit(NamedTuple):
    """A row's position among the rows, that of its last line among the lines, and its cells."""

    place: int
    line: int
    cells: list[str]


def _misfits(body: list[str], separator: str, width: int) -> tuple[int, list[_Misfit]]:
    """The number of rows, and those that have another number of cells than `width`."""
    text = "".join(body)
    if '"' in text or (separator == " " and not text.isascii()):
        records, count, found = _records(body, separator), 0, []
        for count, row in enumerate(records, 1):
            if len(row) != width:
                found.append(_Misfit(count - 1, records.line_num - 1, row))
        return count, found
    # Without quotation marks counting is enough, and is many times faster.
    if separator == " ":
        widths = np.fromiter(map(len, map(str.split, body)), np.intp)
    else:
        widths = np.fromiter(map(str.count, body, repeat(separator)), np.intp) + 1
    odd = np.flatnonzero(widths != width).tolist()
    return len(body), list(map(_Misfit, odd, odd, _records([body[k] for k in odd], separator)))


def _set_misfits_aside(
    path: Path, body: list[str], separator: str, heading: Heading, keep_rows: bool
) -> tuple[int, dict[int, str]]:
    """Count the rows, and blank those with too few or too many cells, giving the reasons.

    A sample among them is refused, since its values would be shifted.
    """
    width, left_out = filled_width(heading.headers), {}
    count, misfits = _misfits(body, separator, width)
    for place, line, row in (each for each in misfits if not _fits(each.cells, width)):
        one_line = body[line].count('"') % 2 == 0
        if keep_rows or not one_line or not (reason := why_no_sample(row)):
            raise InputError(
                f"{path}, row {heading.end + place + 1} has "
                f"{min(len(row), max(filled_width(row), width))} cells separated by "
                f"{_SEPARATORS[separator]}, but the header in row {heading.row + 1} names {width} "
                "columns. Every column needs a name, and every row a cell for each."
            )
        body[line], left_out[heading.end + place + 1] = "", reason
    return count, left_out


def _parse(lines: Sequence[str], separator: str, width: int, decimal: str | None) -> pd.DataFrame:
    # The stand-in header fixes the width, whatever the first row of data looks like.
    text = "\n".join([separator.join(map(str, range(width))), *lines])
    return pd.read_csv(
        io.BytesIO(text.encode()),
        sep=r"\s+" if separator == " " else separator,
        usecols=range(width),
        index_col=False,
        dtype={"0": object} if decimal else object,
        decimal=decimal or ".",
        keep_default_na=False,
        na_values=[""],
        skip_blank_lines=False,
        skipinitialspace=True,
        low_memory=False,
        **_EXACT_FLOATS,
    )
