"""Models of other properties, offered as features for the target."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from ..errors import InputError
from ..estimation.base import SymbolicRegressor
from ..estimation.intake import Intake
from ..estimation.problem import Problem
from ..model import Model
from ..model.conversions import in_unit
from ..model.graph import Expr, column, filling, flatten, power, unflatten, with_leaves
from ..model.inputs import leaves_of, read_inputs
from ..tables import Columns
from ..units import split_header
from ..units.scales import absolute
from .refeed import next_stage_number, refeed


@dataclass(frozen=True)
class Transfer:
    """A property whose model helps to learn the target of a `HierarchicalRegressor`.

    The model, its components and its powers become primary features; for a hierarchy, those of
    every stage do. The column itself is no feature, and is not needed to predict.

    Parameters
    ----------
    column : str
        The property's column in X. It may have gaps. With a saved model it may be absent, and
        then only names the intermediates.
    estimator : SISSORegressor, HierarchicalRegressor, another hisisso regressor, or Model
        What learns the column, from the training rows that have a value. Unless it has `features`
        or `units` of its own, it takes the hierarchy's. A `Model` is used as it is.
    powers : sequence of float
        Powers of the model to offer as well, such as ``[-3.5]``.
    from_other_data : bool
        Declares that a saved `Model` saw none of this table's rows. Without it `nested_cv` and
        `compare` refuse the model, since they could not keep test rows from it.
    """

    column: str
    estimator: SymbolicRegressor | Model
    powers: Sequence[float] = ()
    from_other_data: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.column, str):
            raise InputError(f"A Transfer's column is given by name, not as {self.column!r}.")
        if not isinstance(self.estimator, SymbolicRegressor | Model):
            raise InputError(
                f"Transfer {self.column!r}: the source must be a hisisso regressor or a Model "
                f"(see hisisso.load), not {self.estimator!r}."
            )
        powers = np.atleast_1d(np.array(self.powers, dtype=object)).tolist()
        if not all(isinstance(p, Real) and math.isfinite(p) for p in powers):
            raise InputError(f"Transfer {self.column!r}: powers must be numbers, not {powers}.")
        object.__setattr__(self, "powers", tuple(map(float, powers)))

    @property
    def name(self) -> str:
        """The column's name without its unit."""
        return split_header(self.column)[0]

    def __sklearn_clone__(self) -> Self:
        return replace(self, estimator=clone(self.estimator, safe=False))


def offers(transfer: Transfer, stages: Sequence[Sequence[Expr]], intake: Intake) -> list[Expr]:
    """What the source's stages refeed, and the powers of their whole models."""
    powers = [_power(stage[0], exponent) for stage in stages for exponent in transfer.powers]
    offered = [expr for stage in stages for expr in stage] + powers
    return _without_units(offered) if intake.units is None else offered


def refeed_saved(model: Model, name: str, problem: Problem, intake: Intake) -> tuple[Expr, ...]:
    if model.heads:
        raise InputError("the source has one formula per task, target or class, and must have one.")
    if intake.units is not None:
        model = _in_units_of(problem.table, model, intake)
    read_inputs(
        problem.table, _without_units(model.leaves) if intake.units is None else model.leaves
    )
    return refeed(model, name, next_stage_number(model, name), problem)


def _in_units_of(table: Columns, model: Model, intake: Intake) -> Model:
    """A saved model that reads each column in the table's unit, as the other features do."""
    new = {}
    for leaf in (leaf for leaf in model.leaves if leaf.unit and leaf.name in table):
        factor, offset = table.step_to(leaf.name, leaf.unit, leaf.header_unit)
        if leaf.unit and (factor, offset) != (1, 0):
            text, fill = table.unit_texts[table.position(leaf.name)], leaf.coding.fill
            own = column(leaf.name, intake.unit_of(table, leaf.name), text)
            new[leaf] = in_unit(
                own if fill is None else filling(own, (fill - offset) / factor), leaf.unit
            )
    settings: dict[str, Any] = {"link": model.link, "target": model.target, "unit": model.unit}
    return Model(
        with_leaves(model.descriptors, new), model.coefficients, model.intercept, **settings
    )


def _power(whole: Expr, exponent: float) -> Expr:
    raised = power(in_unit(whole, absolute(whole.unit)) if whole.unit else whole, exponent)
    if raised.unit is None and whole.unit is not None:
        raise InputError(
            f"the unit {whole.unit} cannot be raised to {exponent}: no simple fraction."
        )
    return raised


def source_problem(
    source: SymbolicRegressor, name: str, problem: Problem, intake: Intake
) -> Problem:
    """The column as a target, on those of the problem's rows that have a value."""
    known = ~np.isnan(problem.table.column(name, problem.rows, gaps=True))
    if known.sum() < 2:
        raise InputError(f"only {known.sum()} of the {len(known)} training rows have a value.")
    own, part = (
        _inherited(source.intake(), intake, name, problem),
        problem.take(np.flatnonzero(known)),
    )
    if own.task is not None:
        raise InputError("the source has one formula per task, and must have one for all rows.")
    # The source's model must be defined in the gaps too.
    gaps = () if known.all() else ((problem.table, problem.rows[~known]),)
    target, watched = problem.table.select([name]), (*gaps, *problem.watched)
    return own.problem(
        source.supports(), problem.table, target, part.rows, part.weights, part.groups, watched
    )


def _inherited(own: Intake, outer: Intake, name: str, problem: Problem) -> Intake:
    """The source's way of reading the table, with the hierarchy's in place of its defaults."""
    features = own.features
    if features is None:
        taken = {name, *own.reserved_names(problem.table)}
        sources = dict.fromkeys(leaf.source for leaf in leaves_of(problem.primaries))
        features = [other for other in sources if other not in taken]
    units: Any = outer.units if isinstance(own.units, str) and own.units == "headers" else own.units
    gaps = outer.gaps if own.gaps == Intake.gaps else own.gaps
    return replace(own, features=features, units=units, gaps=gaps)


def _without_units(exprs: list[Expr]) -> list[Expr]:
    records, positions = flatten(exprs)
    nodes = unflatten(record._replace(unit=None) for record in records)
    return [nodes[position] for position in positions]
