"""Choosing a formula's size by how the folds' formulas of that size did on held-out rows."""

from dataclasses import dataclass

import numpy as np

from ..estimation.scores import beats_chance, lead
from ..growth.search import Result
from ..tables.columns import Array

# By how many standard errors a larger formula may trail the best size.
AS_GOOD = 1.5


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
        return lead(self.losses[better], self.losses[worse], self.shares)

    def chosen(self) -> int:
        """The folds rule out larger sizes that do worse, all over twice their best, and any that
        left a row without a value. Of the rest, the shortest description wins."""
        best = int(np.argmin(self.means))
        if not beats_chance(self.losses[best], self.losses[0], self.shares):
            return 0
        defined = [np.isfinite(each).all() for each in self.predicted]
        most = 2 * self.front[best].size
        sizes = [k for k, each in enumerate(self.front) if k and defined[k] and each.size <= most]
        plausible = [k for k in sizes if k < best or self.lead(best, k) <= AS_GOOD]
        return min(plausible, key=lambda k: self.front[k].length)
