"""Separating classes as the objective of a search."""

import math
from dataclasses import dataclass
from functools import partial
from itertools import groupby

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._engine import core
from ..estimation.base import models_table
from ..estimation.guard import EXCESSES
from ..model import Heads, Model
from ..tables.columns import Array
from .screened import Selection, correlations
from .search import Search, Subset, Terms
from .space import Recipe, as_array, task_codes
from .steps import Classes, Correlation, RangeOverlap, Taming

# Looser than a regression's: a row far on its own side of a boundary does no harm.
TAME = Taming(max_excess=EXCESSES[-1], max_row_share=0.25)
# Fortran SISSO's correlation for near copies, and how many times larger they may make a subspace.
_NEAR_COPY, _MOST_GROWTH = 0.99, 3


@dataclass(frozen=True)
class Separator:
    """A fitted classifier, with the rows that it misclassifies and those in an overlap."""

    model: Model
    errors: int
    mixed: NDArray[np.bool_]

    @property
    def overlap(self) -> int:
        return int(np.count_nonzero(self.mixed))


class Separation:
    def __init__(
        self, search: Search, margin: float, convex: NDArray[np.bool_], free_copies: bool
    ) -> None:
        self.search, self._free_copies = search, free_copies
        self._labels = search.problem.y.astype(np.int32)
        self._tasks = task_codes(search.problem)
        self._by_overlap = search.settings.search == "classic"
        self._classes = Classes(self._labels, convex, margin, self._by_overlap)
        self._fits: dict[tuple[int, ...], Separator] = {}

    def fit(self, terms: Terms) -> Separator:
        self._fit_all([terms])
        return self._fits[tuple(terms)]

    def correlated(self, previous: list[Subset], count: int, excluded: Terms) -> Terms:
        """The expressions most likely to separate what the `previous` models leave mixed."""
        if self._by_overlap:
            mixed = (self._mixed_labels(subset.terms) for subset in previous)
            sets = {labels.tobytes(): labels for labels in mixed}
            criterion = RangeOverlap(self._classes, np.array([*sets.values()]))
            if not self._free_copies:
                return self.search.screen(criterion, count, excluded)[0]
            wanted = partial(self._with_near_copies, count)
            return self.search.screen(criterion, _MOST_GROWTH * count, excluded, wanted=wanted)[0]
        pulls = np.vstack([self._pulls(subset.terms) for subset in previous])
        return self.search.screen(Correlation(pulls), count, excluded, TAME)[0]

    def best_subsets(self, pool: Terms) -> list[Subset]:
        return self.search.best_subsets(self._classes, pool)

    def replacements(self, terms: Terms, offered: Terms, taming: Taming) -> Terms:
        """What separates the rows that the terms, and the terms less each one, leave mixed."""
        found: Terms = {}
        share = max(2, self.search.settings.n_select[len(terms) - 1] // 2)
        for dropped in (*terms, None):
            pulls = self._pulls({key: term for key, term in terms.items() if key != dropped})
            found |= self.search.screen(Correlation(pulls), share, offered | found, taming)[0]
        return found

    def is_exact(self, subset: Subset) -> bool:
        fit = self.fit(subset.terms)
        return fit.overlap == 0 and (self._by_overlap or fit.errors == 0)

    def beats_chance(self, subset: Subset, other: Subset) -> bool:
        """Whether the added term mends more rows than the counting error of those left."""
        fits = self.fit(other.terms), self.fit(subset.terms)
        before, after = (fit.overlap if self._by_overlap else fit.errors for fit in fits)
        return before - after > math.sqrt(before)

    def scores(self, losses: Array) -> dict[str, Array]:
        if not self._by_overlap:
            return correlations(losses)
        shares, sizes = core.overlaps_of(self.search.space, self._classes.separation(), losses)
        # A loss holds no more digits than these.
        return {"overlap": np.round(shares * len(self._labels)), "size": sizes.round(4) + 0.0}

    def tabulate(self, subsets: list[Subset]) -> pd.DataFrame:
        for _, alike in groupby((subset.terms for subset in subsets), len):
            self._fit_all(list(alike))
        fits = (self._fits[tuple(subset.terms)] for subset in subsets)
        table = models_table(((f.model, f.errors, f.overlap) for f in fits), ("errors", "overlap"))
        if self._by_overlap:
            scores = self.scores(np.array([subset.loss for subset in subsets]))
            table.insert(4, "size", scores["size"])
            if len(self.search.problem.classes) > 2:
                table.insert(4, "pairwise", scores["overlap"].astype(int))
        return table

    def _with_near_copies(self, count: int, selection: Selection) -> int:
        """How many of the selection it takes to have `count` that are no near copies."""
        recipes, overlaps = selection.recipes, self.scores(selection.losses)["overlap"]
        distinct: list[int] = []
        for overlap in np.unique(overlaps):
            tied, wanted = np.flatnonzero(overlaps == overlap), count - len(distinct)
            distinct += tied[
                core.uncorrelated(self.search.space, recipes[tied], _NEAR_COPY, wanted)
            ].tolist()
            if len(distinct) == count:
                return distinct[-1] + 1
        return len(recipes)

    def _mixed_labels(self, terms: Terms) -> NDArray[np.int32]:
        if not terms or not (mixed := self.fit(terms).mixed).any():
            return self._labels
        # A class without a hull leaves none of the others' rows mixed, but must avoid them all.
        convex = self._classes.convex
        hosts = convex & np.isin(self._tasks, self._tasks[~convex])
        return np.where(mixed | hosts, self._labels, -1)

    def _pulls(self, terms: Terms) -> NDArray[np.float64]:
        """For each class, how its score should move on each row: the hinge loss's gradient."""
        rows, count = np.arange(len(self._labels)), len(self.search.problem.classes)
        if terms:
            scores = self.search.problem.class_scores(self.fit(terms).model)
            pulls = -np.maximum(1 + scores - scores[rows, self._labels, None], 0)
        else:
            pulls = -np.ones((len(rows), count))
        pulls[rows, self._labels] -= pulls.sum(axis=1)
        return pulls.T[: 1 if count == 2 else count]

    def _fit_all(self, subsets: list[Terms]) -> None:
        """They all have the same number of terms."""
        if not (new := [terms for terms in subsets if tuple(terms) not in self._fits]):
            return
        search, problem = self.search, self.search.problem
        places: dict[Recipe, int] = {}
        members = [[places.setdefault(r, len(places)) for r in terms.values()] for terms in new]
        tasks, labels, fits = core.fit_classes(
            search.space, as_array(places), members, self._classes.separation(), search.threads
        )
        heads = Heads(
            task=problem.task,
            tasks=tuple(problem.task_labels[task] for task in tasks if problem.task),
            classes=tuple(problem.classes[label] for label in labels),
        )
        columns = list(map(search.expression, places))
        for terms, own, (weights, mixed, errors) in zip(new, members, fits, strict=True):
            descriptors, slopes = [columns[place] for place in own], weights[:, :-1]
            model = Model(descriptors, slopes, weights[:, -1], target=problem.target, heads=heads)
            self._fits[tuple(terms)] = Separator(model, errors, mixed > 0)
