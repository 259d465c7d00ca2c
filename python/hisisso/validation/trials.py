"""One fit on one split, and the choice among its models by the folds inside a training set."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.base import clone

from ..estimation.examiner import Examiner
from ..estimation.problem import Problem
from ..estimation.rounding import TIE
from ..estimation.scores import Scores
from ..running.context import Context
from ..running.pool import Choice, Outcome, Task, nearest
from ..tables.columns import Rows


@dataclass(frozen=True, eq=False)
class Trial(Task):
    """A learner and a split. A final one keeps one model: `choice`, or else the learner's own."""

    problem: Problem
    train: Rows
    test: Rows
    final: bool = False
    choice: Choice | None = None

    def run(self, context: Context) -> Outcome:
        weights, learner = self.problem.weights, clone(self.learner)
        counted = self.train if weights is None else self.train[weights[self.train] > 0]
        models = learner.fit_problem(self.problem.take(counted), context).choices()
        test, train = self.problem.take(self.test), self.problem.take(self.train)
        if not models:
            fitted = learner.predict_problem(train) if self.final else None
            return Outcome(((),), learner.predict_problem(test)[None], fitted)
        if not self.final:
            return Outcome(tuple(models), np.array(list(map(test.predictions, models.values()))))
        own = max(models, key=lambda choice: (models[choice] == learner.model_, choice))
        model = models[
            choice := nearest(own if self.choice is None else self.choice, tuple(models))
        ]
        if model.trust is None:
            model = Examiner(self.problem.take(counted), learner.is_relative()).examined(model)
        return Outcome((choice,), test.predictions(model)[None], train.predictions(model), (model,))


@dataclass(frozen=True)
class Contender:
    """A model of one variant, with its scores pooled over the inner folds."""

    variant: int
    choice: Choice
    scores: Scores


def contenders(outcomes: Sequence[Sequence[Outcome]], held_out: Problem) -> list[Contender]:
    """Every model, given each variant's outcome on each inner fold and those folds' rows."""
    found = []
    for variant, folds in enumerate(outcomes):
        for choice in sorted({choice for outcome in folds for choice in outcome.choices}):
            parts = [each.test[each.choices.index(nearest(choice, each.choices))] for each in folds]
            found.append(Contender(variant, choice, held_out.score(np.concatenate(parts))))
    return found


def winner(tried: Sequence[Contender], held_out: Problem) -> Contender:
    """Of those with the fewest undefined predictions, the first with the least error."""
    fewest = min(each.scores.undefined for each in tried)
    safest = [each for each in tried if each.scores.undefined == fewest]
    errors = np.nan_to_num([(each.scores.rest or each.scores).loss for each in safest], nan=np.inf)
    return safest[int(np.argmax(errors <= errors.min() + TIE * held_out.spread))]
