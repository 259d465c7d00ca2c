"""The rows and features that each member of an ensemble sees, and its fit."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from ..estimation.folds import folds
from ..estimation.problem import Problem
from ..running.context import Context
from ..running.pool import Outcome, Task

Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Member(Task):
    """A fit without the `held_out` samples, on the `kept` features.

    A member whose training error is above `tolerated` has lost a feature that nothing can replace,
    and is fitted again with all of them. Held-out rows take no part in that, and so stay fit to
    calibrate on.
    """

    problem: Problem
    held_out: Mask
    kept: Mask
    tolerated: float

    def run(self, context: Context) -> Outcome:
        training, learner = self.problem.take(np.flatnonzero(~self.held_out)), clone(self.learner)
        learner.fit_problem(training.keeping(self.kept), context.part("some-features", label=""))
        error = training.score(learner.predict_problem(training)).loss
        if not self.kept.all() and error > self.tolerated:
            learner.fit_problem(training, context.part("all-features", label=""))
        predicted = np.where(self.held_out, learner.predict_problem(self.problem), np.nan)
        return Outcome(((),), predicted, models=(learner.model_,))


def held_out_samples(
    problem: Problem, members: int, count: int, random: np.random.RandomState
) -> Mask:
    """The folds of one shuffle after another, so that all samples are held out equally often.

    Samples are never repeated, as a bootstrap would: a copy of a row defeats the validations that
    searches run inside their training rows.
    """
    tests: list[NDArray[np.intp]] = []
    while len(tests) < members:
        tests += [test for _, test in folds(problem, count, random, "n_folds")]
    return np.array([np.isin(np.arange(len(problem.y)), test) for test in tests[:members]])


def kept_features(count: int, share_dropped: float, random: np.random.RandomState) -> Mask:
    """Each feature is dropped with this chance, but one always stays."""
    draws = random.uniform(size=count)
    return np.asarray(draws >= min(share_dropped, draws.max(initial=0.0)))
