"""The policy of `n_stages="auto"`: add stages while they help on held-out training rows.

A deep hierarchy errs mostly by chance: grown on slightly different rows, it takes another path.
The validation grows five such hierarchies anyway, and their mean removes much of that error.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._defaults import FOLDS
from ..estimation.folds import folds
from ..estimation.problem import Problem
from ..model import Model
from ..model.graph import Expr
from ..running.context import Context
from ..running.pool import Outcome, Pool, Task
from .stages import Hierarchy, template_of

MAX_STAGES = 20
# A stage must lower the error by this share to count, and this many in a row may fail to.
MIN_GAIN = 0.01
PATIENCE = 4
# Up to this depth a hierarchy can be read, and is returned alone.
READABLE_STAGES = 3


@dataclass(frozen=True)
class Depth:
    """The stages to fit, the RMSE of each depth tried, and the folds' models to average with."""

    stages: int
    errors: Sequence[float] = ()
    companions: Sequence[Expr] = ()


class _Fold:
    """A hierarchy grown without the rows `held_out`, and each of its stages' RMSE on them."""

    def __init__(self, hierarchy: Hierarchy, held_out: Problem) -> None:
        self.hierarchy, self.held_out = hierarchy, held_out
        self.predicted = np.empty(0)
        self.errors: list[float] = []

    def test(self) -> None:
        self.predicted = self.held_out.predictions(self.hierarchy.stages[-1].model_)
        self.errors.append(np.nan_to_num(self.held_out.score(self.predicted).rmse, nan=np.inf))


@dataclass(frozen=True, eq=False)
class _Deepening(Task):
    hierarchy: Hierarchy
    stages: int

    def run(self, context: Context) -> Outcome:
        if len(self.hierarchy.refed) < self.stages:
            self.hierarchy.deepen(context)
        return Outcome((), np.empty(0))


def _run(tasks: list[_Deepening], pace: float | None, context: Context) -> float:
    """Gives the seconds for each. The hierarchies stay here, so an executor gets their shards."""
    started = time.perf_counter()
    if context.resources.executor is None:
        Pool(context, len(tasks), pace=pace).run(tasks)
    else:
        for done, task in enumerate(tasks):
            task.run(context.part(task.name, of=len(tasks) - done))
    return (time.perf_counter() - started) / len(tasks)


def validate_stages(whole: Hierarchy, context: Context) -> Depth:
    """The hierarchy of all rows grows beside the folds', up to the best stage so far."""
    templates, problem = whole.templates, whole.problem
    seed, count = 0 if context.seed is None else context.seed, min(FOLDS, len(problem.y))
    splits = folds(problem, count, seed, "n_stages='auto'", at_most=True)
    held_out = problem.take(np.concatenate([test for _, test in splits]))
    grown = [
        _Fold(Hierarchy(templates, problem.take(a), f"{problem.target}_fold{n}"), problem.take(b))
        for n, (a, b) in enumerate(splits, 1)
    ]
    errors: list[float] = []
    best, pace = 1, None
    while (left := min(best + PATIENCE, MAX_STAGES) - len(errors)) and not all(
        fold.hierarchy.exact for fold in grown
    ):
        number = len(errors) + 1
        stage, repeats = template_of(templates, number), number > len(templates)
        going = {k: fold for k, fold in enumerate(grown, 1) if not fold.hierarchy.exact}
        tasks = [
            _Deepening(f"inner-{k}", f"fold {k} of n_stages='auto'", stage, fold.hierarchy, number)
            for k, fold in going.items()
        ]
        if repeats and (done := len(whole.refed)) < best and not whole.exact:
            tasks.insert(0, _Deepening("all-rows", "the fit on all rows", stage, whole, done + 1))
        part = context.part(f"stage-{number}", of=left + 1)
        pace = _run(tasks, pace if repeats else None, part)
        for fold in going.values():
            fold.test()
        pooled = held_out.score(np.concatenate([fold.predicted for fold in grown])).rmse
        errors.append(np.inf if np.isnan(pooled) else pooled)
        if errors[-1] < (1 - MIN_GAIN) * errors[best - 1]:
            best = len(errors)
    if best <= READABLE_STAGES:
        return Depth(best, errors)
    # Each fold stops at its own best stage, so that one which has begun to blow up stays out.
    return Depth(best, errors, [f.hierarchy.refed[np.argmin(f.errors)][0] for f in grown])


def averaged(members: Sequence[Expr], problem: Problem) -> Model:
    """The mean of those models that are defined on all training rows and candidates."""
    usable = problem.extended(members).primaries[len(problem.primaries) :]
    weights = np.full(len(usable), 1 / len(usable))
    return Model(usable, weights, target=problem.target, unit=problem.unit)
