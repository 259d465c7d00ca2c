"""X, y and the sample weights of a `fit`, each checked and brought into one form."""

import contextlib
import os
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.validation import check_array, column_or_1d

from .._columns import Columns, free_name, headers_of
from ..errors import InputError, notify


def as_table(X: Any) -> Any:
    """X as a DataFrame or a dense two-dimensional array, with at least one row and column."""
    if isinstance(X, pd.DataFrame):
        if X.empty:
            raise InputError(f"The table is empty: it has {len(X)} rows and {X.shape[1]} columns.")
        return X
    if isinstance(X, str | os.PathLike):
        raise InputError(f"X must be a table, not the name {str(X)!r}: use hisisso.read_table.")
    if type(X) is dict:
        return as_table(pd.DataFrame(X if any(map(np.ndim, X.values())) else [X]))
    cells = check_array(X, dtype=None, ensure_all_finite=False, input_name="X")
    if cells.dtype.hasobject:
        # scikit-learn expects a TypeError for a cell that is neither a number nor text.
        with contextlib.suppress(ValueError):
            np.where(pd.isna(cells), np.nan, cells).astype(np.float64)
    return pd.DataFrame(cells, columns=list(X.columns)) if hasattr(X, "columns") else cells


def target_table(y: Any, table: Columns, *, several: bool = False) -> Columns:
    """y as named columns on the rows of `table`."""
    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    if isinstance(y, str):
        header = table.headers[table.position(y, "y")]
        raise InputError(f"y must hold the target's values, not its name: y = X.pop({header!r}).")
    headers = [y.name] if isinstance(getattr(y, "name", None), str) else headers_of(y)
    cells = np.asarray(y)
    if cells.ndim != 1 and not (several and cells.ndim == 2 and cells.size):
        if cells.ndim != 2 or cells.shape[1] != 1:
            raise InputError(f"y must be one column, but its shape is {cells.shape}.")
        cells = column_or_1d(cells, warn=headers is None)
    if cells.dtype.kind == "c":
        raise InputError("Complex data not supported in y.")
    if len(cells) != len(table):
        raise InputError(f"X has {len(table)} rows, but y has {len(cells)}.")
    _check_order(y, table)
    frame = pd.DataFrame(cells, index=table.frame.index, copy=False)
    frame.attrs.update(getattr(y, "attrs", {}))
    return Columns(frame, headers or _default_target_names(frame.shape[1], table))


def without_target(names: list[str], table: Columns, targets: Columns) -> tuple[list[str], Columns]:
    """Features and targets, after settling any name that they share."""
    for name in [name for name in targets.names if name in names]:
        ours, theirs = table.cells(name), targets.cells(name)
        if ((ours == theirs) | (ours.isna() & theirs.isna())).all():
            notify(f"Column {name!r} is the target, and is left out of the features.")
            names = [other for other in names if other != name]
        else:
            # Arithmetic on one column of a DataFrame hands its header on to the result.
            notify(
                f"y has the name of the column {name!r} but other values, so its name and unit "
                "are not used. That column is still a feature: drop it if it is the target in "
                "another form."
            )
            return names, Columns(targets.frame, _default_target_names(len(targets.names), table))
    return names, targets


def read_weights(weights: Any, table: Columns) -> NDArray[np.float64] | None:
    """Sample weights as one finite, non-negative number per row."""
    if weights is None:
        return None
    cells = np.asarray(weights)
    if cells.shape not in ((), (len(table),)):
        raise InputError(f"sample_weight has shape {cells.shape}, but X has {len(table)} rows.")
    frame = pd.DataFrame({"sample_weight": np.broadcast_to(cells, len(table))}, table.frame.index)
    values: NDArray[np.float64] = Columns(frame).numbers(["sample_weight"])[0]
    if values.min() < 0:
        raise InputError(f"sample_weight is negative in row {table.row_name(values.argmin())}.")
    if not values.any():
        raise InputError("Every sample_weight is zero.")
    return values


def _default_target_names(count: int, table: Columns) -> list[str]:
    stems = ["y"] if count == 1 else [f"y{i}" for i in range(count)]
    return [free_name(stem, table.names) for stem in stems]


def _check_order(y: Any, table: Columns) -> None:
    ours, theirs = table.frame.index, y.index if isinstance(y, pd.Series | pd.DataFrame) else None
    if theirs is None or isinstance(ours, pd.RangeIndex) or isinstance(theirs, pd.RangeIndex):
        return
    if not ours.equals(theirs) and set(ours) == set(theirs):
        notify("X and y list the same rows in different orders; they are paired by position.")
