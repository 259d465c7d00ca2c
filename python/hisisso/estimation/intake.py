"""Turns the arguments of `fit` into a Problem, or says what is wrong with them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.multiclass import check_classification_targets

from .._columns import Columns
from ..errors import InputError, abridged, notify
from ..model.graph import column
from ..model.inputs import origin_of, read_samples
from ..units import Unit, mixed_scales
from .arguments import read_weights, target_table, without_target
from .problem import Problem, is_constant


@dataclass(frozen=True, kw_only=True)
class Intake:
    """How one estimator reads a table.

    `features`, `units`, `target_unit` and `task` are the estimator's own settings. `transferred`
    columns are to be learnt, and `modelled` ones have a saved model and so may be absent. Like
    the task column, they are no features unless `features` names them.
    """

    features: Any = None
    units: Any = "headers"
    target_unit: Any = None
    task: str | int | None = None
    transferred: tuple[str, ...] = ()
    modelled: tuple[str, ...] = ()
    classify: bool = False
    several_targets: bool = False
    keep_constant_features: bool = False

    def problem(self, table: Columns, y: Any, weights: Any, candidates: Columns | None) -> Problem:
        """Validate everything, leaving out useless features with a notice."""
        weights = read_weights(weights, table)
        targets = target_table(y, table, several=self.several_targets)
        names, targets = without_target(self.feature_names(table), table, targets)
        primaries = tuple(
            column(name, self.unit_of(table, name), table.unit_texts[table.position(name)])
            for name in names
        )
        problem = Problem(
            primaries=primaries,
            values=table.numbers(names),
            y=np.zeros(len(table)),
            weights=weights,
            table=table,
            rows=np.arange(len(table)),
        )
        if weights is not None:
            problem = problem.take(np.flatnonzero(weights))
        if len(problem.y) < 2:
            raise InputError("A formula cannot be fitted to 1 sample, with one class or one value.")
        problem = self._with_task(problem)
        problem = (self._with_classes if self.classify else self._with_targets)(problem, targets)
        if not self.keep_constant_features:
            problem = _without_constant_features(problem)
        self._check_units(problem, targets)
        _check_copies(problem)
        return problem if candidates is None else _with_candidates(problem, candidates)

    def unit_of(self, table: Columns, name: str) -> Unit | None:
        """A column's unit: from `units`, else from its header, else dimensionless."""
        stated = self._stated_unit(table, name)
        return Unit() if stated is None and self.units is not None else stated

    def _stated_unit(self, table: Columns, name: str) -> Unit | None:
        if self.units is None:
            return None
        position = table.position(name)
        header, text = table.headers[position], table.unit_texts[position]
        if isinstance(self.units, Mapping):
            text = self.units.get(name, self.units.get(header, text))
        elif not (isinstance(self.units, str) and self.units == "headers"):
            raise InputError(
                f"units must be 'headers', None or a mapping of names to units, not {self.units!r}."
            )
        return _parse_unit(text, f"Column {header!r}")

    def _target_unit(self, targets: Columns, name: str) -> Unit | None:
        if self.units is not None and self.target_unit is not None:
            return _parse_unit(self.target_unit, "target_unit")
        return self._stated_unit(targets, name)

    def _check_units(self, problem: Problem, targets: Columns) -> None:
        if isinstance(self.units, Mapping):
            for key in self.units:
                if key not in targets:
                    problem.table.position(key, "units")
        units = [*problem.units, problem.unit, *problem.task_units]
        for notice in mixed_scales([unit for unit in units if unit is not None]):
            notify(notice)

    def reserved_names(self, table: Columns) -> set[str]:
        """The task and Transfer columns that the table has."""
        keys = [*self.transferred, *(key for key in self.modelled if key in table)]
        names = {table.name(key, "Transfer") for key in keys}
        return names if self.task is None else names | {table.name(self.task, "task")}

    def feature_names(self, table: Columns) -> list[str]:
        """The columns that `features` names, or else all that are not reserved."""
        taken = self.reserved_names(table)
        if self.features is None:
            return [name for name in table.names if name not in taken]
        keys = [self.features] if isinstance(self.features, str) else self.features
        if not isinstance(keys, Collection):
            raise InputError(f"features must be a list of column names, not {keys!r}.")
        return list(dict.fromkeys(table.name(key, "features") for key in keys))

    def _with_task(self, problem: Problem) -> Problem:
        if self.task is None:
            return problem
        codes, labels = _encode(problem.table, self.task, problem.rows)
        task = problem.table.name(self.task)
        return replace(problem, task=task, task_codes=codes, task_labels=labels)

    def _with_classes(self, problem: Problem, targets: Columns) -> Problem:
        name = targets.names[0]
        cells = targets.cells(name)
        if cells.dtype.kind == "f":
            targets.numbers([name])
        codes, classes = _encode(targets, name, problem.rows)
        try:
            check_classification_targets(cells.to_numpy())
        except ValueError as error:
            raise InputError(f"The target {name!r} does not hold classes. {error}") from None
        if len(classes) < 2:
            raise InputError(f"The target {name!r} has only one class, {classes[0]!r}.")
        return replace(problem, y=codes.astype(np.float64), classes=classes, target=name)

    def _with_targets(self, problem: Problem, targets: Columns) -> Problem:
        names = targets.names
        values = targets.numbers(names, gaps=len(names) > 1).take(problem.rows, axis=1)
        for name, row in zip(names, values, strict=True):
            _check_varies(name, row[~np.isnan(row)])
        units = tuple(self._target_unit(targets, name) for name in names)
        if len(names) == 1:
            return replace(problem, y=values[0], target=names[0], unit=units[0])
        if self.task is not None:
            raise InputError("Give either task or several target columns, not both.")
        codes, samples = np.nonzero(~np.isnan(values))
        return replace(
            problem.take(samples),
            y=values[codes, samples],
            task_codes=np.ascontiguousarray(codes),
            task_labels=tuple(names),
            task_units=units,
        )


