"""The one guard of the default searches: a proof that a formula cannot blow up.

Interval arithmetic shows it defined and bounded on the whole box of the columns' training ranges,
somewhat widened and stretched to any candidates. A formula without that proof is daring, and is
taken only if it is far better on held-out rows.
"""

from collections.abc import Collection, Sequence

import numpy as np

from .._engine import core
from ..model import Model
from ..model.graph import Expr, Program
from ..model.trust import Ranges
from ..tables.columns import Array
from ..units.scales import absolute, conversion
from .problem import Problem

# A daring formula must have under this share of the best proved one's error.
FAR_BETTER = 0.5
# How far a range is widened, in its own widths, and how many of the target's ranges a prediction
# may then lie beyond the target's extremes. The second pair leaves room for low powers only.
WIDENINGS, EXCESSES = (0.3, 1.5), (3.0, 40.0)
# A proof splits its box until it has bounded this many operators.
_WORK = 8000
# Relative errors turn into absolute ones below this quantile of the target's size.
_KNEE = 0.02


class Guard:
    """Proves formulas of a problem's columns. If `relative`, the target counts by its logarithm."""

    def __init__(self, problem: Problem, relative: bool = False) -> None:
        self._problem, self._relative = problem, relative
        self._limits = limits_of(problem.y, relative)
        self._boxes: dict[Expr, Array] = {}
        self._seen: dict[Expr, tuple[float, float]] = {}

    @property
    def limits(self) -> tuple[float, float]:
        """The predictions that are allowed on the nearer box."""
        return float(self._limits[0, 0]), float(self._limits[0, 1])

    def spans(self, leaves: Sequence[Expr]) -> tuple[Ranges, Ranges]:
        """These columns' training ranges, and their ranges in the nearer box."""
        self._measure(leaves)
        near = {leaf.name: tuple(self._boxes[leaf][0].tolist()) for leaf in leaves}
        return {leaf.name: self._seen[leaf] for leaf in leaves}, near

    def proves(self, model: Model) -> bool:
        for program in (Program([expr]) for expr in model.expressions):
            claims = claims_for(self._boxes_of(program), self._limits)
            boxes = _WORK // len(program.values)
            if not all(core.proves(*program.arrays, claim, boxes) for claim in claims):
                return False
        return True

    def reaches(self) -> Array:
        """The lowest and the highest value that each primary may take on the nearer box.

        A refed model whose own bounds are too loose gets its widened range, which may cross zero.
        """
        problem = self._problem
        own: Array = boxes_of(problem.values, problem.candidates, self._relative)[0]
        if not (built := [k for k, expr in enumerate(problem.primaries) if expr.args]):
            return own
        program = Program([problem.primaries[k] for k in built])
        bounds = core.bounds(*program.arrays, self._boxes_of(program)[0])
        for k in built:
            (low, high), _ = limits_of(problem.values[k])
            reach = bounds[program.position[problem.primaries[k]]]
            ends = np.array([problem.values[k].min(), problem.values[k].max()])
            widened = ends + WIDENINGS[0] * np.ptp(ends) * np.array([-1, 1])
            fallback = min(own[k, 0], widened[0]), max(own[k, 1], widened[1])
            own[k] = reach if low <= reach[0] and reach[1] <= high else fallback
        return own

    def _boxes_of(self, program: Program) -> Array:
        leaves = {at: expr for expr, at in program.position.items() if expr.op == "column"}.values()
        self._measure(leaves)
        known = np.array([self._boxes[leaf] for leaf in leaves])
        return known.reshape(-1, len(WIDENINGS), 2).swapaxes(0, 1)

    def _measure(self, leaves: Collection[Expr]) -> None:
        if new := [leaf for leaf in leaves if leaf not in self._boxes]:
            problem, zeros = self._problem, np.array([[_absolute_zero(leaf)] for leaf in new])
            values, further = problem.evaluate(new), problem.on_candidates(new)
            boxes = boxes_of(values - zeros, further - zeros, self._relative) + zeros
            self._boxes |= zip(new, boxes.swapaxes(0, 1), strict=True)
            ends = zip(values.min(axis=1).tolist(), values.max(axis=1).tolist(), strict=True)
            self._seen |= zip(new, ends, strict=True)


def _absolute_zero(leaf: Expr) -> float:
    """A temperature is widened alike on every scale."""
    step = leaf.unit and conversion(leaf.unit, absolute(leaf.unit), leaf.name)
    return -step[1] / step[0] if step else 0.0


def claims_for(boxes: Array, limits: Array) -> list["core.Claim"]:
    return [core.Claim(box, *ends) for box, ends in zip(boxes, limits, strict=True)]


def knee_of(y: Array) -> float:
    """Relative errors are those of asinh(y / knee)."""
    return float(np.quantile(np.abs(y[y != 0]), _KNEE)) if y.any() else 1.0


def limits_of(y: Array, relative: bool = False) -> Array:
    """For each box, the lowest and the highest prediction that is allowed on it."""
    ends, knee = np.array([y.min(), y.max()]), knee_of(y) if relative else 1.0
    ends = np.arcsinh(ends / knee) if relative else ends
    limits = ends + np.ptp(ends) * np.outer(EXCESSES, [-1, 1])
    return np.asarray(knee * np.sinh(limits.clip(-300, 300)) if relative else limits)


def boxes_of(values: Array, candidates: Array | None = None, relative: bool = False) -> Array:
    """For each widening, the lowest and the highest value to expect of each column.

    If `relative`, a positive column counts by its logarithm on the way down, like the target.
    """
    ordered = np.sort(values, axis=1)
    low, high = _lowest(ordered), -_lowest(-ordered[:, ::-1])
    if relative:
        positive = ordered[:, 0] > 0
        least, most = ordered[positive, 0], ordered[positive, -1]
        low[:, positive] = least * (least / most) ** WIDENINGS[0]
    if candidates is not None and candidates.size:
        low, high = np.fmin(low, candidates.min(axis=1)), np.fmax(high, candidates.max(axis=1))
    return np.stack([low, high], axis=-1)


def _lowest(ordered: Array) -> Array:
    """A column of one sign never crosses zero, and reaches it only if its values thin out there."""
    least, width = ordered[:, 0], ordered[:, -1] - ordered[:, 0]
    levels = (np.diff(ordered, prepend=ordered[:, :1]) > 0).cumsum(axis=1)
    last = levels[:, -1]
    step, thinning = (
        ordered[np.arange(len(ordered)), (levels < np.minimum(level, last)[:, None]).sum(axis=1)]
        - least
        for level in (1, np.maximum(2, (last + 1) // 20))
    )
    widened = least - np.maximum(np.outer(WIDENINGS, width), step)
    floor = np.minimum(least / 2, least - 2 * thinning).clip(0)
    return np.asarray(np.where(least < 0, widened, np.maximum(widened[0], floor)))
