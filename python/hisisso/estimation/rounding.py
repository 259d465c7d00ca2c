"""When a fit counts as exact, two errors as equal, and values as constant."""

from typing import Any

import numpy as np

from .._engine import core
from ..tables.columns import Array

# An RMSE within this share of the target's standard deviation is exact, and ends a search. The
# subset search works on squares, and so resolves only half of float64's digits.
EXACT = 1e-6
# Errors that differ by less than this share of it are equal, and the simpler model wins. It is
# finer, so that a law is not passed over for a shorter formula that is exact only just.
TIE = 1e-9
# An offset below this share of the target's size is the rounding of a sum, and is not shown.
ZERO_OFFSET = 1e-13


def is_constant(values: Array) -> Any:
    """Whether values hardly differ along the last axis, by the engine's own rule."""
    return np.ptp(values, axis=-1) <= core.CONSTANT_RANGE * np.abs(values).max(axis=-1)
