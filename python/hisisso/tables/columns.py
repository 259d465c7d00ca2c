"""A table seen by column: the one way to find a column, and the one wording for a bad cell."""

import copy
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from functools import cached_property
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import InputError, abridged, suggest
from ..units import Unit, split_headers
from ..units.scales import conversion
from .cells import Unread, answers, is_gap, looks_numeric, to_text
from .numerals import numeral

Array = NDArray[np.float64]
Rows = NDArray[np.intp]


class CellError(InputError):
    """A cell does not hold what its column must."""


class Columns:
    """A table's columns by name, which is a header without its unit. Each is converted once.

    Parameters
    ----------
    data : DataFrame, mapping of headers to values, or two-dimensional array
    headers : sequence of str, optional
        Replaces the table's own headers. Without any, columns are named x0, x1, ...
    lines : array, optional
        Each row's number in the file that ``data.attrs["source"]`` names.

    Attributes
    ----------
    weights
        Weights of the rows that come with the table, and apply unless a fit is given others.
    parsed
        What other modules have made of a column's text, by its name.
    """

    weights: Array | None = None

    def __init__(
        self, data: Any, headers: Sequence[str] | None = None, lines: Rows | None = None
    ) -> None:
        self.has_labels = isinstance(data, pd.DataFrame)
        own, self._data, self.index = _taken_apart(data)
        self.named = not (own and all(isinstance(header, Integral) for header in own))
        given = map(str, own) if self.named else (f"x{i}" for i in range(len(own)))
        self.headers = list(headers or given)
        self.source: str | None = data.attrs.get("source") if self.has_labels else None
        self.lines = lines
        self._name(split_headers(self.headers))

    def _name(self, parts: Sequence[tuple[str, str | None]]) -> None:
        self.names = [name for name, _ in parts]
        self.unit_texts = [unit for _, unit in parts]
        self._counts = Counter(self.names)
        self._positions = {
            key: position
            for keys in (self.headers, self.names)
            for position, key in enumerate(keys)
        }
        self._raw: dict[int, NDArray[Any]] = {}
        self._finite: dict[int, Array] = {}
        self._keys: dict[tuple[str, ...], NDArray[np.uint64]] = {}
        self.parsed: dict[str, Any] = {}

    def __len__(self) -> int:
        return len(self.index)

    def __contains__(self, key: object) -> bool:
        return key in self._positions or (isinstance(key, Integral) and key in range(self.width))

    @property
    def width(self) -> int:
        return len(self.names)

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The table as a DataFrame with these headers."""
        frame = self._data
        if not isinstance(frame, pd.DataFrame):
            frame = pd.DataFrame({k: self._cells(k) for k in range(self.width)}, self.index)
        same = frame.columns.tolist() == self.headers
        return frame if same else frame.set_axis(self.headers, axis=1)

    @property
    def has_text_labels(self) -> bool:
        return len(self) > 0 and isinstance(self.index[0], str)

    def position(self, key: str | int, role: str = "") -> int:
        """Where the column with this name, header or number is. `role` opens an error message."""
        if key not in self:
            hint = suggest(key, self.names) or f" The columns are: {abridged(self.names)}."
            opening = f"{self._file}{role}{': ' * bool(role)}"
            raise InputError(
                f"{opening}{'there' if opening else 'There'} is no column {key!r}.{hint}"
            )
        position = self._positions[key] if isinstance(key, str) else int(key)
        name = self.names[position]
        if self._counts[name] > 1:
            twins = [repr(h) for h, n in zip(self.headers, self.names, strict=True) if n == name]
            raise InputError(f"Columns {' and '.join(twins)} share the name {name!r}. Rename one.")
        return position

    def name(self, key: str | int, role: str = "") -> str:
        return self.names[self.position(key, role)]

    def header(self, key: str | int, role: str = "") -> str:
        return self.headers[self.position(key, role)]

    def cells(self, key: str | int) -> NDArray[Any]:
        """One column, whatever it holds."""
        return self._cells(self.position(key))

    def select(self, keys: Iterable[str]) -> Self:
        """These columns alone."""
        positions = list(map(self.position, keys))
        part = type(self)(self.frame.take(positions, axis=1), None, self.lines)
        # Whether T/K has a unit depends on the other headers, so that stays as it was.
        part._name([(self.names[k], self.unit_texts[k]) for k in positions])
        return part

    def take(self, rows: Rows) -> Self:
        """These rows alone."""
        lines = None if self.lines is None else self.lines[rows]
        return type(self)(self.frame.iloc[rows], None, lines)

    def labelled(self, labels: pd.Index) -> Self:
        """The same table under other labels, with all that has been read of it."""
        twin = copy.copy(self)
        twin.index, twin.frame = labels, self.frame.set_axis(labels)
        return twin

    def weighted(self, weights: Array | None) -> Self:
        """The same table with these `weights`."""
        twin = copy.copy(self)
        twin.weights = weights
        return twin

    def among(self, names: Container[str]) -> pd.DataFrame:
        """The columns that have these names, in the table's order."""
        kept = [name in names for name in self.names]
        return self.frame if all(kept) else self.frame.loc[:, kept]

    def column(self, key: str | int, rows: Rows | None = None, *, gaps: bool = False) -> Array:
        """Finite values on these rows, or on all. With `gaps`, a missing cell is NaN."""
        position = self.position(key)
        if (values := self._finite.get(position)) is None:
            values = self._converted(position, rows, gaps)
        return values if rows is None else values[rows]

    def numbers(
        self, keys: Iterable[str], rows: Rows | None = None, *, gaps: bool = False
    ) -> Array:
        """One row of `column` for each key."""
        positions = list(map(self.position, keys))
        new = [position for position in positions if position not in self._finite]
        if len(new) > 1 and isinstance(self._data, pd.DataFrame):  # At once is many times faster.
            block = self._data.take(new, axis=1).to_numpy().T
            if block.dtype.kind in "fiub" and np.isfinite(block).all():
                self._finite.update(zip(new, np.ascontiguousarray(block, float), strict=True))
        values = [self.column(position, rows, gaps=gaps) for position in positions]
        return np.array(values).reshape(len(positions), len(self if rows is None else rows))

    def codes(self, key: str | int, rows: Rows | None = None) -> tuple[Rows, tuple[Any, ...]]:
        """A column of labels, without gaps, as codes into its sorted distinct values."""
        rows = np.arange(len(self)) if rows is None else rows
        cells = self.cells(key)[rows]
        if cells.dtype.hasobject:
            self._refuse(self.position(key), rows[[isinstance(cell, Unread) for cell in cells]])
        codes, labels = pd.factorize(cells, sort=True)
        self._refuse(self.position(key), rows[codes < 0])
        return codes, tuple(labels.tolist())

    def texts(self, key: str | int, rows: Rows | None = None, *, gaps: bool = True) -> NDArray[Any]:
        """A column as tidy text. Only an empty cell is a gap: None or NA may be a category."""
        rows = np.arange(len(self)) if rows is None else rows
        codes, distinct = pd.factorize(self.cells(key)[rows], use_na_sentinel=False)
        texts = np.array([to_text(cell) for cell in distinct], dtype=object)[codes]
        if not gaps:
            self._refuse(self.position(key), rows[texts == ""])
        return np.asarray(texts)

    def row_keys(self, names: tuple[str, ...]) -> NDArray[np.uint64]:
        """A number for each row, which rows share if they are equal in these columns."""
        if names not in self._keys:
            cells = self.among(set(names))
            cells = cells.apply(lambda c: c + 0.0 if c.dtype.kind == "f" else c)  # -0.0 is 0.0.
            self._keys[names] = pd.util.hash_pandas_object(cells, index=False).to_numpy()
        return self._keys[names]

    def step_to(self, name: str, unit: Unit | None, trained_on: str = "") -> tuple[float, float]:
        """(a, b) such that a*x + b is a column in `unit`.

        It is in that unit already if its header gives none, or gives the text `trained_on`.
        """
        position = self.position(name)
        header, text = self.headers[position], self.unit_texts[position]
        if unit is None or text in (None, trained_on) or header == name:
            return 1.0, 0.0
        given = Unit.parse(str(text))
        # A column that had no unit may have been in percent or in degrees all the same.
        step = conversion(given, unit, name) if given == unit or not unit.dimensionless else None
        if step is None:
            trained = "without a unit" if unit.dimensionless else f"in {unit}"
            raise InputError(
                f"{self._file}Column {header!r} is in {text}, but the model was fitted with "
                f"{name!r} {trained}, and the one does not convert to the other."
            )
        return step

    def place(self, row: int | np.integer[Any]) -> str:
        """A row's number in the file, if that is known, and its label."""
        if self.lines is None:
            return self.row_name(row)
        label = "" if isinstance(self.index, pd.RangeIndex) else str(self.index[row])
        return f"{self.lines[row]}" + (f" ({label})" if label else "")

    def row_name(self, row: int | np.integer[Any]) -> str:
        """The label of the row at this position, as it appears in messages."""
        return row_name(self.index, row)

    @property
    def _file(self) -> str:
        return "" if self.lines is None else f"{self.source}: "

    def _cells(self, position: int) -> NDArray[Any]:
        if position not in self._raw:
            self._raw[position] = self._taken_out(position)
        return self._raw[position]

    def _taken_out(self, position: int) -> NDArray[Any]:
        data = self._data
        cells = np.asarray(data.iloc[:, position] if self.has_labels else data[position])
        if cells.shape not in ((), (len(self),)):
            raise InputError(
                f"Column {self.headers[position]!r} has shape {cells.shape}, but the table has "
                f"{len(self)} rows."
            )
        return cells if cells.ndim else np.broadcast_to(cells, len(self))

    def _converted(self, position: int, rows: Rows | None, gaps: bool) -> Array:
        cells = self._cells(position)
        if cells.dtype.kind in "cmM":
            header = self.headers[position]
            raise InputError(f"Column {header!r} holds {cells.dtype} values, not real numbers.")
        try:
            values = np.ascontiguousarray(cells, dtype=np.float64)
        except (TypeError, ValueError, OverflowError):
            if (said := answers(cells)) is None:
                said = np.array([_number_or_nan(cell) for cell in cells.tolist()])
            values = said
        if (finite := np.isfinite(values)).all():
            self._finite[position] = values
            return values
        bad = np.flatnonzero(~finite) if rows is None else rows[~finite[rows]]
        self._refuse(position, bad[[not is_gap(cell) for cell in cells[bad]]] if gaps else bad)
        return values

    def _refuse(self, position: int, rows: Rows) -> None:
        if not len(rows):
            return
        row, place = rows[0], f"Row {self.row_name(rows[0])}"
        origin = f" The table was read from {self.source}." if self.source else ""
        if self.lines is not None:
            place, origin = f"{self.source}, row {self.place(row)}", ""
        complaint = _complaint(self._cells(position)[row : row + 1].tolist()[0])
        others = f" The column has {len(rows)} such cells." if len(rows) > 1 else ""
        raise CellError(f"{place}, column {self.headers[position]!r} {complaint}{others}{origin}")


