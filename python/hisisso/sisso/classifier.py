"""The SISSO classifier."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin

from .._parameters import real
from ..errors import InputError
from ..estimation.intake import Support
from ..estimation.problem import Problem
from .classic import classic_search
from .estimator import Dimensions, SISSOEstimator
from .options import Ranking
from .refined import refined_separation
from .search import Objective, Search
from .separation import TAME, Separation
from .settings import Settings, read_settings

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
    dimension, rung, max_complexity, operators, n_select, n_residuals, features, units, gaps,
    task, ranking, rules, resources, n_jobs, verbose
        As for `SISSORegressor`. Each task has its own hulls and boundaries. Of `Ranking`, only
        `n_models` and `stop` apply.

    Attributes
    ----------
    model_ : Model
        The best model of the highest dimension, or of the lowest that separates the classes. It
        has a linear score per class, and predicts the class whose score is largest.
    models_ : DataFrame
        The best models of each dimension: dimension, rank, errors (rows misclassified), overlap
        (rows inside another class's hull), complexity, formula and model.
    classes_ : ndarray
    stats_ : SearchStats
    """

    dimension: int = 2
    _: KW_ONLY
    margin: float = 0.0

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

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # Two functions of one column put the rows on a curve, where no hull holds any of them.
        tags.classifier_tags.poor_score = self.search == "classic"
        return tags

    def supports(self) -> Support:
        return Support(classes=True)

    def settings(self, problem: Problem) -> Settings:
        settings = read_settings(self, len(problem.y), classify=True)
        for name in ("metric", "task_weighting", "task_score"):
            if getattr(settings.ranking, name) != getattr(Ranking, name):
                raise InputError(f"Ranking's {name} applies to regression only. Leave it out.")
        real("margin", self.margin)
        if len(problem.classes) > MAX_CLASSES:
            raise InputError(
                f"{problem.target!r} has {len(problem.classes)} classes, and the limit is "
                f"{MAX_CLASSES}. To predict a number, use SISSORegressor."
            )
        return settings

    def _start(self, search: Search) -> tuple[Objective, Dimensions]:
        objective = Separation(search, self.margin)
        classic = self.search == "classic"
        return objective, classic_search(objective) if classic else refined_separation(
            objective, TAME
        )
