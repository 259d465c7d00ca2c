"""Rows that are not samples: comments, notes and summaries."""

import re
from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import filterfalse, islice
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, abridged
from .cells import GAPS, is_bare_number, is_text, looks_numeric, starting_with, strings, to_text
from .headings import are_names, are_units
from .labels import is_id_header
from .summaries import BY_LABEL, MOST_COLUMNS, find_summaries, is_summary_label

# A spreadsheet's #N/A and #DIV/0! are values.
_COMMENT = r"#(?!N/A|[A-Z/0]+[!?])|//|[%!][^\0]"
_NUMBERED = re.compile(r"\s*#\d+")
_NOTE = r"[*†‡]|[^\W\d][\w .]*+:(?![^\s\0])"
_COMMENTED_OUT, _IS_NOTE = "commented out", "a note, with no sample's numbers"
LABEL_COLUMNS = 2


def why_no_sample(row: Sequence[str]) -> str | None:
    """The reason to pass over a text file's row that has too few or too many cells, if any."""
    first, cells = row[0], [cell for cell in row if cell.strip()]
    if starting_with(_COMMENT, [first]) and not _NUMBERED.fullmatch(first):
        return _COMMENTED_OUT
    if is_summary_label(first):
        return BY_LABEL
    numbers = sum(map(is_bare_number, cells))
    # Units that do not line up with their columns must not be lost.
    if not numbers and len(cells) > 1 and all(are_units([cell]) for cell in cells):
        return None
    return (
        _IS_NOTE
        if starting_with(_NOTE, [first]) or not numbers or 3 * numbers < len(cells)
        else None
    )


def remarks(source: str, columns: Mapping[str, pd.Series]) -> dict[int, str]:
    """The reason for each comment and note, by its row's number."""
    first = next(iter(columns.values()))
    numeric = {header: column for header, column in columns.items() if not is_text(column)}
    texts = strings(first)
    whole = "".join(texts)
    # Most tables have none of the signs, and are spared the searches.
    texts = texts if any(sign in whole for sign in "#/%!*†‡:") else []
    found = dict.fromkeys(first.index[_comments(texts)], _COMMENTED_OUT)
    if not numeric:
        return found
    for line in _without_numbers(list(numeric.values())).difference(list(found)):
        cells = [to_text(column[line]) for column in numeric.values()]
        repeats = all(map(str.startswith, numeric, cells)) and all(cells)
        followed = any(map(looks_numeric, list(numeric.values())[-1].loc[line:]))
        if are_names(cells) and followed and not repeats:
            raise InputError(
                f"{source}, row {line} holds {abridged(cells)} where the columns have numbers, "
                "like the header of another table. Delete it, or give each table its own file."
            )
        # With one column of numbers, a row without any is more likely a sample with a gap.
        if len(numeric) > 1 or repeats or " " in to_text(first[line]):
            found[line] = "the header again" if repeats else _IS_NOTE
    marked = first.index[starting_with(_NOTE, texts)]
    if len(marked):
        marked = marked[np.any([column[marked].isna() for column in numeric.values()], axis=0)]
    return dict.fromkeys(marked, _IS_NOTE) | found


def summaries(columns: Mapping[str, np.ndarray], labels: Sequence[np.ndarray]) -> dict[int, str]:
    """The reason for each summary, by its position. `labels` are the first few columns."""
    values = (_floats(cells) for header, cells in columns.items() if not is_id_header(header))
    measured = list(islice(filterfalse(_runs_on, values), MOST_COLUMNS))
    texts = [strings(cells) for cells in labels if cells.dtype.kind in "OU"]
    return find_summaries(reduce(_either, texts) if texts else None, measured)


def left_out_notices(reasons: Mapping[str, str]) -> list[str]:
    """One notice for each reason, from the reason for each row by its name."""
    rows: dict[str, list[str]] = {}
    for row, reason in reasons.items():
        rows.setdefault(reason, []).append(row)
    return [
        f"left out row{'s' * (len(names) > 1)} {abridged(names, 30)}: {reason}."
        for reason, names in rows.items()
    ]


def _comments(cells: list[str]) -> list[int]:
    """Rows behind a comment sign, unless that is how the samples are called: #1, #2."""
    marked = starting_with(_COMMENT, cells)
    numbered = {k for k in marked if _NUMBERED.fullmatch(cells[k])}
    if 2 * len(numbered) > len(cells):
        marked = [k for k in marked if k not in numbered]
    return [] if len(marked) == len(cells) else marked


def _without_numbers(columns: list[pd.Series]) -> pd.Index:
    """The rows with neither a number nor a word for a gap in any of these columns."""

    def says_nothing(cell: Any) -> bool:
        return not looks_numeric(cell) and to_text(cell) not in GAPS - {""}

    lines = columns[0].index
    for column in sorted(columns, key=lambda column: column.dtype.kind == "O"):
        cells = column if len(lines) == len(column) else column[lines]
        empty = cells.isna() if cells.dtype.kind in "biuf" else cells.map(says_nothing)
        if (lines := lines[empty.to_numpy(dtype=bool)]).empty:
            break
    return lines


def _floats(cells: np.ndarray) -> np.ndarray:
    if cells.dtype.kind in "biuf":
        return cells.astype(float, copy=False)
    return np.array([cell if type(cell) in (int, float) else np.nan for cell in cells], float)


def _runs_on(values: np.ndarray) -> bool:
    """Whether a column counts the rows, which it may do through a summary too."""
    return bool(len(values) > 1 and values[0] in (0, 1) and (np.diff(values) == 1).all())


def _either(first: list[str], second: list[str]) -> list[str]:
    return [own or other for own, other in zip(first, second, strict=True)]
