"""Finding a model's columns in a table, a mapping or an array, and checking what they hold."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError, suggest
from ..units import Unit, split_header

POSITIONAL = re.compile(r"x(0|[1-9][0-9]*)")


@dataclass(frozen=True)
class Samples:
    """The checked columns that a model reads, and the label of each row."""

    columns: dict[str, NDArray[np.float64]]
    labels: Any
    tasks: NDArray[Any] | None = None

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: NDArray[np.intp] | slice) -> Samples:
        """Some rows, labelled by their positions here."""
        columns = {name: values[rows] for name, values in self.columns.items()}
        positions = range(len(self))[rows] if isinstance(rows, slice) else rows
        return Samples(columns, positions, None if self.tasks is None else self.tasks[rows])


def read_samples(
    X: Any,
    units: Mapping[str, Unit | None],
    task: str | None,
    header_units: Mapping[str, str] | None = None,
) -> Samples:
    """The columns of `X` named in `units`, as finite numbers, and its task column.

    A header that gives a unit must give the one in `units`, or the text in `header_units`.
    """
    needed = [*units] if task is None else [*units, task]
    table, headers, labels = _as_table(X, needed)
    found = _match(headers, needed)
    for name, unit in units.items():
        _check_unit(found[name], name, unit, (header_units or {}).get(name))
    columns = {name: as_numbers(table[found[name]], found[name], labels) for name in units}
    tasks = None if task is None else _as_column(table[found[task]], task, len(labels))
    return Samples(columns, labels, tasks)


def row_name(labels: Any, row: int) -> str:
    """A row's label as it appears in messages."""
    label = labels[row]
    return repr(label.item() if isinstance(label, np.generic) else label)


def as_numbers(cells: Any, header: object, labels: Any) -> NDArray[np.float64]:
    """A column as finite floats, or an InputError that names its first bad cell."""
    raw = _as_column(cells, header, len(labels))
    if raw.dtype.kind in "cmM":
        raise InputError(f"Column {header!r} holds {raw.dtype} values, not real numbers.")
    try:
        numbers = np.ascontiguousarray(raw, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        numbers = np.array([_number_or_nan(cell) for cell in raw.tolist()])
    finite = np.isfinite(numbers)
    if finite.all():
        return numbers
    row = int(finite.argmin())
    cell = raw[row : row + 1].tolist()[0]
    missing = str(cell).strip() in ("", "nan", "None", "<NA>")
    fault = "is missing (NaN)" if missing else f"holds {cell!r}, which is not a finite number"
    raise InputError(f"Row {row_name(labels, row)}, column {header!r} {fault}.{origin_of(cells)}")


def origin_of(cells: Any) -> str:
    """A sentence to append to a message, naming the file that `read_table` took these from."""
    source = getattr(cells, "attrs", {}).get("source")
    return f" The table was read from {source}." if source else ""


def _number_or_nan(cell: Any) -> float:
    try:
        return float(cell)
    except (TypeError, ValueError, OverflowError):
        return np.nan


def _as_column(cells: Any, header: object, rows: int) -> NDArray[Any]:
    values = np.asarray(cells)
    if values.ndim == 0:
        return np.broadcast_to(values, rows)
    if values.shape != (rows,):
        raise InputError(
            f"Column {header!r} has shape {values.shape}, but the table has {rows} rows."
        )
    return values


def _as_table(X: Any, needed: Sequence[str]) -> tuple[Any, list[Any], Any]:
    """Something to index by header, its headers, and its row labels."""
    if hasattr(X, "columns"):
        headers, labels = list(X.columns), getattr(X, "index", range(len(X)))
        if not headers or any(isinstance(header, str) for header in headers):
            return X, headers, labels
        return *_by_position(X, needed)[:2], labels
    if hasattr(X, "keys"):
        table = dict(X)
        lengths = [len(cells) for cells in table.values() if np.ndim(cells)]
        return table, list(table), range(lengths[0] if lengths else 1)
    return _by_position(X, needed)


def _by_position(X: Any, needed: Sequence[str]) -> tuple[Any, list[Any], Any]:
    # Guessing the order of unnamed columns would give wrong numbers without a sign.
    if not all(POSITIONAL.fullmatch(name) for name in needed):
        raise InputError(
            f"This model reads its columns by name ({_listed(needed)}), and X has no column "
            "names. Give a DataFrame, or a mapping from names to values."
        )
    array = X if isinstance(X, np.ndarray) else np.asarray(X, dtype=object)
    if array.ndim != 2:
        raise InputError(f"X must have one row per sample, in two dimensions, not {array.ndim}.")
    table = {f"x{index}": cells for index, cells in enumerate(np.asarray(array).T)}
    return table, list(table), range(len(array))


def _match(headers: Iterable[Any], needed: Sequence[str]) -> dict[str, Any]:
    """The header that goes with each needed name."""
    by_name: dict[str, list[Any]] = {}
    for header in headers:
        for name in {str(header), split_header(str(header))[0]}:
            by_name.setdefault(name, []).append(header)
    missing = [name for name in needed if name not in by_name]
    if missing:
        hint = suggest(missing[0], (name for name in by_name if name not in needed))
        raise InputError(f"The model needs {_listed(missing)}, which the table lacks.{hint}")
    for name in needed:
        if len(by_name[name]) > 1:
            raise InputError(f"Several columns are named {name!r}: {_listed(by_name[name])}.")
    return {name: by_name[name][0] for name in needed}


def _check_unit(header: Any, name: str, unit: Unit | None, trained_on: str | None) -> None:
    text = split_header(str(header))[1]
    if unit is None or text in (None, trained_on) or header == name:
        return
    try:
        given = Unit.parse(str(text))
    except InputError as error:
        raise InputError(f"Column {header!r}: {error}") from None
    if given != unit:
        trained = "without a unit" if unit.dimensionless else f"in {unit}"
        raise InputError(
            f"Column {header!r} is in {text}, but the model was fitted with {name!r} {trained}. "
            "Units are never converted: convert the values and change the header."
        )


def _listed(names: Iterable[object]) -> str:
    return ", ".join(map(repr, names))
