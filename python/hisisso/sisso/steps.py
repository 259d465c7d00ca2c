"""The heavy steps of a search, as plain data from which any process can make the engine's job."""

from dataclasses import dataclass
from math import inf
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .._engine import core
from ..tables.columns import Array
from .planning.costs import directions_for

Codes = NDArray[np.int32]
Recipes = NDArray[np.int64]


class Taming(NamedTuple):
    """What screening refuses: a descriptor that may pass its values on the guard's box by over so
    many of their ranges, and one row's undue share of the variance."""

    max_excess: float = inf
    max_row_share: float = 1.0


@dataclass(frozen=True, eq=False)
class Correlation:
    """One list, by the best correlation with any of the residuals."""

    residuals: Array
    lists = 1

    @property
    def directions(self) -> int:
        return directions_for(len(self.residuals))

    def job(self, space: "core.Space", options: "core.ScreenOptions") -> "core.Job":
        return core.screen_by_correlation(space, self.residuals, options)


@dataclass(frozen=True, eq=False)
class ErrorDrop:
    """By the drop in error: a list of so many `additions`, then one for replacing each term."""

    terms: Recipes
    y: Array
    additions: int

    @property
    def lists(self) -> int:
        return len(self.terms) + 1

    directions = lists

    def job(self, space: "core.Space", options: "core.ScreenOptions") -> "core.Job":
        options.keep_first(self.additions)
        return core.screen_by_error_drop(space, self.terms, self.y, options)


@dataclass(frozen=True, eq=False)
class Classes:
    """What is to be separated, and whether hulls judge that, or else the boundary's errors.

    `convex` is false on the rows of a class that has no hull.
    """

    labels: Codes
    convex: NDArray[np.bool_]
    margin: float
    by_overlap: bool

    def separation(self) -> "core.Separation":
        return core.Separation(self.labels, self.convex, self.margin, self.by_overlap)


@dataclass(frozen=True, eq=False)
class RangeOverlap:
    """One list, by the least overlap of the classes' ranges on any of the sets of rows."""

    classes: Classes
    label_sets: Codes
    lists = 1

    @property
    def directions(self) -> int:
        return len(self.label_sets)

    def job(self, space: "core.Space", options: "core.ScreenOptions") -> "core.Job":
        return core.screen_by_overlap(space, self.classes.separation(), self.label_sets, options)


Criterion = Correlation | ErrorDrop | RangeOverlap


@dataclass(frozen=True, eq=False)
class Screening:
    """The `count` best expressions for each of the criterion's lists.

    None correlates by more than `max_correlation` with any of the recipes in `apart_from`.
    """

    criterion: Criterion
    count: int
    excluded: NDArray[np.int64]
    taming: Taming
    apart_from: Recipes | None = None
    max_correlation: float = 1.0

    def job(self, space: "core.Space", threads: int) -> "core.Job":
        options = core.ScreenOptions(self.count, self.excluded, *self.taming)
        if self.apart_from is not None:
            options.keep_apart(space, self.apart_from, self.max_correlation)
        return self.criterion.job(space, options)


@dataclass(frozen=True, eq=False)
class Subsets:
    """The `keep` subsets of `recipes` that best fit the target, or separate its classes.

    Those of the first `searched` recipes were tried before, which ended in the state `known`.
    """

    target: Array | Classes
    recipes: Recipes
    dimension: int
    keep: int
    searched: int = 0
    known: NDArray[np.int64] | None = None

    def job(self, space: "core.Space", threads: int) -> "core.Job":
        options, target = core.SubsetOptions(self.dimension, self.keep, self.searched), self.target
        if isinstance(target, Classes):
            job = core.separating_subsets(
                space, self.recipes, target.separation(), options, threads
            )
        else:
            job = core.regression_subsets(space, self.recipes, target, options, threads)
        if self.known is not None:
            job.absorb(self.known)
        return job

    def extends(self, other: Self) -> bool:
        """Whether it is the same search, among the other's recipes and then some."""
        same = self.target is other.target and self.dimension == other.dimension
        return same and np.array_equal(self.recipes[: len(other.recipes)], other.recipes)


Step = Screening | Subsets
