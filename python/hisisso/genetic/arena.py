"""A problem as genetic programming sees it, and its trees as formulas of the problem's columns."""

import numpy as np
from numpy.typing import NDArray

from .._engine import OPERATOR_NAMES, core
from ..estimation.guard import FAR_BETTER, boxes_of, claims_for, limits_of
from ..estimation.problem import Problem
from ..estimation.rounding import EXACT, ZERO_OFFSET
from ..model import Model
from ..model.carriers import with_carriers
from ..model.graph import ARITY, Expr, apply, constant
from ..model.simplify import as_model, simplify
from ..units import Unit
from .breeding import Breeding

# Breeding runs in float32, so a column beyond this size, or its inverse, is brought near 1.
LARGEST_PLAIN = 1e4
FLOAT_DECADES = 8
# Of the candidates, this many are checked while breeding; all are checked at the end.
WATCHED_CANDIDATES = 256


class Arena:
    def __init__(self, problem: Problem, breeding: Breeding, seed: int) -> None:
        self._problem, self._breeding = problem, breeding
        self._random = np.random.default_rng(seed)
        # Without a fitted scale, rescaling would change what small constants can reach.
        scaled = breeding.linear_scaling
        self._factors = _decades(problem.values) if scaled else np.ones(len(problem.values))
        self._y_factor = float(_decades(problem.y[None])[0]) if scaled else 1.0
        self._weights = np.ones(len(problem.y)) if problem.weights is None else problem.weights
        self._pure = None if problem.primaries[0].unit is None else Unit()

    @property
    def exact(self) -> float:
        """The judges' squared error for an exact fit. float32 resolves a digit less than EXACT."""
        return (10 * EXACT * self._problem.spread * self._y_factor) ** 2

    def judges(self) -> list["core.Judge"]:
        """The fast judges for breeding, on a sample of the rows. Under a guard there are two, of
        which the second asks for proofs."""
        problem = self._problem
        rows = self._sample(len(problem.y), self._breeding.max_rows)
        values, y, weights = problem.values[:, rows], problem.y[rows], self._weights[rows]
        # In float32 a large mean would drown the spread. The precise judge sets the offsets.
        centre = np.average(y, weights=weights) if self._breeding.linear_scaling else 0.0
        y = y - centre
        watched = [_extremes(problem.values)] if len(rows) < len(problem.y) else []
        if problem.candidates is not None:
            some = self._sample(problem.candidates.shape[1], WATCHED_CANDIDATES)
            watched += [problem.candidates[:, some], _extremes(problem.candidates)]
        values = np.hstack([values, *watched])
        y, weights = (np.pad(each, (0, values.shape[1] - len(rows))) for each in (y, weights))
        # Numbers that were not brought near 1 may not fit into float32.
        sizes = _decades(np.vstack([values * self._factors[:, None], y * self._y_factor]))
        kind = core.PreciseJudge if np.abs(np.log10(sizes)).max() > FLOAT_DECADES else core.Judge
        guarded = self._breeding.guarded
        claims = [[], self._claims(centre)] if guarded else [[]]
        return [self._judge(kind, values, y, weights, each, guarded) for each in claims]

    def precise_judge(self) -> "core.Judge":
        problem, claims = self._problem, self._claims(0.0) if self._breeding.guarded else []
        return self._judge(
            core.PreciseJudge, problem.values, problem.y, self._weights, claims, False
        )

    def model(self, trees: "core.Population", index: int) -> Model:
        """A tree as a simplified model."""
        genes, offset, scale = trees.tree(index)
        stack: list[Expr] = []
        for code, column, value in genes:
            op = OPERATOR_NAMES[code]
            if op == "constant":
                stack.append(constant(value, self._pure))
            elif op == "column":
                stack.append(self._times(self._factors[column], self._problem.primaries[column]))
            else:
                stack[-1] = self._times(value, stack[-1])
                stack[-ARITY[op] :] = [apply(op, *stack[-ARITY[op] :])]
        inner = as_model(simplify(stack[0]))
        intercept = (offset + scale * inner.intercept) / self._y_factor
        slopes = [float(f"{c:.14g}") for c in inner.coefficients * scale / self._y_factor]
        return Model(
            [with_carriers(each) for each in inner.descriptors] if scale else (),
            slopes if scale else (),
            intercept if abs(intercept) > ZERO_OFFSET * np.abs(self._problem.y).mean() else 0.0,
            target=self._problem.target,
            unit=self._problem.unit,
        )

    def _times(self, factor: float, expr: Expr) -> Expr:
        return expr if factor == 1 else apply("mul", constant(factor, self._pure), expr)

    def _sample(self, count: int, most: int | None) -> NDArray[np.intp]:
        if most is None or count <= most:
            return np.arange(count)
        return self._random.choice(count, most, replace=False)

    def _claims(self, centre: float) -> list["core.Claim"]:
        problem = self._problem
        boxes = boxes_of(problem.values, problem.candidates) * self._factors[:, None]
        return claims_for(boxes, (limits_of(problem.y) - centre) * self._y_factor)

    def _judge(
        self,
        kind: "type[core.Judge]",
        values: NDArray[np.float64],
        y: NDArray[np.float64],
        weights: NDArray[np.float64],
        claims: list["core.Claim"],
        leave_one_out: bool,
    ) -> "core.Judge":
        scaled = values * self._factors[:, None]
        scaling, y = self._breeding.linear_scaling, y * self._y_factor
        return kind(scaled, y, weights, scaling, claims, FAR_BETTER**-2, leave_one_out)


def _extremes(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """The samples where a column is least, greatest or nearest zero: formulas fail there first."""
    if not values.size:
        return values
    ends = [values.argmin(axis=1), values.argmax(axis=1), np.abs(values).argmin(axis=1)]
    return values[:, np.unique(ends)]


def _decades(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each row of `values`, 1, or the power of ten that brings extreme values near 1."""
    exponents = np.round(np.log10(np.abs(values).mean(axis=1)))
    return np.where(np.abs(exponents) > np.log10(LARGEST_PLAIN), 10.0**-exponents, 1.0)
