"""Columns of a DataFrame or an array, found by name and read as numbers."""

from collections import Counter
from collections.abc import Container, Iterable, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .errors import InputError, abridged, suggest
from .model.inputs import as_numbers, row_name
from .units import split_header


class Columns:
    """A table seen by column name. A name is a header without its unit.

    Parameters
    ----------
    data : DataFrame or two-dimensional array
    headers : sequence of str, optional
        Replaces the table's own headers. Without any, columns are named x0, x1, ...
    """

    def __init__(self, data: Any, headers: Sequence[str] | None = None) -> None:
        self.frame = data if isinstance(data, pd.DataFrame) else pd.DataFrame(data, copy=False)
        self.headers = list(headers or headers_of(data) or positional_names(self.frame.shape[1]))
        parts = [split_header(header) for header in self.headers]
        self.names = [name for name, _ in parts]
        self.unit_texts = [unit for _, unit in parts]
        self._counts = Counter(self.names)
        self._positions = {
            key: position
            for keys in (self.headers, self.names)
            for position, key in enumerate(keys)
        }

    def __len__(self) -> int:
        return len(self.frame)

    def __contains__(self, key: object) -> bool:
        return key in self._positions

    def position(self, key: str | int, role: str = "") -> int:
        """Where the column with this name, header or number is. `role` opens an error message."""
        if isinstance(key, Integral) and 0 <= key < len(self.names):
            key = self.headers[key]
        if not isinstance(key, str) or key not in self._positions:
            hint = suggest(key, self.names) or f" The columns are: {abridged(self.names)}."
            raise InputError(f"{role}{': there' if role else 'There'} is no column {key!r}.{hint}")
        position = self._positions[key]
        name = self.names[position]
        if self._counts[name] > 1:
            twins = [repr(h) for h, n in zip(self.headers, self.names, strict=True) if n == name]
            raise InputError(f"Columns {' and '.join(twins)} share the name {name!r}. Rename one.")
        return position

    def name(self, key: str | int, role: str = "") -> str:
        """The name of the column with this name, header or number."""
        return self.names[self.position(key, role)]

    def cells(self, key: str | int) -> Any:
        """One column as a Series, whatever it holds."""
        return self.frame.iloc[:, self.position(key)]

    def numbers(self, keys: Iterable[str], *, gaps: bool = False) -> NDArray[np.float64]:
        """Finite values, one row per key. With `gaps`, a missing cell is NaN and no error."""
        positions = [self.position(key) for key in keys]
        whole = positions == list(range(len(self.names)))
        cells = (self.frame if whole else self.frame.take(positions, axis=1)).to_numpy().T
        if cells.dtype.kind in "fiub" and np.isfinite(cells).all():
            return np.array(cells, dtype=np.float64, order="C")
        values = np.full(cells.shape, np.nan)
        for row, position in zip(values, positions, strict=True):
            column = self.frame.iloc[:, position]
            read = column.notna().to_numpy() if gaps else slice(None)
            row[read] = as_numbers(column[read], self.headers[position], column.index[read])
        return values

    def labelled(self) -> pd.DataFrame:
        """The table as a DataFrame with these headers."""
        same = self.frame.columns.tolist() == self.headers
        return self.frame if same else self.frame.set_axis(self.headers, axis=1)

    def row_name(self, row: int | np.integer[Any]) -> str:
        """The label of the row at this position, as it appears in messages."""
        return row_name(self.frame.index, int(row))


def headers_of(data: Any) -> list[str] | None:
    """The table's headers, or None if it has none or they are only numbers."""
    headers = data.columns.tolist() if isinstance(data, pd.DataFrame) else []
    if all(isinstance(header, Integral) for header in headers):
        return None
    return [str(header) for header in headers]


def positional_names(count: int) -> list[str]:
    """The names of a plain array's columns."""
    return [f"x{i}" for i in range(count)]


def free_name(stem: str, taken: Container[str]) -> str:
    """`stem`, followed by as many underscores as it takes to differ from every taken name."""
    while stem in taken:
        stem += "_"
    return stem
