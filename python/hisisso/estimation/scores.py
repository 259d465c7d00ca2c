"""The one scorer. An undefined prediction is counted, and never passed over."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ..tables.columns import Array
from .rounding import is_constant

METRICS = ("rmse", "mae", "r2")
# That of a two-sided test at 5%.
_CONFIDENCE = 0.975


@dataclass(frozen=True)
class Scores:
    """How predictions compare with the values known for `rows` rows.

    The errors of numbers are NaN if any prediction is `undefined`; `rest` then scores the others.
    Classes have the count that are `wrong`, which an undefined one is, and a weighted `accuracy`.
    """

    rows: int
    undefined: int = 0
    rmse: float = math.nan
    mae: float = math.nan
    r2: float = math.nan
    max_error: float = math.nan
    wrong: int | None = None
    accuracy: float = math.nan
    rest: "Scores | None" = None

    @property
    def rmse_defined(self) -> float:
        return (self.rest or self).rmse

    def named(self, part: str) -> dict[str, float]:
        """RMSE, MAE and R², or the accuracy, under names such as test_rmse."""
        metrics = METRICS if self.wrong is None else ("accuracy",)
        return {f"{part}_{metric}": getattr(self, metric) for metric in metrics}

    @property
    def loss(self) -> float:
        """The RMSE. For classes, that of misses which are 0 or 1."""
        return self.rmse if self.wrong is None else math.sqrt(max(1 - self.accuracy, 0))

    def __str__(self) -> str:
        if not self.rows:
            return "no row has both a known value and a prediction"
        if self.wrong is not None:
            right = self.rows - self.wrong
            return f"{right} of {self.rows} rows right ({right / self.rows:.1%})"
        if self.rest:
            return (
                f"{self.undefined} undefined, which makes the scores NaN. Of the rest: {self.rest}"
            )
        return (
            f"RMSE {self.rmse:.6g}, MAE {self.mae:.6g}, largest error {self.max_error:.6g} "
            f"on {self.rows} rows"
        )


def score(actual: Any, predicted: Any, weights: Any = None, *, classes: bool = False) -> Scores:
    """Compare on the rows whose `actual` value is known."""
    known = ~pd.isna(np.asarray(actual))
    actual, predicted = np.asarray(actual)[known], np.asarray(predicted)[known]
    weights = np.ones(len(actual)) if weights is None else np.asarray(weights)[known]
    if classes:
        # A class read from a text file may be "1" where the training table had 1.
        differ = actual.astype(object) != predicted.astype(object)
        differ[differ] = actual[differ].astype(str) != predicted[differ].astype(str)
        right = float(weights @ ~differ / weights.sum()) if weights.any() else math.nan
        undefined = int(pd.isna(predicted).sum())
        return Scores(len(actual), undefined, wrong=int(differ.sum()), accuracy=right)
    actual = actual.astype(float)
    if not (defined := np.isfinite(predicted)).all():
        rest = score(actual[defined], predicted[defined], weights[defined])
        return Scores(len(actual), int((~defined).sum()), rest=rest)
    if not weights.any():
        return Scores(len(actual))
    misses, shares = np.abs(predicted - actual), weights / weights.sum()
    rmse = rms(misses, shares)
    ratio = math.nan if is_constant(actual) else rmse / (spread(actual, shares) or math.nan)
    return Scores(len(actual), 0, rmse, float(shares @ misses), 1 - ratio * ratio, misses.max())


def rms(values: Array, shares: Array) -> float:
    """The root of the weighted sum of squares. Scaling first keeps extreme squares in range."""
    largest = float(np.abs(values).max())
    return largest * math.sqrt(shares @ (values / largest) ** 2) if largest > 0 else largest


def spread(values: Array, shares: Array) -> float:
    """The standard deviation, which is the RMSE of predicting the mean."""
    return rms(values - shares @ values, shares)


def standard_error(values: Array, shares: Array) -> float:
    """That of the weighted mean."""
    return math.hypot(*(shares * (values - shares @ values)))


def lead(better: Array, worse: Array, shares: Array) -> float:
    """By how many standard errors one set of losses is lower than another, on the same rows."""
    gaps = worse - better
    gain, error = float(shares @ gaps), standard_error(gaps, shares)
    return gain / error if error > 0 else gain and math.copysign(math.inf, gain)


def beats_chance(losses: Array, others: Array, shares: Array) -> bool:
    """Whether `losses` are significantly lower, by a paired t test."""
    return bool(lead(losses, others, shares) >= stdtrit(max(len(shares) - 1, 1), _CONFIDENCE))
