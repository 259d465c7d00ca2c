"""Where the header and the data lie among the first rows of a file."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import pandas as pd

from ..errors import InputError
from .cells import is_bare_number, looks_numeric
from .values import Decimal

HEAD_ROWS = 100
_COLUMNS_LOOKED_AT = 50
# Under a wrong separator, a wide table's whole line is one cell, which is not worth reading.
_LONGEST_NUMBER = 400

Head = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Reading:
    """The user's say in how a file is read; `read_table` describes each field."""

    header_row: int | None = None
    decimal: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    keep_rows: bool = False


@dataclass(frozen=True)
class Grid:
    """A file's cells before their meaning is settled. Rows are numbered from 1, as in the file."""

    headers: list[str]
    header_row: int
    cells: pd.DataFrame
    decimal: Decimal = field(default_factory=Decimal)
    notices: tuple[str, ...] = ()
    left_out: Mapping[int, str] = field(default_factory=dict)
    encoding: str | None = None


def filled_width(row: Sequence[str]) -> int:
    """The number of cells up to the last that holds something."""
    return next((i for i in range(len(row), 0, -1) if row[i - 1].strip()), 0)


def usual_width(rows: Head) -> int:
    """The commonest number of cells among rows with numbers, or else among all that are filled."""
    filled = [row for row in reversed(rows) if filled_width(row)]
    widths = Counter(map(len, [row for row in filled if any(_numeric(row))] or filled))
    return max(widths, key=widths.__getitem__, default=0)


def first_data_row(rows: Head) -> int | None:
    """The position of the first row that holds about as many numbers as those below."""
    counts = [sum(_numeric(row)) for row in rows]
    if not any(counts):
        return None
    usual, width = median(count for count in counts if count), usual_width(rows)
    for position, (row, count) in enumerate(zip(rows, counts, strict=True)):
        if 2 * count > usual and 2 * len(row) > width and not _is_remark(row):
            return position
    return None


def find_header_row(rows: Head) -> int | None:
    """The position of the header: the fullest row of the block just above the numbers.

    Of equally full rows the first wins, so a row of data is never taken for the header and lost.
    """
    end, width = first_data_row(rows), usual_width(rows)
    above = [i for i, row in enumerate(rows[:end]) if filled_width(row)]
    if end is None or not above:
        return above[0] if above else None
    block = [row for rank, row in enumerate(above) if above[-1] - row == len(above) - 1 - rank]
    block = [i for i in block if i == block[-1] or not _is_remark(rows[i])]

    def fullness(position: int) -> tuple[bool, int]:
        row = rows[position]
        return filled_width(row) <= width, sum(bool(cell.strip()) for cell in row[1:])

    return max(block, key=fullness)


def require_header_row(path: Path, rows: Head, header_row: int | None) -> int:
    """The position of the header, given by its row number or else found."""
    header = header_row - 1 if header_row else find_header_row(rows)
    if not any(map(filled_width, rows)):
        raise InputError(f"{path} is empty.")
    if header is None:
        raise InputError(
            f"{path} has no row of column names above its numbers. Add one, or if the names are "
            "themselves numbers, give the header's row (header_row, --header-row)."
        )
    if not 0 <= header < len(rows) or not filled_width(rows[header]):
        raise InputError(f"{path} has no header in row {header_row}: that row is empty.")
    return header


def _numeric(row: Sequence[str]) -> Iterator[bool]:
    sample = row[:: 1 + len(row) // _COLUMNS_LOOKED_AT]
    return (len(cell) <= _LONGEST_NUMBER and _is_figure(cell) for cell in sample)


def _is_figure(cell: str) -> bool:
    """A number in any notation, but without a unit: 300 K may be a column's name."""
    return is_bare_number(cell) or (not any(map(str.isalpha, cell)) and looks_numeric(cell))


def _is_remark(row: Sequence[str]) -> bool:
    return row[0].startswith("# ")
