"""The descriptors that a search's screenings selected, kept until somebody asks for them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..tables.columns import Array
from .space import Translator


class Selection(NamedTuple):
    """What one screening selected for a dimension."""

    dimension: int
    recipes: NDArray[np.int64]
    losses: Array


def correlations(losses: Array) -> dict[str, Array]:
    """The scores of a screening by projection, whose loss is the share that stays unexplained."""
    return {"correlation": np.sqrt(1 - losses)}


@dataclass(frozen=True, eq=False)
class Screened:
    """Recipes, since a subspace may be far too large to turn into formulas after every fit."""

    dimensions: NDArray[np.int64]
    recipes: NDArray[np.int64]
    scores: Mapping[str, Array]
    expression: Translator

    @classmethod
    def of(
        cls,
        selections: Sequence[Selection],
        expression: Translator,
        scores: Callable[[Array], Mapping[str, Array]],
    ) -> "Screened":
        """Each descriptor as it was first selected. `scores` interprets the losses."""
        recipes = np.vstack([each.recipes for each in selections])
        first = np.sort(np.unique(_keys(recipes), return_index=True)[1])
        dimensions = np.concatenate([np.full(len(s.losses), s.dimension) for s in selections])
        losses = np.concatenate([each.losses for each in selections])
        detached = expression.detached(recipes[first])
        return cls(dimensions[first], recipes[first], scores(losses[first]), detached)

    def table(self) -> pd.DataFrame:
        descriptors = [self.expression(tuple(recipe)) for recipe in self.recipes.tolist()]
        columns = {"complexity": [d.complexity for d in descriptors], "descriptor": descriptors}
        index = pd.RangeIndex(1, len(descriptors) + 1, name="id")
        return pd.DataFrame({"dimension": self.dimensions, **self.scores, **columns}, index)


def _keys(recipes: NDArray[np.int64]) -> NDArray[np.int64]:
    operators, lefts, rights = recipes.T
    return np.asarray(operators + (operators.max() + 1) * (lefts + (lefts.max() + 1) * rights))
