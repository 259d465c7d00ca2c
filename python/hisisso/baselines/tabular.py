"""What the forest and the network share: a table of numbers and categories, read by name."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import infer_dtype
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from .._columns import Columns, headers_of
from ..estimation.arguments import as_table, read_weights, target_table, without_target
from ..estimation.intake import Intake

Array = NDArray[np.float64]


class TabularRegressor(RegressorMixin, BaseEstimator, ABC):
    """Reads text columns as categories, coded from 1 in sorted order; an unseen one is 0."""

    features: Any

    @abstractmethod
    def _fit(
        self, numbers: Array, codes: NDArray[np.intp], y: Array, weights: Array | None
    ) -> None:
        """Fit to the numeric columns and the codes of the categorical ones."""

    @abstractmethod
    def _predict(self, numbers: Array, codes: NDArray[np.intp]) -> Array:
        """Predict from the numeric columns and the codes of the categorical ones."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the encoding and the model to these rows, and return the estimator."""
        X = as_table(X)
        table = Columns(X)
        names = Intake(features=self.features).feature_names(table)
        names, targets = without_target(names, table, target_table(y, table))
        validate_data(self, X, skip_check_array=True)
        self._headers = table.headers
        self.categories_ = {
            name: sorted(set(_texts(table, name))) for name in names if _is_text(table.cells(name))
        }
        self._numeric = [name for name in names if name not in self.categories_]
        values = targets.numbers(targets.names)[0]
        self._fit(*self._encode(table), values, read_weights(sample_weight, table))
        return self

    def predict(self, X: Any) -> Array:
        """One prediction for each row of X."""
        check_is_fitted(self)
        X = as_table(X)
        if headers_of(X) is not None and hasattr(self, "feature_names_in_"):
            return self._predict(*self._encode(Columns(X)))
        validate_data(self, X, skip_check_array=True, reset=False)
        return self._predict(*self._encode(Columns(X, self._headers)))

    def _encode(self, table: Columns) -> tuple[Array, NDArray[np.intp]]:
        codes = np.zeros((len(table), len(self.categories_)), dtype=np.intp)
        for index, (name, categories) in enumerate(self.categories_.items()):
            codes[:, index] = pd.Index(categories).get_indexer(_texts(table, name)) + 1
        return table.numbers(self._numeric).T, codes


def _is_text(cells: pd.Series) -> bool:
    """A column with some numbers in it is numeric, so that a stray word is reported."""
    kind = infer_dtype(cells)
    return kind == "categorical" or (
        kind == "string" and bool(pd.to_numeric(cells, errors="coerce").isna().all())
    )


def _texts(table: Columns, name: str) -> list[str]:
    return [str(cell).strip() for cell in table.cells(name)]
