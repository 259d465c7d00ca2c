"""Which column names the rows."""

import re

import numpy as np
import pandas as pd

from .cells import is_text, to_text, typed

_LABEL_HEADER = re.compile(
    r"(.*[ _.-])?id|idx|index|no\.|nr\.?|row|entry|name|unnamed: 0"
    r"|(sample|specimen|material|compound|row|run)s?([ _]?(id|no\.?|number|name|#))?",
    re.IGNORECASE,
)
COUNTS_ROWS = "it counts the rows"


def why_label(header: str, column: pd.Series, decimal: str) -> str | None:
    """The reason to take a table's first column for its row labels, if there is one."""
    if not header:
        return "it has no header"
    if _LABEL_HEADER.fullmatch(header):
        return "its header says so"
    if is_text(column):
        return "it holds text"
    start = typed(column.iloc[:3], decimal).tolist()
    if start in ([0, 1, 2], [1, 2, 3]):
        counted = np.arange(len(column)) + start[0]
        return COUNTS_ROWS if np.array_equal(typed(column, decimal), counted) else None
    return None


def to_index(header: str, column: pd.Series) -> pd.Index:
    """Labels as they were written: `007` and `NaN` stay text, plain whole numbers do not."""
    texts = [to_text(cell) for cell in column.tolist()]
    whole = all(map(re.compile(r"0|[1-9][0-9]{0,17}").fullmatch, texts))
    return pd.Index(list(map(int, texts)) if whole else texts, name=header or None)
