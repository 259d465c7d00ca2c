"""X, y, the weights and the groups of a `fit`, each checked and brought into one form."""

import contextlib
import os
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.validation import check_array, column_or_1d

from ..errors import InputError, notify
from ..tables.columns import Array, Columns, Rows, free_name
from ..tables.rows import LABEL_COLUMNS, left_out_notices, summaries
from ..tables.summaries import MOST_COLUMNS


def as_table(X: Any) -> Columns:
    """X as a dense table with at least one row and column."""
    if isinstance(X, str | os.PathLike):
        raise InputError(f"X must be a table, not the name {str(X)!r}: use hisisso.read_table.")
    if not (type(X) in (Columns, dict) or hasattr(X, "columns")):
        X = check_array(X, dtype=None, ensure_all_finite=False, input_name="X")
        if X.dtype.hasobject:
            # scikit-learn expects a TypeError for a cell that is neither a number nor text.
            with contextlib.suppress(ValueError):
                np.where(pd.isna(X), np.nan, X).astype(np.float64)
    table = X if isinstance(X, Columns) else Columns(X)
    if not (len(table) and (table.width or table.has_text_labels)):
        raise InputError(f"The table is empty: it has {len(table)} rows and {table.width} columns.")
    return table


def aligned(X: Any, headers: list[str], named: bool, reader: str) -> Columns:
    """X under the `headers` of training: by name if both tables have names, else by position."""
    table = as_table(X)
    if table.named and (named or set(table.headers) <= set(headers)):
        return table
    if table.width != len(headers):
        raise InputError(
            f"X has {table.width} features, but {reader} is expecting {len(headers)} features as "
            "input."
        )
    return Columns(table.frame, headers)


def target_table(y: Any, table: Columns, *, several: bool = False) -> Columns:
    """y as named columns on the rows of `table`."""
    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    if isinstance(y, str):
        header = table.header(y, "y")
        raise InputError(f"y must hold the target's values, not its name: y = X.pop({header!r}).")
    if isinstance(y, Columns) and (several or y.width == 1):
        return y
    headers = [y.name] if isinstance(getattr(y, "name", None), str) and y.name else None
    if hasattr(y, "columns") and (own := Columns(y)).named:
        headers = own.headers
    cells = np.asarray(y.frame if isinstance(y, Columns) else y)
    if cells.ndim != 1 and not (several and cells.ndim == 2 and cells.size):
        if cells.ndim != 2 or cells.shape[1] != 1:
            raise InputError(f"y must be one column, but its shape is {cells.shape}.")
        cells = column_or_1d(cells, warn=headers is None)
    if cells.dtype.kind == "c":
        raise InputError("Complex data not supported in y.")
    if len(cells) != len(table):
        raise InputError(f"X has {len(table)} rows, but y has {len(cells)}.")
    _check_order("y", y, table)
    frame = pd.DataFrame(cells, index=table.index, copy=False)
    frame.attrs.update(getattr(y, "attrs", {}))
    return Columns(frame, headers or _default_target_names(frame.shape[1], table))


def without_target(names: list[str], table: Columns, targets: Columns) -> tuple[list[str], Columns]:
    """Features and targets, after settling any name that they share."""
    for name in [name for name in targets.names if name in names]:
        ours, theirs = table.cells(name), targets.cells(name)
        known = ~(pd.isna(ours) | pd.isna(theirs))
        if (pd.isna(ours) == pd.isna(theirs)).all() and np.array_equal(ours[known], theirs[known]):
            notify(f"Column {name!r} is the target, and is left out of the features.")
            names = [other for other in names if other != name]
        else:
            # Arithmetic on one column of a DataFrame hands its header on to the result.
            notify(
                f"y has the name of the column {name!r} but other values, so its name and unit "
                "are not used. That column is still a feature: drop it if it is the target in "
                "another form."
            )
            return names, Columns(targets.frame, _default_target_names(targets.width, table))
    return names, targets


def sample_rows(table: Columns, targets: Columns) -> Rows:
    """All rows, less the summaries in a table that another program's reader gave."""
    rows = np.arange(len(table))
    if table.source or not table.named:
        return rows
    cells = {
        h: each.cells(k)
        for each in (targets, table)
        for k, h in enumerate(each.headers[:MOST_COLUMNS])
    }
    numeric = {header: column for header, column in cells.items() if column.dtype.kind in "iuf"}
    labels = [np.asarray(table.index), *map(table.cells, range(min(LABEL_COLUMNS, table.width)))]
    found = summaries(numeric, labels)
    for notice in left_out_notices({table.row_name(row): found[row] for row in sorted(found)}):
        notify(f"The fit {notice} With sample_weight=1, every row counts.")
    return np.delete(rows, list(found))


def read_weights(weights: Any, table: Columns) -> Array | None:
    """Sample weights as one finite, non-negative number per row."""
    if weights is None:
        return table.weights
    if (shape := np.asarray(weights).shape) not in ((), (len(table),)):
        raise InputError(f"sample_weight has shape {shape}, but X has {len(table)} rows.")
    _check_order("sample_weight", weights, table)
    cells = {"sample_weight": np.broadcast_to(np.asarray(weights), len(table))}
    values = Columns(pd.DataFrame(cells, table.index)).column(0)
    if values.min() < 0:
        raise InputError(f"sample_weight is negative in row {table.row_name(values.argmin())}.")
    if not values.any():
        raise InputError("Every sample_weight is zero.")
    return values


def read_groups(groups: Any, table: Columns) -> NDArray[Any] | None:
    """One label per row."""
    if groups is None:
        return None
    if np.shape(groups) != (len(table),):
        raise InputError(f"groups must hold one label for each of the {len(table)} rows.")
    _check_order("groups", groups, table)
    labels = np.asarray(groups)
    if (missing := pd.isna(labels)).any():
        raise InputError(f"groups has no label for row {table.row_name(missing.argmax())}.")
    return labels


def _default_target_names(count: int, table: Columns) -> list[str]:
    stems = ["y"] if count == 1 else [f"y{i}" for i in range(count)]
    return [free_name(stem, table.names) for stem in stems]


def _check_order(name: str, given: Any, table: Columns) -> None:
    if not (table.has_labels and isinstance(given, pd.Series | pd.DataFrame)):
        return
    if not table.index.equals(given.index) and set(table.index) == set(given.index):
        raise InputError(
            f"X and {name} have the same row labels in different orders. To pair rows by label, "
            f"give {name}.loc[X.index]. To pair them by position, give {name}.set_axis(X.index)."
        )
