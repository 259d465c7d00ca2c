"""The rows and features that each member of an ensemble sees, and its fit."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone

from ..errors import InputError
from ..estimation.nested import use_subfolder
from ..estimation.problem import Problem
from ..model import Model
from ..validation.fits import Job, Outcome

Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Member(Job):
    """A fit without the `held_out` samples, on the `kept` features.

    A member whose training RMSE is above `tolerated` has lost a feature that nothing can replace,
    and is fitted again with all of them. Held-out rows take no part in that, and so stay fit to
    calibrate on.
    """

    problem: Problem
    held_out: Mask
    kept: Mask
    tolerated: float

    def _run(self) -> Outcome:
        training = self.problem.take(np.flatnonzero(~self.held_out))
        model = self._fitted(_with_features(training, self.kept), "some-features")
        if not self.kept.all() and training_rmse(model, training) > self.tolerated:
            model = self._fitted(training, "all-features")
        predicted = predictions(model, self.problem)
        return Outcome(((),), np.where(self.held_out, predicted, np.nan), model=model)

    def _fitted(self, problem: Problem, folder: str) -> Model:
        estimator = clone(self.estimator)
        use_subfolder(estimator, folder)
        model: Model = estimator._fit_problem(problem).model_
        return model


def predictions(model: Model, problem: Problem) -> NDArray[np.float64]:
    """The model's value on each sample, NaN where it is undefined."""
    values = problem.evaluate(model.expressions)
    heads = 0 if problem.task_codes is None else problem.task_codes
    return np.asarray(values[heads, np.arange(len(problem.y))])


def training_rmse(model: Model, problem: Problem) -> float:
    return problem.errors(predictions(model, problem))[0]


def held_out_samples(
    problem: Problem, groups: Any, folds: int, random: np.random.RandomState
) -> Iterator[Mask]:
    """The folds of one shuffle after another, so that all samples are held out equally often.

    Samples are never repeated, as a bootstrap would: a copy of a row defeats the validations that
    searches and hierarchies run inside their training rows.
    """
    codes = _group_codes(problem, groups)
    count = int(codes.max()) + 1
    if count < folds:
        kind = "rows" if groups is None else "groups"
        raise InputError(f"n_folds={folds} needs as many {kind}, but there are {count}.")
    while True:
        order = random.permutation(count)
        if groups is None and problem.task_codes is not None:
            order = order[np.argsort(problem.task_codes[order], kind="stable")]
        fold_of = np.argsort(order)[codes] % folds
        yield from (fold_of == fold for fold in range(folds))


def kept_features(count: int, share_dropped: float, random: np.random.RandomState) -> Mask:
    """Each feature is dropped with this chance, but one always stays."""
    draws = random.uniform(size=count)
    return np.asarray(draws >= min(share_dropped, draws.max(initial=0.0)))


def _group_codes(problem: Problem, groups: Any) -> NDArray[np.intp]:
    if groups is None:
        return np.arange(len(problem.y))
    if np.shape(groups) != (len(problem.table),):
        raise InputError(f"groups must hold one label for each of the {len(problem.table)} rows.")
    codes: NDArray[np.intp] = pd.factorize(np.asarray(groups)[problem.rows])[0]
    if codes.min() < 0:
        raise InputError(f"groups has no label for row {problem.row_name(int(codes.argmin()))}.")
    return codes


def _with_features(problem: Problem, kept: Mask) -> Problem:
    return replace(
        problem,
        primaries=tuple(compress(problem.primaries, kept)),
        values=problem.values[kept],
        candidates=None if problem.candidates is None else problem.candidates[kept],
    )
