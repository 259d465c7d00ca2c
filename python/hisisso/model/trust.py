"""What a fitted model knows of its own limits, and which new rows lie beyond them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import OutsideWarning, notify
from ..tables.columns import Array, row_name
from .calibration import Calibration
from .inputs import Inputs
from .measured import Measured

# Nearly collinear terms cancel to about seven digits, and these leave five more.
DIGITS = 12
_ROUNDING = 1e-9

Ranges = Mapping[str, tuple[float, float]]
Reasons = NDArray[np.object_]


@dataclass(frozen=True, kw_only=True)
class Trust:
    """How far a model may be trusted.

    Attributes
    ----------
    ranges
        The lowest and the highest training value of each column that the model reads.
    widened, limits
        Those ranges as the guard widens them, and the predictions that it allows there.
    proved
        Whether the formula is proved defined, and within `limits`, on the `widened` ranges.
    test_rmse
        The error to expect on new rows, if it was measured.
    calibration
        What gives the intervals, if the error was measured.
    test_accuracy, temperature
        The same two for a classifier, whose temperature gives the probabilities.
    digits
        The fewest that leave the training predictions unchanged within a hundredth of the error.
    standard_errors
        That of each fitted constant, by its value. They take the formula's form as given.
    targets
        The lowest and the highest training target.
    elements
        Those of the training rows' chemical formulas.
    measured
        What tells the training rows from new ones.
    committee
        The folds' models. Where they disagree, a measurement teaches most.
    """

    ranges: Ranges
    widened: Ranges
    limits: tuple[float, float] | None = None
    proved: bool = False
    test_rmse: float | None = None
    calibration: Calibration | None = None
    test_accuracy: float | None = None
    temperature: float | None = None
    digits: int = DIGITS
    standard_errors: Mapping[float, float] = field(default_factory=dict)
    targets: tuple[float, float] | None = None
    elements: frozenset[str] = frozenset()
    measured: Measured | None = None
    committee: tuple[Any, ...] = ()

    def reasons(self, samples: Inputs, predicted: Array) -> Reasons:
        """Why each sample is outside, or empty text."""
        values = np.array([samples.columns[name] for name in self.ranges])
        shaped = values.reshape(len(self.ranges), len(samples))
        # A gap is filled with a training value.
        lows = np.reshape([low for low, _ in self.ranges.values()], (-1, 1))
        found = beyond(np.where(np.isnan(shaped), lows, shaped), self.ranges, "feature")
        for row in np.flatnonzero(self._is_wild(predicted) & (found == "")):
            found[row] = f"the prediction, {predicted[row]:.4g}, is far beyond the training targets"
        for place, symbols in samples.beyond(self.elements).items():
            found[place] = f"no training row has {symbols}"
        return found

    def warn(self, samples: Inputs, predicted: Array) -> None:
        """Name the samples on which the guard promises nothing."""
        far = self._is_wild(predicted)
        for name, (low, high) in self.widened.items():
            far |= (samples.columns[name] < low) | (samples.columns[name] > high)
        far[list(samples.beyond(self.elements))] = True
        if len(rows := np.flatnonzero(far)):
            reason = self.reasons(samples.take(rows[:1]), predicted[rows[:1]])[0]
            notify(
                f"{len(rows):,} row(s) lie far outside the training rows, where the formula may be "
                f"badly wrong. On the first, {row_name(samples.labels, rows[0])}, {reason}.",
                OutsideWarning,
            )

    def _is_wild(self, predicted: Array) -> NDArray[np.bool_]:
        low, high = self.limits or (-np.inf, np.inf)
        return (predicted < low) | (predicted > high)


def beyond(values: Array, ranges: Ranges, kind: str) -> Reasons:
    """For each sample, the quantity that is farthest out of its range, or empty text."""
    low, high = np.reshape(list(ranges.values()), (-1, 2)).T
    rounding = _ROUNDING * np.maximum(np.abs(low), np.abs(high))
    with np.errstate(all="ignore"):
        excess = np.maximum(low - values.T, values.T - high) - rounding
        excess = np.where(excess <= 0, 0.0, np.nan_to_num(excess / (high - low), nan=np.inf))
    counts = np.count_nonzero(excess, axis=1)
    reasons, names = np.full(len(counts), "", dtype=object), list(ranges)
    spans = [f"outside its training range {a:.4g} to {b:.4g}" for a, b in ranges.values()]
    for row in np.flatnonzero(counts):
        worst = excess[row].argmax()
        value = values[worst, row]
        state = "undefined" if np.isnan(value) else f"{value:.4g}, {spans[worst]}"
        more = f" (and {counts[row] - 1} more)" if counts[row] > 1 else ""
        reasons[row] = f"{kind} {names[worst]} is {state}{more}"
    return reasons
