"""Turns the arguments of `fit` into a Problem, or says what is wrong with them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.multiclass import check_classification_targets

from ..errors import InputError, abridged, notify
from ..model.graph import Expr, column, filling
from ..model.inputs import leaves_of, read_inputs
from ..tables.cells import holds_classes, is_text
from ..tables.columns import Array, CellError, Columns, Rows, parse_unit
from ..units import Unit
from ..units.headers import trailing_bracket
from .arguments import without_target
from .composition import composition_features
from .features import TEXT, built_on_constants, indicators, no_features
from .gaps import usable_rows
from .problem import Problem
from .rounding import is_constant


@dataclass(frozen=True, kw_only=True)
class Support:
    """What an estimator declares of itself.

    Attributes
    ----------
    classes, several_targets
        Its target holds classes; it may have several numeric ones, with gaps.
    raw_cells
        It reads `Problem.frame`, text and gaps included, and needs no primaries.
    needs_every_feature
        None may be dropped, not even a constant one: a typed formula names them.
    threads
        It keeps several cores busy by itself.
    validates_itself
        It chooses its size on held-out rows, so inner folds have nothing to add.
    fitted_models
        The columns whose models it holds ready fitted, and which may have seen any row.
    """

    classes: bool = False
    several_targets: bool = False
    raw_cells: bool = False
    needs_every_feature: bool = False
    threads: bool = True
    validates_itself: bool = False
    fitted_models: tuple[str, ...] = ()

    def require_refittable(self) -> None:
        """Refuse an estimator from which test rows cannot be kept."""
        for name in self.fitted_models:
            raise InputError(
                f"Transfer {name!r} holds a fitted Model, which may have seen the test rows. Give "
                "an estimator to refit in each fold, or from_other_data=True if the model was "
                "fitted on other samples."
            )


@dataclass(frozen=True)
class Intake:
    """How one estimator reads a table.

    `features`, `units`, `target_unit`, `task`, `gaps`, `composition` and `elements` are the
    estimator's own settings, and `converts` says whether units convert. `transferred` columns are
    to be learnt, `modelled` ones have a saved model and so may be absent, and `withheld` ones are
    reserved by a rival. Like the task column, they are no features unless `features` names them.
    """

    features: Any = None
    units: Any = "headers"
    target_unit: Any = None
    task: str | int | None = None
    gaps: str = "refuse"
    converts: bool = True
    transferred: tuple[str, ...] = ()
    modelled: tuple[str | int, ...] = ()
    withheld: frozenset[str] = frozenset()
    composition: str | None = None
    elements: Any = None

    def problem(
        self,
        support: Support,
        table: Columns,
        targets: Columns,
        rows: Rows,
        weights: Array | None = None,
        groups: NDArray[Any] | None = None,
        watched: tuple[tuple[Columns, Rows], ...] = (),
    ) -> Problem:
        """Validate these rows, leaving out useless features and rows with a notice."""
        names, targets = without_target(self.feature_names(table), table, targets)
        source = self._formula_column(table)
        names = self._without_leaks(table, [n for n in names if n != source], targets, support)
        problem = Problem(
            primaries=(),
            values=np.empty((0, len(rows))),
            y=np.zeros(len(rows)),
            weights=weights,
            groups=groups,
            converts=self.converts,
            inputs=(*names, source) if source and source in table else tuple(names),
            composition=source,
            table=table,
            rows=rows,
        )
        if support.raw_cells and support.classes:
            return _with_classes(problem, targets)
        if support.raw_cells:
            # The whole header, since the unit in it is not read here.
            return replace(problem, y=targets.column(0, rows), target=targets.headers[0])
        if not (names or source or support.needs_every_feature):
            raise InputError("No column of numbers is left to use as a feature.")
        problem = self._with_task(self._with_features(problem, targets))
        if len(problem.y) < 2:
            raise InputError("A formula cannot be fitted to 1 sample, with one class or one value.")
        problem = (_with_classes if support.classes else self._with_targets)(problem, targets)
        self._check_units(problem, targets)
        _check_copies(problem)
        if not support.needs_every_feature:
            problem = _without_constant_features(problem.converted())
        return _with_candidates(problem, watched)

    def left_out(self, table: Columns, names: Sequence[str], targets: Columns) -> dict[str, str]:
        """The reason for each of these columns that is no feature after all."""
        return no_features(table, names, targets) if self.features is None else {}

    def _formula_column(self, table: Columns) -> str | None:
        if self.composition is None:
            if self.elements is not None:
                raise InputError("elements needs composition, the column of chemical formulas.")
            return None
        if not isinstance(self.composition, str):
            raise InputError(f"composition must be a column's name, not {self.composition!r}.")
        if self.composition not in table and table.index.name in (self.composition, None):
            return self.composition
        return table.name(self.composition, "composition")

    def _without_leaks(
        self, table: Columns, names: list[str], targets: Columns, support: Support
    ) -> list[str]:
        reasons = self.left_out(table, names, targets)
        reasons = {
            name: why for name, why in reasons.items() if why != TEXT or not support.raw_cells
        }
        if reasons:
            listed = abridged([f"{name!r} ({why})" for name, why in reasons.items()], 30)
            notify(f"No features, unless `features` names them: {listed}.")
        return [name for name in names if name not in reasons]

    def _with_features(self, problem: Problem, targets: Columns) -> Problem:
        table, source = problem.table, problem.composition
        names = [name for name in problem.inputs if name != source]
        try:
            checked = [*names, source] if source and self.gaps == "drop" else names
            rows = usable_rows(self.gaps, table, checked, targets, problem.rows)
        except CellError as error:
            hint = "Correct it, or leave the column out (features, --exclude)."
            raise InputError(f"{error} {hint}") from None
        leaves = [e for name in names for e in self._leaves(table, name, rows)]
        # Any column may have a gap in a test fold, or later.
        leaves = [filling(leaf, 0.0) for leaf in leaves] if self.gaps == "fill" else leaves
        if source:
            leaves += composition_features(
                table, source, rows, self.elements, self.units is not None
            )
        problem = problem.take(np.flatnonzero(np.isin(problem.rows, rows)))
        return problem.with_primaries(leaves).refilled()

    def _leaves(self, table: Columns, name: str, rows: Rows) -> list[Expr]:
        if is_text(table.cells(name)):
            return indicators(table, name, rows, None if self.units is None else Unit())
        return [column(name, self.unit_of(table, name), table.unit_texts[table.position(name)])]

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
        return parse_unit(text, f"Column {header!r}")

    def _target_unit(self, targets: Columns, name: str) -> Unit | None:
        if self.units is not None and self.target_unit is not None:
            return parse_unit(self.target_unit, "target_unit")
        return self._stated_unit(targets, name)

    def _check_units(self, problem: Problem, targets: Columns) -> None:
        if isinstance(self.units, Mapping):
            for key in self.units:
                if key not in targets:
                    problem.table.position(key, "units")
        whole = {*problem.table.headers, *targets.headers} if self.units is not None else set()
        for name in (*problem.inputs, *targets.names):
            if name in whole and (text := trailing_bracket(name)[1]) is not None:
                notify(f"In {name!r}, {text!r} is no unit, and is read as part of the name.")

    def reserved_names(self, table: Columns) -> set[str]:
        """The task and Transfer columns that the table has."""
        keys = [*self.transferred, *(key for key in self.modelled if key in table)]
        names = {table.name(key, "Transfer") for key in keys}
        return names if self.task is None else names | {table.name(self.task, "task")}

    def feature_names(self, table: Columns) -> list[str]:
        """The columns that `features` names, or else all that are not reserved."""
        taken = self.reserved_names(table) | self.withheld
        if self.features is None:
            return [name for name in table.names if name not in taken]
        keys = [self.features] if isinstance(self.features, str) else self.features
        if not isinstance(keys, Collection):
            raise InputError(f"features must be a list of column names, not {keys!r}.")
        named = (key for key in keys if key != self.composition)
        return list(dict.fromkeys(table.name(key, "features") for key in named))

    def _with_task(self, problem: Problem) -> Problem:
        if self.task is None:
            return problem
        codes, labels = problem.table.codes(self.task, problem.rows)
        task = problem.table.name(self.task)
        return replace(problem, task=task, task_codes=codes, task_labels=labels)

    def _with_targets(self, problem: Problem, targets: Columns) -> Problem:
        names = targets.names
        if holds_classes(targets.cells(0)):
            raise InputError(
                f"The target {names[0]!r} holds text. To predict classes, use a classifier "
                "(AutoClassifier, --method classifier)."
            )
        values = targets.numbers(names, problem.rows, gaps=len(names) > 1)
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


def _with_classes(problem: Problem, targets: Columns) -> Problem:
    name, cells = targets.names[0], targets.cells(0)
    fractions = cells.dtype.kind == "f" and (targets.column(0, problem.rows) % 1).any()
    codes, classes = targets.codes(0, problem.rows)
    try:
        check_classification_targets(cells[problem.rows])
    except ValueError as error:
        holds = "holds fractions, and not" if fractions else "does not hold"
        raise InputError(f"The target {name!r} {holds} classes. {error}") from None
    if len(classes) < 2:
        raise InputError(f"The target {name!r} has only one class, {classes[0]!r}.")
    return replace(problem, y=codes.astype(np.float64), classes=classes, target=name)


def _check_copies(problem: Problem) -> None:
    for index in np.flatnonzero((problem.values == problem.y).all(axis=1)):
        name = problem.primaries[index].name
        notify(f"Column {name!r} equals the target on every row, and is used as a feature.")


def _check_varies(name: str, values: Array) -> None:
    if not len(values):
        raise InputError(f"The target {name!r} has no values.")
    if is_constant(values):
        raise InputError(
            f"The target {name!r} is constant ({values[0]:g}): there is nothing to fit."
        )


def _without_constant_features(problem: Problem) -> Problem:
    varying = problem.varying()
    if varying is problem:
        return problem
    kept = set(varying.primaries)
    constants = [expr for expr in problem.primaries if expr not in kept]
    varying = varying.extended(built_on_constants(constants, varying.primaries))
    used = set(leaves_of(varying.primaries))
    if names := [repr(leaf.name) for leaf in leaves_of(constants) if leaf not in used]:
        notify(f"Constant, and so left out of the features: {abridged(names)}.")
    return varying


def _with_candidates(problem: Problem, watched: tuple[tuple[Columns, Rows], ...]) -> Problem:
    if not watched:
        return problem
    problem = replace(problem, watched=watched)
    try:
        for table, _ in watched:
            if table is not problem.table:
                read_inputs(table, leaves_of(problem.primaries))
    except InputError as error:
        raise InputError(f"In the candidates: {error}") from None
    return replace(problem, candidates=problem.on_candidates(problem.primaries))
