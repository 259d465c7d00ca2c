"""From the members' predictions to one prediction and its interval: scaled conformal prediction."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..tables.columns import Array

# Members can agree and all be wrong, so this share of the typical error is added to their spread.
FLOOR = 0.5


def consensus(votes: Array, voters: NDArray[np.intp] | int) -> tuple[Array, Array]:
    """The median of each column's votes, and their median distance from it.

    `voters` counts the members that were asked. One whose vote is not finite is infinitely far
    from the others, and both results are NaN unless more than half have a vote.
    """
    votes = np.where(np.isfinite(votes), votes, np.inf)
    cast = np.isfinite(votes).sum(axis=0)
    centre = np.where(2 * cast > voters, _median_of_least(votes, cast), np.nan)
    with np.errstate(over="ignore"):
        return centre, _median_of_least(np.abs(votes - centre), voters)


def _median_of_least(values: Array, counts: NDArray[np.intp] | int) -> Array:
    ordered, columns = np.sort(values, axis=0), np.arange(values.shape[1])
    return np.asarray(ordered[(counts - 1) // 2, columns] / 2 + ordered[counts // 2, columns] / 2)


@dataclass(frozen=True, eq=False)
class Calibration:
    """The held-out errors in ascending order, each divided by its row's spread plus `floor`."""

    scores: Array
    floor: float

    @classmethod
    def of(cls, actual: Array, centre: Array, spread: Array) -> Self:
        """A held-out row without a prediction counts as missed by every interval."""
        misses = np.abs(centre - actual)
        defined = ~np.isnan(misses)
        typical = float(np.median(misses[defined])) if defined.any() else 0.0
        floor = max(FLOOR * typical, float(np.spacing(np.abs(actual).max())))
        return cls(np.sort(np.where(defined, misses / (spread + floor), np.inf)), floor)

    def factor(self, coverage: float) -> float:
        """The score that a new row stays within with this chance; infinite if rows are too few."""
        position = max(1, math.ceil(round(coverage * (len(self.scores) + 1), 9)))
        return float(self.scores[position - 1]) if position <= len(self.scores) else math.inf

    def half_widths(self, spread: Array, coverage: float) -> Array:
        return self.factor(coverage) * (spread + self.floor)
