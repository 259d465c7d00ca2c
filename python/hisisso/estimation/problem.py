"""What a search sees of a table: validated numbers, units, weights, groups and tasks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..chemistry.compositions import compositions_of
from ..errors import InputError
from ..model import Heads, Model
from ..model.conversions import in_one_system, is_fitted
from ..model.graph import Expr, Program, filling, with_leaves
from ..model.inputs import leaves_of, read_columns
from ..model.probabilities import likeliest
from ..tables.columns import Array, Columns, Rows
from ..units import Unit
from .rounding import is_constant
from .scores import Scores, score, spread


@dataclass(frozen=True, eq=False, kw_only=True)
class Problem:
    """One learning problem. A sample is a row of the table, or one target's value on a row.

    Attributes
    ----------
    primaries : tuple of Expr
        The primary features: columns, indicators, and expressions of them such as a column in
        another unit. Their units are None when units are ignored.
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
    groups : ndarray or None
        The user's label for each sample. Samples that share one are held out together.
    converts : bool
        Whether units are converted.
    wants_proof : bool
        False within a deep hierarchy, whose formulas are beyond what intervals can bound.
    composition : str or None
        The column of chemical formulas, for which the table's labels may stand.
    table, rows, inputs, watched
        Where the numbers came from: sample i is row ``rows[i]`` of `table`, the features are its
        `inputs` columns, and the candidates are the rows of each table in `watched`.
    """

    primaries: tuple[Expr, ...]
    values: Array
    y: Array
    target: str = "y"
    unit: Unit | None = None
    weights: Array | None = None
    task: str | None = None
    task_codes: Rows | None = None
    task_labels: tuple[Any, ...] = ()
    task_units: tuple[Unit | None, ...] = ()
    classes: tuple[Any, ...] = ()
    candidates: Array | None = None
    groups: NDArray[Any] | None = None
    converts: bool = True
    wants_proof: bool = True
    composition: str | None = None
    inputs: tuple[str, ...] = ()
    table: Columns = field(compare=False, repr=False)
    rows: Rows = field(compare=False, repr=False)
    watched: tuple[tuple[Columns, Rows], ...] = field(default=(), compare=False, repr=False)

    @property
    def units(self) -> tuple[Unit, ...]:
        """The primaries' units as a search takes them: an unknown one is dimensionless."""
        return tuple(Unit() if expr.unit is None else expr.unit for expr in self.primaries)

    @property
    def shares(self) -> Array:
        """The weights, scaled to add up to 1."""
        weights = np.ones(len(self.y)) if self.weights is None else self.weights
        return np.asarray(weights / weights.sum())

    @property
    def spread(self) -> float:
        """The target's standard deviation."""
        return spread(self.y, self.shares)

    def group_keys(self) -> NDArray[Any]:
        """Each sample's group: the user's, or else its composition, or else its features."""
        if self.groups is not None:
            return self.groups
        if self.composition:
            keys = compositions_of(self.table, self.composition, self.rows).keys()[self.rows]
            if len(set(keys)) > 1:
                return keys
        return self.table.row_keys(self.inputs)[self.rows]

    def strata(self) -> Array | None:
        """A number for each sample's task and class, if there are any."""
        if self.task is None or self.task_codes is None:
            return self.y if self.classes else None
        return np.asarray(self.task_codes * (len(self.classes) + 1) + self.y * bool(self.classes))

    def frame(self) -> pd.DataFrame:
        """The samples' cells in the `inputs` columns, as the user gave them."""
        return self.table.among(set(self.inputs)).iloc[self.rows]

    def heads(self) -> Heads | None:
        """The meaning of a model's coefficient rows: by task, and by class within each task."""
        if self.task_codes is None:
            return Heads(classes=self.classes) if self.classes else None
        if self.task is None:
            return Heads(targets=self.task_labels, units=self.task_units)
        tasks = tuple(task for task in self.task_labels for _ in self.classes or (None,))
        return Heads(task=self.task, tasks=tasks, classes=self.classes * len(self.task_labels))

    def evaluate(self, exprs: Sequence[Expr]) -> Array:
        """Expressions of the table's columns on the samples, NaN where they are undefined."""
        return _evaluate_on(exprs, self.table, self.rows)

    def on_candidates(self, exprs: Sequence[Expr]) -> Array:
        """The same on the candidates."""
        parts = [_evaluate_on(exprs, table, rows) for table, rows in self.watched]
        return np.hstack([np.empty((len(exprs), 0)), *parts])

    def columns(self, names: Iterable[str]) -> dict[str, Array]:
        """These columns of the primaries on the samples, as a `Program` takes them."""
        leaves = {leaf.name: leaf for leaf in leaves_of(self.primaries)}
        return read_columns(self.table, [leaves[name] for name in names], self.rows)

    def refilled(self) -> Self:
        """This problem with gaps filled from its own samples, as a fold's training rows need.

        A number gets its column's median, and an indicator its category's share. The models among
        the primaries keep the fills that they were fitted with.
        """
        if all(leaf.coding.fill is None for leaf in leaves_of(self.primaries)):
            return self
        own = [expr for expr in self.primaries if not is_fitted(expr)]
        leaves = [leaf for leaf in leaves_of(own) if leaf.coding.fill is not None]
        columns = read_columns(self.table, leaves, self.rows)
        fills = {leaf: filling(leaf, _typical(leaf, columns[leaf.name])) for leaf in leaves}
        new = dict(zip(own, with_leaves(own, fills), strict=True))
        return self.with_primaries([new.get(expr, expr) for expr in self.primaries])

    def converted(self) -> Self:
        """This problem with its primaries in one coherent system of units."""
        return (
            self.with_primaries(in_one_system(self.primaries, self.unit)) if self.converts else self
        )

    def with_primaries(self, exprs: Sequence[Expr]) -> Self:
        """This problem with other primaries."""
        if tuple(exprs) == self.primaries:
            return self
        further = None if self.candidates is None else self.on_candidates(exprs)
        return replace(
            self, primaries=tuple(exprs), values=self.evaluate(exprs), candidates=further
        )

    def extended(self, exprs: Sequence[Expr]) -> Self:
        """This problem with more primaries, less any that is constant or somewhere undefined."""
        values, further = self.evaluate(exprs), self.on_candidates(exprs)
        usable = np.isfinite(np.hstack([values, further])).all(axis=1) & ~is_constant(values)
        known = self.candidates
        return replace(
            self,
            primaries=self.primaries + tuple(compress(exprs, usable)),
            values=np.vstack([self.values, values[usable]]),
            candidates=None if known is None else np.vstack([known, further[usable]]),
        )

    def keeping(self, kept: NDArray[np.bool_]) -> Self:
        """This problem with only some of its primaries."""
        return replace(
            self,
            primaries=tuple(compress(self.primaries, kept)),
            values=self.values[kept],
            candidates=None if self.candidates is None else self.candidates[kept],
        )

    def varying(self) -> Self:
        """This problem without the primaries that are constant on its samples."""
        constant = is_constant(self.values)
        if constant.all():
            raise InputError("No feature is left: each is constant, a target or not selected.")
        return self.keeping(~constant) if constant.any() else self

    def take(self, samples: Rows) -> Self:
        """This problem on the samples at these positions."""
        return replace(
            self,
            values=self.values.take(samples, axis=1),
            y=self.y[samples],
            weights=None if self.weights is None else self.weights[samples],
            task_codes=None if self.task_codes is None else self.task_codes[samples],
            groups=None if self.groups is None else self.groups[samples],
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

    def predictions(self, model: Model) -> Array:
        """A model's value, or its class's code, on each sample; NaN where it is undefined."""
        if model.classifies:
            return likeliest(self.class_scores(model))
        heads = 0 if self.task_codes is None else self.task_codes
        return np.asarray(self.evaluate(model.expressions)[heads, np.arange(len(self.y))])

    def class_scores(self, model: Model) -> Array:
        """Of shape (samples, classes): -inf for a class that the model or the task lacks."""
        assert model.heads
        heads, scores = model.heads, np.full((len(self.y), len(self.classes)), -np.inf)
        for row, values in enumerate(self.evaluate(model.expressions)):
            own = (
                self.task_codes == self.task_labels.index(heads.tasks[row]) if heads.tasks else ...
            )
            scores[own, self.classes.index(heads.classes[row])] = values[own]
        return scores

    def labels(self, codes: Array) -> Any:
        """Classes for their codes, with None for NaN. Numbers stay as they are."""
        if not self.classes:
            return codes
        return np.array([*self.classes, None], object)[np.nan_to_num(codes, nan=-1).astype(int)]

    def score(self, predicted: Array) -> Scores:
        return score(self.y, predicted, self.weights, classes=bool(self.classes))

    def scored(self, model: Model) -> tuple[Model, float, float]:
        """A regression model, with its RMSE and its largest error on the samples."""
        scores = self.score(self.predictions(model))
        return model, scores.rmse, scores.max_error


def _evaluate_on(exprs: Sequence[Expr], table: Columns, rows: Rows) -> Array:
    return Program(exprs).evaluate(read_columns(table, leaves_of(exprs), rows), len(rows))


def _typical(leaf: Expr, values: Array) -> float:
    # With no value at all the feature is constant, whatever fills it.
    known = values[np.isfinite(values)]
    return float((np.mean if leaf.coding.source else np.median)(known)) if len(known) else 0.0
