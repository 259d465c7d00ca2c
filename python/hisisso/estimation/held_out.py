"""What folds predicted for rows that they had not seen, and what that says about new rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..model import Model
from ..model.calibration import Calibration, linked, ordered_scores
from ..model.probabilities import fitted_temperature, probabilities
from ..tables.columns import Array
from .folds import Split
from .problem import Problem
from .scores import Scores

# The scale of errors is taken at these quantiles of the predictions, from the rows this near.
_LEVELS, _WIDTH = (0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98), 0.1
# Each scale leans towards the overall one, as if that had this many rows.
_PRIOR_ROWS = 5.0
# The most of the folds' formulas that a model keeps.
_COMMITTEE = 10


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The predictions for each split's test samples in turn, and the folds' own training RMSE.

    `knee` is set if errors count relatively, as in a `Calibration`.
    """

    problem: Problem
    splits: Sequence[Split]
    predicted: Array
    fitted_rmse: float
    knee: float | None = None
    models: Sequence[Model] = ()

    @cached_property
    def tested(self) -> Problem:
        return self.problem.take(np.concatenate([test for _, test in self.splits]))

    @property
    def scores(self) -> Scores:
        return self.tested.score(self.predicted)

    def misses(self, predicted: Array) -> Array:
        """Those of any predictions for the same samples, on the scale on which errors count."""
        if self.problem.classes:
            return np.asarray(predicted != self.tested.y, float)
        return linked(predicted, self.knee) - linked(self.tested.y, self.knee)

    def expected_rmse(self, train_rmse: float) -> float:
        """That of a formula from all rows, which the folds' formulas only stand in for.

        It is its training error plus the folds' optimism, which shrinks as the rows grow (Burman,
        Biometrika 76, 503, 1989). So a fold that missed a law in training does not count.
        """
        tested = self.scores.rmse
        if not tested > self.fitted_rmse:
            return tested if math.isnan(tested) else train_rmse
        share = np.mean([len(train) for train, _ in self.splits]) / len(self.problem.y)
        optimism = tested * math.sqrt(share * (1 - (self.fitted_rmse / tested) ** 2))
        return math.hypot(train_rmse, optimism)

    def calibrated(self, model: Model) -> Model:
        """An examined model from all rows, with the error to expect and its intervals."""
        assert model.trust
        if model.classifies:
            trust = replace(model.trust, test_accuracy=self.scores.accuracy)
            return model.with_trust(replace(trust, temperature=self.temperature()))
        expected = self.expected_rmse(self.problem.scored(model)[1])
        known = expected if math.isfinite(expected) else None
        trust = replace(model.trust, test_rmse=known, calibration=self.calibration())
        committee = tuple(each.with_trust(None) for each in self.models[:_COMMITTEE])
        return model.with_trust(replace(trust, committee=committee))

    def temperature(self) -> float:
        """That which calibrates the folds' class scores."""
        return fitted_temperature(self._class_scores, self.tested.y, self.tested.shares)

    def brier_score(self) -> float:
        """The calibrated probabilities' mean squared error: 1 if they are sure and wrong."""
        truth = self.tested.y[:, None] == np.arange(len(self.problem.classes))
        misses = probabilities(self._class_scores, self.temperature()) - truth
        return float(self.tested.shares @ np.nan_to_num((misses**2).sum(axis=1) / 2, nan=1))

    @cached_property
    def _class_scores(self) -> Array:
        pairs = zip(self.models, self.splits, strict=True)
        return np.vstack([self.problem.take(test).class_scores(m) for m, (_, test) in pairs])

    def calibration(self) -> Calibration:
        """Errors often grow towards one end of the predictions, and so must intervals."""
        centre, sizes = linked(self.predicted, self.knee), np.abs(self.misses(self.predicted))
        least = float(np.spacing(np.abs(linked(self.tested.y, self.knee)).max()))
        if not (known := np.isfinite(sizes)).any():
            return Calibration(ordered_scores(sizes), (0.0,), (least,), self.knee)
        ordered = np.sort(centre[known])
        levels = np.unique(np.quantile(ordered, _LEVELS))

        def rank(values: Array) -> Array:
            ends = [np.searchsorted(ordered, values, side) for side in ("left", "right")]
            return np.asarray(np.mean(ends, axis=0) / len(ordered))

        nearness = np.exp(-(((rank(levels)[:, None] - rank(centre[known])) / _WIDTH) ** 2) / 2)
        capped = sizes[known].clip(least, max(least, np.quantile(sizes[known], 0.98)))
        scales = (nearness @ capped + _PRIOR_ROWS * capped.mean()) / (
            nearness.sum(axis=1) + _PRIOR_ROWS
        )
        scores = ordered_scores(sizes / np.interp(centre, levels, scales))
        return Calibration(scores, tuple(levels.tolist()), tuple(scales.tolist()), self.knee)
