"""The hierarchy's loop: fit, refeed, and fit again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from sklearn.base import clone

from .._nested import use_subfolder
from ..base import SymbolicRegressor
from ..model.graph import Expr
from ..problem import Problem
from .refeed import refeed

# Below this share of the target's spread, an error is rounding, and further stages would fit noise.
EXACT = 1e-10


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
        use_subfolder(estimator, f"{folder}stage-{number}")
        if begun is not None:
            begun.append(estimator)
        model = estimator._fit_problem(problem).model_
        offered = refeed(model, problem.target, number, problem, stem)
        yield Stage(estimator, offered)
        rmse, _ = problem.errors(problem.evaluate([model.expression])[0])
        if rmse <= EXACT * spread:
            return
        problem = problem.extended(offered)
