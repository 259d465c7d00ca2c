"""Columns that only name or number the rows, or give another's errors."""

import re

import numpy as np
import pandas as pd

from .cells import is_text, to_text
from .values import Decimal, typed

_NUMBERED = (
    r"sample|specimen|material|compound|row|run|entry|exp(eriment)?|test|trial|record|serial"
)
# Samples may share these, as repeats do.
_ID = (
    rf"(.*[ _.-]|(?-i:.*[a-z](?=I))|{_NUMBERED})?id|({_NUMBERED})s?[ _.-]*(no\.?|nr\.?|num(ber)?|#)"
)
_ID_HEADER = re.compile(
    rf"(?P<id>{_ID})|idx|index|no\.|(?-i:No)|nr\.?|#|№|s\.? ?no\.?|name|unnamed:? ?_?\d+|level_0"
    rf"|({_NUMBERED})s?([ _]?(name|index))?",
    re.IGNORECASE,
)
_ERROR = (
    r"err(or)?s?([ _]?bars?)?|unc(ert(ainty|ainties)?)?|s\.?d\.?|st(an)?d?(ard)?[._ ]*(dev|err)\w*"
    r"|std|±|\+/?-"
)
# Alone, these may be a quantity or an element.
_ERROR_BESIDE = rf"{_ERROR}|se|sem|esd|sig(ma)?|σ|var(iance)?|ci(95)?"
_MEAN = re.compile(r"^(mean|avg|average)[ _]|[ _](mean|avg|average)$", re.IGNORECASE)
COUNTS_ROWS = "it counts the rows"


def is_id_header(header: str) -> bool:
    return bool(_ID_HEADER.fullmatch(header))


def why_label(header: str, column: pd.Series, decimal: Decimal) -> str | None:
    """The reason to take a table's first column for its row labels, if there is one."""
    if not header:
        return "it has no header"
    if is_id_header(header):
        return "its header says so"
    if is_text(column):
        return "it holds text"
    start = typed(column.iloc[:3], decimal).values.tolist()
    if start in ([0, 1, 2], [1, 2, 3]):
        counted = np.arange(len(column)) + start[0]
        return COUNTS_ROWS if np.array_equal(typed(column, decimal).values, counted) else None
    return None


def why_identifier(header: str, values: np.ndarray) -> str | None:
    """The reason to think that a column of numbers without a unit only tells the rows apart."""
    if values.dtype.kind not in "iuf":
        return None
    says = _ID_HEADER.fullmatch(header)
    known = values[np.isfinite(values)]
    counts = len(known) > 2 and known.min() in (0, 1) and np.ptp(known) == len(known) - 1
    if not (says or counts) or (known % 1).any():
        return None
    distinct = len(np.unique(known)) == len(known)
    if says and (distinct or says["id"]):
        return "an ID"
    return "counts the rows" if distinct else None


def is_error_of(name: str, target: str) -> bool:
    """Whether a column is called like the errors of `target`: gap_err, SD(gap), or just error."""
    stem = f"(?-i:{re.escape(target)}|{re.escape(_MEAN.sub('', target))})"
    shapes = (
        _ERROR,
        rf"{stem}[ _.:(-]*({_ERROR_BESIDE})\)?",
        rf"({_ERROR_BESIDE})([ _](of|in|on))?[ _.:(-]*{stem}\)?",
        rf"u\({stem}\)",
    )
    return any(re.fullmatch(shape, name, re.IGNORECASE) for shape in shapes)


def to_index(header: str, column: pd.Series) -> pd.Index:
    """Labels as they were written: `007` and `NaN` stay text, plain whole numbers do not."""
    cells = column.tolist()
    tidy = {*map(type, cells)} == {str} and (text := "".join(cells)).isascii() and "'" not in text
    texts = list(map(str.strip if tidy else to_text, cells))
    whole = all(map(re.compile(r"0|[1-9][0-9]{0,17}").fullmatch, texts))
    return pd.Index(list(map(int, texts)) if whole else texts, name=header or None)
