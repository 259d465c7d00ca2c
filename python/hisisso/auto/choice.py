"""Choosing a formula's size by how the folds' formulas of that size did on held-out rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..estimation.guard import FAR_BETTER, knee_of
from ..estimation.problem import Problem
from ..growth.search import Fronts, Result
from ..tables.columns import Array

# In standard errors: how much a formula must beat the mean, and may trail the best size.
BEYOND_CHANCE, AS_GOOD = 1.645, 1.5


@dataclass(frozen=True, eq=False)
class Tested:
    """A front, and for each of its sizes the folds' predictions and losses on held-out rows."""

    front: list[Result]
    predicted: Array
    losses: Array
    shares: Array

    @property
    def means(self) -> Array:
        return np.asarray(self.losses @ self.shares)

    def lead(self, better: int, worse: int) -> float:
        """By how many standard errors of their paired losses one size beats another."""
        gaps = self.losses[worse] - self.losses[better]
        error = standard_error(gaps, self.shares)
        return float(self.shares @ gaps / error) if error > 0 else 0.0

    def chosen(self) -> int:
        """The folds rule out larger sizes that do worse, and all over twice their best. Of the
        rest, the shortest description wins."""
        best = int(np.argmin(self.means))
        if self.lead(best, 0) < BEYOND_CHANCE:
            return 0
        sizes = [
            k for k, each in enumerate(self.front) if k and each.size <= 2 * self.front[best].size
        ]
        plausible = [k for k in sizes if k < best or self.lead(best, k) <= AS_GOOD]
        return min(plausible, key=lambda k: self.front[k].length)


def standard_error(values: Array, shares: Array) -> float:
    """That of the weighted mean."""
    return math.hypot(*(shares * (values - shares @ values)))


def choose(
    final: Fronts,
    folds: Sequence[tuple[Fronts, Array]],
    problem: Problem,
    held_out: Problem,
    robust: bool,
) -> tuple[Tested, int]:
    """The front to offer, which is of proved formulas unless daring is far better, and the place
    of the one to use. Each fold comes with the values of its part of `held_out`."""
    sound, every = (
        _tested(final, folds, problem, held_out, daring, robust) for daring in (False, True)
    )
    # An exact fit with rows to spare is no chance, even if some folds missed it.
    if final.exact and len(problem.y) > 3 * every.front[-1].size:
        return every, len(every.front) - 1
    bar = FAR_BETTER if robust else FAR_BETTER**2
    tested = every if every.means.min() < bar * sound.means.min() else sound
    return tested, tested.chosen()


def _tested(
    final: Fronts,
    folds: Sequence[tuple[Fronts, Array]],
    problem: Problem,
    held_out: Problem,
    daring: bool,
    robust: bool,
) -> Tested:
    front, parts = final.every if daring else final.sound, []
    for fronts, values in folds:
        own = fronts.every if daring else fronts.sound
        # A fold is stood for by the largest of its formulas that is no larger.
        places = np.searchsorted([r.size for r in own], [r.size for r in front], side="right") - 1
        parts.append([own[place].term.values(values) for place in places])
    predicted, actual = np.hstack(parts), held_out.y
    if final.relative:
        knee = knee_of(problem.y)
        misses = np.arcsinh(predicted / knee) - np.arcsinh(actual / knee)
    else:
        misses = (predicted - actual) / problem.spread
    misses = np.nan_to_num(np.abs(misses), nan=np.inf).clip(max=1e50)
    return Tested(front, predicted, misses if robust else misses**2, held_out.shares)
