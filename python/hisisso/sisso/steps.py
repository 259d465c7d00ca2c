"""The heavy steps of a search, as plain data from which any process can make the engine's job."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._engine import core


class Guard(NamedTuple):
    """What screening refuses: poles between the rows, and one row's undue share of the variance."""

    allow_poles: bool = True
    max_row_share: float = 1.0


@dataclass(frozen=True, eq=False)
class Screening:
    """The `count` best expressions by the engine's function `criterion` and its `arguments`."""

    criterion: str
    arguments: tuple[Any, ...]
    count: int
    excluded: NDArray[np.int64]
    guard: Guard

    def job(self, space: "core.Space", threads: int) -> "core.Job":
        options = core.ScreenOptions(self.count, self.excluded, *self.guard)
        job: core.Job = getattr(core, self.criterion)(space, *self.arguments, options)
        return job


@dataclass(frozen=True, eq=False)
class Subsets:
    """The `keep` best subsets of `recipes` by the engine's function `criterion`."""

    criterion: str
    arguments: tuple[Any, ...]
    recipes: NDArray[np.int64]
    dimension: int
    keep: int

    def job(self, space: "core.Space", threads: int) -> "core.Job":
        options = core.SubsetOptions(self.dimension, self.keep)
        make = getattr(core, self.criterion)
        job: core.Job = make(space, self.recipes, *self.arguments, options, threads)
        return job


Step = Screening | Subsets
