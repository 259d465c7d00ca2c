"""The refined search: screening by the true drop in error, and replacement of terms.

A search this hard also finds descriptors that fit single rows, or that have a pole between the
rows. So it runs among tame descriptors first, and then once more among all of them, whose model is
taken only if it is far better on rows left out. bench/defaults.py holds the experiment behind the
numbers in `Policy`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from .regression import Regression
from .search import UNGUARDED, Pool, Subset
from .steps import Guard


@dataclass(frozen=True)
class Policy:
    tame: Guard = Guard(allow_poles=False, max_row_share=0.25)
    # An unguarded model is taken if its leave-one-out error is below this share of the tame one's.
    wild_ratio: float = 0.5
    max_rounds: int = 20


POLICY = Policy()


class _Refiner:
    def __init__(self, regression: Regression, policy: Policy) -> None:
        self.regression, self.policy = regression, policy
        self.pool: Pool = {}
        self._screened: dict[tuple[frozenset[int], Guard], list[Pool]] = {}

    def improving(self, terms: Pool, guard: Guard) -> list[Pool]:
        """One pass serves both to confirm a model and to find the next dimension's additions."""
        key = frozenset(terms), guard
        if key not in self._screened:
            search = self.regression.search
            count = max(search.settings.n_select[search.dimension - 1 :][:2])
            self._screened[key] = self.regression.improving(terms, count, guard)
        return self._screened[key]

    def extend(self, terms: Pool, count: int) -> list[Subset]:
        """The best models with one term more than `terms`."""
        self.pool |= terms | _first(self.improving(terms, self.policy.tame)[0], count)
        tame = self.regression.best_subsets(self.pool)
        if not tame:
            return self.regression.best_subsets(self.pool | self.improving(terms, UNGUARDED)[0])
        tame = self.replace(tame, count, self.policy.tame) if terms else tame
        wild = self.replace(tame, count, UNGUARDED)
        error = self.regression.held_out_error
        demanded = error(wild[0]) < self.policy.wild_ratio * error(tame[0])
        exact = self.regression.is_exact
        return wild if demanded or (exact(wild[0]) and not exact(tame[0])) else tame

    def replace(self, best: list[Subset], count: int, guard: Guard) -> list[Subset]:
        """Offer each term's best replacements from the whole space, until none of them helps."""
        for _ in range(self.policy.max_rounds):
            leader = best[0]
            if self.regression.is_exact(leader):
                break
            replacements = self.improving(leader.terms, guard)[1:]
            if all(next(iter(found), None) in (None, *leader.terms) for found in replacements):
                break
            pool = self.pool | leader.terms
            for subset in best[: self.regression.search.settings.n_residuals]:
                pool |= subset.terms
            for found in replacements:
                pool |= _first(found, max(2, count // len(replacements)))
            best = self.regression.best_subsets(pool) or best
            if best[0].terms.keys() == leader.terms.keys():
                break
        return best


def refined_search(regression: Regression, policy: Policy = POLICY) -> Iterator[list[Subset]]:
    """The best models of one term, then of two, and so on."""
    search, refiner = regression.search, _Refiner(regression, policy)
    terms: Pool = {}
    for search.dimension, count in enumerate(search.settings.n_select, 1):
        if not (best := refiner.extend(terms, count)):
            return
        terms = best[0].terms
        yield best


def _first(pool: Pool, count: int) -> Pool:
    return dict(islice(pool.items(), count))
