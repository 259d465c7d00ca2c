"""Prediction intervals by scaled conformal prediction."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._parameters import real
from ..errors import InputError, notify
from ..tables.columns import Array

# Of more held-out errors than this, evenly spaced ones are kept.
_MOST_SCORES = 999


@dataclass(frozen=True)
class Calibration:
    """Held-out errors, each divided by the scale of errors at its prediction.

    Attributes
    ----------
    scores
        Those quotients in ascending order; infinite for a row that had no prediction.
    levels, scales
        The scale at some predictions. It is interpolated between them, and constant beyond.
    knee
        If set, predictions and errors count as asinh(value / knee), and so are relative.
    """

    scores: tuple[float, ...]
    levels: tuple[float, ...]
    scales: tuple[float, ...]
    knee: float | None = None

    def __post_init__(self) -> None:
        if not 0 < len(self.levels) == len(self.scales):
            raise InputError("a calibration needs one scale for each of its levels.")
        rising = all(list(each) == sorted(each) for each in (self.scores, self.levels))
        if not rising or min((*self.scores, *self.scales)) < 0 or (self.knee or 0) < 0:
            raise InputError("a calibration must be in ascending order, and not negative.")

    def factor(self, coverage: float) -> float:
        """The score that a new row stays within with this chance; infinite if rows are too few."""
        position = max(1, math.ceil(round(coverage * (len(self.scores) + 1), 9)))
        return self.scores[position - 1] if position <= len(self.scores) else math.inf

    def intervals(
        self, predicted: Array, labels: Any, coverage: float, spread: Array | float = 0.0
    ) -> pd.DataFrame:
        """`predicted`, `lower` and `upper`. An ensemble adds its members' `spread` to the scale."""
        if math.isinf(factor := self.factor(checked_coverage(coverage))):
            notify(
                f"{np.isfinite(self.scores).sum()} held-out predictions are too few for a "
                f"coverage of {coverage:g}, so the intervals are unbounded. Lower coverage."
            )
        centre = linked(predicted, self.knee)
        half = factor * (np.interp(centre, self.levels, self.scales) + spread)
        lower, upper = unlinked(np.array([centre - half, centre + half]), self.knee)
        return pd.DataFrame({"predicted": predicted, "lower": lower, "upper": upper}, labels)


def ordered_scores(quotients: Array) -> tuple[float, ...]:
    scores, count = np.sort(np.nan_to_num(quotients, nan=np.inf, posinf=np.inf)), len(quotients)
    if count > _MOST_SCORES:
        ranks = -(-np.arange(1, _MOST_SCORES + 1) * (count + 1) // (_MOST_SCORES + 1))
        scores = scores[ranks - 1]
    return tuple(scores.tolist())


def linked(values: Array, knee: float | None) -> Array:
    with np.errstate(over="ignore"):
        return np.arcsinh(values / knee) if knee else values


def unlinked(values: Array, knee: float | None) -> Array:
    with np.errstate(over="ignore"):
        return knee * np.sinh(values) if knee else values


def checked_coverage(coverage: Any) -> float:
    if real("coverage", coverage, 0.0, 1.0) in (0.0, 1.0):
        raise InputError(f"coverage must lie between 0 and 1, such as 0.9, not {coverage!r}.")
    return float(coverage)
