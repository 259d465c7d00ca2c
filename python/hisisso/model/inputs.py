"""The columns that a formula reads, taken from a table and checked."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._engine import resolve_threads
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
        return type(self)(columns, positions, None if self.tasks is None else self.tasks[rows])


def leaves_of(exprs: Iterable[Expr]) -> list[Expr]:
    """The column nodes under `exprs`."""
    return [expr for expr in walk(exprs) if expr.op == "column"]


def read_inputs(X: Any, leaves: Iterable[Expr], task: str | None = None) -> Inputs:
    """These column nodes' values in `X`, and the tasks."""
    table, leaves = as_columns(X), list(leaves)
    needed = list(dict.fromkeys([*(leaf.source for leaf in leaves), *filter(None, [task])]))
    if missing := [name for name in needed if name not in table]:
        role = f"The model needs {', '.join(map(repr, missing))}"
        # Guessing the order of unnamed columns would give wrong numbers without a sign.
        if not table.named and not all(map(_POSITIONAL.fullmatch, needed)):
            raise InputError(f"{role} by name, and X has no names. Give a DataFrame or a mapping.")
        table.position(missing[0], role)
    return Inputs(
        read_columns(table, leaves), table.index, None if task is None else table.cells(task)
    )


def read_columns(
    table: Columns, leaves: Iterable[Expr], rows: Rows | None = None
) -> dict[str, Array]:
    """The values of these column nodes by name, each in its node's unit.

    A gap is NaN if the node fills it, and is refused if not. An unknown category is infinite, which
    makes a formula undefined.
    """
    by_name: dict[str, list[Expr]] = {}
    for leaf in leaves:
        by_name.setdefault(leaf.name, []).append(leaf)
    return {
        name: (_indicated if alike[0].coding.source else _converted)(table, alike, rows)
        for name, alike in by_name.items()
    }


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
