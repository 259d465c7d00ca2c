"""The one guard of the default searches: a proof that a formula cannot blow up.

Interval arithmetic shows it defined and bounded on the whole box of the columns' training ranges,
somewhat widened and stretched to any candidates. A formula without that proof is daring, and is
taken only if it is far better on held-out rows.
"""

import numpy as np

from .._engine import core
from ..model.graph import Expr, Program
from ..tables.columns import Array
from .problem import Problem

# A daring formula must have under this share of the best proved one's error.
FAR_BETTER = 0.5
# How far a range is widened, in its own widths, and how many of the target's ranges a prediction
# may then lie beyond the target's extremes. The second pair leaves room for low powers only.
_REACHES = ((0.3, 3.0), (1.5, 40.0))
_BOXES = 256


def claims_for(
    values: Array, candidates: Array | None, y: Array, knee: float | None = None
) -> list["core.Claim"]:
    """What a formula of these columns must meet. With a `knee`, y counts in asinh(y / knee)."""
    ends = np.array([y.min(), y.max()])
    linked = ends if knee is None else np.arcsinh(ends / knee)
    claims = []
    for widening, excess in _REACHES:
        limits = linked + np.ptp(linked) * np.array([-excess, excess])
        if knee is not None:
            limits = knee * np.sinh(np.clip(limits, -300, 300))
        claims.append(core.Claim(box_of(values, candidates, widening), *limits))
    return claims


def box_of(values: Array, candidates: Array | None, widening: float = _REACHES[0][0]) -> Array:
    """The lowest and the highest value to expect of each column."""
    ends = np.array([(_lowest(row, widening), -_lowest(-row, widening)) for row in values])
    ends = ends.reshape(len(values), 2)
    if candidates is not None and candidates.size:
        ends[:, 0] = np.minimum(ends[:, 0], candidates.min(axis=1))
        ends[:, 1] = np.maximum(ends[:, 1], candidates.max(axis=1))
    return ends


def is_proved(expr: Expr, problem: Problem) -> bool:
    """Whether a formula for the problem's target passes the guard."""
    program = Program([expr])
    leaves = {e.name: e for e in program.position if e.op == "column"}
    columns = [leaves[name] for name in program.column_position]
    claims = claims_for(problem.evaluate(columns), problem.on_candidates(columns), problem.y)
    return all(core.proves(*program.arrays, claim, _BOXES) for claim in claims)


def _lowest(values: Array, widening: float) -> float:
    """A column of one sign never crosses zero, and reaches it only if its values thin out there."""
    levels = np.unique(values)
    least, width = levels[0], levels[-1] - levels[0]
    step, thinning = levels[np.minimum([1, max(2, len(levels) // 20)], len(levels) - 1)] - least
    if least < 0:
        return float(least - max(widening * width, step))
    reach = max(_REACHES[0][0] * width, step)
    return float(max(least - reach, min(least / 2, least - 2 * thinning), 0.0))
