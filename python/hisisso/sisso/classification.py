"""Separating classes as the objective of a search."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._engine import core
from ..model import Heads, Model
from .costs import directions_for
from .search import Pool, Search, Subset
from .space import as_array, task_codes
from .steps import Guard

# Looser than a regression's guard: a row far on its own side of a boundary does no harm.
TAME = Guard(allow_poles=False, max_row_share=0.25)
MAX_ROUNDS = 5


@dataclass(frozen=True)
class Separator:
    """A fitted classifier. `scores` is rows x classes, -inf for a class that a row's task lacks."""

    model: Model
    scores: NDArray[np.float64]
    mixed: NDArray[np.bool_]


class Classification:
    def __init__(self, search: Search, margin: float) -> None:
        self.search, self._margin = search, margin
        self._labels = search.problem.y.astype(np.int32)
        self._tasks = task_codes(search.problem)
        self._by_overlap = search.settings.search == "classic"
        self._fits: dict[tuple[int, ...], Separator] = {}

    def fit(self, terms: Pool) -> Separator:
        key = tuple(terms)
        if key not in self._fits:
            self._fits[key] = self._separator(terms)
        return self._fits[key]

    def correlated(self, previous: list[Subset], count: int, excluded: Pool) -> Pool:
        """The expressions most likely to separate what the `previous` models leave mixed."""
        if self._by_overlap:
            sets = np.unique([self._mixed_labels(subset.terms) for subset in previous], axis=0)
            arguments = (sets, self._margin)
            return self.search.screen(
                "screen_by_overlap", arguments, count, directions=len(sets), excluded=excluded
            )[0]
        pulls = np.vstack([self._pulls(subset.terms) for subset in previous])
        directions = directions_for(len(pulls))
        return self.search.screen(
            "screen_by_correlation",
            (pulls,),
            count,
            directions=directions,
            excluded=excluded,
            guard=TAME,
        )[0]

    def best_subsets(self, pool: Pool) -> list[Subset]:
        arguments = (self._labels, self._margin, self._by_overlap)
        return self.search.best_subsets("separating_subsets", arguments, pool)

    def replace(self, best: list[Subset]) -> list[Subset]:
        """Offer what the leader, and the leader less each term, leave mixed, while that helps."""
        share = max(2, self.search.settings.n_select[self.search.dimension - 1] // 2)
        for _ in range(MAX_ROUNDS if self.search.dimension > 1 else 0):
            leader = best[0]
            if self.is_exact(leader):
                break
            finalists = best[: self.search.settings.n_residuals]
            pool = {key: term for subset in finalists for key, term in subset.terms.items()}
            for dropped in (*leader.terms, None):
                rest = {key: term for key, term in leader.terms.items() if key != dropped}
                pool |= self.correlated([Subset(1.0, rest)], share, excluded=pool)
            best = self.best_subsets(pool)
            if best[0].loss >= leader.loss:
                break
        return best

    def is_exact(self, subset: Subset) -> bool:
        _, errors, overlap = self.scored_model(subset)
        return overlap == 0 and (self._by_overlap or errors == 0)

    def beats_chance(self, subset: Subset, smaller: Subset) -> bool:
        """Whether the added term mends more rows than the counting error of those left."""
        before, after = (self.scored_model(s)[1:][self._by_overlap] for s in (smaller, subset))
        return before - after > math.sqrt(before)

    def scored_model(self, subset: Subset) -> tuple[Model, int, int]:
        """The model, the rows that it misclassifies, and those inside another class's hull."""
        fit = self.fit(subset.terms)
        return (
            fit.model,
            int((fit.scores.argmax(axis=1) != self._labels).sum()),
            int(fit.mixed.sum()),
        )

    def _mixed_labels(self, terms: Pool) -> NDArray[np.int32]:
        return np.where(self.fit(terms).mixed, self._labels, -1) if terms else self._labels

    def _pulls(self, terms: Pool) -> NDArray[np.float64]:
        """For each class, how its score should move on each row: the hinge loss's gradient."""
        rows, count = np.arange(len(self._labels)), len(self.search.problem.classes)
        if terms:
            scores = self.fit(terms).scores
            pulls = -np.maximum(1 + scores - scores[rows, self._labels, None], 0)
        else:
            pulls = -np.ones((len(rows), count))
        pulls[rows, self._labels] -= pulls.sum(axis=1)
        return pulls.T[: 1 if count == 2 else count]

    def _separator(self, terms: Pool) -> Separator:
        problem, recipes = self.search.problem, terms.values()
        tasks, labels, weights, mixed = core.fit_classes(
            self.search.space, as_array(recipes), self._labels, self._margin
        )
        descriptors = [self.search.expression(recipe) for recipe in recipes]
        heads = Heads(
            task=problem.task,
            tasks=tuple(problem.task_labels[task] for task in tasks if problem.task),
            classes=tuple(problem.classes[label] for label in labels),
        )
        slopes, intercepts = weights[:, :-1], weights[:, -1]
        model = Model(descriptors, slopes, intercepts, target=problem.target, heads=heads)
        values = problem.evaluate(descriptors).T
        scores = np.full((len(values), len(problem.classes)), -np.inf)
        for task, label, slope, intercept in zip(tasks, labels, slopes, intercepts, strict=True):
            rows = self._tasks == task
            scores[rows, label] = values[rows] @ slope + intercept
        return Separator(model, scores, mixed > 0)
