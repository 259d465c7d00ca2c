"""The descriptors that a search's screenings selected, kept until somebody asks for them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..tables.columns import Array
from .space import Recipe, Translator, as_array


class Selection(NamedTuple):
    """What one screening selected for a dimension."""

    dimension: int
    recipes: Sequence[Recipe]
    losses: Sequence[float]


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
        first: dict[Recipe, tuple[int, float]] = {}
        for dimension, recipes, losses in selections:
            for recipe, loss in zip(recipes, losses, strict=True):
                first.setdefault(recipe, (dimension, loss))
        dimensions, found = np.array(list(first.values())).T
        detached = expression.detached(first)
        return cls(dimensions.astype(np.int64), as_array(first), scores(found), detached)

    def table(self) -> pd.DataFrame:
        descriptors = [self.expression(tuple(recipe)) for recipe in self.recipes.tolist()]
        columns = {"complexity": [d.complexity for d in descriptors], "descriptor": descriptors}
        index = pd.RangeIndex(1, len(descriptors) + 1, name="id")
        return pd.DataFrame({"dimension": self.dimensions, **self.scores, **columns}, index)
