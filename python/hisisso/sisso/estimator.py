"""What the SISSO regressor and classifier share: the course of a fit, and its plan."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import pandas as pd

from ..errors import InputError, notify
from ..estimation.base import SymbolicEstimator
from ..estimation.problem import Problem
from ..running.checkpoint import Checkpoint
from ..running.progress import Progress
from .planning import Plan, Planner
from .search import Search, Subset
from .settings import Settings, read_settings


class SISSOEstimator(SymbolicEstimator):
    verbose: bool

    @abstractmethod
    def _objective(self, search: Search) -> Any:
        """What is to be fitted, with `is_exact` and `beats_chance` for its subsets."""

    @abstractmethod
    def _dimensions(self, objective: Any) -> Iterator[list[Subset]]:
        """The finalists of each dimension."""

    @abstractmethod
    def _tabulate(self, objective: Any, subsets: list[Subset]) -> pd.DataFrame:
        """The `models_` table of these subsets."""

    def plan(self, X: Any, y: Any, sample_weight: Any = None, candidates: Any = None) -> Plan:
        """Estimate, in about a second, the expressions, subsets, memory and time of this `fit`."""
        problem = self._problem(X, y, sample_weight, candidates)
        return Planner(problem, self._settings(problem)).plan()

    def _settings(self, problem: Problem) -> Settings:
        return read_settings(self, len(problem.y), self._classifies)

    def _fit(self, problem: Problem) -> None:
        settings = self._settings(problem)
        folder = settings.resources.checkpoint
        checkpoint = None if folder is None else Checkpoint(folder, self, problem)
        finished: list[list[Subset]] = []
        with closing(Progress(self.verbose)) as progress:
            objective = self._objective(Search(problem, settings, checkpoint, progress))
            try:
                self._search(objective, finished)
            finally:
                objective.search.close()
                # After Ctrl-C too, the estimator holds the dimensions that were finished.
                if finished:
                    self._keep(objective, finished)

    def _search(self, objective: Any, finished: list[list[Subset]]) -> None:
        settings: Settings = objective.search.settings
        for best in self._dimensions(objective):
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
                f"The search found only {len(finished)} independent descriptor(s), so the model "
                f"has fewer terms than dimension={settings.dimension}."
            )

    def _keep(self, objective: Any, finished: list[list[Subset]]) -> None:
        self.models_ = self._tabulate(objective, [subset for best in finished for subset in best])
        self.model_ = self.models_["model"].iat[-len(finished[-1])]
        self.stats_ = objective.search.stats()
