"""The scikit-learn side of every estimator: `fit` builds a Problem, `predict` uses `model_`."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from .._columns import Columns, headers_of
from ..errors import InputError
from ..model import Model
from .arguments import as_table
from .intake import Intake
from .problem import Problem

# One of a fit's models, as in (("stage", 2), ("dimension", 3)). Simpler models sort first.
Choice = tuple[tuple[str, int], ...]


class SymbolicEstimator(BaseEstimator, ABC):
    """An estimator whose result is a `Model`.

    A subclass implements `_fit`. Its parameters `features`, `units`, `target_unit` and `task`,
    where it has them, decide how the table is read; it can override `_intake` to read it otherwise.
    """

    model_: Model
    models_: pd.DataFrame
    stats_: Any

    @abstractmethod
    def _fit(self, problem: Problem) -> None:
        """Set `model_`, `models_` and `stats_`."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None, candidates: Any = None) -> Self:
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

        Returns
        -------
        self
        """
        X = as_table(X)
        problem = self._problem(X, y, sample_weight, candidates)
        return self._fit_problem(problem, named=headers_of(X) is not None)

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
        table = self._table(X)
        return np.asarray(self.model_.predict(table))

    def _problem(self, X: Any, y: Any, sample_weight: Any, candidates: Any) -> Problem:
        X = as_table(X)
        table = Columns(X)
        if candidates is not None:
            candidates = self._by_name(
                as_table(candidates), table.headers, headers_of(X) is not None
            )
        return self._intake().problem(table, y, sample_weight, candidates)

    def _intake(self) -> Intake:
        """How `fit` reads its arguments."""
        return Intake(
            features=getattr(self, "features", None),
            units=getattr(self, "units", "headers"),
            target_unit=getattr(self, "target_unit", None),
            task=getattr(self, "task", None),
            classify=self._classifies,
            several_targets=hasattr(self, "task") and not self._classifies,
        )

    def _choices(self) -> dict[Choice, Model]:
        """The models of this fit that a validation may choose between."""
        if not hasattr(self, "dimension"):
            return {(): self.model_}
        best = self.models_["model"].to_numpy()[self.models_["rank"].to_numpy() == 1]
        return {(("dimension", model.dimension),): model for model in best}

    def _spell_out(self) -> None:
        """Replace parameters that stand for a default estimator by that estimator."""

    @property
    def _classifies(self) -> bool:
        return isinstance(self, ClassifierMixin)

    def _fit_problem(self, problem: Problem, *, named: bool = True) -> Self:
        """Note which table the model belongs to, then fit: an interrupted fit may keep a model."""
        for result in ("model_", "models_", "stats_"):
            self.__dict__.pop(result, None)
        self._headers = problem.table.headers
        self._features = [expr.name for expr in problem.primaries if expr.op == "column"]
        self.n_features_in_ = len(self._headers)
        if named:
            self.feature_names_in_ = np.array(self._headers, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        if problem.classes:
            self.classes_ = np.array(problem.classes)
        self._fit(problem)
        return self

    def _table(self, X: Any) -> pd.DataFrame:
        """X with the headers that `model_` knows."""
        check_is_fitted(self)
        X = as_table(X)
        table = self._by_name(X, self._headers, hasattr(self, "feature_names_in_"))
        if headers_of(X) is None:
            table.numbers(self._features)
        return table.labelled()

    def _by_name(self, X: Any, headers: list[str], named: bool) -> Columns:
        """Columns go by name if both tables have names, and by position otherwise."""
        own = headers_of(X)
        if own is not None and (named or set(own) <= set(headers)):
            return Columns(X)
        if X.shape[1] != len(headers):
            raise InputError(
                f"X has {X.shape[1]} features, but {type(self).__name__} is expecting "
                f"{len(headers)} features as input."
            )
        return Columns(X, headers)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_") and hasattr(self, "n_features_in_")


class SymbolicRegressor(RegressorMixin, SymbolicEstimator):
    """A `SymbolicEstimator` of numbers."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = hasattr(self, "task")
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
        records.append(
            (model.dimension, rank, first, second, model.complexity, model.formula, model)
        )
    return pd.DataFrame(
        records, columns=["dimension", "rank", *scores, "complexity", "formula", "model"]
    )
