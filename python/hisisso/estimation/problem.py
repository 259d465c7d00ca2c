"""What a search sees of a table: validated numbers, units, weights and tasks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._columns import Columns
from ..model import Heads, Model
from ..model.graph import Expr, columns_of, evaluate
from ..units import Unit


@dataclass(frozen=True, eq=False, kw_only=True)
class Problem:
    """One learning problem. A sample is a row of the table, or one target's value on a row.

    Attributes
    ----------
    primaries : tuple of Expr
        The primary features. Their units are None when units are ignored.
    values : ndarray of shape (primaries, samples)
        Their values: finite, float64, in C order.
    y : ndarray of shape (samples,)
        The target, or codes into `classes`.
    target, unit
        The target's name and unit. The unit is None if it has none or units are ignored.
    weights : ndarray or None
        Positive sample weights.
    task, task_codes, task_labels
        The task column's name, each sample's code into `task_labels`, and the tasks' values.
        With several targets `task` is None, the labels are their names and `task_units` their
        units.
    candidates : ndarray of shape (primaries, candidates) or None
        Further rows on which descriptors must be defined.
    table, rows, candidate_table
        Where the numbers came from: sample i is row ``rows[i]`` of `table`.
    """

    primaries: tuple[Expr, ...]
    values: NDArray[np.float64]
    y: NDArray[np.float64]
    target: str = "y"
    unit: Unit | None = None
    weights: NDArray[np.float64] | None = None
    task: str | None = None
    task_codes: NDArray[np.intp] | None = None
    task_labels: tuple[Any, ...] = ()
    task_units: tuple[Unit | None, ...] = ()
    classes: tuple[Any, ...] = ()
    candidates: NDArray[np.float64] | None = None
    table: Columns = field(compare=False, repr=False)
    rows: NDArray[np.intp] = field(compare=False, repr=False)
    candidate_table: Columns | None = field(default=None, compare=False, repr=False)

    @property
    def units(self) -> tuple[Unit, ...]:
        """The primaries' units as a search takes them: an unknown one is dimensionless."""
        return tuple(Unit() if expr.unit is None else expr.unit for expr in self.primaries)

    def heads(self) -> Heads | None:
        """The meaning of a model's coefficient rows: by task, and by class within each task."""
        if self.task_codes is None:
            return Heads(classes=self.classes) if self.classes else None
        if self.task is None:
            return Heads(targets=self.task_labels, units=self.task_units)
        tasks = tuple(task for task in self.task_labels for _ in self.classes or (None,))
        return Heads(task=self.task, tasks=tasks, classes=self.classes * len(self.task_labels))

    def evaluate(self, exprs: Sequence[Expr]) -> NDArray[np.float64]:
        """Expressions of the table's columns on the samples, NaN where they are undefined."""
        return _evaluate_on(exprs, self.table).take(self.rows, axis=1)

    def columns(self, names: Iterable[str]) -> dict[str, NDArray[np.float64]]:
        """These columns of the table, on the samples."""
        names = list(names)
        return dict(zip(names, self.table.numbers(names).take(self.rows, axis=1), strict=True))

    def extended(self, exprs: Sequence[Expr]) -> Self:
        """This problem with more primaries, less any that is constant or somewhere undefined."""
        values = self.evaluate(exprs)
        usable = np.isfinite(values).all(axis=1) & ~is_constant(values)
        candidates = self.candidates
        if candidates is not None and self.candidate_table is not None:
            on_candidates = _evaluate_on(exprs, self.candidate_table)
            usable &= np.isfinite(on_candidates).all(axis=1)
            candidates = np.vstack([candidates, on_candidates[usable]])
        return replace(
            self,
            primaries=self.primaries + tuple(compress(exprs, usable)),
            values=np.vstack([self.values, values[usable]]),
            candidates=candidates,
        )

    def take(self, samples: NDArray[np.intp]) -> Self:
        """This problem on the samples at these positions."""
        return replace(
            self,
            values=self.values.take(samples, axis=1),
            y=self.y[samples],
            weights=None if self.weights is None else self.weights[samples],
            task_codes=None if self.task_codes is None else self.task_codes[samples],
            rows=self.rows[samples],
        )

    def merged(self) -> Self:
        """This problem with repeated samples as one of their total weight, in a fixed order."""
        parts = [self.y, *self.values, *([] if self.task_codes is None else [self.task_codes])]
        keys = pd.util.hash_pandas_object(pd.DataFrame(np.transpose(parts)), index=False)
        _, first, groups = np.unique(keys, return_index=True, return_inverse=True)
        return replace(self.take(first), weights=np.bincount(groups, self.weights).astype(float))

    def row_name(self, sample: int) -> str:
        """The table's label for a sample's row, for messages."""
        return self.table.row_name(self.rows[sample])

    def errors_of(self, model: Model) -> tuple[float, float]:
        """The `errors` of a model that has one formula."""
        return self.errors(self.evaluate([model.expression])[0])

    def errors(self, predicted: NDArray[np.float64]) -> tuple[float, float]:
        """The weighted root-mean-square error of these predictions, and their largest error."""
        misses = np.abs(predicted - self.y)
        largest = float(misses.max())
        # Scaling first keeps the squares of very large or very small targets in range.
        scale = largest if 0 < largest < np.inf else 1.0
        mean_square = np.average((misses / scale) ** 2, weights=self.weights)
        return scale * float(np.sqrt(mean_square)), largest


def is_constant(values: NDArray[np.float64]) -> Any:
    """Whether values differ by no more than rounding, along the last axis."""
    rounding = 4 * np.finfo(np.float64).eps * np.abs(values).max(axis=-1)
    return np.ptp(values, axis=-1) <= rounding


def _evaluate_on(exprs: Sequence[Expr], table: Columns) -> NDArray[np.float64]:
    names = columns_of(exprs)
    return evaluate(exprs, dict(zip(names, table.numbers(names), strict=True)), rows=len(table))
