"""Least squares as the objective of a search: the target as the engine sees it, and its fits."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..estimation.rounding import EXACT_TERMS, ZERO_OFFSET
from ..model import Model
from .costs import directions_for
from .search import Pool, Search, Subset
from .space import Recipe, as_array, task_codes
from .steps import Guard


@dataclass(frozen=True)
class Fit:
    """Coefficients and residuals are for the linked target, divided by `Regression.scale`."""

    coefficients: NDArray[np.float64]
    intercepts: NDArray[np.float64]
    residuals: NDArray[np.float64]
    leverages: NDArray[np.float64]


class Regression:
    def __init__(self, search: Search) -> None:
        self.search = search
        problem, self._ranking = search.problem, search.settings.ranking
        linked = np.log(problem.y) if search.settings.log_link else problem.y
        self.scale = float(np.abs(linked).max()) or 1.0
        self._y = linked / self.scale
        self._tasks = task_codes(problem)
        given = np.ones(len(linked)) if problem.weights is None else problem.weights
        self._weights = given / given.sum()
        # Each task has its own coefficients, so scaling its target is the same as weighting it.
        task_weights = np.bincount(self._tasks, self._weights)
        equal = self._ranking.task_weighting == "equal"
        emphasis = 1 / (task_weights * len(task_weights)) if equal else np.ones_like(task_weights)
        # Errors in different units add up only as shares of each target's own spread.
        self._relative = np.ones_like(task_weights)
        if len(set(problem.task_units)) > 1 and not search.settings.log_link:
            means = np.bincount(self._tasks, self._weights * linked) / task_weights
            squares = np.bincount(self._tasks, self._weights * (linked - means[self._tasks]) ** 2)
            self._relative = np.sqrt(task_weights / squares)
        emphasis = emphasis * self._relative**2
        self._shares = self._weights * emphasis[self._tasks]
        self._emphasised = self._y * np.sqrt(emphasis)[self._tasks]
        self._fits: dict[tuple[Recipe, ...], Fit] = {}

    def fit(self, terms: Pool) -> Fit:
        # Not by identity, which a scaled or shifted copy with other coefficients shares.
        key = tuple(terms.values())
        if key not in self._fits:
            # In the order of elimination, so that the same columns count as dependent.
            slopes, *rest = self.search.space.fit(as_array(reversed(terms.values())), self._y)
            self._fits[key] = Fit(slopes[:, ::-1], *rest)
        return self._fits[key]

    def correlated(self, previous: list[Subset], count: int, excluded: Pool) -> Pool:
        """The expressions that correlate best with a residual of any of the `previous` models."""
        residuals = np.array([self.fit(subset.terms).residuals for subset in previous])
        residuals *= self._relative[self._tasks]
        if self._ranking.task_score == "mean":
            for residual in residuals:
                norms = np.sqrt(np.bincount(self._tasks, self._weights * residual**2))
                residual /= np.maximum(norms, EXACT_TERMS**2 * norms.max())[self._tasks]
        directions = directions_for(len(previous))
        return self.search.screen(
            "screen_by_correlation", (residuals,), count, directions=directions, excluded=excluded
        )[0]

    def improving(self, terms: Pool, count: int, guard: Guard) -> list[Pool]:
        """The expressions that lower the error most when added, then when replacing each term."""
        arguments = (as_array(terms.values()), self._emphasised)
        lists = len(terms) + 1
        return self.search.screen(
            "screen_by_error_drop", arguments, count, directions=lists, lists=lists, guard=guard
        )

    def best_subsets(self, pool: Pool) -> list[Subset]:
        found = self.search.best_subsets("regression_subsets", (self._emphasised,), pool)
        if self._ranking.metric == "max_error" and found and found[0].loss > EXACT_TERMS:
            found.sort(key=lambda subset: self._misses(subset).max())
        return found

    def is_exact(self, subset: Subset) -> bool:
        return subset.loss <= EXACT_TERMS

    def held_out_error(self, subset: Subset) -> float:
        """The exact leave-one-out RMSE, in which a term that serves a single row gains nothing."""
        fit = self.fit(subset.terms)
        return self._rmse(fit.residuals / np.maximum(1 - fit.leverages, 1e-12))

    def far_better(self, subset: Subset, other: Subset, ratio: float) -> bool:
        """Whether `subset` has under `ratio` of the other's error: on rows left out one by one,
        and also without the row that it depends on most, which may be an outlier."""
        row = int(self.fit(subset.terms).leverages.argmax())

        def error_without_row(model: Subset) -> float:
            fit = self.fit(model.terms)
            squares = self._shares * fit.residuals**2
            return math.sqrt(
                max(squares.sum() - squares[row] / max(1 - fit.leverages[row], 1e-12), 0)
            )

        return all(
            error(subset) < ratio * error(other)
            for error in (self.held_out_error, error_without_row)
        )

    def beats_chance(self, subset: Subset, other: Subset) -> bool:
        """Whether `subset` gains more than the best term of the whole space would on noise."""
        rows = len(self._y) - len(subset.terms)
        gain = 2 * rows * math.log(other.loss / max(subset.loss, 1e-300))
        return gain > 2 * math.log(self.search.space.size) + math.log(len(self._y))

    def scored_model(self, subset: Subset) -> tuple[Model, float, float]:
        """The model, its RMSE and its largest error, both in the target's unit."""
        problem, log_link = self.search.problem, self.search.settings.log_link
        fit, heads = self.fit(subset.terms), problem.heads()
        rows = slice(None) if heads else 0
        offsets = fit.intercepts
        if self.is_exact(subset):
            offsets = np.where(np.abs(offsets) > ZERO_OFFSET * self._typical(), offsets, 0.0)
        model = Model(
            [self.search.expression(recipe) for recipe in subset.terms.values()],
            fit.coefficients[rows] * self.scale,
            offsets[rows] * self.scale,
            link="log" if log_link else "identity",
            target=problem.target,
            unit=problem.unit,
            heads=heads,
        )
        errors = self._misses(subset)
        largest = float(errors.max())
        return model, largest * self._rmse(errors / (largest or 1.0)), largest

    def log_rmse(self, subset: Subset) -> float:
        return self.scale * self._rmse(self.fit(subset.terms).residuals)

    def _typical(self) -> NDArray[np.float64]:
        """The target's mean size in each task."""
        totals = np.bincount(self._tasks, np.abs(self._y))
        return np.asarray(totals / np.bincount(self._tasks).clip(1))

    def _misses(self, subset: Subset) -> NDArray[np.float64]:
        """Each row's absolute error, in the target's unit."""
        errors = self.fit(subset.terms).residuals * self.scale
        if self.search.settings.log_link:
            errors = self.search.problem.y * np.expm1(-errors)
        return np.abs(errors)

    def _rmse(self, errors: NDArray[np.float64]) -> float:
        return math.sqrt(self._shares @ errors**2)
