"""Least squares as the objective of a search: the target as the engine sees it, and its fits."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..estimation.base import models_table
from ..estimation.guard import FAR_BETTER, Guard
from ..estimation.rounding import EXACT, ZERO_OFFSET
from ..estimation.scores import rms
from ..model import Model
from ..model.graph import Expr
from ..tables.columns import Array
from .screened import correlations
from .search import UNTAMED, Search, Subset, Terms
from .settings import PROOFS
from .space import Recipe, as_array, samples_of, task_codes
from .steps import Correlation, ErrorDrop, Taming


@dataclass(frozen=True)
class LinearFit:
    """Coefficients and residuals are for the linked target, divided by `LeastSquares.scale`."""

    coefficients: NDArray[np.float64]
    intercepts: NDArray[np.float64]
    residuals: NDArray[np.float64]
    leverages: NDArray[np.float64]


class Fitted(NamedTuple):
    """Descriptors with their fit, and its loss as that of a `Subset`."""

    loss: float
    descriptors: list[Expr]
    fit: LinearFit


Ranked = TypeVar("Ranked", Subset, Fitted)


class LeastSquares:
    def __init__(self, search: Search) -> None:
        self.search = search
        problem, self._ranking = search.problem, search.settings.ranking
        self.guard = Guard(problem, relative=search.settings.log_link)
        linked = np.log(problem.y) if search.settings.log_link else problem.y
        self.scale = float(np.abs(linked).max()) or 1.0
        self._y = linked / self.scale
        self._tasks = task_codes(problem)
        self._weights = problem.shares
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
        self._gains = np.sqrt(emphasis)
        self.target = self._y * self._gains[self._tasks]
        self._fits: dict[tuple[Recipe, ...], LinearFit] = {}
        self._screened: dict[tuple[frozenset[int], Taming], list[Terms]] = {}

    def fit(self, terms: Terms) -> LinearFit:
        # Not by identity, which a scaled or shifted copy with other coefficients shares.
        key = tuple(terms.values())
        if key not in self._fits:
            # In the order of elimination, so that the same columns count as dependent.
            recipes = as_array(reversed(terms.values()))
            slopes, *rest = self.search.space.fit(recipes, self.target)
            self._fits[key] = self._unemphasised(slopes[:, ::-1], *rest)
        return self._fits[key]

    def fit_of(self, descriptors: list[Expr]) -> LinearFit:
        """The same for descriptors from outside the space."""
        samples = samples_of(self.search.spec, self.search.settings.log_link)
        values = self.search.problem.evaluate(descriptors)
        return self._unemphasised(*samples.fit(values, self.target))

    def correlated(self, previous: list[Subset], count: int, excluded: Terms) -> Terms:
        """The expressions that correlate best with a residual of any of the `previous` models."""
        residuals = np.array([self.fit(subset.terms).residuals for subset in previous])
        return self.explaining(residuals, count, excluded)

    def explaining(self, residuals: Array, count: int, excluded: Terms) -> Terms:
        """The same for given residuals."""
        residuals = residuals * self._relative[self._tasks]
        if self._ranking.task_score == "mean":
            for residual in residuals:
                norms = np.sqrt(np.bincount(self._tasks, self._weights * residual**2))
                residual /= np.maximum(norms, EXACT**2 * norms.max())[self._tasks]
        return self.search.screen(Correlation(residuals), count, excluded)[0]

    def additions(self, terms: Terms, taming: Taming) -> Terms:
        """The expressions that lower the error most when added."""
        known = self._screened.get((frozenset(terms), taming))
        return known[0] if known and known[0] else self._improving(terms, taming, True)[0]

    def replacements(self, terms: Terms, offered: Terms, taming: Taming) -> Terms:
        # The next dimension starts among tame descriptors, so one pass may serve it too.
        adds = taming != UNTAMED and len(terms) < self.search.settings.dimension
        known = self._screened.get((frozenset(terms), taming))
        _, *lists = known or self._improving(terms, taming, adds)
        if all(next(iter(found), None) in (None, *terms) for found in lists):
            return {}
        return {key: term for found in lists for key, term in found.items()}

    def _improving(self, terms: Terms, taming: Taming, adds: bool) -> list[Terms]:
        """The best additions, if it `adds`, and then the best replacements of each term."""
        counts, size = self.search.settings.n_select, len(terms)
        additions = max(counts[size], PROOFS + size) if adds else 0
        share = max(2, counts[size - 1] // size) if terms else 1
        found = self.search.screen(
            ErrorDrop(as_array(terms.values()), self.target, additions), share, taming=taming
        )
        self._screened[frozenset(terms), taming] = found
        return found

    def best_subsets(self, pool: Terms) -> list[Subset]:
        found = self.search.best_subsets(self.target, pool)
        return self._by_metric(found, lambda subset: self.fit(subset.terms))

    def ranked(self, models: list[Fitted]) -> list[Fitted]:
        """Models that come in the order of their losses, in that of the ranking's metric."""
        return self._by_metric(models, lambda model: model.fit)

    def proved_first(self, best: list[Subset]) -> list[Subset]:
        """The finalists from the first that the guard proves, if it proves any."""
        proved = (place for place, each in enumerate(best[:PROOFS]) if self.is_proved(each.terms))
        return best[next(proved, len(best)) :]

    def is_proved(self, terms: Terms) -> bool:
        return self.guard.proves(self.scored_model(Subset(1.0, terms))[0])

    def is_exact(self, subset: Subset) -> bool:
        return subset.loss <= EXACT

    def held_out_error(self, subset: Subset) -> float:
        """The exact leave-one-out RMSE, in which a term that serves a single row gains nothing."""
        fit = self.fit(subset.terms)
        return rms(fit.residuals / np.maximum(1 - fit.leverages, 1e-12), self._shares)

    def far_better(self, subset: Subset, other: Subset) -> bool:
        """Whether `subset` has far less error than the other: on rows left out one by one,
        and also without the row that it depends on most, which may be an outlier."""
        row = int(self.fit(subset.terms).leverages.argmax())

        def error_without_row(model: Subset) -> float:
            fit = self.fit(model.terms)
            squares = self._shares * fit.residuals**2
            return math.sqrt(
                max(squares.sum() - squares[row] / max(1 - fit.leverages[row], 1e-12), 0)
            )

        return all(
            error(subset) < FAR_BETTER * error(other)
            for error in (self.held_out_error, error_without_row)
        )

    def beats_chance(self, subset: Subset, other: Subset) -> bool:
        """Whether `subset` gains more than the best term of the whole space would on noise."""
        rows = len(self._y) - len(subset.terms)
        gain = 2 * rows * math.log(other.loss / max(subset.loss, 1e-300))
        return gain > 2 * math.log(self.search.space.size) + math.log(len(self._y))

    def scores(self, losses: Array) -> dict[str, Array]:
        return correlations(losses)

    def scored_model(self, subset: Subset) -> tuple[Model, float, float]:
        """The model, its RMSE and its largest error, both in the target's unit."""
        return self._scored(self._fitted(subset))

    def tabulate(self, subsets: list[Subset]) -> pd.DataFrame:
        return self.table([self._fitted(subset) for subset in subsets])

    def table(self, models: list[Fitted]) -> pd.DataFrame:
        table = models_table(map(self._scored, models))
        if self.search.settings.log_link:
            errors = [rms(model.fit.residuals, self._shares) for model in models]
            table.insert(4, "log_rmse", self.scale * np.array(errors))
        return table

    def _fitted(self, subset: Subset) -> Fitted:
        descriptors = [self.search.expression(recipe) for recipe in subset.terms.values()]
        return Fitted(subset.loss, descriptors, self.fit(subset.terms))

    def _scored(self, fitted: Fitted) -> tuple[Model, float, float]:
        problem, log_link = self.search.problem, self.search.settings.log_link
        fit, heads = fitted.fit, problem.heads()
        rows = slice(None) if heads else 0
        offsets = fit.intercepts
        if fitted.loss <= EXACT:
            typical = np.bincount(self._tasks, np.abs(self._y)) / np.bincount(self._tasks).clip(1)
            offsets = np.where(np.abs(offsets) > ZERO_OFFSET * typical, offsets, 0.0)
        model = Model(
            fitted.descriptors,
            fit.coefficients[rows] * self.scale,
            offsets[rows] * self.scale,
            link="log" if log_link else "identity",
            target=problem.target,
            unit=problem.unit,
            heads=heads,
        )
        errors = self._misses(fit)
        return model, rms(errors, self._shares), float(errors.max())

    def _by_metric(self, found: list[Ranked], fit: Callable[[Ranked], LinearFit]) -> list[Ranked]:
        if self._ranking.metric == "max_error" and found and found[0].loss > EXACT:
            found.sort(key=lambda each: self._misses(fit(each)).max())
        return found

    def _unemphasised(
        self, slopes: Array, intercepts: Array, residuals: Array, leverages: Array
    ) -> LinearFit:
        """The engine fits the emphasised target, since the best shared signs depend on it."""
        gains = self._gains
        return LinearFit(
            slopes / gains[:, None], intercepts / gains, residuals / gains[self._tasks], leverages
        )

    def _misses(self, fit: LinearFit) -> NDArray[np.float64]:
        """Each row's absolute error, in the target's unit."""
        errors = fit.residuals * self.scale
        if self.search.settings.log_link:
            errors = self.search.problem.y * np.expm1(-errors)
        return np.abs(errors)
