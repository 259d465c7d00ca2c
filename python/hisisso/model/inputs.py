"""The columns that a formula reads, taken from a table and checked."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from numpy.typing import NDArray

from .._engine import resolve_threads
from ..errors import InputError
from ..tables.columns import Array, Rows, as_columns
from .graph import Expr, evaluate, walk

_ROWS_WORTH_THREADS = 20_000
_POSITIONAL = re.compile(r"x(0|[1-9][0-9]*)")


@dataclass(frozen=True)
class Inputs:
    """Finite values by column name, the label of each row, and its task."""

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
    """These column nodes' values in `X`, whose headers must not give other units, and the tasks."""
    table, leaves = as_columns(X), list(leaves)
    needed = list(dict.fromkeys([*(leaf.name for leaf in leaves), *filter(None, [task])]))
    if missing := [name for name in needed if name not in table]:
        role = f"The model needs {', '.join(map(repr, missing))}"
        # Guessing the order of unnamed columns would give wrong numbers without a sign.
        if not table.named and not all(map(_POSITIONAL.fullmatch, needed)):
            raise InputError(f"{role} by name, and X has no names. Give a DataFrame or a mapping.")
        table.position(missing[0], role)
    for leaf in leaves:
        table.require_unit(leaf.name, leaf.unit, leaf.header_unit)
    columns = {leaf.name: table.column(leaf.name) for leaf in leaves}
    return Inputs(columns, table.index, None if task is None else table.cells(task))
