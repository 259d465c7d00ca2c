"""What the SISSO regressor and classifier share: the course of a fit, and its plan."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Literal

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from .. import _defaults
from .._parameters import group
from ..errors import InputError, notify
from ..estimation.base import SymbolicEstimator
from ..estimation.constraints import Constraints, constraints_of
from ..estimation.intake import Intake
from ..estimation.problem import Problem
from ..model import Model
from ..running.context import Context
from ..running.pool import Choice
from ..running.resources import Resources
from .limited import LimitedSearch
from .options import Ranking, Rules
from .planning.planner import Plan, Planner
from .screened import Screened
from .search import Objective, Search, Subset
from .settings import Settings
from .space import within_operators

Dimensions = Iterator[list[Subset]]


@dataclass(eq=False, repr=False)
class SISSOEstimator(SymbolicEstimator):
    dimension: int = _defaults.DIMENSION
    rung: int = _defaults.RUNG
    _: KW_ONLY
    max_complexity: int | None = None
    operators: str | Sequence[str] | Sequence[Sequence[str]] | None = None
    n_select: Literal["auto"] | int | Sequence[int] = "auto"
    n_residuals: int = _defaults.N_RESIDUALS
    search: Literal["refined", "classic"] = "refined"
    features: Sequence[str] | None = None
    units: Literal["headers"] | Mapping[str, Any] | None = "headers"
    gaps: Literal["refuse", "drop", "fill"] = "refuse"
    task: str | None = None
    composition: str | None = None
    elements: Any = None
    constraints: Constraints | Mapping[str, Any] | None = None
    ranking: Ranking | None = None
    rules: Rules | None = None
    resources: Resources | None = None
    n_jobs: int | None = None
    verbose: bool = False

    @abstractmethod
    def settings(self, problem: Problem) -> Settings:
        """The parameters, checked against the problem."""

    @abstractmethod
    def _start(self, search: Search) -> tuple[Objective, Dimensions]:
        """What is to be fitted, and the finalists of one dimension after another."""

    def _tuned(self, objective: Any, finished: list[list[Subset]]) -> pd.DataFrame | None:
        """The table of models that takes the place of a finished search's own, if any does."""
        return None

    def _keeps_constants(self) -> bool:
        return group("rules", self.rules, Rules).constant_operands

    def intake(self) -> Intake:
        converts = group("rules", self.rules, Rules).convert_units
        table = Intake(self.features, self.units, None, self.task, self.gaps, converts)
        return replace(table, composition=self.composition, elements=self.elements)

    def plan(self, X: Any, y: Any, sample_weight: Any = None, candidates: Any = None) -> Plan:
        """Estimate, in about a second, the expressions, subsets, memory and time of this `fit`."""
        return self.planner(self.problem(X, y, sample_weight, candidates), Context()).plan()

    def planner(self, problem: Problem, context: Context) -> Planner:
        context = context.narrowed(self.n_jobs, self.resources)
        settings = self.settings(problem)
        return Planner(within_operators(problem, settings), settings, context)

    def solve(self, problem: Problem, context: Context) -> None:
        context = context.narrowed(self.n_jobs, self.resources, self.verbose)
        settings = self.settings(problem)
        if self.constraints is not None:
            limits = constraints_of(self.constraints).checked(problem)
            self._adopt(*LimitedSearch(self, problem, limits, context).run())
            return
        problem = within_operators(problem, settings)
        search = Search(problem, settings, context, context.checkpoint(self, problem))
        objective, dimensions = self._start(search)
        finished: list[list[Subset]] = []
        table = None
        try:
            self._search(objective, dimensions, finished)
            table = self._tuned(objective, finished)
            # Within another fit, that is no more than one of its choices.
            if search.held_back and not context.path:
                notify(
                    f"No model of more than {len(finished)} terms was proved bounded or far better."
                )
        finally:
            search.close()
            # After Ctrl-C too, the estimator holds the dimensions that were finished.
            if finished:
                self._keep(objective, finished, table)

    def _keep(
        self, objective: Any, finished: list[list[Subset]], table: pd.DataFrame | None
    ) -> None:
        search, subsets = objective.search, [each for best in finished for each in best]
        self.models_ = objective.tabulate(subsets) if table is None else table
        self._screened: Screened = Screened.of(
            search.selections, search.expression, objective.scores
        )
        self.model_ = list(self.choices().values())[-1]
        self.stats_ = search.stats()

    def _adopt(self, search: "SISSOEstimator", table: pd.DataFrame) -> None:
        """Take another search's results for one's own, with this part of its models."""
        self.models_, self.stats_, self._screened = table, search.stats_, search._screened
        self.model_ = list(SISSOEstimator.choices(self).values())[-1]

    def screened(self) -> pd.DataFrame:
        """The descriptors that screening selected, in that order and numbered from 1.

        Returns
        -------
        DataFrame
            The dimension that first selected each, its score then, its complexity, and the
            descriptor itself, which prints as its formula. The score is the size of its
            `correlation` with what was left to explain. A classic classifier has instead the
            `overlap` of the classes' ranges, in rows, and its `size`: the common share of the
            shorter range, or the negative of the gap in standard deviations.
        """
        check_is_fitted(self)
        return self._screened.table()

    def choices(self) -> dict[Choice, Model]:
        best = self.listed["model"].to_numpy()[self.listed["rank"].to_numpy() == 1]
        return {(("dimension", model.dimension),): model for model in best}

    def _search(
        self, objective: Objective, dimensions: Dimensions, finished: list[list[Subset]]
    ) -> None:
        settings = objective.search.settings
        for best in dimensions:
            stops_at_noise = finished and settings.ranking.stop == "noise"
            if stops_at_noise and not objective.beats_chance(best[0], finished[-1][0]):
                return
            finished[len(best[0].terms) - 1 :] = [best[: settings.ranking.n_models]]
            goes_on = settings.ranking.stop == "never" and settings.search == "classic"
            if not goes_on and objective.is_exact(best[0]):
                return
        if not finished:
            positive = " positive," if settings.log_link else ""
            raise InputError(
                f"No expression is defined,{positive} within the rules' bounds and not constant "
                "on all rows. Try other features, operators or rules."
            )
        if len(finished) < settings.dimension and not objective.search.held_back:
            notify(
                f"The search found only {len(finished)} independent descriptor(s), so the model "
                f"has fewer terms than dimension={settings.dimension}."
            )
