"""A table that remembers its file, so that a message can point at a cell."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._columns import Columns
from ..errors import InputError
from .cells import looks_numeric


@dataclass(frozen=True, eq=False)
class Table:
    """A table and where it came from.

    Attributes
    ----------
    frame
        The data, as `read_table` returns it.
    source
        The file's name.
    rows
        Each row's number in the file, from 1.
    """

    frame: pd.DataFrame
    source: str
    rows: np.ndarray

    def header(self, name: str) -> str:
        """The header of the column called `name`, with or without its unit."""
        columns = Columns(self.frame)
        return columns.headers[columns.position(name, self.source)]

    def require_filled(self, header: str) -> None:
        """Refuse a column that has an empty cell."""
        self._refuse(header, self.frame[header].isna().to_numpy())

    def require_numbers(self, headers: Iterable[str], *, gaps: bool = False) -> None:
        """Refuse columns with a cell that is no finite number; with `gaps`, one may be empty."""
        for header in headers:
            values = self.frame[header].to_numpy()
            if values.dtype.kind not in "iuf":
                self._refuse(header, np.array([isinstance(cell, str) for cell in values]))
                values = values.astype(float)
            self._refuse(header, np.isinf(values) if gaps else ~np.isfinite(values))

    def _refuse(self, header: str, bad: np.ndarray) -> None:
        if not bad.any():
            return
        position, count = int(bad.argmax()), int(bad.sum())
        labelled = not isinstance(self.frame.index, pd.RangeIndex)
        label = f" ({self.frame.index[position]})" if labelled else ""
        others = f" The column has {count} such cells." if count > 1 else ""
        raise InputError(
            f"{self.source}, row {self.rows[position]}{label}, column {header!r}: "
            f"{_complaint(self.frame[header].iloc[position])}{others}"
        )


def _complaint(cell: object) -> str:
    if not isinstance(cell, str):
        return "the value is missing." if pd.isna(cell) else "the value is infinite."
    complaint = f"{cell[:60]!r} is not a number."
    if looks_numeric(cell):
        return (
            f"{complaint} Write numbers plainly, with one kind of decimal mark and no thousands "
            "marks; if a comma is the decimal mark, say so (decimal, --decimal)."
        )
    return complaint
