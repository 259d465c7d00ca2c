"""An ensemble of regressors."""

import math
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin

from .._defaults import COVERAGE
from ..errors import InputError
from ..estimation.base import SymbolicRegressor
from ..estimation.examiner import Examiner
from ..estimation.problem import Problem
from ..model import Ensemble
from ..model.calibration import Calibration, checked_coverage, linked, ordered_scores, unlinked
from ..model.ensemble import consensus
from ..sisso import SISSORegressor
from ..tables.columns import Array
from .base import EnsembleEstimator

# Members can agree and all be wrong, so this share of the typical error is added to their spread.
_FLOOR = 0.5


@dataclass(eq=False, repr=False)
class EnsembleRegressor(RegressorMixin, EnsembleEstimator):
    """Formulas fitted to resampled rows and features, which give predictions with intervals.

    The prediction is the members' median, so a few that explode or are undefined on a row do not
    move it. An interval widens with their disagreement, and is scaled to hold the stated share of
    the training rows when each is predicted only by members that never saw it. That share carries
    over to new rows of the same kind, on average; it is no promise for rows outside `domain_`.
    Power laws get their intervals in log space.

    Parameters
    ----------
    estimator : hisisso regressor or None
        What each member fits, a hierarchy with transfers included. By default ``SISSORegressor()``.
    n_members : int
        The number of members. Each costs one fit, and one more gives `model_`.
    coverage : float
        The share of true values that intervals should hold.
    n_folds : int
        Each member leaves out one of this many shuffled folds.
    drop_features : float
        The chance that a member goes without a feature. One whose training error is then over 1.5
        times that of `model_` gets its features back. An estimator with a typed formula keeps all.
    random_state : int, RandomState or None
        Seeds the resampling, and any inner estimator that has no seed of its own.
    n_jobs : int or None
        The threads that all fits share; by default all cores. The answer does not depend on it.
    verbose : bool
        Show one progress bar for all fits, as a verbose estimator does too.

    Attributes
    ----------
    model_ : Model
        The one formula to read, save and publish: the estimator's own on all rows and features.
        Its values are close to those of `predict`, but not the same.
    estimator_ : regressor
        The fitted estimator that found `model_`.
    members_ : tuple of Model
        Each member's formula.
    ensemble_ : Ensemble
        Both, with their calibration, as `save` writes them.
    offered_ : DataFrame
        Which features each member could use.
    held_out_ : DataFrame
        Each training row's `actual` value, and that `predicted` by the members without it.
    domain_ : Domain
        Where the training rows lie.
    """

    _: KW_ONLY
    coverage: float = COVERAGE

    def predict_problem(self, problem: Problem) -> Array:
        votes = linked(np.array([problem.predictions(each) for each in self.members_]), self._knee)
        return unlinked(consensus(votes, len(votes))[0], self._knee)

    @property
    def ensemble_(self) -> Ensemble:
        return Ensemble(self.model_, self.members_, self._trust, checked_coverage(self.coverage))

    def predict_interval(self, X: Any, coverage: float | None = None) -> pd.DataFrame:
        """Predictions with their intervals.

        Parameters
        ----------
        X : DataFrame or array
            Rows with every column that a member uses.
        coverage : float, optional
            Replaces the ensemble's own, without a new fit.

        Returns
        -------
        DataFrame
            `predicted`, `lower` and `upper`, under the labels of X. The ends are infinite, with a
            warning, if the training rows are too few to support the coverage.
        """
        table = self.table_of(X)
        return self.ensemble_.predict_interval(table, coverage)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        checked_coverage(self.coverage)

    def _template(self) -> SymbolicRegressor:
        given = SISSORegressor() if self.estimator is None else self.estimator
        if not isinstance(given, SymbolicRegressor):
            raise InputError(f"estimator must be a hisisso regressor, not {given!r}.")
        return given

    def _calibrate(self, problem: Problem, votes: Array, held_out: Any) -> None:
        """A held-out row without a prediction counts as missed by every interval."""
        examiner = Examiner(problem, self.model_.link == "log")
        self._knee = knee = examiner.knee(self.model_)
        centre, spread = consensus(linked(votes, knee), held_out.sum(axis=0))
        actual, predicted = linked(problem.y, knee), unlinked(centre, knee)
        misses = np.abs(centre - actual)
        typical = float(np.nanmedian(misses)) if np.isfinite(misses).any() else 0.0
        floor = max(_FLOOR * typical, float(np.spacing(np.abs(actual).max())))
        error = problem.score(predicted).rmse
        self._trust = replace(
            examiner.ranges(leaf for m in (self.model_, *self.members_) for leaf in m.leaves),
            test_rmse=error if math.isfinite(error) else None,
            calibration=Calibration(
                ordered_scores(misses / (spread + floor)), (0.0,), (floor,), knee
            ),
        )
        self.held_out_ = pd.DataFrame(
            {"actual": problem.y, "predicted": predicted}, problem.table.index[problem.rows]
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if isinstance(self.estimator, SymbolicRegressor):
            inner = self.estimator.__sklearn_tags__()
            tags.target_tags.positive_only = inner.target_tags.positive_only
            tags.regressor_tags.poor_score = inner.regressor_tags.poor_score
        return tags
