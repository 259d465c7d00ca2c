"""The rows that a validation splits."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._columns import Columns
from ..errors import InputError
from ..estimation.arguments import as_table, read_weights, target_table, without_target


@dataclass(frozen=True, eq=False)
class Data:
    """Checked features, target, weights and groups, all on the same rows."""

    X: pd.DataFrame
    y: pd.Series
    weights: NDArray[np.float64] | None
    groups: NDArray[Any] | None

    @classmethod
    def read(cls, X: Any, y: Any, sample_weight: Any, groups: Any) -> Self:
        table = Columns(as_table(X))
        names, targets = without_target(table.names, table, target_table(y, table))
        if groups is not None and np.shape(groups) != (len(table),):
            raise InputError(f"groups must hold one label for each of the {len(table)} rows.")
        return cls(
            _without(table, set(table.names) - set(names)),
            pd.Series(
                targets.numbers(targets.names)[0], table.frame.index, name=targets.headers[0]
            ),
            read_weights(sample_weight, table),
            None if groups is None else np.asarray(groups),
        )

    def take(self, rows: NDArray[np.intp]) -> Self:
        weights, groups = (None if a is None else a[rows] for a in (self.weights, self.groups))
        return type(self)(self.X.iloc[rows], self.y.iloc[rows], weights, groups)

    def without(self, names: set[str]) -> Self:
        return type(self)(_without(Columns(self.X), names), self.y, self.weights, self.groups)


def _without(table: Columns, names: set[str]) -> pd.DataFrame:
    frame = table.labelled()
    return frame.loc[:, [name not in names for name in table.names]] if names else frame