def as_columns(data: Any) -> Columns:
    return data if isinstance(data, Columns) else Columns(data)


def as_numbers(cells: Any, name: str = "y") -> Array:
    """One sequence as finite numbers."""
    return Columns({name: cells}).column(0)


def parse_unit(text: Any, owner: str) -> Unit | None:
    """A unit given as text. `owner` opens an error message."""
    if text is None or isinstance(text, Unit):
        return text
    try:
        return Unit.parse(str(text))
    except InputError as error:
        raise InputError(f"{owner}: {error}") from None


def row_name(labels: Any, row: int | np.integer[Any]) -> str:
    """A row's label as it appears in messages."""
    label = labels[row]
    return repr(label.item() if isinstance(label, np.generic) else label)


def free_name(stem: str, taken: Container[str]) -> str:
    """`stem`, followed by as many underscores as it takes to differ from every taken name."""
    while stem in taken:
        stem += "_"
    return stem


def _taken_apart(data: Any) -> tuple[list[Any], Any, pd.Index]:
    """The headers, a DataFrame or a sequence of columns, and the row labels."""
    if isinstance(data, pd.DataFrame):
        return data.columns.tolist(), data, data.index
    if hasattr(data, "columns") or hasattr(data, "keys"):
        headers = list(data.columns if hasattr(data, "columns") else data.keys())
        columns = [data[header] for header in headers]
        return headers, columns, pd.RangeIndex(next((len(c) for c in columns if np.ndim(c)), 1))
    array = np.asarray(data, dtype=None if isinstance(data, np.ndarray) else object)
    if array.ndim != 2:
        raise InputError(f"X must have one row per sample, in two dimensions, not {array.ndim}.")
    return list(range(array.shape[1])), array.T, pd.RangeIndex(len(array))


def _complaint(cell: Any) -> str:
    if isinstance(cell, Unread):
        return cell.cause
    if not np.ndim(cell) and (pd.isna(cell) or (isinstance(cell, str) and not cell.strip())):
        return "is missing (NaN)."
    if np.isinf(_number_or_nan(cell)):
        return f"holds {cell}, which is infinite."
    complaint = f"holds {repr(cell)[:60]}, which is not a number."
    if isinstance(cell, str) and looks_numeric(cell) and not cell.startswith("#"):
        return f"{complaint} {_advice(cell)}"
    return complaint


def _advice(cell: str) -> str:
    if numeral(cell):
        return "hisisso.read_table reads such cells from a file."
    return "Write one value, not a bound, a range or a remark; or leave the cell empty."


def _number_or_nan(cell: Any) -> float:
    try:
        return float(cell)
    except (TypeError, ValueError, OverflowError):
        return np.nan
