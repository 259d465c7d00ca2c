"""Formulas from elsewhere, for growth to start from."""

from functools import partial, reduce

import numpy as np

from .._engine import core
from ..estimation.constraints import Constraints, columns_in
from ..estimation.problem import Problem
from ..model.graph import Expr, apply, column, constant, power
from .ground import Ground
from .terms import term_of


def monomials(ground: Ground) -> list["core.Term"]:
    """The product of half-whole powers of the columns that best fits the target's logarithm.

    Growth finds such a product factor by factor, but not if the target changes sign with them.
    """
    rows = ground.y != 0
    usable = np.flatnonzero((ground.values[:, rows] != 0).all(axis=1))
    if not 0 < len(usable) < rows.sum() - 1:
        return []
    values, y = ground.values[usable][:, rows], ground.y[rows]
    logs, target = np.log(np.abs(values)), np.log(np.abs(y))
    centred = logs - logs.mean(axis=1, keepdims=True)
    exponents = np.linalg.lstsq(centred.T, target - target.mean(), rcond=None)[0]
    parts = np.where((values > 0).all(axis=1), 2, 1)
    exponents = np.clip(np.round(exponents * parts) / parts, -8, 8)
    with np.errstate(all="ignore"):
        size = np.exp(np.mean(target - exponents @ logs))
        sign = np.sign(np.sum(np.sign(y) * np.prod(np.sign(values) ** exponents[:, None], axis=0)))
    places = [column(f"x{place}") for place in range(len(ground.values))]
    factors = [power(places[c], p) for c, p in zip(usable, exponents, strict=True) if p]
    product: Expr = reduce(partial(apply, "mul"), factors, constant((sign or 1) * size))
    return [term_of(product, places)]


def required_sums(problem: Problem, constraints: Constraints) -> list["core.Term"]:
    """The mean with a little of each required column, in the direction that it must take."""
    if not constraints.required:
        return []
    total = constant(float(problem.shares @ problem.y))
    for name in constraints.required:
        place = next(k for k, expr in enumerate(problem.primaries) if name in columns_in(expr))
        slope = 1e-3 * problem.spread / (np.abs(problem.values[place]).max() or 1.0)
        factor = constant(-slope if name in constraints.falling else slope)
        total = apply("add", total, apply("mul", factor, problem.primaries[place]))
    return [term_of(total, problem.primaries)]
