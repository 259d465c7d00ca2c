"""Least-squares values for the constants of a formula."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from ..estimation.examiner import inverse_spreads
from ..estimation.problem import Problem
from ..model.graph import Expr, Program, walk
from ..tables.columns import Array

_TOLERANCE = 1e-14
_STEPS_PER_CONSTANT = 200
# Further starts are drawn and ranked on a sample of the rows.
_DRAWN, _PROMISING, _SAMPLED_ROWS = 200, 4, 1000


@dataclass(frozen=True)
class Constants:
    """The constants found, their scaled squared error, and whether they settled."""

    values: Array
    cost: float
    converged: bool = True


def fit_constants(formula: Expr, constants: Sequence[Expr], problem: Problem) -> Constants:
    """Fit `constants`, starting from their values, at which `formula` must be defined.

    The best of several searches wins. One moves all constants from the start. The others, by
    variable projection, solve for those that enter linearly, so their starting values and
    magnitudes do not matter. They begin at the start, at its negative, because an exponent of the
    wrong sign can run off to a false minimum, and at the columns' own scales.
    """
    errors = _Errors(formula, constants, problem)
    start = np.array([leaf.value for leaf in constants])
    linear = _jointly_linear(formula, constants)
    if linear.all():
        return Constants(_solve_linear(errors, start, linear), 0.0)
    some = problem.take(np.arange(0, len(problem.y), 1 + len(problem.y) // _SAMPLED_ROWS))
    sample = _Errors(formula, constants, some)
    guesses = [start, -start, *_promising(sample, start, linear)]
    best = _descend(errors.residuals, errors.jacobian, start)
    for found in sorted((_project(sample, guess, linear) for guess in guesses), key=sample.cost)[
        :2
    ]:
        fit = _descend(errors.residuals, errors.jacobian, found)
        # On a tie, as with constants that only matter together, stay near the user's start.
        if fit.cost < best.cost * (1 - 1e-9) - _TOLERANCE**2:
            best = fit
    # Constants that have run off to a limit of the formula move it in fewer ways than they can.
    ways = max(sample.rank(_solve_linear(sample, guess, linear)) for guess in guesses)
    return replace(best, converged=best.converged and errors.rank(best.values) >= ways)


def _promising(errors: "_Errors", start: Array, linear: NDArray[np.bool_]) -> list[Array]:
    """The best few starts, among those that give each constant a column's size or its inverse."""
    sizes = [f(np.abs(x)) for x in errors.columns.values() for f in (np.nanmedian, np.nanstd)]
    scales = [size**power for size in (2.0, *sizes) if size > 0 for power in (1, -1)]
    random = np.random.default_rng(0)
    drawn = random.choice([*scales, *scales, *np.negative(scales)], (_DRAWN, len(start)))
    guesses = np.unique(
        np.where(linear | (random.random(drawn.shape) < 0.25), start, drawn), axis=0
    )
    costs = [errors.cost(_solve_linear(errors, guess, linear)) for guess in guesses]
    return list(guesses[np.argsort(costs, kind="stable")[:_PROMISING]])


class _Errors:
    """Weighted residuals, in units of the target's size, and their exact derivatives."""

    def __init__(self, formula: Expr, constants: Sequence[Expr], problem: Problem) -> None:
        self.program, self.y = Program([formula]), problem.y
        self.columns = problem.columns(self.program.column_position)
        self.positions = [self.program.position[leaf] for leaf in constants]
        self.scale: Array = np.sqrt(problem.shares) / np.abs(problem.y).max()

    def residuals(self, values: Array) -> Array:
        self.program.values[self.positions] = values
        predicted: Array = self.program.evaluate(self.columns, len(self.y))[0]
        return (predicted - self.y) * self.scale

    def cost(self, values: Array) -> float:
        with np.errstate(all="ignore"):
            return float(np.nan_to_num(np.sum(self.residuals(values) ** 2), nan=np.inf))

    def rank(self, values: Array) -> int:
        return inverse_spreads(self.jacobian(values).T)[1]

    def jacobian(self, values: Array) -> Array:
        self.program.values[self.positions] = values
        slopes = self.program.gradient(self.columns, len(self.y), self.positions) * self.scale
        # A row with no derivative, such as sqrt(C*x) at x = 0, gives no direction.
        return np.where(np.isfinite(slopes), slopes, 0.0).T


def _descend(
    residuals: Callable[[Array], Array], jacobian: Callable[[Array], Array], start: Array
) -> Constants:
    with np.errstate(all="ignore"):
        try:
            result = least_squares(
                residuals,
                start,
                jacobian,
                x_scale="jac",
                ftol=_TOLERANCE,
                xtol=_TOLERANCE,
                gtol=_TOLERANCE,
                max_nfev=_STEPS_PER_CONSTANT * len(start),
            )
        except ValueError:  # The errors at this start overflow.
            return Constants(start, np.inf, converged=False)
    return Constants(result.x, result.cost, result.success and bool(np.isfinite(result.cost)))


def _project(errors: _Errors, start: Array, linear: NDArray[np.bool_]) -> Array:
    """Search over the non-linear constants alone, with Kaufman's Jacobian."""

    def completed(free: Array) -> Array:
        values = start.copy()
        values[~linear] = free
        return _solve_linear(errors, values, linear)

    def jacobian(free: Array) -> Array:
        slopes = errors.jacobian(completed(free))
        basis, rest = slopes[:, linear], slopes[:, ~linear]
        return rest - basis @ _least_squares(basis, rest)

    fit = _descend(lambda free: errors.residuals(completed(free)), jacobian, start[~linear])
    return completed(fit.values)


def _solve_linear(errors: _Errors, values: Array, linear: NDArray[np.bool_]) -> Array:
    values = np.where(linear, 0.0, values)
    residuals = errors.residuals(values)
    if linear.any() and np.isfinite(residuals).all():
        values[linear] = _least_squares(errors.jacobian(values)[:, linear], -residuals)
    return values


def _least_squares(matrix: Array, right: Array) -> Array:
    sizes = np.abs(matrix).max(axis=0)
    sizes[sizes == 0] = 1.0
    return np.asarray((np.linalg.lstsq(matrix / sizes, right, rcond=None)[0].T / sizes).T)


def _jointly_linear(formula: Expr, constants: Sequence[Expr]) -> NDArray[np.bool_]:
    """A set of constants, chosen greedily, of which the formula is an affine function."""
    nodes = walk([formula])
    chosen: set[Expr] = set()
    for leaf in constants:
        if _degree(nodes, chosen | {leaf}) <= 1:
            chosen.add(leaf)
    return np.array([leaf in chosen for leaf in constants], dtype=bool)


def _degree(nodes: Sequence[Expr], variables: set[Expr]) -> float:
    """The last node's degree as a polynomial in `variables`; infinite if it is none."""
    degree: dict[Expr, float] = {}
    for expr in nodes:
        operands = [degree[arg] for arg in expr.args]
        if not any(operands):
            degree[expr] = float(expr in variables)
        elif expr.op in ("add", "sub", "neg", "named"):
            degree[expr] = max(operands)
        elif expr.op == "mul" or (expr.op == "div" and not operands[1]):
            degree[expr] = sum(operands)
        else:
            degree[expr] = np.inf
    return degree[nodes[-1]]
