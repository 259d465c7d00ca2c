"""Splits that test on elements which the training rows lack."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.model_selection import BaseCrossValidator

from .._parameters import whole
from ..chemistry.compositions import as_formula_table, compositions_of
from ..errors import InputError
from ..tables.columns import Rows, as_columns


@dataclass(eq=False, repr=False)
class ElementSplit(BaseCrossValidator):
    """Each split tests on every row that holds one element, and trains on all others.

    Parameters
    ----------
    composition : str
        The column of chemical formulas.
    elements : list of str, or int
        The elements to hold out in turn. A number takes so many of the commonest, among those that
        are in at most half of the rows. A row with several of them is tested several times.
    """

    composition: str
    elements: Sequence[str] | int = 5

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of splits."""
        return len(self.held_out(X))

    def held_out(self, X: Any) -> list[str]:
        """The element of each split."""
        if not isinstance(self.elements, int):
            given = self.elements
            return given.replace(",", " ").split() if isinstance(given, str) else list(given)
        formulas = self._formulas(X)
        counts = formulas.counts(np.arange(rows := len(formulas.unread)))
        usable = sorted((s for s in counts if 2 * counts[s] <= rows), key=lambda s: -counts[s])
        return usable[: whole("elements", self.elements, 1)]

    def _formulas(self, X: Any) -> Any:
        return compositions_of(as_columns(as_formula_table(X, self.composition)), self.composition)

    def _iter_test_indices(
        self, X: Any = None, y: Any = None, groups: Any = None
    ) -> Iterator[Rows]:
        formulas = self._formulas(X)
        for symbol in self.held_out(X):
            if (held := formulas.holding([symbol])).all() or not held.any():
                raise InputError(f"{symbol!r} is in {'every' if held.any() else 'no'} row.")
            yield np.flatnonzero(held)
