"""The columns that a formula reads, taken from a table and checked."""

import re
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._engine import resolve_threads
from ..chemistry.compositions import Compositions, as_formula_table, compositions_of, has_formulas
from ..errors import InputError
from ..tables.columns import Array, Columns, Rows, as_columns
from .graph import Expr, evaluate, walk

_ROWS_WORTH_THREADS = 20_000
_POSITIONAL = re.compile(r"x(0|[1-9][0-9]*)")


@dataclass(frozen=True)
class Inputs:
    """Values by column name, as `read_columns` gives them, the label of each row, and its task."""

    columns: dict[str, Array]
    labels: Any
    tasks: NDArray[Any] | None = None
    formulas: Compositions | None = None
    places: Rows | None = None  # Of these rows among the formulas.

    @property
    def threads(self) -> int:
        return resolve_threads(None) if len(self) >= _ROWS_WORTH_THREADS else 1

    def __len__(self) -> int:
        return len(self.labels)

    def evaluate(self, exprs: Sequence[Expr]) -> Array:
        """One row of values for each expression."""
        return evaluate(exprs, self.columns, self.threads, len(self))

    def take(self, rows: Rows | slice) -> Self:
        """Some rows, labelled by their positions here."""
        columns = {name: values[rows] for name, values in self.columns.items()}
        positions = range(len(self))[rows] if isinstance(rows, slice) else rows
        tasks, places = (None if each is None else each[rows] for each in (self.tasks, self.places))
        return type(self)(columns, positions, tasks, self.formulas, places)

    def beyond(self, elements: Container[str]) -> dict[int, str]:
        """The rows whose formula has other elements than these, and those others."""
        if self.formulas is None or self.places is None:
            return {}
        symbols = [symbol for symbol in self.formulas.counts(self.places) if symbol not in elements]
        rows = np.flatnonzero(self.formulas.holding(symbols)[self.places]).tolist()
        shares = {row: self.formulas.shares(self.places[row]) for row in rows}
        return {row: " and ".join(s for s in own if s in symbols) for row, own in shares.items()}


def leaves_of(exprs: Iterable[Expr]) -> list[Expr]:
    """The column nodes under `exprs`."""
    return [expr for expr in walk(exprs) if expr.op == "column"]


def formula_column(leaves: Iterable[Expr]) -> str | None:
    """The column of chemical formulas that any of these column nodes reads."""
    return next((leaf.source for leaf in leaves if leaf.coding.statistic), None)


def read_inputs(X: Any, leaves: Iterable[Expr], task: str | None = None) -> Inputs:
    """These column nodes' values in `X`, and the tasks."""
    leaves = list(leaves)
    table = as_columns(as_formula_table(X, formula_column(leaves)))
    sources = [
        e.source for e in leaves if not (e.coding.statistic and has_formulas(table, e.source))
    ]
    needed = list(dict.fromkeys([*sources, *filter(None, [task])]))
    if missing := [name for name in needed if name not in table]:
        role = f"The model needs {', '.join(map(repr, missing))}"
        # Guessing the order of unnamed columns would give wrong numbers without a sign.
        if not table.named and not all(map(_POSITIONAL.fullmatch, needed)):
            raise InputError(f"{role} by name, and X has no names. Give a DataFrame or a mapping.")
        table.position(missing[0], role)
    inputs = Inputs(
        read_columns(table, leaves), table.index, None if task is None else table.cells(task)
    )
    if source := formula_column(leaves):
        return replace(
            inputs, formulas=compositions_of(table, source), places=np.arange(len(table))
        )
    return inputs


def read_columns(
    table: Columns, leaves: Iterable[Expr], rows: Rows | None = None
) -> dict[str, Array]:
    """The values of these column nodes by name, each in its node's unit.

    A gap is NaN if the node fills it, and is refused if not. An unknown category is infinite, and
    a statistic of an element without a value is NaN, which both make a formula undefined.
    """
    by_name: dict[str, list[Expr]] = {}
    for leaf in leaves:
        by_name.setdefault(leaf.name, []).append(leaf)
    return {name: _read(table, alike, rows) for name, alike in by_name.items()}


def _read(table: Columns, leaves: list[Expr], rows: Rows | None) -> Array:
    coding = leaves[0].coding
    if not coding.statistic:
        return (_indicated if coding.source else _converted)(table, leaves, rows)
    if any(leaf.coding != coding for leaf in leaves):
        raise InputError(f"Parts of the model have different elemental values for {leaves[0]}.")
    values = compositions_of(table, coding.source, rows).statistic(
        coding.statistic, coding.elements
    )
    return values if rows is None else values[rows]


def _fills(leaves: list[Expr]) -> bool:
    return all(leaf.coding.fill is not None for leaf in leaves)


def _converted(table: Columns, leaves: list[Expr], rows: Rows | None) -> Array:
    name = leaves[0].name
    steps = {table.step_to(name, leaf.unit, leaf.header_unit) for leaf in leaves if leaf.unit}
    if len(steps) > 1:
        raise InputError(
            f"Parts of the model read {name!r} in different units. Give no unit for it."
        )
    values = table.column(name, rows, gaps=_fills(leaves))
    factor, offset = steps.pop() if steps else (1, 0)
    return values if (factor, offset) == (1, 0) else factor * values + offset


def _indicated(table: Columns, leaves: list[Expr], rows: Rows | None) -> Array:
    coding = leaves[0].coding
    texts = table.texts(coding.source, rows, gaps=_fills(leaves))
    known = {category for leaf in leaves for category in leaf.coding.categories}
    values = dict.fromkeys(known, 0.0) | {coding.category: 1.0, "": np.nan}
    return np.array([values.get(text, np.inf) for text in texts], dtype=float)
