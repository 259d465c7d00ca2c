"""The columns' headers, from a row of names and any rows of groups or units around it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from ..errors import InputError
from ..units import split_headers
from ..units.headers import parsed
from ..units.scales import is_known
from .cells import is_bare_number, is_gap, looks_numeric, to_text
from .layout import Head, filled_width, require_header_row

_WIDE_BRACKETS = str.maketrans({"（": " (", "）": ")"})
_BRACKETED = re.compile(r"\((.*)\)|\[(.*)\]")
_NAME_AND_UNIT = re.compile(r"\w+ ?\(.*\)")
_SAYS_UNITS = re.compile(r"\W*units?\W*", re.IGNORECASE)
_MOST_ROWS = 4
_ROWS_LOOKED_AT = 20


@dataclass(frozen=True)
class Heading:
    """The headers, the positions of the row of names and of the first row after the heading."""

    headers: list[str]
    row: int
    end: int
    notices: tuple[str, ...]


def read_heading(path: Path, rows: Head, header_row: int | None, verbatim: bool) -> Heading:
    """Find the heading among a file's first rows. A `verbatim` one is a single row."""
    first = require_header_row(path, rows, header_row)
    width = max(map(filled_width, rows[first : first + 1 + _ROWS_LOOKED_AT]))
    tidy = {k: _padded(rows[k], width) for k in range(first, min(first + _MOST_ROWS, len(rows)))}
    below = {} if verbatim else _rows_below(tidy, rows[first + 1 :][:_ROWS_LOOKED_AT])
    units = next((k for k, is_units in below.items() if is_units), None)
    named = [first, *(k for k in below if header_row is None and (units is None or k < units))]
    row = max(named, key=lambda k: (_count_units(tidy[k]), k)) if below else first
    names, said = (
        tidy[row],
        {k: "is a further header row, and is skipped" for k in below if k > row},
    )
    if row and not verbatim and header_row is None:
        names = _completed(names, _padded(rows[row - 1], width))
        said |= {row - 1: "completes the names below it"} if names != tidy[row] else {}
    if units is not None:
        names = _with_units(f"{path}, row {units + 1}", names, tidy[units])
        said[units] = "gives the units"
    if skipped := sum(bool(filled_width(rows[k])) for k in range(row) if k not in said):
        said[row] = f"is the header; skipped {skipped} row(s) of text above it"
    notices = tuple(f"row {k + 1} {said[k]}." for k in sorted(said))
    return Heading(names, row, max([first, *below]) + 1, notices)


def tidy_headers(row: Sequence[str]) -> list[str]:
    """Headers without padding, line breaks or the comment sign before the first."""
    headers = [" ".join(to_text(cell).translate(_WIDE_BRACKETS).split()) for cell in row]
    return [re.sub(r"^#+ ?", "", headers[0]), *headers[1:]]


def are_names(cells: Sequence[str]) -> bool:
    """Whether the cells above or among columns of numbers read as those columns' names."""
    words = not any(is_gap(cell) or looks_numeric(cell) for cell in cells)
    return words and len(set(cells)) > 1


def are_units(cells: Sequence[str], announced: bool = False) -> bool:
    """Whether those cells read as units. `announced` ones need not be known."""
    filled = [cell for cell in cells if not is_gap(cell) and cell != "1"]
    if not filled or any(is_bare_number(cell) or _NAME_AND_UNIT.fullmatch(cell) for cell in filled):
        return False
    units = [parsed(_bare(cell)) for cell in filled]
    known = [cell for cell, unit in zip(filled, units, strict=True) if unit and is_known(unit)]
    unmistakable = any(not re.fullmatch("[A-Za-z]", cell) for cell in known)
    bracketed = all(map(_BRACKETED.fullmatch, filled))
    return announced or bracketed or len(known) == len(filled) or unmistakable


def _padded(row: Sequence[str], width: int) -> list[str]:
    return tidy_headers([*row, *[""] * width][: max(width, 1)])


def _rows_below(tidy: dict[int, list[str]], data: Head) -> dict[int, bool]:
    """The rows under the first that belong to the heading, and whether each holds units."""
    first, *later = tidy
    columns = range(len(tidy[first]))
    numeric = [c for c in columns if any(looks_numeric(r[c]) for r in data if c < len(r))]
    names = tidy[first]
    complete = all(names) and len(set(names)) == len(names) and not _count_units(names)
    found: dict[int, bool] = {}
    for k in later:
        cells = [tidy[k][c] for c in numeric]
        dashes = "-" in cells and set(tidy[k]) <= {"", "-"}
        # Under a complete row of names, words without a label are their units.
        expected = complete and not found and not tidy[k][0] and all(map(parsed, cells))
        if dashes or are_units(cells, expected or bool(_SAYS_UNITS.fullmatch(tidy[k][0]))):
            found[k] = True
        elif are_names(cells):
            found[k] = False
        elif any(tidy[k]):
            break
    return found


def _count_units(headers: list[str]) -> int:
    return sum(unit is not None for _, unit in split_headers(headers))


def _completed(names: list[str], above: list[str]) -> list[str]:
    """Names with what a row of merged cells above them says: an absent name, or a group."""
    if sum(map(bool, above)) < 2:
        return names
    _, *groups = accumulate(above, lambda before, own: own or before, initial="")
    counts = Counter(names)
    return [
        (_joined(group, name) if counts[name] > 1 else name) if name else own
        for name, own, group in zip(names, above, groups, strict=True)
    ]


def _joined(group: str, name: str) -> str:
    ((stem, unit),) = split_headers([group])
    return f"{stem} {name}".strip() + (f" ({unit})" if unit else "")


def _with_units(place: str, headers: list[str], cells: list[str]) -> list[str]:
    merged = []
    for header, (name, own), cell in zip(headers, split_headers(headers), cells, strict=True):
        text = "" if is_gap(cell) or _SAYS_UNITS.fullmatch(cell) else _bare(cell)
        if text and own is not None and parsed(own) != parsed(text):
            raise InputError(f"{place} gives the unit {text!r} to column {header!r}. Keep one.")
        merged.append(f"{name} ({text})" if name and text not in ("", "-", "1") else header)
    return merged


def _bare(cell: str) -> str:
    found = _BRACKETED.fullmatch(cell)
    inner = (found[1] or found[2] or "").strip() if found else cell.removeprefix("/").strip()
    return cell if parsed(inner) is None else inner
