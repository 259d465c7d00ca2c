"""The classifier that needs no settings."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import pandas as pd

from .. import _defaults
from ..assessment import Assessment
from ..estimation.examiner import Examiner
from ..estimation.fold_fits import tested_choices
from ..estimation.held_out import HeldOut
from ..estimation.intake import Support
from ..estimation.problem import Problem
from ..model import Model
from ..running.context import Context
from ..running.pool import Choice, nearest
from ..sisso import SISSOClassifier
from ..sisso.classifier import class_weighted
from ..sisso.settings import Settings
from ..tables.columns import Array
from .grown_score import grown_score, listing
from .regressor import AutoRegressor

# Of more features than this, the second rung would take minutes.
_MOST_FOR_RUNG_2 = 25


@dataclass(eq=False, repr=False)
class AutoClassifier(SISSOClassifier):
    """A `SISSOClassifier` whose descriptors are chosen on held-out rows.

    The search is repeated in five folds. The fewest descriptors whose probabilities are best there
    win, and the same rows calibrate `predict_proba`. For two classes, one long descriptor competes
    too, which is grown as by `AutoRegressor` and comes last in `models_`.

    Parameters
    ----------
    dimension : int
        The most descriptors.
    rung : int or None
        By default 2, or 1 for over 25 features. Nothing is grown if this is set, or
        `max_complexity`, `operators`, `rules`, `task` or the classic search.
    random_state : int or None
        Seeds the folds and the growth.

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
        rival = self._rival(problem)
        parts = 1 + 1 / _defaults.FOLDS + bool(rival) / 2
        tested = tested_choices(search, problem, context.part("folds", of=parts, label=""))
        search.fit_problem(problem, context.part("all-rows", of=1 + 2 * bool(rival), label=""))
        offered, table = search.choices(), search.listed
        offers = [(offered[nearest(each, tuple(offered))], tested[each]) for each in tested]
        weighted, part = class_weighted(problem, self.class_weight), context.part("grown", label="")
        if rival and (grown := grown_score(rival, weighted, offers[0][1], part)):
            offers.append(grown)
            table = pd.concat([table, listing(grown[0], problem)], ignore_index=True)
        self._adopt(search, table)
        self.model_, held_out = _simplest_of_the_best(offers, weighted)
        examiner = Examiner(problem)
        self._change([self.model_], lambda model: held_out.calibrated(examiner.examined(model)))
        self.assessment_ = Assessment(self.model_, held_out, repr(self), context.threads)

    def _rival(self, problem: Problem) -> AutoRegressor | None:
        """What grows a descriptor, unless the user has said what descriptors may look like."""
        limits = self.rung, self.max_complexity, self.operators, self.rules, self.task
        if (
            len(problem.classes) != 2
            or self.search == "classic"
            or any(x is not None for x in limits)
        ):
            return None
        return AutoRegressor(constraints=self.constraints, random_state=self.random_state)

    def _search_for(self, problem: Problem) -> SISSOClassifier:
        settings = self.get_params(deep=False)
        del settings["random_state"]
        if self.rung is None:
            settings["rung"] = 2 if len(problem.primaries) <= _MOST_FOR_RUNG_2 else 1
        return SISSOClassifier(**settings)


def _simplest_of_the_best(
    offers: list[tuple[Model, HeldOut]], weighted: Problem
) -> tuple[Model, HeldOut]:
    """The first whose probabilities err by less than one row more than the best ones do.

    A count of wrong rows would be too coarse to choose by.
    """
    errors = [replace(held_out, problem=weighted).brier_score() for _, held_out in offers]
    bar = min(errors) + 1 / len(weighted.y)
    return next(offer for offer, error in zip(offers, errors, strict=True) if error < bar)
