"""An ensemble of classifiers."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin

from .._defaults import COVERAGE
from ..errors import InputError
from ..estimation.base import SymbolicEstimator
from ..estimation.examiner import Examiner
from ..estimation.problem import Problem
from ..model import Ensemble
from ..model.probabilities import fitted_temperature, likeliest, vote
from ..sisso import SISSOClassifier
from ..tables.columns import Array
from .base import EnsembleEstimator


@dataclass(eq=False, repr=False)
class EnsembleClassifier(ClassifierMixin, EnsembleEstimator):
    """Classifiers fitted to resampled rows and features, whose mean scores give probabilities.

    Those are calibrated on the training rows, each scored only by the members that never saw it.
    The parameters and attributes are those of `EnsembleRegressor`, without `coverage`. `estimator`
    is ``SISSOClassifier()`` by default.
    """

    @property
    def ensemble_(self) -> Ensemble:
        return Ensemble(self.model_, self.members_, self._trust, COVERAGE)

    def predict_proba(self, X: Any) -> Array:
        """The probability of each of `classes_` for each row of X."""
        table = self.table_of(X)
        found = self.ensemble_.predict_proba(table)
        return np.asarray(found.reindex(columns=self.classes_.tolist(), fill_value=0.0))

    def predict_problem(self, problem: Problem) -> Array:
        return likeliest(vote(np.array([problem.class_scores(each) for each in self.members_])))

    def _template(self) -> SymbolicEstimator:
        given = SISSOClassifier() if self.estimator is None else self.estimator
        if not (isinstance(given, SymbolicEstimator) and given.supports().classes):
            raise InputError(f"estimator must be a hisisso classifier, not {given!r}.")
        return given

    def _calibrate(self, problem: Problem, votes: Array, held_out: Any) -> None:
        each = np.array([problem.class_scores(member) for member in self.members_])
        scores = vote(np.where(held_out[:, :, None], each, np.nan))
        predicted, leaves = likeliest(scores), [e for m in self.members_ for e in m.leaves]
        self._trust = replace(
            Examiner(problem).ranges([*self.model_.leaves, *leaves]),
            test_accuracy=problem.score(predicted).accuracy,
            temperature=fitted_temperature(scores, problem.y, problem.shares),
        )
        self.held_out_ = pd.DataFrame(
            {"actual": problem.labels(problem.y), "predicted": problem.labels(predicted)},
            problem.table.index[problem.rows],
        )
