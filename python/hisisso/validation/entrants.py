"""The estimators of a validation, each with the settings to try and the columns it may see."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import ParameterGrid

from ..errors import InputError, suggest
from ..estimation.foreign import as_learner
from ..estimation.problem import Problem
from ..estimation.protocol import Learner
from ..tables.columns import Array, Columns


@dataclass(frozen=True, eq=False)
class Variant:
    """An unfitted estimator at one point of its grid, and the table as it reads it."""

    params: dict[str, Any]
    learner: Learner
    problem: Problem


def read_variants(
    estimators: Mapping[str, Any],
    grids: Mapping[str, Any],
    table: Columns,
    target: Columns,
    weights: Array | None,
    groups: Any,
) -> dict[str, list[Variant]]:
    """Each estimator at each point of its grid. All problems have the same rows as samples."""
    for name in grids:
        if name not in estimators:
            raise InputError(f"param_grids: no estimator is {name!r}.{suggest(name, estimators)}")
    points = {name: _points(name, each, grids.get(name)) for name, each in estimators.items()}
    learners = [learner for each in points.values() for _, learner in each]
    if len({learner.supports().classes for learner in learners}) > 1:
        raise InputError("Compare regressors or classifiers, not both.")
    withheld = frozenset().union(*(each.intake().reserved_names(table) for each in learners))

    # Rows of weight zero stay, to be predicted.
    ones = None if weights is None else 1.0
    problems = {
        id(learner): learner.problem(table, target, ones, groups=groups, withheld=withheld)
        for learner in learners
    }
    rows = reduce(np.intersect1d, [problem.rows for problem in problems.values()])

    def variant(params: dict[str, Any], learner: Learner) -> Variant:
        problem = problems[id(learner)]
        problem = problem.take(np.flatnonzero(np.isin(problem.rows, rows)))
        return Variant(
            params, learner, replace(problem, weights=None if weights is None else weights[rows])
        )

    return {name: [variant(*point) for point in each] for name, each in points.items()}


def _points(name: str, estimator: Any, grid: Any) -> list[tuple[dict[str, Any], Learner]]:
    if not isinstance(estimator, BaseEstimator) or not hasattr(estimator, "predict"):
        raise InputError(f"{name!r} must be an unfitted scikit-learn estimator, not {estimator!r}.")
    try:
        grid_points = list(ParameterGrid(grid or {}))
    except (TypeError, ValueError) as error:
        raise InputError(f"The grid of {name!r}: {error}") from None
    return [(params, _configured(name, estimator, params)) for params in grid_points]


def _configured(name: str, estimator: Any, params: Mapping[str, Any]) -> Learner:
    known = estimator.get_params()
    for key in params:
        if key not in known and key.partition("__")[0] not in params.keys() - {key}:
            nested = [other for other in known if other.endswith(f"__{key}")]
            hint = f" Did you mean {nested[0]!r}?" if nested else suggest(key, known)
            raise InputError(f"{name!r} has no parameter {key!r}.{hint}")
    copies = {key: clone(value, safe=False) for key, value in params.items()}
    learner = as_learner(clone(estimator).set_params(**copies))
    learner.supports().require_refittable()
    return learner
