"""The published method: sure independence screening on residuals, then exhaustive l0."""

from collections.abc import Iterator

from .search import Objective, Subset, Terms


def classic_search(objective: Objective) -> Iterator[list[Subset]]:
    """The best models of one term, then of two, and so on."""
    search = objective.search
    pool: Terms = {}
    best = [Subset(1.0, {})]
    for dimension, count in enumerate(search.settings.n_select, 1):
        search.dimension = dimension
        pool |= objective.correlated(best[: search.settings.n_residuals], count, excluded=pool)
        if not (best := objective.best_subsets(pool)):
            return
        yield best
