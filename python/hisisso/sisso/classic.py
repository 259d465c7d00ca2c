"""The published method: sure independence screening on residuals, then exhaustive l0."""

from collections.abc import Iterator
from typing import Protocol

from .search import Pool, Search, Subset


class Objective(Protocol):
    search: Search

    def correlated(self, previous: list[Subset], count: int, excluded: Pool) -> Pool: ...
    def best_subsets(self, pool: Pool) -> list[Subset]: ...


def classic_search(objective: Objective) -> Iterator[list[Subset]]:
    """The best models of one term, then of two, and so on."""
    search = objective.search
    pool: Pool = {}
    best = [Subset(1.0, {})]
    for dimension, count in enumerate(search.settings.n_select, 1):
        search.dimension = dimension
        pool |= objective.correlated(best[: search.settings.n_residuals], count, excluded=pool)
        if not (best := objective.best_subsets(pool)):
            return
        yield best
