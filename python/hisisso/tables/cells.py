"""What a cell holds: a number, a gap or text."""

import math
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

_GAPS = frozenset(
    {"", "-", "–", "—", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "None"}
)
# Possessive, or a long run of digits before a letter would be tried in every division.
_NUMBER = re.compile(r"[-+]?((\d++\.?\d*+|\.\d+)(e[-+]?\d+)?|inf(inity)?)", re.ASCII | re.I)
_SPELLINGS = str.maketrans("−–Dd", "--ee")
_SWAP_MARKS = str.maketrans(",.", ".,")
# Thousands marks, percentages and uncertainties: meant as numbers, but not safe to read as such.
_NEARLY_NUMBER = re.compile(r"[-−+(<>~]?\d[\d,.'\s]*(\(\d+\)|±[\d,.\s]+|[-)%])?")
_MAYBE_THOUSANDS = re.compile(r"[-−+]?[1-9]\d{0,2},\d{3}")
_SAMPLE_SIZE = 200

# A spreadsheet runs a cell that starts with one of these signs, unless an apostrophe comes first.
# Other locales cut cells at semicolons and tabs, so a cell may start after those too.
_FORMULA_START = re.compile(r"(^|[;\t\r\n])(?=\s*[-=+@])")
_GUARDED_START = re.compile(r"(^|[;\t\r\n])'(?=\s*[-=+@])")


def guard(text: str) -> str:
    """`text`, marked so that a spreadsheet does not take it for a formula."""
    return _FORMULA_START.sub(r"\1'", text)


def to_text(cell: Any) -> str:
    """A cell as tidy text, without the marks that `guard` adds; empty for an empty cell."""
    if not isinstance(cell, str):
        return "" if pd.isna(cell) else str(cell).removesuffix(".0")
    text = unicodedata.normalize("NFC", cell).strip()
    return _GUARDED_START.sub(r"\1", text) if "'" in text else text


def to_number(cell: Any, decimal: str = ".") -> float | None:
    """The number in a cell, NaN for a gap, and None for anything else."""
    if not isinstance(cell, str):
        return float(cell) if type(cell) in (int, float) else (math.nan if cell is None else None)
    text = cell.strip()
    if text in _GAPS:
        return math.nan
    text = text.translate(_SPELLINGS)
    if decimal == ",":
        text = text.translate(_SWAP_MARKS)
    return float(text) if _NUMBER.fullmatch(text) else None


def is_gap(cell: Any) -> bool:
    """Whether a cell is empty, or says that its value is missing."""
    return cell.strip() in _GAPS if isinstance(cell, str) else bool(pd.isna(cell))


def looks_numeric(cell: Any) -> bool:
    """Whether a cell was meant as a number, in whatever notation."""
    if is_gap(cell):
        return False
    readable = to_number(cell) is not None or to_number(cell, ",") is not None
    return readable or bool(_NEARLY_NUMBER.fullmatch(str(cell).strip()))


def find_decimal(cells: Iterable[str], separator: str | None) -> str:
    """The decimal mark. A comma that could be marking thousands counts only among semicolons."""
    texts = [cell.strip() for cell in cells]
    commas = [text for text in texts if "," in text and to_number(text, ",") is not None]
    if not commas:
        return "."
    points = [text for text in texts if "." in text and to_number(text) is not None]
    certain = separator == ";" or not all(map(_MAYBE_THOUSANDS.fullmatch, commas))
    return "," if certain and len(commas) > len(points) else "."


def is_text(column: pd.Series) -> bool:
    """Whether most of a column's entries are words rather than numbers."""
    if column.dtype.kind in "iuf":
        return False
    filled = column.dropna()
    sample = filled.iloc[:: max(1, len(filled) // _SAMPLE_SIZE)].tolist()
    numeric = [looks_numeric(cell) for cell in sample if not is_gap(cell)]
    return 2 * sum(numeric) < len(numeric)


def typed(column: pd.Series, decimal: str) -> Any:
    """A column as text or as numbers. A stray word among numbers stays, for a message to quote."""
    if column.dtype.kind in "iuf":
        return _narrowed(column.to_numpy())
    cells = column.tolist()
    if is_text(column):
        return np.array([to_text(cell) or np.nan for cell in cells], dtype=object)
    numbers = [to_number(cell, decimal) for cell in cells]
    if None not in numbers:
        return _narrowed(np.array(numbers))
    mixed = [_stray(c) if n is None else n for c, n in zip(cells, numbers, strict=True)]
    return np.array(mixed, dtype=object)


def _stray(cell: Any) -> str:
    # Among decimal commas 1.234 may be a thousand, so no later conversion may take it as it is.
    return to_text(cell) + ("" if to_number(cell) is None else " among decimal commas")


def _narrowed(values: np.ndarray) -> np.ndarray:
    """Whole numbers as integers, so that 1 and 1.0 name the same class or task in every file."""
    if values.dtype.kind == "f" and np.all((np.abs(values) < 2**53) & (values == np.rint(values))):
        return values.astype(np.int64)
    return values
