"""What the SISSO regressor and classifier share: the course of a fit, and its plan."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from .. import _defaults
from .._parameters import group
from ..errors import InputError, notify
from ..estimation.base import SymbolicEstimator
from ..estimation.intake import Intake
from ..estimation.problem import Problem
from ..model import Model
from ..running.context import Context
from ..running.pool import Choice
from ..running.resources import Resources
from .options import Ranking, Rules
from .planning.planner import Plan, Planner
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

    def intake(self) -> Intake:
        converts = group("rules", self.rules, Rules).convert_units
        return Intake(self.features, self.units, None, self.task, self.gaps, converts)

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
        problem = within_operators(problem, settings)
        search = Search(problem, settings, context, context.checkpoint(self, problem))
        objective, dimensions = self._start(search)
        finished: list[list[Subset]] = []
        try:
            self._search(objective, dimensions, finished)
        finally:
            search.close()
            # After Ctrl-C too, the estimator holds the dimensions that were finished.
            if finished:
                self.models_ = objective.tabulate([each for best in finished for each in best])
                self.model_ = self.models_["model"].iat[-len(finished[-1])]
                self.stats_ = search.stats()

    def choices(self) -> dict[Choice, Model]:
        best = self.models_["model"].to_numpy()[self.models_["rank"].to_numpy() == 1]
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
            if objective.is_exact(best[0]):
                return
        if not finished:
            positive = " positive," if settings.log_link else ""
            raise InputError(
                f"No expression is defined,{positive} within the rules' bounds and not constant "
                "on all rows. Try other features, operators or rules."
            )
        if len(finished) < settings.dimension:
            notify(
                f"The search found only {len(finished)} independent descriptor(s) that it can "
                f"trust, so the model has fewer terms than dimension={settings.dimension}."
            )
