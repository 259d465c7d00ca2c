"""The classifier that needs no settings."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

from .. import _defaults
from ..assessment import Assessment
from ..estimation.examiner import Examiner
from ..estimation.fold_fits import tested_choices
from ..estimation.intake import Support
from ..estimation.problem import Problem
from ..model import Model
from ..running.context import Context
from ..running.pool import Choice, nearest
from ..sisso import SISSOClassifier
from ..sisso.settings import Settings
from ..tables.columns import Array

# Of more features than this, the second rung would take minutes.
_MOST_FOR_RUNG_2 = 25


@dataclass(eq=False, repr=False)
class AutoClassifier(SISSOClassifier):
    """A `SISSOClassifier` whose number of descriptors is chosen on held-out rows.

    The search is repeated in five folds. The fewest descriptors with the best accuracy there win,
    and the same rows calibrate `predict_proba`.

    Parameters
    ----------
    dimension : int
        The most descriptors.
    rung : int or None
        By default 2, or 1 for over 25 features.
    random_state : int or None
        Seeds the folds.

    Attributes
    ----------
    assessment_ : Assessment
        The verdict, beside the majority class, logistic regression and a forest. Print it.

    The other parameters and attributes are those of `SISSOClassifier`, but for `overlapping_`.
    """

    dimension: int = _defaults.CLASS_DIMENSION
    rung: Any = None
    _: KW_ONLY
    random_state: Any = 0

    def supports(self) -> Support:
        return replace(super().supports(), validates_itself=True)

    def settings(self, problem: Problem) -> Settings:
        return self._search_for(problem).settings(problem)

    def predict_proba(self, X: Any) -> Array:
        """The probability of each of `classes_` for each row of X."""
        table = self.table_of(X)
        return self._in_order(self.model_.predict_proba(table))

    def choices(self) -> dict[Choice, Model]:
        return {(): self.model_}

    def solve(self, problem: Problem, context: Context) -> None:
        context = context.narrowed(self.n_jobs, self.resources, self.verbose, self.random_state)
        search = self._search_for(problem).set_params(resources=None)
        search.settings(problem)
        tested = tested_choices(
            search, problem, context.part("folds", of=1 + 1 / _defaults.FOLDS, label="")
        )
        choice = min(tested, key=lambda each: tested[each].scores.loss)
        offered = search.fit_problem(problem, context.part("all-rows", label="")).choices()
        self._adopt(search, search.listed)
        self.model_, examiner = offered[nearest(choice, tuple(offered))], Examiner(problem)
        self._change(
            [self.model_], lambda model: tested[choice].calibrated(examiner.examined(model))
        )
        self.assessment_ = Assessment(self.model_, tested[choice], repr(self), context.threads)

    def _search_for(self, problem: Problem) -> SISSOClassifier:
        settings = self.get_params(deep=False)
        del settings["random_state"]
        if self.rung is None:
            settings["rung"] = 2 if len(problem.primaries) <= _MOST_FOR_RUNG_2 else 1
        return SISSOClassifier(**settings)
