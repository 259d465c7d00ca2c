"""The policy of `n_stages="auto"`: add stages while they help on held-out training rows.

A deep hierarchy errs mostly by chance: grown on slightly different rows, it takes another path.
The validation grows five such hierarchies anyway, and their mean removes much of that error.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import KFold

from ..estimation.base import SymbolicRegressor
from ..estimation.problem import Problem
from ..model import Model
from ..model.graph import Expr
from .stages import grow

FOLDS = 5
MAX_STAGES = 20
# A stage must lower the error by this share to count, and this many in a row may fail to.
MIN_GAIN = 0.01
PATIENCE = 4
# Up to this depth a hierarchy can be read, and is returned alone.
READABLE_STAGES = 3


@dataclass(frozen=True)
class Validation:
    """The depth to fit, the RMSE of each depth tried, and the folds' models to average with."""

    depth: int
    errors: Sequence[float] = ()
    companions: Sequence[Expr] = ()


class _Fold:
    """A hierarchy grown without the `test` rows, and each of its stages' squared error on them."""

    def __init__(
        self,
        templates: Sequence[SymbolicRegressor],
        problem: Problem,
        number: int,
        split: tuple[NDArray[np.intp], NDArray[np.intp]],
    ) -> None:
        train, test = split
        stem = f"{problem.target}_fold{number}"
        self._stages = grow(templates, problem.take(train), f"inner-{number}-", stem=stem)
        self._held_out = problem.take(test)
        self.weight = len(test) if problem.weights is None else problem.weights[test].sum()
        self.models: list[Expr] = []
        self.errors: list[float] = []

    def deepen(self) -> bool:
        """False if the last stage was exact."""
        if (stage := next(self._stages, None)) is None:
            return False
        predicted = self._held_out.evaluate(stage.offered[:1])[0]
        defined = np.isfinite(predicted).all()
        self.models.append(stage.offered[0])
        self.errors.append(self._held_out.errors(predicted)[0] if defined else np.inf)
        return True


def validate_stages(templates: Sequence[SymbolicRegressor], problem: Problem) -> Validation:
    splitter = KFold(min(FOLDS, len(problem.y)), shuffle=True, random_state=0)
    folds = [_Fold(templates, problem, *each) for each in enumerate(splitter.split(problem.y), 1)]
    shares = np.array([fold.weight for fold in folds]) / sum(fold.weight for fold in folds)
    errors: list[float] = []
    best = 1
    while len(errors) < min(best + PATIENCE, MAX_STAGES) and sum(fold.deepen() for fold in folds):
        errors.append(float(np.hypot.reduce(np.sqrt(shares) * [f.errors[-1] for f in folds])))
        if errors[-1] < (1 - MIN_GAIN) * errors[best - 1]:
            best = len(errors)
    if best <= READABLE_STAGES:
        return Validation(best, errors)
    # Each fold stops at its own best stage, so that one which has begun to blow up stays out.
    return Validation(best, errors, [fold.models[np.argmin(fold.errors)] for fold in folds])


def averaged(members: Sequence[Expr], problem: Problem) -> Model:
    """The mean of those models that are defined on all training rows and candidates."""
    usable = problem.extended(members).primaries[len(problem.primaries) :]
    weights = np.full(len(usable), 1 / len(usable))
    return Model(usable, weights, target=problem.target, unit=problem.unit)
