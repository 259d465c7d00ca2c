"""The random forest of Loftis et al."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestRegressor

from .._engine import resolve_threads
from .tabular import Array, TabularRegressor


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

    def __init__(
        self,
        n_estimators: int = 100,
        criterion: str = "absolute_error",
        features: Any = None,
        random_state: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.criterion = criterion
        self.features = features
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(
        self, numbers: Array, codes: NDArray[np.intp], y: Array, weights: Array | None
    ) -> None:
        forest = RandomForestRegressor(
            self.n_estimators,
            criterion=self.criterion,
            random_state=self.random_state,
            n_jobs=resolve_threads(self.n_jobs),
        )
        forest.fit(np.hstack([numbers, codes]), y, sample_weight=weights)
        # Threads would add up the trees' predictions in a varying order.
        self.forest_ = forest.set_params(n_jobs=1)

    def _predict(self, numbers: Array, codes: NDArray[np.intp]) -> Array:
        return np.asarray(self.forest_.predict(np.hstack([numbers, codes])))
