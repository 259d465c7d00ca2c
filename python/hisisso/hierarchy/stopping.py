"""The policy of `n_stages="auto"`: add stages while they help on held-out training rows."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import KFold

from ..base import SymbolicRegressor
from ..problem import Problem
from .stages import grow

FOLDS = 5
MAX_STAGES = 12
# A stage must lower the error by this share to count, and this many in a row may fail to.
MIN_GAIN = 0.01
PATIENCE = 2


def choose_stages(
    templates: Sequence[SymbolicRegressor], problem: Problem
) -> tuple[int, list[float]]:
    """The number of stages to fit, and the validation RMSE of each number that was tried."""
    errors: list[float] = []
    best = 1
    for predicted in _held_out_predictions(templates, problem):
        errors.append(problem.errors(predicted)[0] if np.isfinite(predicted).all() else np.inf)
        if errors[-1] < (1 - MIN_GAIN) * errors[best - 1]:
            best = len(errors)
        if len(errors) >= min(best + PATIENCE, MAX_STAGES):
            break
    return best, errors


def _held_out_predictions(
    templates: Sequence[SymbolicRegressor], problem: Problem
) -> Iterator[NDArray[np.float64]]:
    """For one stage, two stages and so on, each row's prediction by the folds without it."""
    splitter = KFold(min(FOLDS, len(problem.y)), shuffle=True, random_state=0)
    folds = [
        (grow(templates, problem.take(train), f"inner-{number}-"), test)
        for number, (train, test) in enumerate(splitter.split(problem.y), 1)
    ]
    predicted = np.empty_like(problem.y)
    while True:
        stages = [(stage, test) for chain, test in folds if (stage := next(chain, None))]
        if not stages:
            return
        for stage, test in stages:
            predicted[test] = problem.evaluate(stage.offered[:1])[0, test]
        yield predicted
