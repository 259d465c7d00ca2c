"""The rows that formulas grow on, as the engine takes them."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from .._engine import core
from ..estimation.guard import boxes_of, claims_for, knee_of, limits_of
from ..estimation.problem import Problem
from ..estimation.rounding import EXACT
from ..estimation.scores import spread
from ..estimation.unit_table import unit_table
from ..tables.columns import Array, Rows
from ..units import Unit

Scale = Literal["identity", "relative", "magnitude"]

# In median misses.
_OUTLYING = 7.0


@dataclass(frozen=True)
class Language:
    """The operators' codes, those that only a daring formula may use, and the largest size."""

    operators: tuple[int, ...]
    in_reserve: tuple[int, ...]
    max_size: int


@dataclass(frozen=True, eq=False)
class Ground:
    """Columns, target and weights, the scale on which errors count, and the guard's claims."""

    values: Array
    y: Array
    weights: Array
    units: NDArray[np.int64]
    language: Language
    scale: Scale
    knee: float
    claims: list["core.Claim"]

    @classmethod
    def of(cls, problem: Problem, language: Language, relative: bool) -> Self:
        knee = knee_of(problem.y)
        claims = claims_for(
            boxes_of(problem.values, problem.candidates, relative), limits_of(problem.y, relative)
        )
        units = unit_table([*problem.units, problem.unit or Unit()])
        scale: Scale = "relative" if relative else "identity"
        return cls(problem.values, problem.y, problem.shares, units, language, scale, knee, claims)

    def take(self, rows: Rows) -> Self:
        """Some rows, under the claims of all."""
        return replace(
            self, values=self.values[:, rows], y=self.y[rows], weights=self.weights[rows]
        )

    def sample(self, most: int, random: np.random.Generator) -> Self:
        rows = len(self.y)
        return (
            self if rows <= most else self.take(np.sort(random.choice(rows, most, replace=False)))
        )

    def linked(self, values: Array) -> Array:
        """Values of the target on the scale of the errors."""
        return values if self.scale == "identity" else np.arcsinh(values / self.knee)

    @property
    def spread(self) -> float:
        return spread(self.linked(self.y), self.weights / self.weights.sum())

    def variant(self, number: int) -> Self:
        """Relative errors in one of three forms, each of which opens other paths to a law."""
        if self.scale == "identity" or number % 3 == 2:
            return self
        if number % 3 == 0:
            return replace(self, scale="magnitude")
        weights = self.weights / np.hypot(self.y / self.knee, 1) ** 2
        return replace(self, scale="identity", weights=weights)

    def without_outliers(self, misses: Array) -> Self:
        """With Geman and McClure's weights, which halve at about three standard deviations."""
        reach = _OUTLYING * max(float(np.median(misses)), EXACT * self.spread)
        sizes = np.nan_to_num(misses / reach, nan=np.inf).clip(max=1e30)
        return replace(self, weights=self.weights / (1 + sizes**2) ** 2)

    def grower(self, random: np.random.Generator) -> "core.Grower":
        links = {
            "identity": core.Link.identity,
            "relative": core.Link.relative,
            "magnitude": core.Link.magnitude,
        }
        return core.Grower(
            self.values,
            self.y,
            self.weights,
            links[self.scale],
            self.knee,
            self.units,
            self.language.operators,
            self.language.in_reserve,
            self.claims,
            self.language.max_size,
            int(random.integers(2**63)),
        )
