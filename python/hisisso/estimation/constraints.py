"""What the scientist knows that a formula must do."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from .._parameters import flag, group, real, whole
from ..errors import InputError, suggest
from ..model import Model
from ..model.graph import Expr
from ..model.inputs import leaves_of
from .problem import Problem

MAX_COLUMNS = 64


@dataclass(frozen=True)
class Constraints:
    """Prior knowledge. Bounds and slopes are proved on the training ranges and any candidates.

    Parameters
    ----------
    max_columns : int or None
        The most distinct columns in a formula. A feature of a composition counts as a column.
    required : list of str
        Columns that it must use.
    positive : bool
        Whether the prediction must be above zero.
    bounds : pair of float or None
        The lowest and the highest prediction, in the target's unit. Either may be None.
    rising, falling : list of str
        Columns with which the prediction may never fall, or never rise.
    """

    _: KW_ONLY
    max_columns: int | None = None
    required: Sequence[str] = ()
    positive: bool = False
    bounds: tuple[float | None, float | None] | None = None
    rising: Sequence[str] = ()
    falling: Sequence[str] = ()

    def __post_init__(self) -> None:
        for key in ("required", "rising", "falling"):
            given = getattr(self, key)
            names = (given,) if isinstance(given, str) else given
            if not isinstance(names, Sequence) or not all(isinstance(n, str) for n in names):
                raise InputError(f"{key} must be a list of column names, not {given!r}.")
            object.__setattr__(self, key, tuple(dict.fromkeys(names)))
        flag("positive", self.positive)
        if self.bounds is not None and np.array(self.bounds, object).shape != (2,):
            raise InputError(f"bounds must be a lowest and a highest value, not {self.bounds!r}.")
        if self.limits[0] >= self.limits[1]:
            raise InputError(f"No prediction can be {self.wording}.")
        most = MAX_COLUMNS if self.max_columns is None else self.max_columns
        if len(self.required) > whole("max_columns", most, 1, MAX_COLUMNS):
            raise InputError(
                f"{len(self.required)} columns are required, but max_columns is {most}."
            )

    @property
    def limits(self) -> tuple[float, float]:
        low, high = self.bounds or (None, None)
        low = -math.inf if low is None else real("bounds", low, -math.inf)
        high = math.inf if high is None else real("bounds", high, -math.inf)
        return max(low, 1e-300) if self.positive else low, high

    @property
    def shapes(self) -> bool:
        """Whether there is anything to prove."""
        return bool(self.rising or self.falling or np.isfinite(self.limits).any())

    @property
    def wording(self) -> str:
        parts = ["positive"] * self.positive + [f"within {self.bounds}"] * (self.bounds is not None)
        return " and ".join(parts)

    def checked(self, problem: Problem) -> "Constraints":
        """With the problem's own names for the columns, unless it cannot meet them."""
        names = {
            key: _names(problem, key, getattr(self, key))
            for key in ("required", "rising", "falling")
        }
        for name in set(names["rising"]) & set(names["falling"]):
            raise InputError(f"A formula cannot both rise and fall with {name!r}. Leave it out.")
        for name in (*names["rising"], *names["falling"]):
            holders = [expr for expr in problem.primaries if name in columns_in(expr)]
            if len(holders) > 1 or len(leaves_of(holders)) > 1:
                raise InputError(
                    f"No slope can be proved for {name!r}, which is in several features."
                )
        (low, high), y = self.limits, problem.y
        if not all(low <= typical <= high for typical in (np.median(y), problem.shares @ y)):
            raise InputError(
                f"The prediction is to be {self.wording}, but {problem.target!r} is typically not: "
                f"it runs from {y.min():.4g} to {y.max():.4g}."
            )
        return Constraints(**{**vars(self), **names})

    def admits(self, model: Model) -> bool:
        """Whether its columns are as demanded."""
        used = columns_in(*model.descriptors)
        return len(used) <= (self.max_columns or len(used)) and used >= set(self.required)


def constraints_of(given: Any) -> Constraints:
    """An estimator's parameter, which may be a mapping of the same settings."""
    if not isinstance(given, Mapping):
        return group("constraints", given, Constraints)
    for key in given.keys() - (known := vars(Constraints())).keys():
        raise InputError(f"There is no constraint {key!r}.{suggest(key, known)}")
    return Constraints(**given)


def columns_in(*exprs: Expr) -> set[str]:
    """All categories of one column count as that column."""
    return {leaf.source if leaf.coding.categories else leaf.name for leaf in leaves_of(exprs)}


def _names(problem: Problem, key: str, given: Sequence[str]) -> tuple[str, ...]:
    table, features = problem.table, columns_in(*problem.primaries)
    names = tuple(table.name(name) if name in table else name for name in given)
    for name in (name for name in names if name not in features):
        hint = " It is constant or left out." if name in table else suggest(name, features)
        raise InputError(f"{key}: {name!r} is not among the features.{hint}")
    return names
