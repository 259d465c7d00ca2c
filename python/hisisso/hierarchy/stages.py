"""The hierarchy's loop: fit, refeed, and fit again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from sklearn.base import clone

from ..estimation.base import SymbolicRegressor
from ..estimation.nested import use_subfolder
from ..estimation.problem import Problem
from ..estimation.rounding import EXACT_STAGE
from ..model.graph import Expr
from ..running.progress import part
from .refeed import refeed


@dataclass(frozen=True)
class Stage:
    """A fitted stage, and the features that it offers to later ones."""

    estimator: SymbolicRegressor
    offered: tuple[Expr, ...]


def grow(
    templates: Sequence[SymbolicRegressor],
    problem: Problem,
    folder: str = "",
    begun: list[SymbolicRegressor] | None = None,
    stem: str | None = None,
) -> Iterator[Stage]:
    """Fit one stage after another until one is exact. The last template repeats.

    Each estimator is added to `begun` before its fit, which may be interrupted. `stem` starts the
    intermediates' names, in place of the target's name.
    """
    _, spread = problem.errors(np.full_like(problem.y, problem.y.mean()))
    for number in count(1):
        estimator = clone(templates[min(number, len(templates)) - 1])
        name = f"{folder}stage-{number}"
        use_subfolder(estimator, name)
        if begun is not None:
            begun.append(estimator)
        with part(name):
            model = estimator._fit_problem(problem).model_
        offered = refeed(model, problem.target, number, problem, stem)
        yield Stage(estimator, offered)
        rmse, _ = problem.errors_of(model)
        if rmse <= EXACT_STAGE * spread:
            return
        problem = problem.extended(offered)
