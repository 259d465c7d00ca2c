"""What a cell holds: a number, a gap or text."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..units.headers import parsed
from ..units.scales import is_known
from .numerals import numeral

GAPS = frozenset(
    {"", "-", "--", "–", "—", "?", "NA", "N/A", "n/a", "n.a.", "N.A.", "#N/A", "n.d.", "N.D."}
    | {"NaN", "nan", "NAN", "NULL", "null", "None", "<NA>"}
)
# Possessive, or a long run of digits before a letter would be tried in every division.
_NUMBER = re.compile(r"[-+]?((\d++\.?\d*+|\.\d+)(e[-+]?\d+)?|inf(inity)?)", re.ASCII | re.I)
_SPELLINGS = str.maketrans("−–Dd", "--ee")
_SWAP_MARKS = str.maketrans(",.", ".,")
# Bounds, ranges and numbers with a remark, unlike names such as 4H-SiC.
_NEARLY_NUMBER = re.compile(
    r"(?:[<>≤≥=~≈(\[$€£]+|ca\.?|approx\.?|about)? ?[-−–+]?"
    r"(?:\d*+[.,]\d.*|\d++(?:[\W\d]*+| .*))"
)
# 316L is a steel and 2s an orbital, but 300K a temperature.
_GRADE = re.compile(r"\d+[A-JL-Za-z]")
_DATE_OR_TIME = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}([ T].*)?|\d\d?(:\d\d)+")
_ERROR_VALUE = re.compile(r"#[A-Z/0]+[!?]")
ANSWERS = [
    pair.split("/")
    for pair in ("false/true", "no/yes", "n/y", "f/t", "falsch/wahr", "nein/ja", "faux/vrai")
]
_WORDS = {word for pair in ANSWERS for word in pair}
_SAMPLE_SIZE = 200

# A spreadsheet runs a cell that starts with one of these signs, unless an apostrophe comes first.
# Other locales cut cells at semicolons and tabs, so a cell may start after those too.
_FORMULA_START = re.compile(r"(^|[;\t\r\n])(?=\s*[-=+@])")
_GUARDED_START = re.compile(r"(^|[;\t\r\n])'(?=\s*[-=+@])")


@dataclass(frozen=True, repr=False)
class Unread:
    """A cell that was meant as a number but is not safe to read as one, and why."""

    text: str
    cause: str

    def __float__(self) -> float:
        raise InputError(f"A cell {self.cause}")

    def __repr__(self) -> str:
        return self.text


def guard(text: str) -> str:
    """`text`, marked so that a spreadsheet does not take it for a formula."""
    return _FORMULA_START.sub(r"\1'", text)


def to_text(cell: Any) -> str:
    """A cell as tidy text, without the marks that `guard` adds; empty for an empty cell."""
    if not isinstance(cell, str):
        return "" if pd.isna(cell) else str(cell).removesuffix(".0")
    text = unicodedata.normalize("NFC", cell).strip()
    return _GUARDED_START.sub(r"\1", text) if "'" in text else text


def strings(cells: Any) -> list[str]:
    """The cells that are text, as they are, and empty text for the others."""
    listed: list[Any] = cells.tolist()
    if {*map(type, listed)} == {str}:
        return listed
    return [cell if isinstance(cell, str) else "" for cell in listed]


def starting_with(pattern: str, texts: Sequence[str]) -> list[int]:
    """The positions of the texts that start with a pattern, by one fast search through all."""
    whole, found, row, counted = "\0" + "\0".join(texts), [], -1, 0
    for match in re.finditer(rf"\0\s*+(?={pattern})", whole):
        row, counted = row + whole.count("\0", counted, match.start() + 1), match.start() + 1
        found.append(row)
    return found


def to_number(cell: Any, decimal: str = ".") -> float | None:
    """The number in a cell, NaN for a gap, and None for anything else."""
    if not isinstance(cell, str):
        return float(cell) if type(cell) in (int, float) else (math.nan if cell is None else None)
    text = cell.strip()
    if text in GAPS:
        return math.nan
    text = text.translate(_SPELLINGS)
    if decimal == ",":
        text = text.translate(_SWAP_MARKS)
    return float(text) if _NUMBER.fullmatch(text) else None


def is_gap(cell: Any) -> bool:
    """Whether a cell is empty, or says that its value is missing."""
    return cell.strip() in GAPS if isinstance(cell, str) else pd.isna(cell) is True


def is_bare_number(text: str) -> bool:
    """Whether a cell is a number without a unit. One with a unit, such as 300 K, may be a name."""
    return bool(_NUMBER.fullmatch(text.strip()) or ((parts := numeral(text)) and not parts.unit))


def looks_numeric(cell: Any) -> bool:
    """Whether a cell was meant as a number, in whatever notation."""
    if is_gap(cell):
        return False
    if not isinstance(cell, str):
        return isinstance(cell, Unread) or hasattr(cell, "__float__")
    text = cell.strip()
    if is_bare_number(text) or _ERROR_VALUE.fullmatch(text):
        return True
    if _GRADE.fullmatch(text):
        return False
    if (parts := numeral(text)) and (unit := parsed(parts.unit)) and is_known(unit):
        return True
    return bool(_NEARLY_NUMBER.fullmatch(text)) and not _DATE_OR_TIME.fullmatch(text)


def is_text(column: Any) -> bool:
    """Whether most of a column's entries are words, and not just yes and no."""
    if column.dtype.kind in "biufc":
        return False
    cells = np.asarray(column)
    filled = cells[~pd.isna(cells)]
    sample = list(filled[:: max(1, len(filled) // _SAMPLE_SIZE)])
    numeric = [looks_numeric(cell) for cell in sample if not is_gap(cell)]
    return cells.dtype.kind in "mM" or (2 * sum(numeric) < len(numeric) and answers(cells) is None)


def answers(cells: np.ndarray) -> np.ndarray | None:
    """A column of yes and no, or true and false, as 1 and 0 with NaN for gaps; else None."""
    if not all(is_gap(cell) or str(cell).strip().lower() in _WORDS for cell in cells[:10]):
        return None
    try:
        codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    except TypeError:
        return None
    words = ["" if is_gap(cell) else str(cell).strip().lower() for cell in distinct]
    for pair in ANSWERS:
        if any(words) and set(words) <= {"", *pair}:
            values = np.array([pair.index(word) if word else math.nan for word in words], float)
            return np.asarray(values[codes])
    return None


def holds_classes(cells: Any) -> bool:
    """Whether a target is of text, or of answers such as yes and no."""
    return bool(cells.dtype.kind in "OU" and (is_text(cells) or answers(cells) is not None))
