"""Splits that test beyond the range of the training targets."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np
from sklearn.model_selection import BaseCrossValidator

from .._parameters import one_of
from ..errors import InputError
from ..tables.columns import Rows, as_numbers

PARTS = ("top", "bottom", "middle", "ends")


class ExtrapolationSplit(BaseCrossValidator):
    """Tests on a block of rows sorted by target (Loftis et al., J. Phys. Chem. A 125, 435, 2021).

    Parameters
    ----------
    part : {"top", "bottom", "middle", "ends"} or a sequence of them
        The block that is held out; each part named is one split. By default all four.
    fraction : float
        The share of rows that is held out. "ends" takes half of it from each end.
    """

    def __init__(self, part: str | Sequence[str] = PARTS, fraction: float = 0.2) -> None:
        self.part = part
        self.fraction = fraction
        for name in self.parts or [part]:
            one_of("part", name, PARTS)
        if not isinstance(fraction, Real) or not 0 < float(fraction) < 1:
            raise InputError(f"fraction must lie between 0 and 1, not {fraction!r}.")

    @property
    def parts(self) -> tuple[str, ...]:
        """The held-out block of each split."""
        return tuple(self.part) if isinstance(self.part, list | tuple) else (str(self.part),)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of splits."""
        return len(self.parts)

    def _iter_test_indices(
        self, X: Any = None, y: Any = None, groups: Any = None
    ) -> Iterator[Rows]:
        if y is None:
            raise InputError("ExtrapolationSplit sorts rows by the target, and needs y.")
        order = np.argsort(as_numbers(np.squeeze(y)), kind="stable")
        for part in self.parts:
            test = np.concatenate([order[start:stop] for start, stop in self._blocks(part, len(y))])
            if not 0 < len(test) < len(y):
                raise InputError(
                    f"A fraction of {self.fraction} of {len(y)} rows leaves none to test or none "
                    f"to train on in the {part!r} split."
                )
            yield test

    def _blocks(self, part: str, rows: int) -> list[tuple[int, int]]:
        # Exact arithmetic, because (1 - 0.9) * 10 falls short of 1.
        share = Fraction(float(self.fraction)).limit_denominator(10**9)
        blocks: dict[str, list[tuple[Fraction | int, Fraction | int]]] = {
            "top": [(1 - share, 1)],
            "bottom": [(0, share)],
            "middle": [((1 - share) / 2, (1 + share) / 2)],
            "ends": [(0, share / 2), (1 - share / 2, 1)],
        }
        return [(int(start * rows), int(stop * rows)) for start, stop in blocks[part]]
