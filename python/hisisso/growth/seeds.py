"""Formulas from elsewhere, for growth to start from."""

from functools import partial, reduce

import numpy as np

from .._engine import core
from ..estimation.constraints import Constraints, columns_in
from ..estimation.problem import Problem
from ..model.graph import Expr, apply, column, constant, evaluate, power
from ..tables.columns import Array, Rows
from .ground import Ground
from .terms import term_of

_SUMMANDS = 4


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


def additive(ground: Ground) -> "core.Term":
    """A sum of a simple function of each of the few columns that explain most.

    Growth takes the best first step, which is often a product, and seldom finds its way back.
    """
    columns = {f"x{place}": values for place, values in enumerate(ground.values)}
    owned = [(k, each) for k, item in enumerate(columns.items()) for each in _shapes(*item)]
    owners, shapes = np.array([-1, *(k for k, _ in owned)]), [constant(1), *(s for _, s in owned)]
    roots = np.sqrt(ground.weights)
    if ground.scale == "relative":
        roots /= np.hypot(ground.y, ground.knee)
    values = np.nan_to_num(evaluate(shapes, columns) * roots, posinf=0, neginf=0)
    sizes = np.abs(values).max(axis=1).clip(1e-150)
    values, y, chosen = values / sizes[:, None], ground.y * roots, [0]
    for _ in range(min(_SUMMANDS, len(columns), len(y) // 4)):
        chosen.append(_best_addition(values, y, chosen, owners))
    for place in range(1, len(chosen)):
        chosen[place] = _best_addition(values, y, chosen[:place] + chosen[place + 1 :], owners)
    slopes = np.linalg.lstsq(values[chosen].T, y, rcond=None)[0] / sizes[chosen]
    parts = (apply("mul", constant(c), shapes[k]) for c, k in zip(slopes, chosen, strict=True))
    return term_of(reduce(partial(apply, "add"), parts), list(map(column, columns)))


def _shapes(name: str, values: Array) -> list[Expr]:
    x, width = column(name), np.ptp(values)
    shapes = [x, power(x, 2)]
    if values.min() > 0:
        shapes += [apply("log", x), *(power(x, p) for p in (-2, -1, -0.5, 0.5))]
    if np.abs(values).max() < 10 * width:
        shapes += [apply("exp", apply("mul", constant(k / width), x)) for k in (-4, -1.5, 1.5, 4)]
    return shapes


def _best_addition(values: Array, y: Array, chosen: list[int], owners: Rows) -> int:
    """Of the shapes of columns that are not in use."""
    basis = np.linalg.qr(values[chosen].T)[0]
    rest = values - values @ basis @ basis.T
    gains = (rest @ (y / np.abs(y).max())) ** 2 / ((rest**2).sum(axis=1) + 1e-12)
    return int(np.argmax(np.where(np.isin(owners, owners[chosen]), -1, np.nan_to_num(gains))))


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
