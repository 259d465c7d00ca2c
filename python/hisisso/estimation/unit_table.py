"""Units in the form that the engine takes."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..units import Unit


def unit_table(units: Sequence[Unit]) -> NDArray[np.int64]:
    """One row per unit: the numerator of each symbol's exponent, then their common denominator."""
    symbols = sorted({symbol for unit in units for symbol, _ in unit.exponents})
    rows: dict[Unit, list[int]] = {}
    for unit in set(units):
        exponents = dict(unit.exponents)
        denominator = math.lcm(*(exponent.denominator for exponent in exponents.values()))
        rows[unit] = [int(exponents.get(s, 0) * denominator) for s in symbols] + [denominator]
        if max(map(abs, rows[unit])) > 2**30:
            raise InputError(f"The exponents of the unit {unit} have too many digits to combine.")
    return np.array([rows[unit] for unit in units], dtype=np.int64)
