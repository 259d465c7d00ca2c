"""The rarely used settings of a SISSO search, in two groups."""

import math
from dataclasses import dataclass, fields
from typing import Literal

from .._parameters import flag, one_of, real, whole

MAX_MODELS = 100_000


@dataclass(frozen=True)
class Rules:
    """Which expressions exist. The defaults do not depend on the choice of units.

    Parameters
    ----------
    functions_take_units : bool
        Let exp, log and trigonometry take any unit, as Fortran SISSO does.
    ban_nesting : bool
        Fortran SISSO's bans: no exp or log of an exp or log, no power that undoes a root, no
        product over its own factor, and below the last rung no quotient of quotients.
    min_magnitude, max_magnitude : float
        A descriptor is selected only if its largest absolute value lies between these.
    build_on_out_of_bounds : bool
        Whether an expression outside those bounds can still be an operand.
    max_leaves : int or None
        The most occurrences of primary features in one descriptor.
    positive_roots : bool
        As Fortran SISSO, take no square root of a zero and no cube root of a negative value.
    convert_units : bool
        Without it, as in SISSO++, Å and nm are unrelated units and °C is like any other.
    constant_operands : bool
        As in Fortran SISSO, a constant column is an operand like any other, with or without a unit.
    ban_self_products : bool
        As SISSO++, build no product or quotient of two powers of one expression, like x^2*sqrt(x).
    """

    functions_take_units: bool = False
    ban_nesting: bool = False
    min_magnitude: float = 0.0
    max_magnitude: float = math.inf
    build_on_out_of_bounds: bool = True
    max_leaves: int | None = None
    positive_roots: bool = False
    convert_units: bool = True
    constant_operands: bool = False
    ban_self_products: bool = False

    def __post_init__(self) -> None:
        real("max_magnitude", self.max_magnitude, real("min_magnitude", self.min_magnitude))
        if self.max_leaves is not None:
            whole("max_leaves", self.max_leaves, 1)
        for name in (field.name for field in fields(self) if field.type is bool):
            flag(name, getattr(self, name))


@dataclass(frozen=True)
class Ranking:
    """How models are compared, and how many are kept.

    Parameters
    ----------
    n_models : int
        The models of each dimension in `models_`.
    metric : "rmse" or "max_error"
        With "max_error", the 1,000 least-squares fits of lowest RMSE are ranked by largest error.
    task_weighting : "rows" or "equal"
        Whether every row counts the same in the error, or every task.
    task_score : "variance" or "mean"
        How classic screening adds up the tasks' squared correlations: in proportion to each
        task's squared residual (Fortran SISSO), or equally (SISSO++).
    stop : "exact", "noise" or "never"
        Terms are added until the fit is exact to rounding; with "noise", only while a term gains
        more than the best of so many expressions would by chance. With "never", the classic search
        goes on to `dimension` even after an exact fit, as Fortran SISSO does.
    max_correlation : float
        Classic screening passes over an expression whose correlation with one that it has selected
        is larger than this in size. With tasks, that is the mean of their correlations.
    """

    n_models: int = 10
    metric: Literal["rmse", "max_error"] = "rmse"
    task_weighting: Literal["rows", "equal"] = "rows"
    task_score: Literal["variance", "mean"] = "variance"
    stop: Literal["exact", "noise", "never"] = "exact"
    max_correlation: float = 1.0

    def __post_init__(self) -> None:
        whole("n_models", self.n_models, 1, MAX_MODELS)
        one_of("metric", self.metric, ("rmse", "max_error"))
        one_of("task_weighting", self.task_weighting, ("rows", "equal"))
        one_of("task_score", self.task_score, ("variance", "mean"))
        one_of("stop", self.stop, ("exact", "noise", "never"))
        real("max_correlation", self.max_correlation, 0, 1)
