"""The refined search: screening by the true drop in error, and replacement of terms.

A search this hard also finds descriptors that fit single rows, or that blow up on new ones. So each
dimension is searched among tame descriptors first, for a model that the guard proves, and then
among all of them, whose model is taken only if it is far better. bench/defaults.py tests `TAME`.
"""

from collections.abc import Iterator
from itertools import islice

from ..estimation.guard import EXCESSES
from .classic import classic_search
from .least_squares import LeastSquares
from .search import UNTAMED, Objective, Subset, Terms
from .settings import PROOFS
from .steps import Taming

TAME = Taming(max_excess=EXCESSES[0], max_row_share=0.06)
# The most rounds of replacement in one dimension.
ROUNDS, SEPARATION_ROUNDS = 20, 5


def replaced(
    objective: Objective, best: list[Subset], pool: Terms, taming: Taming, rounds: int
) -> list[Subset]:
    """Offer each term's best replacements from the whole space, until none of them helps."""
    for _ in range(rounds):
        leader, offered = best[0], dict(pool)
        if objective.is_exact(leader):
            break
        for subset in best[: objective.search.settings.n_residuals]:
            offered |= subset.terms
        if not (found := objective.replacements(leader.terms, offered, taming)):
            break
        best = objective.best_subsets(offered | found) or best
        if best[0].terms.keys() == leader.terms.keys():
            break
    return best


class _Refiner:
    def __init__(self, regression: LeastSquares) -> None:
        self.regression, self.search = regression, regression.search
        self.additions: list[Terms] = []

    def extend(self, terms: Terms, sizes: tuple[int, ...]) -> tuple[list[Subset], bool]:
        """The best models with one term more than `terms`, and whether any is proved."""
        self.additions.append(self.regression.additions(terms, TAME))
        pool = dict(terms)
        for found, size in zip(self.additions, sizes, strict=True):
            pool |= dict(islice(found.items(), size))
        tame = self.regression.best_subsets(pool)
        if not tame:
            pool |= self.regression.additions(terms, UNTAMED)
            return self.regression.best_subsets(pool), False
        tame = self.replace(tame, pool, TAME) if terms else tame
        wild = self.replace(tame, pool, UNTAMED)
        proved = tame
        if self.search.problem.wants_proof:
            proved = self.regression.proved_first(tame) or self.proved_addition(terms)
        safe = proved or tame
        return wild if self.demanded(wild[0], safe[0]) else safe, bool(proved)

    def proved_addition(self, terms: Terms) -> list[Subset]:
        """The best proved model that leaves `terms` as they are."""
        grown = (terms | {key: new} for key, new in self.additions[-1].items() if key not in terms)
        proved = (each for each in islice(grown, PROOFS) if self.regression.is_proved(each))
        return next(filter(None, map(self.regression.best_subsets, proved)), [])

    def demanded(self, wild: Subset, tame: Subset) -> bool:
        """Whether the data clearly call for the model that the guard would refuse."""
        regression = self.regression
        if regression.is_exact(wild):
            return True
        return regression.beats_chance(wild, tame) and regression.far_better(wild, tame)

    def replace(self, best: list[Subset], pool: Terms, taming: Taming) -> list[Subset]:
        return replaced(self.regression, best, pool, taming, ROUNDS)

    def shortened(self, best: list[Subset]) -> list[Subset]:
        """An exact model with as few terms as can be found: a law often shows itself only once
        further terms have absorbed what hid it. One term was searched exhaustively already."""
        while len(terms := best[0].terms) > 2:
            self.search.dimension = len(terms) - 1
            shorter = self.replace(self.regression.best_subsets(terms), terms, UNTAMED)
            if not self.regression.is_exact(shorter[0]):
                break
            best = shorter
        return best


def refined_search(regression: LeastSquares) -> Iterator[list[Subset]]:
    """The best models of one term, then of two, and so on. An exact last one may have fewer.

    A dimension without a proved model is held back, until one is proved or far better.
    """
    search, refiner = regression.search, _Refiner(regression)
    terms: Terms = {}
    held: list[list[Subset]] = []
    safest = None
    for dimension, sizes in enumerate(search.settings.subspaces, 1):
        search.dimension = dimension
        best, proved = refiner.extend(terms, sizes)
        if not best:
            return
        terms = best[0].terms
        held.append(refiner.shortened(best) if regression.is_exact(best[0]) else best)
        if proved or not safest or refiner.demanded(best[0], safest):
            yield from held
            held, safest = [], best[0] if proved else None
    search.held_back = bool(held)


def refined_separation(objective: Objective, taming: Taming) -> Iterator[list[Subset]]:
    """The classic loop, with the terms of each dimension's best models replaced."""
    for best in classic_search(objective):
        dimension = objective.search.dimension
        yield replaced(objective, best, {}, taming, SEPARATION_ROUNDS * (dimension > 1))
