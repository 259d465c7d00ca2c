"""The rows that formulas grow on, as the engine takes them."""

from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from .._engine import core
from ..estimation.constraints import MAX_COLUMNS, Constraints, columns_in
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
    """The operators' codes, those that only a daring formula may use, and the user's limits."""

    operators: tuple[int, ...]
    in_reserve: tuple[int, ...]
    max_size: int
    constraints: Constraints = field(default_factory=Constraints)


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
    demands: "core.Demands"

    @classmethod
    def of(cls, problem: Problem, language: Language, relative: bool) -> Self:
        knee = knee_of(problem.y)
        claims = claims_for(
            boxes_of(problem.values, problem.candidates, relative), limits_of(problem.y, relative)
        )
        units = unit_table([*problem.units, problem.unit or Unit()])
        scale: Scale = "relative" if relative else "identity"
        rows, demands = (
            (problem.values, problem.y, problem.shares),
            _demands(problem, language.constraints),
        )
        return cls(*rows, units, language, scale, knee, claims, demands)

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
            self.demands,
        )


def _demands(problem: Problem, constraints: Constraints) -> "core.Demands":
    used, claim = [columns_in(expr) for expr in problem.primaries], None
    if constraints.shapes:
        further = np.empty((len(used), 0)) if problem.candidates is None else problem.candidates
        values = np.hstack([problem.values, further])
        box = np.column_stack([np.nanmin(values, axis=1), np.nanmax(values, axis=1)])
        rising, falling = set(constraints.rising), set(constraints.falling)
        trends = [bool(own & rising) - bool(own & falling) for own in used]
        claim = core.Claim(box, *constraints.limits, trends)
    names = dict.fromkeys([*constraints.required, *(name for own in used for name in sorted(own))])
    bits = {name: 1 << place % MAX_COLUMNS for place, name in enumerate(names)}
    sources = [sum({bits[name] for name in own}) for own in used]
    required = sum(bits[name] for name in constraints.required)
    limited = constraints.required or constraints.max_columns
    return core.Demands(
        claim, sources if limited else [], required, constraints.max_columns or MAX_COLUMNS
    )
