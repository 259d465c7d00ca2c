"""Whether new rows lie where the training rows did, and if not, why."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import InputError
from ..model import Model, model_of
from ..model.inputs import leaves_of, read_inputs
from ..model.trust import beyond
from ..tables.columns import row_name

# A row is isolated if its nearest training row is farther than this share of training rows' are.
NEAR = 0.99
_ROUNDING = 1e-9
# Distances are to at most this many training rows, so that their cost grows with the new rows only.
_MOST_ROWS = 5000


class Domain:
    """The region that a model's training rows cover.

    A row is outside if a feature that the model reads leaves its training range; or if a
    descriptor does, as near a pole; or if it lies in a gap, farther from every training row than
    99% of those are from their own nearest neighbour, with features in standard deviations. Of over
    5,000 training rows, a sample of that size stands for all in this last test.

    Parameters
    ----------
    model : Model or fitted estimator
    X : DataFrame or array
        Its training rows.
    others : Models, optional
        Further models whose features count too.

    Attributes
    ----------
    ranges : DataFrame
        The `lowest` and `highest` training value of each feature, and then of each descriptor.
    """

    def __init__(self, model: Any, X: Any, *, others: Iterable[Model] = ()) -> None:
        model = model_of(model)
        leaves = leaves_of(d for each in (model, *others) for d in each.descriptors)
        # Models may fill a column's gaps differently, and the first speaks for all.
        first_of = {leaf.name: leaf for leaf in reversed(leaves)}
        self._features = [leaf for leaf in leaves if first_of[leaf.name] is leaf]
        self._descriptors = [expr for expr in model.descriptors if expr.op != "column"]
        samples = read_inputs(X, self._features)
        if len(samples) < 2:
            raise InputError(f"A domain needs at least two training rows, not {len(samples)}.")
        values = samples.evaluate([*self._features, *self._descriptors])
        self.ranges = pd.DataFrame(
            {"lowest": np.fmin.reduce(values, axis=1), "highest": np.fmax.reduce(values, axis=1)},
            [*(expr.name for expr in self._features), *map(str, self._descriptors)],
        )
        features = values[: len(self._features)]
        self._keys, first = np.unique(_keys(features), return_index=True)
        first = np.sort(first[:_MOST_ROWS])  # Keys are in no order of the values.
        self._training = features[:, first]
        self._labels = [row_name(samples.labels, row) for row in first]

    def check(self, X: Any) -> pd.DataFrame:
        """Which rows of X are outside.

        Returns
        -------
        DataFrame
            `outside`, and in `why_outside` the first of the three tests that the row fails, with
            its numbers. That is empty for a row inside.
        """
        samples, count = read_inputs(X, self._features), len(self._features)
        ranges = [(name, (low, high)) for name, low, high in self.ranges.itertuples()]
        reasons = beyond(samples.evaluate(self._features), dict(ranges[:count]), "feature")
        rest = np.flatnonzero(reasons == "")
        descriptors = samples.take(rest).evaluate(self._descriptors)
        reasons[rest] = beyond(descriptors, dict(ranges[count:]), "descriptor")
        rest = np.flatnonzero(reasons == "")
        if len(rest) and len(self._labels) > 1:
            reasons[rest] = self._isolated(samples.take(rest).evaluate(self._features))
        return pd.DataFrame({"outside": reasons != "", "why_outside": reasons}, samples.labels)

    def _isolated(self, features: NDArray[np.float64]) -> NDArray[np.object_]:
        index, limit = self._neighbours
        distances, nearest = (a[:, 0] for a in index.kneighbors(self._standardised(features)))
        reasons = np.full(len(distances), "", dtype=object)
        unseen = ~np.isin(_keys(features), self._keys)
        for row in np.flatnonzero(unseen & (distances > limit * (1 + _ROUNDING))):
            reasons[row] = (
                f"the nearest training row, {self._labels[nearest[row]]}, is {distances[row]:.3g} "
                f"standard deviations away; {NEAR:.0%} of them have one within {limit:.3g}"
            )
        return reasons

    @cached_property
    def _neighbours(self) -> tuple[Any, float]:
        from sklearn.neighbors import NearestNeighbors

        index = NearestNeighbors(n_neighbors=1).fit(self._standardised(self._training))
        return index, float(np.quantile(index.kneighbors()[0], NEAR))

    def _standardised(self, features: NDArray[np.float64]) -> NDArray[np.float64]:
        training = self._training.T
        spread = training.std(axis=0)
        return np.asarray((features.T - training.mean(axis=0)) / np.where(spread > 0, spread, 1))


def _keys(features: NDArray[np.float64]) -> NDArray[np.uint64]:
    """A number for each row, which equal rows share."""
    cells = pd.DataFrame(np.vstack([features + 0.0, np.zeros(features.shape[1])]).T)
    return np.asarray(pd.util.hash_pandas_object(cells, index=False))
