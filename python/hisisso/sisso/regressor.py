"""The SISSO regressor."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from .._engine import OPERATOR_NAMES
from .._parameters import flag, operator_codes
from ..errors import InputError, notify
from ..estimation.base import SymbolicRegressor
from ..estimation.intake import Intake, Support
from ..estimation.problem import Problem
from ..units.scales import absolute
from .classic import classic_search
from .estimator import Dimensions, SISSOEstimator
from .least_squares import LeastSquares
from .refined import refined_search
from .search import Objective, Search, Subset
from .settings import Settings, read_settings
from .space import task_codes
from .tuning import Tuner


@dataclass(eq=False, repr=False)
class SISSORegressor(SymbolicRegressor, SISSOEstimator):
    """Finds y = c0 + c1*d1 + ... + cD*dD, with descriptors d built from the columns of X.

    SISSO (Ouyang et al., Phys. Rev. Materials 2, 083802, 2018) with multiple residuals (Foppa et
    al., Phys. Rev. Lett. 129, 055301, 2022).

    Parameters
    ----------
    dimension : int
        The number of terms, at most 12. Fewer are used if they fit exactly, or if the refined
        search can prove no larger model.
    rung : int
        How many times the operators are applied.
    max_complexity : int or None
        The most operators in one descriptor.
    operators : list of str, str, one list per rung, or None
        By default ``add sub mul div abs_diff inv square cube sqrt cbrt exp neg_exp log``. The
        others are ``abs sixth sin cos tan tanh cauchy log_abs``.
    n_select : "auto", int, or one int per dimension
        The expressions that screening adds to the subspace at each dimension. "auto" fits a fixed
        budget of work, and so does not depend on the machine.
    n_residuals : int
        The classic search screens against the residuals of this many best models. The refined one
        carries their terms into each round of replacement.
    search : "refined" or "classic"
        "classic" is the published method. "refined" screens by the true drop in error, replaces
        terms until none helps, and avoids spikes and unproved formulas unless they are far better.
    link : "identity" or "log"
        "log" fits the power law exp(c0) * d1^c1 * ... * dD^cD to a positive target.
    fit_intercept : bool
        Whether there is a c0.
    shared_signs : bool
        With several tasks or targets, a term's coefficients all have one sign, or are zero.
    tuned_operators : list of str, str or None
        Operators inside which a scale and a shift are fitted, as in exp(a*x) or log(x + b).
    features : list of str or None
        The columns to use. By default all of numbers, but for IDs and the target's errors. A column
        of text that is named here becomes one indicator for each of its categories.
    units : "headers", dict or None
        Units come from headers such as ``"r (AA)"``. A dict sets them by name; None ignores them.
    target_unit : str or None
        The target's unit, if its header has none.
    gaps : "refuse", "drop" or "fill"
        What to do about missing values. "fill" takes the median of the training rows, also when
        the model predicts, and drops the rows that lack the target.
    task : str or None
        A column that divides the rows into tasks, which share descriptors but not coefficients.
    composition, elements, constraints
        As for `AutoRegressor`. Of the constraints, `max_columns` and `required` apply.
    ranking, rules, resources : Ranking, Rules, Resources, or None
        The rarely used settings.
    n_jobs : int or None
        Threads; by default all cores. The answer does not depend on it.
    verbose : bool
        Show progress and the time remaining.

    Attributes
    ----------
    model_ : Model
        The best model of the highest dimension, or of the lowest whose fit is exact to rounding.
    models_ : DataFrame
        The best models of each dimension: dimension, rank, rmse, max_error, complexity, formula and
        model. Power laws are ranked by a further column, log_rmse. For several targets in
        different units, rmse is relative to each one's standard deviation.
    proved_ : bool
        As for `AutoRegressor`.
    stats_ : SearchStats
        Expressions screened, subsets tried and seconds per stage.
    """

    _: KW_ONLY
    link: Literal["identity", "log"] = "identity"
    fit_intercept: bool = True
    shared_signs: bool = False
    tuned_operators: str | Sequence[str] | None = None
    target_unit: str | None = None

    def supports(self) -> Support:
        return Support(several_targets=True, needs_every_feature=self._keeps_constants())

    def intake(self) -> Intake:
        return replace(super().intake(), target_unit=self.target_unit)

    def settings(self, problem: Problem) -> Settings:
        settings = read_settings(
            self, len(problem.y), classify=False, link=self.link, fit_intercept=self.fit_intercept
        )
        tuned = () if self.tuned_operators is None else operator_codes(self.tuned_operators)
        if flag("shared_signs", self.shared_signs) and tuned:
            raise InputError("shared_signs cannot be combined with tuned_operators.")
        names = tuple(OPERATOR_NAMES[code] for code in tuned)
        settings = replace(settings, shared_signs=self.shared_signs, tuned_operators=names)
        _check_rows(problem, settings)
        if settings.log_link and (problem.y <= 0).any():
            first = int(np.argmax(problem.y <= 0))
            raise InputError(
                f"link='log' needs a positive target, but {problem.target!r} is "
                f"{problem.y[first]:g} in row {problem.row_name(first)}."
            )
        if settings.log_link and problem.unit and absolute(problem.unit) != problem.unit:
            notify(f"A power law for a target in {problem.unit} has a false zero. Give it in K.")
        return settings

    def _start(self, search: Search) -> tuple[Objective, Dimensions]:
        objective = LeastSquares(search)
        classic = self.search == "classic"
        return objective, classic_search(objective) if classic else refined_search(objective)

    def _tuned(self, objective: LeastSquares, finished: list[list[Subset]]) -> pd.DataFrame | None:
        wanted = objective.search.settings.tuned_operators
        return Tuner(objective).tabulate(finished) if wanted else None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.link == "log"
        return tags


def most_terms(counts: Sequence[int], fit_intercept: bool) -> int:
    """For tasks of so many rows: each must determine its coefficients, and one have a row spare."""
    return min(max(counts) - 1, *counts) - fit_intercept


def _check_rows(problem: Problem, settings: Settings) -> None:
    unknowns = settings.dimension + settings.fit_intercept
    counts = np.bincount(task_codes(problem), minlength=len(problem.task_labels))
    if settings.dimension <= most_terms(counts.tolist(), settings.fit_intercept):
        return
    if counts.max() <= unknowns:
        needed, holder, count = unknowns + 1, "there are", counts.max()
    else:
        needed, count = unknowns, counts.min()
        holder = f"the task {problem.task_labels[counts.argmin()]!r} has"
    raise InputError(
        f"dimension={settings.dimension} needs at least {needed} rows, but {holder} {count}. "
        "Lower dimension, or add rows."
    )
