"""Missing values: listing them, and leaving out their rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .._parameters import one_of
from ..errors import InputError, abridged, notify
from ..tables.cells import is_gap, is_text, to_text
from ..tables.columns import Columns, Rows

POLICIES = ("refuse", "drop", "fill")
_LISTED = 30


def usable_rows(
    policy: str, table: Columns, names: Sequence[str], targets: Columns, rows: Rows
) -> Rows:
    """Those of `rows` that a fit can use under a policy for gaps. A target is never filled."""
    one_of("gaps", policy, POLICIES)
    in_features = {
        table.header(name) if name in table else name: gaps
        for name in names
        if (gaps := _gaps(table, name, rows)).any()
    }
    # Several targets may each have gaps.
    unknown = _unknown(targets.cells(0))[rows] & (targets.width == 1)
    in_target = {targets.headers[0]: unknown} if unknown.any() else {}
    if not in_features and not in_target:
        return rows
    if policy == "refuse":
        raise InputError(
            f"{_listed(table, rows, in_features | in_target)}: missing (NaN). Fill the cells in, "
            "leave the columns out (features, --exclude), drop those rows (gaps='drop', --gaps "
            "drop), or fill each feature with its median (gaps='fill', --gaps fill)."
        )
    dropped = in_target if policy == "fill" else in_features | in_target
    lost = np.any([np.zeros(len(rows), bool), *dropped.values()], axis=0)
    if lost.all():
        raise InputError(f"{_listed(table, rows, dropped)}: missing, which leaves no row to fit.")
    if dropped:
        notify(f"{_listed(table, rows, dropped)}: missing, so {lost.sum()} row(s) are left out.")
    if policy == "fill" and in_features:
        notify(f"{_listed(table, rows, in_features)}: missing, and filled from the training rows.")
    return np.compress(~lost, rows)


def _gaps(table: Columns, key: str, rows: Rows) -> np.ndarray:
    if key not in table:  # Chemical formulas may be the labels.
        return np.array([not to_text(label) for label in table.index[rows]], bool)
    if is_text(table.cells(key)):
        return np.asarray(table.texts(key, rows) == "")
    return np.isnan(table.column(key, rows, gaps=True))


def _unknown(cells: np.ndarray) -> np.ndarray:
    """A target may hold classes, which need not be numbers, and of which None may be one."""
    if cells.dtype.kind in "OU" and not is_text(cells):
        return np.array([is_gap(cell) for cell in cells], dtype=bool)
    return np.asarray(pd.isna(cells))


def _listed(table: Columns, rows: Rows, gaps: dict[str, np.ndarray]) -> str:
    parts = [
        f"row{'s' * (int(where.sum()) > 1)} "
        f"{abridged([table.place(row) for row in rows[where]], _LISTED)}, column {header!r}"
        for header, where in list(gaps.items())[:_LISTED]
    ]
    more = f"; and {len(gaps) - _LISTED} more columns" * (len(gaps) > _LISTED)
    text = "; ".join(parts) + more
    return f"{table.source}, {text}" if table.source else f"R{text[1:]}"
