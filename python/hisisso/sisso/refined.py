"""The refined search: screening by the true drop in error, and replacement of terms.

A search this hard also finds descriptors that fit single rows, or that have a pole between the
rows. So each dimension is searched among tame descriptors first, and then among all of them, whose
model is taken only if it is far better. bench/defaults.py holds the experiment behind `Policy`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from .regression import Regression
from .search import UNGUARDED, Pool, Subset
from .steps import Guard

_TAME = Guard(allow_poles=False, max_row_share=0.06)


@dataclass(frozen=True)
class Policy:
    tame: Guard = _TAME
    # An unguarded model is taken if its error is below this share of the tame one's...
    wild_ratio: float = 0.5
    # ...or below this one, if no row has a higher leverage in it than `mild_leverage`.
    mild_ratio: float = 0.9
    mild_leverage: float = 0.25
    # The most rounds of replacement in one dimension.
    rounds: int = 20


POLICY = Policy()


class _Refiner:
    def __init__(self, regression: Regression) -> None:
        self.regression, self.search = regression, regression.search
        self.additions: list[Pool] = []
        self._screened: dict[tuple[frozenset[int], Guard], list[Pool]] = {}

    def improving(self, terms: Pool, guard: Guard) -> list[Pool]:
        """One pass serves both to confirm a model and to find the next dimension's additions."""
        key = frozenset(terms), guard
        if key not in self._screened:
            count = max(self.search.settings.n_select[self.search.dimension - 1 :][:2])
            self._screened[key] = self.regression.improving(terms, count, guard)
        return self._screened[key]

    def extend(self, terms: Pool, sizes: tuple[int, ...]) -> list[Subset]:
        """The best models with one term more than `terms`."""
        self.additions.append(self.improving(terms, POLICY.tame)[0])
        pool = dict(terms)
        for found, size in zip(self.additions, sizes, strict=True):
            pool |= _first(found, size)
        tame = self.regression.best_subsets(pool)
        if not tame:
            return self.regression.best_subsets(pool | self.improving(terms, UNGUARDED)[0])
        tame = self.replace(tame, pool, sizes[-1], POLICY.tame) if terms else tame
        wild = self.replace(tame, pool, sizes[-1], UNGUARDED)
        return wild if self.demanded(wild[0], tame[0]) else tame

    def demanded(self, wild: Subset, tame: Subset) -> bool:
        """Whether the data clearly call for the model that the guard would refuse."""
        regression = self.regression
        if regression.is_exact(wild):
            return True
        mild = regression.fit(wild.terms).leverages.max() <= POLICY.mild_leverage
        ratio = POLICY.mild_ratio if mild else POLICY.wild_ratio
        return regression.beats_chance(wild, tame) and regression.far_better(wild, tame, ratio)

    def replace(self, best: list[Subset], pool: Pool, count: int, guard: Guard) -> list[Subset]:
        """Offer each term's best replacements from the whole space, until none of them helps."""
        for _ in range(POLICY.rounds):
            leader = best[0]
            if self.regression.is_exact(leader):
                break
            replacements = self.improving(leader.terms, guard)[1:]
            if all(next(iter(found), None) in (None, *leader.terms) for found in replacements):
                break
            offered = dict(pool)
            for subset in best[: self.search.settings.n_residuals]:
                offered |= subset.terms
            for found in replacements:
                offered |= _first(found, max(2, count // len(replacements)))
            best = self.regression.best_subsets(offered) or best
            if best[0].terms.keys() == leader.terms.keys():
                break
        return best

    def shortened(self, best: list[Subset]) -> list[Subset]:
        """An exact model with as few terms as can be found: a law often shows itself only once
        further terms have absorbed what hid it. One term was searched exhaustively already."""
        while len(terms := best[0].terms) > 2:
            self.search.dimension = len(terms) - 1
            count = self.search.settings.n_select[len(terms) - 2]
            shorter = self.replace(self.regression.best_subsets(terms), terms, count, UNGUARDED)
            if not self.regression.is_exact(shorter[0]):
                break
            best = shorter
        return best


def refined_search(regression: Regression) -> Iterator[list[Subset]]:
    """The best models of one term, then of two, and so on. An exact last one may have fewer."""
    search, refiner = regression.search, _Refiner(regression)
    terms: Pool = {}
    for dimension, sizes in enumerate(search.settings.subspaces, 1):
        search.dimension = dimension
        if not (best := refiner.extend(terms, sizes)):
            return
        terms = best[0].terms
        yield refiner.shortened(best) if regression.is_exact(best[0]) else best


def _first(pool: Pool, count: int) -> Pool:
    return dict(islice(pool.items(), count))