def _parse_unit(text: Any, owner: str) -> Unit | None:
    if text is None or isinstance(text, Unit):
        return text
    try:
        return Unit.parse(str(text))
    except InputError as error:
        raise InputError(f"{owner}: {error}") from None


def _encode(
    table: Columns, key: str | int, rows: NDArray[np.intp]
) -> tuple[NDArray[np.intp], tuple[Any, ...]]:
    """A column of labels as codes into its sorted distinct values."""
    cells = table.cells(key)
    codes, labels = pd.factorize(cells.to_numpy()[rows], sort=True)
    if codes.min() < 0:
        row = table.row_name(rows[codes.argmin()])
        raise InputError(
            f"Row {row}, column {table.name(key)!r} is missing (NaN).{origin_of(cells)}"
        )
    return codes, tuple(labels.tolist())


def _check_copies(problem: Problem) -> None:
    for index in np.flatnonzero((problem.values == problem.y).all(axis=1)):
        name = problem.primaries[index].name
        notify(f"Column {name!r} equals the target on every row, and is used as a feature.")


def _check_varies(name: str, values: NDArray[np.float64]) -> None:
    if not len(values):
        raise InputError(f"The target {name!r} has no values.")
    if is_constant(values):
        raise InputError(
            f"The target {name!r} is constant ({values[0]:g}): there is nothing to fit."
        )


def _without_constant_features(problem: Problem) -> Problem:
    constant = is_constant(problem.values)
    if constant.all():
        raise InputError("No feature is left: each column is constant, a target or not selected.")
    if not constant.any():
        return problem
    names = [repr(problem.primaries[i].name) for i in np.flatnonzero(constant)]
    notify(f"Constant, and so left out of the features: {abridged(names)}.")
    kept = np.flatnonzero(~constant)
    primaries = tuple(problem.primaries[i] for i in kept)
    return replace(problem, primaries=primaries, values=problem.values[kept])


def _with_candidates(problem: Problem, candidates: Columns) -> Problem:
    units = {expr.name: expr.unit for expr in problem.primaries}
    header_units = {expr.name: expr.header_unit for expr in problem.primaries}
    try:
        columns = read_samples(candidates.labelled(), units, None, header_units).columns
    except InputError as error:
        raise InputError(f"In the candidates: {error}") from None
    values = np.array(list(columns.values())).reshape(len(units), len(candidates))
    return replace(problem, candidates=values, candidate_table=candidates)
