"""The scikit-learn side of every estimator: `fit` builds a Problem, `predict` uses `model_`."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from ..chemistry.compositions import as_formula_table
from ..model import Model
from ..model.conversions import restated
from ..model.graph import PLAIN
from ..model.inputs import leaves_of
from ..running.context import Context
from ..running.pool import Choice
from ..tables.columns import Array, Columns
from .arguments import aligned, as_table
from .examiner import Examiner
from .problem import Problem
from .protocol import Learner


class Estimator(Learner, BaseEstimator):
    """A `Learner` that is a scikit-learn estimator too. A subclass implements `solve`."""

    # Set only inside another package's wrapper, such as a pipeline, whose `fit` cannot pass it on.
    outer_context: Context | None = None

    @abstractmethod
    def solve(self, problem: Problem, context: Context) -> None:
        """Set the fitted attributes."""

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, candidates: Any = None, groups: Any = None
    ) -> Self:
        """Find a formula for y in the columns of X.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, columns)
            Headers may carry units, as in ``"r_A (AA)"``. An array's columns are x0, x1, ...
        y : Series, array or DataFrame
            The target, named and given a unit by its header. An estimator with a `task` parameter
            also takes several numeric targets, which may have gaps.
        sample_weight : array of shape (rows,), optional
            Weights of the squared errors. Rows of weight zero are left out.
        candidates : DataFrame or array, optional
            Rows to be predicted later. Only descriptors defined on all of them are used.
        groups : array of shape (rows,), optional
            Rows that share a label stay together in any folds that the estimator makes. By
            default, rows with equal features do.

        Returns
        -------
        self
        """
        problem = self.problem(X, y, sample_weight, candidates, groups)
        with self.run_context() as context:
            try:
                return self.fit_problem(problem, context)
            finally:
                self.examine(problem)

    def examine(self, problem: Problem) -> None:
        """Tell the models that users get their limits. A fit within another needs none of that."""

    def run_context(self) -> AbstractContextManager[Context]:
        """The context of a `fit` that was called directly."""
        return nullcontext(self.outer_context) if self.outer_context else Context()

    def fit_problem(self, problem: Problem, context: Context) -> Self:
        # The table is noted first, since an interrupted fit may keep a model.
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        self._headers, self.n_features_in_ = problem.table.headers, problem.table.width
        self._features = [e.name for e in leaves_of(problem.primaries) if e.coding == PLAIN]
        self._composition = problem.composition
        if problem.table.named:
            self.feature_names_in_ = np.array(self._headers, dtype=object)
        if problem.classes:
            self.classes_ = np.array(problem.classes)
        support = self.supports()
        as_it_is = support.needs_every_feature or support.raw_cells
        problem = problem.refilled()
        self.solve(problem if as_it_is else problem.varying().converted(), context)
        return self

    def table_of(self, X: Any) -> Columns:
        """X with the headers that the fitted estimator knows."""
        check_is_fitted(self)
        given = as_table(as_formula_table(X, self._composition))
        named = hasattr(self, "feature_names_in_")
        table = aligned(given, self._headers, named, type(self).__name__)
        if not given.named:
            table.numbers(self._features)
        return table

    def __sklearn_clone__(self) -> Self:
        copy: Self = super().__sklearn_clone__()
        if self.outer_context:
            copy.outer_context = self.outer_context
        return copy


class SymbolicEstimator(Estimator):
    """An estimator whose `solve` sets `model_`, `models_` and `stats_`."""

    model_: Model
    stats_: Any

    @property
    def models_(self) -> pd.DataFrame:
        """Most fits lie within others and are never shown, so formulas are written on first use."""
        if "_shown_" not in vars(self):
            table = self._shown_ = self.listed.copy()
            formulas = [model.formula for model in table["model"]]
            table.insert(table.columns.get_loc("model"), "formula", formulas)
        return self._shown_

    @models_.setter
    def models_(self, table: pd.DataFrame) -> None:
        self._listed_ = table
        self.__dict__.pop("_shown_", None)

    @property
    def listed(self) -> pd.DataFrame:
        """`models_` without its formulas."""
        if "_listed_" not in vars(self):
            raise AttributeError(f"This {type(self).__name__} has no models_ before it is fitted.")
        return self._listed_

    def fit_problem(self, problem: Problem, context: Context) -> Self:
        try:
            return super().fit_problem(problem, context)
        finally:
            # After Ctrl-C too, the models that were kept are in the columns' own units.
            if hasattr(self, "listed") and hasattr(self, "model_"):
                self._change([*self.listed["model"], self.model_], restated)

    def examine(self, problem: Problem) -> None:
        if hasattr(self, "listed") and hasattr(self, "model_"):
            examiner = Examiner(problem, self.is_relative())
            self._change([m for m in self.front() if m.trust is None], examiner.examined)

    def front(self) -> list[Model]:
        """The models that a summary shows as formulas."""
        return [self.model_]

    def is_relative(self) -> bool:
        """Whether the fit has made relative errors small."""
        return self.model_.link == "log"

    def _change(self, models: Iterable[Model], change: Callable[[Model], Model]) -> None:
        new = {id(old): made for old in models if (made := change(old)) is not old}
        if new:
            self.model_ = new.get(id(self.model_), self.model_)
            kept = [new.get(id(old), old) for old in self.listed["model"]]
            self.models_ = self.listed.assign(model=kept)

    def predict(self, X: Any) -> NDArray[Any]:
        """Evaluate `model_`.

        Parameters
        ----------
        X : DataFrame or array
            A DataFrame needs only the columns that the formula uses, in any order. An array needs
            all the columns that `fit` was given, in their order.

        Returns
        -------
        ndarray
            One value per row; NaN, with a warning, where the formula is undefined.
        """
        table = self.table_of(X)
        return np.asarray(self.model_.predict(table))

    def predict_problem(self, problem: Problem) -> Array:
        return problem.predictions(self.model_)

    def choices(self) -> dict[Choice, Model]:
        return {(): self.model_}

    def summary(self) -> pd.DataFrame:
        """The scores of the best model of each size."""
        best = self.models_[self.models_["rank"] == 1]
        return best.drop(columns=["rank", "formula", "model"])

    def marked(self, *columns: str) -> pd.DataFrame:
        """These columns of `models_`, and a mark on the row of `model_`."""
        marks = ["chosen" if model is self.model_ else "" for model in self.models_["model"]]
        return self.models_.assign(**{"": marks})[[*columns]]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")


class SymbolicRegressor(RegressorMixin, SymbolicEstimator):
    """A `SymbolicEstimator` of numbers."""

    @property
    def proved_(self) -> bool:
        """Whether `model_` passes the guard."""
        return bool(self.model_.trust and self.model_.trust.proved)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = self.supports().several_targets
        return tags


def models_table(
    rows: Iterable[tuple[Model, Any, Any]], scores: tuple[str, str] = ("rmse", "max_error")
) -> pd.DataFrame:
    """The `models_` table of (model, score, score) triples, the best of each dimension first."""
    seen: Counter[int] = Counter()
    records = []
    for model, first, second in rows:
        seen[model.dimension] += 1
        rank = seen[model.dimension]
        records.append((model.dimension, rank, first, second, model.complexity, model))
    return pd.DataFrame(records, columns=["dimension", "rank", *scores, "complexity", "model"])
