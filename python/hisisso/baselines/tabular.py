"""What the forest and the network share: a table of numbers and categories, read by name."""

from abc import abstractmethod
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from sklearn.base import RegressorMixin

from ..estimation.base import Estimator
from ..estimation.intake import Intake, Support
from ..estimation.problem import Problem
from ..running.context import Context
from ..tables.columns import Array, Columns, Rows


class TabularRegressor(RegressorMixin, Estimator):
    """Reads text columns as categories, coded from 1 in sorted order; an unseen one is 0."""

    features: Any
    random_state: int | None
    n_jobs: int | None

    @abstractmethod
    def _fit(self, numbers: Array, codes: Rows, problem: Problem, context: Context) -> None:
        """Fit to the numeric columns and the codes of the categorical ones."""

    @abstractmethod
    def _predict(self, numbers: Array, codes: Rows) -> Array:
        """Predict from the numeric columns and the codes of the categorical ones."""

    def supports(self) -> Support:
        return Support(raw_cells=True)

    def intake(self) -> Intake:
        return Intake(self.features)

    def solve(self, problem: Problem, context: Context) -> None:
        table, rows = problem.table, problem.rows
        texts = [n for n in problem.inputs if _is_text(table.frame.iloc[rows, table.position(n)])]
        self.categories_ = {name: sorted(set(_texts(table, name, rows))) for name in texts}
        self._numeric = [name for name in problem.inputs if name not in texts]
        context = context.narrowed(self.n_jobs, seed=self.random_state)
        self._fit(*self._encode(table, rows), problem, context)

    def predict(self, X: Any) -> Array:
        """One prediction for each row of X."""
        table = self.table_of(X)
        return self._predict(*self._encode(table, np.arange(len(table))))

    def predict_problem(self, problem: Problem) -> Array:
        return self._predict(*self._encode(problem.table, problem.rows))

    def _encode(self, table: Columns, rows: Rows) -> tuple[Array, Rows]:
        codes = np.zeros((len(rows), len(self.categories_)), dtype=np.intp)
        for index, (name, categories) in enumerate(self.categories_.items()):
            codes[:, index] = pd.Index(categories).get_indexer(_texts(table, name, rows)) + 1
        return table.numbers(self._numeric, rows).T, codes


def _is_text(cells: pd.Series) -> bool:
    """A column with some numbers in it is numeric, so that a stray word is reported."""
    kind = infer_dtype(cells)
    return kind == "categorical" or (
        kind == "string" and bool(pd.to_numeric(cells, errors="coerce").isna().all())
    )


def _texts(table: Columns, name: str, rows: Rows) -> list[str]:
    return [str(cell).strip() for cell in table.cells(name)[rows]]
