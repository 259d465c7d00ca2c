"""The user's own formula, as a start for the search and as its rival."""

from typing import Any

import numpy as np
from sklearn.base import clone

from .._engine import OPERATORS, core
from ..errors import InputError
from ..estimation.intake import Intake
from ..estimation.problem import Problem
from ..estimation.rounding import is_constant
from ..growth.terms import term_of
from ..model import Model
from ..model.conversions import is_fitted
from ..model.graph import Expr, apply, column, constant, substitute, walk
from ..model.inputs import leaves_of
from ..running.context import Context
from ..typed import FormulaRegressor


def fitted_start(start: Any, problem: Problem, intake: Intake) -> Model:
    """With its named constants fitted to the problem's rows. It may use constant columns too."""
    typed = FormulaRegressor(start) if isinstance(start, str) else start
    if not isinstance(typed, FormulaRegressor):
        raise InputError(f"start must be a formula's text or a FormulaRegressor, not {start!r}.")
    leaves = leaves_of(problem.primaries)
    unused = set(problem.inputs) - {problem.composition, *(leaf.source for leaf in leaves)}
    fixed = [
        column(n, intake.unit_of(problem.table, n))
        for n in sorted(unused)
        if n in str(typed.formula)
    ]
    try:
        own: FormulaRegressor = clone(typed)
        return own.fit_problem(problem.with_primaries([*leaves, *fixed]), Context()).model_
    except InputError as error:
        raise InputError(f"start: {error}") from None


def start_terms(start: Model, problem: Problem) -> list["core.Term"]:
    """The start as a formula of the primaries: as it is, and with a fitted scale and offset."""
    stand_ins = {leaf: _in_primaries(leaf, problem) for leaf in start.leaves}
    (own,) = substitute([start.expression], {k: v for k, v in stand_ins.items() if v is not k})
    values, y = problem.predictions(start), problem.y
    if is_constant(values):
        return []
    scale = constant(float(np.abs(y).mean() / np.abs(values).mean()))
    scaled = apply("mul", scale, own)
    shifted = apply("add", scaled, constant(1e-6 * problem.spread))
    return [term_of(expr, problem.primaries) for expr in (own, scaled, shifted)]


def operators_of(start: Model) -> set[int]:
    names = {expr.op for expr in walk(start.descriptors) if expr.complexity}
    return {OPERATORS[name].code for name in names}


def _in_primaries(leaf: Expr, problem: Problem) -> Expr:
    """A primary may be the column in another unit, and a constant column has none."""
    (values,) = problem.evaluate([leaf])
    for primary, own in zip(problem.primaries, problem.values, strict=True):
        if primary is leaf:
            return leaf
        if leaves_of([primary]) == [leaf] and not is_fitted(primary) and not is_constant(own):
            factor = np.ptp(values) / np.ptp(own)
            scaled, offset = apply("mul", constant(factor), primary), values[0] - factor * own[0]
            shifted = abs(offset) > 1e-9 * np.abs(values).max()
            return apply("add", scaled, constant(offset)) if shifted else scaled
    return constant(float(values[0]))
