"""The random forest of Loftis et al."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestRegressor

from ..estimation.problem import Problem
from ..running.context import Context
from ..tables.columns import Array, Rows
from .tabular import TabularRegressor


@dataclass(eq=False, repr=False)
class RandomForest(TabularRegressor):
    """The forest of Loftis et al., J. Phys. Chem. A 125, 435 (2021), section 2.6.

    Text columns, such as the space group, are coded as ordinals from the training rows.

    Parameters
    ----------
    n_estimators : int
        The number of trees.
    criterion : str
        The loss, as in scikit-learn's `RandomForestRegressor`.
    features : list of str, optional
        The columns to use; by default all.
    random_state : int, optional
    n_jobs : int, optional
        Threads; by default all cores.

    Attributes
    ----------
    forest_ : RandomForestRegressor
    categories_ : dict
        The categories of each text column.
    """

    n_estimators: int = 100
    criterion: str = "absolute_error"
    features: Any = None
    random_state: int | None = None
    n_jobs: int | None = None

    def _fit(self, numbers: Array, codes: Rows, problem: Problem, context: Context) -> None:
        forest = RandomForestRegressor(
            self.n_estimators,
            criterion=self.criterion,
            random_state=context.seed,
            n_jobs=context.threads,
        )
        forest.fit(np.hstack([numbers, codes]), problem.y, sample_weight=problem.weights)
        # Threads would add up the trees' predictions in a varying order.
        self.forest_ = forest.set_params(n_jobs=1)

    def _predict(self, numbers: Array, codes: Rows) -> Array:
        return np.asarray(self.forest_.predict(np.hstack([numbers, codes])))
