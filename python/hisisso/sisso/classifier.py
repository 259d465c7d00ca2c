"""The SISSO classifier."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, clone

from .._parameters import flag, one_of, real
from ..errors import InputError, each_notice_once, suggest
from ..estimation.fold_fits import tested_choices
from ..estimation.intake import Support
from ..estimation.problem import Problem
from ..model import Model
from ..model.probabilities import fitted_temperature
from ..model.trust import Trust
from ..running.context import Context
from ..running.pool import nearest
from .classic import classic_search
from .estimator import Dimensions, SISSOEstimator
from .options import Ranking
from .refined import refined_separation
from .search import Objective, Search, Subset
from .separation import TAME, Separation
from .settings import Settings, SettingsError, read_settings
from .space import task_codes

MAX_CLASSES = 30


@dataclass(eq=False, repr=False)
class SISSOClassifier(ClassifierMixin, SISSOEstimator):
    """Finds a few descriptors in which classes lie apart, and linear boundaries between them.

    Parameters
    ----------
    search : "refined" or "classic"
        "classic" minimises the rows inside the convex hull of another class. That is a poor guide
        where classes truly mix, so "refined" minimises the boundary's own errors, and replaces
        terms while that helps.
    margin : float
        A row this near a hull, in the descriptors' own units, counts as inside it. Rows within a
        millionth of a standard deviation always do.
    nonconvex : list of classes, dict of such lists by task, or None
        Classes without a hull of their own, for the classic search: only their rows in other
        classes' hulls count. The boundaries stay linear, and cannot enclose a class.
    free_copies : bool
        In classic screening, as in Fortran SISSO, an expression takes none of the `n_select` places
        if a selected one has the same overlap and a correlation of over 0.99 with it. It is still
        searched, so the subspace grows, at most threefold.
    class_weight : "balanced", dict of weights by class, or None
        Multiplies each row's weight. "balanced" lets each class count the same, however rare.
    dimension, rung, max_complexity, operators, n_select, n_residuals, features, units, gaps, task,
    composition, elements, constraints, ranking, rules, resources, n_jobs, verbose
        As for `SISSORegressor`. Each task has its own hulls and boundaries. Of `Ranking`, only
        `n_models`, `stop` and `max_correlation` apply.

    Attributes
    ----------
    model_ : Model
        The best model of the highest dimension, or of the lowest that separates the classes. It
        has a linear score per class, and predicts the class whose score is largest.
    models_ : DataFrame
        The best models of each dimension: dimension, rank, errors (rows misclassified), overlap
        (rows inside another class's hull), complexity, formula and model. The classic search
        counts more rows where the hulls mislead, and breaks ties by the overlap's size. Of over two
        classes, it ranks by pairwise, in which a row counts once for each class that it overlaps.
    overlapping_ : ndarray of bool
        The training rows that count in the overlap of `model_`.
    classes_ : ndarray
    stats_ : SearchStats
    """

    dimension: int = 2
    _: KW_ONLY
    margin: float = 0.0
    nonconvex: Sequence[Any] | Mapping[Any, Sequence[Any]] | None = None
    free_copies: bool = False
    class_weight: Literal["balanced"] | Mapping[Any, float] | None = None

    def solve(self, problem: Problem, context: Context) -> None:
        self._calibrator = _Calibrator(clone(self).set_params(resources=None), problem)
        super().solve(class_weighted(problem, self.class_weight), context)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The probability of each of `classes_` for each row of X.

        Training scores are too sure of themselves, so the first call repeats the search in five
        folds, and calibrates on their held-out rows.
        """
        table = self.table_of(X)
        trust = self.model_.trust or Trust(ranges={}, widened={})
        trust = replace(trust, temperature=self._calibrator.temperature(self.model_))
        return self._in_order(self.model_.with_trust(trust).predict_proba(table))

    def _in_order(self, probabilities: pd.DataFrame) -> NDArray[np.float64]:
        return np.asarray(probabilities.reindex(columns=self.classes_.tolist(), fill_value=0.0))

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """The score of each class; for two classes, the second's less the first's.

        A class that the row's task lacks scores -inf.
        """
        table = self.table_of(X)
        heads = self.model_.heads
        order = [heads.outputs.index(label) for label in self.classes_.tolist()] if heads else []
        scores = self.model_.scores(table)[:, order]
        scores[np.isnan(scores) & ~np.isnan(scores).all(axis=1, keepdims=True)] = -np.inf
        return scores[:, 1] - scores[:, 0] if len(order) == 2 else scores

    def supports(self) -> Support:
        return Support(classes=True, needs_every_feature=self._keeps_constants())

    def settings(self, problem: Problem) -> Settings:
        settings = read_settings(self, len(problem.y), classify=True)
        for name in ("metric", "task_weighting", "task_score"):
            if getattr(settings.ranking, name) != getattr(Ranking, name):
                raise InputError(f"Ranking's {name} applies to regression only. Leave it out.")
        real("margin", self.margin)
        flag("free_copies", self.free_copies)
        if not _convex_rows(problem, self.nonconvex).all():
            settings.require_classic("nonconvex")
        if len(problem.classes) > MAX_CLASSES:
            raise InputError(
                f"{problem.target!r} has {len(problem.classes)} classes, and the limit is "
                f"{MAX_CLASSES}. To predict a number, use SISSORegressor."
            )
        return settings

    def _keep(self, objective: Separation, finished: list[list[Subset]], table: Any) -> None:
        self.overlapping_ = objective.fit(finished[-1][0].terms).mixed
        super()._keep(objective, finished, table)

    def _start(self, search: Search) -> tuple[Objective, Dimensions]:
        convex = _convex_rows(search.problem, self.nonconvex)
        objective = Separation(search, self.margin, convex, self.free_copies)
        classic = self.search == "classic"
        return objective, classic_search(objective) if classic else refined_separation(
            objective, TAME
        )


@dataclass
class _Calibrator:
    """An unfitted search and its rows, kept until probabilities are first asked for."""

    search: SISSOClassifier
    problem: Problem
    _found: dict[Model, float] = field(default_factory=dict)

    def temperature(self, model: Model) -> float:
        if model not in self._found:
            with each_notice_once(), Context(seed=0) as context:
                self._found[model] = self._fitted(model, context)
        return self._found[model]

    def _fitted(self, model: Model, context: Context) -> float:
        # A repeated row is then exactly a heavier one.
        problem = self.problem.merged()
        weighted = class_weighted(problem, self.search.class_weight)
        try:
            tested = tested_choices(self.search, problem, context)
        except InputError:  # The rows are too few for folds.
            return fitted_temperature(weighted.class_scores(model), weighted.y, weighted.shares)
        own = tested[nearest((("dimension", model.dimension),), tuple(tested))]
        return replace(own, problem=weighted).temperature()


def class_weighted(problem: Problem, given: Any) -> Problem:
    if given is None:
        return problem
    codes, factors = problem.y.astype(int), np.ones(len(problem.classes))
    if isinstance(given, Mapping):
        for code, weight in zip(
            _codes(given, problem.classes, "class", "class_weight"), given.values(), strict=True
        ):
            factors[code] = real("class_weight", weight, 1e-300, 1e300)
    else:
        one_of("class_weight", given, ("balanced",))
        factors = 1 / (len(factors) * np.bincount(codes, problem.shares).clip(1e-300))
    return replace(
        problem, weights=factors[codes] * (1 if problem.weights is None else problem.weights)
    )


def _convex_rows(problem: Problem, nonconvex: Any) -> NDArray[np.bool_]:
    """Whether each row's class has a hull in that row's task."""
    tasks, convex = task_codes(problem), np.ones(len(problem.y), bool)
    if isinstance(nonconvex, Mapping):
        for task, classes in nonconvex.items():
            own = tasks == _codes([task], problem.task_labels, "task")[0]
            convex[own] = ~np.isin(problem.y[own], _codes(classes, problem.classes, "class"))
    elif nonconvex is not None:
        convex = ~np.isin(problem.y, _codes(nonconvex, problem.classes, "class"))
    if not convex.any():
        raise SettingsError("nonconvex leaves no class with a hull, so nothing can overlap.")
    return convex


def _codes(labels: Any, known: tuple[Any, ...], kind: str, name: str = "nonconvex") -> list[int]:
    if isinstance(labels, str) or not isinstance(labels, Iterable):
        raise InputError(f"nonconvex must list classes, as in [{labels!r}].")
    for label in labels:
        if label not in known:
            raise InputError(f"{name}: there is no {kind} {label!r}.{suggest(label, known)}")
    return [known.index(label) for label in labels]
