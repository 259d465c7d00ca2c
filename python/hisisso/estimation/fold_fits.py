"""An estimator's own folds, which keep every model that it offers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.base import clone

from .._defaults import FOLDS
from ..model import Model
from ..running.context import Context
from ..running.pool import Choice, Outcome, Pool, Task, nearest
from .folds import Split, folds
from .held_out import HeldOut
from .problem import Problem
from .protocol import Learner


@dataclass(frozen=True, eq=False)
class _FoldFit(Task):
    problem: Problem

    def run(self, context: Context) -> Outcome:
        offered = clone(self.learner).fit_problem(self.problem, context).choices()
        return Outcome(tuple(offered), np.empty(0), models=tuple(offered.values()))


def tested_choices(learner: Learner, problem: Problem, context: Context) -> dict[Choice, HeldOut]:
    """What five folds say of each size of model."""
    count = min(FOLDS, len(problem.y))
    splits = folds(problem, count, context.seed, "The folds", at_most=True)
    fits = [
        _FoldFit(f"fold-{k}", f"fold {k}", learner, problem.take(train))
        for k, (train, _) in enumerate(splits, 1)
    ]
    pool = Pool(context, len(fits), context.checkpoint(learner, problem, splits))
    pool.run(fits)
    outcomes = [pool.outcomes[fit.name] for fit in fits]
    return {
        choice: held_out_of(problem, splits, [_model(each, choice) for each in outcomes])
        for choice in sorted({choice for each in outcomes for choice in each.choices})
    }


def _model(outcome: Outcome, choice: Choice) -> Model:
    return outcome.models[outcome.choices.index(nearest(choice, outcome.choices))]


def held_out_of(problem: Problem, splits: Sequence[Split], models: list[Model]) -> HeldOut:
    pairs = list(zip(models, splits, strict=True))
    fitted, tested = (
        np.concatenate([problem.take(split[part]).predictions(model) for model, split in pairs])
        for part in (0, 1)
    )
    training = problem.take(np.concatenate([train for train, _ in splits]))
    return HeldOut(problem, splits, tested, training.score(fitted).loss, models=models)
